"""An npm registry on loopback, good enough for real installers."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote, urlsplit

from relhyg.npm import versions
from tests.support.server import Reply, Server


def plugin_files(name, version, **manifest):
    """A plugin that all three generations of OpenCode load. It notes its version in $LOADED."""
    exports = {".": "./index.js", "./server": "./server.js"}
    package = {"name": name, "version": version, "type": "module", "exports": exports}
    return {
        "package.json": json.dumps(package | {"main": "index.js"} | manifest),
        "index.js": f"""import fs from "node:fs"
export const announce = async () => {{
  if (process.env.LOADED) fs.appendFileSync(process.env.LOADED, "{name} {version}\\n")
  return {{}}
}}
""",
        "server.js": f"""import {{ announce }} from "./index.js"
export default {{ id: "{name}", server: announce, async setup() {{ await announce() }} }}
""",
    }


def library_files(name, version, **manifest):
    package = {"name": name, "version": version, **manifest}
    return {"package.json": json.dumps(package), "index.js": "// a library\n"}


def pack(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return archive.getvalue()


def audit_question(request):
    is_packed = request.headers["Content-Encoding"] == "gzip"
    return json.loads(gzip.decompress(request.body) if is_packed else request.body)


class Registry(Server):
    def __init__(self, tls=None):
        super().__init__(tls)
        self.packuments = {}
        self.tarballs = {}
        self.advisories = {}
        self.authorization = None
        self.max_age = None
        self.has_small_routes = True

    def publish(self, name, version, *, tag="latest", days_old=30, files=None, **manifest):
        files = files or plugin_files(name, version, **manifest)
        path = f"{name}/-/{name.split('/')[-1]}-{version}.tgz"
        tarball = self.tarballs[path] = pack(files)
        dist = {
            "tarball": self.url + path,
            "integrity": f"sha512-{base64.b64encode(hashlib.sha512(tarball).digest()).decode()}",
            "shasum": hashlib.sha1(tarball).hexdigest(),
        }
        blank = {"name": name, "dist-tags": {}, "versions": {}, "time": {}}
        packument = self.packuments.setdefault(name, blank)
        packument["versions"][version] = json.loads(files["package.json"]) | {"dist": dist}
        date = datetime.now(UTC) - timedelta(days=days_old)
        packument["time"][version] = f"{date:%Y-%m-%dT%H:%M:%S}.000Z"
        if tag:
            packument["dist-tags"][tag] = version

    def publish_library(self, name, version, *, tag="latest", days_old=30, **manifest):
        files = library_files(name, version, **manifest)
        self.publish(name, version, tag=tag, days_old=days_old, files=files)

    def advise(self, name, vulnerable_versions, severity="high", **fields):
        """Publishes a security advisory, and returns its public id."""
        number = 1000 + sum(map(len, self.advisories.values()))
        public_id = f"GHSA-test-test-{number}"
        advisory = {
            "id": number,
            "url": f"https://example.invalid/advisories/{public_id}",
            "title": f"Flaw in {name}",
            "severity": severity,
            "vulnerable_versions": vulnerable_versions,
        }
        self.advisories.setdefault(name, []).append(advisory | fields)
        return public_id

    def _audit(self, request):
        """Lists only the advisories that affect a version that was asked about."""
        if not self.advisories:
            return {}
        listed = {}
        for name, asked in audit_question(request).items():
            for advisory in self.advisories.get(name, []):
                affected = advisory["vulnerable_versions"]
                if any(versions.satisfies(each, affected, prereleases=True) for each in asked):
                    listed.setdefault(name, []).append(advisory)
        return listed

    def answer(self, request):
        if self.authorization and request.headers["Authorization"] != self.authorization:
            return Reply(401, {"error": "unauthorized"})
        if request.method == "POST":
            return Reply(200, self._audit(request))
        path = unquote(urlsplit(request.path).path).lstrip("/")
        if path in self.tarballs:
            return Reply(200, self.tarballs[path], {"Content-Type": "application/octet-stream"})
        document = self._document(path, "install-v1" in request.headers.get("Accept", ""))
        if document is None:
            return Reply(404, {"error": "not found"})
        body = json.dumps(document).encode()
        headers = {"ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
        if self.max_age is not None:
            headers["Cache-Control"] = f"public, max-age={self.max_age}"
        if request.headers["If-None-Match"] == headers["ETag"]:
            return Reply(304, b"", headers)
        return Reply(200, body, headers)

    def _document(self, path, abbreviated):
        if packument := self.packuments.get(path):
            return {k: v for k, v in packument.items() if k != "time" or not abbreviated}
        name, _, selector = path.removeprefix("-/package/").rpartition("/")
        packument = self.packuments.get(name)
        if not packument or not self.has_small_routes:
            return None
        tags = packument["dist-tags"]
        if selector == "dist-tags":
            return tags
        return packument["versions"].get(tags.get(selector, selector))
