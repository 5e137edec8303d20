"""Keeps a purge from uncovering an older copy. It reads nothing and changes nothing.

With no entry of its own, OpenCode 2 loads a copy from any node_modules above, such as the flat
layout's, and then never installs the plugin again.
"""

from collections.abc import Mapping, Sequence

from relhyg.cache.context import Context
from relhyg.cache.decision import Decision, Method
from relhyg.cache.entry import Covered
from relhyg.cache.items import State, Verdict
from relhyg.hosts.host import Host
from relhyg.npm import versions


def uncovering_nothing(
    decisions: Sequence[Decision], contexts: Mapping[Host, Context], is_forced: bool
) -> list[Decision]:
    """Takes each covered copy along, or else keeps the entry that covers it."""
    by_path = {decision.entry.path: decision for decision in decisions}
    for decision in decisions:
        entry, covered = decision.entry, decision.entry.covers
        if covered is None or decision.method not in (Method.PURGE, Method.PRUNE):
            continue
        context = contexts[entry.site.host]
        below = by_path.get(covered.path)
        if _does_no_harm(decision, covered):
            by_path[entry.path] = decision._replace(may_uncover=True)
        elif below and _may_go_too(below, context):
            by_path[covered.path] = _taken_along(below, decision)
        else:
            cause = why_not_uncover(covered, entry.site.host)
            refused = Decision(entry, decision.verdict, refusal=cause)
            by_path[entry.path] = refused if is_forced else decision.kept(cause)
    return list(by_path.values())


def why_not_uncover(covered: Covered, host: Host) -> str:
    version = covered.version or "a broken copy"
    return f"after a purge {host.title} would load {version} from {covered.path} for good"


def _does_no_harm(decision: Decision, covered: Covered) -> bool:
    if decision.method is Method.PRUNE:
        return True  # Nothing that is known asks this host for the plugin.
    return versions.same(covered.version, decision.verdict.target)


def _may_go_too(below: Decision, context: Context) -> bool:
    entry = below.entry
    if entry.link or entry.unreadable or entry.dependents:
        return False
    is_in_use = entry.site == context.installed.site
    return below.method is Method.PURGE or not is_in_use


def _taken_along(below: Decision, above: Decision) -> Decision:
    if below.method in (Method.PURGE, Method.PRUNE):
        return below
    title = above.entry.site.host.title
    reason = f"{title} would load this older copy in place of {above.entry.copy.spec.raw}"
    return Decision(below.entry, Verdict(State.UNUSED, reason, purge=True), Method.PRUNE)
