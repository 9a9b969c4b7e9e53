"""Turns Python values into C values and back. Unlike ctypes alone, it never truncates one."""

import ctypes
import operator
from typing import Any, ClassVar, NamedTuple

from . import _libraries
from ._handles import ProcessLocal
from .errors import InvalidArgument, from_result


class Member(NamedTuple):
    """A parameter or a field. `count_name` names the member that holds an array's length."""

    name: str
    type: Any
    count_name: str | None = None
    out: bool = False


_UNSIGNED = (ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64, ctypes.c_void_p)
_LIMITS: dict[Any, int] = {kind: 1 << 8 * ctypes.sizeof(kind) for kind in _UNSIGNED}


def _is_list(member: Member) -> bool:
    return member.count_name is not None and issubclass(member.type, ctypes._Pointer)


def _to_c(name: str, kind: Any, value: Any) -> Any:
    if value is None:
        return kind()
    if kind in _LIMITS:
        if not 0 <= operator.index(value) < _LIMITS[kind]:
            raise InvalidArgument(f"{name} is {value}, which is outside 0 to {_LIMITS[kind] - 1}")
        return operator.index(value)
    if kind is ctypes.c_char_p:
        if not isinstance(value, str) or "\0" in value:
            raise InvalidArgument(f"{name} must be a string with no zero byte, not {value!r}")
        return value.encode(errors="surrogateescape")
    if isinstance(value, list | tuple) and issubclass(kind, ctypes._Pointer):
        return (kind._type_ * len(value))(*[_to_c(name, kind._type_, item) for item in value])
    return ctypes.pointer(value) if isinstance(value, Struct) and not isinstance(value, kind) else value


def _count_lists(lists: list[Member], values: dict[str, Any]) -> None:
    for member in lists:
        if values.get(member.name) is not None:
            if isinstance(values[member.name], str):
                raise InvalidArgument(f"{member.name} must be a list, not the string {values[member.name]!r}")
            items = values[member.name] = list(values[member.name])
            if values.setdefault(str(member.count_name), len(items)) != len(items):
                raise InvalidArgument(f"{member.name} has {len(items)} items, unlike {member.count_name}")


def text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")


class Struct(ctypes.Structure):
    """Takes its fields by keyword. It keeps the strings, lists and structs among them alive."""

    _members: ClassVar[dict[str, Member]]
    _lists: ClassVar[list[Member]]

    @classmethod
    def define(cls, *members: Member) -> None:
        cls._members = {member.name: member for member in members}
        cls._lists = [member for member in members if _is_list(member)]
        cls._fields_ = [(member.name, member.type) for member in members]

    def __init__(self, **values: Any) -> None:
        _count_lists(self._lists, values)
        for name, value in values.items():
            if name not in self._members:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            setattr(self, name, _to_c(name, self._members[name].type, value))

    def __reduce__(self) -> Any:
        try:
            return super().__reduce__()
        except ValueError:  # As ctypes refuses a struct with pointers.
            raise TypeError(f"cannot pickle or copy a {type(self).__name__}, which holds addresses") from None


class Function(ProcessLocal):
    """A C function that takes its inputs, returns its outputs and raises its failure."""

    def __init__(self, name: str, *members: Member, library: ctypes.CDLL = _libraries.loader) -> None:
        self._function = library[name]
        self._function.argtypes = [ctypes.POINTER(m.type) if m.out else m.type for m in members]
        self._last_error = library["cpGetLastError" if library is _libraries.loader else "cpTuneGetLastError"]
        self._members = members
        self._lists = [m for m in members if _is_list(m) and not m.out]
        counts = {m.count_name for m in members if m.out or _is_list(m)}
        self._inputs = [m.name for m in members if not m.out and m.name not in counts]
        self._outputs = [m for m in members if m.out and m.name not in counts]

    def __call__(self, *inputs: Any) -> Any:
        given = dict(zip(self._inputs, inputs, strict=True))
        _count_lists(self._lists, given)
        values = {m.name: m.type() if m.out else _to_c(m.name, m.type, given[m.name]) for m in self._members}
        if result := self._function(*values.values()):
            message, name = ctypes.c_char_p(), ctypes.c_char_p()
            self._last_error(ctypes.byref(message))
            cause = text(message.value)
            _libraries.loader.cpGetEnumName(b"cp_result_t", result, ctypes.byref(name))
            raise from_result(text(name.value), cause)
        outputs = tuple(self._from_c(member, values) for member in self._outputs)
        return outputs if len(outputs) > 1 else outputs[0] if outputs else None

    @staticmethod
    def _from_c(member: Member, values: dict[str, Any]) -> Any:
        value = values[member.name]
        if member.count_name:
            count = values[member.count_name].value
            return value[:count] if _is_list(member) else ctypes.string_at(value, count)
        if isinstance(value, Struct):
            return value
        if member.type is ctypes.c_char_p:
            return text(value.value)
        return 0 if value.value is None else value.value
