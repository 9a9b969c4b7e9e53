"""Policies under torch.compile, on an NVIDIA GPU. The profiler tells which code ran."""

import os
import subprocess
import sys

import libcp
import libcp.torch
import libcp.triton
import pytest
import torch
import triton
import triton.language as tl
from torch._inductor.async_compile import AsyncCompile

# A policy for a range of sizes is in a copy of the kernel, which has another name.
STREAM = "stream for ..1000000 blocks"


def traced(work):
    """The work's result, and how many launches ran with STREAM."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = work()
        torch.cuda.synchronize()
    return result, sum("cp_blocks" in event.name for event in profile.events())


def policies(text):
    return libcp.torch.Policies(libcp.PolicyFile("test.policy", text))


@pytest.fixture(autouse=True)
def _fresh():
    torch.compiler.reset()


@pytest.mark.parametrize("static", [True, False])
def test_a_policy_file(static):
    options = {"use_static_cuda_launcher": static, "coordinate_descent_tuning": static}
    compiled = torch.compile((lambda x: x.sin() * 2) if static else (lambda x: x.cos() * 2), options=options)
    x = torch.randn(1 << 16, device="cuda")
    with policies(f"triton_*:in_ptr0={STREAM}\nabsent:0=keep\n") as applied:
        got, changed = traced(lambda: compiled(x))
    want, later = traced(lambda: compiled(x))
    assert (changed, later) == (1, 0)
    assert torch.equal(got, want)
    (report,) = applied.reports.values()
    assert {(one.operand, one.outcome) for one in report.accesses} == {("0", "applied")}
    assert applied.unmatched() == ["absent:0=keep"]


def test_a_warm_cache_and_compile_workers(tmp_path):
    """Neither process compiles the kernel itself, so neither has switched to PyTorch's ptxas."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("TRITON_", "TORCHINDUCTOR_"))}
    environment["TORCHINDUCTOR_CACHE_DIR"] = str(tmp_path)
    subprocess.run([sys.executable, __file__, "cold"], env=environment, check=True)
    subprocess.run([sys.executable, __file__, "warm"], env=environment, check=True)


def in_a_fresh_process(cache):
    if cache == "cold":
        AsyncCompile.wait_pool_ready()  # Until then, Inductor would compile in this process.
    compiled, x = torch.compile(lambda x: (x.sin() * 2).sum(1)), torch.randn(512, 4096, device="cuda")
    want = compiled(x)
    with policies("*:in_ptr0=stream") as applied:
        assert torch.equal(compiled(x), want)
    assert applied.unmatched() == []
    assert "TRITON_PTXAS_PATH" not in os.environ


def test_kernels_that_share_a_name():
    multiply = torch.compile(lambda a, b: a * b, dynamic=False)
    small, large = torch.randn(1024, device="cuda"), torch.randn(16, 1024, device="cuda")
    codes = {}
    with libcp._inductor.substituting(lambda kernel, _blocks: codes.setdefault(kernel.code)):
        multiply(small, small + 1), multiply(large, small)
    first, second = codes
    assert first.name == second.name
    with policies(f"{second.label}:in_ptr0={STREAM}"):
        assert [traced(lambda x=x: multiply(x, small + 1))[1] for x in (small, large)] == [0, 1]


def test_recorded_graphs_follow_the_policies():
    compiled = torch.compile(lambda x: x.tanh() + 1, mode="reduce-overhead")

    def changed_in_a_replay():
        for _ in range(3):
            assert compiled(torch.zeros(1024, device="cuda")).sum() == 1024
        return traced(lambda: compiled(torch.zeros(1024, device="cuda")))[1]

    assert changed_in_a_replay() == 0
    with policies(f"*:in_ptr0={STREAM}"):
        assert changed_in_a_replay() == 1
    assert changed_in_a_replay() == 0
    manager = torch._inductor.cudagraph_trees.get_manager(0)
    assert len(list(manager.get_roots())) == 2
    x = torch.zeros(1024, device="cuda")
    assert libcp.torch.tune(
        lambda: compiled(x), search=libcp.Search(choices=["stream"], max_seconds=0.1)
    ).kernels
    assert changed_in_a_replay() == 0


def test_generate_of_transformers():
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=256, **sizes)).cuda().eval()
    prompt = torch.arange(3, 11, device="cuda")[None]

    def generate():
        return model.generate(
            prompt, min_new_tokens=6, max_new_tokens=6, cache_implementation="static"
        ).tolist()

    want = generate()
    with policies(f"triton_*:in_ptr0={STREAM}"):
        got, changed = traced(generate)
    assert changed > 0
    assert traced(generate) == (want, 0) == (got, 0)


@libcp.triton.policies(x=STREAM)
@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 1024)], key=["n"])
@triton.jit
def double(x, bias, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    total = tl.load(x + at, at < n) * 2
    if bias is not None:
        total += tl.load(bias + at, at < n)
    tl.store(y + at, total, at < n)


def call(x, wrap=lambda kernel: kernel):
    y = torch.empty_like(x)
    wrap(double)[lambda meta: (4096 // meta["BLOCK"],)](x + 1, None, y, 4096)
    return y + 1


@torch.library.triton_op("libcp_test::double", mutates_args=())
def operator(x: torch.Tensor) -> torch.Tensor:
    return call(x, torch.library.wrap_triton)


class Module(torch.nn.Module):
    def forward(self, x):
        return call(x)


WAYS = {
    "plain": lambda _: call,
    "fullgraph": lambda _: torch.compile(call, fullgraph=True),
    "triton_op": lambda _: operator,
    "compiled triton_op": lambda _: torch.compile(lambda x: operator(x), fullgraph=True),
    "export": lambda x: torch.export.export(Module(), (x,), strict=True).module(),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_decorated_kernel_keeps_its_policies(way):
    x = torch.randn(4096, device="cuda")
    function = WAYS[way](x)
    function(x)
    result, changed = traced(lambda: function(x))
    assert changed == 1
    assert torch.equal(result, (x + 1) * 2 + 1)


def test_variants_of_a_kernel_in_one_graph():
    plain = double.plain

    def both(x):
        y, z = torch.empty_like(x), torch.empty_like(x)
        plain[(16,)](x, None, y, 4096)
        double[(16,)](x, None, z, 4096)
        return y, z

    compiled, x = torch.compile(both, fullgraph=True), torch.randn(4096, device="cuda")
    compiled(x)
    assert traced(lambda: compiled(x))[1] == 1


if __name__ == "__main__":
    in_a_fresh_process(sys.argv[1])
