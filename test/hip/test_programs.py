"""Builds whole programs for a chip with wavefronts of 64 and one of 32, and runs them over the stand-in."""

import os
import subprocess
from pathlib import Path

import pytest

CPCC = Path(os.environ["CP_TEST_BUILD"]) / "bin/cpcc"
FOLDER = Path(__file__).parent / "programs"


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    assert "rule broken" not in done.stderr
    return done.stdout


@pytest.mark.parametrize("words", ["warps.cu", "numbers.cu", "variables.cu variables_part.cu -rdc=true"])
def test_program_passes(words, tmp_path):
    arguments = [word if word.startswith("-") else FOLDER / word for word in words.split()]
    run(CPCC, "--target", "gfx942,gfx1100", *arguments, "-o", tmp_path / "program")
    for target in ("gfx942", "gfx1100"):
        printed = run(tmp_path / "program", CP_ADAPTER="hip", HIP_STAND_IN_TARGETS=f"{target},{target}")
        assert printed == "ok\n", target
