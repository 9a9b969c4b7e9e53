"""Links other compilers' code with libcp's runtime. It runs on the stand-in, unless CP_ADAPTER is cuda."""

from pathlib import Path

import pytest
from tools import ADAPTER, BUILD, CC, CUDA_INCLUDE, CXX, HEADERS, LINK_RUNTIME, NVCC, PROGRAMS, run

pytestmark = pytest.mark.skipif(not NVCC, reason="needs nvcc")
STAND_IN = BUILD / "stand-ins/cuda"
# The stand-in runs PTX, and not nvcc's machine code.
CODE = ["-arch=native"] if ADAPTER == "cuda" else ["-gencode", "arch=compute_80,code=compute_80"]


def run_on_cuda(program, targets="sm_90", adapter="cuda"):
    if ADAPTER == "cuda":
        return run(program)
    toolkit = Path(CUDA_INCLUDE).parent
    return run(
        program,
        CP_ADAPTER=adapter,
        CUDA_HOME=f"{STAND_IN}:{toolkit}",
        LD_LIBRARY_PATH=STAND_IN,
        CUDA_STAND_IN_TARGETS=targets,
    )


def build_with_nvcc(name, folder, *libraries):
    run(NVCC, *CODE, "-Xcompiler", "-O0", "-c", PROGRAMS / name, "-o", folder / "program.o")
    run(CXX, folder / "program.o", "-o", folder / "program", *libraries, *LINK_RUNTIME)
    return folder / "program"


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    return build_with_nvcc("variables.cu", tmp_path_factory.mktemp("variables"))


@pytest.mark.parametrize("targets", ["sm_90", "sm_90,sm_80"])
def test_nvccs_variables(variables, targets):
    assert run_on_cuda(variables, targets).stdout == "passed\n"


def test_nvccs_devices(tmp_path):
    assert run_on_cuda(build_with_nvcc("devices.cu", tmp_path), "sm_80,sm_90").stdout == "passed\n"


@pytest.mark.skipif(ADAPTER != "cuda", reason="needs CP_ADAPTER=cuda")
@pytest.mark.parametrize("name", ["memory", "streams", "graphs", "launches", "textures"])
def test_nvccs_program(name, tmp_path):
    assert run_on_cuda(build_with_nvcc(f"{name}.cu", tmp_path)).stdout == "passed\n"


def test_code_for_another_adapter(tmp_path):
    program = build_with_nvcc("unchecked.cu", tmp_path)
    done = run(program, CP_ADAPTER="host")
    assert done.stdout == "-1 cudaErrorNoKernelImageForDevice cudaErrorNoKernelImageForDevice\n"
    assert done.stderr.count("its kernels do not run") == 1
    assert run_on_cuda(program, adapter="host;cuda").stdout == "1 cudaSuccess cudaSuccess\n"


def test_flangs_registration(tmp_path):
    source = PROGRAMS / "registration.c"
    run(CC, "-std=c99", "-Wall", "-Werror", f"-I{HEADERS}", source, "-o", tmp_path / "program", *LINK_RUNTIME)
    assert run_on_cuda(tmp_path / "program", "sm_80").stdout == "passed\n"


def test_streams_are_the_drivers_beside_a_vendors_library(tmp_path):
    library = tmp_path / "libcublas_stand_in.so"
    source = ["-x", "c++", PROGRAMS / "vendor_library.cu", "-x", "none"]
    run(
        CXX,
        "-shared",
        "-fPIC",
        "-DLIBRARY",
        f"-I{CUDA_INCLUDE}",
        *source,
        STAND_IN / "libcuda.so",
        "-o",
        library,
    )
    program = build_with_nvcc("vendor_library.cu", tmp_path, library, f"-Wl,-rpath-link,{STAND_IN}")
    assert run_on_cuda(program).stdout == "passed\n"
