"""Statements that one thread runs alone. str() gives a node's CUDA text, and run() does it."""

import dataclasses
import textwrap
from dataclasses import dataclass
from typing import Any

from expressions import Argument, Array, Expression, Place, Variable
from reference import Steps, Thread
from values import Type, Undefined, declaration


class Statement:
    def run(self, thread: Thread) -> Steps:
        """Returns "break", "continue" or "return" if it leaves the statements around it."""
        raise NotImplementedError


def run_all(body: list[Statement], thread: Thread) -> Steps:
    for statement in body:
        if jump := (yield from statement.run(thread)):
            return jump
    return None


def indented(lines: list[Any]) -> str:
    return "".join(textwrap.indent(str(line), "  ") + "\n" for line in lines)


def braces(lines: list[Any]) -> str:
    return "{\n" + indented(lines) + "}"


def nodes_of(root: Any) -> list[Any]:
    """Every node under `root` once, parents first, with the functions that are called and the arrays."""
    found: dict[Any, None] = {}

    def visit(node: Any) -> None:
        if isinstance(node, list):
            for item in node:
                visit(item)
        elif isinstance(node, Expression | Statement | Function | Array) and node not in found:
            found[node] = None
            if not isinstance(node, Array):
                visit(list(vars(node).values()))

    visit(root)
    return list(found)


def borrowed(nodes: list[Any], *spaces: str) -> dict[str, str]:
    """The parameters, by name, through which a function gets the arguments and arrays that it uses."""
    found = {n.name: declaration(n.type, n.name) for n in nodes if isinstance(n, Argument)}
    for array in nodes:
        if isinstance(array, Array) and array.space in spaces:
            found[array.name] = f"{array.qualifier}{array.element.name}* {array.name}"
    return dict(sorted(found.items()))


@dataclass(eq=False)
class Declare(Statement):
    target: Variable
    value: Expression

    def __str__(self) -> str:
        return f"{declaration(self.target.type, self.target.name)} = {self.value};"

    def run(self, thread: Thread) -> Steps:
        thread.variables[self.target.name] = self.value.get(thread)
        yield from ()


@dataclass(eq=False)
class Assign(Statement):
    target: Place
    value: Expression

    def __str__(self) -> str:
        return f"{self.target} = {self.value};"

    def run(self, thread: Thread) -> Steps:
        self.target.set(thread, self.value.get(thread))
        yield from ()


@dataclass(eq=False)
class Jump(Statement):
    word: str  # "break", "continue" or "return".
    value: Expression | None = None

    def __str__(self) -> str:
        return f"{self.word} {self.value};" if self.value else f"{self.word};"

    def run(self, thread: Thread) -> Steps:
        if self.value:
            thread.variables["return"] = self.value.get(thread)
        yield from ()
        return self.word


@dataclass(eq=False)
class If(Statement):
    condition: Expression
    body: list[Statement]
    otherwise: list[Statement] = dataclasses.field(default_factory=list)

    def __str__(self) -> str:
        rest = f" else {braces(self.otherwise)}" if self.otherwise else ""
        return f"if ({self.condition}) {braces(self.body)}{rest}"

    def run(self, thread: Thread) -> Steps:
        return run_all(self.body if self.condition.get(thread) else self.otherwise, thread)


@dataclass(eq=False)
class Case(Statement):
    """A label and what follows it in a Switch. It falls through unless its body jumps."""

    label: int | None  # None stands for the default.
    body: list[Statement]

    def __str__(self) -> str:
        return f"{'default' if self.label is None else f'case {self.label}'}: {braces(self.body)}"

    def run(self, thread: Thread) -> Steps:
        return run_all(self.body, thread)


@dataclass(eq=False)
class Switch(Statement):
    value: Expression
    cases: list[Case]

    def __str__(self) -> str:
        return f"switch ({self.value}) {braces(self.cases)}"

    def run(self, thread: Thread) -> Steps:
        labels, value = [case.label for case in self.cases], self.value.get(thread)
        first = next((labels.index(label) for label in (value, None) if label in labels), len(labels))
        jump = yield from run_all(self.cases[first:], thread)
        return None if jump == "break" else jump


@dataclass(eq=False)
class Loop(Statement):
    condition: Expression
    steps: list[Assign]
    body: list[Statement]
    tests_first: bool = True
    pragma: str = ""

    def __str__(self) -> str:
        steps = [str(step).removesuffix(";") for step in self.steps]
        if self.tests_first:
            return f"{self.pragma}for (; {self.condition}; {', '.join(steps)}) {braces(self.body)}"
        return f"{self.pragma}do {braces(self.body)} while ({', '.join([*steps, str(self.condition)])});"

    def run(self, thread: Thread) -> Steps:
        again = not self.tests_first or self.condition.get(thread)
        while again:
            thread.count_round()
            jump = yield from run_all(self.body, thread)
            if jump in ("break", "return"):
                return None if jump == "break" else jump
            yield from run_all(self.steps, thread)
            again = self.condition.get(thread)
        return None


@dataclass(eq=False)
class PointerLoop(Statement):
    """Steps a pointer over an array. In the reference, `target` holds the index that it points at."""

    target: Variable
    array: Array
    start: Expression
    end: Expression
    step: Expression
    body: list[Statement]

    def __str__(self) -> str:
        pointer, array = self.target, self.array.name
        return (
            f"for (auto* {pointer} = {array} + {self.start}; {pointer} < {array} + {self.end}; "
            f"{pointer} += {self.step}) {braces(self.body)}"
        )

    def run(self, thread: Thread) -> Steps:
        index = self.start.get(thread)
        while max(index, self.end.get(thread)) <= len(self.array.contents):
            if index >= self.end.get(thread):
                return None
            thread.count_round()
            thread.variables[self.target.name] = index
            jump = yield from run_all(self.body, thread)
            if jump in ("break", "return"):
                return None if jump == "break" else jump
            index += self.step.get(thread)
        raise Undefined(f"a pointer leaves {self.array.name}")


@dataclass(eq=False)
class Function:
    name: str
    attribute: str
    result: Type
    reference: Variable  # Its first parameter, which is passed by reference.
    parameters: list[Variable]
    body: list[Statement]

    def borrowed(self) -> dict[str, str]:
        return borrowed(nodes_of(self.body), "input", "output", "shared", "dynamic")

    def __str__(self) -> str:
        own = [declaration(self.reference.type, f"(&{self.reference})")]
        own += [declaration(parameter.type, parameter.name) for parameter in self.parameters]
        signature = f"{self.result.name} {self.name}({', '.join([*own, *self.borrowed().values()])})"
        return f"__device__ {self.attribute}{signature} {braces(self.body)}"


@dataclass(eq=False)
class Call(Statement):
    """Nothing else names the variable that is `lent` meanwhile, so the reference copies it in and out."""

    target: Variable
    function: Function
    lent: Variable
    arguments: list[Expression]

    def __str__(self) -> str:
        arguments = ", ".join(map(str, [self.lent, *self.arguments, *self.function.borrowed()]))
        return f"{declaration(self.target.type, self.target.name)} = {self.function.name}({arguments});"

    def run(self, thread: Thread) -> Steps:
        function, outer = self.function, thread.variables
        pairs = zip([function.reference, *function.parameters], [self.lent, *self.arguments], strict=True)
        thread.variables = outer | {parameter.name: argument.get(thread) for parameter, argument in pairs}
        if (yield from run_all(function.body, thread)) != "return":
            raise Undefined(f"{function.name} returns nothing")
        outer[self.lent.name] = function.reference.get(thread)
        outer[self.target.name] = thread.variables["return"]
        thread.variables = outer
