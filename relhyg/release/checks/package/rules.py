"""Turns what was observed into findings, and says what could not be told."""

from collections.abc import Iterator, Sequence

from relhyg.findings import Finding, Severity
from relhyg.hosts.trial import Load
from relhyg.release.checks.package import content_rules, host_rules, node_rules, secrets
from relhyg.release.checks.package.facts import PackageFacts

RULES = {
    "missing-file": content_rules.missing_file,
    "secret": content_rules.secret,
    "required-path": content_rules.required_path,
    "forbidden-path": content_rules.forbidden_path,
    "install": node_rules.install,
    "import": node_rules.node_import,
    "empty-entry": node_rules.empty_entry,
    "engines": host_rules.engines,
    "load": host_rules.load,
    "dropped-tool": host_rules.dropped_tool,
    "setup-time": host_rules.setup_time,
}


def judge(packages: Sequence[PackageFacts], is_complete: bool = True) -> list[Finding]:
    findings: list[Finding] = []
    for facts in packages:
        for name, rule in RULES.items():
            if name not in facts.settings.disable:
                findings.extend(rule(facts))
        if facts.install_error and "install" in facts.settings.disable:
            message = "It could not be installed, so it was neither imported nor loaded."
            findings.append(facts.finding("install", Severity.WARNING, message))
    if is_complete:  # Otherwise a plugin that was not tried may have the tool.
        findings.extend(host_rules.required_tool(packages))
    return [finding._replace(message=secrets.masked(finding.message)) for finding in findings]


def untold(facts: PackageFacts) -> Iterator[str]:
    """Yields each question that a host left open. None of them may pass for a success."""
    for run in facts.hosts:
        if run.load is Load.UNKNOWN:
            yield f"{run.label} gave no verdict: {run.error}"
        if run.load is not Load.LOADED:
            continue
        if facts.settings.max_setup_ms is not None and run.seconds is None:
            yield f"the set-up could not be timed in {run.label}"
