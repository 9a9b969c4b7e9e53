"""What libcp.triton.tune and libcp.torch.tune can tune, and what they say. Nothing depends on a timing."""

import dataclasses

import libcp
import libcp.torch
import libcp.triton
import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

QUICK = libcp.Search(choices=["stream"], max_seconds=0.1)


def states(tuning):
    return {one.state for one in tuning.candidates} - {"duplicate"}


@triton.jit
def split_sum(w, y, K: tl.constexpr, BLOCK: tl.constexpr):
    row, at = tl.program_id(1), tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(y + row, tl.sum(tl.load(w + row * K + at)))


@triton.jit
def copy_tile(source, target):
    target.store([0, 0], source.load([0, 0]))


@triton.jit
def double(x, y, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at))


def test_float_atomics_in_a_kernel():
    w, y = torch.randn(4096, 4096, device="cuda"), torch.zeros(4096, device="cuda")
    launch = split_sum, (8, 4096), w, y, 4096, 512
    assert states(libcp.triton.tune(*launch, search=QUICK).tuning) == {"timed"}
    with pytest.raises(libcp.InvalidArgument, match="different outputs"):
        libcp.triton.tune(*launch, search=dataclasses.replace(QUICK, tolerance=1e-12))
    assert not y.any()


def test_a_store_through_a_descriptor():
    x, y = torch.randn(64, 64, device="cuda"), torch.zeros(64, 64, device="cuda")
    tiles = [TensorDescriptor.from_tensor(tensor, [64, 64]) for tensor in (x, y)]
    assert "target+0=stream" in libcp.triton.tune(copy_tile, (1,), *tiles, search=QUICK).tuning.table
    assert not y.any()


def test_a_kernel_among_its_neighbours():
    x, y, total = (torch.zeros(1 << 16, device="cuda") for _ in range(3))
    launch = double, (64,), x, y, 1024

    def layer(kernel):
        x.add_(1)
        kernel[(64,)](x, y, 1024)
        total.add_(y)

    tuning = libcp.triton.tune(*launch, search=QUICK, within=layer).tuning
    assert (tuning.verdict.among_neighbours, states(tuning)) == (True, {"timed"})
    assert not torch.cat([x, y, total]).any()
    assert "Timed alone" in libcp.triton.tune(*launch, search=QUICK).tuning.verdict.text
    with pytest.raises(libcp.InvalidArgument, match="must launch the kernel"):
        libcp.triton.tune(*launch, within=lambda _kernel: None)


@pytest.mark.parametrize("varies_by", ["atomics", "dropout"])
def test_a_step_whose_results_vary(varies_by):
    w, rows = torch.randn(4096, 1024, device="cuda"), torch.randint(64, (4096,), device="cuda")
    scatter = torch.compile(lambda: torch.zeros(64, 1024, device="cuda").index_add_(0, rows, w))
    dropout = torch.compile(lambda: torch.nn.functional.dropout(w, 0.1) + 1)
    tuning = libcp.torch.tune(scatter if varies_by == "atomics" else dropout, search=QUICK)
    assert set().union(*map(states, tuning.kernels.values())) == {"timed"}


def test_a_step_that_fits_in_no_graph():
    x, triple, lines = torch.ones(1 << 20, device="cuda"), torch.compile(lambda x: x * 3), []
    search = dataclasses.replace(QUICK, progress=lines.append)
    (tuning,) = libcp.torch.tune(lambda: triple(x) + x[0].item(), search=search).kernels.values()
    assert states(tuning) == {"timed"}
    assert "fits in no CUDA graph" in lines[1]


def test_a_step_tells_its_reach_passes_over_small_kernels_and_frees_what_it_took():
    product, lines = torch.compile(lambda a, b: a * b, dynamic=False), []
    small, big = torch.randn(1024, device="cuda"), torch.randn(32, 6 << 20, device="cuda")

    def step():
        return product(small, small), product(big, big[0])[:, :8]

    step()
    torch.cuda.empty_cache()
    before = torch.cuda.memory_reserved()
    tuning = libcp.torch.tune(step, search=dataclasses.replace(QUICK, progress=lines.append))
    assert torch.cuda.memory_reserved() <= before
    assert lines[0].startswith("Policies can reach 100% of the step")
    (name, passed_over), (label, searched) = tuning.kernels.items()
    assert label.startswith(f"{name}.")  # Inductor gave both kernels one name.
    assert not passed_over.candidates
    assert all(line.startswith(f"{label}:") for one in searched.candidates for line in one.policies)
    assert "Too small to matter: 1 kernel" in tuning.verdict.text
