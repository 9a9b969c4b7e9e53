"""A host kernel runs under gdb, which opens each library that a program loads."""

import os
import shutil
import subprocess

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("gdb"), reason="gdb is not installed")


def test_a_kernel_runs_and_stops_at_a_breakpoint(tmp_path):
    source = tmp_path / "k.cu"
    source.write_text('extern "C" __global__ void k(int* out) { *out = 4321; }')
    steps = ("set breakpoint pending on", "break cp.entry.k", "run", "continue")
    debugger = ["gdb", "-nx", "-batch", *(word for step in steps for word in ("-ex", step)), "--args"]
    program = [os.environ["CPCTL"], "run", source, "--arg", "i32[1]", "--print", "0"]
    # With pipes for its output, gdb has the descriptors that it would wait on if it read its own.
    said = subprocess.run(
        debugger + program,
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | {"CP_ADAPTER": "host"},
    )
    assert "in cp.entry" in said.stdout and "4321" in said.stdout and "exited normally" in said.stdout, said
