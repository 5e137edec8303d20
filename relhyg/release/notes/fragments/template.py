"""Starts a new fragment."""

import json
import re

from relhyg.errors import UsageError
from relhyg.formats import yaml
from relhyg.release.notes.fragments import fragment, lint, places
from relhyg.repo import release_please
from relhyg.repo.checkout import Checkout


def create(checkout: Checkout, slug: str, title: str | None, kind: str | None) -> str:
    """In the pending folder of the package that holds the current folder. Returns its path."""
    slug = slug.removesuffix(".md")
    if not lint.is_slug(slug) or not places.is_fragment(f"{slug}.md"):
        near = "-".join(re.findall(r"[^\W_]+", slug.lower()))
        usable = near != slug and lint.is_slug(near)
        hint = (
            f"name the topic in lower case with hyphens, as in {near if usable else 'faster-start'}"
        )
        raise UsageError(f"{slug} is not a slug", hint)
    types = checkout.settings.notes.types
    known = fragment.known_type(kind, types) if kind else ""
    if known is None:
        raise UsageError(f"{kind} is not a type", f"use {', '.join(types)}")
    title = fragment.one_line(title or "") or slug.replace("-", " ").capitalize()
    if len(title) > fragment.TITLE_LIMIT:
        raise UsageError(f"the title is over {fragment.TITLE_LIMIT} characters")
    matter = _field("title", title) + (known and _field("type", known))
    path = f"{_folder(checkout)}/{slug}.md"
    if checkout.is_behind_link(path):
        raise UsageError(f"{path} is a link, or lies behind one")
    (checkout.root / path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(checkout.root / path, "xb") as file:
            file.write(f"---\n{matter}---\n\n{fragment.PLACEHOLDER}\n".encode())
    except FileExistsError:
        raise UsageError(f"{path} exists", "edit it, or choose another slug") from None
    return path


def _field(key: str, value: str) -> str:
    if yaml.parse_plain(f"{key}: {value}") != {key: value}:
        value = json.dumps(value, ensure_ascii=False)
    return f"{key}: {value}\n"


def _folder(checkout: Checkout) -> str:
    config = release_please.load(checkout.root, checkout.settings.notes)
    around = [
        p for p in config.packages if checkout.machine.cwd.is_relative_to(checkout.root / p.path)
    ]
    return max(around, key=lambda p: len(p.file("x")), default=places.ROOT).file(places.PENDING)
