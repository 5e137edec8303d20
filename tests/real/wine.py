"""Runs tests on Windows Python under Wine, which it sets up in .real/windows.

python -m tests.real.wine [PYTEST ARGUMENT]...
"""

import os
import shutil
import subprocess
import sys

from tests.real import install

FOLDER = install.FOLDER / "windows"
PYTHON = FOLDER / "python"
# Later releases of the last two are built with a Rust that needs a DLL which Wine 8 lacks.
PACKAGES = ("colorama", "pyfakefs", "pytest", "trustme", "cryptography<42", "hypothesis==6.140.0")
TESTS = (
    "tests/cache",
    "tests/hosts",
    "tests/npm",
    "tests/system",
    "tests/cli/test_cache.py",
    "tests/cli/test_stopping.py",
)


def under_wine(script, *arguments):
    """With a home of its own, and loopback as its only network."""
    env = {"PATH": os.environ["PATH"], "HOME": FOLDER / "home", "WINEPREFIX": FOLDER / "prefix"}
    env |= {"LANG": "C.UTF-8", "WINEDEBUG": "-all"}
    # No downloads, no debugger to wait for, and no WMI, where Python's platform module crashes it.
    env["WINEDLLOVERRIDES"] = "mscoree,mshtml,winedbg.exe,wbemprox="
    env["PYTHONPATH"] = f"Z:{install.ROOT}"
    isolated = [sys.executable, "-m", "tests.support.isolation", "bash", "-o", "pipefail", "-c"]
    return subprocess.call([*isolated, script, "wine", *arguments], env=env)


def set_up():
    stamp, wanted = FOLDER / "installed", repr([*install.requirements(), *PACKAGES])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    install.from_conda(PYTHON, "--platform", "win-64", "python=3.12")
    target = ["--target", PYTHON / "Lib" / "site-packages", "--upgrade", "--only-binary", ":all:"]
    platform = ["--platform", "win_amd64", "--python-version", "3.12"]
    subprocess.run(
        [*install.PIP, "install", *target, *platform, *install.requirements(), *PACKAGES],
        check=True,
    )
    (FOLDER / "home").mkdir()
    if under_wine("wineboot -i && winecfg -v win10 && wineserver -w"):
        sys.exit("Wine could not be set up.")
    stamp.write_text(wanted)


def main(arguments):
    if not shutil.which("wine"):
        sys.exit("This needs Wine. On Debian: apt-get install --no-install-recommends wine wine64")
    set_up()
    pytest = [PYTHON / "python.exe", "-m", "pytest", "-p", "no:cacheprovider", "--tb=short"]
    # Python needs pipes for its streams there. Wine's services hold them open until ended.
    script = '{ : | wine "$@" 2>&1; code=$?; wineserver -k; exit $code; } | cat'
    return under_wine(script, *pytest, *(arguments or TESTS))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
