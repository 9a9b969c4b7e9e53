"""cpctl's .npy files, against those that NumPy writes and reads."""

import io
import os
import subprocess

import numpy
import pytest

SOURCE = """
__device__ int table[6];
extern "C" __global__ void k(char* x) { table[5] += 1; }
"""
TYPES = {f"{kind}{bits}": f"{kind}{bits // 8}" for kind in "iu" for bits in (8, 16, 32, 64)}
TYPES |= {"f32": "f4", "f64": "f8"}
MATRIX = numpy.arange(6, dtype="f4").reshape(2, 3)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("npy") / "k.cu"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def run(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        command = [os.environ["CP_TEST_CPCTL"], "run", source, *line.split()]
        result = subprocess.run(command, capture_output=True, errors="replace")
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


def saved(array, version=None):
    file = io.BytesIO()
    numpy.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize("name", TYPES)
def test_every_type_is_read_and_written(run, tmp_path, name):
    numpy.save("x.npy", MATRIX.astype(TYPES[name]))
    assert run(f"--arg {name}[6]:file:x.npy --print 0 --save 0=y.npy --save 0=raw") == "0: 0 1 2 3 4 5\n"
    result = numpy.load("y.npy")
    assert (result.dtype, result.tolist()) == (TYPES[name], MATRIX.tolist())
    assert (tmp_path / "raw").read_bytes() == result.tobytes()


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1, 5, 1), (1,) * 30])
def test_shapes_and_versions(run, tmp_path, version, shape):
    array = numpy.full(shape, 2.5, "f4")
    (tmp_path / "x").write_bytes(saved(array, version))  # Its name need not end in .npy.
    run("--arg f32[]:file:x --save 0=y.npy")
    assert numpy.array_equal(numpy.load("y.npy"), array)


def test_variables_and_generated_buffers(run):
    numpy.save("t.npy", MATRIX.astype("i4"))
    run("--arg u16[3]:iota --variable table=i32[]:file:t.npy --save 0=y.npy --save @table=after.npy")
    assert numpy.load("after.npy").tolist() == [[0, 1, 2], [3, 4, 6]]
    assert (numpy.load("y.npy").dtype, numpy.load("y.npy").tolist()) == ("u2", [0, 1, 2])
    run("--arg null --save @table=bytes.npy")
    assert numpy.load("bytes.npy").view("i4").tolist() == [0, 0, 0, 0, 0, 1]


WHOLE = saved(MATRIX)
REFUSED = {
    "holds f64, not f32": saved(MATRIX.astype("f8")),
    "holds i32, not f32": saved(MATRIX.astype("i4")),
    "holds float16": saved(MATRIX.astype("f2")),
    "holds bool": saved(MATRIX > 0),
    "holds complex": saved(MATRIX.astype("c8")),
    "holds Python objects": saved(MATRIX.astype(object)),
    "dtype 'U1'": saved(numpy.array(["a"])),
    "structured": saved(numpy.zeros(2, [("a", "f4")])),
    "big-endian": saved(MATRIX.astype(">f4")),
    "Fortran order": saved(MATRIX.T),
    "takes 24 bytes, and it has 20": WHOLE[:-4],
    "more than one array": WHOLE * 2,
    "cut short in its header": WHOLE[:40],
    "version 9": WHOLE[:6] + b"\x09" + WHOLE[7:],
    "no valid 'shape'": WHOLE.replace(b"(2, 3)", b"(2,-3)"),
    "no valid 'descr'": WHOLE.replace(b"descr", b"DESCR"),
    "no valid 'fortran_order'": WHOLE.replace(b"False", b"Maybe"),
    "too large": WHOLE.replace(b"(2, 3), }" + b" " * 20, b"(4294967296, 4294967296), }  "),
    "is no .npy file": MATRIX.tobytes(),
    ".npz archive": b"PK\x03\x04" + WHOLE,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_a_kernel_would_misread_is_named(run, tmp_path, cause):
    (tmp_path / "x.npy").write_bytes(REFUSED[cause])
    message = run("--arg f32[]:file:x.npy", 1)
    assert "'x.npy'" in message
    assert cause in message


def test_the_count_must_agree(run):
    numpy.save("x.npy", MATRIX)
    assert "not 7 elements" in run("--arg f32[7]:file:x.npy", 1)
