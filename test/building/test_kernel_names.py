"""A name stands for the same kernel to the runtime, to the tuner and to Python."""

import json
import os
import subprocess

import libcp
import numpy
import pytest

# Each kernel writes its own number, through a parameter that has the number in its name.
SOURCE = """
namespace tools {
__global__ void fill(int* out1) { *out1 = 1; }
__global__ void clear(int* out2) { *out2 = 2; }
}
__global__ void clear(int* out3) { *out3 = 3; }
__global__ void twin(int* out4) { *out4 = 4; }
__global__ void twin(unsigned* out5) { *out5 = 5; }
namespace blas {
template <class T, int N> __global__ void scale(T* out6) { *out6 = N; }
template __global__ void scale<int, 6>(int*);
}
"""
SYMBOLS = {
    1: "_ZN5tools4fillEPi",
    2: "_ZN5tools5clearEPi",
    3: "_Z5clearPi",
    5: "_Z4twinPj",
    6: "_ZN4blas5scaleIiLi6EEEvPT_",
}
NUMBERS = {
    SYMBOLS[1]: 1,
    "fill": 1,
    "fi*": 1,
    "tools::clear": 2,
    "clear": 3,  # A whole name wins over the end of one.
    "twin(unsigned int*)": 5,
    "blas::scale<int,6>": 6,
    "scale": 6,
}
FAILURES = {
    "twin": (libcp.InvalidArgument, "names several kernels"),
    "tools::fil": (libcp.NotFound, "has no kernel"),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    file = tmp_path_factory.mktemp("names") / "names.cu"
    file.write_text(SOURCE)
    return file


@pytest.fixture(scope="module")
def program(path):
    return libcp.build(path)


def cpctl(command, path, name, *options):
    words = [os.environ["CP_TEST_CPCTL"], command, path, "--kernel", name, "--arg", "i32[1]", *options]
    return subprocess.run(words, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("name", "number"), NUMBERS.items())
def test_a_name_finds_one_kernel(path, program, name, number):
    ran = cpctl("run", path, name, "--print", "0")
    assert ran.stdout == f"0: {number}\n", ran.stderr

    out = numpy.zeros(1, numpy.int32)
    program.kernel(name).launch(1, 1, out)
    assert out[0] == number
    # The message shows whose parameters Python checks the arguments against.
    with pytest.raises(libcp.InvalidArgument, match=f"argument out{number} "):
        program.kernel(name).launch(1, 1, "no array")

    tuned = cpctl("tune", path, name, "--choice", "store.stream", "--json")
    assert tuned.returncode == 0, tuned.stderr
    tried = [line for candidate in json.loads(tuned.stdout)["candidates"] for line in candidate["policies"]]
    assert tried == [f"{SYMBOLS[number]}:0=store.stream"]


@pytest.mark.parametrize("name", FAILURES)
def test_a_bad_name_fails_alike(path, program, name):
    error, message = FAILURES[name]
    with pytest.raises(error, match=message):
        program.kernel(name)
    for command in ("run", "tune"):
        failed = cpctl(command, path, name)
        assert failed.returncode == 1
        assert message in failed.stderr
