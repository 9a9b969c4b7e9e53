"""Saves the PTX of the kernels that PyTorch's Inductor generates for a few models. Needs a GPU.

Usage: inductor.py FOLDER
"""

import os
import pathlib
import shutil
import sys
import tempfile


def compile_models() -> None:
    import torch
    from torch import nn

    def tokens() -> torch.Tensor:
        return torch.randint(0, 1000, (8, 128), device="cuda")

    transformer = nn.Sequential(
        nn.Embedding(1000, 256),
        nn.TransformerEncoderLayer(256, 4, 512, activation="gelu", batch_first=True),
        nn.Linear(256, 1000),
        nn.LogSoftmax(-1),
    )
    convolution = nn.Sequential(
        nn.Conv2d(3, 32, 3),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Upsample(scale_factor=2, mode="bilinear"),
    )
    images = torch.randn(8, 3, 64, 64, device="cuda")
    for model, data in [(transformer, tokens()), (convolution, images)]:
        torch.compile(model.cuda())(data).sum().backward()

    def indexing(x: torch.Tensor, i: torch.Tensor) -> list[torch.Tensor]:
        y = torch.cat([x.gather(1, i), x.cumsum(1)[:, :128], x[:, :128].sort().values])
        return [y, x.scatter_add(1, i, y[:8]), x.argmax(1), *torch._foreach_add([x, y], 1.0)]

    torch.compile(indexing)(torch.randn(8, 1000, device="cuda"), tokens())


def main() -> None:
    folder = pathlib.Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["TRITON_CACHE_DIR"] = cache
        compile_models()
        for number, path in enumerate(sorted(pathlib.Path(cache).rglob("*.ptx"))):
            shutil.copy(path, folder / f"{number}_{path.stem[:80]}.ptx")


if __name__ == "__main__":
    main()
