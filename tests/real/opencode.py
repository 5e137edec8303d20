"""Starts a real OpenCode or Kilo. It calls out by default, so it runs only where it cannot."""

import os
import subprocess

from tests.real.install import KILO, host_binary
from tests.support.isolation import is_isolated

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")


class OpenCode:
    def __init__(self, version, home, registry):
        self.version = version
        self._scratch = home.path.parent
        self._loaded = self._scratch / "loaded.txt"
        self.name = "kilo" if version == KILO else "opencode"
        self.program = host_binary(version)
        self.bare_start = ("debug", "config")
        if version.startswith("2."):
            self.bare_start = ("api", "--standalone", "GET", "/api/integration")
        self.env = {f"{self.name.upper()}_DISABLE_{name}": "1" for name in _SWITCHED_OFF} | {
            "HOME": str(home.path),
            "TMPDIR": str(self._scratch),
            "PATH": os.defpath,
            "LOADED": str(self._loaded),
            "NPM_CONFIG_REGISTRY": registry.url,
        }
        for sdk in ("@opencode-ai/plugin", "@opencode/plugin", "@kilocode/plugin"):
            registry.publish_library(sdk, version)

    def spawn(self, *arguments, cwd=None):
        """With no arguments: a start that installs what is missing, loads all plugins and ends."""
        assert is_isolated(), "run this through scripts/test --real"
        self._loaded.write_text("")
        with open(self._scratch / "host.log", "a") as log:
            command = [self.program, *(arguments or self.bare_start)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen(command, env=self.env, cwd=cwd, **streams)

    def start(self, cwd=None):
        """The version of each plugin that loaded."""
        process = self.spawn(cwd=cwd)
        try:
            process.wait(120)
        finally:
            process.kill()
        return dict(line.split() for line in self._loaded.read_text().splitlines())
