"""`check-release` beside the one `npm view` that release scripts use, and on ten-fold inputs."""

import contextlib
import json
import subprocess

from scripts.benchmarks import measure
from scripts.benchmarks.history import History, fragment
from scripts.benchmarks.measure import Command
from tests.support.github import GitHub
from tests.support.home import scratch_env
from tests.support.registry import Registry
from tests.support.repo import CONFIG, MANIFEST, note


def run(scratch, rng, runs):
    with contextlib.ExitStack() as servers:

        def project(package_count, release_count):
            github = servers.enter_context(GitHub())
            registry = servers.enter_context(Registry())
            env = scratch_env(scratch) | github.env | {"NPM_CONFIG_REGISTRY": registry.url}
            folder = scratch / f"{package_count}-{release_count}"
            tags = _release_all(folder, env, rng, package_count, release_count, github, registry)
            publish_notes = measure.relhyg("notes", "update-release")
            # One run for all tags would pause for a second after each write.
            for tag in tags:
                command = [*publish_notes, "--tag", tag]
                subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
            return [measure.ours("check-release", folder, env)]

        by_packages = {count: project(count, 3) for count in (1, 5, 50)}
        by_releases = {count: project(1, count) for count in (5, 50, 500)}

        (ours,) = by_packages[1]
        view = ["npm", "view", "p0@1.2.0", "version", "--prefer-online"]
        measure.heading("check-release beside npm, which answers one of its six rules")
        measure.compare("one package", [Command("npm view", view, scratch, ours.env), ours], runs)
        measure.growth("packages", by_packages, runs)
        measure.growth("releases of one package", by_releases, runs)


def _release_all(folder, env, rng, package_count, release_count, github, registry):
    """Releases every package so many times, with three fragments each. Returns the last tags."""
    names = [f"p{number}" for number in range(package_count)]
    history = History(folder, env)
    files = {f"{name}/package.json": json.dumps({"name": name}) for name in names}
    config = {"packages": {name: {} for name in names}}
    history.commit("ci: list the packages", files | {CONFIG: json.dumps(config)})

    for minor in range(release_count):
        version = f"1.{minor}.0"
        for name in names:
            notes = {note(f"topic-{minor}-{number}", name): fragment(rng) for number in range(3)}
            history.commit("feat: more", notes)
        history.commit("chore: release", {MANIFEST: json.dumps(dict.fromkeys(names, version))})
        for name in names:
            history.tag(f"{name}-v{version}")
            github.add_release(f"{name}-v{version}", "main")
            registry.publish_library(name, version)
        github.merge_pr(github.open_pr())
    history.finish()
    return [f"{name}-v{version}" for name in names]
