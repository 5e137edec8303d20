"""The rules about installing the package, and importing it with Node."""

import re
from collections.abc import Iterator

from relhyg.findings import Finding, Severity
from relhyg.release.checks.package import dependencies, entries
from relhyg.release.checks.package.content_rules import listed
from relhyg.release.checks.package.facts import Imported, ImportOutcome, PackageFacts

_PACKAGE_NOT_FOUND = re.compile(r"Cannot find (?:package|module) '((?:@[\w.-]+/)?\w[\w.-]*)[/']")
# With one of these a package is of use even though it has nothing to import.
_OTHER_OFFERS = {"main", "exports", "bin", "types", "typings", "module", "browser", "oc-themes"}


def install(facts: PackageFacts) -> Iterator[Finding]:
    local = dependencies.local_only(facts.contents.manifest)
    for kind, name, selector in local:
        message = (
            f'The tarball asks for {name} as "{selector}", which users cannot install. '
            "Give a version range, or publish with a package manager that fills one in."
        )
        yield facts.finding("install", Severity.ERROR, message, kind, name)
    if facts.install_error and not local:
        message = f"{facts.install_error}."
        yield facts.finding("install", Severity.ERROR, message, "dependencies")
    if facts.siblings:
        message = (
            f"{listed(facts.siblings)} came from this repository, not from the registry. "
            f"Publish {facts.contents.name} after what it depends on."
        )
        yield facts.finding("install", Severity.NOTICE, message, "dependencies")


def node_import(facts: PackageFacts) -> Iterator[Finding]:
    manifest = facts.contents.manifest
    if not _OTHER_OFFERS & manifest.keys() and "index.js" not in facts.contents.paths:
        message = 'There is nothing to import: no "exports", no "main" and no index.js.'
        yield facts.finding("import", Severity.WARNING, message)

    for imported in facts.imports or ():
        if imported.outcome is not ImportOutcome.FAILED:
            continue
        severity, advice = _judge_failure(imported, facts)
        specifier = imported.entry.specifier(facts.contents.name)
        cause = imported.error.rstrip(".")
        message = f"Node cannot {imported.entry.way} {specifier}: {cause}. {advice}"
        yield facts.finding("import", severity, message.strip(), *_keys(imported, facts))


def _judge_failure(imported: Imported, facts: PackageFacts) -> tuple[Severity, str]:
    desktop = " OpenCode's desktop app runs on Node." if facts.is_plugin else ""
    if not imported.entry.file:
        return Severity.ERROR, f'Point "main" at a JavaScript file in the tarball.{desktop}'
    if not_found := _PACKAGE_NOT_FOUND.search(imported.error):
        name = not_found[1]
        if dependencies.is_optional_peer(facts.contents.manifest, name):
            is_root = imported.entry.subpath == entries.ROOT
            severity = Severity.WARNING if is_root else Severity.NOTICE
            return severity, f"{name} is an optional peer, so this entry was not checked."
        declared = {each.name for each in dependencies.declared(facts.contents.manifest)}
        if name not in declared and name not in ("bun", facts.contents.name):
            return Severity.ERROR, f'Add {name} to "dependencies", or bundle it.'

    if imported.entry.is_typescript:
        return Severity.ERROR, f"Publish JavaScript.{desktop}"
    if "'bun:'" in imported.error or "'bun'" in imported.error:
        return Severity.ERROR, f"Import Bun's modules only when they are needed.{desktop}"
    return Severity.ERROR, ""


def empty_entry(facts: PackageFacts) -> Iterator[Finding]:
    for imported in facts.imports or ():
        # A pattern also takes in modules that held only types, and are empty once compiled.
        if imported.outcome is ImportOutcome.EMPTY and not imported.entry.is_from_pattern:
            specifier = imported.entry.specifier(facts.contents.name)
            message = f"{specifier} ({imported.entry.file}) exports nothing. Check the build."
            yield facts.finding("empty-entry", Severity.ERROR, message, *_keys(imported, facts))


def _keys(imported: Imported, facts: PackageFacts) -> tuple[str, ...]:
    if facts.contents.manifest.get("exports") is None:
        return ("main",)
    return ("exports", imported.entry.subpath)
