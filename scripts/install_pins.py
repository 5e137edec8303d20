"""install_pins.py FOLDER: makes a virtual environment that runs this checkout on pinned libraries.

Most of a usual install is spent on things that are skipped here: putting pip into the new
environment, resolving versions, building relhyg, and compiling modules that are never imported.
"""

import importlib.util
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PINS = ROOT / "scripts" / "pins.txt"
# pip works on one core, so several of them share the list.
MAX_INSTALLERS = 4
PIP_FLAGS = (
    "--quiet",
    "--disable-pip-version-check",
    "--no-input",
    "--no-user",
    "--no-deps",
    "--no-compile",
    "--require-hashes",
)
PIP_ENV = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_ROOT_USER_ACTION": "ignore"}


def read_pins():
    """Returns each pin with its hashes as one line."""
    lines = PINS.read_text().replace("\\\n", "").splitlines()
    return [line for line in lines if line.strip() and not line.lstrip().startswith("#")]


def start_pip(python, pins, target):
    target.mkdir(parents=True)
    listing = target.with_suffix(".txt")
    listing.write_text("\n".join(pins))
    command = [python, "-I", "-m", "pip", "install", *PIP_FLAGS]
    command += ["--target", target, "--requirement", listing]
    return subprocess.Popen(command, env=os.environ | PIP_ENV, stdin=subprocess.DEVNULL)


def install(folder):
    has_pip = importlib.util.find_spec("pip") is not None
    venv.create(folder, clear=True, with_pip=not has_pip, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    python = sys.executable if has_pip else Path(paths["scripts"], "python")

    pins = read_pins()
    count = min(os.cpu_count() or 1, MAX_INSTALLERS)
    targets = [folder / "libraries" / str(number) for number in range(count)]
    installers = [start_pip(python, pins[at::count], targets[at]) for at in range(count)]
    codes = [installer.wait() for installer in installers]
    if any(codes):
        return False

    # Python adds each line of a .pth file to its module path. Only ASCII reads alike in every
    # locale, so the paths are escaped in a line of code.
    places = [str(place) for place in (ROOT, *targets)]
    line = f"import sys; sys.path += {places!a}\n"
    Path(paths["purelib"], "relhyg-pinned.pth").write_text(line)
    return True


if __name__ == "__main__" and not install(Path(sys.argv[1]).absolute()):
    print("error: relhyg's libraries could not be installed; pip says why above", file=sys.stderr)
    sys.exit(3)
