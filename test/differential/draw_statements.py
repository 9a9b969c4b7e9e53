"""Draws statements in which each thread works alone, and the control flow around all statements."""

import math
from collections.abc import Callable
from typing import Any

import operations as op
from cooperation import Atomic
from draw_expressions import BLOCK_ID, GID, INPUT_LENGTH, LANE, SUM, THREAD_X, TID, Expressions, u32
from expressions import Array, Constant, Coordinate, Element, Expression, Place, Variable
from kernel import Shape
from scope import WHOLE_WARP, Known, Level, Scope
from statements import Assign, Call, Case, Declare, Function, If, Jump, Loop, PointerLoop, Statement, Switch
from values import BOOL, F32, F64, I32, I64, U8, U32, U64, Float, Row, Type

Body = list[Statement]
Rule = Callable[[Any, Scope], Body | None]  # Gives None where it does not fit.
RULES: dict[Rule, tuple[str, float]] = {}

SHIFT_AMOUNTS = [0, 1, 5, 16, 31, 32, 33, 40, 63, 64, 65, 128, 255, 256, 257, 1 << 31, (1 << 32) - 1]
MAGNITUDES = [
    0.0,
    0.5,
    1.0,
    255.9,
    2.0**31 - 128,
    2.0**31,
    3e9,
    2.0**32,
    2.0**63,
    1e19,
    2.0**64,
    1e20,
    math.inf,
]


def rule(feature: str, weight: float = 1) -> Callable[[Rule], Rule]:
    """Marks a method that draws one kind of statement, in kernels that have the feature ("" for all)."""

    def register(method: Rule) -> Rule:
        RULES[method] = feature, weight
        return method

    return register


def linear(index: str, size: str, shape: Shape) -> Expression:
    """The number of a thread in its block, or of a block in the grid."""
    axes = "xyz"[: max(i for i in range(3) if i == 0 or shape[i] > 1) + 1]
    number: Expression = Coordinate(U32, f"{index}.{axes[-1]}")
    for axis in reversed(axes[:-1]):
        rows = op.plain(number, "*", Coordinate(U32, f"{size}.{axis}"))
        number = op.plain(rows, "+", Coordinate(U32, f"{index}.{axis}"))
    return number


class Statements(Expressions):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.rules = [method for method, (feature, _) in RULES.items() if feature in self.features | {""}]
        self.used: set[str] = set()
        self.budget = self.pick(2, 4, 7, 11, 16)  # Statements left to draw. Short kernels vectorise best.
        self.slots: list[Element] = []
        self.functions: list[tuple[Function, Scope, list[Level]]] = []
        self.sums = Array(self.name("out"), U32, "output", [0] * self.total)

    def body(self, scope: Scope, count: int | None = None) -> Body:
        """At least one statement, unless `count` is 0. It ends by adding its variables to the checksum."""
        outer, body = len(scope.readable), []
        for index in range(self.pick(1, 1, 2, 3) if count is None else count):
            if index == 0 or self.budget > 0:
                body += self.statement(scope)
        return body + [self.mix(known.value) for known in scope.readable[outer:]]

    def statement(self, scope: Scope) -> Body:
        self.budget -= 1
        rules = self.rules if self.budget >= -2 and scope.depth < 4 else [Statements.assign, Statements.store]
        while True:
            (method,) = self.random.choices(rules, [RULES[method][1] for method in rules])
            if body := method(self, scope):
                self.used.add(RULES[method][0])
                return body

    def mix(self, value: Expression) -> Statement:
        return Assign(SUM, op.plain(op.plain(SUM, "*", 33), "+", self.hashed(value)))

    def temporary(self, body: Body, value: Expression, prefix: str = "v") -> Variable:
        variable = Variable(value.type, self.name(prefix))
        body.append(Declare(variable, value))
        return variable

    def opening(self) -> Body:
        return [
            Declare(TID, linear("threadIdx", "blockDim", self.block)),
            Declare(BLOCK_ID, linear("blockIdx", "gridDim", self.grid)),
            Declare(GID, op.plain(op.plain(BLOCK_ID, "*", self.block_size), "+", TID)),
            Declare(LANE, op.divide(TID, "%", 32)),
            Declare(SUM, u32(1)),
        ]

    def closing(self, scope: Scope) -> Body:
        """Saves the checksum, and returns."""
        total = Element(self.sums, GID)
        return [Assign(total, op.plain(total, "+", SUM)), Jump("return", scope.result)]

    def output(self, kind: Type, length: int) -> Array:
        """It has elements to spare, which show a store past the end."""
        return Array(self.name("out"), kind, "output", [self.datum(kind)] * (length + 64))

    def slot(self) -> Element:
        """An element of an output array that no other thread touches."""
        if self.slots and self.chance(0.5):
            return self.pick(*self.slots)
        indices = [GID, op.cast(I32, GID), op.plain(self.total - 1, "-", GID), op.plain(GID, "*", 2)]
        if "division" in self.features:
            size, divisor = self.pick(*self.sizes), self.pick(*self.divisors)
            offset = self.quotient(size, divisor)
            column = op.plain(op.divide(GID, "%", divisor), "*", -(-self.total // divisor.value))
            indices += 2 * [op.plain(offset, "+", op.cast(offset.type, GID))]
            indices += [op.plain(column, "+", op.divide(GID, "/", divisor))]
            indices += [op.divide(op.plain(GID, "+", size), "%", self.stride)]
        self.slots.append(Element(self.output(self.any_type(), 2 * self.total), self.pick(*indices)))
        return self.slots[-1]

    def update(self, scope: Scope, place: Place, level: Level) -> Statement:
        if isinstance(place.type, Row) or self.chance(0.6):
            place = self.part(scope, place, level)
        value = self.value(scope, place.type, level)
        if place.type in self.scalars and self.chance(0.6):
            value = (op.floating if isinstance(place.type, Float) else op.wrapping)(place, "+", value)
        return Assign(place, value)

    @rule("")
    def declare(self, scope: Scope) -> Body:
        body: Body = []
        level = self.level()
        scope.add(
            self.temporary(body, self.value(scope, BOOL if self.chance(0.2) else self.any_type(), level)),
            level,
        )
        return body

    @rule("", 1.5)
    def assign(self, scope: Scope) -> Body:
        if not scope.writable:
            return [self.mix(self.value(scope, self.pick(*self.integers), Level.THREAD))]
        return [self.update(scope, *self.pick(*scope.writable))]

    @rule("")
    def store(self, scope: Scope) -> Body:
        if self.chance(0.85):
            return [self.update(scope, self.slot(), Level.THREAD)]
        # One thread stores for its block, so the address is the same in all of them.
        offset = self.quotient(*self.divisors) if "division" in self.features else u32(0)
        index = op.plain(offset, "+", op.cast(offset.type, BLOCK_ID))
        place = Element(self.output(self.any_type(), math.prod(self.grid)), index)
        return [
            If(
                op.compare(TID, "==", self.random.randrange(self.threads)),
                [self.update(scope, place, self.level())],
            )
        ]

    @rule("local array", 2)
    def local_array(self, scope: Scope) -> Body:
        body: Body = []
        kind, level = Row(self.pick(*self.scalars), self.pick(2, 3, 4, 5, 8)), self.level()
        row = self.temporary(body, self.value(scope, kind, level))
        scope.add(row, level)
        return [*body, self.update(scope, row, level)]

    @rule("struct")
    def changed_argument(self, scope: Scope) -> Body | None:
        """A parameter of the kernel is a variable, of which each thread has its own copy."""
        if scope.depth > 0:
            return None
        kind, level = self.pick(*self.structs), self.level()
        argument = self.argument(kind, self.datum(kind))
        scope.add(argument, level)
        return [self.update(scope, argument, level)]

    @rule("division", 6)
    def guarded_access(self, scope: Scope) -> Body:
        """The guard may be all that keeps the divisor from zero, or the index in bounds."""
        own, size, divisor = self.pick(THREAD_X, TID, GID), self.pick(*self.sizes), self.pick(*self.divisors)
        guard, divisor, offset = self.pick(
            *3 * [(op.compare(own, self.pick(">", "!="), self.pick(0, 0, 2, 16)), divisor, None)],
            (self.condition(scope, Level.THREAD, 0), divisor, None),
            (op.compare(own, "<", size), size, None),
            (op.both(self.condition(scope, Level.THREAD, 0), self.divides(size)), size, None),
            (op.compare(own, ">", size), divisor, op.plain(own, "-", size)),
            (op.compare(own, ">", 0), own, None),
        )
        index = self.divided_index(scope, self.pick(Level.BLOCK, Level.THREAD), divisor)
        index = op.plain(index, "+", op.cast(index.type, offset)) if offset else index
        slot = self.slot()
        load = Element(self.input(slot.type), index)
        return [If(guard, [self.pick(Assign(slot, load), Assign(slot, load), self.mix(load))])]

    @rule("division", 2)
    def guarded_division(self, scope: Scope) -> Body:
        kind = self.pick(*self.integers)
        a, b = (self.value(scope, kind, self.level(), 1) for _ in range(2))
        guard = self.pick(self.divides(b), op.both(self.condition(scope, Level.THREAD, 0), self.divides(b)))
        return [If(guard, [self.mix(op.divide(a, self.pick("/", "%"), b))])]

    def unseen(self, scope: Scope, kind: Type, values: list[Any]) -> Expression:
        """One of the values, of which the compiler knows nothing."""
        if self.chance(0.25):
            return self.argument(kind, self.pick(*values))
        return Element(self.table(kind, values), self.index(scope, self.pick(Level.THREAD, self.level()), 0))

    @rule("wide shift", 2)
    def wide_shift(self, scope: Scope) -> Body:
        kind, counted = self.pick(I32, U32, I64, U64, *self.integers), self.pick(U32, I32, U8)
        amount = self.unseen(scope, counted, [counted.wrap(amount) for amount in SHIFT_AMOUNTS])
        value = self.pick(Constant(kind, 1), self.value(scope, kind, self.level(), 0))
        return [self.mix(op.shift(value, self.pick("<<", ">>"), amount, clamps=True))]

    @rule("saturation", 2)
    def saturation(self, scope: Scope) -> Body:
        kind = self.pick(F32, F64)
        values = [kind.round(sign * x) for x in [*MAGNITUDES, 2.0**31 - 0.5, math.nan] for sign in (1, -1)]
        return [self.mix(op.saturate(self.pick(I32, U32, I64, U64), self.unseen(scope, kind, values)))]

    def atomic_on(self, scope: Scope, name: str, place: Element) -> Statement:
        if isinstance(place.type, Float):
            return Atomic(name, place, op.cast(place.type, self.small(scope, self.level())))
        return Atomic(name, place, self.value(scope, place.type, self.level(), 1))

    def atomic_function(self) -> tuple[str, Type]:
        return self.pick(
            ("atomicAdd", self.pick(I32, U32, U64)),
            ("atomicAdd", self.pick(F32, F64)),
            ("atomicSub", self.pick(I32, U32)),
            (self.pick("atomicMin", "atomicMax"), self.pick(I32, U32, I64, U64)),
            (self.pick("atomicAnd", "atomicOr", "atomicXor"), self.pick(I32, U32, U64)),
        )

    @rule("atomic", 2)
    def atomic(self, scope: Scope) -> Body:
        name, kind = self.atomic_function()
        array = Array(
            self.name("out"), kind, "output", [1.0 if isinstance(kind, Float) else self.datum(kind)] * 64
        )
        index = self.below(self.value(scope, U32, self.level(), 1), self.pick(1, 5, 64))
        return [self.atomic_on(scope, name, Element(array, index))]

    @rule("branch", 4)
    def branch(self, scope: Scope) -> Body:
        level = self.level()
        condition, body = self.condition(scope, level), self.body(scope.inside(level))
        return [If(condition, body, self.body(scope.inside(level)) if self.chance(0.5) else [])]

    @rule("switch", 2)
    def switch(self, scope: Scope) -> Body:
        level, cases = self.level(), []
        value = self.below(
            self.pick(self.coordinate(level), self.value(scope, U32, level, 1)), self.pick(4, 5)
        )
        for label in self.random.sample([0, 1, 2, 3, 4, None], self.pick(2, 3, 4)):
            inner = scope.inside(level)
            inner.jumps["break"] = level
            cases.append(
                Case(label, self.body(inner, self.pick(1, 1, 2)) + [Jump("break")] * self.chance(0.7))
            )
        return [Switch(value, cases)]

    def jump(self, scope: Scope, word: str) -> Body | None:
        if word not in scope.jumps:
            return None
        level = self.pick(scope.jumps[word], scope.jumps[word], Level.BLOCK)
        rare = op.compare(self.below(self.value(scope, U32, level, 1), self.pick(4, 5)), "==", 3)
        past_end = op.compare(GID, ">=", self.argument(U32, self.total * 3 // 4, "n"))
        condition = self.pick(rare, past_end if level == Level.THREAD else rare, self.condition(scope, level))
        leave = self.closing(scope) if word == "return" else [Jump(word)]
        return [If(condition, self.body(scope.inside(level), self.pick(0, 0, 1)) + leave)]

    @rule("break", 5)
    def break_or_continue(self, scope: Scope) -> Body | None:
        return self.jump(scope, self.pick("break", "continue"))

    @rule("return", 1.5)
    def early_return(self, scope: Scope) -> Body | None:
        return self.jump(scope, "return")

    def loop_scope(self, scope: Scope, level: Level, repeats: int) -> Scope:
        inner = scope.inside(level, repeats)
        inner.jumps |= {"break": level, "continue": level}
        return inner

    @rule("loop", 3)
    def loop(self, scope: Scope) -> Body | None:
        if scope.repeats > 4:
            return None
        body: Body = []
        level, kind = self.level(), self.pick(I32, I32, U32, *self.integers)
        count = self.pick(self.below(self.small(scope, level), self.pick(4, 6)), u32(self.pick(2, 3, 4)))
        if scope.repeats == 1 and self.chance(0.1):
            count = op.plain(self.below(self.small(scope, level), 8), "+", 12)
        count, zero, upward = op.cast(kind, count), Constant(kind, 0), self.chance(0.7)
        end = self.temporary(body, count, "end") if upward else zero
        counter = self.temporary(body, zero if upward else count, "c")
        inner = self.loop_scope(scope, level, 4)
        inner.counters.append(Known(op.cast(U32, counter), level))
        inner.readable.append(Known(counter, level))
        step = Assign(counter, op.plain(counter, "+" if upward else "-", 1))
        condition = op.compare(counter, "<" if upward else ">", end)
        pragma = self.pick("", "", "", "#pragma unroll 1\n")
        body.append(Loop(condition, [step], self.body(inner), not upward or self.chance(0.8), pragma))
        scope.readable.append(Known(counter, level))
        return body

    @rule("strided loop", 3)
    def strided_loop(self, scope: Scope) -> Body | None:
        """The grid's threads, or each block's, share out an array."""
        if scope.repeats > 3:
            return None
        body: Body = []
        first, step, size = self.pick(
            *2 * [(GID, self.stride, self.total)], (TID, self.block_size, self.threads)
        )
        count = self.random.randint(size // 2, min(size * 7 // 2, INPUT_LENGTH - size))
        end, step = self.argument(U32, count, "n"), self.pick(step, step, u32(size))
        # If the loop's own counter leaves out the thread's or lane's number, barriers or warp functions fit.
        level = self.pick(Level.THREAD, Level.THREAD, Level.THREAD, Level.WARP, Level.BLOCK)
        own = {Level.THREAD: None, Level.WARP: LANE, Level.BLOCK: TID}[level]
        inner, element = self.loop_scope(scope, level, 3), self.any_type()
        if not own and self.chance(0.2):
            pointer = Variable(U32, self.name("p"))
            item = Element(self.input(element), pointer, "(*{index})")
            inner.readable.append(Known(item, level))
            return [PointerLoop(pointer, item.array, first, end, step, [self.mix(item), *self.body(inner)])]

        kind = self.pick(I32, I32, U32, I64, U64)
        counter = self.temporary(body, op.cast(kind, op.plain(first, "-", own) if own else first), "c")
        wide = self.pick(kind, kind, U64)  # As in `i += (size_t)stride`.
        steps = [Assign(counter, op.cast(kind, op.plain(op.cast(wide, counter), "+", op.cast(wide, step))))]
        if self.chance(0.3):
            second = self.temporary(body, self.value(scope, self.pick(U32, U64), level, 0), "j")
            steps.append(
                Assign(
                    second,
                    op.plain(second, "+", self.value(scope, second.type, self.pick(level, Level.BLOCK), 0)),
                )
            )
        counters = [Known(step.target, level) for step in steps]
        index = op.plain(counter, "+", op.cast(kind, own)) if own else counter
        inner.readable += [*counters, Known(Element(self.input(element), index), Level.THREAD)]
        work = self.body(inner, self.pick(0, 1, 2))
        row = op.cast(kind, op.plain(BLOCK_ID, "*", end))
        target = Element(
            self.output(element, count * math.prod(self.grid)),
            index if first is GID else op.plain(row, "+", index),
        )
        store, end = self.update(inner, target, Level.THREAD), op.cast(kind, end)
        work.append(If(op.compare(index, "<", end), [store]) if own else store)
        scope.readable += counters * self.chance(0.4)
        return [*body, Loop(op.compare(counter, "<", end), steps, work)]

    def new_function(self, scope: Scope, lent: Type) -> tuple[Function, Scope, list[Level]]:
        """It may do what its first caller may."""
        mask = WHOLE_WARP if scope.mask is WHOLE_WARP else None
        # Other calls may come before this one, so it counts as repeated.
        inner = Scope(scope.control, mask, depth=scope.depth + 1, repeats=2 * scope.repeats)
        inner.jumps["return"] = Level.THREAD if not mask else scope.control
        reference = Variable(lent, self.name("r"))
        inner.add(reference, Level.THREAD)
        levels = [self.level() for _ in range(self.pick(0, 1, 2))]
        parameters = [Variable(self.any_type(), self.name("x")) for _ in levels]
        for parameter, level in zip(parameters, levels, strict=True):
            inner.add(parameter, level)
        body = self.opening()
        inner.result = self.temporary(body, self.value(inner, self.any_type(), Level.THREAD, 1))
        inner.add(inner.result, Level.THREAD)
        body += self.body(inner, self.pick(1, 2, 3)) + self.closing(inner)
        attribute = self.pick("", "__forceinline__ ", "__noinline__ ", "__noinline__ ")
        return (
            Function(self.name("f"), attribute, inner.result.type, reference, parameters, body),
            inner,
            levels,
        )

    @rule("call", 3)
    def call(self, scope: Scope) -> Body | None:
        if scope.repeats > 4:
            return None
        body: Body = []
        fitting = [
            entry
            for entry in self.functions
            if scope.control <= entry[1].control and entry[1].mask in (None, scope.mask)
        ]
        if not fitting or self.chance(0.3):
            fitting = [self.new_function(scope, self.any_type(rows=True))]
            self.functions += fitting
        function, _, levels = self.pick(*fitting)
        lent = self.temporary(body, self.value(scope, function.reference.type, Level.THREAD, 1))
        pairs = zip(function.parameters, levels, strict=True)
        arguments = [self.value(scope, parameter.type, level, 1) for parameter, level in pairs]
        result = Variable(function.result, self.name("v"))
        scope.add(lent, Level.THREAD)
        scope.add(result, Level.THREAD)
        return [*body, Call(result, function, lent, arguments)]
