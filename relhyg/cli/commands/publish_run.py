"""Runs `notes update-pr` and `notes update-release`."""

from relhyg.cli.commands import notes_run
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions
from relhyg.cli.output.terminal import counted
from relhyg.errors import Exit, RelhygError, UsageError
from relhyg.formats import markdown
from relhyg.release.notes import publish
from relhyg.release.notes.gather import Project
from relhyg.release.notes.publish import Outcome, Target
from relhyg.repo.checkout import Checkout
from relhyg.repo.github import GitHub

_WORDS = {"updated": "updated", "unchanged": "already up to date", "planned": "would be updated"}


def update_pr(run: Invocation, base: str | None, dry_run: bool) -> Exit:
    project = Project(Checkout(run.machine))
    api = GitHub(project.checkout, writes=not dry_run)
    targets, remarks = publish.pull_requests(project, api, base)
    for remark in remarks:
        run.err.paragraph(f"{remark}.")
    if not targets and run.format != "json":
        run.out.line("No release PR is open for this branch.")
    return _update(run, project, api, targets, dry_run)


def update_releases(run: Invocation, tags: list[str], dry_run: bool) -> Exit:
    tags = tags or run.machine.env.get("TAG_NAME", "").split()
    if not tags:
        raise UsageError("no release is named", "pass --tag, or set TAG_NAME")
    project = Project(Checkout(run.machine))
    api = GitHub(project.checkout, writes=not dry_run)
    return _update(run, project, api, [publish.release(project, api, tag) for tag in tags], dry_run)


def _update(
    run: Invocation, project: Project, api: GitHub, targets: list[Target], dry_run: bool
) -> Exit:
    delay = project.checkout.settings.notes.read_back_delay
    rows, failures, problems = [], [], []
    for target in targets:
        problems += target.notes.problems
        try:
            outcome = publish.update(api, target, dry_run=dry_run, delay=delay)
        except RelhygError as error:
            failures.append(str(error))
            outcome = Outcome("failed", "", shortened=False, has_room=True)
        else:
            _show(run, target, outcome, dry_run)
        if not outcome.has_room:
            problems.append(f"{target.label} is so near GitHub's size limit that no notes fit")
        row = {"name": target.label, "action": outcome.action, "body": outcome.body or None}
        rows.append(row | {"fragments": notes_run.as_json(target.notes)})
    if run.format == "json":
        stopped = {"error": "; ".join(failures)} if failures else {}
        run.out.json({"targets": rows, **stopped}, verbatim=True)
    fragments = sum(len(target.notes.sections) for target in targets)
    updated = sum(row["action"] == "updated" for row in rows)
    actions.set_outputs(run, {"fragments": fragments, "updated": updated})
    code = notes_run.name_problems(run, [*problems, *failures])
    return Exit.UNFINISHED if failures else code


def _show(run: Invocation, target: Target, outcome: Outcome, dry_run: bool) -> None:
    count = counted(len(target.notes.sections), "fragment")
    shortened = ", shortened to fit GitHub's limit" if outcome.shortened else ""
    line = f"{target.label}: {_WORDS[outcome.action]} ({count}{shortened})."
    actions.summarise(run, markdown.escape(line))
    if run.format == "json":
        return
    (run.err if dry_run else run.out).paragraph(line)
    if dry_run:
        run.out.quote(outcome.body)
