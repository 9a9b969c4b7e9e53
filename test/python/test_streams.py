"""The compiled launch path in CuPy's streams, over the CUDA stand-in and as much of CuPy as libcp calls.

The trace layer tells which calls a launch made, and the stand-in objects to the use of a destroyed stream.
"""

import ctypes
import re
import sys
import threading
import time
import types
import weakref

import libcp
import numpy
import pytest

cuda = ctypes.CDLL("libcuda.so.1")
set_lasting_error = cuda._ZN8stand_in17set_lasting_errorE14cudaError_enum
ILLEGAL_ADDRESS = 700
SOURCE = "__global__ void bump(int* x) { atomicAdd(x, 1); }"
SOURCE += "__global__ void bump_both(int* x, int* y) { atomicAdd(x, 1), atomicAdd(y, 1); }"
current = threading.local()


class Stream:
    __slots__ = ("__dict__", "__weakref__", "destroy")  # Like CuPy's, its __dict__ has no other object.

    def __init__(self):
        handle = ctypes.c_void_p()
        assert cuda.cuStreamCreate(ctypes.byref(handle), 1) == 0
        self.ptr = handle.value
        self.destroy = weakref.finalize(self, cuda.cuStreamDestroy_v2, handle)

    def is_capturing(self):
        status = ctypes.c_int()
        assert cuda.cuStreamIsCapturing(ctypes.c_void_p(self.ptr), ctypes.byref(status)) == 0
        return status.value != 0


class Array:
    dtype, size, _c_contiguous = numpy.dtype("int32"), 1, True

    def __init__(self, buffer):
        self.buffer, self.data = buffer, types.SimpleNamespace(ptr=buffer.address, device_id=0)

    @property
    def __cuda_array_interface__(self):
        return {"shape": (1,), "typestr": "<i4", "data": (self.data.ptr, False), "stream": current.stream.ptr}


def enter_context(program):
    context = libcp.c.cpContextGetNative(program.context, program.devices[0].handle)
    assert cuda.cuCtxPushCurrent_v2(ctypes.c_void_p(context)) == 0


@pytest.fixture(scope="module")
def program():
    program = libcp.build(SOURCE)
    enter_context(program)
    return program


@pytest.fixture
def x(program):
    return Array(program.upload(numpy.zeros(1, "int32")))


@pytest.fixture
def calls(capfd):
    """Gives libcp's calls since it was last asked."""

    def take():
        printed = capfd.readouterr().err
        assert "rule broken" not in printed
        return re.findall(r"^libcp trace: (cp(?:Queue|Enqueue)\w+)\(", printed, re.MULTILINE)

    yield take
    take()


@pytest.fixture
def bump(program, x, calls, monkeypatch):
    """A kernel that has seen this kind of array. Its launches so far have added 1 to x."""
    streams = types.SimpleNamespace(Stream=Stream, get_current_stream=lambda: current.stream)
    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=Array, cuda=streams))
    current.stream, kernel = Stream(), program.kernel("bump")
    kernel.launch(1, 1, x)
    libcp.synchronize()
    calls()
    yield kernel
    libcp.synchronize()


def total(x):
    libcp.synchronize()
    return x.buffer.download()[0]


def test_a_stream_gets_one_queue_for_all_kernels(program, bump, x, calls):
    other = program.kernel("bump")
    other.launch(1, 1, x)
    calls()
    for kernel in 10 * [bump, other]:
        kernel.launch(1, 1, x)
    assert [name for name in calls() if name.startswith("cpQueue")] == ["cpQueueImportNative"]
    assert total(x) == 22
    assert calls().count("cpQueueRelease") == 1


def test_a_dropped_stream_outlasts_its_queue_and_no_more(program, bump, x):
    alive = weakref.WeakSet()
    for _ in range(20):
        current.stream = Stream()
        alive.add(current.stream)
        bump.launch(1, 1, x)
        bump.launch(1, 1, x)
        assert len(alive) == 1
        program.upload(numpy.zeros(4))  # Its free looks at every queue that is left.
    current.stream = types.SimpleNamespace(ptr=0)
    assert len(alive) == 1
    time.sleep(0.001)
    bump.launch(1, 1, x)
    assert not alive
    assert total(x) == 42


def test_an_array_that_holds_its_stream_does_not_keep_it_for_good(program, bump, x):
    both, alive = program.kernel("bump_both"), weakref.WeakSet()
    for _ in range(20):
        current.stream = Stream()
        alive.add(current.stream)
        holder = types.SimpleNamespace(
            __cuda_array_interface__=x.__cuda_array_interface__, own=current.stream
        )
        for _ in range(3):
            both.launch(1, 1, x, holder)
        assert cuda.cuStreamSynchronize(ctypes.c_void_p(current.stream.ptr)) == 0
    assert len(alive) == 1
    assert total(x) == 121


def test_arrays_outlast_a_dropped_stream_until_their_launches_end(bump, x):
    gate, arrays = threading.Event(), [Array(x.buffer) for _ in range(5)]
    blocked, alive = libcp.c.cp_host_function_t(lambda _: gate.wait()), weakref.WeakSet(arrays)
    stream = ctypes.c_void_p(current.stream.ptr)
    current.stream.destroy.detach()  # Unlike the driver, the stand-in would wait for the stream's work.
    assert cuda.cuLaunchHostFunc(stream, blocked, None) == 0
    try:
        while arrays:
            bump.launch(1, 1, arrays.pop())
        current.stream = Stream()
        bump.launch(1, 1, x)
        assert len(alive) == 5
    finally:
        gate.set()
    assert total(x) == 7
    assert cuda.cuStreamDestroy_v2(stream) == 0
    assert not alive


def test_no_queue_is_left_over_a_stream_that_cupy_only_wraps(bump, x, calls):
    wrapper = Stream.__new__(Stream)
    wrapper.ptr, wrapper.foreign = current.stream.ptr, current.stream
    current.stream = wrapper
    bump.launch(1, 1, x)
    assert calls() == ["cpQueueImportNative", "cpEnqueueLaunch", "cpEnqueueRecordEvent", "cpQueueRelease"]


def test_a_capture_is_noticed_in_a_stream_that_has_a_queue(bump, x, calls):
    stream, graph = ctypes.c_void_p(current.stream.ptr), ctypes.c_void_p()
    bump.launch(1, 1, x)
    time.sleep(0.001)
    calls()
    assert cuda.cuStreamBeginCapture_v2(stream, 2) == 0
    bump.launch(1, 1, x)
    assert cuda.cuStreamEndCapture(stream, ctypes.byref(graph)) == 0
    assert calls() == ["cpQueueImportNative", "cpEnqueueLaunch", "cpQueueRelease"]
    assert cuda.cuGraphDestroy(graph) == 0
    assert total(x) == 2


def test_threads_make_drop_and_wait_for_streams_at_once(program, bump, x):
    def work():
        enter_context(program)
        for index in range(100):
            if index % 5 == 0:
                current.stream = Stream()
            bump.launch(1, 1, x)
            if index % 17 == 0:
                libcp.synchronize()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert total(x) == 401


def test_a_refused_launch_neither_waits_nor_holds(bump, x, calls):
    array = Array(x.buffer)
    alive = weakref.ref(array)
    with pytest.raises(libcp.InvalidLaunch):
        bump.launch(1, 4096, array)
    del array
    assert alive() is None
    assert calls() == ["cpQueueImportNative", "cpEnqueueLaunch"]


def test_any_other_failure_waits_before_it_lets_go(bump, x, calls, monkeypatch):
    monkeypatch.delattr(libcp.Kernel, "_bind")  # The compiled code launches this.
    bump.launch(1, 1, x)
    array = Array(x.buffer)
    alive = weakref.ref(array)
    calls()
    set_lasting_error(ILLEGAL_ADDRESS)
    try:
        with pytest.raises(libcp.Error, match="cpEnqueueLaunch.*700"):  # Not the wait's failure.
            bump.launch(1, 1, array)
    finally:
        set_lasting_error(0)
    del array
    assert alive() is None
    assert calls() == ["cpEnqueueLaunch", "cpQueueWait"]
