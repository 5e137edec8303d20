"""The rule `title`."""

import re
from collections.abc import Iterator, Sequence

from relhyg.findings import Finding, Severity
from relhyg.formats import parsed
from relhyg.repo.release_please import Config

_TITLE = re.compile(r"([\w-]+)(?:\([^()\s][^()]*\))?!?: +\S.*")


def conventional(title: str, types: Sequence[str], config: Config) -> Iterator[Finding]:
    listed = (package.options.get("changelog-sections") for package in config.packages)
    extra = (parsed.text_at(each, "type") for own in listed for each in parsed.items(own))
    known = dict.fromkeys((*types, *filter(None, extra)))
    match = _TITLE.fullmatch(title.strip())
    if title.startswith('Revert "'):
        message = (
            "release-please does not read GitHub's title for a revert; start it with `revert:`"
        )
        yield Finding("title", Severity.WARNING, message)
    elif not match or match[1] not in known:
        message = (
            f'the title "{title[:200]}" is not a Conventional Commit; '
            f"write `type(scope): summary`, with one of {', '.join(known)}"
        )
        yield Finding("title", Severity.ERROR, message)
