"""Runs the built programs as a user does, in a folder of their own."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["CP_TEST_BIN"])

AXPY = """
#include <cp/kernel.h>
CP_VARIABLE int scale = 2;
CP_KERNEL void axpy(const int* x, int* y) { y[cp_global_id(0)] += scale * x[cp_global_id(0)]; }
"""


class ProgramTest(unittest.TestCase):
    adapter = "host"

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "axpy.cu").write_text(AXPY)

    def execute(self, *command: str, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        settings = {"CP_ADAPTER": self.adapter, "CP_CACHE_DIR": str(self.folder / "cache")}
        result = subprocess.run(
            [BIN / command[0], *command[1:]],
            cwd=self.folder,
            env=os.environ | settings | variables,
            capture_output=True,
            errors="surrogateescape",
        )
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def cpctl(self, line: str, status: int = 0, **variables: str) -> subprocess.CompletedProcess[str]:
        return self.execute("cpctl", *line.split(), status=status, **variables)
