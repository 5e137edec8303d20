import os
import subprocess
import sys
import time

import psutil
import pytest

from relhyg.system import process
from tests.support.disk import write

FOLDER, PYTHON = os.path.split(sys.executable.removesuffix(".exe"))
# It never reads its input, and its child holds the output open from a session of its own.
PARENT = """
import os, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"],
                         start_new_session=True, stdout=sys.stdout)
with open("draft", "w") as file:
    print(os.getpid(), child.pid, file=file)
os.rename("draft", "pids")
time.sleep(60)
"""
EXITING = """
import os, sys, time
from relhyg.system import parallel, process
def start():
    process.run(sys.argv[1:], cwd=".", env=os.environ, timeout=60)
parallel.begin(start)
while not os.path.exists("pids"):
    time.sleep(0.01)
process.kill_all()
try:
    start()
except process.ProcessError as error:
    print(error, flush=True)
os._exit(0)
"""


def with_python():
    return {**os.environ, "PATH": FOLDER}


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def assert_all_ended(folder):
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_timeout_ends_the_children_too(tmp_path):
    command = [PYTHON, "-c", PARENT]
    started = time.monotonic()
    for timeout in (0.5, 3, 15):  # On a busy machine the first can end before there is a child.
        with pytest.raises(process.ProcessError, match="did not finish"):
            process.run(
                command, cwd=tmp_path, env=with_python(), timeout=timeout, feed=bytes(2**20)
            )
        if (tmp_path / "pids").exists():
            break
    assert time.monotonic() - started < 50
    assert_all_ended(tmp_path)


def test_at_exit_the_programs_of_other_threads_end_and_none_starts(tmp_path):
    env = with_python() | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", EXITING, PYTHON, "-c", PARENT]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, timeout=50)
    assert done.stdout.strip() == b"relhyg is exiting"
    assert_all_ended(tmp_path)


def test_programs_in_the_current_folder_are_not_found(project):
    name = "npm.cmd" if sys.platform == "win32" else "npm"
    os.chmod(write(project, {name: ""}) / name, 0o755)
    assert process.find("npm", {"PATH": f".{os.pathsep}"}) is None
    assert process.find("npm", {"PATH": str(project)}) == str(project / name)


SUPERVISING = """
import os, sys, time
from pathlib import Path
from relhyg.system import supervised
with supervised.start(sys.argv[2:], cwd=Path.cwd(), env=os.environ, log=Path("log")):
    while not os.path.exists("pids"):
        time.sleep(0.01)
    if sys.argv[1] == "dies":
        os._exit(0)
"""


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS cannot hold a detached process")
@pytest.mark.parametrize("ending", ["leaves the block", "dies"])
def test_nothing_supervised_outlives_relhyg(tmp_path, ending):
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", SUPERVISING, ending, sys.executable, "-c", PARENT]
    subprocess.run(command, cwd=tmp_path, env=env, check=True, timeout=50)
    assert_all_ended(tmp_path)
