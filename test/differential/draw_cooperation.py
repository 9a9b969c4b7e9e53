"""Draws statements in which the threads of a block or a warp work together."""

import math
from typing import Any

import operations as op
from cooperation import AwaitFlag, Barrier, Combine, InStep, SetFlag, Shuffle
from draw_expressions import BLOCK_ID, LANE, TID, u32
from draw_statements import Body, Statements, rule
from expressions import Array, Constant, Element, Expression, Variable
from scope import WHOLE_WARP, Level, Scope, Window
from statements import Assign, If, Loop, Statement
from values import BOOL, F32, F64, I32, I64, U32, U64, Float, Type

WARP_START = op.plain(TID, "-", LANE)


def added(a: Expression, b: Expression) -> Expression:
    return (op.floating if isinstance(a.type, Float) else op.wrapping)(a, "+", b)


class Cooperation(Statements):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.threads_leave = "return" in self.features  # Some may return while others of their block go on.
        self.first: Body = []  # Runs before any thread can have returned.

    def window(self, kind: Type, length: int, qualifier: str = "", *, may_be_global: bool = False) -> Window:
        if may_be_global and self.chance(0.15):
            return Window(
                self.output(kind, length * math.prod(self.grid)), op.plain(BLOCK_ID, "*", length), length
            )
        space = self.pick("shared", "shared", "dynamic")
        window = Window(Array(self.name("s"), kind, space, [None] * length, qualifier), None, length)
        if self.threads_leave:
            self.first += self.fill(
                window, self.argument(kind, 0.0 if isinstance(kind, Float) else self.datum(kind))
            )
        return window

    def fill(self, window: Window, value: Expression) -> Body:
        body: Body = []
        i = self.temporary(body, TID, "c")
        step = Assign(i, op.plain(i, "+", self.block_size))
        return [*body, Loop(op.compare(i, "<", window.length), [step], [Assign(self.cell(window, i), value)])]

    def barrier_if_repeated(self, scope: Scope) -> Body:
        """Keeps a write to a new array from overtaking the reads of the round before."""
        return [Barrier()] if scope.repeats > 1 else []

    def publish(self, scope: Scope, kind: Type) -> tuple[Body, Window]:
        """Each thread writes one element, of a new array or of one that was being read until now."""
        body: Body = []
        value = self.temporary(body, self.value(scope, kind, Level.THREAD, 1))
        earlier = [w for w in scope.windows if w.array.element is kind and w.length == self.threads]
        if earlier and self.chance(0.7):
            window = self.pick(*earlier)
            body.append(Barrier())
        else:
            window = self.window(kind, self.threads, may_be_global=True)
            body += self.barrier_if_repeated(scope)
            scope.windows.append(window)
        index = self.pick(TID, TID, op.plain(self.threads - 1, "-", TID))
        return [*body, Assign(self.cell(window, index), value), Barrier()], window

    def read_back(self, scope: Scope, body: Body, window: Window) -> Body:
        level = self.pick(Level.BLOCK, Level.THREAD, Level.THREAD)
        index = (
            op.plain(TID, "+", self.pick(0, 1, 17))
            if level == Level.THREAD
            else self.pick(u32(0), *self.sizes)
        )
        scope.add(self.temporary(body, self.cell(window, self.below(index, window.length))), level)
        return body

    @rule("barrier", 3)
    def exchange(self, scope: Scope) -> Body | None:
        if scope.control > Level.BLOCK:
            return None
        if self.chance(0.15):
            return [Barrier()]
        return self.read_back(scope, *self.publish(scope, self.any_type()))

    @rule("barrier", 1.5)
    def reduction_or_scan(self, scope: Scope) -> Body | None:
        if scope.control > Level.BLOCK or scope.repeats > 3:
            return None
        body, window = self.publish(scope, self.pick(*self.scalars))
        own, size = self.cell(window, TID), self.pick(self.block_size, u32(self.threads))
        if self.chance(0.6):
            d = self.temporary(body, u32(1 << self.threads.bit_length() - 1), "d")
            other = op.plain(TID, "+", d)
            takes = op.both(op.compare(TID, "<", d), op.compare(other, "<", size))
            work = [If(takes, [Assign(own, added(own, self.cell(window, other)))]), Barrier()]
            body.append(Loop(op.compare(d, ">", 0), [Assign(d, op.divide(d, "/", 2))], work))
        else:
            d, total = self.temporary(body, u32(1), "d"), self.temporary(body, own)
            add = Assign(total, added(total, self.cell(window, op.plain(TID, "-", d))))
            work = [If(op.compare(TID, ">=", d), [add]), Barrier(), Assign(own, total), Barrier()]
            body.append(Loop(op.compare(d, "<", size), [Assign(d, op.plain(d, "*", 2))], work))
        return self.read_back(scope, body, window)

    @rule("shared atomic", 2)
    def histogram(self, scope: Scope) -> Body | None:
        if scope.control > Level.BLOCK:
            return None
        name, kind = self.atomic_function()
        window = self.window(kind, self.pick(1, 7, 16))
        start = Constant(kind, 0.0 if isinstance(kind, Float) else self.datum(kind))
        index = self.below(self.value(scope, U32, Level.THREAD, 1), window.length)
        update = If(
            self.condition(scope, Level.THREAD), [self.atomic_on(scope, name, self.cell(window, index))]
        )
        body = [*self.barrier_if_repeated(scope), *self.fill(window, start), Barrier(), update, Barrier()]
        return self.read_back(scope, body, window)

    @rule("block vote", 2)
    def block_vote(self, scope: Scope) -> Body | None:
        if scope.control > Level.BLOCK:
            return None
        body: Body = []
        name, kind = self.pick(
            ("__syncthreads_count", I32), ("__syncthreads_and", BOOL), ("__syncthreads_or", BOOL)
        )
        result = self.temporary(body, Constant(kind, 0))
        body.append(Combine(result, name, None, self.condition(scope, self.pick(Level.THREAD, self.level()))))
        scope.add(result, Level.BLOCK)
        return body

    def if_present(self, scope: Scope, before: Body, lane: Expression, use: Statement) -> Statement:
        """Guards the use of what another lane gave, unless every lane is sure to take part."""
        if scope.mask is WHOLE_WARP and self.threads % 32 == 0 and not self.threads_leave:
            return use
        present = self.temporary(before, u32(0), "present")
        before.append(Combine(present, "__ballot_sync", scope.mask, Constant(BOOL, 1)))
        return If(op.compare(op.plain(op.shift(present, ">>", self.below(lane, 32)), "&", 1), "!=", 0), [use])

    def meeting(self, scope: Scope, sites: int) -> tuple[Body, list[Body], Body]:
        """One warp function: what goes before it, that many calls that can meet, and what goes after it."""
        before: Body = []
        mask, level = scope.mask, Level.THREAD
        kind = self.pick(I32, U32, I64, U64, F32, F64)

        def values(kind: Type) -> list[Expression]:
            return [self.value(scope, kind, self.pick(Level.THREAD, self.level()), 1) for _ in range(sites)]

        match self.random.randrange(5):
            case 0 | 1:
                name, kind = self.pick(
                    *2 * [("__ballot_sync", U32)], ("__any_sync", BOOL), ("__all_sync", BOOL),
                    ("__reduce_add_sync", self.pick(I32, U32)),
                )  # fmt: skip
                result = self.temporary(before, Constant(kind, 0))
                given = values(kind if name == "__reduce_add_sync" else BOOL)
                calls, after = [[Combine(result, name, mask, value)] for value in given], []
                level = Level.WARP if mask is WHOLE_WARP else level
            case 2:
                result = self.temporary(before, self.value(scope, kind, level, 0))
                window = self.window(kind, self.threads)
                lane = self.below(op.plain(LANE, self.pick("+", "^"), self.pick(1, 2, 16, *self.sizes)), 32)
                load = Assign(result, self.cell(window, op.plain(WARP_START, "+", lane)))
                use = self.if_present(scope, before, lane, load)
                calls = [
                    [Assign(self.cell(window, TID), value), Barrier(mask), use] for value in values(kind)
                ]
                after = [Barrier(mask)]
            case _:
                result = self.temporary(before, self.value(scope, kind, level, 0))
                received, width = self.temporary(before, result), self.pick(32, 32, 32, 16, 8, 4, 2, 1)
                name, symbol = self.pick(
                    ("__shfl_sync", ""),
                    ("__shfl_up_sync", "-"),
                    ("__shfl_down_sync", "+"),
                    ("__shfl_xor_sync", "^"),
                )
                varying = self.small(scope, self.level())
                operand = self.pick(
                    u32(self.pick(0, 1, 2, 5, 16, 31)), self.below(varying, 32) if symbol else varying
                )
                operand = self.temporary(before, operand)
                if symbol:
                    lane = op.plain(LANE, symbol, operand)
                else:
                    lane = op.plain(op.plain(LANE, "&", 32 - width), "+", self.below(operand, width))
                use = self.if_present(scope, before, lane, Assign(result, received))
                calls = [
                    [Shuffle(received, name, mask, value, operand, width), use] for value in values(kind)
                ]
                after = []
        scope.add(result, level)
        return before, calls, [*after, self.mix(result)]

    @rule("warp", 4)
    def warp_function(self, scope: Scope) -> Body | None:
        if not scope.mask:
            return None
        before, (call,), after = self.meeting(scope, 1)
        return before + call + after

    @rule("warp", 1)
    def warp_sum(self, scope: Scope) -> Body | None:
        if not scope.mask or scope.repeats > 3:
            return None
        body: Body = []
        total = self.temporary(body, self.value(scope, self.pick(I32, U64, F32, F64), Level.THREAD, 1))
        received, d = self.temporary(body, total), self.temporary(body, u32(self.pick(16, 16, 4)), "d")
        name, symbol = self.pick(("__shfl_down_sync", "+"), ("__shfl_xor_sync", "^"))
        add = self.if_present(scope, body, op.plain(LANE, symbol, d), Assign(total, added(total, received)))
        work = [Shuffle(received, name, scope.mask, total, d, 32), add]
        scope.add(total, Level.THREAD)
        return [*body, Loop(op.compare(d, ">", 0), [Assign(d, op.divide(d, "/", 2))], work)]

    @rule("two sites", 3)
    def two_sites(self, scope: Scope) -> Body | None:
        """The lanes meet from the two arms of a branch."""
        if not scope.mask:
            return None
        condition, arms = self.condition(scope, Level.THREAD), [scope.inside(Level.THREAD) for _ in range(4)]
        for arm in arms:
            arm.jumps.clear()
        others = [self.body(arm, self.pick(0, 0, 1)) for arm in arms]
        before, calls, after = self.meeting(scope, 2)
        # A compiler would merge two arms that are alike, so one of them ends with an atomic function.
        ending = self.atomic(scope)
        return [
            *before,
            If(condition, others[0] + calls[0] + others[1], others[2] + calls[1] + others[3] + ending),
            *after,
        ]

    def among(self, scope: Scope, mask: Expression, repeats: int = 1) -> Body:
        """Statements for the lanes of `mask`, which have branched off together."""
        inner = scope.inside(Level.THREAD, repeats)
        inner.mask = mask
        inner.jumps = {
            word: limit for word, limit in inner.jumps.items() if word == "return" and not scope.result
        }
        return self.warp_function(inner) + self.body(inner, self.pick(0, 1, 2))

    @rule("partial mask", 3)
    def partial_mask(self, scope: Scope) -> Body | None:
        if not scope.mask or scope.repeats > 4:
            return None
        body: Body = []
        match self.random.randrange(5):
            case 0 if scope.mask is WHOLE_WARP:
                count = self.pick(1, 4, 16, 20)
                return [If(op.compare(LANE, "<", count), self.among(scope, u32((1 << count) - 1)))]
            case 1 if (
                scope.mask is WHOLE_WARP
            ):  # Tiles of a warp, each with a mask and a trip count of its own.
                width = self.pick(4, 8, 16)
                mask = self.temporary(
                    body, op.shift(u32((1 << width) - 1), "<<", op.plain(LANE, "&", 32 - width)), "mask"
                )
                i = self.temporary(body, self.below(op.divide(TID, "/", width), self.pick(1, 3)), "c")
                step = Assign(i, op.plain(i, "+", 1))
                return [*body, Loop(op.compare(i, "<", 2), [step], self.among(scope, mask, 2))]
            case 2:  # Lanes drop out of a loop, and out of its mask.
                mask = self.temporary(body, u32(0), "mask")
                i = self.temporary(body, self.below(self.small(scope, Level.THREAD), 4), "c")
                stays = op.compare(i, "<", 3)
                work = [*self.among(scope, mask, 3), Assign(i, op.plain(i, "+", 1))]
                work.append(Combine(mask, "__ballot_sync", mask, stays))
                return [*body, Combine(mask, "__ballot_sync", scope.mask, stays), Loop(stays, [], work)]
        taken: Variable = self.temporary(body, self.condition(scope, Level.THREAD))
        mask = self.temporary(body, u32(0), "mask")
        otherwise = self.among(scope, op.plain(scope.mask, "^", mask)) if self.chance(0.5) else []
        return [
            *body,
            Combine(mask, "__ballot_sync", scope.mask, taken),
            If(taken, self.among(scope, mask), otherwise),
        ]

    @rule("lockstep", 2)
    def lockstep(self, scope: Scope) -> Body | None:
        """A warp that has just left a barrier sums or scans volatile shared memory with no further one."""
        if scope.control > Level.BLOCK or self.threads_leave or scope.repeats > 3:
            return None
        body: Body = []
        kind, declared = self.pick(I32, U32, U64, F32, F64), self.chance(0.5)
        window = self.window(kind, 2 * (self.threads + -self.threads % 32), "volatile " * declared)
        value = self.temporary(body, self.value(scope, kind, Level.THREAD, 1))
        index = self.temporary(body, op.plain(WARP_START, "+", TID))  # Each warp has 64 elements.
        body += [*self.barrier_if_repeated(scope), *self.fill(window, value), Barrier()]

        def at(symbol: str, distance: Expression) -> Element:
            template = "{array}[{index}]" if declared else "((volatile {type}*){array})[{index}]"
            return Element(window.array, op.plain(index, symbol, distance), template)

        own, (symbol, test) = (
            at("+", u32(0)),
            self.pick(("+", None), ("+", None), ("^", None), ("+", "<"), ("-", ">=")),
        )

        def step(d: Expression) -> Statement:
            return InStep(op.compare(LANE, test, d) if test else None, own, added(own, at(symbol, d)))

        work: Body = [InStep(None, own, value)] * self.chance(0.5)
        if self.chance(0.5):
            work += [step(u32(d)) for d in (16, 8, 4, 2, 1)[self.pick(0, 0, 3) :]]
        else:
            d = self.temporary(work, u32(16 if symbol == "^" else 32), "d")
            work.append(Loop(op.compare(d, ">", 0), [Assign(d, op.divide(d, "/", 2))], [step(d)]))
        work.append(self.mix(at("^", u32(self.pick(0, 1, 9)))))
        return body + self.pick(work, [If(op.compare(TID, "<", 32), work)])

    @rule("spin", 2)
    def spin(self, scope: Scope) -> Body | None:
        """Threads wait in a loop until another of their block has left them a value."""
        if scope.control > Level.BLOCK or self.threads_leave or scope.repeats > 4:
            return None
        box, flag = (
            self.cell(self.window(kind, 1, may_be_global=True), u32(0)) for kind in (self.any_type(), U32)
        )
        giver = self.random.randrange(self.threads)
        give = [Assign(box, self.value(scope, box.type, Level.THREAD, 1)), SetFlag(flag)]
        wait = AwaitFlag(flag, self.pick("*(volatile u32*)&{}", "atomicAdd(&{}, 0u)"))
        take = [If(self.condition(scope, Level.THREAD), [wait, self.mix(box)])]
        clear = If(op.compare(TID, "==", 0), [Assign(flag, u32(0))])
        return [
            *self.barrier_if_repeated(scope),
            clear,
            Barrier(),
            If(op.compare(TID, "!=", giver), take, give),
        ]
