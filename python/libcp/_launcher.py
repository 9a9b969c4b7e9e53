"""Sets up the compiled launch path.

Its checks are those of _arguments.py. The compiled code has each new kind of value checked there, and
remembers for each parameter the types and dtypes that passed. It then reads such values itself, and comes
back only with one that is not as it should be, so that the refusal is the same.
"""

import ctypes
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy

from . import _native, c
from ._arguments import Parameter, checked
from ._built import Built
from .arrays import Buffer, View
from .device import DEFAULT_STREAMS, Device, queue_of


def _reader_of(value: Any) -> tuple[str, Any]:
    """How the compiled code reads values of this type, and what it needs for that. "" if it cannot."""
    kind, torch, cupy = type(value), sys.modules.get("torch"), sys.modules.get("cupy")
    if value is None:
        return "null", None
    if (
        isinstance(value, ctypes.Structure)
        or isinstance(value, numpy.generic)
        and value.dtype.kind in "biufc"
    ):
        return "bytes", None
    if kind is numpy.ndarray:
        return "numpy", None
    if kind is Buffer:
        return "buffer", None
    if torch and kind in (torch.Tensor, torch.nn.Parameter):
        return "torch", getattr(kind, "__dlpack_c_exchange_api__", None)
    # With this variable, CuPy's stream 0 is not the driver's.
    if cupy and kind is cupy.ndarray and not os.environ.get("CUPY_CUDA_PER_THREAD_DEFAULT_STREAM"):
        return "cupy", cupy.cuda.get_current_stream
    return "", None


def _admit(parameters: Sequence[Parameter], index: int, value: Any) -> tuple[View | None, bytes, str, Any]:
    return *checked(value, parameters[index]), *_reader_of(value)


def _number_kind(parameter: Parameter) -> str:
    """NumPy's letter for what a Python number becomes, or "-" if the parameter takes none."""
    declared = parameter.declared
    if declared is None or declared.endswith("*") or declared == "struct":
        return "-"
    return str(numpy.dtype(declared).kind) if numpy.dtype(declared).itemsize == parameter.size else "-"


def _lasting_queue(context: int, device: Device, ordinal: int, stream: int | None) -> int:
    """The queue over a stream that is never destroyed, and 0 for any other stream."""
    if stream not in DEFAULT_STREAMS:
        # PyTorch numbers the streams of its pool, and knows those of others by their address.
        current = sys.modules["torch"].cuda.current_stream(ordinal)
        if current.cuda_stream != stream or current.stream_id == stream:
            return 0
    return queue_of(context, device, stream)


def _owns_stream(stream: Any) -> bool:
    """Whether CuPy's object keeps its stream alive. Not if it wraps another library's, which may close it."""
    if type(stream) is not sys.modules["cupy"].cuda.Stream:
        return False
    # Stream.from_external() gives a Stream too, which has the other library's object in a private attribute.
    return all(isinstance(value, int | list | None) for value in vars(stream).values())


def _capture_status(device: Device) -> int:
    """The address of cuStreamIsCapturing, or 0 for a device that is not NVIDIA's."""
    if device.adapter != "cuda" or not device.has("native_handles"):
        return 0
    return ctypes.cast(ctypes.CDLL("libcuda.so.1").cuStreamIsCapturing, ctypes.c_void_p).value or 0


def _find_torch() -> tuple[Callable[[], bool], Any] | None:
    """Once PyTorch uses a GPU: what tells whether it captures a graph, and its table of DLPack functions."""
    torch = sys.modules.get("torch")
    if not torch or not torch.cuda.is_initialized():
        return None
    return torch.cuda.is_current_stream_capturing, getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)


def make_launcher(
    program: Built, device: Device, kernel: int, parameters: Sequence[Parameter]
) -> _native.Launcher:
    # The number by which PyTorch and CuPy know the device.
    is_gpu = device.adapter in ("cuda", "hip") and device.has("native_handles")
    ordinal = c.cpDeviceGetNative(device.handle) if is_gpu else -1
    return _native.Launcher(
        program.context,
        device.handle,
        ordinal,
        kernel,
        [(one.size, one.written, _number_kind(one)) for one in parameters],
        bool(program.host_variables),
        device.has("pageable_access"),
        _capture_status(device),
        partial(_admit, parameters),
        partial(_lasting_queue, program.context, device, ordinal),
        _owns_stream,
        _find_torch,
    )
