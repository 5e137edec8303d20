"""A program of its own, which stands between relhyg and a child that must not outlive it.

When its standard input ends, which the system sees to even if relhyg is killed, it ends the child
and all that the child started. Its one argument is JSON: `argv`, and `copies`, a list of folders
to copy first. It is run without site packages, so it imports nothing of relhyg's.
"""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import threading

CANNOT_START = 126
_PR_SET_CHILD_SUBREAPER = 36
_CLONE_NEWNS = 0x00020000
_CLONE_NEWUSER = 0x10000000
_MS_REC_AND_PRIVATE = 0x4000 | 0x40000
_JOB_EXTENDED_LIMITS = 9
_KILL_ON_JOB_CLOSE = 0x2000


def main() -> None:
    order = json.loads(sys.argv[1])
    try:
        _make_copies(order["copies"])
        _adopt_all_descendants()
        child = subprocess.Popen(order["argv"], stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(CANNOT_START)

    def end_with_the_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.kill()

    threading.Thread(target=end_with_the_input, daemon=True).start()
    code = child.wait()
    _kill_descendants(child.pid)
    os._exit(code if code >= 0 else 128 - code)


def _make_copies(copies: list[list[str]]) -> None:
    """Each copy is a source and a destination. What the child writes never reaches a source."""
    can_mount = bool(copies) and _enter_own_mount_namespace()
    for number, (source, destination) in enumerate(copies):
        if not (can_mount and _overlay(source, destination, f".overlay-{os.getpid()}-{number}")):
            import shutil  # It would add a tenth to this program's start.

            # A file that cannot be read is missing from the copy, as it would be to the child.
            with contextlib.suppress(shutil.Error):
                shutil.copytree(source, destination, symlinks=True, dirs_exist_ok=True)


def _enter_own_mount_namespace() -> bool:
    """Linux lets an ordinary user mount in a namespace of their own, unless it is locked down."""
    if sys.platform != "linux":
        return False
    libc = ctypes.CDLL(None)
    if libc.unshare(_CLONE_NEWNS) != 0:
        # Some systems let the first step succeed and deny the second, which cannot be undone.
        probe = os.fork()
        if probe == 0:
            os._exit(0 if _enter_own_user_namespace() else 1)
        if os.waitpid(probe, 0)[1] != 0 or not _enter_own_user_namespace():
            return False
    return bool(libc.mount(None, b"/", None, ctypes.c_ulong(_MS_REC_AND_PRIVATE), None) == 0)


def _enter_own_user_namespace() -> bool:
    if sys.platform != "linux":
        return False
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None).unshare(_CLONE_NEWUSER | _CLONE_NEWNS) != 0:
        return False
    settings = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    try:
        for name, text in settings.items():
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    except OSError:
        return False
    return True


def _overlay(source: str, destination: str, name: str) -> bool:
    """Makes a copy that takes no time: a file is copied only when the child writes to it."""
    # The link keeps the source's path, which may hold commas and colons, out of the options.
    os.makedirs(f"{name}/upper")
    os.mkdir(f"{name}/work")
    os.symlink(source, f"{name}/lower")
    options = f"lowerdir={name}/lower,upperdir={name}/upper,workdir={name}/work,userxattr"
    arguments = (b"overlay", os.fsencode(destination), b"overlay", ctypes.c_ulong(0))
    is_mounted: bool = ctypes.CDLL(None).mount(*arguments, options.encode()) == 0
    os.unlink(f"{name}/lower")
    return is_mounted


def _adopt_all_descendants() -> None:
    """Keeps hold of a process even if it detaches itself. macOS offers no way to do that."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    elif sys.platform == "win32":
        # Windows ends every process in a job when the job's last handle closes with this process.
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        is_64_bit = ctypes.sizeof(ctypes.c_void_p) == 8
        limits = (ctypes.c_uint32 * (36 if is_64_bit else 28))()
        limits[4] = _KILL_ON_JOB_CLOSE  # The flags follow two 64-bit times.
        kernel.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # -1 is this process.


def _kill_descendants(group: int) -> None:
    if sys.platform == "win32":
        return
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    # Killing an orphan makes orphans of its own children, which then become ours too.
    while orphans := _own_children():
        for pid in orphans:
            with contextlib.suppress(OSError):
                os.kill(pid, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.waitpid(pid, 0)


def _own_children() -> list[int]:
    if sys.platform != "linux":
        return []
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            # The program's name, in brackets, may hold anything. Its state and parent follow.
            fields = file.read().rpartition(b")")[2].split()
            if fields[1:2] == [str(os.getpid()).encode()]:
                children.append(int(name))
    return children


if __name__ == "__main__":
    main()
