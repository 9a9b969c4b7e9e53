"""PyTorch without a GPU. Its tracers and launchers run over a driver that notes what they would launch."""

import contextlib
import copy
import pickle
import runpy
import shutil
from pathlib import Path

import libcp
import libcp.torch
import libcp.triton
import pytest
import torch
import triton
import triton.language as tl
from libcp import _inductor
from no_gpu import driver
from torch._inductor.codegen.wrapper import user_defined_triton_kernel_transitive_closure_source_code
from torch._inductor.runtime import triton_helpers, triton_heuristics
from triton.runtime.interpreter import InterpretedFunction

# A kernel's file, as Inductor writes it.
MODULE = """
import triton
import triton.language as tl
from torch._inductor.runtime import triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties

@triton_heuristics.pointwise(
    size_hints={{"x": 4096}},
    filename=__file__,
    triton_meta={{
        "signature": {{"in_ptr0": "*fp32", "out_ptr0": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"}},
        "device": DeviceProperties(type="cuda", index=0, multi_processor_count=132, cc=90, warp_size=32),
        "constants": {{}},
        "configs": [{{}}],
    }},
    inductor_meta={{"grid_type": "Grid1D", "kernel_name": "scale", "mutated_arg_names": []}},
)
@triton.jit
{source}
"""


@triton.jit
def scale(in_ptr0, out_ptr0, xnumel, XBLOCK: tl.constexpr):
    at = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)
    tl.store(out_ptr0 + at, tl.load(in_ptr0 + at, at < xnumel) * 2, at < xnumel)


class StaticLauncher:
    """In place of PyTorch's compiled ones."""

    def __init__(self, function, *_layout):
        self.function = function

    def __call__(self, *_launch):
        driver.launch(self.function)

    @staticmethod
    def _load_kernel(path, name, _shared, _device):
        loaded = (driver.load(name, Path(path).read_bytes()), 32, 0)
        return loaded if torch.__version__ < "2.13" else (None, *loaded)

    @staticmethod
    def _launch_kernel(function, *_launch):
        driver.launch(function)


@pytest.fixture(autouse=True)
def _no_gpu(monkeypatch):
    for name in ("_StaticCudaLauncher", "_FastCudaLauncher"):
        monkeypatch.setattr(torch._C, name, StaticLauncher, raising=False)
    monkeypatch.setattr(triton_helpers, "set_driver_to_gpu", lambda: None)
    monkeypatch.setattr(torch._dynamo.device_interface, "DeviceGuard", lambda *_: contextlib.nullcontext())
    monkeypatch.setattr(torch.utils._triton, "has_triton", lambda **_: True)
    # The autotuner then takes the smallest block.
    monkeypatch.setattr(
        triton_heuristics.CachingAutotuner,
        "bench",
        lambda _, launcher, *a, **k: launcher.config.kwargs["XBLOCK"],
    )


@pytest.fixture(params=["static", "triton"])
def make_tuner(request, tmp_path):
    """Makes Inductor's object for a kernel, with either of its launchers."""

    def make(source=scale.src):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.py"
        path.write_text(MODULE.format(source=source))
        return runpy.run_path(str(path))["scale"]

    with torch._inductor.config.patch(use_static_triton_launcher=request.param == "static"):
        yield make


def launched(tuner, count=4096):
    """Inductor takes a quicker way from the second launch on."""
    first, *later = driver.launches_of(lambda: [tuner.run(0, 0, count, stream=0) for _ in range(3)])
    assert later == [first] * 2
    return first


def policies(text):
    return libcp.torch.Policies(libcp.PolicyFile("test.policy", text))


def test_a_file_holds_within_its_with(make_tuner):
    tuner = make_tuner()
    with policies("sc*:in_ptr0=stream\nabsent:0=keep\n") as outer:
        changed = launched(tuner)
        with policies("absent:0=keep") as inner:
            plain = launched(tuner)
        assert launched(tuner) == changed != plain
    assert launched(tuner) == plain
    assert {(one.operand, one.outcome) for one in outer.reports["scale"].accesses} == {("0", "applied")}
    assert outer.unmatched() == inner.unmatched() == ["absent:0=keep"]


def test_a_launch_runs_the_code_for_its_size(make_tuner):
    tuner = make_tuner()
    with policies("scale:in_ptr0=stream for 1000.. blocks\nscale:out_ptr0=keep") as applied:
        assert launched(tuner).symbol == "scale"
        assert applied.unmatched() == ["scale:in_ptr0=stream for 1000.. blocks"]
        assert launched(tuner, 1 << 24).symbol != "scale"
    assert applied.unmatched() == []


def test_a_label_tells_kernels_of_one_name_apart(make_tuner):
    sources = [scale.src, scale.src.replace("* 2", "* 3")]
    tuners, labels = list(map(make_tuner, sources)), {}
    with _inductor.substituting(lambda kernel, _blocks: labels.setdefault(kernel.code.label)):
        plain = list(map(launched, tuners))
    _, second = labels
    with policies(f"{second}:in_ptr0=stream") as applied:
        assert [launched(tuner) == before for tuner, before in zip(tuners, plain, strict=True)] == [
            True,
            False,
        ]
    assert {key: len(report.accesses) > 0 for key, report in applied.reports.items()} == {
        "scale": False,
        second: True,
    }
    with policies(f"{second}:in_ptr0=stream") as anew:
        launched(make_tuner(sources[1]))
    assert anew.unmatched() == []


def from_a_worker(make_tuner):
    """As it comes from a compile worker or Inductor's cache: with no Python function, and nothing loaded."""
    compiled = make_tuner()
    compiled.precompile(warm_cache_only=True)
    compiled.prepare_for_pickle()
    tuner = pickle.loads(pickle.dumps(compiled))
    tuner.precompile(reload_kernel=make_tuner)
    return tuner


def test_a_kernel_from_another_process(make_tuner, monkeypatch, tmp_path_factory):
    cache = tmp_path_factory.mktemp("triton")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(cache))
    first, second = from_a_worker(make_tuner), from_a_worker(make_tuner)
    with policies("scale:in_ptr0=stream"):
        changed = launched(first)
        shutil.rmtree(cache)
        assert launched(second).cubin[:32] == changed.cubin[:32]
        again = launched(second)
    assert launched(first) != changed
    assert launched(second) != again


def test_inductor_keeps_a_decorated_kernels_policies(make_tuner):
    source = user_defined_triton_kernel_transitive_closure_source_code(
        libcp.triton.policies(in_ptr0="stream")(scale)
    )
    tuner = make_tuner(source)
    changed = launched(tuner)
    assert changed not in driver.launches_of(lambda: _inductor._plain_run(tuner, 0, 0, 4096, stream=0))
    with _inductor.substituting(lambda _kernel, _blocks: None):
        assert launched(tuner) == changed
    with policies("scale:out_ptr0=keep") as applied:
        assert launched(tuner) != changed
    assert {one.operand for one in applied.reports["scale"].accesses} == {"0", "1"}
    with pytest.raises(libcp.Unsupported, match="AOTInductor"):
        tuner.save_gpu_kernel(0, tuner.launchers[0])


streaming = libcp.triton.policies(in_ptr0="stream")(scale)


@triton.jit
def caller(in_ptr0, out_ptr0, xnumel, XBLOCK: tl.constexpr):
    streaming(in_ptr0, out_ptr0, xnumel, XBLOCK)


def test_inductor_neither_merges_nor_inlines_a_decorated_kernel(make_tuner):
    assert streaming.fn is not scale.fn  # Inductor tells kernels apart by this.
    source = caller.src.replace("def caller", "def scale") + "@triton.jit\n"
    tuner = make_tuner(source + streaming.src.replace("def scale", "def streaming"))
    with pytest.raises(libcp.Unsupported, match="would lose its policies"):
        launched(tuner)


def test_tritons_interpreter_is_left_alone(make_tuner, monkeypatch):
    tuner = make_tuner()
    tuner.fn = InterpretedFunction(scale.fn)
    monkeypatch.setattr(_inductor, "_plain_run", lambda *_, **__: "ran")
    assert tuner.run(0, 0, 4096, stream=0) == "ran"


def traced_by_dynamo(call, x):
    return torch.compile(call, fullgraph=True, backend="aot_eager")(x)


def exported(call, x):
    module = type("Module", (torch.nn.Module,), {"forward": lambda _, x: call(x)})
    return torch.export.export(module(), (x,), strict=True).module()(x)


def as_triton_op(call, x):
    @torch.library.triton_op("libcp_test::scale", mutates_args=())
    def operator(x: torch.Tensor) -> torch.Tensor:
        return call(x, torch.library.wrap_triton)

    return traced_by_dynamo(operator, x)


@pytest.mark.parametrize("trace", [traced_by_dynamo, exported, as_triton_op])
@pytest.mark.parametrize(
    "layer",
    [triton.autotune([triton.Config({"XBLOCK": 256})], key=[]), triton.heuristics({"XBLOCK": lambda _: 256})],
)
def test_a_decorated_kernel_is_traced_whole(trace, layer):
    plain = layer(scale)
    if trace is as_triton_op and isinstance(plain, triton.runtime.Heuristics):
        plain = triton.autotune([triton.Config({})], key=[])(plain)  # wrap_triton takes no bare heuristics.
    kernel = libcp.triton.policies(in_ptr0="stream")(plain)

    def call(x, wrap=lambda kernel: kernel):
        y = torch.empty_like(x)
        wrap(kernel)[(16,)](x, y, 4096)
        return y

    x = torch.ones(4096)
    torch.compiler.reset()
    assert driver.launches_of(lambda: trace(call, x)) == driver.launches_of(lambda: call(x))
    assert driver.launched[-1].cubin != scale.warmup(x, x, 4096, 256, grid=(16,)).kernel


def test_a_file_is_read_as_it_was_saved(make_tuner, tmp_path):
    path = tmp_path / "saved.policy"
    path.write_bytes(b"\xef\xbb\xbfversion 1\r\n\r\n  scale : in_ptr0 = STREAM  # why\r\n")
    with libcp.torch.Policies(path) as applied:
        launched(make_tuner())
    assert applied.unmatched() == []
    with pytest.raises(TypeError, match="cannot pickle or copy"):
        copy.copy(applied)
    with pytest.raises(libcp.InvalidPolicy, match=r"test\.policy:2.*straem"):
        policies("\nother:0=straem")


def test_a_newer_release_is_tried_and_an_older_one_refused(monkeypatch):
    def decide(version):
        monkeypatch.setattr(torch, "__version__", version)
        _inductor.require_usable.__wrapped__()

    decide("3.0.0")
    with pytest.raises(libcp.Unsupported, match=r"needs PyTorch 2\.11 or later"):
        decide("2.9.1")
    monkeypatch.delattr(triton_heuristics.CachingAutotuner, "precompile")
    with pytest.raises(libcp.Unsupported, match=r"self-check fails with PyTorch 3\.0\.0: .*precompile"):
        decide("3.0.0")


def test_a_launch_that_goes_past_libcp_is_noticed(make_tuner, monkeypatch):
    monkeypatch.setattr(_inductor, "_plain_run", lambda *_, **__: None)
    with policies("scale:in_ptr0=stream"), pytest.raises(libcp.Unsupported, match="ran without its policies"):
        launched(make_tuner())


def test_tensors_in_a_launch(monkeypatch):
    source = "__global__ void add(const float* x, float* y) { y[threadIdx.x] += x[threadIdx.x]; }"
    add = libcp.build(source, next(one for one in libcp.devices() if one.adapter == "host")).kernel(
        "add", "float32*, float32*"
    )
    x, y = torch.arange(8.0), torch.zeros(2, 2)
    add.launch(1, 4, x, y)
    for wrong, cause in [
        (y.T, "contiguous"),
        (y.int(), "not int32"),
        (y._neg_view(), "negated"),
        (y.to_sparse(), "contiguous"),
        (y.to("meta"), "is on meta"),
    ]:
        with pytest.raises(libcp.InvalidArgument, match=cause):
            add.launch(1, 4, x, wrong)
    monkeypatch.delattr(libcp._arguments, "view_of")  # The compiled code now reads them by itself.
    add.launch(1, 4, x[4:], y)
    assert y.tolist() == [[4, 6], [8, 10]]
