"""Runs `notes preview` and `notes archive`."""

from collections.abc import Iterable

from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions
from relhyg.cli.output.terminal import Text, counted
from relhyg.errors import Exit
from relhyg.release.notes import archive, body, compose
from relhyg.release.notes.gather import Notes, Project
from relhyg.repo.checkout import Checkout


def preview(run: Invocation, start: str | None, end: str | None, package: str | None) -> Exit:
    notes = Project(Checkout(run.machine)).preview(start, end, package)
    text = body.disarm(compose.join(notes.sections))
    since = set(notes.since.values())
    previous = next(iter(since)) if len(since) == 1 else None
    if run.format == "json":
        document = {"from": previous, "to": end, "markdown": text, "since": notes.since}
        run.out.json(document | {"fragments": as_json(notes)}, verbatim=True)
    elif text:
        run.out.quote(text)
    else:
        run.err.paragraph(f"No fragments were added{f' since {previous}' if previous else ''}.")
    actions.summarise(run, text)
    actions.set_outputs(run, {"fragments": len(notes.sections)})
    return name_problems(run, notes.problems)


def as_json(notes: Notes) -> list[dict[str, object]]:
    return [
        {
            "path": section.note.fragment.path,
            "title": section.note.outline.title,
            "pr": section.note.pr,
            "commit": section.note.commit,
            "components": list(section.note.components),
            "problem": problem.cause if (problem := section.note.fragment.problem) else None,
        }
        for section in notes.sections
    ]


def name_problems(run: Invocation, problems: Iterable[str]) -> Exit:
    distinct = dict.fromkeys(problems)
    for problem in distinct:
        run.complain(problem)
    return Exit.CHECK_FAILED if distinct else Exit.DONE


def archive_released(run: Invocation, dry_run: bool) -> Exit:
    project = Project(Checkout(run.machine))
    moves = archive.plan(project)
    if not dry_run:
        moves = [archive.apply(project, move) for move in moves]
    count = sum(move.action in ("planned", "moved") for move in moves)
    if run.format == "json":
        run.out.json({"moves": [move._asdict() for move in moves]})
    else:
        for move in moves:
            if move.reason:
                run.out.line(Text(move.action, "yellow"), f" {move.path}: {move.reason}")
            else:
                run.out.line(f"{move.path} -> {move.to.rpartition('/')[0]}/")
        what = counted(count, "fragment")
        done = f"Would move {what}." if dry_run else f"Moved {what}. Review and commit the result."
        run.out.line(done if count else "Nothing to archive.")
    actions.set_outputs(run, {"fragments": count})
    return Exit.UNFINISHED if any(move.action == "failed" for move in moves) else Exit.DONE
