"""Prints the result of `check-release`: a row for each release, and then the findings."""

from relhyg import findings
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import formats
from relhyg.cli.output.terminal import Text, aligned, counted, harmless
from relhyg.errors import Exit
from relhyg.findings import Severity
from relhyg.formats import markdown
from relhyg.release.checks.shipped.rules import LINKS, Chain, LinkState, ReleaseVerdict

_HEADINGS = ("Package", "Version", *LINKS)
_STYLES = {
    LinkState.OK: "green",
    LinkState.WARNING: "yellow",
    LinkState.BROKEN: "red",
    LinkState.SKIPPED: "dim",
    LinkState.UNKNOWN: "yellow",
}


def report(run: Invocation, verdict: ReleaseVerdict) -> Exit:
    formats.show(
        run,
        verdict.findings,
        _summary(verdict),
        more_json=lambda: _more_json(verdict),
        page=lambda: _page(verdict),
        print_details=lambda: _print_table(run, verdict.chains),
        unfinished=verdict.unread,
    )
    if verdict.unread:
        return Exit.UNFINISHED
    return findings.exit_code(verdict.findings)


def _summary(verdict: ReleaseVerdict) -> str:
    sentences = []
    if any(finding.severity is not Severity.NOTICE for finding in verdict.findings):
        sentences.append(formats.tally(verdict.findings))
    if verdict.unread:
        sentences.append("Not everything could be checked.")
    if sentences:
        return " ".join(sentences)
    if not verdict.chains:
        return "There is no release to check."
    return f"{counted(len(verdict.chains), 'release')} shipped."


def _cells(chain: Chain) -> list[Text]:
    states = [Text(link.state, _STYLES[link.state]) for link in chain.links.values()]
    return [Text(chain.package), Text(chain.version), *states]


def _print_table(run: Invocation, chains: list[Chain]) -> None:
    if not chains:
        return
    headings = [Text(heading, "bold") for heading in _HEADINGS]
    for row in aligned([headings, *(_cells(chain) for chain in chains)]):
        run.out.line(*row)
    run.out.line()


def _page(verdict: ReleaseVerdict) -> str:
    rows = [[cell.text for cell in _cells(chain)] for chain in verdict.chains]
    page = "## Release checks\n\n" + formats.table(_HEADINGS, rows)
    page += formats.as_markdown(verdict.findings)
    page += f"{_summary(verdict)}\n"
    for cause in verdict.unread:
        page += f"\n- {markdown.inert_keeping_code(harmless(cause))}\n"
    return page


def _more_json(verdict: ReleaseVerdict) -> dict[str, object]:
    releases = []
    for chain in verdict.chains:
        links = {}
        for name, link in chain.links.items():
            links[name] = {
                "state": link.state,
                "reason": link.message or None,
                "command": link.command,
            }
        releases.append(chain._asdict() | {"links": links})
    return {"releases": releases}
