"""Statements through which threads work together: barriers, warp functions, atomics and flags."""

import operator
from dataclasses import dataclass
from typing import Any

from expressions import Element, Expression, Place, Variable
from reference import POLL, Steps, Thread, Wait, merged_clock
from statements import Statement
from values import Float, Undefined

ALL_LANES = 0xFFFFFFFF

# What each function makes of the values of the threads that meet in it, which come by lane.
COMBINATIONS = {
    "__syncthreads_count": lambda values: sum(map(bool, values.values())),
    "__syncthreads_and": lambda values: all(values.values()),
    "__syncthreads_or": lambda values: any(values.values()),
    "__ballot_sync": lambda values: sum(1 << lane for lane, value in values.items() if value),
    "__all_sync": lambda values: all(values.values()),
    "__any_sync": lambda values: any(values.values()),
    "__reduce_add_sync": lambda values: sum(values.values()),
}
ATOMICS = {
    "atomicAdd": operator.add, "atomicSub": operator.sub, "atomicMin": min, "atomicMax": max,
    "atomicAnd": operator.and_, "atomicOr": operator.or_, "atomicXor": operator.xor,
}  # fmt: skip


@dataclass(eq=False)
class Barrier(Statement):
    """A block's threads must all come to the same barrier. A warp's lanes may come to different ones."""

    mask: Expression | None = None

    def __str__(self) -> str:
        return f"__syncwarp({self.mask});" if self.mask else "__syncthreads();"

    def run(self, thread: Thread) -> Steps:
        if self.mask:
            yield Wait("__syncwarp", self.mask.get(thread), orders_memory=True)
        else:
            yield Wait(self, orders_memory=True)


@dataclass(eq=False)
class Combine(Statement):
    """One of COMBINATIONS: of a warp if it has a mask, or else of the block."""

    target: Place
    name: str
    mask: Expression | None
    value: Expression

    def __str__(self) -> str:
        return f"{self.target} = {self.name}({f'{self.mask}, ' if self.mask else ''}{self.value});"

    def run(self, thread: Thread) -> Steps:
        key, mask = (self.name, self.mask.get(thread)) if self.mask else (self, None)
        result = yield Wait(key, mask, self.value.get(thread), COMBINATIONS[self.name], not self.mask)
        self.target.set(thread, self.target.type.wrap(result))


@dataclass(eq=False)
class Shuffle(Statement):
    """Reading a lane that takes no part leaves the target without a value, which must then not be used."""

    target: Variable
    name: str
    mask: Expression
    value: Expression
    operand: Expression
    width: int

    def __str__(self) -> str:
        width = f", {self.width}" if self.width != 32 else ""
        return f"{self.target} = {self.name}({self.mask}, {self.value}, {self.operand}{width});"

    def source(self, lane: int, operand: int) -> int:
        first = lane - lane % self.width
        if self.name == "__shfl_sync":
            return first + operand % self.width
        if not 0 <= operand < 32:
            raise Undefined(f"{self.name} by {operand}")
        if self.name == "__shfl_up_sync":
            return lane - operand if lane - operand >= first else lane
        other = lane + operand if self.name == "__shfl_down_sync" else lane ^ operand
        return other if other < first + self.width else lane

    def run(self, thread: Thread) -> Steps:
        source = self.source(thread.lane, self.operand.get(thread))
        key = (self.name, self.value.type)
        wait = Wait(key, self.mask.get(thread), self.value.get(thread), lambda values: values.get(source))
        self.target.set(thread, (yield wait))


@dataclass(eq=False)
class InStep(Statement):
    """An assignment with volatile accesses in a warp that runs in step: all lanes read, then all write."""

    condition: Expression | None
    target: Place
    value: Expression

    def __str__(self) -> str:
        return f"{f'if ({self.condition}) ' if self.condition else ''}{self.target} = {self.value};"

    def run(self, thread: Thread) -> Steps:
        step = Wait(self, ALL_LANES, orders_memory=True)
        yield step
        acts = not self.condition or self.condition.get(thread)
        value = self.value.get(thread) if acts else None
        yield step
        if acts:
            self.target.set(thread, value)
        yield step


@dataclass(eq=False)
class Atomic(Statement):
    """The old value depends on the order of the threads, so it is not used."""

    name: str
    target: Element
    value: Expression

    def __str__(self) -> str:
        return f"{self.name}(&{self.target}, {self.value});"

    def run(self, thread: Thread) -> Steps:
        memory, index = thread.memory[self.target.array.name], self.target.index.get(thread)
        kind, value = self.target.type, self.value.get(thread)
        new: Any = ATOMICS[self.name](memory.read(thread, index, self.name), value)
        if not isinstance(kind, Float):
            new = kind.wrap(new)
        elif value < 0 or value % 1 or new % 1 or new > 1 << 24:
            raise Undefined("a sum of floats depends on its order")
        memory.write(thread, index, new, self.name)
        yield from ()


@dataclass(eq=False)
class SetFlag(Statement):
    target: Element

    def __str__(self) -> str:
        return f"__threadfence_block();\natomicExch(&{self.target}, 1u);"

    def run(self, thread: Thread) -> Steps:
        memory, index = thread.memory[self.target.array.name], self.target.index.get(thread)
        memory.write(thread, index, 1, "flag")
        memory.released[index] = merged_clock([thread])
        yield from ()


@dataclass(eq=False)
class AwaitFlag(Statement):
    target: Element
    template: str  # How it reads the flag.

    def __str__(self) -> str:
        return f"while ({self.template.format(self.target)} == 0) {{}}\n__threadfence_block();"

    def run(self, thread: Thread) -> Steps:
        memory, index = thread.memory[self.target.array.name], self.target.index.get(thread)
        while not memory.read(thread, index, "flag"):
            thread.count_round()
            yield POLL
        released = memory.released.get(index, {})
        thread.seen = thread.seen | {t: time for t, time in released.items() if time > thread.seen.get(t, 0)}
