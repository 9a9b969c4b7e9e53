"""Where the compilers and libraries of these tests are, and how a command is run."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).parent / "programs"
HEADERS = ROOT / "include/cp/cuda"
BUILD = Path(os.environ["CP_TEST_BUILD"])
CPCC = BUILD / "bin/cpcc"
CC = os.environ.get("CC", "cc")
CXX = os.environ.get("CXX", "c++")
NVCC = os.environ.get("CP_TEST_NVCC")
CUDA_INCLUDE = os.environ.get("CP_TEST_CUDA_INCLUDE")
ADAPTER = os.environ.get("CP_ADAPTER", "host")
LINK_RUNTIME = [f"-L{BUILD}/lib", "-lcp_runtime_api", f"-Wl,-rpath,{BUILD}/lib", "-pthread"]


def run(*command, **variables):
    """A variable whose value is None is removed."""
    environment = {name: str(value) for name, value in (os.environ | variables).items() if value is not None}
    done = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    assert "rule broken" not in done.stderr
    return done


def build(name, output, *options, adapter=ADAPTER):
    # cpcc finds a GPU's target by itself.
    target = ["--target", adapter] if adapter in ("host", "opencl") else []
    run(CPCC, *target, "-O0", PROGRAMS / name, "-o", output, *options)
    return output
