"""Replaces the secrets in addresses with `***` before they are printed."""

import re

# The login in `https://user:password@host`. The user `git` is no secret. In a folder's name an
# address has lost a slash, and on Windows its colon and question mark have become underscores.
_LOGIN = re.compile(r"((?:https?|ssh|git)[:_][/\\]{1,2})(?!git@)[^/\\@\s]+@", re.IGNORECASE)
# The value of a query parameter such as `?token=`.
_SECRET_QUERY = re.compile(
    r"([?&_](?:\w*token|\w*key|sig|signature|secret|password|auth)=)[^&#\s]+", re.IGNORECASE
)


def redact(text: str) -> str:
    text = _LOGIN.sub(r"\1***@", text)
    return _SECRET_QUERY.sub(r"\1***", text)


def redact_json(value: object) -> object:
    """Returns a copy of JSON data in which every string value is masked."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_json(item) for item in value]
    return value
