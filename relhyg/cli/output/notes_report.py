"""Prints the results of the `notes` commands, and gives each its exit code."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from relhyg import findings
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import actions, formats
from relhyg.cli.output.terminal import Text, counted
from relhyg.errors import Exit
from relhyg.findings import Finding
from relhyg.formats import markdown

# Importing these would make every `notes` command load the code of all the others.
if TYPE_CHECKING:
    from relhyg.release.notes.archive import MoveOutcome
    from relhyg.release.notes.gather import Notes, TitledNotes
    from relhyg.release.notes.publish import PublishOutcome, PublishTarget

_PUBLISH_WORDS = {
    "updated": "updated",
    "unchanged": "already up to date",
    "planned": "would be updated",
}


def created(run: Invocation, paths: Iterable[Path]) -> None:
    for path in paths:
        run.out.line(os.path.relpath(path, run.machine.cwd))
    run.err.paragraph("Write the note there, then see it with `relhyg notes preview`.", "dim")


def linted(run: Invocation, findings_by_path: Mapping[str, Sequence[Finding]]) -> Exit:
    found: list[Finding] = []
    for of_one_file in findings_by_path.values():
        found += of_one_file
    all_clear = f"{counted(len(findings_by_path), 'fragment')} checked, no findings."
    formats.report(run, "Release notes", found, all_clear)
    return findings.exit_code(found)


def previewed(run: Invocation, notes: Notes, end: str | None) -> Exit:
    details = {"since": notes.since, "fragments": _fragments_json(notes)}
    _print_page(run, notes.markdown(), _common_start(notes), end, details)
    return _finish_preview(run, [notes])


def previewed_by_release(
    run: Invocation, releases: Sequence[TitledNotes], start: str | None, end: str | None
) -> Exit:
    blocks = []
    fragments = []
    for tag, notes in releases:
        blocks.append(f"## {markdown.escape(tag or 'Unreleased')}")
        blocks.append(notes.markdown() or "No notes.")
        fragments += [row | {"release": tag} for row in _fragments_json(notes)]
    details = {"releases": [tag for tag, _ in releases], "fragments": fragments}
    _print_page(run, "\n\n".join(blocks), start, end, details)
    return _finish_preview(run, [notes for _, notes in releases])


def _print_page(
    run: Invocation, page: str, start: str | None, end: str | None, details: Mapping[str, object]
) -> None:
    if run.format == "json":
        run.out.json({"from": start, "to": end, "markdown": page, **details}, verbatim=True)
    elif page:
        run.out.quote(page)
    elif start:
        run.err.paragraph(f"No fragments were added since {start}.")
    else:
        run.err.paragraph("No fragments were added.")
    actions.summarise(run, page)


def _finish_preview(run: Invocation, pages: Sequence[Notes]) -> Exit:
    actions.set_outputs(run, {"fragments": sum(len(notes.sections) for notes in pages)})
    problems = []
    for notes in pages:
        problems += notes.problems()
        for path in notes.unwritten():
            warning = f"warning: {path} still has the template's text; say what changed for users"
            run.err.paragraph(warning, "yellow")
    _complain_once_each(run, problems)
    return Exit.CHECK_FAILED if problems else Exit.DONE


def _common_start(notes: Notes) -> str | None:
    """The release or ref that the notes start from, if it is the same for all packages."""
    starts = set(notes.since.values())
    if len(starts) == 1:
        return starts.pop()
    return None


def _fragments_json(notes: Notes) -> list[dict[str, object]]:
    rows = []
    for section in notes.sections:
        note = section.note
        problem = note.fragment.problem
        row: dict[str, object] = {
            "path": note.fragment.path,
            "title": note.outline.title,
            "type": section.kind if note.type else None,
            "pr": note.pr,
            "commit": note.commit,
            "components": list(note.components),
            "problem": problem.cause if problem else None,
        }
        rows.append(row)
    return rows


def _complain_once_each(run: Invocation, messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        run.complain(message)


def found_pull_requests(
    run: Invocation, pulls: Sequence[PublishTarget], remarks: Iterable[str]
) -> None:
    for remark in remarks:
        run.err.paragraph(f"{remark}.")
    if not pulls and run.format != "json":
        run.out.line("No release PR is open for this branch.")


def published(run: Invocation, arriving: Iterable[PublishOutcome], dry_run: bool) -> Exit:
    """Prints each outcome as it arrives, and then what concerns them all."""
    outcomes = []
    for outcome in arriving:
        _print_target(run, outcome, dry_run)
        outcomes.append(outcome)
    failures = [outcome.error for outcome in outcomes if outcome.error]

    if run.format == "json":
        document: dict[str, object] = {"targets": [_target_json(each) for each in outcomes]}
        if failures:
            document["error"] = "; ".join(failures)
        run.out.json(document, verbatim=True)
    fragment_count = sum(len(outcome.target.notes.sections) for outcome in outcomes)
    updated = [outcome for outcome in outcomes if outcome.action == "updated"]
    actions.set_outputs(run, {"fragments": fragment_count, "updated": len(updated)})

    problems = _publishing_problems(outcomes)
    _complain_once_each(run, problems + failures)
    if failures:
        return Exit.UNFINISHED
    return Exit.CHECK_FAILED if problems else Exit.DONE


def _print_target(run: Invocation, outcome: PublishOutcome, dry_run: bool) -> None:
    if outcome.plan is None:
        return  # Failures are printed last.
    details = counted(len(outcome.target.notes.sections), "fragment")
    if outcome.plan.is_shortened:
        details += ", shortened to fit GitHub's limit"
    line = f"{outcome.target.label}: {_PUBLISH_WORDS[outcome.action]} ({details})."
    actions.summarise(run, markdown.escape(line))
    if run.format == "json":
        return
    if dry_run:
        # Standard output gets only the body, so that it can be piped.
        run.err.paragraph(line)
        run.out.quote(outcome.plan.body)
    else:
        run.out.paragraph(line)


def _target_json(outcome: PublishOutcome) -> dict[str, object]:
    body = None
    if outcome.plan and outcome.plan.body:
        body = outcome.plan.body
    return {
        "name": outcome.target.label,
        "action": outcome.action,
        "body": body,
        "fragments": _fragments_json(outcome.target.notes),
    }


def _publishing_problems(outcomes: Iterable[PublishOutcome]) -> list[str]:
    problems = []
    for outcome in outcomes:
        target = outcome.target
        problems += target.notes.problems()
        if outcome.plan and not outcome.plan.has_room:
            problems.append(f"{target.label} is so near GitHub's size limit that no notes fit")
    return problems


def archived(
    run: Invocation, outcomes: Sequence[MoveOutcome], keep_files: list[str], dry_run: bool
) -> Exit:
    moved = [outcome for outcome in outcomes if outcome.action in ("planned", "moved")]
    if run.format == "json":
        run.out.json(
            {"moves": [_move_json(outcome) for outcome in outcomes], "created": keep_files}
        )
    else:
        for outcome in outcomes:
            _print_move(run, outcome)
        for path in keep_files:
            verb = "would create" if dry_run else "created"
            run.out.line(f"{verb} {path}, so that git does not take the folder for renamed")
        run.out.line(_archive_summary(len(moved), dry_run))
    actions.set_outputs(run, {"fragments": len(moved)})
    if any(outcome.action == "failed" for outcome in outcomes):
        return Exit.UNFINISHED
    return Exit.DONE


def _move_json(outcome: MoveOutcome) -> dict[str, object]:
    return {
        "path": outcome.move.path,
        "to": outcome.move.destination,
        "action": outcome.action,
        "reason": outcome.reason,
    }


def _print_move(run: Invocation, outcome: MoveOutcome) -> None:
    move = outcome.move
    if outcome.reason:
        run.out.line(Text(outcome.action, "yellow"), f" {move.path}: {outcome.reason}")
    else:
        run.out.line(f"{move.path} -> {posixpath.dirname(move.destination)}/")


def _archive_summary(count: int, dry_run: bool) -> str:
    if count == 0:
        return "Nothing to archive."
    fragments = counted(count, "fragment")
    if dry_run:
        return f"Would move {fragments}."
    return f"Moved {fragments}. Review and commit the result."
