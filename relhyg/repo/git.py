"""Reads a git repository. No call takes a process per file or per commit."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.system import process

TIMEOUT = 120
_OPTIONS = (
    *("--literal-pathspecs", "--no-optional-locks", "-c", "log.follow=false"),
    *("-c", "core.deltaBaseCacheLimit=8m"),  # A walk reads each tree once; a large cache slows it.
)
_LOG = ("log", "-z", "--no-show-signature", "--no-color", "--encoding=UTF-8")
# Similarity would take a new file for a renamed one.
_RAW = ("--raw", "-r", "-z", "--no-abbrev", "--no-renames", "--root")


class ShallowClone(RelhygError):
    def __init__(self, hidden: str) -> None:
        remedy = "set `fetch-depth: 0` on actions/checkout, or run `git fetch --unshallow --tags`"
        super().__init__(f"this shallow clone hides {hidden}", remedy)


class Blob(NamedTuple):
    id: str
    mode: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class Change(NamedTuple):
    path: str
    old: Blob | None
    new: Blob | None


class Commit(NamedTuple):
    id: str
    parents: list[str]
    subject: str
    changes: list[Change]  # against the first parent


class Git:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self._root = root
        self._env = {**env, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_FLUSH": "0"}

    def _run(self, *arguments: str, feed: str = "", codes: Sequence[int] = (0,)) -> process.Output:
        argv = ["git", *_OPTIONS, *arguments]
        done = process.run(
            argv, cwd=self._root, env=self._env, timeout=TIMEOUT, feed=os.fsencode(feed)
        )
        if done.code not in codes:
            raise RelhygError(f"git {arguments[0]} failed: {' '.join(done.stderr.split())}")
        return done

    def _text(self, *arguments: str, feed: str = "", codes: Sequence[int] = (0,)) -> str:
        return self._run(*arguments, feed=feed, codes=codes).stdout.decode(errors="surrogateescape")

    def resolve(self, ref: str) -> str | None:
        """The commit that a ref names, if it is here."""
        return self.resolve_all([ref])[0]

    def resolve_all(self, refs: Sequence[str]) -> list[str | None]:
        asked = "".join(f"{' '.join(ref.split())}^{{commit}}\n" for ref in refs)
        rows = self._text("cat-file", "--batch-check=%(objectname)", feed=asked).split("\n")[:-1]
        return [None if " " in row else row for row in rows]

    @cached_property
    def head(self) -> str | None:
        return self.resolve("HEAD")

    @cached_property
    def is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository").strip() == "true"

    def is_cut_off(self, commit: Commit) -> bool:
        """At a shallow clone's edge, a commit seems to have added every file."""
        if commit.parents:
            return False
        return "\nparent " in self._text("cat-file", "commit", commit.id).partition("\n\n")[0]

    def branch(self) -> str | None:
        """The one that is checked out."""
        full = self._text("symbolic-ref", "--quiet", "HEAD", codes=(0, 1, 128)).strip()
        return full.split("/", 2)[-1] or None

    def remote_url(self) -> str | None:
        return self._text("config", "--get", "remote.origin.url", codes=(0, 1)).strip() or None

    def tags(self) -> dict[str, str]:
        shape = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
        rows = (
            row.split(" ") for row in self._text("for-each-ref", shape, "refs/tags").split("\n")
        )
        return {row[0]: row[2] or row[1] for row in rows if row[0]}

    def ancestors(self, commit: str) -> list[str]:
        """Newest first, the commit included."""
        return self._text("rev-list", commit, "--").split()

    def descendants(self, commit: str, tip: str) -> list[str]:
        """Those that `tip` contains, newest first."""
        return self._text("rev-list", "--ancestry-path", *_span(commit, tip), "--").split()

    def merge_base(self, one: str, other: str) -> str | None:
        return self._text("merge-base", one, other, codes=(0, 1)).strip() or None

    def tree(self, commit: str, paths: Iterable[str]) -> dict[str, Blob]:
        found = {}
        for row in self._text("ls-tree", "-r", "-z", commit, "--", *paths).split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            mode, _, blob = facts.split(" ")
            found[path] = Blob(blob, mode)
        return found

    def read(self, names: Iterable[str], limit: int) -> dict[str, bytes | None]:
        """Blobs by id or as `commit:path`; None if over the limit. Missing ones are left out."""
        asked = [name for name in dict.fromkeys(names) if "\n" not in name]
        if not asked:
            return {}
        check = ("cat-file", "--buffer", "--batch-check=%(objecttype) %(objectsize)")
        rows = self._text(*check, feed="\n".join(asked)).split("\n")
        sizes = {
            name: int(row[5:])
            for name, row in zip(asked, rows, strict=False)
            if row.startswith("blob ") and row[5:].isdigit()
        }
        found: dict[str, bytes | None] = dict.fromkeys(sizes)
        small = [name for name, size in sizes.items() if size <= limit]
        if not small:
            return found
        data = self._run("cat-file", "--buffer", "--batch", feed="\n".join(small)).stdout
        offset = 0
        for name in small:
            start = data.index(b"\n", offset) + 1
            found[name] = data[start : start + sizes[name]]
            offset = start + sizes[name] + 1
        return found

    def log(
        self,
        start: str | None,
        end: str,
        paths: Iterable[str],
        *,
        mainline: bool = True,
        dense: bool = False,
    ) -> list[Commit]:
        """The commits after `start` that change these paths, oldest first.

        `git log` compares each such commit twice, which is the slower way if they are `dense`.
        """
        walk = ("--first-parent",) if mainline else ("--full-history", "--topo-order")
        shape = (*_RAW, "--diff-merges=first-parent", "--format=%H %P%x00%s", "--encoding=UTF-8")
        if dense:
            commits = self._text("rev-list", *walk, *_span(start, end), "--")
            text = self._text("diff-tree", "--stdin", *shape, "--", *paths, feed=commits)
        else:
            text = self._text(*_LOG, *shape, *walk, *_span(start, end), "--", *paths)
        return list(_commits(text, has_subjects=True))[::-1]

    def messages(self, start: str | None, end: str, pattern: str) -> list[list[str]]:
        """The id and message of each commit with a line that matches."""
        search = ("--extended-regexp", f"--grep={pattern}", "--format=%H %B")
        rows = self._text(*_LOG, *search, *_span(start, end), "--").split("\0")
        return [row.split(" ", 1) for row in rows if row]

    def steps(self, commits: Sequence[str], paths: Iterable[str] = ()) -> list[list[Change]]:
        """What changed between each commit and the next."""
        pairs = "".join(f"{new} {old}\n" for old, new in pairwise(commits))
        text = self._text("diff-tree", "--stdin", "--always", *_RAW, "--", *paths, feed=pairs)
        return [commit.changes for commit in _commits(text, has_subjects=False)]

    def locally_changed(self, paths: Iterable[str]) -> set[str]:
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return {row[3:] for row in self._text("status", *flags, "--", *paths).split("\0") if row}


def _span(start: str | None, end: str) -> list[str]:
    return [end, f"^{start}"] if start else [end]


def _commits(text: str, has_subjects: bool) -> Iterator[Commit]:
    fields = iter(text.split("\0"))
    commit = None
    for field in map(str.strip, fields):
        if field.startswith(":"):
            assert commit
            old_mode, new_mode, old, new, status = field[1:].split(" ")
            before = None if status == "A" else Blob(old, old_mode)
            after = None if status == "D" else Blob(new, new_mode)
            commit.changes.append(Change(next(fields), before, after))
        elif field:
            if commit:
                yield commit
            own, *parents = field.split()
            commit = Commit(own, parents, next(fields) if has_subjects else "", [])
    if commit:
        yield commit
