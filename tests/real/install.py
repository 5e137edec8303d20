"""Installs the real programs that these tests run. It is the only step that uses the network."""

import os
import platform
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / ".real"
WHEELS = FOLDER / "wheels"
ACTIONLINT = FOLDER / "actionlint" / "bin" / "actionlint"
NODE_24 = FOLDER / "node-24" / "bin" / "node"  # npm 12 needs a recent Node.
PIP = (sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check")
HOSTS = ("1.2.27", "1.19.5", "2.2.5")
KILO = "7.7.9"
SILENT_HOST = "1.0.142"  # It does not greet those who listen to its events.
PLUGINS = (
    "opencode-swarm@5.1.0",
    "opencode-gemini-auth@1.3.8",
    "opencode-wakatime@1.3.9",
    "@tarquinen/opencode-dcp@3.1.14",
)
# A published plugin that only check-package is tried on.
AUTH_PLUGIN = "opencode-antigravity-auth@1.6.0"
_ARM = platform.machine() == "aarch64"
# Each tool's package, and its program there.
TOOLS = {
    "release-please": ("release-please@17.9.0", ""),
    "semver": ("semver@7.8.6", ""),
    "verdaccio": ("verdaccio@6.1.6", "bin/verdaccio"),
    "taze": ("taze@21.3.0", "bin/taze.mjs"),
    "npm-6": ("npm@6.14.18", "bin/npm-cli.js"),
    "npm-11": ("npm@11.19.1", "bin/npm-cli.js"),
    "npm-12": ("npm@12.2.3", "bin/npm-cli.js"),
    "pnpm-7": ("pnpm@7.33.7", "bin/pnpm.cjs"),
    "pnpm-8": ("pnpm@8.15.9", "bin/pnpm.cjs"),
    "pnpm-10": ("pnpm@10.34.11", "bin/pnpm.cjs"),
    "pnpm-12": (f"@pnpm/exe.linux-{'arm64' if _ARM else 'x64'}@12.31.0", "pnpm"),
    "bun": (f"@oven/bun-linux-{'aarch64' if _ARM else 'x64'}@1.5.0", "bin/bun"),
    "yarn-1": ("yarn@1.22.22", "bin/yarn.js"),
    "yarn-4": ("@yarnpkg/cli-dist@4.19.0", "bin/yarn.js"),
}


def folder_of(spec):
    return FOLDER / spec.replace("/", "+")


def tool(name):
    spec, program = TOOLS[name]
    return folder_of(spec) / "node_modules" / spec.rpartition("@")[0] / program


def path_with_npm(name, folder):
    """Returns a PATH on which `npm` is that tool, such as npm-12, with a Node that can run it."""
    folder.mkdir(parents=True)
    (folder / "npm").symlink_to(tool(name))
    (folder / "node").symlink_to(NODE_24)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def host_package(version):
    system = f"linux-{'arm64' if _ARM else 'x64'}"
    if version == KILO:
        return f"@kilocode/cli-{system}"
    return f"opencode-{system}" if version.startswith("1.") else f"@opencode/cli-{system}"


def host_binary(version):
    name = host_package(version)
    program = "kilo" if version == KILO else "opencode"
    return folder_of(f"{name}@{version}") / "node_modules" / name / "bin" / program


def install(spec):
    folder = folder_of(spec)
    if not (folder / "node_modules" / ".package-lock.json").exists():
        print(f"Installing {spec}", file=sys.stderr)
        flags = ["--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--loglevel=error"]
        flags.append("--legacy-peer-deps")  # A peer's later release must not break a pinned set.
        places = ["--prefix", folder, "--cache", FOLDER / "npm-cache"]
        subprocess.run(["npm", "install", *flags, *places, spec], check=True, stdout=sys.stderr)
    return folder


def from_conda(prefix, *arguments):
    places = ["--root-prefix", FOLDER / "mamba", "--prefix", prefix]
    command = ["micromamba", "create", "-qy", *places, "-c", "conda-forge", *arguments]
    subprocess.run(command, check=True, stdout=sys.stderr)


def requirements():
    described = tomllib.loads((ROOT / "pyproject.toml").read_text())
    return [
        *described["project"]["dependencies"],
        *described["build-system"]["requires"],
        "editables",
    ]


def collect_wheels():
    """All that building and installing relhyg needs, so that the tests can do both offline."""
    pins = ROOT / "scripts" / "pins.txt"
    stamp, wanted = WHEELS / "requirements", [sys.version, *requirements(), pins.read_text()]
    if not stamp.exists() or stamp.read_text() != repr(wanted):
        subprocess.run([*PIP, "wheel", "--wheel-dir", WHEELS, *requirements()], check=True)
        subprocess.run([*PIP, "download", "--dest", WHEELS, "-r", pins], check=True)
        stamp.write_text(repr(wanted))


def main():
    if sys.platform != "linux" or not all(map(shutil.which, ("npm", "unshare", "micromamba"))):
        sys.exit("The real tests need Linux with npm, unshare and micromamba.")
    hosts = (f"{host_package(version)}@{version}" for version in (*HOSTS, KILO, SILENT_HOST))
    for spec in (*hosts, *PLUGINS, AUTH_PLUGIN, *(spec for spec, _ in TOOLS.values())):
        install(spec)
    if not ACTIONLINT.exists():
        from_conda(ACTIONLINT.parents[1], "actionlint")
    if not NODE_24.exists():
        from_conda(NODE_24.parents[1], "nodejs=24.16.0")
    collect_wheels()


if __name__ == "__main__":
    main()
