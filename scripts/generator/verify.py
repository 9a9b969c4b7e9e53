"""Checks what no single line of the spec can show: references, uniqueness and ids."""

from collections.abc import Iterable

from .model import Api, Function, Item, Member, SpecError

INTEGERS = {"uint32_t", "uint64_t", "size_t"}
BUILT_IN = INTEGERS | {"void", "char", "bool", "double", "cp_dispatch_t"}


def unique(pairs: Iterable[tuple[object, Item]], what: str) -> None:
    seen: dict[object, Item] = {}
    for key, item in pairs:
        if key in seen:
            raise SpecError(item.where, f"{what} {key} is already used at {seen[key].where}")
        seen[key] = item


def verify_feature(api: Api, feature: str | None, item: Item) -> None:
    if feature and all(v.name != f"CP_FEATURE_{feature}" for v in api.enums["cp_feature_t"].values):
        raise SpecError(item.where, f"unknown feature '{feature}'")


def verify_members(api: Api, members: list[Member]) -> None:
    unique(((m.name, m) for m in members), "the name")
    for m in members:
        if not any(
            m.base in known for known in (BUILT_IN, api.handles, api.enums, api.callbacks, api.structs)
        ):
            raise SpecError(m.where, f"unknown type '{m.base}'")
        if m.count is not None and not any(o.name == m.count and o.base in INTEGERS for o in members):
            raise SpecError(m.where, f"count '{m.count}' is not an integer beside '{m.name}'")
        if (m.has("out") or m.count) and m.depth == 0:
            raise SpecError(m.where, f"'{m.name}' must be a pointer")
        verify_feature(api, m.feature, m)


def verify_function(api: Api, function: Function, position: int) -> None:
    if function.id != position:
        raise SpecError(function.where, f"id {function.id} leaves a gap: {position} is unused")
    verify_members(api, function.params)
    verify_feature(api, function.feature, function)
    first = api.handles.get(function.params[0].base) if function.params else None
    if function.by == "adapter" and (not first or first.in_loader or function.params[0].depth):
        raise SpecError(function.where, "the first parameter must be an adapter's handle, which selects it")


def verify(api: Api) -> None:
    items: list[Item] = [
        item for s in api.sections for item in (*s.handles, *s.enums, *s.callbacks, *s.structs, *s.functions)
    ]
    items += [value for enum in api.enums.values() for value in enum.values]
    unique(((item.name, item) for item in items), "the name")
    unique(((f.id, f) for f in api.functions), "the id")
    for enum in api.enums.values():
        unique(((v.number, v) for v in enum.values), "the value")
        for value in enum.values:
            verify_feature(api, value.feature, value)
    for value in api.enums["cp_feature_t"].values:
        if value.number > 63:
            raise SpecError(value.where, "source/support/api/features.hpp holds features in 64 bits")
    for callback in api.callbacks.values():
        verify_members(api, callback.params)
    for struct in api.structs.values():
        verify_members(api, struct.fields)
        verify_feature(api, struct.feature, struct)
        if struct.extends is not None:
            if struct.extends not in api.structs or api.structs[struct.extends].kind != "descriptor":
                raise SpecError(struct.where, f"'{struct.extends}' is not a descriptor")
            if all(v.name != struct.tag for v in api.enums["cp_extension_type_t"].values):
                raise SpecError(struct.where, f"cp_extension_type_t lacks {struct.tag}")
    for position, function in enumerate(api.functions):
        verify_function(api, function, position)
