"""Checks a launch's arguments against the kernel, and lays them out for the C API."""

import contextlib
import ctypes
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from . import c
from .arrays import View, view_of
from .device import Device, queue_over
from .errors import InvalidArgument

Shape = int | Sequence[int]

_registering = threading.RLock()  # Two threads may not register the same range.


class Parameter(NamedTuple):
    label: str
    size: int
    written: bool
    declared: str | None  # Such as "int32" or "float32*".


def extent(shape: Shape) -> c.cp_dim3_t:
    sizes = list(shape) if isinstance(shape, Sequence) else [shape]
    if not 1 <= len(sizes) <= 3:
        raise InvalidArgument(f"a grid, block or cluster has 1 to 3 dimensions, not {shape!r}")
    return c.cp_dim3_t(**dict(zip("xyz", [*sizes, 1, 1], strict=False)))


def _number_bytes(value: Any, parameter: Parameter) -> bytes:
    if parameter.declared is None:
        raise InvalidArgument(
            f"{parameter.label} is a Python {type(value).__name__}, which has no C type: "
            "pass a NumPy scalar such as numpy.int32(1), or give the kernel a signature"
        )
    dtype = numpy.dtype(parameter.declared)
    if dtype.kind in "iub":
        low, high = (0, 1) if dtype.kind == "b" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
        fits = isinstance(value, int) and low <= value <= high
    else:
        fits = dtype.kind == "c" or (
            dtype.kind == "f"
            and isinstance(value, int | float)
            and not float(numpy.finfo(dtype).max) < abs(value) < float("inf")
        )
    if not fits:
        raise InvalidArgument(f"{parameter.label} is {value!r}, which is no {parameter.declared}")
    return bytes(numpy.array(value, dtype).tobytes())


def _value_bytes(value: Any, view: View | None, parameter: Parameter) -> bytes:
    label, declared = parameter.label, parameter.declared
    if view and parameter.written and not view.writable:
        raise InvalidArgument(f"{label} is read-only, and the kernel writes it")
    if view or value is None:
        given, data = (
            f"{view.dtype if view else 'void'}*",
            bytes(ctypes.c_void_p(view.address if view else 0)),
        )
        if declared and declared.endswith("*") and "void*" in (given, declared):
            given = declared
    elif isinstance(value, numpy.generic):
        given, data = value.dtype.name, value.tobytes()
    elif isinstance(value, ctypes.Structure | ctypes.Array):
        given, data = "struct", bytes(value)
    elif isinstance(value, int | float | complex):
        if declared and (declared.endswith("*") or declared == "struct"):
            raise InvalidArgument(f"{label} must be {declared}, not the number {value!r}")
        given, data = str(declared), _number_bytes(value, parameter)
    else:
        raise InvalidArgument(f"{label} is a {type(value).__name__}: no array, scalar or ctypes struct")
    if declared and declared != ("struct" if isinstance(value, numpy.void) else given):
        raise InvalidArgument(f"{label} must be {declared}, not {given}")
    if len(data) != parameter.size:
        raise InvalidArgument(f"{label} takes {parameter.size} bytes, and {given} has {len(data)}")
    return data


def checked(value: Any, parameter: Parameter) -> tuple[View | None, bytes]:
    """The value's memory if it is an array, and the bytes that the kernel is given."""
    view = view_of(value, parameter.label)
    return view, _value_bytes(value, view, parameter)


def _torch_is_capturing() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing())


class Arguments:
    """One launch's arguments, with the device that its arrays call for, and in a `with` their queues."""

    def __init__(
        self, context: int, devices: Sequence[Device], parameters: Sequence[Parameter], values: Sequence[Any]
    ) -> None:
        self._context = context
        self.arrays: list[tuple[Parameter, View]] = []
        self._values = []
        for parameter, value in zip(parameters, values, strict=True):
            view, data = checked(value, parameter)
            self._values.append(ctypes.create_string_buffer(data, len(data)))
            if view and view.size:
                self.arrays.append((parameter, view))
        self.device = self._choose_device(devices)
        self.on_host = any(view.on_host for _, view in self.arrays)
        self.waits = self.on_host or any(view.lease for _, view in self.arrays)
        self.capturing = any(view.capturing for _, view in self.arrays)
        if self.capturing and self.waits:
            raise InvalidArgument("a launch with host arrays or DLPack's waits, so a graph cannot capture it")
        if not self.capturing and _torch_is_capturing():
            raise InvalidArgument(
                "PyTorch is capturing a graph, which would leave this launch out: none of its arguments is a "
                "tensor on the GPU, so it does not run in PyTorch's stream"
            )
        # A library's stream comes before the package's own queue.
        streams = dict.fromkeys(view.stream for _, view in self.arrays if not view.on_host)
        if self.capturing and len(streams) > 1:
            raise InvalidArgument(
                "a graph cannot capture a launch with a libcp.Buffer, or with arrays of several streams: "
                "nothing would order its replays against their other uses"
            )
        self._streams = sorted(streams, key=lambda stream: stream is None) or [None]

    def __enter__(self) -> "Arguments":
        with contextlib.ExitStack() as stack:
            self.queue, *self._other_queues = [
                stack.enter_context(queue_over(self._context, self.device, one)) for one in self._streams
            ]
            self._queues = stack.pop_all()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._queues.close()

    def _choose_device(self, devices: Sequence[Device]) -> Device:
        for parameter, view in self.arrays:
            if view.on_host:
                continue
            info = c.cpMemGetInfo(self._context, view.address)
            if info.kind in (c.CP_MEMORY_KIND_DEVICE, c.CP_MEMORY_KIND_PAGEABLE):
                owners = [device for device in devices if device.handle == info.device]
                if not owners:
                    raise InvalidArgument(f"{parameter.label} is not in the memory of {devices[0]}")
                devices = owners
        return devices[0]

    def describe(self, grid: Shape, block: Shape, **fields: Any) -> c.cp_launch_desc_t:
        pointers = [ctypes.addressof(value) for value in self._values]
        return c.cp_launch_desc_t(grid=extent(grid), block=extent(block), arguments=pointers, **fields)

    def value_bytes(self, position: int) -> bytes:
        return self._values[position].raw

    def _pageable_ranges(self) -> list[list[int]]:
        """Merged, since ranges that overlap cannot be registered."""
        merged: list[list[int]] = []
        for view in sorted((view for _, view in self.arrays if view.on_host), key=lambda view: view.address):
            if c.cpMemGetInfo(self._context, view.address).kind != c.CP_MEMORY_KIND_PAGEABLE:
                continue
            if merged and view.address < merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], view.address + view.size)
            else:
                merged.append([view.address, view.address + view.size])
        return merged

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Orders the work within against every array's stream. Where one is unknown, it also waits."""
        with contextlib.ExitStack() as stack:
            if self.on_host and not self.device.has("pageable_access"):
                stack.enter_context(_registering)
                self._register(stack)
            if self.waits:
                stack.callback(c.cpQueueWait, self.queue)
            for other in self._other_queues:
                _order(other, self.queue)
            yield
            for other in self._other_queues:
                _order(self.queue, other)

    def _register(self, stack: contextlib.ExitStack) -> None:
        for start, end in self._pageable_ranges():
            c.cpMemRegister(self._context, start, end - start)
            stack.callback(c.cpMemUnregister, self._context, start)


def _order(earlier: int, later: int) -> None:
    event = c.cpEnqueueRecordEvent(earlier, 0)
    try:
        c.cpEnqueueWaitEvent(later, event)
    finally:
        c.cpEventRelease(event)
