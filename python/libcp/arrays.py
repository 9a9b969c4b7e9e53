"""One view of the arrays of NumPy, PyTorch, CuPy and DLPack, and device memory for those who have none."""

import math
import sys
import weakref
from typing import Any, NamedTuple

import numpy

from . import _native, _pending, c
from ._handles import ProcessLocal
from .device import Device, queue_of
from .errors import InvalidArgument

_LEGACY_STREAM = 1  # How __cuda_array_interface__ spells the default stream.
# DLPack's kinds of device that are the host, and the GPUs' with how it spells their default stream.
_DLPACK_HOSTS = (1, 3, 11)
_DLPACK_STREAMS = {2: _LEGACY_STREAM, 13: _LEGACY_STREAM, 10: 0}
# The names of its kinds of element, by their code. Those without "{}" have one size only.
_DLPACK_TYPES = (
    "int{}", "uint{}", "float{}", "void{}", "bfloat{}", "complex{}", "bool", "float8_e3m4", "float8_e4m3",
    "float8_e4m3b11fnuz", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz",
    "float8_e8m0fnu",
)  # fmt: skip


class Buffer(ProcessLocal):
    """A copy of a NumPy array in a device's memory. Program.upload makes one, and copy.copy another."""

    def __init__(self, context: int, device: Device, values: Any) -> None:
        source = numpy.asarray(values, order="C")
        size = host_view(source, "the array").size
        self.context, self.device = context, device
        self.shape, self.dtype = source.shape, source.dtype
        self.address = c.cpMemAlloc(context, size, c.cp_memory_desc_t(device=device.handle))
        # At exit a launch may still use it, so there the context's end frees it.
        weakref.finalize(self, c.cpMemFree, context, self.address).atexit = False
        self._copy(self.address, source.ctypes.data, size)

    def download(self) -> Any:
        """Waits for the launches so far, and copies the values to a new NumPy array."""
        values = numpy.empty(self.shape, self.dtype)
        _pending.synchronize()
        self._copy(values.ctypes.data, self.address, values.nbytes)
        return values

    def __copy__(self) -> "Buffer":
        return Buffer(self.context, self.device, self.download())

    def __deepcopy__(self, _memo: Any) -> "Buffer":
        return self.__copy__()

    def _copy(self, destination: int, source: int, size: int) -> None:
        queue = queue_of(self.context, self.device, None)
        try:
            c.cpEnqueueCopy(queue, destination, source, size)
        finally:
            c.cpQueueWait(queue)


class View(NamedTuple):
    address: int
    size: int
    dtype: str
    on_host: bool
    writable: bool = True
    stream: int | None = None  # The driver's stream that its library works in now.
    capturing: bool = False  # That stream records a graph.
    # DLPack's capsule, which keeps the address valid. Its library's stream is unknown, so a launch waits.
    lease: object = None


def _require_dense(dense: bool, label: str) -> None:
    if not dense:
        raise InvalidArgument(f"{label} is not C-contiguous, and a kernel is given only its address")


def host_view(array: Any, label: str) -> View:
    _require_dense(array.flags.c_contiguous, label)
    if array.dtype.hasobject or not array.dtype.isnative or not array.flags.aligned:
        raise InvalidArgument(f"{label} must hold aligned numbers in this machine's byte order")
    return View(array.ctypes.data, array.nbytes, array.dtype.name, True, array.flags.writeable)


def _torch_view(torch: Any, tensor: Any, label: str) -> View:
    _require_dense(tensor.layout == torch.strided and tensor.is_contiguous(), label)
    if tensor.is_conj() or tensor.is_neg():
        raise InvalidArgument(f"{label} is lazily conjugated or negated; call resolve_conj or resolve_neg")
    if not (tensor.is_cuda or tensor.is_cpu):
        raise InvalidArgument(f"{label} is on {tensor.device}, whose streams libcp cannot follow")
    view = View(tensor.data_ptr(), tensor.nbytes, str(tensor.dtype).removeprefix("torch."), tensor.is_cpu)
    if tensor.is_cpu:
        return view
    stream = torch.cuda.current_stream(tensor.device).cuda_stream
    return view._replace(stream=stream, capturing=torch.cuda.is_current_stream_capturing())


def _cuda_view(array: Any, label: str) -> View:
    interface = array.__cuda_array_interface__
    shape, dtype = interface["shape"], numpy.dtype(interface["typestr"])
    for axis, stride in enumerate(interface.get("strides") or ()):
        _require_dense(shape[axis] < 2 or stride == math.prod(shape[axis + 1 :]) * dtype.itemsize, label)
    if interface.get("mask") is not None:
        raise InvalidArgument(f"{label} has a mask, and a kernel is given only its address")
    address, read_only = interface["data"]
    stream = interface.get("stream") or _LEGACY_STREAM
    cupy = sys.modules.get("cupy")
    capturing = bool(
        cupy and isinstance(array, cupy.ndarray) and cupy.cuda.get_current_stream().is_capturing()
    )
    size = math.prod(shape) * dtype.itemsize
    return View(
        address, size, dtype.name, False, not read_only, 0 if stream == _LEGACY_STREAM else stream, capturing
    )


def _dlpack_view(array: Any, label: str) -> View:
    place = int(array.__dlpack_device__()[0])
    if place not in _DLPACK_HOSTS and place not in _DLPACK_STREAMS:
        raise InvalidArgument(
            f"{label} is on a device of DLPack's type {place}, whose streams libcp cannot follow"
        )
    stream = _DLPACK_STREAMS.get(place)  # The array's library makes that stream wait for its own.
    try:
        try:
            lease = array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except TypeError:  # It is older than DLPack 1.0.
            lease = array.__dlpack__(stream=stream)
        address, size, code, bits, lanes, dense, writable = _native.describe_dlpack(lease)
    except BufferError as error:
        raise InvalidArgument(f"{label} cannot be shared through DLPack: {error}") from None
    _require_dense(dense, label)
    name = _DLPACK_TYPES[code].format(bits) if code < len(_DLPACK_TYPES) else f"void{bits}"
    dtype = name if lanes == 1 else f"{name}x{lanes}"
    return View(address, size, dtype, stream is None, writable, None if stream is None else 0, lease=lease)


def view_of(value: Any, label: str) -> View | None:
    """None if the value is no array."""
    if isinstance(value, numpy.ndarray):
        return host_view(value, label)
    if isinstance(value, Buffer):
        return View(value.address, math.prod(value.shape) * value.dtype.itemsize, value.dtype.name, False)
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        return _torch_view(torch, value, label)
    if hasattr(value, "__cuda_array_interface__"):
        return _cuda_view(value, label)
    return _dlpack_view(value, label) if hasattr(value, "__dlpack__") else None
