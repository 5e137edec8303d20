"""Each file that users write gives the same result however an editor saved it."""

import pytest

from tests.support.disk import write
from tests.support.repo import CONFIG, MANIFEST, note

PACKAGE = '{\n"dependencies": {\n"@s/a": "^1"\n}\n}\n'
CASES = {
    "release-please": (
        "notes preview",
        {
            CONFIG: '{\n"packages": {"a": {"component": "é"}, "b": {}}\n}\n',
            MANIFEST: "{}\n",
            "relhyg.toml": '# types\n[notes.types]\nfix = "Réparé"\n',
            note("x", "a"): "---\ntype: fix\n---\n# Größe\n",
        },
    ),
    "npm": ("freshness", {"package.json": PACKAGE, ".npmrc": "; ours\n@s:registry = URL\n"}),
    "pnpm": (
        "freshness",
        {"package.json": PACKAGE, "pnpm-workspace.yaml": "registries:\n  '@s': URL # ours\n"},
    ),
    "bun": ("freshness", {"package.json": PACKAGE, "bunfig.toml": '[install.scopes]\ns = "URL"\n'}),
    "yarn 1": ("freshness", {"package.json": PACKAGE, ".yarnrc": '# ours\n"@s:registry" "URL"\n'}),
    "berry": ("freshness", {"package.json": PACKAGE, ".yarnrc.yml": "npmRegistryServer: URL\n"}),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("case", CASES)
def test_as_windows_saves_it(project, registry, relhyg, monkeypatch, case, encoding):
    monkeypatch.setenv("NPM_CONFIG_REGISTRY", "http://127.0.0.1:1/")
    registry.publish_library("@s/a", "1.2.3")
    command, files = CASES[case]
    files = {name: text.replace("URL", registry.url) for name, text in files.items()}
    write(project, files)
    plain = relhyg(*command.split(), "--format", "json")
    assert "1.2.3" in plain.out or "### R\\u00e9par\\u00e9" in plain.out
    write(
        project, {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    )
    assert relhyg(*command.split(), "--format", "json") == plain
