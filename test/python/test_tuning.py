"""The tuner from Python, on the host: results that vary, checks, progress, and work that Python times."""

import signal

import libcp
import numpy
import pytest
from libcp import _search, _tune_api

SOURCE = """
extern "C" __global__ void copy(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }
extern "C" __global__ void blur(double counter, float* y) {
  *y = 1000 + 0.001f * (atomicAdd((int*)(unsigned long long)counter, 1) % 3);
}
"""
ONE_CHOICE = {"choices": ["store.stream"], "max_seconds": 0.01}


@pytest.fixture(scope="module")
def program():
    return libcp.build(SOURCE)


def states(tuning):
    return sorted(one.state for one in tuning.candidates)


def test_a_check_judges_the_outputs_and_its_exception_arrives(program):
    x, y, seen = numpy.arange(4, dtype=numpy.float32), numpy.zeros(4, numpy.float32), []

    def only_the_unmodified_runs(result):
        seen.append((result, y.tolist()))
        return len(seen) <= 2

    kernel = program.kernel("copy")
    tuning = kernel.tune(1, 4, x, y, search=libcp.Search(check=only_the_unmodified_runs, **ONE_CHOICE))
    assert states(tuning) == ["timed", "wrong"]
    assert seen == [(None, x.tolist())] * 3
    assert "Timed alone" in tuning.verdict.text
    with pytest.raises(ZeroDivisionError):
        kernel.tune(1, 4, x, y, search=libcp.Search(check=lambda _: 1 / 0))
    with pytest.raises(libcp.InvalidArgument, match="no effect"):
        kernel.tune(1, 4, x, y, search=libcp.Search(check=bool, tolerance=0.1))
    assert not y.any()


def test_floats_that_vary_are_tuned(program):
    # The counter stands for the order of a GPU's atomics, so its address is hidden from the tuner.
    counter, y = numpy.zeros(1, numpy.int32), numpy.zeros(1, numpy.float32)
    launch = 1, 1, numpy.float64(counter.ctypes.data), y
    kernel = program.kernel("blur")
    assert set(states(kernel.tune(*launch, search=libcp.Search(**ONE_CHOICE)))) <= {"timed", "duplicate"}
    with pytest.raises(libcp.InvalidArgument, match="different outputs"):
        kernel.tune(*launch, search=libcp.Search(tolerance=1e-9, **ONE_CHOICE))
    assert not y.any()


class Model:
    """A runner on which streaming x saves a fifth, but only with a warm cache."""

    def __init__(self):
        self.loaded, self.count = {}, 0

    def load(self, codes):
        for code in codes:
            self.count += 1
            code.handle, self.loaded[self.count] = self.count, code.rules[0].decode()

    def time(self, handle, cold):
        return 0.8 if "0=stream" in self.loaded[handle] and not cold else 1

    def unload(self, handle):
        del self.loaded[handle]


def tune_model(program, model, search, among_neighbours):
    kernel = _tune_api.cp_tune_kernel_t(name="copy", program=program.handle, min_blocks=8, max_blocks=8)
    return _search.tune_work(program.devices[0], [kernel], model, search, among_neighbours, str).tuning


@pytest.mark.parametrize(("neighbours", "repeatable"), [(True, False), (False, True), (False, False)])
def test_a_gain_from_a_warm_cache_counts_only_where_that_is_real(program, neighbours, repeatable):
    model, lines = Model(), []
    tuning = tune_model(
        program, model, libcp.Search(repeatable=repeatable, progress=lines.append), neighbours
    )
    real = neighbours or repeatable
    assert tuning.policies == (["copy:0=stream for 8 blocks"] if real else [])
    assert tuning.speedup == pytest.approx(1.25 if real else 1)
    assert tuning.verdict.gain == pytest.approx((1.25, 1.25, 1.25))
    assert tuning.verdict.cold == (None if real else (1, 1, 1))
    assert (tuning.verdict.proved, tuning.verdict.among_neighbours) == (real, neighbours)
    assert lines[0].startswith("screening")
    assert not model.loaded


def test_ctrl_c_unloads_everything(program):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.

    def interrupt(_handle, _cold):
        signal.raise_signal(signal.SIGINT)
        return 1

    model = Model()
    model.time = interrupt
    with pytest.raises(KeyboardInterrupt):
        tune_model(program, model, libcp.Search(), True)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert model.count == 2  # The reference, and the default that was being timed.
    assert not model.loaded
