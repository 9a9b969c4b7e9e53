"""Loads the libraries that the package carries."""

import ctypes
import os
import sys
from pathlib import Path


def _cuda_wheels() -> list[Path]:
    """Folders like a CUDA toolkit's. Triton's ptxas is too old for a newer NVRTC, so it comes alone."""
    sites = [Path(entry) for entry in sys.path if os.path.isabs(entry)]
    for parts in (
        ["nvidia/cu13"],
        ["nvidia/nvjitlink", "nvidia/cuda_nvrtc"],
        ["triton/backends/nvidia"],
    ):
        for site in sites:
            if (
                any((site / parts[0]).glob("lib/libnvJitLink.so.*"))
                or (site / parts[0] / "bin/ptxas").exists()
            ):
                return [site / part for part in parts]
    return []


os.environ.setdefault("CP_CUDA_FALLBACK_PATH", ":".join(map(str, _cuda_wheels())))
_FOLDER = Path(__file__).parent / "lib"
loader = ctypes.CDLL(str(_FOLDER / "libcp_loader.so.0"))
tuner = ctypes.CDLL(str(_FOLDER / "libcp_tune.so.0"))
