"""The code of a kernel that Triton has compiled, and the same code with policies.

Policies are applied after Triton's compiler, so its own cache entries hold unmodified code. The ptxas that
Triton used assembles the result, with Triton's options.
"""

import functools
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from . import _triton_internals as internals
from . import c
from ._ffi import text
from .device import Device, offline_device
from .errors import InvalidPolicy, Unsupported
from .policy_file import PolicyFile, require_valid
from .program import Program
from .report import Report


def rules_in(file: PolicyFile) -> dict[int, str]:
    """By line number."""
    lines = enumerate(file.text.split("\n"), 1)
    return {number: line.strip() for number, line in lines if "=" in line.split("#")[0]}


class LaunchRange(NamedTuple):
    """Launches with that many blocks run this copy of the kernel."""

    blocks: range
    symbol: str


@dataclass
class Lowered:
    ptx: str
    report: Report
    ranges: list[LaunchRange]


class Code:
    """`signature` has each argument's type, `constants` the values of some, and `metadata` is Triton's.

    A policy line names the kernel by `name`, which other kernels may share, or by `label`.
    """

    def __init__(
        self,
        ptx: str,
        metadata: Mapping[str, Any],
        signature: Mapping[str, Any],
        constants: Mapping[str, Any],
        identity: str = "",
    ) -> None:
        self.ptx, self.metadata, self.name = ptx, metadata, str(metadata["name"])
        self.label = f"{self.name}.{identity}" if identity else self.name
        self._signature, self._constants = signature, constants
        if metadata["target"].backend != "cuda":
            raise Unsupported(
                f"libcp changes Triton's kernels for NVIDIA, not for {metadata['target'].backend}"
            )
        arch = metadata["target"].arch
        self._target = f"sm_{arch}a" if arch >= 90 else f"sm_{arch}"  # As Triton assembles it.
        descriptors = iter(metadata.get("tensordesc_meta") or ())
        self.positions: dict[str, list[int]] = {}  # Of each argument's pointers among the PTX parameters.
        count = 0
        for name, kind in signature.items():
            parameters = [] if name in constants else internals.parameters_of(kind, descriptors)
            self.positions[name] = [count + index for index, leads in enumerate(parameters) if leads]
            count += len(parameters)
        self._parameter_count = count + internals.SCRATCH_POINTERS

    @classmethod
    def of(cls, compiled: Any, identity: str = "") -> "Code":
        """From a triton.compiler.CompiledKernel."""
        code = cls(
            compiled.asm.get("ptx"), compiled.metadata._asdict(), *internals.arguments_of(compiled), identity
        )
        if code.ptx is None:
            raise Unsupported(f"Triton kept no PTX of {code.name}; unset TRITON_STORE_BINARY_ONLY")
        return code

    @functools.cached_property
    def _ptxas(self) -> Any:
        return internals.ptxas_for(self.ptx, self.metadata["target"].arch)

    @property
    def options(self) -> list[str]:
        """Of a build of this code."""
        return [
            f"--ptxas={self._ptxas.path}",
            *([] if self.metadata["enable_fp_fusion"] else ["--fmad=false"]),
        ]

    def is_scratch(self, path: str) -> bool:
        return path.isdigit() and int(path) >= self._parameter_count - internals.SCRATCH_POINTERS

    def _used_positions(self, argument: str) -> list[int]:
        """Without the parameters that the PTX only declares."""
        found = self.positions.get(argument, [])
        return [at for at in found if len(re.findall(rf"\b{self.name}_param_{at}\b", self.ptx)) != 1]

    def by_position(self, lines: str) -> str:
        """Policy lines as PTX needs them: with the kernel's name for its label, and positions for names."""
        result = []
        for line in re.sub(rf'(?<![\w.$]){re.escape(self.label)}(?="?\s*:)', self.name, lines).split("\n"):
            found = re.fullmatch(r"([^#]*[^:#]:\s*)([^\W\d]\w*)(\s*[+\[=].*)", line)
            positions = (self._used_positions(found[2]) or self.positions.get(found[2])) if found else None
            result += [f"{found[1]}{at}{found[3]}" for at in positions] if found and positions else [line]
        return "\n".join(result)

    def by_name(self, lines: str) -> str:
        """The reverse for a tuner's lines, since a position changes with what Triton specialises away."""
        names = {str(at[0]): name for name, at in self.positions.items() if len(at) == 1}
        lines = re.sub(r"(?<![^:\s])\d+(?=[+\[=])", lambda found: names.get(found[0], found[0]), lines)
        return re.sub(rf"(?<!\S){self.name}(?=:)", self.label, lines)

    def _is_left_out(self, line: str) -> bool:
        """Whether a line's argument is optional, and this launch does without it."""
        name = re.split(r"[+\[=]", line.partition(":")[2])[0]
        if self.positions.get(name):
            return not self._used_positions(name)
        if name not in self.positions:
            return False
        if self._constants.get(name, True) is None:
            return True
        kind = f"the constant {self._constants[name]!r}" if name in self._constants else self._signature[name]
        raise InvalidPolicy(f"the argument {name} of {self.name} is no pointer in this launch: it is {kind}")

    def build(
        self, device: Device | None, policies: Sequence[str] = (), files: Sequence[PolicyFile] = ()
    ) -> Program:
        program = Program(
            self.ptx,
            device or offline_device(self._target),
            options=self.options,
            policies=[self.by_position(line) for line in policies if not self._is_left_out(line)],
            policy_files=[PolicyFile(file.name, self.by_position(file.text)) for file in files],
            name=f"{self.name}.ptx",
            format="ptx",
            use_environment=False,
        )
        found = program.kernel(self.name).parameter_count
        if found != self._parameter_count:
            raise Unsupported(
                f"{self.name} has {found} parameters in PTX and {self._parameter_count} by its signature, "
                "so libcp cannot tell which argument is which"
            )
        return program

    def _may_be_named_in(self, file: PolicyFile) -> bool:
        return any(re.search(rf"[*?]|{self.name}", line) for line in rules_in(file).values())

    def lower(self, policies: Sequence[str] = (), files: Sequence[PolicyFile] = ()) -> Lowered:
        if not policies and not any(map(self._may_be_named_in, files)):
            # A model has hundreds of kernels that no line names, and a build runs ptxas.
            passed = [
                f"{f.name}:{at}: {line}"
                for f in map(require_valid, files)
                for at, line in rules_in(f).items()
            ]
            return Lowered(self.ptx, Report([], passed, ""), [])
        program = self.build(None, policies, files)
        ranges = [
            LaunchRange(range(one.min_blocks, one.max_blocks + 1), text(one.symbol))
            for one in c.cpProgramListLaunchRanges(program.handle, program.devices[0].handle)
        ]
        report = program.report()
        report = replace(report, unmatched=[*filter(self._is_left_out, policies), *report.unmatched])
        return Lowered(program.output("lowered").decode(), report, ranges)

    def lines_taken(self, file: PolicyFile, report: Report) -> set[int]:
        """The numbers of the file's lines that reached this kernel."""
        return {
            number
            for number in rules_in(file)
            if not any(entry.startswith(f"{file.name}:{number}: ") for entry in report.unmatched)
        }

    def assemble(self, ptx: str) -> tuple[str, str]:
        """A cubin's key and path in Triton's cache. The key covers the whole text, so variants never mix."""
        key = hashlib.sha256(f"{self.metadata['hash']}-{self._ptxas.version}-{ptx}".encode()).hexdigest()
        return key, internals.assemble(ptx, self.metadata, self._ptxas, key)

    def functions(self, lowered: Lowered) -> internals.Functions:
        """What runs the lowered code. Each of its kernels is loaded when a device first needs it."""
        cubin = Path(self.assemble(lowered.ptx)[1]).read_bytes()

        @functools.cache
        def load(symbol: str, _device: int) -> int:
            return internals.load_function(symbol, cubin, self.metadata["shared"])

        def function_for(blocks: int) -> int:
            symbol = next((one.symbol for one in lowered.ranges if int(blocks) in one.blocks), self.name)
            return load(symbol, internals.current_device())

        return function_for


def with_policies(compiled: Any, rules: Sequence[str], files: Sequence[PolicyFile]) -> Any:
    """A copy of a CompiledKernel. Its `report` tells what the policies did, and `original` is its Code."""
    code = Code.of(compiled)
    lowered = code.lower([f"{code.name}:{rule}" for rule in rules], files)
    key, cubin = compiled.hash, compiled.kernel
    if lowered.ptx != code.ptx:
        key, path = code.assemble(lowered.ptx)
        cubin = Path(path).read_bytes()
    changed = internals.with_binary(compiled, lowered.ptx, key, cubin)
    if lowered.ranges:
        internals.redirect(changed, code.functions(lowered))
    changed.original, changed.report = code, lowered.report
    return changed
