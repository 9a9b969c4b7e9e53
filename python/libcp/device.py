"""Devices, and the contexts and queues that the package keeps for them."""

import atexit
import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _native, c
from ._handles import ProcessLocal
from .errors import InvalidArgument

DEFAULT_STREAMS = (
    None,
    0,
    1,
    2,
)  # The package's own queue, and the driver's streams that are never destroyed.


def constant(prefix: str, word: str) -> int:
    """The value of an enum by its short name, such as "lowered" for CP_OUTPUT_LOWERED."""
    value = getattr(c, prefix + word.upper(), None)
    if not isinstance(value, int):
        known = [name.removeprefix(prefix).lower() for name in vars(c) if name.startswith(prefix)]
        raise InvalidArgument(f"{word!r} is none of {', '.join(known)}")
    return value


def word(enum: str, value: int) -> str:
    """The short name of an enum's value."""
    return c.cpGetEnumName(enum, value).lower().removeprefix(enum.removesuffix("t"))


@dataclass(frozen=True, repr=False)
class Device(ProcessLocal):
    handle: int

    @property
    def name(self) -> str:
        return c.cpDeviceGetString(self.handle, c.CP_DEVICE_STRING_NAME)

    @property
    def adapter(self) -> str:
        return c.cpDeviceGetString(self.handle, c.CP_DEVICE_STRING_ADAPTER)

    @property
    def target(self) -> str:
        return c.cpDeviceGetString(self.handle, c.CP_DEVICE_STRING_TARGET)

    def has(self, feature: str) -> bool:
        """`feature` is a cp_feature_t by its short name, such as "host_variables"."""
        return c.cpDeviceHasFeature(self.handle, constant("CP_FEATURE_", feature))

    def get(self, name: str) -> int:
        """`name` is a cp_device_property_t by its short name, such as "shared_cache_bytes"."""
        return c.cpDeviceGetProperty(self.handle, constant("CP_DEVICE_PROPERTY_", name))

    def __copy__(self) -> "Device":
        return Device(self.handle)  # Nothing releases a device.

    def __deepcopy__(self, _memo: Any) -> "Device":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"{self.name} ({self.adapter}, {self.target})"


def devices() -> list[Device]:
    """The devices that CP_ADAPTER selects, the best first."""
    return [Device(handle) for handle in c.cpListDevices()]


def offline_device(target: str) -> Device:
    """A device that builds and reports for a target such as "sm_90", with no hardware."""
    return Device(c.cpGetOfflineDevice(target))


@functools.cache
def context_of(members: tuple[Device, ...]) -> int:
    """Programs for the same devices share a context, and so their buffers. It lasts until exit."""
    context = c.cpContextCreate([device.handle for device in members])
    atexit.register(c.cpContextRelease, context)
    atexit.register(_native.synchronize)  # This runs first, and releases the queues over CuPy's streams.
    return context


@functools.cache
def queue_of(context: int, device: Device, stream: int | None) -> int:
    """The queue over a default stream of the driver, or with None the package's own. It lasts until exit."""
    if stream is None:
        queue = c.cpQueueCreate(context, c.cp_queue_desc_t(device=device.handle))
    else:
        queue = c.cpQueueImportNative(context, device.handle, stream)
    atexit.register(c.cpQueueRelease, queue)
    atexit.register(_native.synchronize)  # This runs first, as it may record an event in the queue.
    return queue


@contextlib.contextmanager
def queue_over(context: int, device: Device, stream: int | None) -> Iterator[int]:
    """As queue_of, for any stream. A queue must not outlive its stream, which a library may destroy."""
    if stream in DEFAULT_STREAMS:
        yield queue_of(context, device, stream)
        return
    queue = c.cpQueueImportNative(context, device.handle, stream)
    try:
        yield queue
    finally:
        c.cpQueueRelease(queue)
