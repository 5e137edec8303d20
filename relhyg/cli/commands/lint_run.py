"""Runs the commands that a fragment's author uses: `notes new` and `notes lint`."""

import os
from collections.abc import Iterator
from pathlib import Path

from relhyg import findings
from relhyg.cli.invocation import Invocation
from relhyg.cli.output import formats
from relhyg.cli.output.terminal import counted
from relhyg.errors import Exit, UsageError
from relhyg.release.notes.fragments import fragment, lint, places, template
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout


def new(run: Invocation, slug: str, title: str | None, kind: str | None) -> None:
    checkout = Checkout(run.machine)
    path = template.create(checkout, slug, title, kind)
    run.out.line(os.path.relpath(checkout.root / path, run.machine.cwd))
    run.err.paragraph("Write the note there, then see it with `relhyg notes preview`.", "dim")


def lint_files(run: Invocation, files: list[Path]) -> Exit:
    checkout = Checkout(run.machine)
    settings = checkout.settings.notes
    config = release_please.load(checkout.root, settings)
    owners = places.owners(config)
    paths = dict.fromkeys(
        _named(checkout, files) if files else places.pending_on_disk(checkout, owners)
    )
    notes = (fragment.from_disk(checkout, path) for path in paths)
    found = [finding for note in notes for finding in lint.lint(note, config, settings.types)]
    formats.report(
        run, "Release notes", found, f"{counted(len(paths), 'fragment')} checked, no findings."
    )
    return findings.exit_code(found)


def _named(checkout: Checkout, files: list[Path]) -> Iterator[str]:
    for file in files:
        if not os.path.lexists(file):
            raise UsageError(f"{file} does not exist")
        if file.is_dir() and not file.is_symlink():
            folder = checkout.relative(file.resolve())
            yield from filter(places.is_pending, places.on_disk(checkout, folder))
        elif places.is_fragment(file.name):
            yield checkout.relative(file)
