"""The spec's ids, values, signatures and layouts, with the attributes that a compiler does not see."""

from collections.abc import Iterator

from generator.load import load
from generator.model import Callback, Member, SpecError

from . import lock
from .common import GROWING_STRUCTS, INTERFACE_VERSION, VERSIONED_STRUCTS, Changes, GuardError, Tree
from .lock import Promise


def words(*parts: object) -> str:
    return " ".join(str(part) for part in parts if part)


def needs(feature: str | None) -> str:
    return f"needs {feature}" if feature else ""


def member(m: Member) -> str:
    attributes = ",".join(f"{key}={value}" if value else key for key, value in sorted(m.attributes.items()))
    return words(m.type, m.name, attributes and f"[{attributes}]")


def signature(function: Callback) -> str:
    return f"{function.returns}({', '.join(map(member, function.params))})"


def promises(tree: Tree) -> Iterator[Promise]:
    try:
        api = load(tree.source / "spec")
    except SpecError as error:
        raise GuardError(str(error)) from None
    for handle in api.handles.values():
        owner = "loader" if handle.in_loader else "adapter"
        yield Promise(handle.name, words("counted" if handle.counted else "", f"handle of the {owner}"))
    for enum in api.enums.values():
        yield Promise(enum.name, "flags" if enum.is_flags else "enum")
        for value in enum.values:
            yield Promise(value.name, words(str(value.number), "in", enum.name, needs(value.feature)))
    for callback in api.callbacks.values():
        yield Promise(callback.name, signature(callback))
    for struct in api.structs.values():
        extends = struct.extends and f"of {struct.extends}"
        yield Promise(struct.name, words(struct.kind, extends, needs(struct.feature)))
        frozen = None if struct.name in GROWING_STRUCTS else struct.name
        for position, field in enumerate(struct.fields):
            yield Promise(f"{struct.name}[{position}]", member(field), frozen)
    for f in api.functions:
        yield Promise(f.name, words(f"id {f.id} by {f.by}", signature(f), needs(f.feature)))


def version_in(promised: str) -> int:
    return int(promised.partition(" ")[0])


def compare(locked: dict[str, str], current: list[Promise]) -> Changes:
    """As lock.compare, but the interface's version may rise, and must when one of its structs grows."""
    version = next((p.value for p in current if p.name == INTERFACE_VERSION), "0")
    risen = version_in(version) > version_in(locked.get(INTERFACE_VERSION, version))
    changes = lock.compare({**locked, INTERFACE_VERSION: version} if risen else locked, current)
    if risen:
        changes.additions.append(f"version {version_in(version)} of the adapter interface")
    else:
        grown = [name for name in changes.additions if name.partition("[")[0] in VERSIONED_STRUCTS]
        changes.breaks += [f"{name} is new, so {INTERFACE_VERSION} must rise" for name in grown]
    return changes
