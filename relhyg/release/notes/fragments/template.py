"""Starts a new fragment, for `notes new`."""

import re

from relhyg.errors import UsageError
from relhyg.release.notes.fragments import change_types, fragment, front_matter, lint, places
from relhyg.release.notes.text import one_line
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Package


def create(checkout: Checkout, slug: str, title: str | None, change_type: str | None) -> str:
    """Writes the fragment for the package that holds the current folder. Returns its path."""
    slug = slug.removesuffix(".md")
    _check_slug(slug)
    text = _text(slug, title, change_type, checkout.settings.notes.types)

    folder = _current_package(checkout).file(places.PENDING)
    path = f"{folder}/{slug}.md"
    if checkout.is_behind_link(path):
        raise UsageError(f"{path} is a link, or lies behind one")
    full_path = checkout.root / path
    full_path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(full_path, "xb") as file:
            file.write(text.encode())
    except FileExistsError:
        raise UsageError(f"{path} exists", "edit it, or choose another slug") from None
    return path


def _check_slug(slug: str) -> None:
    if lint.is_slug(slug) and places.is_fragment(f"{slug}.md"):
        return
    words = re.findall(r"[^\W_]+", slug.lower())
    example = "-".join(words)
    if example == slug or not lint.is_slug(example):
        example = "faster-start"
    hint = f"name the topic in lower case with hyphens, as in {example}"
    raise UsageError(f"{slug} is not a slug", hint)


def _text(slug: str, title: str | None, change_type: str | None, types: dict[str, str]) -> str:
    title = one_line(title or "")
    if not title:
        title = slug.replace("-", " ").capitalize()
    fields = {"title": title}
    if change_type:
        known_type = change_types.known_type(change_type, types)
        if known_type is None:
            raise UsageError(f"{change_type} is not a type", f"use {', '.join(types)}")
        fields["type"] = known_type
    if len(title) > front_matter.TITLE_LIMIT:
        raise UsageError(f"the title is over {front_matter.TITLE_LIMIT} characters")
    return f"{front_matter.write(fields)}\n{fragment.PLACEHOLDER}\n"


def _current_package(checkout: Checkout) -> Package:
    """The innermost package that holds the current folder, or else the root."""
    config = release_please.load(checkout.root, checkout.settings.notes)
    around = []
    for package in config.packages:
        if checkout.machine.cwd.is_relative_to(checkout.root / package.path):
            around.append(package)
    return max(around, key=lambda package: len(package.file(places.PENDING)), default=places.ROOT)
