"""Tells the user, before they agree, how a plan's updates will be made."""

from relhyg.cache.decision import Method
from relhyg.cache.plan import Plan
from relhyg.hosts.host import Host


def explain(plan: Plan) -> list[str]:
    sentences = []
    for step in plan.steps:
        host = step.item.subject.site.host
        if step.method is Method.TRIAL:
            version = plan.observation.contexts[host].installed.version
            sentences.append(
                f"{host.title} {version} will first try each update in a scratch home, "
                "which runs the plugin's code. Only what loads is taken."
            )
        elif step.method is Method.NPM:
            sentences.append(_about_npm(plan, host))
        elif step.method is Method.PURGE and step.item.verdict.target:
            sentences.append(_about_purging(plan, host))
    return list(dict.fromkeys(sentences))


def _about_npm(plan: Plan, host: Host) -> str:
    if plan.observation.contexts[host].installed.program:
        return f"npm will install the updates that your {host.title} cannot try."
    return (
        f"npm will install each update, but no {host.title} was found to try it in. "
        "If you have one, pass --host-program."
    )


def _about_purging(plan: Plan, host: Host) -> str:
    untried = f"An update after a purge is not tried: {host.title} installs it at its next start."
    context = plan.observation.contexts[host]
    if plan.options.may_install and not context.installed.program and not context.has_npm:
        return f"{untried} To have it tried first, pass --host-program."
    return untried
