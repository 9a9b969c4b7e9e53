"""Tunes one Triton kernel inside work that PyTorch runs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch

from . import c
from ._ffi import text
from ._triton_code import Code
from ._triton_internals import load_function
from .arrays import View
from .device import Device, devices, queue_over
from .errors import NotFound
from .policy_file import PolicyFile
from .tuning import Search, Tuning, run_search


def current_device() -> Device:
    ordinal = torch.cuda.current_device()
    for device in devices():
        if device.adapter == "cuda" and c.cpDeviceGetNative(device.handle) == ordinal:
            return device
    raise NotFound(f"CP_ADAPTER does not select cuda:{ordinal}, which is PyTorch's current device")


def tensors_in(value: Any) -> list[Any]:
    """Those in nested lists, tuples and dictionaries, and behind Triton's descriptors and wrappers."""
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, list | tuple | dict):
        return [
            t for item in (value.values() if isinstance(value, dict) else value) for t in tensors_in(item)
        ]
    base = getattr(value, "base", None)
    return [base] if isinstance(base, torch.Tensor) else []


def tune_function(
    code: Code,
    work: Callable[[int], None],
    written: Sequence[View],
    search: Search | None,
    policies: Sequence[str] = (),
    captured: Callable[[], None] = lambda: None,
) -> Tuning:
    """`work` enqueues everything to be timed, with a CUfunction in place of the kernel.

    Each candidate's work is captured as a CUDA graph, so that Python's time is no part of the result.
    `captured` is called after each capture.
    """
    device = current_device()
    program = code.build(device, policies)
    graphs: dict[int, Any] = {}
    pool, side_stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def function_of(scratch: int, kernel: int) -> int:
        base = c.cpProgramGetKernel(scratch, code.name)
        c.cpKernelRelease(base)  # The program keeps its kernels, so their handles stay comparable.
        for info in c.cpProgramListKernels(scratch, device.handle):
            handle = c.cpKernelGetVariant(base, text(info.variant)) if info.variant else base
            if info.variant:
                c.cpKernelRelease(handle)
            if handle == kernel:
                cubin = c.cpProgramGetOutput(scratch, device.handle, c.CP_OUTPUT_BINARY)
                return load_function(text(info.symbol), cubin, code.metadata["shared"])
        raise NotFound(f"the tuner's program has no such variant of {code.name}")

    def replay(scratch: int, kernel: int) -> None:
        if kernel not in graphs:
            function, graph = function_of(scratch, kernel), torch.cuda.CUDAGraph()
            with torch.cuda.stream(side_stream):
                graph.capture_begin(pool)
                try:
                    work(function)
                finally:
                    graph.capture_end()
            graphs[kernel] = graph
            captured()
        graphs[kernel].replay()

    ranges = [(view.address, view.size) for view in dict.fromkeys(written) if not view.on_host]
    with queue_over(program.context, device, torch.cuda.current_stream().cuda_stream) as queue:
        found = run_search(program, device, queue, code.name, replay, ranges, search)
    candidates = [replace(one, policies=list(map(code.by_name, one.policies))) for one in found.candidates]
    return replace(
        found,
        policies=list(map(code.by_name, found.policies)),
        policy_file=PolicyFile(found.policy_file.name, code.by_name(found.policy_file.text)),
        candidates=candidates,
        table=code.by_name(found.table),
    )
