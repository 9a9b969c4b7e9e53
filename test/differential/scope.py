"""What the generator knows at one place in a kernel, so that what it draws there has one result."""

import copy
import enum
from dataclasses import dataclass, field
from typing import NamedTuple

from cooperation import ALL_LANES
from expressions import Array, Constant, Expression, Variable
from values import U32

WHOLE_WARP = Constant(U32, ALL_LANES)


class Level(enum.IntEnum):
    """The largest group of threads that are sure to agree on a value, or on the way that they take."""

    BLOCK = 0
    WARP = 1
    THREAD = 2


class Known(NamedTuple):
    value: Expression
    level: Level


class Window(NamedTuple):
    """The part of an array that belongs to one block."""

    array: Array
    start: Expression | None
    length: int


@dataclass
class Scope:
    control: Level = Level.BLOCK  # Barriers need BLOCK.
    mask: Expression | None = WHOLE_WARP  # Lanes that all come here, unless they have returned.
    readable: list[Known] = field(default_factory=list)
    writable: list[Known] = field(default_factory=list)
    counters: list[Known] = field(default_factory=list)  # Unsigned, and below about 64.
    windows: list[Window] = field(default_factory=list)  # Nobody writes these before the next barrier.
    # For "break", "continue" and "return": how far the branches on the way to it may diverge.
    jumps: dict[str, Level] = field(default_factory=dict)
    result: Variable | None = None  # In a function, what it returns.
    depth: int = 0
    repeats: int = 1  # About how often a thread comes here.

    def inside(self, level: Level, repeats: int = 1) -> "Scope":
        """The scope of a branch or loop whose condition has that level."""
        inner = copy.copy(self)
        inner.control = max(self.control, level)
        inner.mask = self.mask if level < Level.THREAD else None
        inner.readable, inner.counters, inner.windows = self.readable[:], self.counters[:], self.windows[:]
        inner.writable = [known for known in self.writable if known.level >= level]
        inner.jumps = {word: limit for word, limit in self.jumps.items() if limit >= level}
        inner.depth, inner.repeats = self.depth + 1, self.repeats * repeats
        return inner

    def add(self, variable: Variable, level: Level) -> None:
        self.readable.append(Known(variable, level))
        self.writable.append(Known(variable, level))
