"""Tunes a model with random weights and default torch.compile. A second process checks the verdict."""

import argparse
import contextlib
import ctypes
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import libcp.torch
import torch

Step = Callable[[], Any]
ROUNDS = 21  # With so many, the quartiles bound the true median with 97% confidence.


def decode(layers: int) -> Step:
    """One token of a model with the layers of Llama-1B."""
    import transformers

    config = transformers.LlamaConfig(
        hidden_size=2048, intermediate_size=8192, num_hidden_layers=layers, num_key_value_heads=8
    )
    with torch.device("cuda"):
        model = torch.compile(transformers.LlamaForCausalLM(config).bfloat16().eval().requires_grad_(False))
        token = torch.randint(config.vocab_size, (8, 1))
    cache = transformers.StaticCache(config=config, max_cache_len=2048)
    cache.early_initialization(8, 8, config.head_dim, torch.bfloat16, token.device)
    for layer in cache.layers:
        layer.keys.normal_()
        layer.values.normal_()

    def step() -> Any:
        for layer in cache.layers:
            layer.cumulative_length.fill_(1000)  # Each step advances it, and the cache would overflow.
        return model(token, past_key_values=cache).logits

    return step


def vision(layers: int) -> Step:
    import timm

    model = timm.create_model("vit_base_patch16_224", depth=layers).cuda().half().eval().requires_grad_(False)
    compiled, images = torch.compile(model), torch.randn(32, 3, 224, 224, device="cuda", dtype=torch.half)
    return lambda: compiled(images)


def gnn(_layers: int) -> Step:
    x, w = torch.randn(1 << 16, 128, device="cuda"), torch.randn(128, 128, device="cuda")
    sources, targets = torch.randint(len(x), (2, 1 << 20), device="cuda")
    layer: Step = torch.compile(lambda: (torch.zeros_like(x).index_add(0, targets, x[sources]) @ w).relu())
    return layer


def training(layers: int) -> Step:
    """It fits in no CUDA graph. Its batch is large, so that the GPU sets the pace and not the host."""
    torch.set_float32_matmul_precision("high")
    nn = torch.nn
    parts = [
        part
        for _ in range(layers)
        for part in (nn.Linear(1024, 1024), nn.GELU(), nn.Dropout(0.1), nn.LayerNorm(1024))
    ]
    model, x = nn.Sequential(*parts).cuda(), torch.randn(65536, 1024, device="cuda")
    compiled, optimiser = torch.compile(model), torch.optim.AdamW(model.parameters())

    def step() -> Any:
        optimiser.zero_grad()
        loss = (compiled(x) - x).square().mean()
        loss.backward()
        optimiser.step()
        return loss.detach()

    return step


MODELS = {model.__name__: model for model in (decode, vision, gnn, training)}


def seconds(step: Step, as_graph: bool) -> float:
    """The median of a few runs, in a new graph if there is to be one."""
    run = step
    torch.cuda.synchronize()
    # Lines that `keep` marked outlast their kernel, and would help plain code.
    if ctypes.CDLL("libcuda.so.1").cuCtxResetPersistingL2Cache():
        sys.exit("cuCtxResetPersistingL2Cache failed")
    step()
    if as_graph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        run = graph.replay
    events = [torch.cuda.Event(True) for _ in range(12)]
    for event in events:
        run()
        event.record()
    torch.cuda.synchronize()
    return float(statistics.median(map(torch.cuda.Event.elapsed_time, events, events[1:]))) / 1e3


def confirm(step: Step, file: str, as_graph: bool, claim: float | None) -> None:
    policies, ratios = libcp.torch.Policies(file), []
    for index in range(ROUNDS):
        times = {}
        for tuned in (False, True) if index % 2 else (True, False):
            with policies if tuned else contextlib.nullcontext():
                times[tuned] = seconds(step, as_graph)
        ratios.append(times[False] / times[True])
    low, median, high = statistics.quantiles(ratios)
    print(f"A second process measures {median:.4f}x (quartiles {low:.4f}x and {high:.4f}x).")
    if policies.unmatched():
        sys.exit(f"no kernel took {policies.unmatched()}")
    if claim and abs(median / claim - 1) > 0.01:
        sys.exit(f"that is not within 1% of the verdict's {claim:.4f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--max-seconds", type=float, default=0)
    parser.add_argument("--confirm", metavar="FILE", help="only time this policy file against plain code")
    parser.add_argument(
        "--claim", type=float, help="with --confirm: fail unless the gain is within 1%% of this"
    )
    options = parser.parse_args()
    torch.manual_seed(0)
    step = MODELS[options.model](options.layers)
    if options.confirm:
        as_graph = options.model != "training"  # A default AdamW fits in none.
        confirm(step, options.confirm, as_graph, options.claim)
        return
    start = time.perf_counter()
    tuning = libcp.torch.tune(step, search=libcp.Search(max_seconds=options.max_seconds))
    print(f"{tuning.policy_file.text}Compiled and tuned in {time.perf_counter() - start:.0f} s.", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tuned.policy")
        file.write_text(tuning.policy_file.text)
        subprocess.run(
            [sys.executable, *sys.argv, f"--confirm={file}", f"--claim={tuning.speedup}"], check=True
        )


if __name__ == "__main__":
    main()
