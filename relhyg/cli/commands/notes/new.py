"""`relhyg notes new`."""

from typing import Annotated

import typer

from relhyg.cli.invocation import invoked


def new(
    slug: Annotated[str, typer.Argument(metavar="SLUG", help="The file's name, without .md.")],
    title: Annotated[str | None, typer.Option(metavar="T", help="Its heading.")] = None,
    change_type: Annotated[
        str | None,
        typer.Option("--type", metavar="T", help="breaking, security, feature, fix or other."),
    ] = None,
    packages: Annotated[
        list[str] | None,
        typer.Option("--package", metavar="NAME", help="A monorepo's package that it is for."),
    ] = None,
) -> None:
    """Start a fragment from the template.

    Example: relhyg notes new faster-start --type feature
    """
    from relhyg.cli.output import notes_report
    from relhyg.release.notes.fragments import template
    from relhyg.repo.checkout import Checkout

    with invoked() as run:
        checkout = Checkout(run.machine)
        paths = template.create(checkout, slug, title, change_type, packages or [])
        notes_report.created(run, [checkout.root / path for path in paths])
