"""Runs the self-checking programs on the adapter that CP_ADAPTER names, or else on the host."""

import pytest
from tools import ADAPTER, NVCC, PROGRAMS, build, run

CUDA_PROGRAMS = [
    ("devices.cu", []),
    ("memory.cu", []),
    ("variables.cu", []),
    ("streams.cu", []),
    ("streams.cu", ["--default-stream", "per-thread"]),
    ("graphs.cu", []),
    ("launches.cu", []),
    *([("textures.cu", [])] if ADAPTER == "cuda" else []),
]


def name_of(value):
    return value if isinstance(value, str) else "".join(value[-1:])


@pytest.mark.parametrize(("name", "options"), [*CUDA_PROGRAMS, ("api.hip", [])], ids=name_of)
def test_program_passes(name, options, tmp_path):
    program = build(name, tmp_path / "program", *options)
    assert run(program, CP_ADAPTER=ADAPTER, CP_HOST_DEVICES=2).stdout == "passed\n"


@pytest.mark.skipif(ADAPTER != "cuda" or not NVCC, reason="needs nvcc and CP_ADAPTER=cuda")
@pytest.mark.parametrize(("name", "options"), CUDA_PROGRAMS, ids=name_of)
def test_program_passes_on_nvidias_runtime(name, options, tmp_path):
    run(NVCC, "-arch=native", *options, PROGRAMS / name, "-o", tmp_path / "program")
    assert run(tmp_path / "program").stdout == "passed\n"


def test_calls_work_outside_main_and_in_libraries(tmp_path):
    library = build("plugin.cu", tmp_path / "plugin.so", "-shared", "-Xcompiler", "-fPIC")
    program = build("lifetime.cu", tmp_path / "program", "-ldl")
    done = run(program, library, CP_ADAPTER=ADAPTER)
    assert done.stdout == "kernel 1\nhost 2\npassed\n"
    assert all("no device variable is registered" in line for line in done.stderr.splitlines())


@pytest.fixture(scope="module")
def unchecked(tmp_path_factory):
    return build("unchecked.cu", tmp_path_factory.mktemp("unchecked") / "program", adapter="host")


def test_adapter_with_code_is_chosen(unchecked):
    assert run(unchecked, CP_ADAPTER=None).stdout == "1 cudaSuccess cudaSuccess\n"


def test_missing_adapter_is_reported(unchecked):
    done = run(unchecked, CP_ADAPTER="absent")
    assert done.stdout.endswith(" cudaErrorNoDevice\n")
    assert done.stderr.count("absent") == 1


def test_failed_assertion_lasts(unchecked):
    assert run(unchecked, "fail", CP_ADAPTER="host").stdout == "-1 cudaErrorAssert cudaErrorAssert\n"


def test_policy_file_is_applied_or_its_failure_is_reported_once(unchecked, tmp_path):
    policy = tmp_path / "program.policy"
    policy.write_text("store:0=stream\n")
    done = run(unchecked, CP_ADAPTER="host", CP_POLICY_FILE=policy)
    assert (done.stdout, done.stderr) == ("1 cudaSuccess cudaSuccess\n", "")
    policy.write_text("store:0=straem\n")
    done = run(unchecked, CP_ADAPTER="host", CP_POLICY_FILE=policy)
    assert done.stdout == "-1 cudaErrorInvalidKernelImage cudaErrorInvalidKernelImage\n"
    assert done.stderr.count("its kernels do not run") == 1
    assert "straem" in done.stderr
