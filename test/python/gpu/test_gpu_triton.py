"""Triton's and torch.compile's kernels, run on an NVIDIA GPU."""

import runpy
from pathlib import Path

import libcp
import libcp.torch
import libcp.triton
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

QUICK = libcp.Search(choices=["stream"])


@triton.jit
def accumulate(x, y, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(y + at) + tl.load(x + at))


@triton.jit
def copy_tile(source, target):
    target.store([0, 0], source.load([0, 0]))


@triton.jit
def bump_row(rows):
    at = tl.load(rows).to(tl.pointer_type(tl.float32)) + tl.arange(0, 128)
    tl.store(at, tl.load(at) + 1)


def launched_functions(work):
    """The CUfunction of each launch through Inductor's kernels."""
    seen = []
    plain = libcp.torch._plain_run

    def spy(tuner, *args, **kwargs):
        result = plain(tuner, *args, **kwargs)
        scope = tuner.launchers[0].__globals__
        seen.append(scope["function"] if "bin" in scope else scope["runner"].__self__.function)
        return result

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(libcp.torch, "_plain_run", spy)
        return work(), seen


def test_example():
    runpy.run_path(str(Path(__file__).parents[3] / "examples/triton/scale_rows.py"), run_name="__main__")


def test_tunes_under_the_autotuner_and_leaves_the_tensors():
    configs = [triton.Config({"BLOCK": size}) for size in (256, 1024)]
    kernel = triton.autotune(configs, key=[], restore_value=["y"])(accumulate)
    x, y = torch.ones(1 << 22, device="cuda"), torch.zeros(1 << 22, device="cuda")

    def grid(meta):
        return (x.numel() // meta["BLOCK"],)

    tuned = libcp.triton.tune(kernel, grid, x, y, search=QUICK)
    assert [one.state for one in tuned.tuning.candidates] == ["timed"] * 4
    assert not y.any()
    tuned[grid](x, y)
    assert torch.equal(x, y)


def test_tunes_what_is_written_through_a_table():
    row = torch.zeros(128, device="cuda")
    rows = torch.tensor([row.data_ptr()], device="cuda")
    with pytest.raises(libcp.InvalidArgument, match="mutates"):
        libcp.triton.tune(bump_row, (1,), rows)
    assert not row.any()
    assert (
        "rows+0[]=stream" in libcp.triton.tune(bump_row, (1,), rows, mutates=[row], search=QUICK).tuning.table
    )
    assert not row.any()


def test_tensor_descriptors():
    x, y = torch.randn(64, 64, device="cuda"), torch.zeros(64, 64, device="cuda")
    tiles = [TensorDescriptor.from_tensor(tensor, [64, 64]) for tensor in (x, y)]
    compiled = libcp.triton.policies(target="stream")(copy_tile)[(1,)](*tiles)
    assert {(one.kind, one.outcome) for one in compiled.report.accesses} == {("store", "applied")}
    assert torch.equal(x, y)


def test_torch_compile_keeps_a_kernels_policies():
    kernel = libcp.triton.policies(x="bypass_l2")(accumulate)

    def call(x, y):
        kernel[(1,)](x + 1, y, 256)

    # Only a launch that applies the policy can refuse it.
    with pytest.raises(libcp.Unsupported, match="bypass_l2"):
        torch.compile(call)(torch.ones(256, device="cuda"), torch.ones(256, device="cuda"))


@pytest.mark.parametrize("static", [True, False])
def test_policy_file_for_inductor(tmp_path, static):
    torch.compiler.reset()
    file = tmp_path / "model.policy"
    file.write_text("triton_*:in_ptr0=stream\nabsent:0=keep\n")
    options = {"use_static_cuda_launcher": static}
    compiled = torch.compile((lambda x: x.sin() * 2) if static else (lambda x: x.cos() * 2), options=options)
    x = torch.randn(1 << 16, device="cuda")
    with libcp.torch.Policies(libcp.PolicyFile("empty", "")):
        want, plain = launched_functions(lambda: compiled(x))
    with libcp.torch.Policies(file) as policies:
        got, changed = launched_functions(lambda: compiled(x))
    assert torch.equal(got, want)
    assert changed != plain == launched_functions(lambda: compiled(x))[1]
    (report,) = policies.reports.values()
    assert {(one.operand, one.outcome) for one in report.accesses} == {("0", "applied")}
    assert policies.unmatched() == ["absent:0=keep"]


def test_tunes_a_step_and_leaves_its_state():
    total, x = torch.zeros(1 << 20, device="cuda"), torch.ones(1 << 20, device="cuda")
    step = torch.compile(lambda: total.add_(x) * 2)
    (tuning,) = libcp.torch.tune(step, mutates=[total], search=QUICK).kernels.values()
    assert sum(one.state == "timed" for one in tuning.candidates) > 3
    assert not total.any()


def test_refuses_once_graphs_are_recorded():
    compiled = torch.compile(lambda x: x.tanh() + 1, mode="reduce-overhead")
    with libcp.torch.Policies(libcp.PolicyFile("all", "*:in_ptr0=stream")) as policies:
        for _ in range(3):
            assert compiled(torch.zeros(1024, device="cuda")).sum() == 1024
    assert policies.unmatched() == []
    with pytest.raises(libcp.Unsupported, match="CUDA graphs"):
        policies.enable()
    torch.compiler.reset()
