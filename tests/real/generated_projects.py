"""Generates projects with varied workspace patterns, and settings in every known place.

Each workspace depends on a package of its own, so a manager's requests show which it installs.
"""

import json
from collections import defaultdict

FOLDERS = ("a", "old", "old/in", "a/deep", "v1", "test", ".hidden", "bower_components/b")
INCLUSIONS = ("*", "**", "*/", "{a,old}", "*/*", "a", "old/in", ".hidden", "v[0-9]", "?ld", "*/**")
GROUPS = ("!(old)", "@(a|old)", "+(v|1)", "?(o)ld", "*(a|t|es)", "!(o*|test)")
EXCLUSIONS = ("old", "old/**", "old/*", "**/test/**", "o*", "{a,v1}", "**/old", "a/")
SCOPES = [f"@s{number}" for number in range(24)]


def workspace_patterns(rng, manager):
    inclusions = INCLUSIONS if manager == "pnpm-12" else INCLUSIONS + GROUPS  # It refuses groups.
    patterns = []
    for top in range(8):
        chosen = [f"g{top}/{each}" for each in rng.sample(inclusions, rng.randint(1, 2))]
        chosen += [f"!g{top}/{each}" for each in rng.sample(EXCLUSIONS, rng.randint(0, 2))]
        rng.shuffle(chosen)
        start = rng.choice(["g", "./g"])
        patterns += [each.replace("g", start, 1) for each in chosen]
    return patterns


def workspace_files(rng):
    """Returns the manifests by file, and each workspace's path by the package that it asks for."""
    files = {}
    owners = {}
    for top in range(8):
        for folder in FOLDERS:
            package = f"lib{len(owners)}"
            path = owners[package] = f"g{top}/{folder}"
            manifest = {"name": f"w-{package}", "version": "1.0.0", "dependencies": {package: "1"}}
            if rng.random() < 0.1:
                del manifest["version"]
            file = rng.choice(["package.json", "package.yaml", "package.json5"])
            if folder in INCLUSIONS:
                file = "package.json"  # Bun refuses a plain path that has none.
            files[f"{path}/{file}"] = manifest
    return files, owners


def _key(scope):
    return f"{scope}:registry" if scope else "registry"


def _npmrc(routes):
    return "".join(f"{_key(scope)}={url}\n" for scope, url in routes.items())


def _yarnrc(routes):
    return "".join(f'"{_key(scope)}" "{url}"\n' for scope, url in routes.items())


def _pnpm_yaml(routes):
    return {"registries": {scope or "default": url for scope, url in routes.items()}}


def _pnpm_auth(routes):
    auth = defaultdict(dict)
    for scope, url in routes.items():
        auth[url][scope or "@"] = {"authToken": "token"}
    return auth


def _yarn_yaml(routes):
    scopes = {scope[1:]: {"npmRegistryServer": url} for scope, url in routes.items() if scope}
    if "" in routes:
        return {"npmScopes": scopes, "npmRegistryServer": routes[""]}
    return {"npmScopes": scopes}


def _bunfig(routes):
    lines = ["[install]"]
    for scope, url in routes.items():
        lines.append(f'scopes."{scope}" = "{url}"' if scope else f'registry = "{url}"')
    return "\n".join(lines)


# The paths start above the project, and `node` is the folder that Node is installed in.
_NPMRC_FILES = ("up/app/.npmrc", "up/.npmrc", "home/.npmrc", "node/etc/npmrc")
_PNPM_WORKSPACE = "up/app/pnpm-workspace.yaml"
_OWN_FILES = {
    "npm": {},
    "pnpm": {
        _PNPM_WORKSPACE: _pnpm_yaml,
        "home/.config/pnpm/config.yaml": _pnpm_yaml,
        "home/.config/pnpm/auth.ini": _npmrc,
        "home/.config/pnpm/rc": _npmrc,
    },
    "bun": dict.fromkeys(["up/app/bunfig.toml", "up/bunfig.toml", "home/.bunfig.toml"], _bunfig),
    "yarn-1": dict.fromkeys(["up/app/.yarnrc", "up/.yarnrc", "home/.yarnrc"], _yarnrc),
    "yarn-4": dict.fromkeys(
        ["up/app/.yarnrc.yml", "up/.yarnrc.yml", "home/.yarnrc.yml"], _yarn_yaml
    ),
}


def settings(rng, manager, urls):
    """Returns files and variables that send each scope, and the rest, to registries at random."""

    def routes():
        return {scope: rng.choice(urls) for scope in ("", *SCOPES) if rng.random() < 0.3}

    family = manager if manager in _OWN_FILES else manager.partition("-")[0]
    writers = dict.fromkeys(_NPMRC_FILES, _npmrc) | _OWN_FILES[family]
    if manager == "yarn-1":
        del writers["node/etc/npmrc"]  # Yarn 1 ranks it differently when it runs as root.
    needs_default = {"home/.npmrc", "home/.yarnrc.yml"}
    files = {}
    if manager == "pnpm-10":
        # There, registries in this file replace all others.
        needs_default.add(_PNPM_WORKSPACE)
        if rng.random() < 0.5:
            del writers[_PNPM_WORKSPACE]
            files[_PNPM_WORKSPACE] = {}
    for path, writer in writers.items():
        # With a default in the home folder, no manager turns to its own.
        base = {"": rng.choice(urls)} if path in needs_default else {}
        files[path] = writer(base | routes())

    env = {f"npm_config_{_key(scope)}": url for scope, url in routes().items()}
    if family == "pnpm":
        env["pnpm_config__auth"] = json.dumps(_pnpm_auth(routes()))
        files["home/.config/pnpm/config.yaml"]["_auth"] = _pnpm_auth(routes())
    return files, env
