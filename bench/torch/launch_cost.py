"""What a launch from Python costs the host: libcp's against CuPy's RawKernel, on a GPU."""

import contextlib
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy
import libcp
import numpy
import torch

SOURCE = """
extern "C" __global__ void add(const float* x, const float* y, float* sum, int n) {
  if (threadIdx.x < n) sum[threadIdx.x] += x[threadIdx.x] + y[threadIdx.x];
}
"""
ROUNDS = 41
LAUNCHES = 200  # In a round: too few to fill the driver's queue, so none waits for the GPU.


def microseconds(launch: Callable[[], None], stream: Any) -> float:
    with stream:
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            launch()
        seconds = time.perf_counter() - start
    torch.cuda.synchronize()
    return seconds / LAUNCHES * 1e6


def main() -> None:
    raw, kernel = cupy.RawKernel(SOURCE, "add"), libcp.build(SOURCE).kernel("add")
    a, b, c = (cupy.ones(32, "float32") for _ in range(3))
    x, y, z = (torch.ones(32, device="cuda") for _ in range(3))
    n, default = numpy.int32(32), contextlib.nullcontext()
    ways: dict[str, tuple[Callable[[], None], Any]] = {
        "RawKernel": (lambda: raw((1,), (32,), (a, b, c, n)), cupy.cuda.Stream()),
        "libcp, CuPy's arrays": (lambda: kernel.launch((1,), (32,), a, b, c, n), cupy.cuda.Stream()),
        "libcp, PyTorch's": (
            lambda: kernel.launch((1,), (32,), x, y, z, n),
            torch.cuda.stream(torch.cuda.Stream()),
        ),
    }
    torch.cuda.synchronize()
    print(f"{torch.cuda.get_device_name()}: three arrays and a scalar, in {ROUNDS} interleaved rounds")
    worst = 0.0
    for place in ("the default stream", "another stream"):
        times: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(ROUNDS):
            for name, (launch, other) in ways.items():
                times[name].append(microseconds(launch, other if place == "another stream" else default))
        for name, samples in times.items():
            ratios = [own / baseline for own, baseline in zip(samples, times["RawKernel"], strict=True)]
            low, middle, high = statistics.quantiles(ratios)
            worst = max(worst, middle)
            cost = statistics.median(samples)
            print(f"{place:20}{name:22}{cost:6.2f} us  {middle:.2f}x ({low:.2f} to {high:.2f})")
    each = 2 * 2 * ROUNDS * LAUNCHES
    if (float(c[0]), z[0].item()) != (1 + 2 * each, 1 + each):
        sys.exit("a launch was lost")
    if worst > 1:
        sys.exit(f"a launch costs {worst:.2f}x of RawKernel's")


if __name__ == "__main__":
    main()
