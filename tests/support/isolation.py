"""Runs a command in namespaces of its own: loopback is its only network, and nothing outlives it.

python -m tests.support.isolation COMMAND...
"""

import os
import socket
import struct
import subprocess
import sys

_SET_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def is_isolated():
    return sys.platform == "linux" and [name for _, name in socket.if_nameindex()] == ["lo"]


def enter(command):
    flags = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid():
        flags.append("--map-root-user")
    os.execvp("unshare", ["unshare", *flags, sys.executable, __file__, "--inside", *command])


def _serve_as_init(command):
    import fcntl

    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))
    child = subprocess.Popen(command)
    while True:  # Process 1 must collect the orphans too.
        pid, status = os.wait()
        if pid == child.pid:
            sys.exit(os.waitstatus_to_exitcode(status))


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        _serve_as_init(sys.argv[2:])
    enter(sys.argv[1:])
