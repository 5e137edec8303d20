"""A package for each way in which a plugin can go wrong, and how each real host takes it."""

import json
from typing import NamedTuple

from tests.support.registry import plugin_files

ERAS = ("1.2.27", "1.19.5", "2.2.5")
_FUNCTION = "async () => ({})"
_ALL_THREE = 'export default {{ id: "NAME", server: async () => ({{}}), async setup() {{}} }}\n{}'


class Fault(NamedTuple):
    loads: tuple[str, str, str]  # in the hosts of ERAS
    root: str | None = None  # the only source file; by default the usual two are there
    manifest: dict | None = None
    set_up: str = ""  # is run as the usual plugin is set up
    top: str = ""  # is run as the usual plugin is imported
    without: str | None = None
    in_kilo: str | None = None  # where it differs from the later releases of OpenCode 1

    def load_in(self, host_version):
        if host_version in ERAS:
            return self.loads[ERAS.index(host_version)]
        return self.in_kilo or self.loads[1]

    def files(self, name, version="1.0.0"):
        files = plugin_files(name, version)
        manifest = json.loads(files["package.json"])
        if self.root is not None:
            files = {"index.js": self.root.replace("NAME", name)}
            manifest["exports"] = {".": "./index.js"}
        else:
            source = files["index.js"].replace(
                "async () => {", f"async (host) => {{\n{self.set_up}"
            )
            files["index.js"] = f"{self.top}\n{source}"
        manifest = {k: v for k, v in (manifest | (self.manifest or {})).items() if v is not None}
        files.pop(self.without, None)
        return files | {"package.json": json.dumps(manifest)}


_OK, _NO, _SKIP = "loaded", "failed", "skipped"
_NOWHERE = (_NO, _NO, _NO)
_OBJECT = _ALL_THREE.format("")

# These install, and then fail to load in at least one host.
LOAD_FAULTS = {
    "no-entry": Fault(_NOWHERE, without="index.js"),
    "no-inner-file": Fault(_NOWHERE, top='import "./gone.js"'),
    "undeclared": Fault(_NOWHERE, top='import "never-declared"'),
    "needs-postinstall": Fault(
        _NOWHERE, top='import "./built.js"', manifest={"scripts": {"postinstall": "touch built.js"}}
    ),
    "function-only": Fault((_OK, _OK, _NO), root=f"export default {_FUNCTION}"),
    "server-only": Fault(
        (_NO, _OK, _NO), root=f'export default {{ id: "NAME", server: {_FUNCTION} }}'
    ),
    "setup-only": Fault((_NO, _NO, _OK), root='export default { id: "NAME", async setup() {} }'),
    "object-at-root": Fault((_NO, _OK, _OK), root=_OBJECT),
    "no-main": Fault((_NO, _SKIP, _OK), root=_OBJECT, manifest={"main": None}),
    "object-and-function": Fault(
        (_NO, _OK, _OK), root=_ALL_THREE.format(f"export const named = {_FUNCTION}")
    ),
    "beside-a-constant": Fault(
        _NOWHERE, root=f"export const a = {_FUNCTION}\nexport const b = 1", in_kilo=_OK
    ),
    "returns-nothing": Fault(
        ("crashed", "crashed", _NO),
        root=f"export const a = {_FUNCTION}\nexport const b = async () => {{}}",
    ),
    "no-exports": Fault((_SKIP, _SKIP, _NO), root="globalThis.wasHere = true\nexport {}"),
    "only-tui": Fault(
        (_NO, _SKIP, _NO),
        root='export default { id: "NAME", tui: async () => {} }',
        manifest={"main": None, "exports": {"./tui": "./index.js"}},
    ),
    "throws": Fault(_NOWHERE, set_up='throw new Error("boom")'),
    "hangs": Fault(("hung",) * 3, set_up="await new Promise(() => setInterval(() => {}, 999))"),
    "awaits-the-api": Fault(("hung", "hung", _OK), set_up="await host?.client.session.list()"),
    "exits": Fault(("crashed",) * 3, set_up="process.exit(0)"),
    "engines": Fault((_OK, _SKIP, _OK), manifest={"engines": {"opencode": ">=99"}}),
}
# These load in every host. The registry must have the library `peer`.
HARMLESS = {
    "control": Fault((_OK,) * 3),
    "with-peer": Fault(
        (_OK,) * 3, top='import "peer"', manifest={"peerDependencies": {"peer": "1"}}
    ),
    "bun-only": Fault((_OK,) * 3, top='import "bun:sqlite"'),
}
INSTALL_FAULTS = {
    "workspace-range": Fault(_NOWHERE, manifest={"dependencies": {"peer": "workspace:*"}}),
    "catalog-range": Fault(_NOWHERE, manifest={"dependencies": {"peer": "catalog:"}}),
    "unpublished-dep": Fault(_NOWHERE, manifest={"dependencies": {"never-published": "1"}}),
    "unpublished-range": Fault(_NOWHERE, manifest={"dependencies": {"peer": "^99"}}),
    "other-os": Fault(_NOWHERE, manifest={"os": ["aix"]}),
}
FAULTS = HARMLESS | LOAD_FAULTS | INSTALL_FAULTS
