"""A scratch home folder, filled the way each generation of OpenCode fills one."""

import json
import os

from tests.support.disk import write
from tests.support.registry import plugin_files

LAYOUTS = ("flat", "packages", "npm")
GENERATION = "1790000000000"


def scratch_env(home):
    """All that a program needs to run, with every user folder inside `home`."""
    kept = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "PYTHONPATH")
    local = str(home / "AppData" / "Local")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData" / "Roaming"),
        "LOCALAPPDATA": local,
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": local,
        "GIT_CONFIG_NOSYSTEM": "1",
    }


class Home:
    def __init__(self, path):
        self.path = path
        self.cache = path / ".cache" / "opencode"
        self.config = path / ".config" / "opencode"
        self.trash = self.cache / ".relhyg-trash"
        self.locks = path / ".local" / "state" / "opencode" / "locks"

    def configure(self, *plugins):
        write(self.config, {"opencode.json": {"plugin": plugins}})

    def install(self, layout, spec, version="1.0.0", *, name=None, files=None, **manifest):
        """Returns the entry's path."""
        at = spec.find("@", 1)
        selector = spec[at + 1 :] if at > 0 else "latest"
        name = name or (spec[:at] if at > 0 else spec)
        files = files or plugin_files(name, version, **manifest)
        if layout == "flat":
            self._record_in_flat(name, version if selector == "latest" else selector, version)
            return write(self.cache / "node_modules" / name, files)
        key = spec if at > 0 or ":" in spec else f"{spec}@latest"
        if os.name == "nt":
            key = key.translate(dict.fromkeys(b'<>:"|?*', "_"))
        entry = self.cache / layout / key
        root = entry / GENERATION if layout == "npm" else entry
        write(root / "node_modules" / name, files)
        write(root, {"package.json": {"dependencies": {name: version}}})
        return entry

    def modules(self, layout, entry):
        """The node_modules that holds an entry's package."""
        if layout == "flat":
            return self.cache / "node_modules"
        return entry / (GENERATION if layout == "npm" else "") / "node_modules"

    def _record_in_flat(self, name, recorded, version):
        manifest = self.cache / "package.json"
        wanted = json.loads(manifest.read_text())["dependencies"] if manifest.exists() else {}
        wanted[name] = recorded
        asked = "".join(f'        "{key}": "{value}",\n' for key, value in wanted.items())
        rows = [f'    "{key}": ["{key}@{version}", "", {{}}, "sha512-x"],\n' for key in wanted]
        lock = (
            '{\n  "lockfileVersion": 1,\n  "workspaces": {\n    "": {\n      "dependencies": {\n'
            + asked
            + '      },\n    },\n  },\n  "packages": {\n'
            + "\n".join(rows)
            + "  }\n}\n"
        )
        write(self.cache, {"package.json": {"dependencies": wanted}, "bun.lock": lock})
        write(self.cache, {"version": "21"})
