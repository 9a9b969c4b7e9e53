"""PyTorch's, CuPy's and NumPy's arrays on an NVIDIA GPU."""

import gc
import types
import weakref

import cupy
import libcp
import numpy
import pytest
import torch

SOURCE = """
extern __device__ int table[4];
extern "C" __global__ void add(const float* x, float* y, float a) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = x[i] + a;
}
extern "C" __global__ void bump() { table[threadIdx.x] += 1; }
"""
TABLE = numpy.arange(4, dtype=numpy.int32)
LONG = 400_000_000  # Clock cycles: long enough for a launch in the wrong stream to overtake.


@pytest.fixture(scope="module")
def program():
    return libcp.build(SOURCE, policies="add:x=stream", host_variables={"table": TABLE})


@pytest.fixture(scope="module")
def add():
    source = SOURCE.replace("extern __device__", "__device__")
    return libcp.build(source, policies="add:x=stream").kernel("add", "float32*, float32*, float32")


def test_follows_the_stream_of_torch(add):
    x, y = torch.zeros(2, 256, device="cuda")
    add.launch(1, 256, x, y, 0)
    x.fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG)
        x.fill_(2)
        add.launch(1, 256, x, y, 1)
        assert not torch.cuda.current_stream().query()
        assert y.tolist() == [3] * 256


def test_a_stream_may_be_destroyed_after_its_launches(add):
    x, y = cupy.ones(256, "float32"), cupy.zeros(256, "float32")
    cupy.cuda.Device().synchronize()
    alive = weakref.WeakValueDictionary()
    for index in range(20):
        with cupy.cuda.Stream() as stream:
            add.launch(1, 256, x, y, index)
            assert y.tolist() == [1 + index] * 256
        alive[index] = stream
        del stream
        add.program.upload(numpy.zeros(4))  # Its free looks at every queue that is left.
    assert list(alive) == [19]
    libcp.synchronize()
    assert not alive


def test_a_stream_that_cupy_only_wraps_is_not_kept():
    address = cupy.cuda.runtime.streamCreate()
    foreign = types.SimpleNamespace(__cuda_stream__=lambda: (0, address))
    assert libcp._launcher._owns_stream(cupy.cuda.Stream())
    assert not libcp._launcher._owns_stream(cupy.cuda.Stream.from_external(foreign))


def test_is_captured_in_a_graph_of_cupys(add):
    y = cupy.zeros(256, "float32")
    with cupy.cuda.Stream() as stream:
        for _ in range(2):
            add.launch(1, 256, y, y, 1)
        stream.begin_capture()
        add.launch(1, 256, y, y, 10)
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        add.launch(1, 256, y, y, 1)
        assert y.tolist() == [23] * 256
    libcp.synchronize()


def test_orders_the_streams_of_two_libraries(add):
    x, y = torch.zeros(256, device="cuda"), cupy.zeros(256, "float32")
    z = cupy.zeros_like(y)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        torch.cuda._sleep(LONG)
        x.fill_(2)
        add.launch(1, 256, x, y, 1)
        add.launch(1, 256, y, z, 1)
        assert z.tolist() == [4] * 256
        torch.cuda._sleep(LONG)
        x.fill_(0)
        add.launch(1, 256, z, x, 1)
        assert x.tolist() == [5] * 256
        libcp.synchronize()


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_known_arrays_follow_their_stream_without_python(add, library, monkeypatch):
    x, y = torch.zeros(2, 256, device="cuda")
    arrays = (x, y) if library == "torch" else (cupy.asarray(x), cupy.asarray(y))
    add.launch(1, 256, *arrays, 0)
    x.fill_(0)
    torch.cuda.synchronize()
    monkeypatch.delattr(libcp._arguments, "view_of")
    other = cupy.cuda.Stream(non_blocking=True)
    stream = torch.cuda.Stream() if library == "torch" else torch.cuda.ExternalStream(other.ptr)
    with torch.cuda.stream(stream), other:
        torch.cuda._sleep(LONG)
        x.fill_(2)
        add.launch(1, 256, *arrays, 1)
        assert not stream.query()
        assert y.tolist() == [3] * 256


class Lent:
    """An array that only DLPack reaches."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_is_ordered_against_its_librarys_stream(add):
    x, y = torch.zeros(2, 256, device="cuda")
    add.launch(1, 256, x, y, 0)
    x.fill_(0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG)
        x.fill_(2)
        add.launch(1, 256, Lent(x), Lent(y), 1)
        assert y.tolist() == [3] * 256


def test_gives_a_raw_kernel_a_policy():
    """As docs/python.md shows."""
    raw = cupy.RawKernel(SOURCE.replace("extern __device__", "__device__"), "add")
    program = libcp.build(raw.code, options=["-ftz=true", *raw.options], policies="add:x=stream")
    x = cupy.asarray(numpy.geomspace(1e-42, 1e6, 1024).astype("float32"))
    want, got = cupy.empty_like(x), cupy.empty_like(x)
    raw((4,), (256,), (x, want, cupy.float32(0)))
    program.kernel(raw.name).launch((4,), (256,), x, got, cupy.float32(0))
    assert got.get().tobytes() == want.get().tobytes()
    assert {one.outcome for one in program.report().accesses} == {"applied"}


def test_keeps_arrays_alive_while_in_use(add):
    x, y = torch.ones(256, device="cuda"), torch.zeros(256, device="cuda")
    alive = weakref.ref(x)
    torch.cuda._sleep(LONG)
    add.launch(1, 256, x, y, 1)
    del x
    gc.collect()
    assert alive() is not None
    libcp.synchronize()
    assert alive() is None
    assert y.tolist() == [2] * 256


def test_reaches_host_arrays_in_place(add, program):
    both = numpy.arange(512, dtype=numpy.float32)
    add.launch(1, 256, both[:300], both[256:], 1)
    assert both[256:].tolist() == list(range(1, 257))
    pinned, y = torch.ones(256).pin_memory(), torch.zeros(256)
    add.launch(1, 256, pinned, y, 1)
    assert y.tolist() == [2] * 256
    program.kernel("bump").launch(1, 4)
    assert TABLE.tolist() == [1, 2, 3, 4]


def test_is_captured_in_a_graph(add):
    y = torch.zeros(256, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        add.launch(1, 256, y, y, 1)
    graph.replay()
    graph.replay()
    assert y.tolist() == [2] * 256


def test_refuses_what_a_graph_would_leave_out(add):
    x, y = add.program.upload(numpy.ones(256, "f4")), torch.zeros(256, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for target in (x, y):
            with pytest.raises(libcp.InvalidArgument, match="captur"):
                add.launch(1, 256, x, target, 1)
        add.launch(1, 256, y, y, 1)
    graph.replay()
    assert (x.download().tolist(), y.tolist()) == ([1] * 256, [1] * 256)


@pytest.mark.parametrize("zeros", [lambda *a: torch.zeros(*a, device="cuda"), lambda n: cupy.zeros(n, "f")])
def test_refuses_arrays_that_do_not_fit(add, zeros):
    add.launch(1, 256, zeros(256), zeros(256), 1)  # The compiled code now knows these types.
    with pytest.raises(libcp.InvalidArgument, match="contiguous"):
        add.launch(1, 256, zeros(512)[::2], zeros(256), 1)
    with pytest.raises(libcp.InvalidArgument, match=r"must be float32\*, not bool\*"):
        add.launch(1, 256, zeros(256) > 0, zeros(256), 1)


def test_tunes_tensors_and_leaves_them(add):
    x, y = torch.randn(1 << 24, device="cuda"), torch.zeros(1 << 24, device="cuda")
    tuning = add.tune(1 << 16, 256, x, y, 1, search=libcp.Search(choices=["keep"]))
    assert len(tuning.candidates) == 4
    assert not y.any()
