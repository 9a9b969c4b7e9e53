"""Every built-in of the host, as expressions to evaluate at edge values.

An expression's arguments are `a`, `b`, `c` and `d`. It may use `p`, which points to a value of a's type in
global memory, and the local variables `n` (an int) and `s` and `t` (of a's type).
"""

from dataclasses import dataclass

F, D, INT, U = "float", "double", "int", "unsigned"
L, UL, LL, ULL = "long", "unsigned long", "long long", "unsigned long long"
REALS = ((F, "f"), (D, ""))  # Each type, and the suffix of its functions.


@dataclass(frozen=True)
class Row:
    expression: str
    types: tuple[str, ...]
    ulps: int = 0  # NVIDIA's documented error, in units in the last place. With none, every bit must agree.
    absolute: float = 0  # The same, where NVIDIA documents an absolute error.

    def __str__(self):
        return f"{self.expression} of {', '.join(self.types)}"


def row(expression, *types, **error):
    return Row(expression, types, **error)


def call(name, *types, **error):
    return row(f"{name}({', '.join('abcd'[: len(types)])})", *types, **error)


def operators():
    integers = ("char", "signed char", "unsigned char", "short", "unsigned short", INT, U, LL, ULL, "bool")
    for real in (F, D):
        yield from (row(f"({to})a", real) for to in integers)
        yield from (row(f"({real})a", source) for source in (INT, U, LL, ULL, D if real == F else F))
        yield from (row(f"a {op} b", real, real) for op in ("+", "-", "*", "/", "<", "=="))
    for value in (INT, U, LL, ULL, "unsigned short"):
        yield from (row(f"a {op} b", value, amount) for op in ("<<", ">>") for amount in (U, LL))
    yield row("(1u << a) - 1", U)
    yield row("(1ull << a) - 1", INT)
    yield row("(int)(char)a", INT)


# The error for float and for double.
# fmt: off
UNARY = {
    "sqrt": (0, 0), "rsqrt": (2, 1), "cbrt": (1, 1), "rcbrt": (1, 1), "fabs": (0, 0), "floor": (0, 0),
    "ceil": (0, 0), "trunc": (0, 0), "round": (0, 0), "rint": (0, 0), "nearbyint": (0, 0), "exp": (2, 1),
    "exp2": (2, 1), "exp10": (2, 1), "expm1": (1, 1), "log": (1, 1), "log2": (1, 1), "log10": (2, 1),
    "log1p": (1, 1), "logb": (0, 0), "sin": (2, 2), "cos": (2, 2), "tan": (4, 2), "sinpi": (1, 2),
    "cospi": (1, 2), "asin": (2, 2), "acos": (2, 2), "atan": (2, 2), "sinh": (3, 2), "cosh": (2, 1),
    "tanh": (2, 1), "asinh": (3, 3), "acosh": (4, 3), "atanh": (3, 2), "erf": (2, 2), "erfc": (4, 5),
    "erfinv": (2, 5), "erfcinv": (4, 6), "normcdf": (5, 5), "normcdfinv": (5, 8),
    "tgamma": (5, 10), "lrint": (0, 0), "lround": (0, 0), "llrint": (0, 0), "llround": (0, 0),
    "ilogb": (0, 0), "erfcx": (4, 4),
}
BINARY = {
    "pow": (4, 2), "fmin": (0, 0), "fmax": (0, 0), "fmod": (0, 0), "remainder": (0, 0), "atan2": (3, 2),
    "hypot": (3, 2), "fdim": (0, 0), "nextafter": (0, 0),
}
# fmt: on


def spellings():
    """A function's forms, such as sinf(float), sin(float) and sin(double), and the index of each error."""
    return ((F, "f", 0), (F, "", 0), (D, "", 1))


def mathematics():
    for real, f, which in spellings():
        yield from (call(name + f, real, ulps=error[which]) for name, error in UNARY.items())
        yield from (call(name + f, real, real, ulps=error[which]) for name, error in BINARY.items())
        # Its relative error has no bound between -11 and -2, where it has zeros.
        yield call(f"lgamma{f}", real, ulps=6, absolute=(2**-22, 2**-52)[which])
        yield call(f"copysign{f}", real, real)
        yield call(f"fma{f}", real, real, real)
        yield from (call(name + f, real, INT) for name in ("ldexp", "scalbn"))
        yield call(f"scalbln{f}", real, L)
        yield row(f"frexp{f}(a, &n)", real)
        yield row(f"(frexp{f}(a, &n), n)", real)
        yield row(f"modf{f}(a, &s)", real)
        yield row(f"(modf{f}(a, &s), s)", real)
        yield row(f"remquo{f}(a, b, &n)", real, real)
        yield row(f"isnan(remquo{f}(a, b, &n)) ? 0 : n % 8", real, real)
        for name in ("sincos", "sincospi"):
            yield from (row(f"({name}{f}(a, &s, &t), {part})", real, ulps=2) for part in "st")
    for real, f in REALS:
        yield call(f"rhypot{f}", real, real, ulps=2)
        yield from (call(f"{name}3d{f}", real, real, real, ulps=3) for name in ("norm", "rnorm"))
        yield from (call(f"{name}4d{f}", real, real, real, real, ulps=3) for name in ("norm", "rnorm"))
        yield from (row(f"{name}(a) != 0", real) for name in ("isnan", "isinf", "isfinite", "signbit"))
        yield row(f'nan{f}("")', real)
        yield call("abs", real)
        yield call("pow", real, INT)


def mixed_arguments():
    for name in ("pow", "fmin", "fmax", "fmod", "atan2", "hypot"):
        yield call(name, INT, F, ulps=BINARY[name][0])
        yield call(name, D, U, ulps=BINARY[name][1]) if name != "pow" else call(name, U, D, ulps=2)
    yield call("fma", F, F, INT)
    yield call("ldexp", F, L)
    yield call("rhypot", F, F, ulps=2)
    yield from (call("copysign", *pair) for pair in ((F, D), (D, F)))
    pairs = [(x, y) for group in ((INT, U), (L, UL), (LL, ULL), (F, D)) for x in group for y in group]
    for name in ("min", "max"):
        yield from (call(name, *pair) for pair in [*pairs, ("short", "unsigned char")])
        yield from (call(prefix + name, t, t) for prefix, t in (("u", U), ("ll", LL), ("ull", ULL)))
    yield from (call("abs", t) for t in ("short", INT, L, LL))
    yield from (call("labs", L), call("llabs", LL), row("(long long)abs(a)", INT), row("abs(a) < 0", INT))


def fast_intrinsics():
    """NVIDIA bounds their error only for moderate arguments, so `within` replaces other finite ones by 1."""
    yield from (row(f"{name}(within(a, 10))", F, ulps=30) for name in ("__expf", "__exp10f"))
    yield from (call(name, F, ulps=3, absolute=2**-21) for name in ("__logf", "__log2f", "__log10f"))
    yield from (row(f"{name}(within(a, 3.14f))", F, absolute=2**-21) for name in ("__sinf", "__cosf"))
    yield from (row(f"(__sincosf(within(a, 3.14f), &s, &t), {part})", F, absolute=2**-21) for part in "st")
    yield row("__tanf(within(a, 1))", F, absolute=2**-19)
    yield call("__tanhf", F, absolute=2**-11)
    yield row("__powf(within(a, 10), within(b, 10))", F, F, ulps=30)
    yield call("__fdividef", F, F, ulps=2)
    yield call("fdividef", F, F)
    yield call("__saturatef", F)


def rounded_arithmetic():
    for real, letter in ((F, "f"), (D, "d")):
        yield from (call(f"__{letter}{op}_rn", real, real) for op in ("add", "sub", "mul", "div"))
        yield from (call(f"__{letter}{op}_rn", real) for op in ("rcp", "sqrt"))
        # Fused, these would give the product's rounding error instead of zero.
        yield row(f"__{letter}mul_rn(a, a) - __{letter}mul_rn(b, b)", real, real)
        yield row(f"__{letter}add_rn(a * a, -__{letter}mul_rn(b, b))", real, real)
    yield from (call("__fmaf_rn", F, F, F), call("__fma_rn", D, D, D), call("__frsqrt_rn", F))


def directed_rounding():
    for mode in ("rz", "rd", "ru"):
        for real, letter in ((F, "f"), (D, "d")):
            yield from (call(f"__{letter}{op}_{mode}", real, real) for op in ("add", "sub", "mul", "div"))
            yield from (call(f"__{letter}{op}_{mode}", real) for op in ("rcp", "sqrt"))
            yield from (call(f"__{name}2{real}_{mode}", t) for name, t in (("ll", LL), ("ull", ULL)))
        yield from (call(f"__int2float_{mode}", INT), call(f"__uint2float_{mode}", U))
        yield from (call(f"__fmaf_{mode}", F, F, F), call(f"__double2float_{mode}", D))


def conversions():
    for real in (F, D):
        for name, integer in (("int", INT), ("uint", U), ("ll", LL), ("ull", ULL)):
            yield from (call(f"__{real}2{name}_{mode}", real) for mode in ("rn", "rz", "ru", "rd"))
            yield call(f"__{name}2{real}_rn", integer)
    yield from (call(name, F) for name in ("__float_as_int", "__float_as_uint"))
    yield from (call(f"__double{to}", D) for to in ("2float_rn", "_as_longlong", "2hiint", "2loint"))
    yield from (call("__int_as_float", INT), call("__uint_as_float", U), call("__longlong_as_double", LL))
    yield call("__hiloint2double", INT, INT)


def integers():
    for name in ("__popc", "__clz", "__ffs", "__brev"):
        yield from (call(name, U), call(name, LL), call(f"{name}ll", LL))
    yield from (call(name, INT, INT) for name in ("__mulhi", "__mul24", "__hadd", "__rhadd"))
    yield from (call(name, U, U) for name in ("__umulhi", "__umul24", "__uhadd", "__urhadd"))
    yield from (call("__mul64hi", LL, LL), call("__umul64hi", ULL, ULL))
    yield from (call("__sad", INT, INT, U), call("__usad", U, U, U), call("__byte_perm", U, U, U))
    yield from (call(f"__funnelshift_{way}", U, U, U) for way in ("l", "lc", "r", "rc"))
    for name, first in (("__dp4a", "char4"), ("__dp2a_lo", "short2"), ("__dp2a_hi", "short2")):
        for t, u in ((INT, ""), (U, "u")):
            yield call(name, t, t, t)
            yield row(f"{name}(as<{u}{first}>(a), as<{u}char4>(b), c)", t, t, t)


def memory():
    operations = {
        "Add": (INT, U, ULL, D),
        "Sub": (INT, U),
        "Exch": (INT, U, ULL, F),
        "Inc": (U,),
        "Dec": (U,),
        **dict.fromkeys(("Min", "Max", "And", "Or", "Xor"), (INT, U, LL, ULL)),
        "CAS": (INT, U, ULL, "unsigned short"),
    }
    for operation, types in operations.items():
        for scope in ("", "_block", "_system"):
            for t in types[:1] if scope else types:
                arguments = "p, b, 5" if operation == "CAS" else "p, b"
                # The value that the operation leaves, if it returned the old one.
                yield row(f"(*p = a, same(atomic{operation}{scope}({arguments}), a) ? *p : 77)", t, t)
    yield row("(*p = normal(a), atomicAdd(p, normal(b)), *p)", F, F)
    yield from (row(f"(__st{way}(p, a), *p)", D) for way in ("wb", "cg", "cs", "wt"))
    yield from (row(f"__ld{way}(&first)", ULL) for way in ("g", "ca", "cg", "cs", "lu", "cv"))
    yield row("(memcpy(&s, &a, sizeof a), memset(&s, 0x1ab, 2), s)", LL)


def vectors():
    signed = ("char", "short", "int", "long", "longlong")
    names = [*signed, *(f"u{name}" for name in signed), F, D]
    for name in names:
        layout = " | ".join(
            f"layout(make_{name}{n}({', '.join('a' * n)})) << {16 * n - 16}" for n in (1, 2, 3, 4)
        )
        yield row(layout, "bool")
        yield row(f"make_{name}4(1, 2, a, 4).z", LL)
        if "longlong" in name or name == D:
            yield row(" | ".join(f"layout(make_{name}4_{n}a(a, a, a, a)) << {n}" for n in (16, 32)), "bool")


ROWS = [
    *operators(),
    *mathematics(),
    *mixed_arguments(),
    *fast_intrinsics(),
    *rounded_arithmetic(),
    *directed_rounding(),
    *conversions(),
    *integers(),
    *memory(),
    *vectors(),
]

# These run with --ftz=true too, which flushes the denormals of float and keeps those of double.
FLUSHING = [
    # LLVM tests the bits of a float that was made from an integer, as the arguments are, for zero directly.
    *(each for each in operators() if {F, D} & set(each.types) and each.expression != "(bool)a"),
    *(
        call(f"{name}f", F, ulps=UNARY[name][0])
        for name in ("sqrt", "rsqrt", "fabs", "ceil", "floor", "exp", "log")
    ),
    *(call(name, F, F) for name in ("fminf", "fmaxf", "__fadd_rn", "__fmul_rn")),
    call("fmaf", F, F, F),
    call("__float2int_ru", F),
    call("__float_as_int", F),
    row("a", F),
    # With a double in the kernel, the host cannot leave the flushing to the processor.
    row("(double)(a * a) + b * b", F, D, ulps=1),
    *(row(f"(a {op} (float)b) * 2.", F, D) for op in ("+", "*", "/", "<", "==")),
]
