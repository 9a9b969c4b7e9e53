"""Tuning leaves PyTorch's modules, optimisers, caches and random generators as they were."""

import copy
import types

import libcp
import libcp.torch
import libcp.triton
import pytest
import torch
import triton
import triton.language as tl

QUICK = libcp.Search(choices=["stream"], max_seconds=0.1)


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


@pytest.mark.parametrize("named", [True, False])
def test_a_modules_statistics(named):
    norm, x = torch.nn.BatchNorm1d(256).cuda().train(), torch.randn(512, 256, device="cuda") + 5
    before, compiled = copy.deepcopy(norm.state_dict()), torch.compile(norm)
    assert libcp.torch.tune(lambda: compiled(x), mutates=[norm] if named else (), search=QUICK).kernels
    torch.testing.assert_close(norm.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize("steps", [1, 0])
def test_an_optimisers_state(steps):
    weights = torch.nn.Parameter(torch.zeros(1 << 16, device="cuda"))
    weights.grad = torch.ones_like(weights)
    optimiser = torch.optim.AdamW([weights], capturable=True)
    for _ in range(steps):
        optimiser.step()
    before = copy.deepcopy([weights, optimiser.state_dict()["state"]])
    step = torch.compile(lambda: optimiser.step())
    assert libcp.torch.tune(step, mutates=[weights, optimiser], search=QUICK).kernels
    torch.testing.assert_close([weights, optimiser.state_dict()["state"]], before, rtol=0, atol=0)


def test_a_cache_that_replaces_its_tensors_and_counts_on_the_host():
    first = torch.ones(1024, device="cuda")
    cache = types.SimpleNamespace(layers=[{"keys": first}], calls=0, length=torch.zeros(1))
    double = torch.compile(lambda x: x * 2)

    def step():
        cache.calls += 1
        cache.length += 1
        cache.layers[0]["keys"] = double(cache.layers[0]["keys"])
        return cache.layers[0]["keys"]

    assert libcp.torch.tune(step, mutates=cache, search=QUICK).kernels
    assert cache.layers[0]["keys"] is first
    assert (cache.calls, cache.length.item(), first.sum().item()) == (0, 0, 1024)


def test_random_generators_after_a_refusal():
    x, double = torch.ones(1024, device="cuda"), torch.compile(lambda x: x * 2)
    before, never = [torch.get_rng_state(), torch.cuda.get_rng_state()], libcp.Search(check=lambda _: False)
    with pytest.raises(libcp.InvalidArgument, match="rejects the unmodified run"):
        libcp.torch.tune(lambda: double(x) + torch.rand_like(x) + torch.rand(1).item(), search=never)
    torch.testing.assert_close([torch.get_rng_state(), torch.cuda.get_rng_state()], before)


@triton.jit
def bump_rows(rows):
    at = tl.load(rows + tl.program_id(0)).to(tl.pointer_type(tl.float32)) + tl.arange(0, 128)
    tl.store(at, tl.load(at) + 1)


def tune_with_triton(table, mutates):
    libcp.triton.tune(bump_rows, (2,), table, mutates=mutates, search=QUICK)


def tune_with_libcp(table, mutates):
    source = "__global__ void bump(float** rows) { rows[blockIdx.x][threadIdx.x] += 1; }"
    libcp.build(source).kernel("bump").tune(2, 128, table, mutates=mutates, search=QUICK)


@pytest.mark.parametrize("tune", [tune_with_triton, tune_with_libcp])
def test_a_module_that_is_written_through_a_table(tune):
    norm = torch.nn.BatchNorm1d(128).cuda()
    table = torch.tensor([norm.running_mean.data_ptr(), norm.bias.data_ptr()], device="cuda")
    with pytest.raises(libcp.InvalidArgument, match="add that array"):
        tune(table, [norm.bias])
    tune(table, [norm])
    assert not norm.running_mean.any()
    assert not norm.bias.any()
