"""A program's global variables."""

import weakref
from typing import Any

import numpy

from . import _pending, c
from ._built import Built
from ._handles import ProcessLocal
from .arrays import host_view
from .device import Device, queue_of
from .errors import InvalidArgument


class Variable(ProcessLocal):
    """A global variable. Reads and writes wait for the launches so far."""

    def __init__(self, program: Built, name: str) -> None:
        self._program = program
        self.name = name
        self.handle = c.cpProgramGetVariable(program.handle, name)
        weakref.finalize(self, c.cpVariableRelease, self.handle)
        self.size = c.cpVariableGetInfo(self.handle, program.devices[0].handle).size

    def read(self, dtype: Any, device: Device | None = None) -> Any:
        """The whole variable, as a new one-dimensional array."""
        if self.size % numpy.dtype(dtype).itemsize:
            raise InvalidArgument(
                f"{self.name} has {self.size} bytes: no whole number of {numpy.dtype(dtype)}"
            )
        values = numpy.empty(self.size // numpy.dtype(dtype).itemsize, dtype)
        self._transfer(values, device or self._program.devices[0], write=False)
        return values

    def write(self, values: Any, device: Device | None = None) -> None:
        """Sets the whole variable from a NumPy array or scalar, on one device or on all."""
        if not isinstance(values, numpy.ndarray | numpy.generic) or values.nbytes != self.size:
            raise InvalidArgument(f"{self.name} takes a NumPy array or scalar of {self.size} bytes")
        for one in [device] if device else self._program.devices:
            self._transfer(numpy.asarray(values, order="C"), one, write=True)

    def _transfer(self, values: Any, device: Device, *, write: bool) -> None:
        view = host_view(values, f"the value of {self.name}")
        queue = queue_of(self._program.context, device, None)
        _pending.synchronize()
        try:
            if write:
                c.cpEnqueueWriteVariable(queue, self.handle, 0, view.address, view.size)
            else:
                c.cpEnqueueReadVariable(queue, view.address, self.handle, 0, view.size)
        finally:
            c.cpQueueWait(queue)
