"""Runs tests on Windows Python under Wine, which it sets up in .real/windows.

python -m tests.real.wine [PYTEST ARGUMENT]...
"""

import os
import shutil
import subprocess
import sys
import tempfile

from tests.real import install

FOLDER = install.FOLDER / "windows"
PYTHON = FOLDER / "python"
PACKAGES = ("colorama", "hypothesis", "pyfakefs", "pytest", "trustme", "cmarkgfm", "html5lib")
TESTS = ("tests/cache", "tests/cli/test_cache.py", "tests/test_process.py", "tests/test_http.py")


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
    stamp.write_text(wanted)


def main(arguments):
    if not shutil.which("wine"):
        sys.exit("This needs Wine. On Debian: apt-get install --no-install-recommends wine wine64")
    set_up()
    with tempfile.TemporaryDirectory() as scratch:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": scratch,
            "WINEPREFIX": f"{scratch}/prefix",
            "LANG": "C.UTF-8",
        }
        env |= {
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=",
            "PYTHONPATH": f"Z:{install.ROOT}",
        }
        # Wine's Python cannot use the standard streams unless they are pipes.
        script = 'wineboot -i && winecfg -v win10 && : | wine "$@" 2>&1 | cat'
        pytest = [
            PYTHON / "python.exe",
            "-m",
            "pytest",
            "-p",
            "no:cacheprovider",
            *(arguments or TESTS),
        ]
        isolated = [sys.executable, "-m", "tests.support.isolation", "bash", "-o", "pipefail", "-c"]
        return subprocess.call([*isolated, script, "wine", *pytest], env=env)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
