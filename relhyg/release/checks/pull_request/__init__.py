"""`check-pr`: `observe` reads a pull request into `PullFacts`, and `rules` judges those facts."""

from relhyg.findings import Finding
from relhyg.release.checks.pull_request import fragments, observe, rules
from relhyg.release.checks.pull_request.pull import Pull
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout


def check(checkout: Checkout, pull: Pull) -> list[Finding]:
    config = release_please.load(checkout.root, checkout.settings.notes)
    # This comes before git is read, so that a skipped pull request passes in any clone.
    notice = rules.skip_notice(pull, config)
    if notice is not None:
        return [notice]
    facts = observe.read_facts(checkout, config, pull)
    findings = rules.decide(facts)

    is_by_hand = checkout.machine.env.get("GITHUB_ACTIONS") != "true"
    # Only a run that finds fault with the notes pays for a look at the working tree.
    if is_by_hand and any(finding.rule in fragments.RULES for finding in findings):
        uncommitted = observe.read_uncommitted_fragments(checkout, config)
        findings += fragments.uncommitted_notices(uncommitted)
    return findings
