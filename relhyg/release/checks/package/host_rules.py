"""The rules about loading a plugin in real hosts."""

from collections.abc import Iterator, Sequence

from relhyg.findings import Finding, Severity
from relhyg.hosts.trial import Load
from relhyg.npm import versions
from relhyg.release.checks.package.content_rules import listed
from relhyg.release.checks.package.facts import HostRun, PackageFacts
from relhyg.release.checks.package.host_choice import Basis

_FAILURES = {
    Load.FAILED: "failed to load it",
    Load.SKIPPED: "skipped it",
    Load.HUNG: "hung while loading it",
    Load.CRASHED: "crashed while loading it",
    Load.MISSING: "did not find it",
}
_RANGE_KEYS = ("engines", "opencode")


def is_valid_range(written: object) -> bool:
    return isinstance(written, str) and versions.is_range(written)


def engines(facts: PackageFacts) -> Iterator[Finding]:
    written = facts.engines_range
    if written is not None and not is_valid_range(written):
        message = 'engines.opencode is not a version range. Write one such as "^1.19.0".'
        yield facts.finding("engines", Severity.ERROR, message, *_RANGE_KEYS)
    elif facts.basis is Basis.DECLARED and not facts.hosts:
        message = f'engines.opencode is "{written}", which allows no release from 1.0.0 on.'
        yield facts.finding("engines", Severity.ERROR, message, *_RANGE_KEYS)


def load(facts: PackageFacts) -> Iterator[Finding]:
    if facts.install_error:
        return  # No host was started.
    if not facts.is_plugin and facts.imports is not None:
        message = (
            f"{facts.contents.name} does not look like an OpenCode plugin, so no host loaded it. "
            "If it is one, declare engines.opencode."
        )
        yield facts.finding("load", Severity.NOTICE, message)

    severity, advice = _weigh_failures(facts)
    for run in facts.hosts:
        if run.load in _FAILURES:
            cause = f": {run.error.rstrip('.')}" if run.error else ""
            message = f"{run.label} {_FAILURES[run.load]}{cause}. {advice}"
            keys = _RANGE_KEYS if advice else ()
            yield facts.finding("load", severity, message.strip(), *keys)


def _weigh_failures(facts: PackageFacts) -> tuple[Severity, str]:
    """Returns how much a failure in one host counts, and what to do about it."""
    loaded = _loaded(facts)
    if facts.basis is Basis.NAMED or not loaded:
        return Severity.ERROR, ""
    if facts.basis is Basis.DECLARED:
        return Severity.ERROR, "Fix that, or narrow engines.opencode."
    proven = " || ".join(f"^{run.version}" for run in loaded)
    return Severity.WARNING, f'If that is intended, declare "engines": {{"opencode": "{proven}"}}.'


def dropped_tool(facts: PackageFacts) -> Iterator[Finding]:
    for run in facts.hosts:
        if run.dropped_tools:
            message = f"{run.label} dropped a tool as invalid: {listed(run.dropped_tools)}."
            yield facts.finding("dropped-tool", Severity.ERROR, message)


def is_too_slow(run: HostRun, limit_ms: int | None) -> bool:
    if limit_ms is None or run.seconds is None:
        return False
    return run.seconds * 1000 > limit_ms


def setup_time(facts: PackageFacts) -> Iterator[Finding]:
    limit = facts.settings.max_setup_ms
    for run in _loaded(facts):
        if run.seconds is not None and is_too_slow(run, limit):
            message = (
                f"The set-up took {run.seconds * 1000:,.0f} ms in {run.label}, and the limit is "
                f"{limit:,} ms. Put slow work off until it is needed."
            )
            yield facts.finding("setup-time", Severity.ERROR, message)


def required_tool(packages: Sequence[PackageFacts]) -> Iterator[Finding]:
    """Looks at all packages at once, as in a monorepo any of the plugins may add the tool."""
    if not packages:
        return
    plugins = [facts for facts in packages if _loaded(facts)]
    for tool in packages[0].settings.required_tools:
        if not plugins:
            message = f"The tool {tool} is required, and no plugin loaded."
            yield packages[0].finding("required-tool", Severity.ERROR, message)
        providers = [facts for facts in plugins if _adds(facts, tool)]
        for facts in providers or plugins:
            yield from _hosts_without(tool, facts)


def _adds(facts: PackageFacts, tool: str) -> bool:
    return any(tool in (run.tools or ()) for run in facts.hosts)


def _hosts_without(tool: str, facts: PackageFacts) -> Iterator[Finding]:
    for run in _loaded(facts):
        if tool not in (run.tools or ()):
            added = listed(run.tools) if run.tools else "none"
            message = f"In {run.label} the plugin does not add the tool {tool}. It adds {added}."
            yield facts.finding("required-tool", Severity.ERROR, message)


def _loaded(facts: PackageFacts) -> list[HostRun]:
    return [run for run in facts.hosts if run.load is Load.LOADED]
