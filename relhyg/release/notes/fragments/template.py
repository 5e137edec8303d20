"""Starts a new fragment, for `notes new`."""

import os
import re

from relhyg.errors import UsageError
from relhyg.release.notes.fragments import change_types, fragment, front_matter, lint, places
from relhyg.release.notes.text import one_line
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout
from relhyg.repo.release_please import Config, Package
from relhyg.settings import Settings


def create(
    checkout: Checkout, slug: str, title: str | None, change_type: str | None, names: list[str]
) -> list[str]:
    """Writes a fragment for the named packages, or else the current one. Returns the paths."""
    slug = slug.removesuffix(".md")
    _check_slug(slug)
    config = release_please.load(checkout.root, checkout.settings.notes)
    fields = {"title": _title(slug, title)}
    comment = ""
    if change_type:
        fields["type"] = _type(change_type, checkout.settings, config)
    else:
        # A preset type would outrank what the text says, and so could hide a breaking change.
        types = ", ".join(checkout.settings.notes.types)
        comment = one_line(f"To put this under a heading, add `type:` with one of {types}.")

    owners = _named_packages(config, names) or [_current_package(checkout, config)]
    # Without a shared folder, each package gets a file of its own.
    if len(owners) > 1 and places.has_shared_folder(config):
        fields["package"] = ", ".join(package.label for package in owners)
        owners = [places.ROOT]
    paths = [f"{owner.file(places.PENDING)}/{slug}.md" for owner in owners]
    for path in paths:
        if checkout.is_behind_link(path):
            raise UsageError(f"{path} is a link, or lies behind one")
        if os.path.lexists(checkout.root / path):
            raise UsageError(f"{path} exists", "edit it, or choose another slug")

    text = f"{front_matter.write(fields, comment)}\n{fragment.PLACEHOLDER}\n"
    for path in paths:
        full_path = checkout.root / path
        full_path.parent.mkdir(parents=True, exist_ok=True)
        with open(full_path, "xb") as file:
            file.write(text.encode())
    return paths


def _check_slug(slug: str) -> None:
    if lint.is_slug(slug) and places.is_fragment(f"{slug}.md"):
        return
    words = re.findall(r"[^\W_]+", slug.lower())
    example = "-".join(words)
    if example == slug or not lint.is_slug(example):
        example = "faster-start"
    hint = f"name the topic in lower case with hyphens, as in {example}"
    raise UsageError(f"{slug} is not a slug", hint)


def _title(slug: str, given: str | None) -> str:
    title = one_line(given or "")
    if not title:
        title = slug.replace("-", " ").capitalize()
    if len(title) > front_matter.TITLE_LIMIT:
        raise UsageError(f"the title is over {front_matter.TITLE_LIMIT} characters")
    return title


def _type(word: str, settings: Settings, config: Config) -> str:
    types = settings.notes.types
    if not change_types.is_accepted(word, settings, config):
        raise UsageError(f"{word} is not a type", f"use {', '.join(types)}")
    return change_types.known_type(word, types) or word


def _named_packages(config: Config, names: list[str]) -> list[Package]:
    by_path = {}
    for name in names:
        for package in config.packages_called(name):
            by_path[package.path] = package
    return list(by_path.values())


def _current_package(checkout: Checkout, config: Config) -> Package:
    """The innermost package that holds the current folder, or else the root."""
    around = []
    for package in config.packages:
        if checkout.machine.cwd.is_relative_to(checkout.root / package.path):
            around.append(package)
    return max(around, key=lambda package: len(package.file(places.PENDING)), default=places.ROOT)
