"""Finds the parts of addresses that may hold a secret, in any text and in linear time.

`urllib` cannot do this. People write passwords with a bare `@` or `/` in them, and in a cache
folder's name an address has lost a slash, and on Windows its `:` and `?` have become `_`.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_WORD = re.compile(r"\S+")
_CLOSING_PUNCTUATION = ".,;:!?)]}>\"'`"
_SCHEME = re.compile(r"(?:https?|ssh|git)[:_][/\\]++|(?<=\w)(?<!file)://", re.IGNORECASE)
_END_OF_HOST = re.compile(r"[/\\]|\?[\w.-]*+=|$")
# A host that cannot be mistaken for a piece of a password or for a version, with its port.
_FULL_HOST = (
    r"(?:(?:[a-zA-Z0-9-]++\.)++[a-zA-Z]{2,}+|\d++(?:\.\d++){3}|localhost|\[[\da-fA-F:]++\])"
    r"(?:[:_]\d++)?+(?=[/\\?#]|$)"
)
_HOST = re.compile(_FULL_HOST)
_AT_BEFORE_HOST = re.compile(rf"(?<![/\\])@(?={_FULL_HOST})")
_USER_AND_PASSWORD = re.compile(r"[\w.%-]++:(\d*+[a-zA-Z_%].*)")

# A parameter that has no name, or else any parameter's value.
_PARAMETER = re.compile(r"[?&](?![\w.%\[\]-]{1,40}+=[^=&#])([^&#]++)|(?<=[\w\]])=([^&#]++)")
_SAFE_PARAMETER = re.compile(
    r"[?&](?:q|tab|activeTab|page|expanded|path|ref|version)=[\w.@%/+-]*+(?=[&#]|$)"
)

_PATH_STEP = re.compile(r"[^/\\]+")
# The colon of a login, and not that of `npm:name@1` and its like.
_LOGIN_COLON = re.compile(
    r"\b(?!(?:npm|jsr|workspace|catalog|patch|file|link|portal|mailto|node):)\w++:"
)
_HOST_NOT_VERSION = re.compile(r"(?!latest|next|beta|alpha|canary|v\d)[a-zA-Z]|\d++(?:\.\d++){3}")


def logins(text: str) -> Iterator[Span]:
    """Yields the place of each login. The user `git` is no secret."""
    for offset, word in _words(text):
        before_any_scheme, *addresses = _between_schemes(word)
        for step in _PATH_STEP.finditer(word, *before_any_scheme):
            for start, end in _password_without_scheme(step[0]):
                yield offset + step.start() + start, offset + step.start() + end
        for address_start, address_end in addresses:
            for start, end in login_in(word[address_start:address_end]):
                yield offset + address_start + start, offset + address_start + end


def parameters(text: str) -> Iterator[Span]:
    """Yields the place of each value in a query, except the few that are known to be safe."""
    for offset, word in _words(text):
        scheme = _SCHEME.search(word)
        if scheme is None:
            continue
        start = scheme.end()
        for _, end_of_login in login_in(word[start:]):
            start += end_of_login
        safe_ends = {safe.end() for safe in _SAFE_PARAMETER.finditer(word, start)}
        for parameter in _PARAMETER.finditer(word, start):
            is_named = parameter[2] is not None
            value_start, value_end = parameter.span(2 if is_named else 1)
            if value_end not in safe_ends or "?" in parameter[0]:
                yield offset + value_start, offset + value_end


def login_in(address: str) -> Iterator[Span]:
    """Yields the place of the login, if there is one, in what follows an address's scheme."""
    authority = _END_OF_HOST.split(address, maxsplit=1)[0]
    login, _, host = authority.rpartition("@")
    if not _HOST.match(host):
        # The password may hold a slash, so that the real host comes later.
        later = _AT_BEFORE_HOST.search(address, len(authority))
        if later:
            login = address[: later.start()]

    if login:
        if login != "git":
            yield 0, len(login)
        return
    # A message that was cut short can end in the middle of a password.
    unfinished = _USER_AND_PASSWORD.fullmatch(address)
    if unfinished and address == authority and not _HOST.match(address):
        yield unfinished.span(1)


def _words(text: str) -> Iterator[tuple[int, str]]:
    for word in _WORD.finditer(text):
        yield word.start(), word[0].rstrip(_CLOSING_PUNCTUATION)


def _between_schemes(word: str) -> list[Span]:
    """One word can hold several addresses, as in JSON or a Markdown link."""
    spans = []
    start = 0
    for scheme in _SCHEME.finditer(word):
        spans.append((start, scheme.start()))
        start = scheme.end()
    spans.append((start, len(word)))
    return spans


def _password_without_scheme(step: str) -> Iterator[Span]:
    """Yields the place of the password in `user:password@host`."""
    login, _, host = step.rpartition("@")
    colon = _LOGIN_COLON.search(login)
    if colon and colon.end() < len(login) and _HOST_NOT_VERSION.match(host):
        yield colon.end(), len(login)
