"""Stands in for npm where the real one is too slow or absent. It installs file by file."""

import json
import os
import sys
import time
from pathlib import Path

FILES = 40


def put_on_path(folder, monkeypatch):
    folder.mkdir()
    command = f'"{sys.executable}" -S "{__file__}"'
    (folder / "npm.cmd").write_text(f"@{command} %*\n")
    (folder / "npm").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    (folder / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def files_of(name, version):
    manifest = json.dumps({"name": name, "version": version})
    return {
        "package.json": manifest,
        **{f"{n}.js": version for n in range(FILES)},
        "index.js": "//",
    }


if __name__ == "__main__":
    ((name, version),) = json.loads(Path("package.json").read_text())["dependencies"].items()
    package = Path("node_modules", name)
    package.mkdir(parents=True)
    for file, text in files_of(name, version).items():
        if file == "index.js" and name in ("fails", "incomplete"):
            sys.exit("npm error network down" if name == "fails" else 0)
        (package / file).write_text(text)
        time.sleep(60 if name == "hangs" else 0)
