"""Adds to a verdict what the user could do next, or should know. It reads nothing."""

from relhyg.cache import verdict as verdicts
from relhyg.cache.context import Context
from relhyg.cache.entry import Entry
from relhyg.cache.items import State, Verdict
from relhyg.npm import versions
from relhyg.npm.obstacles import Prospect
from relhyg.npm.packument import Packument
from relhyg.npm.spec import Kind

_WORKING = (State.PINNED, State.CURRENT, State.STALE, State.HELD)


def out_of_reach(entry: Entry, verdict: Verdict, packument: Packument) -> str | None:
    """Returns the latest release, if it is newer and the config's pin or range excludes it."""
    wanted = entry.copy.spec
    if verdict.state not in _WORKING or not entry.copy.requests:
        return None
    if wanted.kind not in (Kind.VERSION, Kind.RANGE) or wanted.selector == "*":
        return None
    latest = packument.tagged("latest")
    if latest is None or versions.satisfies(latest, wanted.selector):
        return None
    return latest if versions.is_above(latest, verdict.target or entry.version) else None


def about_newer_release(
    entry: Entry,
    verdict: Verdict,
    packument: Packument,
    newer: str,
    prospect: Prospect | None,
    context: Context,
) -> Verdict:
    """The advice to change a pin or range gets the same checks as an update."""
    wanted = entry.copy.spec
    what = "pin" if wanted.kind is Kind.VERSION else "range"
    cause = verdicts.why_not_update(entry, packument, newer, context)
    if cause is None and (failure := context.failure_of(entry.copy.name, newer)):
        cause = f"{newer} is published, but {failure.error}"
    if cause is None and prospect and prospect.obstacle:
        cause = f"{newer} is published, but {prospect.obstacle.text}"
    if cause:
        advice = f"{cause}; keep the {what} for now"
    else:
        advice = f"{newer} is published: change the {what} in {verdicts.sources_of(entry)}"
    if verdict.state is State.PINNED:
        return verdict._replace(reason=advice)
    return verdict.with_note(advice)


def to_pin(entry: Entry, context: Context) -> str | None:
    """Warns that keeping an entry is not enough, if the host itself goes on to update it."""
    site = entry.site
    is_loaded_there = context.installed.site in (None, site)
    if not (site.kind.traits.updates_latest and is_loaded_there and entry.version):
        return None
    if entry.copy.spec.selector != "latest":
        return None
    pin = f"pin {entry.copy.name}@{entry.version} in {verdicts.sources_of(entry) or 'your config'}"
    return f"{site.host.title} up to 1.3 installs it by itself as it starts: to prevent that, {pin}"


def about_installed_version(entry: Entry, context: Context) -> str | None:
    """Says so if the installed version's `engines.opencode` excludes the host that uses it."""
    wanted, host_version = entry.host_range, context.version_for(entry.site)
    if not wanted or not host_version or host_version.startswith("0."):
        return None
    if versions.satisfies(host_version, wanted):
        return None
    title = entry.site.host.title
    mismatch = f"{entry.version} needs {title} {wanted}, and yours is {host_version}"
    if entry.site.kind.traits.checks_engines:
        return f"{mismatch}, which skips it without a word"
    return f"{mismatch}, so it may not work"
