"""Draws a kernel's data and expressions. An expression never varies more than the level asked for."""

import itertools
import math
import random
from typing import Any

import operations as op
from expressions import (
    Argument,
    Array,
    Choice,
    Constant,
    Coordinate,
    Element,
    Expression,
    Part,
    Place,
    Variable,
)
from kernel import Shape
from scope import Level, Scope, Window
from values import (
    BOOL,
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    INTEGERS,
    U32,
    U64,
    Float,
    Integer,
    Row,
    Scalar,
    Struct,
    Type,
    parts_of,
)

INPUT_LENGTH = 2048

# Every function starts by declaring these. tid counts the threads of a block, and gid those of the grid.
TID, GID, LANE, BLOCK_ID, SUM = (Variable(U32, name) for name in ("tid", "gid", "lane", "bid", "sum"))
THREAD_X = Coordinate(U32, "threadIdx.x")


def u32(value: int) -> Constant:
    return Constant(U32, value)


def volume(name: str, shape: Shape) -> Expression:
    """The product of blockDim's or gridDim's sizes."""
    product: Expression = Coordinate(U32, f"{name}.x")
    for axis, size in zip("yz", shape[1:], strict=True):
        product = op.plain(product, "*", Coordinate(U32, f"{name}.{axis}")) if size > 1 else product
    return product


class Expressions:
    """The state of one kernel's drawing."""

    def __init__(self, source: random.Random, features: set[str], grid: Shape, block: Shape) -> None:
        self.random, self.features, self.grid, self.block = source, features, grid, block
        self.threads = math.prod(block)
        self.total = self.threads * math.prod(grid)
        self.block_size = volume("blockDim", block)
        self.stride = op.plain(self.block_size, "*", volume("gridDim", grid))
        self.numbers = itertools.count()
        self.integers = [self.pick(I32, U32), *source.sample(INTEGERS, self.pick(0, 1, 2, 4))]
        self.scalars: list[Scalar] = self.integers + (
            self.pick([F32], [F64], [F32, F64]) if "float" in features else []
        )
        self.structs: list[Struct] = []
        for _ in range(self.pick(1, 2) if "struct" in features else 0):
            members = [self.any_type(rows=True) for _ in range(source.randint(1, 4))]
            self.structs.append(Struct(self.name("S"), members))
        self.inputs: dict[Type, Array] = {}
        self.arguments: dict[Type, Argument] = {}
        # Small numbers that the compiler cannot see. Only the divisors are sure not to be zero.
        self.sizes = [self.argument(U32, self.pick(0, 1, 5, 11, 17, 32, 40), "n") for _ in range(3)]
        self.divisors = [self.argument(U32, self.pick(1, 2, 3, 7, 16, 33), "m") for _ in range(2)]

    def pick(self, *options: Any) -> Any:
        return self.random.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def any_type(self, *, rows: bool = False) -> Type:
        kind = self.pick(*self.structs) if self.structs and self.chance(0.3) else self.pick(*self.scalars)
        return Row(kind, self.pick(2, 3, 4)) if rows and self.chance(0.2) else kind

    def datum(self, kind: Type) -> Any:
        """A value of that type, often an edge."""
        if isinstance(kind, Row | Struct):
            return tuple(map(self.datum, parts_of(kind)))
        if isinstance(kind, Float):
            return kind.round(self.pick(self.random.uniform(-100, 100), self.random.randint(-8, 8) / 4))
        edge = self.pick(0, 0, 1, -1, kind.low, kind.high, 1 << self.random.randrange(kind.bits))
        return kind.wrap(self.pick(edge, self.random.randint(-9, 40), self.random.getrandbits(kind.bits)))

    def argument(self, kind: Type, value: Any, prefix: str = "a") -> Argument:
        return Argument(kind, self.name(prefix), value)

    def table(self, kind: Type, values: list[Any]) -> Array:
        return Array(self.name("in"), kind, "input", self.random.choices(values, k=INPUT_LENGTH), "const ")

    def input(self, kind: Type) -> Array:
        if kind not in self.inputs:
            self.inputs[kind] = self.table(kind, [self.datum(kind) for _ in range(48)])
        return self.inputs[kind]

    def level(self) -> Level:
        return self.pick(Level.BLOCK, Level.BLOCK, Level.WARP, Level.THREAD, Level.THREAD, Level.THREAD)

    def coordinate(self, level: Level) -> Expression:
        axis = self.pick("x", "x", "y", "z")
        if level == Level.THREAD:
            return self.pick(TID, GID, LANE, THREAD_X, Coordinate(U32, f"threadIdx.{axis}"))
        if level == Level.WARP:
            return op.divide(TID, "/", 32)
        return self.pick(BLOCK_ID, Coordinate(U32, f"blockIdx.{axis}"), Coordinate(U32, f"gridDim.{axis}"))

    def small(self, scope: Scope, level: Level) -> Expression:
        """An unsigned number below about 64."""
        counters = [known.value for known in scope.counters if known.level <= level]
        if counters and self.chance(0.4):
            return self.pick(*counters)
        if level == Level.BLOCK and self.chance(0.8):
            return self.pick(*self.sizes, op.plain(self.coordinate(level), "+", self.pick(*self.sizes)))
        return self.below(self.value(scope, U32, level, 0), self.pick(4, 8, 32, 7))

    def below(self, value: Expression, limit: int) -> Expression:
        return op.divide(value, "%", limit) if limit & limit - 1 else op.plain(value, "&", limit - 1)

    def quotient(self, dividend: Expression, divisor: Expression) -> Expression:
        """A quotient or remainder of unsigned numbers, computed in any of the wide types."""
        kind = self.pick(U32, U32, U32, I32, I32, U64, I64)
        return op.divide(op.cast(kind, dividend), self.pick("/", "/", "%"), op.cast(kind, divisor))

    def divided_index(self, scope: Scope, level: Level, divisor: Expression) -> Expression:
        uniform = self.quotient(self.small(scope, Level.BLOCK), divisor)
        if level == Level.BLOCK:
            return uniform
        own = self.coordinate(level)
        return self.pick(
            uniform, op.plain(uniform, "+", op.cast(uniform.type, own)), self.quotient(own, divisor)
        )

    def index(self, scope: Scope, level: Level, depth: int) -> Expression:
        """Of an input array."""
        if "division" in self.features and self.chance(0.4):
            return self.divided_index(scope, level, self.pick(*self.divisors))
        if depth > 0 and self.chance(0.3):
            return self.below(self.value(scope, U32, level, depth - 1), INPUT_LENGTH)
        kind = self.pick(U32, I32, I64)
        own = op.cast(kind, self.coordinate(level))
        counters = [op.cast(kind, known.value) for known in scope.counters if known.level <= level]
        if counters and self.chance(0.6):  # A column of a matrix, which makes the counter's loop stride.
            width = op.cast(kind, self.pick(*self.sizes))
            return op.plain(op.plain(self.pick(*counters), "*", width), "+", own)
        return self.pick(
            own, op.plain(own, "+", op.cast(kind, self.pick(*self.sizes))), op.plain(own, "*", 2)
        )

    def cell(self, window: Window, index: Expression) -> Element:
        return Element(window.array, op.plain(window.start, "+", index) if window.start else index)

    def part(self, scope: Scope, place: Place, level: Level) -> Place:
        """A scalar in that place."""
        kind = place.type
        if isinstance(kind, Struct):
            member = self.random.randrange(len(kind.members))
            return self.part(scope, Part(kind.members[member], place, member), level)
        if isinstance(kind, Row):
            index = self.below(self.pick(self.coordinate(level), self.small(scope, level)), kind.length)
            fixed = u32(self.random.randrange(kind.length))
            return self.part(scope, Part(kind.element, place, self.pick(index, index, fixed)), level)
        return place

    def stored(self, scope: Scope, kind: Type, level: Level, depth: int) -> Place:
        """A variable, argument or element. Its type is more likely to be `kind` than any other."""
        variables = [known.value for known in scope.readable if known.level <= level]
        if variables and self.chance(0.55):
            return self.pick(*variables[-6:], *[v for v in variables if v.type is kind])
        if scope.windows and self.chance(0.5):
            window = self.pick(*scope.windows)
            index = op.plain(self.coordinate(level), self.pick("+", "^"), self.pick(0, 1, 5, *self.sizes))
            return self.cell(window, self.below(index, window.length))
        kind = kind if self.chance(0.8) else self.any_type()
        if self.chance(0.3 if level < Level.THREAD else 0.1):
            return self.arguments.setdefault(kind, self.argument(kind, self.datum(kind)))
        return Element(self.input(kind), self.index(scope, level, depth))

    def convert(self, kind: Scalar, value: Expression) -> Expression:
        """A conversion that is in range."""
        if isinstance(value.type, Float) and isinstance(kind, Integer):
            low, high = (
                Constant(value.type, float(x)) for x in (max(kind.low, -(2**22)), min(kind.high, 2**22))
            )
            value = op.mathematical("fmin", op.mathematical("fmax", value, low), high)
        return op.cast(kind, value)

    def value(self, scope: Scope, kind: Type, level: Level, depth: int = 2) -> Expression:
        if kind is BOOL:
            return self.condition(scope, level, depth)
        if isinstance(kind, Row | Struct):
            if isinstance(kind, Struct) and self.chance(0.7):
                place = self.stored(scope, kind, level, depth)
                if place.type is kind:
                    return place
            return op.aggregate(kind, [self.value(scope, part, level, 0) for part in parts_of(kind)])
        if depth <= 0 or self.chance(0.15):
            if self.chance(0.2):
                return op.cast(kind, self.coordinate(level))
            return self.convert(kind, self.part(scope, self.stored(scope, kind, level, depth), level))
        if self.chance(0.12):
            return self.convert(kind, self.value(scope, self.pick(*self.scalars), level, depth - 1))
        a = self.value(scope, kind, level, depth - 1)
        if self.chance(0.25):
            b = Constant(kind, self.datum(kind))
        else:
            b = self.value(scope, kind, self.pick(level, level, Level.BLOCK), depth - 1)
        if self.chance(0.1):
            return Choice(kind, self.condition(scope, level, depth - 1), a, b)
        return (self.of_floats if isinstance(kind, Float) else self.of_integers)(scope, level, a, b)

    def of_floats(self, scope: Scope, level: Level, a: Expression, b: Expression) -> Expression:
        kind = a.type
        match self.random.randrange(7):
            case 0:
                return op.mathematical("fma", a, b, self.value(scope, kind, level, 0))
            case 1:
                return op.mathematical(self.pick("sqrt", "fabs", "floor", "ceil", "trunc", "rint"), a)
            case 2:
                factors = [
                    op.cast(kind, self.convert(self.pick(I8, narrow), x)) for narrow, x in ((I8, a), (I16, b))
                ]
                return op.floating(factors[0], "*", factors[1])
        return op.floating(a, self.pick("+", "+", "-", "/"), b)

    def of_integers(self, scope: Scope, level: Level, a: Expression, b: Expression) -> Expression:
        kind = a.type
        if "division" in self.features and self.chance(0.3):
            symbol = self.pick("/", "%")
            if self.chance(0.5):
                return Choice(kind, self.divides(b), op.divide(a, symbol, b), a)
            odd = op.plain(op.plain(b, "&", self.pick(15, kind.high)), "|", 1)
            fixed = self.pick(3, 8, 100, -7 if kind.signed else 7)
            return op.divide(a, symbol, self.pick(odd, fixed, op.cast(kind, self.pick(*self.divisors))))
        if "intrinsic" in self.features and self.chance(0.25):
            name, count, taken, function = self.pick(*op.INTRINSICS)
            operands = [op.cast(taken, operand) for operand in (a, b, a)[:count]]
            return op.cast(kind, op.intrinsic(name, function, *operands))
        match self.random.randrange(9):
            case 0:
                amount = self.below(op.cast(U32, b), max(kind.bits, 32))
                return op.shift(a, self.pick("<<", ">>"), self.pick(amount, self.random.randrange(kind.bits)))
            case 1 if kind.bits >= 32:
                return op.intrinsic(*self.pick(("min", min), ("max", max)), a, b)
            case 2 if kind in (I32, I64):  # Signed arithmetic that the compiler may assume not to overflow.
                x, y = (op.cast(kind, op.cast(I16 if kind is I32 else I32, operand)) for operand in (a, b))
                return op.plain(x, self.pick("+", "-", "*"), y)
        return op.wrapping(a, self.pick("+", "+", "-", "*", "^", "^", "&", "|"), b)

    def divides(self, divisor: Expression) -> Expression:
        """A guard under which any number can be divided by `divisor`."""
        nonzero = op.compare(divisor, "!=", 0)
        if not divisor.type.signed:
            return nonzero
        return self.pick(op.compare(divisor, ">", 0), op.both(nonzero, op.compare(divisor, "!=", -1)))

    def condition(self, scope: Scope, level: Level, depth: int = 1) -> Expression:
        if depth > 0 and self.chance(0.2):
            other = self.condition(scope, self.pick(level, Level.BLOCK), depth - 1)
            return self.pick(op.both, op.either)(self.condition(scope, level, depth - 1), other)
        flags = [known.value for known in scope.readable if known.level <= level and known.value.type is BOOL]
        if flags and self.chance(0.3):
            return self.pick(*flags)
        symbol = self.pick(*op.COMPARISONS)
        match self.random.randrange(4):
            case 0:
                limits = (0, 1, 3, 16, 21, *self.sizes) if level == Level.THREAD else (0, 1, 2)
                return op.compare(self.coordinate(level), self.pick(symbol, ">", "<"), self.pick(*limits))
            case 1:
                kind = self.pick(*self.scalars)
                return op.compare(
                    self.value(scope, kind, level, depth), symbol, self.value(scope, kind, level, 0)
                )
        value = self.pick(
            self.small(scope, level), self.coordinate(level), self.value(scope, U32, level, depth)
        )
        return op.compare(
            self.below(value, self.pick(2, 2, 3, 4)), self.pick("==", "!=", "!="), self.pick(0, 1)
        )

    def hashed(self, value: Expression) -> Expression:
        """32 bits that depend on all of a value."""
        kind = value.type
        if isinstance(kind, Row | Struct):
            parts = [
                Part(part, value, i if isinstance(kind, Struct) else u32(i))
                for i, part in enumerate(parts_of(kind))
            ]
            total = self.hashed(parts[0])
            for part in parts[1:]:
                total = op.plain(op.plain(total, "*", 3), "+", self.hashed(part))
            return total
        value = op.bits_of(value) if isinstance(kind, Float) else value
        if kind.bits == 64:
            return op.plain(
                op.plain(op.cast(U32, op.shift(value, ">>", 32)), "*", 3), "+", op.cast(U32, value)
            )
        return op.cast(U32, value)
