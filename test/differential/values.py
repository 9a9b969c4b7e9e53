"""The types of generated kernels. A value is a Python number, or a tuple for a struct or an array."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any

import numpy


class Undefined(Exception):
    """The kernel has no single result: it races, overflows, divides by zero, deadlocks or the like."""


@dataclass(eq=False)
class Integer:
    name: str
    bits: int
    signed: bool

    def __post_init__(self) -> None:
        self.low = -(1 << self.bits - 1) if self.signed else 0
        self.high = self.low + (1 << self.bits) - 1
        self.dtype = numpy.dtype(f"{'i' if self.signed else 'u'}{max(self.bits // 8, 1)}")

    def wrap(self, value: int) -> int:
        return (value - self.low) % (1 << self.bits) + self.low

    def exactly(self, value: int) -> int:
        if not self.low <= value <= self.high:
            raise Undefined(f"{value} overflows {self.name}")
        return value

    def literal(self, value: int) -> str:
        if self.bits < 32:
            return f"({self.name}){value}"
        suffix = ("" if self.signed else "u") + ("ll" if self.bits == 64 else "")
        if value < 0:
            return f"({value + 1}{suffix} - 1)" if value == self.low else f"({value}{suffix})"
        return f"{value}{suffix}"


@dataclass(eq=False)
class Float:
    name: str
    bits: int
    suffix: str  # Of its literals, and of its functions in the C library.

    def __post_init__(self) -> None:
        self.dtype = numpy.dtype(f"f{self.bits // 8}")
        self.ctype = ctypes.c_float if self.bits == 32 else ctypes.c_double

    def round(self, value: float) -> float:
        """A double has so many more digits that +, -, * and / of floats may be computed in it first."""
        return self.ctype(value).value

    def literal(self, value: float) -> str:
        assert math.isfinite(value)
        return f"({value!r}{self.suffix})" if value < 0 else f"{value!r}{self.suffix}"


@dataclass(eq=False)
class Row:
    """An array that is a local variable or a struct's member."""

    element: "Type"
    length: int

    @property
    def dtype(self) -> Any:
        return numpy.dtype((self.element.dtype, self.length))


@dataclass(eq=False)
class Struct:
    name: str
    members: list["Type"]  # They are named m0, m1 and so on.

    @property
    def dtype(self) -> Any:
        return numpy.dtype([(f"m{i}", member.dtype) for i, member in enumerate(self.members)], align=True)


Scalar = Integer | Float
Type = Integer | Float | Row | Struct

BOOL = Integer("bool", 1, False)
INTEGERS = [Integer(f"{sign}{bits}", bits, sign == "i") for bits in (8, 16, 32, 64) for sign in "iu"]
I8, U8, I16, U16, I32, U32, I64, U64 = INTEGERS
F32, F64 = Float("float", 32, "f"), Float("double", 64, "")

ALIASES = """\
using i8 = signed char; using i16 = short; using i32 = int; using i64 = long long;
using u8 = unsigned char; using u16 = unsigned short; using u32 = unsigned; using u64 = unsigned long long;
"""


def declaration(kind: Type, name: str) -> str:
    return (
        declaration(kind.element, f"{name}[{kind.length}]")
        if isinstance(kind, Row)
        else f"{kind.name} {name}"
    )


def parts_of(kind: Row | Struct) -> list[Type]:
    return kind.members if isinstance(kind, Struct) else [kind.element] * kind.length


def as_array(kind: Type, values: list[Any]) -> Any:
    """The values as they lie in a device's memory."""

    def spelled(kind: Type, value: Any) -> Any:
        if not isinstance(kind, Row | Struct):
            return value
        return (list if isinstance(kind, Row) else tuple)(map(spelled, parts_of(kind), value))

    distinct = {id(value): value for value in values}
    spellings = {key: spelled(kind, value) for key, value in distinct.items()}
    return numpy.array([spellings[id(value)] for value in values], kind.dtype)
