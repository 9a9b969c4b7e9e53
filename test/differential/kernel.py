"""A whole generated kernel: its source, and the launch that goes with it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from expressions import Argument, Array
from reference import Steps, Thread
from statements import Function, Statement, borrowed, braces, nodes_of, run_all
from values import ALIASES, Struct, as_array, declaration

Shape = tuple[int, int, int]


class Launch(NamedTuple):
    name: str
    grid: Shape
    block: Shape
    shared_bytes: int
    arguments: dict[str, Any]  # NumPy arrays and scalars, in the order of the parameters.


@dataclass
class Kernel:
    name: str
    grid: Shape
    block: Shape
    body: list[Statement]
    structs: list[Struct] = field(default_factory=list)
    features: set[str] = field(default_factory=set)  # The kinds of statement that were drawn for it.

    def __post_init__(self) -> None:
        self.refresh()

    def refresh(self) -> None:
        """To be called after the tree has changed."""
        self.nodes = nodes_of(self.body)
        self.arguments = [node for node in self.nodes if isinstance(node, Argument)]

    def arrays(self, *spaces: str) -> list[Array]:
        return [node for node in self.nodes if isinstance(node, Array) and node.space in spaces]

    def run(self, thread: Thread) -> Steps:
        thread.variables = {argument.name: argument.value for argument in self.arguments}
        return run_all(self.body, thread)

    def dynamic_offsets(self) -> list[int]:
        """Where each array starts in dynamic shared memory, and then where the last ends, in 8-byte words."""
        offsets = [0]
        for array in self.arrays("dynamic"):
            offsets.append(offsets[-1] + (len(array.contents) * array.element.dtype.itemsize + 7) // 8)
        return offsets

    def __str__(self) -> str:
        lines = [f"namespace of_{self.name} {{"]
        for struct in self.structs:
            members = " ".join(f"{declaration(kind, f'm{i}')};" for i, kind in enumerate(struct.members))
            lines.append(f"struct {struct.name} {{ {members} }};")
        # A function is named after those that it calls.
        functions = [node for node in self.nodes if isinstance(node, Function)]
        lines += map(str, sorted(functions, key=lambda function: int(function.name[1:])))
        shared = [
            f"__shared__ {a.qualifier}{a.element.name} {a.name}[{len(a.contents)}];"
            for a in self.arrays("shared")
        ]
        if self.arrays("dynamic"):
            shared.append("extern __shared__ u64 dynamic[];")
        for a, offset in zip(self.arrays("dynamic"), self.dynamic_offsets(), strict=False):
            shared.append(f"auto* {a.name} = ({a.qualifier}{a.element.name}*)(dynamic + {offset});")
        parameters = ", ".join(borrowed(self.nodes, "input", "output").values())
        lines.append(f'extern "C" __global__ void {self.name}({parameters}) {braces(shared + self.body)}')
        return "\n".join([*lines, "}\n"])

    def launch(self) -> Launch:
        values = {a.name: as_array(a.element, a.contents) for a in self.arrays("input", "output")}
        values |= {a.name: as_array(a.type, [a.value])[0] for a in self.arguments}
        return Launch(
            self.name, self.grid, self.block, 8 * self.dynamic_offsets()[-1], dict(sorted(values.items()))
        )


def source_of(kernels: list[Kernel]) -> str:
    return "\n".join([ALIASES, *map(str, kernels)])
