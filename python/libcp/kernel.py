"""Launches."""

import contextlib
import ctypes
import re
import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy

from . import _native, _pending, c
from ._arguments import Arguments, Parameter, Shape, extent
from ._built import Built
from ._ffi import text
from ._handles import ProcessLocal
from ._launcher import make_launcher
from ._mutates import items_of, require_covered, views_in
from ._saved import wait_for_devices
from ._search import tune_launch
from .arrays import View, view_of
from .device import Device
from .errors import Error, InvalidArgument, InvalidLaunch, Unsupported
from .tuning import Search, Tuning
from .variable import Variable


def _declared_types(signature: str) -> list[str]:
    types = ["".join(part.split()) for part in signature.split(",")] if signature.strip() else []
    for name in types:
        # A pointer's element may be a type that only its array's library knows, such as bfloat16.
        if not name.endswith("*") and name != "struct":
            known = numpy.sctypeDict.get(name)
            if known is None or numpy.dtype(known).name != name:
                raise InvalidArgument(f"{name!r} in the signature is no sized type such as int32 or float32*")
    return types


class Kernel(ProcessLocal):
    """A kernel, or one variant of it. Program.kernel finds one."""

    def __init__(self, program: Built, name: str, signature: str | None, variant: str = "") -> None:
        self.program, self.name, self._signature, self._variant = program, name, signature, variant
        self.handle = c.cpProgramGetKernel(program.handle, name)
        weakref.finalize(self, c.cpKernelRelease, self.handle)
        if variant:
            self.handle = c.cpKernelGetVariant(self.handle, variant)
            weakref.finalize(self, c.cpKernelRelease, self.handle)

        info = c.cpProgramDescribeKernel(program.handle, program.devices[0].handle, name)
        self._symbol, self.parameter_count = text(info.symbol), info.parameter_count
        types = _declared_types(signature) if signature is not None else [None] * info.parameter_count
        if len(types) != info.parameter_count:
            raise InvalidArgument(f"{name} has {info.parameter_count} parameters, its signature {len(types)}")
        operands = program.operands() if program.devices[0].has("operand_policies") else []
        self._operands = [operand for operand in operands if operand.kernel == self._symbol]
        written = {operand.path for operand in self._operands if operand.stores + operand.atomics}
        self._indirect = sorted(
            path for path in written if not path.isdigit() and not re.fullmatch(r"@[^[]*", path)
        )
        self._parameters = [
            Parameter(
                f"argument {text(p.name) or index} of {name}", p.size, str(index) in written, types[index]
            )
            for index, p in enumerate(info.parameters[: info.parameter_count])
        ]
        self._launchers = [
            make_launcher(program, one, self.handle, self._parameters) for one in program.devices
        ]

    def variant(self, name: str) -> "Kernel":
        """A variant that the build declared."""
        return Kernel(self.program, self.name, self._signature, name)

    def _bind(self, values: tuple[Any, ...], device: Device | None) -> Arguments:
        if len(values) != len(self._parameters):
            raise InvalidArgument(f"{self.name} takes {len(self._parameters)} arguments, not {len(values)}")
        devices = [device] if device else self.program.devices
        return Arguments(self.program.context, devices, self._parameters, values)

    def _launchers_for(self, device: Device) -> list[_native.Launcher]:
        return [one for one, own in zip(self._launchers, self.program.devices, strict=False) if own == device]

    def launch(
        self,
        grid: Shape,
        block: Shape,
        *values: Any,
        shared_bytes: int = 0,
        cluster: Shape | None = None,
        cooperative: bool = False,
        device: Device | None = None,
    ) -> None:
        """Runs the kernel on its arrays' device, in their current stream. No array is copied.

        Host memory has no stream, so with host arrays or host variables the call waits for the kernel.
        """
        for launcher in self._launchers if device is None else self._launchers_for(device):
            if launcher.launch(self, grid, block, values, shared_bytes, cluster, cooperative):
                return
        # What the compiled code leaves: several streams, host memory to register, a capture, or a mistake.
        with self._bind(values, device) as arguments:
            flags = c.CP_LAUNCH_COOPERATIVE if cooperative else 0
            desc = arguments.describe(grid, block, shared_bytes=shared_bytes, flags=flags)
            if cluster is not None:
                extension = c.cp_launch_cluster_t(type=c.CP_EXTENSION_LAUNCH_CLUSTER, size=extent(cluster))
                desc.next = ctypes.addressof(extension)
            try:
                with arguments.in_use():
                    c.cpEnqueueLaunch(arguments.queue, self.handle, desc)
                if arguments.capturing:
                    _pending.hold_for_good(self)
                elif self.program.host_variables:
                    c.cpQueueWait(arguments.queue)
                elif not arguments.waits:
                    _pending.hold(arguments.queue, (self, values))
            except (InvalidArgument, InvalidLaunch, Unsupported):
                raise
            except Exception:
                # Unlike a refusal, this may leave the kernel in the queue, with nothing to hold its arrays.
                if not arguments.capturing:
                    with contextlib.suppress(Error):
                        c.cpQueueWait(arguments.queue)
                raise

    def tune(
        self,
        grid: Shape,
        block: Shape,
        *values: Any,
        shared_bytes: int = 0,
        device: Device | None = None,
        search: Search | None = None,
        mutates: Any = (),
    ) -> Tuning:
        """Searches for the fastest policies of this launch. Arrays and variables are left as they were.

        `mutates` has the arrays that the kernel writes through pointers in a table or a struct, or any
        objects that hold them.
        """
        if self._variant:
            raise InvalidArgument(f"tune {self.name} itself, not its variant {self._variant}")
        with self._bind(values, device) as arguments:
            desc = arguments.describe(grid, block, shared_bytes=shared_bytes)
            named = views_in(items_of(mutates), "`mutates`")
            if self._indirect and not named:
                raise InvalidArgument(
                    f"{self.name} writes operand {self._indirect[0]}: name its arrays in `mutates`"
                )
            # A pointer in a table or a struct may lead to any of the arguments.
            kept = [view for parameter, view in arguments.arrays if parameter.written or self._indirect]
            kept += [view for view in named if view.size and self._can_reach(arguments.device, view)]
            wait_for_devices()
            require_covered(self.name, self._operands, partial(self._contents, arguments, values), kept)
            ranges = list({(view.address, view.size): view for view in kept}.values())
            with arguments.in_use():
                return tune_launch(
                    self.program, arguments.device, arguments.queue, self._symbol, desc, ranges, search
                )

    def _can_reach(self, device: Device, view: View) -> bool:
        kind = c.cpMemGetInfo(self.program.context, view.address).kind
        return kind != c.CP_MEMORY_KIND_PAGEABLE or device.has("pageable_access")

    def _contents(self, arguments: Arguments, values: Sequence[Any], root: str, nested: bool) -> bytes:
        """As require_covered asks for them."""
        if root.startswith("@"):
            return bytes(Variable(self.program, root[1:]).read(numpy.uint8, arguments.device))
        view = view_of(values[int(root)], "an argument")
        if view is None:
            return b"" if nested else arguments.value_bytes(int(root))
        data = numpy.empty(view.size, numpy.uint8)
        try:
            c.cpEnqueueCopy(arguments.queue, data.ctypes.data, view.address, data.size)
        finally:
            c.cpQueueWait(arguments.queue)
        return bytes(data)
