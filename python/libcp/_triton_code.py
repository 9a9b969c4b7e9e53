"""The code of a kernel that Triton has compiled, and the same code with policies.

Policies are applied after Triton's compiler, so its own cache entries hold unmodified code. Triton's
ptxas assembles the result with Triton's options.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import triton

from .device import Device, offline_device
from .errors import Unsupported
from .policy_file import PolicyFile
from .program import Program
from .report import Report

# Both integrations use what these libraries keep private, so each new version needs a check.
TRITON_VERSION = "3.6"
_SCRATCH_POINTERS = 2  # Triton appends them to every kernel's parameters.


def require_version(library: str, found: str, supported: str) -> None:
    if found.split(".")[:2] != supported.split("."):
        raise Unsupported(f"libcp works with {library} {supported}.x, and this is {library} {found}")


require_version("Triton", triton.__version__, TRITON_VERSION)


def _flatten(kind: Any, descriptors: Iterator[Any]) -> list[bool]:
    """For each PTX parameter that an argument of this type becomes, whether it leads to memory."""
    if isinstance(kind, tuple):
        return [leads for item in kind for leads in _flatten(item, descriptors)]
    if kind == "constexpr":
        return []
    if kind.startswith("tensordesc"):
        shape_and_strides = 2 * (kind.split("[")[1].split("]")[0].count(",") + 1)
        # Without a tensor map, Triton passes them twice, and a padding flag.
        is_map = next(descriptors, None) is not None
        return [True] + [False] * (shape_and_strides if is_map else 2 * shape_and_strides + 1)
    return [kind.startswith("*") or kind == "nvTmaDesc"]


def rules_in(file: PolicyFile) -> dict[int, str]:
    """By line number."""
    lines = enumerate(file.text.split("\n"), 1)
    return {number: line.strip() for number, line in lines if "=" in line.split("#")[0]}


@dataclass
class Lowered:
    ptx: str
    report: Report


class Code:
    """`signature` has the type of each argument that is no constant, and `metadata` is Triton's."""

    def __init__(self, ptx: str, metadata: Mapping[str, Any], signature: Mapping[str, Any]) -> None:
        self.ptx, self.metadata, self.name = ptx, metadata, str(metadata["name"])
        arch = metadata["target"].arch
        self._target = f"sm_{arch}a" if arch >= 90 else f"sm_{arch}"  # As Triton assembles it.
        descriptors = iter(metadata.get("tensordesc_meta") or ())
        self.positions: dict[str, list[int]] = {}  # Of each argument's pointers among the PTX parameters.
        count = 0
        for name, kind in signature.items():
            parameters = _flatten(kind, descriptors)
            self.positions[name] = [count + index for index, leads in enumerate(parameters) if leads]
            count += len(parameters)
        self._parameter_count = count + _SCRATCH_POINTERS

    @classmethod
    def of(cls, compiled: Any) -> "Code":
        """From a triton.compiler.CompiledKernel."""
        metadata, source = compiled.metadata._asdict(), compiled.src
        if metadata["target"].backend != "cuda":
            raise Unsupported(
                f"libcp changes Triton's kernels for NVIDIA, not for {metadata['target'].backend}"
            )
        if "ptx" not in compiled.asm:
            raise Unsupported(f"Triton kept no PTX of {compiled.name}; unset TRITON_STORE_BINARY_ONLY")
        signature = {
            name: "constexpr" if (index,) in source.constants else source.signature.get(name, "constexpr")
            for index, name in enumerate(source.fn.arg_names)
        }
        return cls(compiled.asm["ptx"], metadata, signature)

    def is_scratch(self, path: str) -> bool:
        return path.isdigit() and int(path) >= self._parameter_count - _SCRATCH_POINTERS

    def by_position(self, text: str) -> str:
        """Policy lines with the names of this kernel's arguments replaced, since PTX has only positions."""
        lines = []
        for line in text.split("\n"):
            found = re.fullmatch(r"([^#]*[^:#]:\s*)([^\W\d]\w*)(\s*[+\[=].*)", line)
            positions = self.positions.get(found[2]) if found else None
            lines += [f"{found[1]}{at}{found[3]}" for at in positions] if found and positions else [line]
        return "\n".join(lines)

    def by_name(self, text: str) -> str:
        """The reverse for a tuner's lines, since a position changes with what Triton specialises away."""
        names = {str(at[0]): name for name, at in self.positions.items() if len(at) == 1}
        return re.sub(r"(?<![^:\s])\d+(?=[+\[=])", lambda found: names.get(found[0], found[0]), text)

    def build(
        self, device: Device | None, policies: Sequence[str] = (), files: Sequence[PolicyFile] = ()
    ) -> Program:
        program = Program(
            self.ptx,
            device or offline_device(self._target),
            options=[] if self.metadata["enable_fp_fusion"] else ["--fmad=false"],
            policies=[self.by_position(line) for line in policies],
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

    def lower(self, policies: Sequence[str] = (), files: Sequence[PolicyFile] = ()) -> Lowered:
        program = self.build(None, policies, files)
        return Lowered(program.output("lowered").decode(), program.report())

    def lines_taken(self, file: PolicyFile, report: Report) -> set[int]:
        """The numbers of the file's lines that reached this kernel."""
        return {
            number
            for number in rules_in(file)
            if not any(entry.startswith(f"{file.name}:{number}: ") for entry in report.unmatched)
        }

    def assemble(self, ptx: str) -> tuple[str, str]:
        """A cubin's key and path in Triton's cache. The key covers the whole text, so variants never mix."""
        key = hashlib.sha256(f"{self.metadata['hash']}-{ptx}".encode()).hexdigest()
        cache, file = triton.runtime.cache.get_cache_manager(key), f"{self.name[:150]}.cubin"
        path = cache.get_file(file)
        if path is None:
            backend = triton.compiler.make_backend(self.metadata["target"])
            options = backend.parse_options({**self.metadata, "extern_libs": None})
            path = cache.put(backend.make_cubin(ptx, {}, options, self.metadata["target"].arch), file)
        return key, path


def load_function(name: str, cubin: bytes, shared_bytes: int) -> int:
    """A CUfunction on the current device, loaded as Triton loads its own."""
    driver = triton.runtime.driver.active
    return int(driver.utils.load_binary(name, cubin, shared_bytes, driver.get_current_device())[1])
