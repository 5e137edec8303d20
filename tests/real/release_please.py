"""The real release-please, run on a `Repo` whose branch is main. It makes no requests."""

import json
import subprocess
from pathlib import Path

from tests.real import install


class ReleasePleaseError(Exception):
    """release-please threw."""


class ReleasePlease:
    """Use it in a `with`. One instance serves any number of repositories."""

    def __init__(self):
        script = Path(__file__).with_suffix(".cjs")
        self._node = subprocess.Popen(
            ["node", script, install.tool("release-please")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self._merged = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._node.communicate()

    def pull_requests(self, repo):
        """The release PRs for HEAD: each has `title`, `body`, `branch`, `labels` and `files`.

        `files` maps each path that release-please edits to its new text.
        """
        return self._ask(repo, None)

    def merge(self, repo, pull):
        """Squashes a release PR and tags its releases: each has `tag`, `path`, `sha`, `notes`."""
        number = repo.merge(pull["files"], subject=pull["title"])
        merged = {
            "number": number,
            "sha": repo.head,
            "title": pull["title"],
            "body": pull["body"],
            "labels": pull["labels"],
            "headBranchName": pull["branch"],
            "baseBranchName": "main",
            "files": list(pull["files"]),
        }
        self._merged.append(merged)
        releases = self._ask(repo, merged)
        for release in releases:
            repo.git("tag", release["tag"], release["sha"])
        return releases

    def _ask(self, repo, pending):
        request = {"folder": str(repo.path), "merged": self._merged, "pending": pending}
        print(json.dumps(request), file=self._node.stdin, flush=True)
        reply = json.loads(self._node.stdout.readline())
        if "error" in reply:
            raise ReleasePleaseError(reply["error"])
        return reply["result"]
