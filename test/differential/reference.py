"""Runs a kernel's tree as CUDA's documents describe it, and raises Undefined unless it has one result.

Each thread is a Python generator, which yields a Wait where it needs other threads.
"""

import itertools
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from values import Undefined, as_array

if TYPE_CHECKING:
    from kernel import Kernel

MOST_ROUNDS = 5000  # Of all the loops of one thread.


@dataclass
class Wait:
    """Threads meet if they have the same `key` and `mask`."""

    key: object
    mask: int | None = None  # The lanes of the warp that must come. None stands for the whole block.
    value: Any = None
    # Gives this thread's result, from the values of those that met, by lane or by number in the block.
    result: Callable[[dict[int, Any]], Any] = lambda values: None
    orders_memory: bool = False


POLL = Wait("poll")  # The thread waits for a flag in memory, and looks again after the others have run.
Steps = Generator[Wait, Any, Any]


class Thread:
    def __init__(self, number: int, coordinates: dict[str, int], memory: dict[str, "Memory"]) -> None:
        self.number, self.lane = number, number % 32
        self.coordinates, self.memory = coordinates, memory
        self.variables: dict[str, Any] = {}
        self.rounds = 0
        # A vector clock: what another thread did before its time was seen[other] happened before now.
        self.time = 0
        self.seen: dict[Thread, int] = {}

    def count_round(self) -> None:
        self.rounds += 1
        if self.rounds > MOST_ROUNDS:
            raise Undefined("a loop does not end")


def merged_clock(threads: list[Thread]) -> dict[Thread, int]:
    """A clock that has seen all that these threads have done or seen so far."""
    seen: dict[Thread, int] = {}
    for clock in {id(thread.seen): thread.seen for thread in threads}.values():
        seen.update({other: time for other, time in clock.items() if time > seen.get(other, 0)})
    for thread in threads:
        thread.time += 1
        seen[thread] = thread.time
    return seen


class Memory:
    """One array, with the accesses to each element since it was last written."""

    def __init__(self, name: str, contents: list[Any], *, constant: bool) -> None:
        self.name, self.values, self.constant = name, list(contents), constant
        self.accesses: dict[int, dict[str, dict[Thread, int]]] = {}
        self.released: dict[int, dict[Thread, int]] = {}  # For a flag that is set, its setter's clock.

    def record(self, thread: Thread, index: int, kind: str) -> None:
        """Unordered accesses are a race, unless both are reads or both are the same atomic function."""
        if not 0 <= index < len(self.values):
            raise Undefined(f"{self.name}[{index}] is out of bounds")
        if self.constant:
            assert kind == "read"
            return
        earlier = self.accesses.setdefault(index, {})
        for other_kind, others in earlier.items():
            if other_kind == kind != "write":
                continue
            for other, time in others.items():
                if other is not thread and time >= thread.seen.get(other, 0):
                    raise Undefined(f"a race on {self.name}[{index}]: {other_kind} and {kind}")
        if kind == "write":
            earlier.clear()
        earlier.setdefault(kind, {})[thread] = thread.time

    def read(self, thread: Thread, index: int, kind: str = "read") -> Any:
        self.record(thread, index, kind)
        if self.values[index] is None:
            raise Undefined(f"{self.name}[{index}] has no value")
        return self.values[index]

    def write(self, thread: Thread, index: int, value: Any, kind: str = "write") -> None:
        self.record(thread, index, kind)
        self.values[index] = value
        self.released.pop(index, None)


def _meetings(threads: list[Thread], waits: dict[Thread, Wait]) -> dict[Thread, Any]:
    """The results for the threads that can go on. One that has returned is not waited for."""
    groups: dict[object, list[Thread]] = {}
    for thread, wait in waits.items():
        if wait.mask is not None and not wait.mask >> thread.lane & 1:
            raise Undefined("a lane is not in its own mask")
        warp = None if wait.mask is None else thread.number // 32
        groups.setdefault((wait.key, wait.mask, warp), []).append(thread)
    results = {}
    for (key, mask, warp), group in groups.items():
        if key == POLL.key:
            results.update(dict.fromkeys(group))
            continue
        named = threads if mask is None else [t for t in threads[warp * 32 :][:32] if mask >> t.lane & 1]
        if len(group) < sum(thread in waits for thread in named):
            continue
        values = {t.number if mask is None else t.lane: waits[t].value for t in group}
        results.update({thread: waits[thread].result(values) for thread in group})
        if waits[group[0]].orders_memory:
            seen = merged_clock(named)
            for thread in group:
                thread.seen = seen
    return results


def _run_block(kernel: "Kernel", threads: list[Thread]) -> None:
    steps = {thread: kernel.run(thread) for thread in threads}
    ready: dict[Thread, Any] = dict.fromkeys(threads)
    waits: dict[Thread, Wait] = {}
    while ready:
        for thread, result in ready.items():
            try:
                waits[thread] = steps[thread].send(result)
            except StopIteration:
                waits.pop(thread, None)
        ready = _meetings(threads, waits)
    if waits:
        raise Undefined("a deadlock")


def _points(name: str, shape: tuple[int, int, int]) -> list[dict[str, int]]:
    ranges = [range(size) for size in reversed(shape)]
    return [{f"{name}.x": x, f"{name}.y": y, f"{name}.z": z} for z, y, x in itertools.product(*ranges)]


def interpret(kernel: "Kernel") -> dict[str, Any]:
    """What each output array holds after the launch."""
    sizes = {f"blockDim.{axis}": size for axis, size in zip("xyz", kernel.block, strict=True)}
    sizes |= {f"gridDim.{axis}": size for axis, size in zip("xyz", kernel.grid, strict=True)}

    def fresh(*spaces: str) -> dict[str, Memory]:
        return {
            a.name: Memory(a.name, a.contents, constant=a.space == "input") for a in kernel.arrays(*spaces)
        }

    inputs, outputs = fresh("input"), fresh("output")
    for block in _points("blockIdx", kernel.grid):
        memory = inputs | outputs | fresh("shared", "dynamic")
        points = _points("threadIdx", kernel.block)
        _run_block(kernel, [Thread(i, sizes | block | point, memory) for i, point in enumerate(points)])
    return {a.name: as_array(a.element, outputs[a.name].values) for a in kernel.arrays("output")}
