"""Recognises files that look like secrets. It says what it saw, and never keeps the secret."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

# Longer than any match, so that a secret is found even where a chunk ends.
_OVERLAP = 1024
_TEST_FOLDER = re.compile(r"(?:^|/)_*(?:tests?|specs?|e2e|fixtures?|testdata|examples?|mocks?)_*/")
_ENV_FILE = re.compile(r"\.env(?:[.-].+)?|.+\.env|\.envrc|\.dev\.vars")
_NOT_REAL_VALUES = re.compile(r"example|sample|template|tmpl|tpl|dist|default|schema|\.[cm]?[jt]s$")
_KEY_FILE = re.compile(r"id_(?:rsa|dsa|ecdsa|ed25519)|.+\.(?:p12|pfx|ppk)")

# A header alone is in every library that reads keys, so the key itself must follow: on lines of
# its own, or inside a string.
_PRIVATE_KEY = re.compile(
    rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:\s|\\[rn]|[A-Z][\w-]{1,20}: [^\n\\]{1,80}){1,40}+"
    rb"[A-Za-z0-9+/]{40}"
)
_KEY_FILE_START = re.compile(rb"\W{0,8}-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY")
# Each starts with plain text, which Python's search finds fastest.
_TOKENS = (
    ("an npm token", re.compile(rb"npm_[A-Za-z0-9]{36}\b")),
    ("a GitHub token", re.compile(rb"gh[pousr]_[A-Za-z0-9]{36}\b")),
    ("a GitHub token", re.compile(rb"github_pat_\w{82}\b")),
)
_IN_ADDRESS = rb"://[^\s:/@]{1,200}:(?=[^\s/@]{1,500}@)"
_ASSIGNED = rb"[ \t]*=[ \t]*"
# What stands before a password in each of these files. Any of them may have one in an address.
_LOGINS = {
    ".npmrc": rb"(?:_authToken|_auth|_password)" + _ASSIGNED,
    "bunfig.toml": rb"\b(?:token|password)" + _ASSIGNED,
    ".pypirc": rb"password[ \t]*[=:][ \t]*",
    "credentials": rb"aws_secret_access_key" + _ASSIGNED,
    ".yarnrc": rb"_authToken\"?[ \t]+",
    ".yarnrc.yml": rb"npmAuth(?:Token|Ident):[ \t]*",
    ".netrc": rb"password[ \t]+",
    ".git-credentials": _IN_ADDRESS,
}
# A value that starts with `$` names a variable, and one with `<` is a placeholder.
_WRITTEN_OUT = rb"[\"']?[^\s$<\"']"
# A placeholder such as `npm_xxxx…` has few different characters, and a real token has many.
_LEAST_VARIETY = 14


class Secret(NamedTuple):
    path: str
    what: str  # completes "the file …"
    may_be_sample: bool  # Tests and examples often bring throwaway keys and settings.


def find(path: str, chunks: Iterable[bytes]) -> Secret | None:
    """Looks at one file's name and content."""
    name = posixpath.basename(path).lower()
    suspicion = _by_name(name)
    tail = b""
    for chunk in chunks:
        text = tail + chunk
        if token := _token_in(text, name):
            return Secret(path, f"holds {token}", may_be_sample=False)
        is_key_file = not tail and _KEY_FILE_START.match(text)
        if is_key_file or _PRIVATE_KEY.search(text):
            suspicion = "holds a private key"
        tail = text[-_OVERLAP:]
    if suspicion is None:
        return None
    return Secret(path, suspicion, may_be_sample=_TEST_FOLDER.search(path.lower()) is not None)


def masked(text: str) -> str:
    """Hides the tokens in a message that quotes the package's code or output."""
    data = text.encode(errors="replace")
    for _, pattern in _TOKENS:
        data = pattern.sub(b"***", data)
    return re.sub(r"(PRIVATE KEY-----).*", r"\1***", data.decode(), flags=re.S)


def _by_name(name: str) -> str | None:
    if _ENV_FILE.fullmatch(name) and not _NOT_REAL_VALUES.search(name):
        return "sets environment variables, which are often secrets"
    if _KEY_FILE.fullmatch(name):
        return "is named like a private key"
    return None


def _token_in(text: bytes, name: str) -> str | None:
    if name in _LOGINS:
        login = rb"(?:%b|%b)%b" % (_LOGINS[name], _IN_ADDRESS, _WRITTEN_OUT)
        if re.search(login, text, re.IGNORECASE):
            return "a token or password"
    for what, pattern in _TOKENS:
        for match in pattern.finditer(text):
            if len(set(match[0])) >= _LEAST_VARIETY:
                return what
    return None
