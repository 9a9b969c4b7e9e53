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


def test_tunes_a_step_and_leaves_its_state():
    total, x = torch.zeros(1 << 20, device="cuda"), torch.ones(1 << 20, device="cuda")
    step = torch.compile(lambda: total.add_(x) * 2)
    (tuning,) = libcp.torch.tune(step, mutates=[total], search=QUICK).kernels.values()
    assert sum(one.state == "timed" for one in tuning.candidates) > 3
    assert not total.any()
