"""A build leaves the application's signals alone."""

import subprocess
import sys

# A fresh process, since NVRTC would install its handlers only in its first compile.
SCRIPT = """
import ctypes, libcp

def actions():
    found = [(ctypes.c_uint64 * 19)() for _ in range(32)]
    for number, action in enumerate(found):
        ctypes.CDLL(None).sigaction(number, None, action)
    # The handler and the flags, but for SA_RESTORER, which the C library adds to whatever it installs.
    return [(action[0], action[17] & 0xFBFFFFFF) for action in found]

before = actions()
libcp.build("__global__ void k() {}", libcp.offline_device("sm_90"))
print([number for number, action in enumerate(actions()) if action != before[number]])
"""


def test_nvrtc_changes_no_signal(monkeypatch):
    monkeypatch.setenv("CP_CACHE_SIZE", "0")
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True) == "[]\n"
