"""Tunes a torch.compile'd decode step of a Llama-shaped transformer with random weights, on a GPU."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import libcp.torch
import torch
import triton
from torch.nn import functional

WIDTH, HIDDEN, HEADS, VOCABULARY = 2048, 8192, 16, 32000
ROUNDS = 15


def random(*shape: int) -> Any:
    return torch.randn(*shape, device="cuda", dtype=torch.bfloat16) * shape[-1] ** -0.5


def norm(x: Any) -> Any:
    return functional.rms_norm(x, (WIDTH,))


def layer(x: Any, position: Any, weights: list[Any], keys: Any, values: Any) -> Any:
    qkv, out, gate, up, down = weights
    q, k, v = functional.linear(norm(x), qkv).view(-1, 3, HEADS, 1, WIDTH // HEADS).unbind(1)
    keys[:, :, position], values[:, :, position] = k, v
    scores = (q @ keys.transpose(2, 3)) * (WIDTH // HEADS) ** -0.5
    scores = scores.masked_fill(torch.arange(keys.shape[2], device=x.device) > position, -torch.inf)
    x = x + functional.linear((scores.softmax(-1) @ values).view(-1, WIDTH), out)
    h = norm(x)
    return x + functional.linear(functional.silu(functional.linear(h, gate)) * functional.linear(h, up), down)


def make_step(layers: int, batch: int, context: int) -> tuple[Callable[[], Any], list[Any]]:
    shapes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (HIDDEN, WIDTH), (HIDDEN, WIDTH), (WIDTH, HIDDEN)]
    weights = [[random(*shape) for shape in shapes] for _ in range(layers)]
    caches = [random(batch, HEADS, context, WIDTH // HEADS) for _ in range(2 * layers)]
    embedding = random(VOCABULARY, WIDTH)
    tokens = torch.randint(VOCABULARY, (batch,), device="cuda")
    position = torch.tensor([context - 1], device="cuda")

    # With this option Inductor writes a batch of one's matrix products itself, instead of calling cuBLAS.
    options = {"coordinate_descent_tuning": True}
    block = torch.compile(layer, fullgraph=True, options=options)
    head = torch.compile(lambda x: functional.linear(norm(x), embedding), fullgraph=True, options=options)

    def step() -> Any:
        x = embedding[tokens]
        for index, own in enumerate(weights):
            x = block(x, position, own, caches[2 * index], caches[2 * index + 1])
        return head(x)

    return step, caches


def captured(step: Callable[[], Any]) -> tuple[Any, Any]:
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = step()
    return graph, logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=8)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--context", type=int, default=2048)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    step, caches = make_step(options.layers, options.batch, options.context)
    graphs = [captured(step)]

    start = time.perf_counter()
    search = libcp.Search(min_gain=0.003, max_seconds=2, repeatable=True)
    tuning = libcp.torch.tune(step, mutates=caches, search=search)
    print(f"Tuned in {time.perf_counter() - start:.0f} s.")
    print(tuning.policy_file.text)
    with libcp.torch.Policies(tuning.policy_file):
        graphs.append(captured(step))

    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for (graph, _), samples in zip(graphs, times, strict=True):
            samples.append(triton.testing.do_bench(graph.replay, rep=30, return_mode="median") * 1e3)
    if not torch.equal(graphs[0][1], graphs[1][1]):
        sys.exit("the logits differ")
    plain, tuned = map(statistics.median, times)
    ratios = [a / b for a, b in zip(*times, strict=True)]
    print(f"{torch.cuda.get_device_name()}: the logits are bit-identical.")
    print(f"plain {plain:.1f} us, tuned {tuned:.1f} us: {plain / tuned:.3f}x", end=" ")
    print(f"({min(ratios):.3f}x to {max(ratios):.3f}x in {ROUNDS} rounds)")


if __name__ == "__main__":
    main()
