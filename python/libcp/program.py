"""Building code for a list of devices."""

import contextlib
import ctypes
import os
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from . import c
from ._ffi import text
from ._handles import ProcessLocal
from .arrays import Buffer, host_view
from .device import Device, constant, context_of, word
from .device import devices as all_devices
from .errors import Error, InvalidArgument
from .kernel import Kernel
from .policy_file import PolicyFile
from .report import Access, Operand, Report
from .variable import Variable

Path = os.PathLike[str]
Code = str | bytes | Path


def _release(program: int, images: list[int], _storage: object) -> None:
    """Takes the variables' storage, so that it outlives the program."""
    c.cpProgramRelease(program)
    for image in images:
        c.cpImageRelease(image)


def _make_image(code: Code, name: str, form: str) -> int:
    kind = constant("CP_FORMAT_", form)
    if isinstance(code, os.PathLike):
        return c.cpImageCreate(c.cp_image_desc_t(path=os.fspath(code), format=kind))
    data = code.encode() if isinstance(code, str) else code
    if not isinstance(data, bytes):
        raise InvalidArgument(f"code is a string, bytes or a pathlib.Path, not a {type(code).__name__}")
    address = ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value
    return c.cpImageCreate(c.cp_image_desc_t(path=name, data=address, size=len(data), format=kind))


def _file(file: str | Path | PolicyFile) -> c.cp_policy_file_t:
    if isinstance(file, PolicyFile):
        return c.cp_policy_file_t(path=file.name, text=file.text)
    return c.cp_policy_file_t(path=os.fspath(file))


def _flags(mask: int) -> frozenset[str]:
    """As a policy spells them. The bits from 16 on are the percentage of keep(N%)."""
    bits = (1 << bit for bit in range(16) if mask >> bit & 1)
    names = (c.cpGetEnumName("cp_access_flags_t", bit).removeprefix("CP_ACCESS_").lower() for bit in bits)
    return frozenset(f"keep({mask >> 16}%)" if name == "keep_share" else name for name in names)


def _listed(lines: str | Sequence[str]) -> list[str]:
    return [lines] if isinstance(lines, str) else list(lines)


class Program(ProcessLocal):
    """Code built for a list of devices. A method that takes a device uses the first by default."""

    def __init__(
        self,
        code: Code | Sequence[Code],
        devices: Device | Sequence[Device] | None = None,
        *,
        options: Sequence[str] = (),
        policies: str | Sequence[str] = (),
        policy_files: Sequence[str | Path | PolicyFile] = (),
        variants: Mapping[str, str | Sequence[str]] | None = None,
        host_variables: Mapping[str, Any] | None = None,
        name: str = "kernel",
        format: str = "auto",
        use_environment: bool = True,
    ) -> None:
        """Builds source, PTX, IR or binaries, or the files that pathlib.Paths name; several are linked.

        `devices` is the best one by default. `host_variables` makes NumPy arrays the storage of variables
        that the code only declares. `use_environment` says whether CP_POLICY_FILE holds.
        """
        chosen = all_devices()[0] if devices is None else devices
        self.devices = (chosen,) if isinstance(chosen, Device) else tuple(chosen)
        self.context = context_of(self.devices)
        self.host_variables = dict(host_variables or {})
        if isinstance(policy_files, str):
            raise InvalidArgument(f"policy_files must be a list, not the string {policy_files!r}")
        # What a tuner lays its candidates over.
        self.settings: dict[str, Any] = {
            "options": options,
            "policies": _listed(policies),
            "policy_files": [_file(file) for file in policy_files],
            "flags": 0 if use_environment else c.CP_BUILD_IGNORE_POLICY_ENVIRONMENT,
        }
        self.images: list[int] = []
        try:
            for unit in code if isinstance(code, list | tuple) else [code]:
                self.images.append(_make_image(unit, name, format))  # type: ignore[arg-type]
            self._register_host_variables()
            self.handle = c.cpProgramCreate(self.context, self.images)
        except BaseException:
            for image in self.images:
                c.cpImageRelease(image)
            raise
        weakref.finalize(self, _release, self.handle, self.images, self.host_variables)
        self._build(variants or {})

    def _register_host_variables(self) -> None:
        for name, array in self.host_variables.items():
            if not isinstance(array, numpy.ndarray) or not array.flags.writeable:
                raise InvalidArgument(f"the host variable {name} must be a writable NumPy array")
            view = host_view(array, f"the host variable {name}")
            desc = c.cp_variable_desc_t(
                name=name, kind=c.CP_VARIABLE_KIND_HOST, host_address=view.address, size=view.size
            )
            for image in self.images:
                c.cpImageRegisterVariable(image, desc)

    def _build(self, variants: Mapping[str, str | Sequence[str]]) -> None:
        clones = [c.cp_variant_t(name=name, policies=_listed(lines)) for name, lines in variants.items()]
        try:
            c.cpProgramBuild(self.handle, [c.cp_build_desc_t(variants=clones, **self.settings)])
        except Error as error:
            with contextlib.suppress(Error):
                error.report = text(self.output("report"))
            raise

    def _device(self, device: Device | None) -> int:
        return (device or self.devices[0]).handle

    def output(self, kind: str, device: Device | None = None) -> bytes:
        """`kind` is "binary", "bundle", "lowered", "assembly" or another cp_output_t."""
        return c.cpProgramGetOutput(self.handle, self._device(device), constant("CP_OUTPUT_", kind))

    def log(self, device: Device | None = None) -> str:
        return text(c.cpProgramGetBuildInfo(self.handle, self._device(device)).log)

    def report(self, device: Device | None = None) -> Report:
        """What the policies did to each access."""
        accesses = [
            Access(
                text(entry.kernel),
                text(entry.variant),
                text(entry.operand),
                word("cp_access_kind_t", entry.kind),
                word("cp_outcome_t", entry.outcome),
                _flags(entry.requested),
                _flags(entry.applied),
                text(entry.location),
                text(entry.before),
                text(entry.after),
                text(entry.reason),
            )
            for entry in c.cpProgramListReport(self.handle, self._device(device))
        ]
        unmatched = text(self.output("unmatched_policies", device)).splitlines()
        return Report(accesses, unmatched, text(self.output("report", device)))

    def operands(self, device: Device | None = None) -> list[Operand]:
        """Everything that a policy can name."""
        return [
            Operand(text(o.kernel), text(o.path), text(o.name), o.loads, o.stores, o.atomics, o.uncertain)
            for o in c.cpProgramListOperands(self.handle, self._device(device))
        ]

    def kernel(self, name: str, signature: str | None = None) -> Kernel:
        """A signature such as "float32*, int32" checks arrays' dtypes, and lets Python numbers be passed."""
        return Kernel(self, name, signature)

    def variable(self, name: str) -> Variable:
        return Variable(self, name)

    def upload(self, values: Any, device: Device | None = None) -> Buffer:
        """Copies a NumPy array to device memory, for any program that has the same devices."""
        return Buffer(self.context, device or self.devices[0], values)
