"""Runs the compilers and programs of these tests."""

import os
import subprocess
from pathlib import Path

CPCC = Path(os.environ["CP_TEST_BUILD"]) / "bin/cpcc"
TARGETS = os.environ["CP_TEST_TARGETS"].split(",")


def run(*command, **variables):
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, f"{command}:\n{done.stdout}"
    return done.stdout
