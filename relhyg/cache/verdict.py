"""Decides each entry's state. Pure: it is handed all that it needs to know."""

from typing import NamedTuple

from relhyg.cache import remote
from relhyg.cache.entry import Entry, State
from relhyg.cache.lookup import Answer
from relhyg.cache.remote import Head
from relhyg.formats import parsed
from relhyg.hosts.layouts import Style
from relhyg.npm import versions
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.npm.settings import AgeGate
from relhyg.npm.spec import Kind
from relhyg.system import http

# The Node versions that OpenCode's runtime reports to its installer, and the release from
# which it is known to be the newer.
OLD_NODE, NEW_NODE, NEW_NODE_SINCE = "24.3.0", "26.3.0", "1.19.5"


class Context(NamedTuple):
    host_version: str | None = None
    age_gate: AgeGate | None = None
    default_tag: str = "latest"
    npm_obstacle: str | None = None
    config_is_complete: bool = True
    reinstalls: bool = False


class Verdict(NamedTuple):
    state: State
    reason: str
    target: str | None = None
    purge: bool = False
    unfinished: bool = False  # for want of an answer that a later run may get


def needs_answer(entry: Entry) -> bool:
    is_checkable = entry.spec.package or (
        entry.spec.kind is Kind.GIT and (entry.commit or entry.defect)
    )
    return entry.is_plugin and not (entry.link or entry.unreadable) and bool(is_checkable)


def decide(entry: Entry, answer: Answer | None, context: Context) -> Verdict:
    if early := _without_registry(entry, context):
        return early
    if isinstance(answer, Head):
        return _from_git(entry, answer, context)
    if not isinstance(answer, Packument):
        unfinished = answer is not None and not isinstance(answer, http.Missing)
        silence = str(
            answer or "with neither a registry nor a recorded commit, it cannot be checked"
        )
        return _undecided(entry, silence)._replace(unfinished=unfinished)
    ideal = _fresh_installs(entry, answer, context, limited=False)[0]
    if ideal is None:
        return _undecided(entry, f"no published version matches {entry.spec.selector}")
    fresh = _fresh_installs(entry, answer, context, limited=True)
    if entry.defect:
        return _broken(entry, fresh, context)
    if entry.version is None:
        return Verdict(State.UNKNOWN, "its package.json gives no version")
    if all(versions.same(entry.version, each) for each in (ideal, *fresh)) or (
        entry.spec.kind is Kind.VERSION and versions.same(entry.version, ideal)
    ):
        latest = answer.tagged("latest")
        is_pinned = entry.spec.kind is Kind.VERSION and versions.is_above(latest, entry.version)
        return _up_to_date(entry, latest if is_pinned else None, context)
    target = fresh[0]
    if cause := _no_gain(entry, answer, fresh, ideal, context) or _cost(
        entry, answer, target, context
    ):
        return Verdict(State.HELD, cause, target)
    return Verdict(State.STALE, f"a fresh install gives {target}", target, purge=True)


def _from_git(entry: Entry, head: Head, context: Context) -> Verdict:
    ref = remote.of(entry.spec.selector).ref
    if head.commit is None:
        return _undecided(entry, f"its repository has no {ref or 'default branch'}")
    if head.manifest is None:
        return _up_to_date(entry, head.beyond_pin, context)
    target, wanted = head.commit[:7], parsed.text_at(head.manifest, "engines", "opencode")
    cause = _obstacle(entry, context) or host_conflict(entry, "it", wanted, context.host_version)
    if head.needs_build and not context.reinstalls:
        cause = cause or "OpenCode cannot install a repository with build scripts: try --reinstall"
    if entry.defect:
        return _undecided(entry, cause) if cause else _broken(entry, [target], context)
    moved = f"{ref or 'its repository'} has moved on to {target}"
    if cause:
        return Verdict(State.HELD, f"{moved}, but {cause}", target)
    return Verdict(State.STALE, moved, target, purge=True)


def force(entry: Entry) -> Verdict:
    if entry.link:
        return Verdict(State.LINKED, entry.link)
    if entry.defect:
        return Verdict(State.BROKEN, entry.defect.text, purge=True)
    return Verdict(State.UNKNOWN, "forced: the registry was not asked", purge=True)


def _without_registry(entry: Entry, context: Context) -> Verdict | None:
    if entry.link:
        return Verdict(State.LINKED, entry.link)
    if entry.unreadable:
        return Verdict(State.UNKNOWN, entry.unreadable, unfinished=True)
    if entry.site.style.is_flat and not entry.requests and not context.config_is_complete:
        return Verdict(State.UNKNOWN, "the config that could not be read may name or pin it")
    if entry.is_plugin:
        return None
    if not context.config_is_complete:
        return Verdict(State.UNKNOWN, "the config that could not be read may name it as a plugin")
    return Verdict(State.OTHER, "not known as a plugin: name it if it is one")


def _undecided(entry: Entry, cause: str) -> Verdict:
    if entry.defect:
        return Verdict(State.BROKEN, f"{entry.defect.text}; kept, as {cause}")
    return Verdict(State.UNKNOWN, cause)


def _fresh_installs(
    entry: Entry, packument: Packument, context: Context, *, limited: bool
) -> list[str | None]:
    """What the host would install, likeliest first. `limited` applies age and Node limits."""
    style = entry.site.style
    asked = [(entry.spec.kind, entry.spec.selector)]
    if style is Style.GENERATIONS and entry.spec.raw == f"{entry.name}@latest":
        # `name` and `name@latest` share a folder, but OpenCode 2 installs the first as `name@*`.
        bare = [request.spec.is_bare for request in entry.requests] or [True, False]
        asked = [(Kind.RANGE, "*") if each else asked[0] for each in bare]
    if style.is_flat:  # Bun heeds neither age, Node nor deprecation.
        rules = [Rules(avoid_deprecated=False)]
    elif not limited:
        rules = [Rules(default_tag=context.default_tag)]
    else:
        host = context.host_version
        is_new = style is Style.GENERATIONS or (
            host and not versions.is_above(NEW_NODE_SINCE, host)
        )
        before = context.age_gate.before if context.age_gate else None
        nodes = (NEW_NODE,) if is_new else (NEW_NODE, OLD_NODE)
        rules = [Rules(before, node, default_tag=context.default_tag) for node in nodes]
    return [pick(packument, kind, selector, each) for kind, selector in asked for each in rules]


def _broken(entry: Entry, fresh: list[str | None], context: Context) -> Verdict:
    assert entry.defect
    lost = None in fresh and f"{context.age_gate and context.age_gate.setting} allows no version"
    if cause := lost or _obstacle(entry, context):
        return _undecided(entry, cause)
    return Verdict(State.BROKEN, entry.defect.text, fresh[0], purge=True)


def _no_gain(
    entry: Entry, packument: Packument, fresh: list[str | None], ideal: str, context: Context
) -> str | None:
    if None in fresh:
        limit = _limit(packument, ideal, context)
        return f"{limit} allows no version, so a purge would lose the plugin"
    for version in fresh:
        if versions.same(version, entry.version):
            update = next(v for v in (ideal, *fresh) if v and not versions.same(v, version))
            limit = _limit(packument, update, context)
            return f"{update} is published, but {limit} would bring {version} back"
        if version != ideal and versions.is_above(entry.version, version):
            return f"{_limit(packument, ideal, context)} would take it back to {version}"
    return None


def _limit(packument: Packument, version: str, context: Context) -> str:
    """Why the installer passes over a version."""
    gate, release = context.age_gate, packument.versions[version]
    if gate and not packument.existed(version, gate.before):
        return gate.setting
    if not release.runs_on(OLD_NODE) or not release.runs_on(NEW_NODE):
        return f"its engines.node ({release.engine('node')})"
    return "npm's choice among the versions"


def _obstacle(entry: Entry, context: Context) -> str | None:
    if entry.needed_by:
        return entry.needed_by
    if entry.has_npmrc:
        return "it has an .npmrc of its own, which decides what is installed there"
    return None if entry.site.style.is_flat else context.npm_obstacle


def _cost(entry: Entry, packument: Packument, target: str | None, context: Context) -> str | None:
    assert target
    if obstacle := _obstacle(entry, context):
        return f"{target} is published, but {obstacle}"
    gate = context.age_gate
    if gate and not packument.existed(target, gate.before):
        return f"{target} is younger than {gate.setting} allows"
    wanted = packument.versions[target].engine("opencode")
    return host_conflict(entry, target, wanted, context.host_version)


def host_conflict(
    entry: Entry, target: str | None, wanted: str | None, host: str | None
) -> str | None:
    """Why OpenCode 1 might skip a version whose `engines.opencode` is `wanted`."""
    if entry.site.style is not Style.PER_SPEC or not wanted:
        return None
    if host is None and wanted != entry.host_range:
        return f"{target} needs OpenCode {wanted}, and yours is not known: pass --host-version"
    # OpenCode's development builds, numbered 0.x, skip this check.
    if host and not host.startswith("0.") and not versions.satisfies(host, wanted):
        return f"{target} needs OpenCode {wanted}, and yours is {host}: upgrade OpenCode first"
    return None


def _up_to_date(entry: Entry, beyond_pin: str | None, context: Context) -> Verdict:
    version = entry.version
    if not entry.requests:
        if context.config_is_complete:
            return Verdict(State.UNUSED, "up to date, but no config found here names it", version)
        return Verdict(State.UNKNOWN, "up to date, but a config could not be read", version)
    if beyond_pin:
        where = " and ".join(dict.fromkeys(request.source for request in entry.requests))
        return Verdict(
            State.PINNED, f"{beyond_pin} is published: change the pin in {where}", version
        )
    return Verdict(State.CURRENT, "a fresh install gives this version", version)
