"""The high level, on two host devices."""

import ctypes
import gc
import threading
import weakref

import libcp
import numpy
import pytest

SOURCE = """
#include <cp/kernel.h>
struct Pair { int32_t a, b; };
CP_VARIABLE int32_t bias = 5;
CP_KERNEL void add(const CP_GLOBAL int32_t* x, CP_GLOBAL int32_t* y, int32_t a) {
  y[cp_global_id(0)] += x[cp_global_id(0)] + a + bias;
}
CP_KERNEL void mix(CP_GLOBAL double* out, Pair pair, float f, uint8_t b, const CP_GLOBAL int32_t* absent) {
  *out = pair.a - pair.b + f + b + (absent ? 1000 : 0);
}
"""
X = numpy.arange(64, dtype=numpy.int32)
X.flags.writeable = False


class Pair(ctypes.Structure):
    _fields_ = (("a", ctypes.c_int32), ("b", ctypes.c_int32))


@pytest.fixture(scope="module")
def program():
    return libcp.build(SOURCE, libcp.devices(), policies="add:x=stream", variants={"kept": "add:x=keep"})


@pytest.fixture
def add(program):
    program.variable("bias").write(numpy.int32(5))
    return program.kernel("add", "int32*, int32*, int32")


def test_launches_in_place(add):
    y = numpy.zeros_like(X)
    add.launch(2, 32, X, y, -1)
    add.variant("kept").launch((2, 1), [32], X, y, numpy.int32(1))
    assert numpy.array_equal(y, 2 * X + 10)


def test_scalars_structs_and_null(program):
    out = numpy.zeros(1)
    mix = program.kernel("mix", "float64*, struct, float32, uint8, int32*")
    mix.launch(1, 1, out, Pair(7, 3), 0.5, 200, None)
    assert out[0] == 204.5
    with pytest.raises(libcp.InvalidArgument, match="no float32"):
        mix.launch(1, 1, out, Pair(7, 3), 1e300, 200, None)


def test_reports(program):
    seen = {(one.variant, one.kind, one.outcome) for one in program.report().accesses}
    assert seen == {("", "load", "applied"), ("kept", "load", "applied")}
    flags = {(one.variant, *one.requested, *one.applied) for one in program.report().accesses}
    assert flags == {("", "stream", "stream"), ("kept", "keep", "keep")}
    assert {one.name for one in program.operands() if one.stores} == {"y", "out"}


def test_variables_are_per_device(program, add):
    first, second = program.devices
    bias = program.variable("bias")
    bias.write(numpy.int32(100), second)
    assert [bias.read("int32", device)[0] for device in (first, second)] == [5, 100]
    y = program.upload(numpy.zeros_like(X), second)
    add.launch(2, 32, X, y, 0)
    assert numpy.array_equal(y.download(), X + 100)
    for wrong in (1, numpy.int64(1)):
        with pytest.raises(libcp.InvalidArgument, match="4 bytes"):
            bias.write(wrong)


def test_a_host_variable_is_the_array():
    table = numpy.arange(4, dtype=numpy.int32)
    source = "extern __device__ int table[4]; __global__ void bump() { table[threadIdx.x] += 1; }"
    libcp.build(source, host_variables={"table": table}).kernel("bump").launch(1, 4)
    assert table.tolist() == [1, 2, 3, 4]


def test_keeps_buffers_alive_while_in_use(program, add):
    gate = threading.Event()
    wait = libcp.c.cp_host_function_t(lambda _: gate.wait())
    x, y = program.upload(X), program.upload(X)
    libcp.c.cpEnqueueHostFunction(libcp.device.queue_of(program.context, x.device, None), wait, None)
    alive = weakref.ref(x)
    try:
        add.launch(2, 32, x, y, 0)
        del x
        gc.collect()
        assert alive() is not None
    finally:
        gate.set()
    assert numpy.array_equal(y.download(), 2 * X + 5)
    assert alive() is None


@pytest.mark.parametrize(
    ("failing", "error", "waits"),
    [
        ("hold", MemoryError, True),
        ("cpEnqueueLaunch", MemoryError, True),
        ("cpEnqueueLaunch", libcp.InvalidLaunch, False),
    ],
)
def test_a_launch_that_fails_leaves_no_work_on_its_buffers(program, add, monkeypatch, failing, error, waits):
    gate = threading.Event()
    blocked = libcp.c.cp_host_function_t(lambda _: gate.wait())
    x, y = program.upload(X), program.upload(X)
    queue = libcp.device.queue_of(program.context, x.device, None)
    wait = libcp.c.cpQueueWait

    def fail(*_):
        raise error("injected")

    def open_and_wait(handle):
        gate.set()
        wait(handle)

    add._launchers.clear()  # As for a launch that the compiled code leaves to Python.
    monkeypatch.setattr(libcp._pending if failing == "hold" else libcp.c, failing, fail)
    monkeypatch.setattr(libcp.c, "cpQueueWait", open_and_wait)
    libcp.c.cpEnqueueHostFunction(queue, blocked, None)
    try:
        with pytest.raises(error, match="injected"):
            add.launch(2, 32, x, y, 0)
        assert libcp.c.cpQueueIsDone(queue) == waits
    finally:
        open_and_wait(queue)


class OnAnotherDevice:
    __cuda_array_interface__ = {"shape": (64,), "typestr": "<i4", "data": (1 << 44, False), "version": 3}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, X.copy()), "takes 3 arguments"),
        ((X, X, 0), "argument y of add is read-only"),
        ((X.astype("float32"), X.copy(), 0), r"must be int32\*, not float32\*"),
        ((X.astype(">i4"), X.copy(), 0), "byte order"),
        ((X.view("u1")[1:-3].view(X.dtype), X.copy(), 0), "aligned"),
        ((X[::2], X.copy(), 0), "contiguous"),
        ((X.reshape(8, 8).T, X.copy(), 0), "contiguous"),
        ((OnAnotherDevice(), X.copy(), 0), "not in the memory of"),
        (([1, 2], X.copy(), 0), "is a list"),
        ((0, X.copy(), 0), "not the number"),
        ((X, X.copy(), 1.5), "no int32"),
        ((X, X.copy(), 1 << 31), "no int32"),
        ((X, X.copy(), numpy.float32(1)), "must be int32, not float32"),
    ],
)
def test_refuses_arguments(add, arguments, cause):
    add.launch(1, 1, X, X.copy(), 0)  # The compiled code now knows these types.
    with pytest.raises(libcp.InvalidArgument, match=cause):
        add.launch(1, 1, *arguments)


def test_refuses_without_a_signature(program):
    for value, cause in [(1, "no C type"), (numpy.int64(1), "takes 4 bytes"), (X, "takes 4 bytes")]:
        with pytest.raises(libcp.InvalidArgument, match=cause):
            program.kernel("add").launch(1, 1, X, X.copy(), value)
    for signature in ("int32*, int32*", "int32*, int32*, int"):
        with pytest.raises(libcp.InvalidArgument, match="signature"):
            program.kernel("add", signature)


def test_refuses_launches(program, add):
    with pytest.raises(libcp.InvalidArgument, match="not in the memory of"):
        add.launch(1, 1, *(program.upload(X, device) for device in program.devices), 0)
    with pytest.raises(libcp.InvalidLaunch):
        add.launch(1, 1 << 20, X, X.copy(), 0)
    with pytest.raises(libcp.Unsupported):
        add.launch(2, 1, X, X.copy(), 0, cluster=2)


def test_failed_builds_say_why(tmp_path):
    with pytest.raises(libcp.BuildFailed, match="nonsense"):
        libcp.build("__global__ void k() { nonsense(); }")
    with pytest.raises(libcp.InvalidPolicy, match="x, y, a"):
        libcp.build(SOURCE, policies="add:z=stream")
    with pytest.raises(libcp.Unsupported, match="bypass_l1") as caught:
        libcp.build(SOURCE, policies="add:x=bypass_l1")
    assert "add" in caught.value.report
    with pytest.raises(libcp.Error, match="absent.cu"):
        libcp.build(tmp_path / "absent.cu")


def test_tunes_and_leaves_the_data(add, tmp_path):
    y = X.copy()
    tuning = add.tune(2, 32, X, y, 1, search=libcp.Search(choices=["keep"], exhaustive=True))
    assert numpy.array_equal(y, X)
    assert ["add:0=keep"] in [one.policies for one in tuning.candidates if one.state == "timed"]
    (tmp_path / "tuned").write_text(tuning.policy_file.text + "absent:0=keep\n")
    (unmatched,) = libcp.build(SOURCE, policy_files=[tmp_path / "tuned"]).report().unmatched
    assert unmatched.endswith("absent:0=keep")
    assert libcp.build(SOURCE, policy_files=[tuning.policy_file]).report().unmatched == []
    with pytest.raises(libcp.InvalidArgument, match="no time limit"):
        add.tune(2, 32, X, y, 1, search=libcp.Search(exhaustive=True, max_seconds=1))


def test_tunes_what_is_written_through_a_table():
    kernel = libcp.build("__global__ void bump(int** rows) { rows[0][threadIdx.x] += 1; }").kernel("bump")
    row = X.copy()
    table = numpy.array([row.ctypes.data], numpy.uint64)
    with pytest.raises(libcp.InvalidArgument, match="mutates"):
        kernel.tune(1, 64, table)
    assert kernel.tune(1, 64, table, mutates=[row], search=libcp.Search(choices=["store.keep"])).candidates
    assert numpy.array_equal(row, X)
