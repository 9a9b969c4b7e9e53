"""How C types look through ctypes, and to a caller in Python."""

from dataclasses import replace

from .model import Api, Callback, Member

SCALARS = {"bool": "bool", "double": "float", "float": "float"}


def ctype(api: Api, base: str, depth: int) -> str:
    if depth == 1 and base in ("void", "char"):
        return f"ctypes.c_{base}_p"
    if depth:
        return f"ctypes.POINTER({ctype(api, base, depth - 1)})"
    if base in api.handles:
        return "ctypes.c_void_p"
    if base in api.structs or base in api.callbacks:
        return base
    if base == "void":
        return "None"
    name = "uint32_t" if base in api.enums else base
    return "ctypes.c_" + (name if name == "size_t" else name.removesuffix("_t"))


def params(f: Callback) -> list[Member]:
    """An output of untyped data, together with an output `size`, is bytes."""
    sized = any(p.name == "size" and p.has("out") for p in f.params)
    return [
        replace(p, attributes=p.attributes | {"count": "size"}) if sized and p.type == "const void**" else p
        for p in f.params
    ]


def member(api: Api, m: Member) -> str:
    """A _ffi.Member. An output has the type of what the call writes."""
    out = m.has("out")
    extras = (f', "{m.count}"' if m.count else "") + (", out=True" if out else "")
    return f'Member("{m.name}", {ctype(api, m.base, m.depth - out)}{extras})'


def item_hint(api: Api, base: str, depth: int) -> str:
    if base == "char":
        return "str"
    if base in api.callbacks:
        return "Any"
    return base if base in api.structs else "int" if depth else SCALARS.get(base, "int")


def is_list(m: Member) -> bool:
    return m.count is not None and (m.base != "void" or m.depth - m.has("out") > 1)


def field_hint(api: Api, m: Member) -> str:
    """What reading a field gives."""
    if m.depth == 1 and m.base == "char":
        return "bytes"
    if m.depth > (m.base == "void"):
        return "Any"
    return item_hint(api, m.base, m.depth) + (" | None" if m.depth or m.base in api.handles else "")


def inputs(f: Callback) -> list[Member]:
    """A list brings its own count."""
    counts = {p.count for p in f.params if is_list(p)}
    return [p for p in f.params if not p.has("out") and p.name not in counts]


def input_hint(api: Api, m: Member) -> str:
    hint = item_hint(api, m.base, m.depth)
    return f"Sequence[{hint}]" if is_list(m) else hint + (" | None" if m.has("optional") else "")


def result_hint(api: Api, f: Callback) -> str:
    counts = {p.count for p in params(f) if p.has("out")}
    hints = []
    for p in params(f):
        if p.has("out") and p.name not in counts:
            hint = item_hint(api, p.base, p.depth - 1)
            hints.append(f"list[{hint}]" if is_list(p) else "bytes" if p.count else hint)
    return f"tuple[{', '.join(hints)}]" if len(hints) > 1 else hints[0] if hints else "None"


def docstring(text: str) -> str:
    return repr(" ".join(text.split()))
