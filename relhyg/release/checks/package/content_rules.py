"""The rules about what is in the tarball."""

from collections.abc import Iterator

from relhyg.findings import Finding, Severity
from relhyg.formats import globs, parsed
from relhyg.release.checks.package import pointers
from relhyg.release.checks.package.facts import PackageFacts
from relhyg.release.checks.package.pointers import Pointer

# Any other condition is the project's own, such as `source`, and users do not select it.
_PUBLIC_CONDITIONS = {
    *("default", "import", "require", "module", "module-sync", "node", "node-addons", "types"),
    *("browser", "bun", "deno", "electron", "react-native", "react-server", "worker", "workerd"),
    *("development", "production", "style", "sass", "svelte", "solid"),
}
_NAMES_SHOWN = 5


def missing_file(facts: PackageFacts) -> Iterator[Finding]:
    missing: dict[str, list[Pointer]] = {}
    for pointer in pointers.in_manifest(facts.contents.manifest):
        if not pointers.files_of(pointer, facts.contents.paths):
            missing.setdefault(pointers.normalised(pointer.target), []).append(pointer)

    for path, found in missing.items():
        is_public = any(_PUBLIC_CONDITIONS.issuperset(each.conditions) for each in found)
        severity = Severity.ERROR if is_public else Severity.WARNING
        labels = listed([each.label for each in found])
        message = f"The tarball lacks {path}, named by {labels}. {_remedy(path, facts)}"
        yield facts.finding("missing-file", severity, message, *found[0].keys)

    if facts.contents.links:
        links = listed(facts.contents.links)
        message = f"The tarball holds links, which installers drop: {links}. Pack real files."
        yield facts.finding("missing-file", Severity.WARNING, message, "files")


def _remedy(path: str, facts: PackageFacts) -> str:
    for packed in sorted(facts.contents.paths):
        if packed.lower() == path.lower():
            return f"It has {packed}, and letter case counts on Linux."
    if parsed.text_at(facts.source.manifest, "scripts", "prepublishOnly"):
        return 'Packing does not run prepublishOnly, so build first, and check "files".'
    return 'Build it before packing, and check "files" and .npmignore.'


def secret(facts: PackageFacts) -> Iterator[Finding]:
    is_exempt = globs.paths(facts.settings.not_secret)
    for found in facts.contents.secrets:
        if is_exempt(found.path):
            continue
        severity = Severity.WARNING if found.may_be_sample else Severity.ERROR
        message = (
            f'The packed file {found.path} {found.what}. Leave it out with "files", '
            "or list it under not-secret in relhyg.toml."
        )
        yield facts.finding("secret", severity, message, "files")


def required_path(facts: PackageFacts) -> Iterator[Finding]:
    for pattern in facts.settings.required_paths:
        matches = globs.paths([pattern])
        if not any(matches(path) for path in facts.contents.paths):
            message = f"The tarball lacks {pattern}, which relhyg.toml requires."
            yield facts.finding("required-path", Severity.ERROR, message, "files")


def forbidden_path(facts: PackageFacts) -> Iterator[Finding]:
    if not facts.settings.forbidden_paths:
        return
    is_forbidden = globs.paths(facts.settings.forbidden_paths)
    found = sorted(path for path in facts.contents.paths if is_forbidden(path))
    if found:
        message = f"The tarball holds {listed(found)}, which relhyg.toml forbids."
        yield facts.finding("forbidden-path", Severity.ERROR, message, "files")


def listed(names: list[str] | tuple[str, ...]) -> str:
    """Joins names for a sentence, and only counts those past the first few."""
    shown = list(names[:_NAMES_SHOWN])
    if len(names) > _NAMES_SHOWN:
        shown.append(f"{len(names) - _NAMES_SHOWN:,} more")
    if len(shown) == 1:
        return shown[0]
    return f"{', '.join(shown[:-1])} and {shown[-1]}"
