"""Installs the real programs that these tests run. It is the only step that uses the network."""

import platform
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / ".real"
HOSTS = ("1.2.27", "1.19.5", "2.2.5")
PLUGINS = (
    "opencode-swarm@5.1.0",
    "opencode-gemini-auth@1.3.8",
    "opencode-wakatime@1.3.9",
    "@tarquinen/opencode-dcp@3.1.14",
)
TOOLS = {"release-please": "release-please@17.9.0"}


def folder_of(spec):
    return FOLDER / spec.replace("/", "+")


def package(tool):
    return folder_of(TOOLS[tool]) / "node_modules" / TOOLS[tool].rpartition("@")[0]


def host_package(version):
    system = f"linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"
    return f"opencode-{system}" if version.startswith("1.") else f"@opencode/cli-{system}"


def host_binary(version):
    name = host_package(version)
    return folder_of(f"{name}@{version}") / "node_modules" / name / "bin" / "opencode"


def install(spec):
    folder = folder_of(spec)
    if not (folder / "node_modules" / ".package-lock.json").exists():
        print(f"Installing {spec}", file=sys.stderr)
        flags = ["--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--loglevel=error"]
        flags.append("--legacy-peer-deps")  # A peer's later release must not break a pinned set.
        places = ["--prefix", folder, "--cache", FOLDER / "npm-cache"]
        subprocess.run(["npm", "install", *flags, *places, spec], check=True, stdout=sys.stderr)
    return folder


def main():
    if sys.platform != "linux" or not (shutil.which("npm") and shutil.which("unshare")):
        sys.exit("The real tests need Linux with npm and unshare; .ci/run installs both on Debian.")
    hosts = (f"{host_package(version)}@{version}" for version in HOSTS)
    for spec in (*hosts, *PLUGINS, *TOOLS.values()):
        install(spec)


if __name__ == "__main__":
    main()
