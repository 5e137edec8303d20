"""A program that stands in for OpenCode 2 in the demo, and in the tests of the docs' recipes.

It installs the configured plugins from the registry, without their dependencies, and answers the
requests of a trial. It runs no JavaScript: a plugin fails to load if its server.js is missing or
has a line that starts with `throw`. The tests in tests/real use the real hosts.
"""

import io
import json
import os
import re
import shlex
import socketserver
import sys
import tarfile
import time
import urllib.request
from http.server import BaseHTTPRequestHandler
from pathlib import Path

VERSION = "2.2.5"


def put_in(folder):
    """Writes a launcher named `opencode`, and returns its path."""
    folder.mkdir(parents=True, exist_ok=True)
    if os.name == "nt":
        launcher = folder / "opencode.cmd"
        launcher.write_text(f'@"{sys.executable}" -I "{__file__}" %*\n')
        return launcher
    launcher = folder / "opencode"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", __file__])} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def _download(url):
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(url, timeout=30) as answer:
        return answer.read()


def _install(name, selector, root):
    settings = (Path.home() / ".npmrc").read_text()
    registry = re.search(r"^registry=(.*)", settings, re.M)[1]
    packument = json.loads(_download(registry + name))
    version = packument["dist-tags"].get(selector, selector)
    tarball = _download(packument["versions"][version]["dist"]["tarball"])
    with tarfile.open(fileobj=io.BytesIO(tarball)) as archive:
        for member in archive:
            file = root / "node_modules" / name / member.name.removeprefix("package/")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(archive.extractfile(member).read())
    (root / "package.json").write_text(json.dumps({"dependencies": {name: version}}))


def _load(spec):
    """Returns the plugin's state, as OpenCode 2 reports it."""
    name, selector = re.fullmatch(r"(.[^@]*)@?(.*)", spec).groups()
    selector = selector or "latest"
    entry = Path(os.environ["XDG_CACHE_HOME"], "opencode", "npm", f"{name}@{selector}")
    if not entry.exists():
        _install(name, selector, entry / str(time.time_ns() // 1_000_000))
    newest = max(entry.iterdir())
    server = newest / "node_modules" / name / "server.js"
    if not server.exists():
        return {"status": "failed", "error": "Cannot find module server.js"}
    if thrown := re.search(r'^throw new Error\("(.*)"\)', server.read_text(), re.M):
        return {"status": "failed", "error": thrown[1]}
    return {"status": "active"}


class _Routes(BaseHTTPRequestHandler):
    def do_GET(self):
        rows = []
        if self.path == "/api/plugin":
            config = Path(os.environ["XDG_CONFIG_HOME"], "opencode", "opencode.json")
            for spec in json.loads(config.read_text())["plugin"]:
                if not os.path.isabs(spec):  # The paths are the trial's own plugins.
                    rows.append({"source": {"target": spec}, "state": _load(spec)})
        body = json.dumps({"data": rows}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main(arguments):
    if arguments == ["--version"]:
        print(f"opencode v{VERSION}")
        return
    port = int(arguments[arguments.index("--port") + 1])
    with socketserver.TCPServer(("127.0.0.1", port), _Routes) as server:
        print(f"listening on port {port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main(sys.argv[1:])
