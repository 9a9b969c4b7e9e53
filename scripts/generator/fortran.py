"""How C types look through ISO_C_BINDING."""

from .model import Api, Member

SCALARS = {
    "uint32_t": "integer(c_int32_t)",
    "uint64_t": "integer(c_int64_t)",
    "size_t": "integer(c_size_t)",
    "bool": "logical(c_bool)",
    "double": "real(c_double)",
}


def value_type(api: Api, base: str, depth: int) -> str:
    if depth or base in api.handles:
        return "type(c_ptr)"
    if base in api.callbacks:
        return "type(c_funptr)"
    if base in api.structs:
        return f"type({base})"
    return SCALARS["uint32_t" if base in api.enums else base]


def field(api: Api, m: Member) -> str:
    """A component with its zero, so that a descriptor starts out as the default."""
    kind = value_type(api, m.base, m.depth)
    zeros = {"type(c_ptr)": "c_null_ptr", "type(c_funptr)": "c_null_funptr", SCALARS["bool"]: ".false."}
    zero = zeros.get(kind, f"{m.base}()" if m.base in api.structs else "0")
    return f"{kind} :: {m.name} = {zero}"


def dummy(api: Api, m: Member) -> str:
    optional = ", optional" if m.has("optional") or m.count else ""
    if m.has("out"):
        intent = "intent(out), optional" if m.has("optional") else "intent(out)"
        return f"{value_type(api, m.base, m.depth - 1)}, {intent} :: {m.name}"
    if m.type == "const char*":
        return f"character(kind=c_char), intent(in){optional} :: {m.name}(*)"
    if m.depth == 0 or m.base == "void":
        return f"{value_type(api, m.base, m.depth)}, value :: {m.name}"
    return (
        f"{value_type(api, m.base, m.depth - 1)}, intent(in){optional} :: {m.name}{'(*)' if m.count else ''}"
    )
