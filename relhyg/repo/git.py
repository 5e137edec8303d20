"""Reads a git repository. No method starts a process for each file or commit."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from relhyg.errors import RelhygError
from relhyg.system import process

TIMEOUT = 120
_GLOBAL_OPTIONS = (
    "--literal-pathspecs",
    "--no-optional-locks",
    "--no-replace-objects",
    *("-c", "log.follow=false"),
    # A walk reads each tree once, so a large cache only slows it down.
    *("-c", "core.deltaBaseCacheLimit=8m"),
)
# These would change what a path means, or conflict with --literal-pathspecs.
_PATHSPEC_VARIABLES = ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS")
# Many of the flags below only overrule a setting, so that everyone gets the same answer.
_LOG = (
    *("log", "-z", "--no-show-signature", "--no-color", "--no-notes", "--encoding=UTF-8"),
    "-O/dev/null",  # Git's own spelling for "no diff.orderFile", on Windows too.
)
# Rename detection is off because it would take a new file for a similar one that was deleted.
_RAW_DIFF = (
    *("--raw", "-r", "-z", "--no-abbrev", "--no-renames", "--root"),
    "--ignore-submodules=none",
)


class ShallowClone(RelhygError):
    """The answer lies in history that this clone does not have."""

    def __init__(self, hidden: str) -> None:
        remedy = "set `fetch-depth: 0` on actions/checkout, or run `git fetch --unshallow --tags`"
        super().__init__(f"this shallow clone hides {hidden}", remedy)


class Blob(NamedTuple):
    """One version of a file."""

    id: str
    mode: str

    @property
    def is_file(self) -> bool:
        """False for a symbolic link or a submodule."""
        return self.mode.startswith("100")


class Change(NamedTuple):
    path: str
    old: Blob | None  # None if the file was added
    new: Blob | None  # None if the file was deleted


class Commit(NamedTuple):
    id: str
    parents: list[str]
    subject: str
    changes: list[Change]  # against the first parent


class Git:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self._root = root
        self._env = {**env, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_FLUSH": "0"}
        for name in _PATHSPEC_VARIABLES:
            self._env.pop(name, None)

    def resolve(self, ref: str) -> str | None:
        """Returns the commit that a ref names, or None if this clone does not have it."""
        return self.resolve_all([ref])[0]

    def resolve_all(self, refs: Sequence[str]) -> list[str | None]:
        """Does what `resolve` does for each ref, in one process."""
        questions = ""
        for ref in refs:
            one_line = " ".join(ref.split())
            questions += one_line + "^{commit}\n"
        output = self._text("cat-file", "--batch-check=%(objectname)", feed=questions)
        # Git answers each line with an id, or with "<ref> missing".
        return [None if " " in row else row for row in _records(output, "\n")]

    @cached_property
    def head(self) -> str | None:
        """The commit that is checked out, or None before the first commit."""
        return self.resolve("HEAD")

    @cached_property
    def is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository").strip() == "true"

    def is_cut_off(self, commit: Commit) -> bool:
        """Whether a shallow clone hides the commit's parents. It then seems to add all files."""
        if commit.parents:
            return False
        stored = self._text("cat-file", "commit", commit.id)
        header, _, _ = stored.partition("\n\n")
        return "\nparent " in header

    def branch(self) -> str | None:
        """Returns the branch that is checked out, or None if HEAD is detached."""
        ref = self._text("symbolic-ref", "--quiet", "HEAD", ok_codes=(0, 1, 128)).strip()
        name = ref.split("/", 2)[-1]  # what follows refs/heads/
        return name or None

    def remote_url(self) -> str | None:
        url = self._text("config", "--get", "remote.origin.url", ok_codes=(0, 1)).strip()
        return url or None

    def tags(self) -> dict[str, str]:
        """Returns the commit of each tag, by the tag's name."""
        row_format = "--format=%(refname:strip=2) %(objectname) %(*objectname)"
        output = self._text("for-each-ref", row_format, "refs/tags")
        commits = {}
        for row in _records(output, "\n"):
            # An annotated tag is an object of its own, whose target is the commit.
            name, own_id, target = row.split(" ")
            commits[name] = target or own_id
        return commits

    def ancestors(self, commit: str) -> list[str]:
        """Returns the commit and all that it contains, newest first."""
        return self._text("rev-list", commit, "--").split()

    def descendants(self, commit: str, tip: str) -> list[str]:
        """Returns the commits that lead from `commit` up to `tip`, newest first."""
        return self._text("rev-list", "--ancestry-path", *_range(commit, tip), "--").split()

    def merge_base(self, one: str, other: str) -> str | None:
        commit = self._text("merge-base", one, other, ok_codes=(0, 1)).strip()
        return commit or None

    def tree(self, commit: str, paths: Iterable[str]) -> dict[str, Blob]:
        """Returns a commit's files at or below the paths. With no paths, returns all of them."""
        output = self._text("ls-tree", "-r", "-z", commit, "--", *paths)
        blobs = {}
        for row in _records(output, "\0"):
            details, _, path = row.partition("\t")
            mode, _, blob_id = details.split(" ")
            blobs[path] = Blob(blob_id, mode)
        return blobs

    def read(self, names: Iterable[str], limit: int) -> dict[str, bytes | None]:
        """Returns the content of blobs, each named by its id or as `commit:path`.

        A blob of more than `limit` bytes has the content None. A missing one is left out.
        """
        sizes = self._blob_sizes(names)
        contents: dict[str, bytes | None] = dict.fromkeys(sizes)
        wanted = [name for name, size in sizes.items() if size <= limit]
        if not wanted:
            return contents

        # For each blob, git writes a header line, the content and a line break.
        output = self._run("cat-file", "--buffer", "--batch", feed="\n".join(wanted))
        header_start = 0
        for name in wanted:
            start = output.index(b"\n", header_start) + 1
            end = start + sizes[name]
            contents[name] = output[start:end]
            header_start = end + 1
        return contents

    def log(
        self,
        start: str | None,
        end: str,
        paths: Iterable[str],
        *,
        mainline: bool = True,
        dense: bool = False,
    ) -> list[Commit]:
        """Returns the commits after `start` that change these paths, oldest first.

        With `mainline`, only first parents are followed. Pass `dense` if many of the commits
        change the paths. The result is the same, but it avoids `git log`, which compares each
        such commit with its parent twice.
        """
        walk = ("--first-parent",) if mainline else ("--full-history", "--topo-order")
        commit_range = _range(start, end)
        layout = (
            *_RAW_DIFF,
            "--diff-merges=first-parent",
            "--format=%H %P%x00%s",
            "--encoding=UTF-8",
        )
        if dense:
            commit_ids = self._text("rev-list", *walk, *commit_range, "--")
            output = self._text("diff-tree", "--stdin", *layout, "--", *paths, feed=commit_ids)
        else:
            output = self._text(*_LOG, *layout, *walk, *commit_range, "--", *paths)
        commits = _parse_commits(output, has_subjects=True)
        commits.reverse()
        return commits

    def messages(self, start: str | None, end: str, pattern: str) -> list[tuple[str, str]]:
        """Returns the id and message of each commit whose message has a line that matches."""
        search = ("--extended-regexp", f"--grep={pattern}", "--format=%H %B")
        output = self._text(*_LOG, *search, *_range(start, end), "--")
        found = []
        for row in _records(output, "\0"):
            commit_id, _, message = row.partition(" ")
            found.append((commit_id, message))
        return found

    def steps(self, commits: Sequence[str], paths: Iterable[str] = ()) -> list[list[Change]]:
        """Returns what changed between each commit and the next."""
        pairs = "".join(f"{new} {old}\n" for old, new in pairwise(commits))
        output = self._text(
            "diff-tree", "--stdin", "--always", *_RAW_DIFF, "--", *paths, feed=pairs
        )
        return [commit.changes for commit in _parse_commits(output, has_subjects=False)]

    def locally_changed(self, paths: Iterable[str]) -> set[str]:
        """Returns the files at or below the paths that are untracked or differ from HEAD."""
        flags = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        output = self._text("status", *flags, "--", *paths)
        # Each row is two status letters, a space and the path.
        return {row[3:] for row in _records(output, "\0")}

    def _blob_sizes(self, names: Iterable[str]) -> dict[str, int]:
        """Returns the size of each name that is a blob in this clone."""
        # Git reads one name a line, so a name with a line break cannot be asked for.
        asked = [name for name in dict.fromkeys(names) if "\n" not in name]
        if not asked:
            return {}
        row_format = "--batch-check=%(objecttype) %(objectsize)"
        output = self._text("cat-file", "--buffer", row_format, feed="\n".join(asked))
        sizes = {}
        for name, row in zip(asked, output.split("\n"), strict=False):
            kind, _, size = row.partition(" ")
            if kind == "blob" and size.isdigit():
                sizes[name] = int(size)
        return sizes

    def _text(self, *arguments: str, feed: str = "", ok_codes: Sequence[int] = (0,)) -> str:
        output = self._run(*arguments, feed=feed, ok_codes=ok_codes)
        return output.decode(errors="surrogateescape")

    def _run(self, *arguments: str, feed: str = "", ok_codes: Sequence[int] = (0,)) -> bytes:
        result = process.run(
            ["git", *_GLOBAL_OPTIONS, *arguments],
            cwd=self._root,
            env=self._env,
            timeout=TIMEOUT,
            feed=os.fsencode(feed),
        )
        if result.code not in ok_codes:
            cause = " ".join(result.stderr.split())
            raise RelhygError(f"git {arguments[0]} failed: {cause}")
        return result.stdout


def _range(start: str | None, end: str) -> list[str]:
    """Returns git's arguments for the commits after `start`, up to `end`."""
    if start:
        return [end, f"^{start}"]
    return [end]


def _records(output: str, terminator: str) -> list[str]:
    """Splits output in which every record, the last one too, ends with the terminator."""
    return output.split(terminator)[:-1]


def _parse_commits(output: str, has_subjects: bool) -> list[Commit]:
    """Parses raw diffs, whose fields are separated by NUL.

    A commit opens with a field of its id and its parents, and then perhaps one with its subject.
    Each changed file adds two fields: a summary that starts with a colon, and the path.
    """
    commits: list[Commit] = []
    fields = iter(output.split("\0"))
    for padded in fields:
        field = padded.strip()
        if field.startswith(":"):
            path = next(fields)
            commits[-1].changes.append(_parse_change(field, path))
        elif field:
            commit_id, *parents = field.split()
            subject = next(fields) if has_subjects else ""
            commits.append(Commit(commit_id, parents, subject, changes=[]))
    return commits


def _parse_change(summary: str, path: str) -> Change:
    old_mode, new_mode, old_id, new_id, status = summary.removeprefix(":").split(" ")
    old = None if status == "A" else Blob(old_id, old_mode)
    new = None if status == "D" else Blob(new_id, new_mode)
    return Change(path, old, new)
