"""The compiled launch path, on the host. It must pass and refuse what the checks in Python do."""

import ctypes
import gc
import math
import subprocess
import sys
import threading
import time
import weakref

import libcp
import numpy
import pytest

NUMBERS = {
    "bool": "bool", "int8": "signed char", "uint8": "unsigned char", "int16": "short", "int32": "int",
    "uint32": "unsigned", "int64": "long", "uint64": "unsigned long", "float32": "float", "float64": "double",
}  # fmt: skip
SOURCE = """
struct Wide { double values[5]; };
__global__ void add(const float* x, float* y) { y[threadIdx.x] += x[threadIdx.x]; }
__global__ void last(double* out, char first, Wide wide) { *out = first + wide.values[4]; }
__global__ void shape(unsigned* out) { out[0] = gridDim.x, out[1] = gridDim.y, out[2] = blockDim.z; }
""" + "".join(
    f"__global__ void put_{n}({t}* out, {t} value) {{ *out = value; }}\n" for n, t in NUMBERS.items()
)


@pytest.fixture(scope="module")
def program():
    return libcp.build(SOURCE)


@pytest.fixture
def add(program):
    return program.kernel("add", "float32*, float32*")


def outcome(kernel, dtype, value):
    out = numpy.zeros(1, dtype)
    try:
        kernel.launch(1, 1, out, value)
    except libcp.InvalidArgument as error:
        return str(error)
    return out.tobytes()


@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers_are_packed_and_refused_as_in_python(program, dtype):
    compiled, in_python = (program.kernel(f"put_{dtype}", f"{dtype}*, {dtype}") for _ in range(2))
    in_python._launchers.clear()
    edges = [
        sign * (1 << bits) + step
        for bits in (0, 7, 8, 15, 31, 32, 63, 64)
        for sign in (1, -1)
        for step in (-1, 0)
    ]
    others = [True, 0.1, -0.0, 3.4e38, 3.5e38, math.inf, math.nan, 1j, None, numpy.int32(3), numpy.float64(3)]
    for value in 2 * [*edges, *others, numpy.dtype(dtype).type(1)]:
        assert outcome(compiled, dtype, value) == outcome(in_python, dtype, value), value
    assert outcome(compiled, dtype, 1) == numpy.ones(1, dtype).tobytes()


def test_known_values_are_read_without_python(program, monkeypatch):
    class Wide(ctypes.Structure):
        _fields_ = (("values", ctypes.c_double * 5),)

    last, buffer, array = program.kernel("last"), program.upload(numpy.zeros(1)), numpy.zeros(1)
    for out in (buffer, array):
        last.launch(1, 1, out, numpy.int8(0), Wide())
    monkeypatch.delattr(libcp._arguments, "view_of")
    for out in (buffer, array):
        last.launch(1, 1, out, numpy.int8(2), Wide((0, 0, 0, 0, 0.5)))
    assert buffer.download()[0] == array[0] == 2.5


def test_shapes(program):
    shape, out = program.kernel("shape"), numpy.zeros(3, "uint32")
    for grid, block, seen in [(2, (1, 1, 3), [2, 1, 3]), ([numpy.int64(4), 5], range(1, 4), [4, 5, 3])]:
        shape.launch(grid, block, out)
        assert out.tolist() == seen
    for grid in [(), (1, 1, 1, 1), -1, 1 << 32, (1, 1 << 64)]:
        with pytest.raises(libcp.InvalidArgument):
            shape.launch(grid, 1, out)
    with pytest.raises(libcp.InvalidArgument, match="shared_bytes"):
        shape.launch(1, 1, out, shared_bytes=-1)


def test_arrays_live_until_their_launches_end_and_no_longer(program, add):
    y, gate = program.upload(numpy.zeros(4, "f4")), threading.Event()
    buffers = [program.upload(numpy.ones(4, "f4")) for _ in range(50)]
    alive, queue = weakref.WeakSet(buffers), libcp.device.queue_of(program.context, y.device, None)
    blocked = libcp.c.cp_host_function_t(lambda _: gate.wait())
    libcp.c.cpEnqueueHostFunction(queue, blocked, None)
    try:
        while buffers:
            add.launch(1, 4, buffers.pop(), y)
            if len(buffers) % 10 == 0:
                time.sleep(0.001)  # So they share several events.
        gc.collect()
        assert len(alive) == 50
    finally:
        gate.set()
    for _ in range(2):  # One launch records an event for the last of them, and the next sees that it is done.
        libcp.c.cpQueueWait(queue)
        time.sleep(0.001)
        add.launch(1, 4, y, y)
    assert not alive
    assert y.download().tolist() == [200] * 4


def test_threads_launch_and_wait_at_once(program, add):
    x, sums = program.upload(numpy.ones(4, "f4")), []

    def work():
        y = program.upload(numpy.zeros(4, "f4"))
        for index in range(200):
            add.launch(1, 4, x, y)
            if index % 50 == 0:
                libcp.synchronize()
        sums.append(y.download().tolist())

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == [[200] * 4] * 4


def test_exit_with_launches_that_no_event_follows_yet():
    script = """if True:
        import libcp, numpy
        program = libcp.build("__global__ void bump(int* x) { *x += 1; }")
        bump, x = program.kernel("bump"), program.upload(numpy.zeros(1, "int32"))
        for _ in range(100):
            bump.launch(1, 1, x)
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0
    assert "Exception" not in result.stderr  # As from a use of the queue after its release.


class Lent:
    """An array that only DLPack reaches."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class LentByAnOldLibrary(Lent):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream: array.__dlpack__(stream=stream)


@pytest.mark.parametrize("lend", [Lent, LentByAnOldLibrary])
def test_dlpack(add, lend, monkeypatch):
    monkeypatch.delattr(libcp.Kernel, "_bind")  # The compiled code launches these.
    x, y = numpy.arange(8, dtype="f4"), numpy.ones((2, 2), "f4")
    add.launch(1, 4, lend(x[4:]), lend(y))
    assert y.tolist() == [[5, 6], [7, 8]]
    fixed = x.copy()
    fixed.flags.writeable = False
    for wrong, cause in [(y.T, "contiguous"), (x.astype("i2"), r"not int16\*"), (fixed, "read-?only")]:
        with pytest.raises(libcp.InvalidArgument, match=cause):
            add.launch(1, 4, x, lend(wrong))
