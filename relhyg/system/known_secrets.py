"""The secrets that this run has come across, so that the output can mask them.

Whatever reads settings, a config or the environment reports them here. The list belongs to the
process because a secret can come back anywhere, such as in another program's error.
"""

import binascii
import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

# Masking anything shorter wherever it appears would garble the output, and give it away.
SHORTEST = 6
# A secret that was cut short, as in a shortened message, is still known by this much of it.
_RECOGNISABLE = 12
_SHORTEST_TOKEN = 8

_TOKEN_VARIABLES = {
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    *("NPM_TOKEN", "NPM_AUTH_TOKEN", "NODE_AUTH_TOKEN", "BUN_CONFIG_TOKEN", "YARN_NPM_AUTH_TOKEN"),
}
_SECRET_VARIABLE_ENDINGS = ("TOKEN", "SECRET", "PASSWORD", "_KEY", "_PAT")
_SECRET_SETTINGS = ("_authtoken", "_auth", "_password", "_login")
# A name that a person chose, such as `npm-remote`, `MyProject` or `team2`.
_CHOSEN_NAME = r"(?:[A-Z]?[a-z]{1,14}+(?![a-z])(?:\d{1,4}+\b)?|[-_.@])++"
# In a spec's path a token stands among the names of packages, so it has to be more obvious.
_LONG_TOKEN = r"[a-zA-Z0-9]{16}|-[a-f0-9]{4}-[a-f0-9]{12}"

_values: set[str] = set()
_registry_paths: set[tuple[str, str]] = set()  # each with its host


def remember(secret: str) -> None:
    """Notes a secret, also as it would be written in an address and in a folder's name."""
    secret = secret.strip()
    if len(secret) < SHORTEST or "${" in secret:  # A variable that is not set is no secret.
        return
    in_windows_folder = secret.translate(str.maketrans('<>:"|?*/', "_______\\"))
    encoded = quote(secret, safe="", errors="replace")
    for form in (secret, unquote(secret), encoded, in_windows_folder):
        if len(form) >= SHORTEST:
            _values.add(form)


def remember_environment(env: Mapping[str, str]) -> None:
    for name, value in env.items():
        name = name.upper()
        if name in _TOKEN_VARIABLES:
            remember(value)
        elif name.endswith(_SECRET_VARIABLE_ENDINGS):
            # The name is only a hint: `DB_PASSWORD=postgres` must not hide a package's name.
            if not os.path.isabs(value):
                _remember_if_token(value)
        elif name.endswith("_PROXY"):
            _remember_login(value)


def remember_settings(values: Mapping[str, str]) -> None:
    """Notes the secrets among a package manager's settings, which have npm's names."""
    for key, value in values.items():
        name = key.rpartition(":")[2].lower()
        if name == "registry":
            remember_registry(value)
        elif name.endswith("proxy"):
            _remember_login(value)
        elif name in _SECRET_SETTINGS:
            remember(value)
            if name != "_authtoken":
                _remember_password_in(value, is_login=name != "_password")


def remember_registry(url: str) -> None:
    """Some registries take their token in the path, and nothing says which part of it that is."""
    host, steps = _remember_address(url)
    if steps:
        _registry_paths.add((host, "/".join(steps)))
    for step in steps:
        _remember_if_token(step)


def remember_spec(spec: str) -> None:
    """Notes the secrets in the address that a plugin or a dependency is installed from."""
    if "://" not in spec:
        if "@" in spec.partition(":")[2]:
            from relhyg.system import addresses  # Its patterns take time to compile.

            for start, end in addresses.logins(spec):
                remember(spec[start:end])
        return
    _, steps = _remember_address(spec)
    if "git+" in spec or "://git" in spec:
        return  # The path names an owner and a repository.
    for folder in steps[:-1]:
        if re.search(_LONG_TOKEN, folder):
            _remember_if_token(folder)


def places_in(text: str) -> Iterator[tuple[int, int]]:
    """Yields the start and the end of each known secret in the text."""
    # The sets are copied because other threads may add to them.
    for secret in tuple(_values):
        beginning = secret[:_RECOGNISABLE]
        start = text.find(beginning)
        while start >= 0:
            end = _end_of_agreement(secret, text, start)
            yield start, end
            start = text.find(beginning, end)
    for host, path in tuple(_registry_paths):
        if path in text:
            for match in re.finditer(rf"{re.escape(host)}(?::\d+)?/({re.escape(path)})", text):
                yield match.span(1)


def forget_all() -> None:
    _values.clear()
    _registry_paths.clear()


def _end_of_agreement(secret: str, text: str, start: int) -> int:
    end = start
    for character in secret:
        if not text.startswith(character, end):
            break
        end += 1
    return end


def _remember_if_token(text: str) -> None:
    if len(text) >= _SHORTEST_TOKEN and not re.fullmatch(_CHOSEN_NAME, text):
        remember(text)


def _remember_password_in(value: str, *, is_login: bool) -> None:
    """npm holds a password or a `user:password` in base64, and Yarn and Bun as it is."""
    if ":" not in value:
        with contextlib.suppress(ValueError):
            value = binascii.a2b_base64(f"{value}==").decode()
    if is_login:
        value = value.partition(":")[2]
    remember(value)


def _remember_address(url: str) -> tuple[str, list[str]]:
    """Notes the secrets in a login and a query. Returns the host and the steps of the path."""
    after_login = _remember_login(url)
    location, _, query = after_login.partition("#")[0].partition("?")
    for parameter in query.split("&"):
        _remember_if_token(parameter.split("=", 1)[-1])
    host_and_port, _, path = location.partition("/")
    host = host_and_port.partition(":")[0].lower()
    return host, [step for step in path.split("/") if step]


def _remember_login(url: str) -> str:
    """Returns what follows the login."""
    address = url.split("://", 1)[-1]
    if "@" not in address:
        return address
    from relhyg.system import addresses  # Its patterns take time to compile.

    for start, end in addresses.login_in(address):
        user, colon, password = address[start:end].partition(":")
        _remember_if_token(user)
        remember(password)
        if colon:
            login = unquote(address[start:end]).encode(errors="replace")
            remember(binascii.b2a_base64(login).decode())  # as it is sent in a header
        return address[end + 1 :]
    return address
