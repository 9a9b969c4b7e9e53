"""One line streams a Triton kernel's matrix, and one call tunes it. It needs an NVIDIA GPU."""

import sys

import libcp.triton
import triton
import triton.language as tl

ROWS, WIDTH, BLOCK = 32, 6 << 20, 1024


@libcp.triton.policies(matrix="stream")
@triton.jit  # type: ignore[untyped-decorator]
def scale_rows(matrix: tl.tensor, scales: tl.tensor, out: tl.tensor, width: int, block: tl.constexpr) -> None:
    column = tl.program_id(0) * block + tl.arange(0, block)
    at = tl.program_id(1) * width + column
    tl.store(out + at, tl.load(matrix + at) * tl.load(scales + column))


def run() -> None:
    import torch

    matrix, scales = torch.randn(ROWS, WIDTH, device="cuda"), torch.randn(WIDTH, device="cuda")
    out, grid = torch.empty_like(matrix), (WIDTH // BLOCK, ROWS)
    print(scale_rows[grid](matrix, scales, out, WIDTH, BLOCK).report)

    tuned = libcp.triton.tune(scale_rows.plain, grid, matrix, scales, out, WIDTH, BLOCK)
    print(tuned.tuning)
    tuned[grid](matrix, scales, out.zero_(), WIDTH, BLOCK)
    if not torch.equal(out, matrix * scales):
        sys.exit("the result is wrong")


if __name__ == "__main__":
    run()
