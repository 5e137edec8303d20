import os
import sys

import psutil
import pytest

from relhyg.system import process
from tests.support.disk import write
from tests.support.marks import posix


@posix
def test_a_timeout_ends_the_children_too(tmp_path):
    command = ["sh", "-c", "sleep 60 & echo $! > pid; wait"]
    with pytest.raises(process.ProcessError, match="did not finish"):
        process.run(command, cwd=tmp_path, env=os.environ, timeout=0.5)
    pid = int((tmp_path / "pid").read_text())
    sleepers = [each for each in psutil.process_iter() if each.pid == pid]
    _, alive = psutil.wait_procs(sleepers, timeout=1)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def test_programs_in_the_current_folder_are_not_found(project):
    name = "npm.cmd" if sys.platform == "win32" else "npm"
    os.chmod(write(project, {name: ""}) / name, 0o755)
    assert process.find("npm", {"PATH": f".{os.pathsep}"}) is None
    assert process.find("npm", {"PATH": str(project)}) == str(project / name)
