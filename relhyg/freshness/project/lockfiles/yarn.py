"""yarn.lock: Yarn 1's own format, and Berry's YAML, which is laid out the same way."""

import re

from relhyg.freshness.project.lockfiles.locked import Finder, Locked, Query, from_reference

# YAML writes a very long key as `? key`, with the colon on the next line.
_ENTRY = re.compile(r"^(?:\? (.+)\n:\n?|([^\s#].*):[ \t]*\n)((?:[ \t].*\n?)*+)", re.M)
_FIELD = re.compile(r'^ {1,2}(version|resolution):? ++"?([^"\s]*)', re.M)


def read(text: str, _source: object) -> Finder:
    entries = {
        descriptor.strip(' "').partition("::")[0]: body
        for long_key, key, body in _ENTRY.findall(text)
        for descriptor in (long_key or key).split(",")
    }
    is_berry = "__metadata" in entries

    def find(query: Query) -> Locked | None:
        # Berry locks an override in place of what was declared; Yarn 1 keeps both.
        selectors = (
            (query.override, query.selector) if is_berry else (query.selector, query.override)
        )
        keys = (
            f"{query.name}@{npm}{each}"
            for each in selectors
            if each is not None
            for npm in ("", "npm:")
        )
        fields = dict(_FIELD.findall(next((entries[key] for key in keys if key in entries), "")))
        reference = fields.get("resolution") or fields.get("version")
        return from_reference(reference.partition("::")[0]) if reference else None

    return find
