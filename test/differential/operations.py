"""C++'s operators and CUDA's functions: how each is written, what it computes, and where it is undefined."""

import ctypes
import functools
import math
import operator
from fractions import Fraction
from typing import Any

import numpy
from expressions import Choice, Constant, Expression, Operation
from values import BOOL, F32, I32, U32, U64, Float, Integer, Row, Scalar, Struct, Undefined

ARITHMETIC = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
}  # fmt: skip
COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "==": operator.eq, "!=": operator.ne,
}  # fmt: skip

Operand = Expression | int  # A number takes the type of the other operand.


def _pair(a: Operand, b: Operand) -> list[Expression]:
    pair = [
        Constant(b.type, a) if isinstance(a, int) else a,
        Constant(a.type, b) if isinstance(b, int) else b,
    ]
    assert pair[0].type is pair[1].type, f"{a} and {b} differ in type"
    return pair


def _promoted(kind: Integer, template: str) -> str:
    """C++ computes narrow types as int, so their results are cast back."""
    return f"({kind.name})({template})" if kind.bits < 32 else f"({template})"


def plain(a: Operand, symbol: str, b: Operand) -> Expression:
    """An integer operator as programs write it, so that a signed overflow is undefined."""
    operands = _pair(a, b)
    kind, apply = operands[0].type, ARITHMETIC[symbol]
    template = _promoted(kind, f"{{}} {symbol} {{}}")
    if kind.bits < 32:
        return Operation(kind, template, lambda x, y: kind.wrap(I32.exactly(apply(x, y))), operands)
    fit = kind.exactly if kind.signed else kind.wrap
    return Operation(kind, template, lambda x, y: fit(apply(x, y)), operands)


def wrapping(a: Operand, symbol: str, b: Operand) -> Expression:
    """An integer operator that is computed unsigned where it could overflow."""
    operands = _pair(a, b)
    kind, apply = operands[0].type, ARITHMETIC[symbol]
    if symbol in "&|^" or kind in (U32, U64) or (kind.bits < 32 and symbol != "*"):
        return plain(a, symbol, b)
    wide = "u64" if kind.bits == 64 else "u32"
    template = f"({kind.name})(({wide}){{}} {symbol} ({wide}){{}})"
    return Operation(kind, template, lambda x, y: kind.wrap(apply(x, y)), operands)


def divide(a: Operand, symbol: str, b: Operand) -> Expression:
    """`symbol` is / or %."""
    operands = _pair(a, b)
    kind = operands[0].type

    def apply(x: int, y: int) -> int:
        if y == 0:
            raise Undefined("a division by zero")
        quotient = abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
        (I32 if kind.bits < 32 else kind).exactly(quotient)
        return kind.wrap(quotient if symbol == "/" else x - quotient * y)

    return Operation(kind, _promoted(kind, f"{{}} {symbol} {{}}"), apply, operands)


def shift(a: Expression, symbol: str, amount: Operand, *, clamps: bool = False) -> Expression:
    """With `clamps`, an amount past the width counts as the width, as on NVIDIA."""
    kind = a.type
    width = max(kind.bits, 32)

    def apply(x: int, count: int) -> int:
        if not 0 <= count < width and not clamps:
            raise Undefined(f"a shift by {count}")
        count = min(U32.wrap(count), width)
        return kind.wrap(x << count if symbol == "<<" else x >> count)

    left = f"(u{width}){{}}" if symbol == "<<" and kind not in (U32, U64) else "{}"
    template = f"({left} {symbol} {{}})" if kind in (U32, U64) else f"({kind.name})({left} {symbol} {{}})"
    return Operation(
        kind, template, apply, [a, Constant(U32, amount) if isinstance(amount, int) else amount], clamps
    )


def compare(a: Operand, symbol: str, b: Operand) -> Expression:
    return Operation(BOOL, f"({{}} {symbol} {{}})", COMPARISONS[symbol], _pair(a, b))


def negate(a: Expression) -> Expression:
    return Operation(BOOL, "!{}", operator.not_, [a])


def both(a: Expression, b: Expression) -> Expression:
    return Choice(BOOL, a, b, Constant(BOOL, 0), "({0} && {1})")


def either(a: Expression, b: Expression) -> Expression:
    return Choice(BOOL, a, Constant(BOOL, 1), b, "({0} || {2})")


def cast(kind: Scalar, a: Expression) -> Expression:
    source = a.type
    if source is kind:
        return a

    def truncate(x: float) -> int:
        if not math.isfinite(x):
            raise Undefined(f"{x} is converted to {kind.name}")
        return kind.exactly(int(x))

    def from_integer(x: int) -> float:
        return float(source.dtype.type(x).astype(kind.dtype))  # Rounds once, unlike float(x).

    if isinstance(kind, Float):
        apply = kind.round if isinstance(source, Float) else from_integer
    else:
        apply = truncate if isinstance(source, Float) else kind.wrap
    return Operation(kind, f"({kind.name}){{}}", apply, [a])


def saturate(kind: Integer, a: Expression) -> Expression:
    """A cast from floating point to 32 or 64 bits, with the results of PTX's cvt where it is out of range."""
    nan = 0 if a.type is F32 and kind.bits == 32 else kind.wrap(1 << kind.bits - 1)

    def apply(x: float) -> int:
        return nan if math.isnan(x) else int(min(max(x, kind.low), kind.high))

    return Operation(kind, f"({kind.name}){{}}", apply, [a], opaque=True)


def floating(a: Expression, symbol: str, b: Expression) -> Expression:
    """A compiler may fuse a product with a sum, so a product that needs rounding has no single result."""
    kind = a.type

    def apply(x: float, y: float) -> float:
        if symbol == "/":
            return kind.round(x / y if y else x * math.copysign(math.inf, y))
        if symbol == "*" and Fraction(x) * Fraction(y) != kind.round(x * y):
            raise Undefined("a product is rounded, unless it is fused")
        return kind.round(ARITHMETIC[symbol](x, y))

    return Operation(kind, f"({{}} {symbol} {{}})", apply, _pair(a, b))


@functools.cache
def _from_c_library(name: str, kind: Float, count: int) -> Any:
    return ctypes.CFUNCTYPE(*[kind.ctype] * (count + 1))((name, ctypes.CDLL("libm.so.6")))


def _call(kind: Scalar, name: str, function: Any, operands: tuple[Expression, ...]) -> Expression:
    return Operation(kind, f"{name}({', '.join(['{}'] * len(operands))})", function, list(operands))


def mathematical(name: str, *operands: Expression) -> Expression:
    """A function whose result IEEE 754 fixes to the last bit, such as sqrt or fma."""
    kind = operands[0].type
    name += kind.suffix
    return _call(kind, name, _from_c_library(name, kind, len(operands)), operands)


def bits_of(a: Expression) -> Expression:
    """A number's bits, or 1 for any NaN, since processors differ in which NaN they make."""
    kind, unsigned = a.type, U32 if a.type is F32 else U64
    template = "__float_as_uint({})" if kind is F32 else "(u64)__double_as_longlong({})"
    bits = Operation(unsigned, template, lambda x: int(numpy.array(x, kind.dtype).view(unsigned.dtype)), [a])
    return Choice(unsigned, compare(a, "==", a), bits, Constant(unsigned, 1))


def _dot_of_bytes(signed: bool) -> Any:
    def split(x: int) -> list[int]:
        return [byte - 256 * (signed and byte > 127) for byte in U32.wrap(x).to_bytes(4, "little")]

    return lambda x, y, z: sum(map(operator.mul, split(x), split(y))) + z


# Each has its name, its number of operands, the type of those and of its result, and what it computes.
INTRINSICS = [
    ("__popc", 1, U32, lambda x: x.bit_count()),
    ("__clz", 1, I32, lambda x: 32 - U32.wrap(x).bit_length()),
    ("__ffs", 1, I32, lambda x: (x & -x).bit_length()),
    ("__brev", 1, U32, lambda x: int(f"{x:032b}"[::-1], 2)),
    ("__mulhi", 2, I32, lambda x, y: x * y >> 32),
    ("__umulhi", 2, U32, lambda x, y: x * y >> 32),
    ("__umul64hi", 2, U64, lambda x, y: x * y >> 64),
    ("__dp4a", 3, I32, _dot_of_bytes(True)),
    ("__dp4a", 3, U32, _dot_of_bytes(False)),
]


def intrinsic(name: str, function: Any, *operands: Expression) -> Expression:
    kind = operands[0].type
    return _call(kind, f"({kind.name}){name}", lambda *values: kind.wrap(function(*values)), operands)


def aggregate(kind: Row | Struct, parts: list[Expression]) -> Expression:
    name = kind.name if isinstance(kind, Struct) else ""
    return Operation(kind, name + "{{" + ", ".join(["{}"] * len(parts)) + "}}", lambda *values: values, parts)
