"""pnpm's selectors that name a registry, such as `work:^1` or `work:name@^1`."""

import re

from relhyg.npm import spec
from relhyg.npm.spec import Spec

_PREFIXED = re.compile(r"([A-Za-z][\w.-]*):(.*)")
_PROTOCOLS = re.compile(
    r"npm|jsr|workspace|catalog|file|link|portal|patch|runtime|https?|ssh"
    r"|git|github|gitlab|bitbucket|gist|sourcehut"
)


def is_registry_name(prefix: str) -> bool:
    return _PROTOCOLS.fullmatch(prefix.lower()) is None


def unwrap(written: Spec) -> tuple[str, Spec]:
    """Returns the registry's name, which is empty if there is none, and what is asked of it."""
    match = _PREFIXED.fullmatch(written.selector)
    if match is None or not is_registry_name(match[1]):
        return "", written
    registry_name, selector = match.groups()
    if "@" in selector:
        selector = f"npm:{selector}"
    wanted = spec.resolve(written.name, selector)
    if wanted.package is None:
        return "", written
    return registry_name, wanted
