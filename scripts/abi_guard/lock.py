"""Lock files: one promise a line, as `name = value`."""

from collections.abc import Iterable
from dataclasses import dataclass

from .common import Changes


@dataclass(frozen=True)
class Promise:
    """`changes` names the promise that this one alters, so that it may only be added together with it."""

    name: str
    value: str
    changes: str | None = None


def write(promises: Iterable[Promise]) -> str:
    return "# Written by `scripts/abi record`.\n" + "".join(f"{p.name} = {p.value}\n" for p in promises)


def read(text: str) -> dict[str, str]:
    parts = (line.partition(" = ") for line in text.splitlines() if not line.startswith("#"))
    return {name: value for name, _, value in parts}


def compare(locked: dict[str, str], promises: Iterable[Promise]) -> Changes:
    current = {promise.name: promise for promise in promises}
    changes = Changes([f"{name} ({value}) is gone" for name, value in locked.items() if name not in current])
    for name, promise in current.items():
        if name in locked:
            if locked[name] != promise.value:
                changes.breaks.append(f"{name} was `{locked[name]}`, and is `{promise.value}`")
        elif promise.changes in locked:
            changes.breaks.append(f"{name} ({promise.value}) is new, and changes {promise.changes}")
        else:
            changes.additions.append(name)
    return changes
