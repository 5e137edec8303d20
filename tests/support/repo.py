"""A real git repository, driven the way GitHub and release-please drive one."""

import json
import os
import subprocess

from tests.support.disk import write

PENDING = "docs/releases/pending"
CONFIG = "release-please-config.json"
MANIFEST = ".release-please-manifest.json"
IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")


def note(slug, package="."):
    return f"{package}/{PENDING}/{slug}.md".removeprefix("./")


class Repo:
    def __init__(self, path, env=None):
        self.path = path
        self._env = env
        self._pulls = 100
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *arguments, feed=None):
        command = ["git", *IDENTITY, *map(str, arguments)]
        done = subprocess.run(
            command, cwd=self.path, env=self._env, input=feed, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def commit(self, subject, files=None):
        """A file whose content is None is deleted."""
        files = files or {}
        for name in [name for name, content in files.items() if content is None]:
            os.remove(self.path / name)
        write(self.path, {name: content for name, content in files.items() if content is not None})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.head

    def merge(self, files, style="squash", subject="feat: change"):
        """Lands a pull request, and returns its number."""
        self._pulls += 1
        if style == "merge":
            base = self.git("branch", "--show-current")
            self.git("switch", "--quiet", "--create", f"topic-{self._pulls}")
            self.commit(f"{subject} (#7)", files)
            self.git("switch", "--quiet", base)
            self.commit("chore: meanwhile")
            message = f"Merge pull request #{self._pulls} from team/topic\n\n{subject}"
            self.git("merge", "--quiet", "--no-ff", "--message", message, f"topic-{self._pulls}")
        else:
            self.commit(f"{subject} (#{self._pulls})" if style == "squash" else subject, files)
        return self._pulls

    def add(self, *slugs, package=".", style="squash"):
        return self.merge({note(s, package): f"# {s}\n\nAbout {s}.\n" for s in slugs}, style)

    def adopt(self, packages=None, **options):
        packages = packages or {".": {"include-component-in-tag": False}}
        files = {CONFIG: {"packages": packages, **options}, MANIFEST: {}}
        for path in packages:
            name = "demo" if path == "." else f"@team/{path.split('/')[-1]}"
            files[f"{path}/package.json"] = {"name": name, "version": "0.0.0"}
        self.commit("ci: adopt release-please", files)
        return self

    def bump(self, version, package="."):
        """The files of a release pull request."""
        if not (self.path / MANIFEST).exists():
            return {"CHANGELOG.md": f"## {version}\n"}
        manifest, described = (
            json.loads((self.path / name).read_text())
            for name in (MANIFEST, f"{package}/package.json")
        )
        return {
            MANIFEST: manifest | {package: version},
            f"{package}/package.json": described | {"version": version},
            f"{package}/CHANGELOG.md": f"## {version}\n",
        }

    def release(self, version, package=".", tag=True, style="squash"):
        """`tag` is a name, True for the usual one, or False where the clone lacks it."""
        self.merge(self.bump(version, package), style, f"chore(main): release {version}")
        if tag:
            prefix = "" if package == "." else f"{package.split('/')[-1]}-"
            self.git("tag", f"{prefix}v{version}" if tag is True else tag)
        return self.head

    def clone(self, path, *flags):
        self.git("clone", "--quiet", *flags, self.path.as_uri(), path)
        return path
