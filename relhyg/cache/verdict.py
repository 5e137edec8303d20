"""Decides each entry's state. It is handed all that it needs to know, and changes nothing."""

from relhyg.cache import remote
from relhyg.cache.context import Context
from relhyg.cache.entry import Entry
from relhyg.cache.items import State, Verdict
from relhyg.cache.lookup import Answer
from relhyg.cache.remote import Head
from relhyg.formats import parsed
from relhyg.hosts.layouts.spec_folders import NEW_NODE, OLD_NODE
from relhyg.npm import versions
from relhyg.npm.packument import Packument, Rules, pick
from relhyg.npm.spec import Kind, Spec
from relhyg.system import http

_LINES_WITHOUT_FOLDER = Verdict(
    State.BROKEN,
    "its folder is gone but package.json still lists it, which stops old hosts from starting",
    purge=True,
)


def needs_answer(entry: Entry) -> bool:
    if not entry.is_plugin or entry.link or entry.unreadable or entry.lacks_folder:
        return False
    if entry.copy.spec.kind is Kind.GIT:
        return entry.commit is not None or entry.defect is not None
    return entry.copy.spec.package is not None


def decide(entry: Entry, answer: Answer | None, context: Context) -> Verdict:
    if early := _without_asking(entry, context):
        return early
    if isinstance(answer, Head):
        return _from_git(entry, answer, context)
    if isinstance(answer, Packument):
        return _from_registry(entry, answer, context)
    if answer is None:
        cause = "with neither a registry nor a recorded commit, it cannot be checked"
        return undecided(entry, cause)
    may_answer_later = not isinstance(answer, http.Missing)
    return undecided(entry, str(answer))._replace(unfinished=may_answer_later)


def force(entry: Entry) -> Verdict:
    if entry.link:
        return Verdict(State.LINKED, entry.link)
    if entry.lacks_folder:
        return _LINES_WITHOUT_FOLDER
    if entry.defect:
        return Verdict(State.BROKEN, entry.defect.text, purge=True)
    return Verdict(State.UNKNOWN, "forced: the registry was not asked", purge=True)


def why_host_would_skip(
    entry: Entry, target: str | None, wanted: str | None, context: Context
) -> str | None:
    """Says why the host might skip a release whose `engines.opencode` is `wanted`."""
    if not wanted or not entry.site.kind.traits.checks_engines:
        return None
    title = entry.site.host.title
    host_version = context.version_for(entry.site)
    needs = f"{target} needs {title} {wanted}"
    if host_version is None:
        if wanted == entry.host_range:
            return None
        return f"{needs}, and yours is not known: pass --host-version"
    # Development builds, numbered 0.x, skip this check.
    if host_version.startswith("0.") or versions.satisfies(host_version, wanted):
        return None
    mismatch = f"{needs}, and yours is {host_version}"
    yours = versions.parse(host_version)
    if yours and versions.lowest_within(wanted, yours):
        return f"{mismatch}: upgrade {title} first"
    return mismatch


def sources_of(entry: Entry) -> str:
    """Names the configs that ask for an entry."""
    return " and ".join(dict.fromkeys(request.source for request in entry.copy.requests))


def _without_asking(entry: Entry, context: Context) -> Verdict | None:
    if entry.link:
        return Verdict(State.LINKED, entry.link)
    if entry.unreadable:
        return Verdict(State.UNKNOWN, entry.unreadable, unfinished=True)
    if entry.lacks_folder:
        return _LINES_WITHOUT_FOLDER
    if entry.copy.spec_is_guessed and not context.config_is_complete:
        return Verdict(State.UNKNOWN, "the config that could not be read may name or pin it")
    if entry.is_plugin:
        return None
    if not context.config_is_complete:
        return Verdict(State.UNKNOWN, "the config that could not be read may name it as a plugin")
    return Verdict(State.OTHER, "not known as a plugin: name it if it is one")


def _from_registry(entry: Entry, packument: Packument, context: Context) -> Verdict:
    spec = entry.copy.spec
    ideal = _ideal_install(entry, packument, context)
    if ideal is None:
        return undecided(entry, f"no published version matches {spec.selector}")
    fresh = _fresh_installs(entry, packument, context)
    target = fresh[0]
    if entry.defect:
        if None in fresh and context.age_gate:
            return undecided(entry, f"{context.age_gate.setting} allows no version")
        return _broken(entry, target, _obstacle(entry, context))
    if entry.version is None:
        return Verdict(State.UNKNOWN, "its package.json gives no version")

    if spec.kind is Kind.VERSION and versions.same(entry.version, ideal):
        latest = packument.tagged("latest")
        beyond_pin = latest if versions.is_above(latest, entry.version) else None
        return _up_to_date(entry, beyond_pin, context)
    if all(versions.same(entry.version, each) for each in (ideal, *fresh)):
        return _up_to_date(entry, None, context)

    if cause := _why_nothing_is_gained(entry, packument, fresh, ideal, context):
        return Verdict(State.HELD, cause, target)
    assert target
    if cause := why_not_update(entry, packument, target, context):
        return Verdict(State.HELD, cause, target)
    return Verdict(State.STALE, f"a fresh install gives {target}", target, purge=True)


def _from_git(entry: Entry, head: Head, context: Context) -> Verdict:
    ref = remote.of(entry.copy.spec.selector).ref
    if head.commit is None:
        return undecided(entry, f"its repository has no {ref or 'default branch'}")
    if head.manifest is None:
        return _up_to_date(entry, head.beyond_pin, context)
    target = head.commit[:7]
    cause = _obstacle(entry, context) or _why_not_this_commit(entry, head, context)
    if entry.defect:
        return _broken(entry, target, cause)
    moved = f"{ref or 'its repository'} has moved on to {target}"
    if cause:
        return Verdict(State.HELD, f"{moved}, but {cause}", target)
    return Verdict(State.STALE, moved, target, purge=True)


def _why_not_this_commit(entry: Entry, head: Head, context: Context) -> str | None:
    wanted = parsed.text_at(head.manifest, "engines", "opencode")
    if cause := why_host_would_skip(entry, "it", wanted, context):
        return cause
    if head.needs_build and not context.insists_on_npm:
        title = entry.site.host.title
        return f"{title} cannot install a repository with build scripts: try --reinstall"
    return None


def _ideal_install(entry: Entry, packument: Packument, context: Context) -> str | None:
    """Returns what the host would install if neither an age limit nor Node stood in the way."""
    spec, rules = entry.site.kind.fresh_installs(entry.copy, Rules(), None)[0]
    if entry.site.kind.traits.installs_with_npm:
        rules = Rules(default_tag=context.default_tag)
    return pick(packument, spec.kind, spec.selector, rules)


def _fresh_installs(entry: Entry, packument: Packument, context: Context) -> list[str | None]:
    """Returns what the host may install, likeliest first. None stands for a failed install."""
    ways = ways_to_install(entry, context)
    return [pick(packument, spec.kind, spec.selector, rules) for spec, rules in ways]


def ways_to_install(entry: Entry, context: Context) -> list[tuple[Spec, Rules]]:
    before = context.age_gate.before if context.age_gate else None
    npms_rules = Rules(before, default_tag=context.default_tag)
    return entry.site.kind.fresh_installs(entry.copy, npms_rules, context.version_for(entry.site))


def undecided(entry: Entry, cause: str) -> Verdict:
    if entry.defect:
        return Verdict(State.BROKEN, f"{entry.defect.text}; kept, as {cause}")
    return Verdict(State.UNKNOWN, cause)


def _broken(entry: Entry, target: str | None, obstacle: str | None) -> Verdict:
    assert entry.defect
    if obstacle:
        return undecided(entry, obstacle)
    # A release that was published incomplete would otherwise be purged on every run.
    if entry.came_with_defect and versions.same(entry.release, target):
        note = "a fresh install came out the same, so the release itself is at fault"
        return Verdict(State.BROKEN, f"{entry.defect.text}; {note}", target)
    return Verdict(State.BROKEN, entry.defect.text, target, purge=True)


def _why_nothing_is_gained(
    entry: Entry, packument: Packument, fresh: list[str | None], ideal: str, context: Context
) -> str | None:
    """Says how a purge might end in no version, in the same one or in an older one."""
    limit = _why_passed_over(packument, ideal, context)
    if None in fresh:
        return f"{limit} allows no version, so a purge would lose the plugin"
    possible = list(filter(None, fresh))
    for version in possible:
        if versions.same(version, entry.version):
            update = next(each for each in (ideal, *possible) if not versions.same(each, version))
            limit = _why_passed_over(packument, update, context)
            return f"{update} is published, but {limit} would bring {version} back"
        if version != ideal and versions.is_above(entry.version, version):
            return f"{limit} would take it back to {version}"
    return None


def _why_passed_over(packument: Packument, version: str, context: Context) -> str:
    """Names what makes the installer prefer another version to this one."""
    gate = context.age_gate
    if gate and not packument.existed(version, gate.before):
        return gate.setting
    release = packument.versions[version]
    if not release.runs_on(OLD_NODE) or not release.runs_on(NEW_NODE):
        return f"its engines.node ({release.engine('node')})"
    return "npm's choice among the versions"


def _obstacle(entry: Entry, context: Context) -> str | None:
    """Says why the entry must stay, whatever is published."""
    if entry.dependents:
        return entry.dependents.reason
    if entry.has_npmrc:
        return "it has an .npmrc of its own, which decides what is installed there"
    if entry.site.kind.traits.installs_with_npm:
        return context.npm_obstacle
    return None


def why_not_update(entry: Entry, packument: Packument, target: str, context: Context) -> str | None:
    if obstacle := _obstacle(entry, context):
        return f"{target} is published, but {obstacle}"
    gate = context.age_gate
    if gate and not packument.existed(target, gate.before):
        return f"{target} is younger than {gate.setting} allows"
    wanted = packument.versions[target].engine("opencode")
    return why_host_would_skip(entry, target, wanted, context)


def _up_to_date(entry: Entry, beyond_pin: str | None, context: Context) -> Verdict:
    version = entry.version
    requests = entry.copy.requests
    if not requests:
        if context.config_is_complete:
            return Verdict(State.UNUSED, "up to date, but no config found here names it", version)
        return Verdict(State.UNKNOWN, "up to date, but a config could not be read", version)
    if beyond_pin:
        advice = f"{beyond_pin} is published: change the pin in {sources_of(entry)}"
        return Verdict(State.PINNED, advice, version)
    return Verdict(State.CURRENT, "a fresh install gives this version", version)
