"""libcp.torch.tune and libcp.triton.tune without a GPU: real compilers, over simulated graphs and clocks."""

import contextlib
import dataclasses
import types

import libcp
import libcp.torch
import libcp.triton
import pytest
import torch
import triton
import triton.language as tl
from libcp import _inductor, _torch_outputs, _torch_tuning, _triton_internals, _triton_trials, _triton_tuning
from no_gpu import driver

ONE_CHOICE = {"choices": ["load.stream"]}


@triton.jit
def double(x, y, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at))


class Gpu:
    """A launch takes 1 ms, and 0.8 ms with any code but that which was launched first."""

    def __init__(self):
        self.clock, self.plain, self.capturing, self.last = 0, None, None, None
        self.loaded, self.unloaded = set(), set()

    def load(self, symbol, cubin, _shared_bytes):
        self.loaded.add(function := driver.load(symbol, cubin))
        return function

    def launch(self, function):
        assert function not in self.unloaded
        if self.capturing is not None:
            self.capturing.append(function)
            return
        self.last = driver.loaded[function].symbol
        self.plain = self.plain or driver.loaded[function].cubin
        self.clock += 1 if driver.loaded[function].cubin == self.plain else 0.8

    def graph(self):
        functions = []
        return types.SimpleNamespace(
            capture_begin=lambda _pool: setattr(self, "capturing", functions),
            capture_end=lambda: setattr(self, "capturing", None),
            replay=lambda: list(map(self.launch, functions)),
        )

    def event(self, _timed):
        event = types.SimpleNamespace(record=lambda: setattr(event, "at", self.clock))
        event.elapsed_time = lambda end: end.at - event.at
        return event


@pytest.fixture
def gpu(monkeypatch):
    gpu = Gpu()
    idle = "init synchronize Stream graph_pool_handle get_sync_debug_mode set_sync_debug_mode _sleep"
    for name in idle.split():
        monkeypatch.setattr(torch.cuda, name, lambda *_: None)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "stream", contextlib.nullcontext)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", gpu.graph)
    monkeypatch.setattr(torch.cuda, "Event", gpu.event)
    monkeypatch.setattr(driver, "launch", gpu.launch)
    monkeypatch.setattr(_triton_internals, "load_function", gpu.load)
    monkeypatch.setattr(_triton_internals, "unload_function", gpu.unloaded.add)
    monkeypatch.setattr(_triton_trials, "current_device", lambda: libcp.offline_device("sm_90a"))
    monkeypatch.setattr(_triton_trials._Trials, "_flush_cache", lambda _self: None)
    monkeypatch.setattr(_triton_tuning, "tensors_in", lambda _value: [])  # These are on the host.
    return gpu


X = torch.zeros(4096)


@pytest.mark.parametrize("alone", [True, False])
def test_a_kernel_gets_the_rule_for_its_launch_size(gpu, alone):
    def layer(kernel):
        kernel[(4,)](X, X, 1024)
        kernel[(2,)](X, X, 1024)

    double[(4,)](X, X, 1024)
    search = libcp.Search(**ONE_CHOICE)
    tuned = libcp.triton.tune(double, (4,), X, X, 1024, search=search, within=None if alone else layer)
    assert tuned.rules == [f"x=load.stream for {'4' if alone else '2..4'} blocks"]
    assert tuned.tuning.speedup == pytest.approx(1.25)
    assert ("Timed alone" in str(tuned.tuning)) == alone == (tuned.tuning.verdict.cold is not None)
    assert gpu.unloaded == gpu.loaded != set()
    for blocks in (4, 8):
        tuned[(blocks,)](X, X, 1024)
        assert (gpu.last == "double") == (blocks == 8)


@pytest.mark.parametrize("cause", ["a warm cache", "write-backs left to the next kernel"])
def test_a_gain_that_a_layer_would_not_see_is_not_claimed(gpu, monkeypatch, cause):
    state, launch = types.SimpleNamespace(cold=False, owed=0), gpu.launch

    def flush(_trials):
        gpu.clock += 3 + state.owed
        state.cold, state.owed = True, 0

    def launch_and_lose_the_gain(function):
        start = gpu.clock
        launch(function)
        if gpu.capturing is None:
            state.owed = 0 if cause == "a warm cache" else start + 1 - gpu.clock
            if cause == "a warm cache" and state.cold:
                gpu.clock = start + 1
            state.cold = False

    monkeypatch.setattr(_triton_trials._Trials, "_flush_cache", flush)
    monkeypatch.setattr(gpu, "launch", launch_and_lose_the_gain)
    double[(4,)](X, X, 1024)
    tuned = libcp.triton.tune(double, (4,), X, X, 1024, search=libcp.Search(**ONE_CHOICE))
    verdict = tuned.tuning.verdict
    assert (verdict.gain.value, verdict.cold.value) == pytest.approx((1.25, 1))
    assert (tuned.rules, tuned.tuning.speedup) == ([], 1)


@pytest.mark.parametrize("fits_in_a_graph", [True, False])
def test_a_step_is_tuned_by_label_and_share(gpu, monkeypatch, fits_in_a_graph):
    compiled = double[(4,)](X, X, 1024)
    small, large = (
        types.SimpleNamespace(code=_inductor.Code.of(compiled, identity), rules=[])
        for identity in ("0000aaaa", "0000bbbb")
    )
    hooks, lines, state = [], [], types.SimpleNamespace(steps=0)

    def step():
        if gpu.capturing is not None and not fits_in_a_graph:
            raise RuntimeError("no capture, please")
        state.steps += 1
        for kernel, blocks in ((small, 1), (large, 64)):
            driver.launch(hooks[0](kernel, blocks) or compiled.function)

    def event(name, start, time):
        span = types.SimpleNamespace(start=start, elapsed_us=lambda: time)
        on_gpu = torch.autograd.DeviceType.CUDA
        return types.SimpleNamespace(name=name, time_range=span, device_type=on_gpu, is_user_annotation=False)

    events = [event("double", 2, 39), event("gemm", 1, 60), event("double", 0, 1)]
    profile = types.SimpleNamespace(events=lambda: events)
    monkeypatch.setattr(torch.profiler, "profile", lambda **_: contextlib.nullcontext(profile))
    monkeypatch.setattr(
        _inductor, "substituting", lambda choose: contextlib.nullcontext(hooks.append(choose))
    )
    # The simulation is no state of the step's, to be put back.
    monkeypatch.setattr(libcp._saved, "reach", lambda _root, _label: [state])

    search = libcp.Search(check=lambda _: True, progress=lines.append, **ONE_CHOICE)
    tuning = libcp.torch.tune(step, search=search)
    assert lines[0].startswith("Policies can reach 40% of the step")
    assert ("no capture, please" in lines[1]) != fits_in_a_graph
    assert tuning.policy_file.text.endswith("\nsm_90a double.0000bbbb:x=load.stream for 64 blocks\n")
    assert tuning.speedup == pytest.approx(2 / 1.8)
    assert {name: (one.speedup, len(one.candidates)) for name, one in tuning.kernels.items()} == {
        "double": (1, 0),
        "double.0000bbbb": (tuning.speedup, 2),
    }
    assert state.steps == 0


@pytest.mark.parametrize(
    ("kernels", "reachable", "search", "seconds"),
    [
        (400, None, libcp.Search(), 300),
        (400, None, libcp.Search(max_seconds=900), 900),
        (400, None, libcp.Search(exhaustive=True), 0),
        (400, 0.5, libcp.Search(), 0),
        (3, None, libcp.Search(), 0),
    ],
)
def test_many_kernels_of_unknown_share_get_a_time_limit(
    gpu, monkeypatch, kernels, reachable, search, seconds
):
    def stop(_subjects, _step, _saved, _written, search, among_neighbours):
        raise InterruptedError(search.max_seconds)

    subject = types.SimpleNamespace(share=0, code=types.SimpleNamespace(label="double"))
    monkeypatch.setattr(_torch_tuning, "_measure_shares", lambda *_: (kernels * [subject], reachable))
    monkeypatch.setattr(_torch_tuning, "tune_subjects", stop)
    with pytest.raises(InterruptedError, match=f"^{seconds}$"):
        libcp.torch.tune(lambda: None, search=dataclasses.replace(search, check=bool))


def outputs_after(values):
    """Outputs that have learnt from runs that add these values, whether that went well, and such a run."""
    state, values = torch.zeros(4), iter(values)
    outputs = _torch_outputs.Outputs([state], tolerance=0, may_vary=False)

    def run(value):
        outputs.put_back()
        return {"sum": state.add_(value).sum(), "copy": state.view(2, 2).T}

    return outputs, outputs.learn(lambda: run(next(values))), run


def test_outputs_may_vary_as_unmodified_runs_do():
    outputs, learnt, run = outputs_after([1000] * 5)
    assert learnt
    assert [outputs.are_right(run(value)) for value in (1000, 1000.001)] == [True, False]
    outputs, learnt, run = outputs_after([1000, 1000.001] * 3)
    assert learnt
    assert [outputs.are_right(run(value)) for value in (1000.004, 1000.1, torch.nan)] == [True, False, False]


def test_outputs_that_drift_or_jump_are_no_standard():
    assert not outputs_after(1000 + step / 100 for step in range(20))[1]
    assert not outputs_after([1, 2] * 3)[1]
