"""Builds long git histories quickly, with random fragments."""

import json

from tests.support.repo import CONFIG, MANIFEST, Repo

WORDS = [
    "cache",
    "plugin",
    "release",
    "token",
    "lock",
    "start",
    "update",
    "workspace",
    "registry",
    "folder",
    "check",
    "notes",
]


def sentence(rng, length):
    words = (f"`{w}`" if rng.random() < 0.05 else w for w in rng.choices(WORDS, k=length))
    return " ".join(words).capitalize() + "."


def fragment(rng):
    """About 2 KB, in the shape that real ones have."""
    matter = f"---\ntype: {rng.choice(['fix', 'feature'])}\n---\n" * (rng.random() < 0.5)
    items = "".join(f"- {sentence(rng, 15)}\n" for _ in range(5))
    code = "```sh\nrelhyg notes new <slug>\n```\n\n" * (rng.random() < 0.15)
    return (
        f"{matter}# {sentence(rng, 6)}\n\n## What changed\n\n{items}\n{code}"
        f"## Why\n\n{sentence(rng, 130)}\n\n## Migration\n\n{sentence(rng, 70)}\n"
    )


class History:
    def __init__(self, path, env):
        self.repo = Repo(path, env)
        self._stream = []
        self._count = 0
        self.commit("ci: adopt", {CONFIG: json.dumps({"packages": {".": {}}}), MANIFEST: "{}"})

    def commit(self, subject, files, branch="main"):
        self._count += 1
        self._stream.append(
            f"commit refs/heads/{branch}\nmark :{self._count}\n"
            f"committer test <test@example.invalid> {1_700_000_000 + self._count} +0000\n"
            + _data(f"{subject} (#{self._count})")
            + f"from :{self._count - 1}\n" * (self._count > 1)
            + "".join(f"M 644 inline {path}\n{_data(text)}" for path, text in files.items())
        )

    def release(self, version):
        self.commit(f"chore(main): release {version}", {MANIFEST: json.dumps({".": version})})
        self.tag(f"v{version}")

    def tag(self, name):
        self._stream.append(f"reset refs/tags/{name}\nfrom :{self._count}\n")

    def finish(self, branch="main"):
        self.repo.git("fast-import", "--quiet", feed="\n".join(self._stream).encode())
        self.repo.git("repack", "-adfq")  # as a clone would arrive
        self.repo.git("checkout", "--quiet", "--force", branch)
        return self.repo


def _data(text):
    return f"data {len(text.encode())}\n{text}\n"
