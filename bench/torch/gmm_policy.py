"""The grouped matmul of bench/baselines with one added line, against that file's regex in the same run.

Needs what the baseline needs. It runs the baseline first, and then uses its last problem: M=128, K=7168.
"""

import runpy
import statistics
import sys
from pathlib import Path

import libcp.triton
import torch
import triton

ROUNDS = 15


def main() -> None:
    sys.argv[1:] = []
    baseline = runpy.run_path(str(Path(__file__).parents[1] / "baselines/grouped_matmul.py"))
    gmm, grid, x, w, y, want = (baseline[name] for name in ("gmm", "grid", "x", "w", "y", "want"))
    arguments = (x, w, y, baseline["M"], baseline["N"], baseline["K"], 64, 256)

    streamed = libcp.triton.policies(w="stream")(gmm)
    tuned = libcp.triton.tune(gmm, grid, *arguments, num_stages=4)
    print(tuned.tuning)

    plain, regex = baseline["variants"]
    launches = {
        "baseline, plain": lambda: plain(grid, (128,), baseline["args"], shared_mem=baseline["shared"]),
        "baseline, regex": lambda: regex(grid, (128,), baseline["args"], shared_mem=baseline["shared"]),
        "Triton, plain": lambda: gmm[grid](*arguments, num_stages=4),
        "Triton, w=stream": lambda: streamed[grid](*arguments, num_stages=4),
        f"Triton, tuned ({' '.join(tuned.rules)})": lambda: tuned[grid](*arguments, num_stages=4),
    }
    times: dict[str, list[float]] = {name: [] for name in launches}
    for _ in range(ROUNDS):
        for name, launch in launches.items():
            y.fill_(-1)
            times[name].append(triton.testing.do_bench(launch, return_mode="median") * 1e3)
            if not torch.equal(y, want):
                sys.exit(f"{name}: the result differs")
    print(f"{torch.cuda.get_device_name()}: all results are bit-identical.")
    for name, samples in times.items():
        median, default = statistics.median(samples), statistics.median(times[name.split(",")[0] + ", plain"])
        print(f"{median:7.1f} us  {default / median:.3f}x  {name}")


if __name__ == "__main__":
    main()
