"""The C++ statements and expressions that one parameter or field calls for."""

from .model import Api, Function, Member


def is_request(api: Api, m: Member) -> bool:
    """Whether it is a struct that the caller fills."""
    return m.base in api.structs and api.structs[m.base].kind != "record"


def for_each(m: Member, scope: str, statement: str) -> str:
    """`statement`, with ITEM standing for the member's value, its target, or each item of its array."""
    value = scope + m.name
    if m.count:
        return f"for (size_t i = 0; i < {scope}{m.count}; ++i) " + statement.replace("ITEM", f"{value}[i]")
    if m.depth:
        return f"if ({value}) " + statement.replace("ITEM", f"*{value}")
    return statement.replace("ITEM", value)


def checks(api: Api, m: Member, scope: str = "", owner: str = "") -> list[str]:
    """Statements that refuse a bad value, and add the features that a good one uses to `needs`."""
    value, label = scope + m.name, f'"{owner}{m.name}"'
    refuse_null = "null_handle" if m.base in api.handles and m.depth == 0 else "null_argument"
    lines = []
    if m.count and not m.has("out"):
        lines.append(f"if (!{value} && {scope}{m.count}) null_argument({label});")
    elif (m.depth or m.base in api.handles or m.base in api.callbacks) and not m.has("optional"):
        lines.append(f"if (!{value}) {refuse_null}({label});")
    if m.has("out"):
        if not m.has("optional"):
            lines.append(f"*{value} = {{}};")
        return lines
    if m.count and m.base in api.handles:
        lines.append(for_each(m, scope, f"if (!ITEM) null_handle({label}, i);"))
    elif m.count and m.depth > 1 and not m.has("sparse"):
        lines.append(for_each(m, scope, f"if (!ITEM) null_argument({label}, i);"))
    if m.base in api.enums:
        lines.append(f"needs |= check_{m.base}(raw({value}), {label});")
    if is_request(api, m):
        lines.append(for_each(m, scope, "needs |= check(ITEM);"))
    if m.feature:
        lines.append(f"if ({value}) needs |= bit(CP_FEATURE_{m.feature});")
    return lines


def handle_checks(api: Api, m: Member, scope: str = "") -> list[str]:
    """Statements that refuse a stale handle."""
    if m.has("out"):
        return []
    if m.base in api.handles:
        return [for_each(m, scope, f'require_live(ITEM, "{api.handles[m.base].noun}", "{m.name}");')]
    if is_request(api, m):
        return [for_each(m, scope, "check_handles(ITEM);")]
    return []


def runtime_class(api: Api, m: Member) -> str | None:
    """The runtime's class behind a handle that is passed by value."""
    handle = api.handles.get(m.base)
    return handle.noun.capitalize() if handle and not handle.in_loader and m.depth == 0 else None


def by_reference(api: Api, m: Member) -> bool:
    return not m.has("optional") and (m.has("out") or (is_request(api, m) and m.depth == 1 and not m.count))


def inner_signature(api: Api, f: Function, in_core: bool) -> str:
    """The parameters of hand-written code: references where NULL was refused, and the runtime's classes."""

    def inner_type(m: Member) -> str:
        if in_core and (name := runtime_class(api, m)):
            return name + ("*" if m.has("optional") else "&")
        return m.type[:-1] + "&" if by_reference(api, m) else m.type

    return ", ".join(f"{inner_type(m)} {m.name}" for m in f.params)


def inner_arguments(api: Api, f: Function, in_core: bool) -> str:
    def argument(m: Member) -> str:
        if in_core and (name := runtime_class(api, m)):
            if m is f.params[0]:
                return "self"
            return f'{"unwrap_optional" if m.has("optional") else "unwrap"}<{name}>({m.name}, "{m.name}")'
        return f"*{m.name}" if by_reference(api, m) else m.name

    return ", ".join(argument(m) for m in f.params)
