"""Expressions. str() gives a node's CUDA text, and get() its value in one thread."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from reference import Thread
from values import Scalar, Type, Undefined


class Expression:
    type: Type

    def get(self, thread: Thread) -> Any:
        raise NotImplementedError


class Place(Expression):
    """An expression that can be assigned to."""

    def set(self, thread: Thread, value: Any) -> None:
        raise NotImplementedError


@dataclass(eq=False)
class Constant(Expression):
    type: Scalar
    value: Any

    def __str__(self) -> str:
        return self.type.literal(self.value)

    def get(self, thread: Thread) -> Any:
        return self.value


@dataclass(eq=False)
class Coordinate(Expression):
    """threadIdx.x and its like."""

    type: Type
    name: str

    def __str__(self) -> str:
        return self.name

    def get(self, thread: Thread) -> Any:
        return thread.coordinates[self.name]


@dataclass(eq=False)
class Variable(Place):
    type: Type
    name: str

    def __str__(self) -> str:
        return self.name

    def get(self, thread: Thread) -> Any:
        value = thread.variables.get(self.name)
        if value is None:
            raise Undefined(f"{self.name} has no value")
        return value

    def set(self, thread: Thread, value: Any) -> None:
        if self.name not in thread.variables:
            raise Undefined(f"{self.name} is not declared")
        thread.variables[self.name] = value


@dataclass(eq=False)
class Argument(Variable):
    """A parameter of the kernel. A function that uses it takes it too, under the same name."""

    value: Any


@dataclass(eq=False)
class Operation(Expression):
    type: Type
    template: str
    function: Callable[..., Any]
    operands: list[Expression]
    # C++ leaves the result open, and NVIDIA's holds only while the compiler cannot tell the operands' values.
    opaque: bool = False

    def __str__(self) -> str:
        return self.template.format(*self.operands)

    def get(self, thread: Thread) -> Any:
        return self.function(*[operand.get(thread) for operand in self.operands])


@dataclass(eq=False)
class Choice(Expression):
    """Evaluates only the operand that the condition picks, as ?:, && and || do."""

    type: Type
    condition: Expression
    yes: Expression
    no: Expression
    template: str = "({0} ? {1} : {2})"

    def __str__(self) -> str:
        return self.template.format(self.condition, self.yes, self.no)

    def get(self, thread: Thread) -> Any:
        return (self.yes if self.condition.get(thread) else self.no).get(thread)


@dataclass(eq=False)
class Part(Place):
    """A struct's member if `index` is a number, or else a row's element."""

    type: Type
    target: Place
    index: Expression | int

    def __str__(self) -> str:
        return (
            f"{self.target}.m{self.index}" if isinstance(self.index, int) else f"{self.target}[{self.index}]"
        )

    def locate(self, thread: Thread) -> tuple[tuple[Any, ...], int]:
        whole = self.target.get(thread)
        index = self.index if isinstance(self.index, int) else self.index.get(thread)
        if not 0 <= index < len(whole):
            raise Undefined(f"{self} is out of bounds")
        return whole, index

    def get(self, thread: Thread) -> Any:
        whole, index = self.locate(thread)
        return whole[index]

    def set(self, thread: Thread, value: Any) -> None:
        whole, index = self.locate(thread)
        self.target.set(thread, (*whole[:index], value, *whole[index + 1 :]))


@dataclass(eq=False)
class Array:
    """Memory that several threads reach. A function that uses it takes a pointer, under the same name."""

    name: str
    element: Type
    space: str  # "input", "output", "shared" or "dynamic".
    contents: list[Any] = field(repr=False)  # At the start. None stands for no value.
    qualifier: str = ""


@dataclass(eq=False)
class Element(Place):
    array: Array
    index: Expression
    template: str = "{array}[{index}]"

    def __post_init__(self) -> None:
        self.type = self.array.element

    def __str__(self) -> str:
        return self.template.format(array=self.array.name, index=self.index, type=self.type.name)

    def get(self, thread: Thread) -> Any:
        return thread.memory[self.array.name].read(thread, self.index.get(thread))

    def set(self, thread: Thread, value: Any) -> None:
        thread.memory[self.array.name].write(thread, self.index.get(thread), value)
