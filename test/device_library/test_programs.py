"""Builds the self-checking programs, and runs them on the adapter in CP_ADAPTER, or else on the host."""

import os
import shutil
from pathlib import Path

import pytest
from commands import CPCC, TARGETS, run

ADAPTER = os.environ.get("CP_ADAPTER", "host")
FOLDER = Path(__file__).parent / "programs"
CUDA_PROGRAMS = sorted(path.name for path in FOLDER.glob("*.cu"))
PROGRAMS = [*CUDA_PROGRAMS, "hip_names.hip"]


@pytest.mark.parametrize("name", PROGRAMS)
def test_program_passes(name, tmp_path):
    # A GPU's own target is found by cpcc.
    target = ["--target", ADAPTER] if ADAPTER in ("host", "opencl") else []
    run(CPCC, *target, FOLDER / name, "-o", tmp_path / "program")
    assert run(tmp_path / "program", CP_ADAPTER=ADAPTER) == "ok\n"


@pytest.mark.skipif(ADAPTER != "cuda" or not shutil.which("nvcc"), reason="needs nvcc and CP_ADAPTER=cuda")
@pytest.mark.parametrize("name", CUDA_PROGRAMS)
def test_program_passes_with_nvidias_own_headers(name, tmp_path):
    run(
        "nvcc",
        "-std=c++17",
        "-arch=native",
        "--extended-lambda",
        "--expt-relaxed-constexpr",
        FOLDER / name,
        "-o",
        tmp_path / "program",
    )
    assert run(tmp_path / "program") == "ok\n"


@pytest.mark.skipif("sm_90" not in TARGETS, reason="needs the cuda adapter")
@pytest.mark.parametrize(
    ("name", "instructions"),
    [
        (
            "narrow_floats.cu",
            "add.f16 fma.rn.f16x2 mul.bf16x2 cvt.rn.bf16x2.f32 atom.add.noftz.f16 e4m3x2.f32",
        ),
        ("matrices.cu", "wmma.load.a wmma.mma.sync wmma.store.d"),
        ("groups.cu", "redux.sync.add cp.async.cg"),
    ],
)
def test_nvidia_gets_native_instructions(name, instructions, tmp_path):
    run(CPCC, "--target", "sm_90", "-ptx", FOLDER / name, "-o", tmp_path / "code.ptx")
    code = (tmp_path / "code.ptx").read_text()
    assert [instruction for instruction in instructions.split() if instruction not in code] == []
