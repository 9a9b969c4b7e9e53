"""Finds everything that some Python values hold or can change: arrays, containers, objects and variables."""

import functools
import gc
import numbers
import sys
import types
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy

from ._installed import is_editable_library, is_installed
from .arrays import Buffer
from .errors import InvalidArgument

_ATOMS = (type(None), numbers.Number, str, bytes, range, numpy.generic, numpy.dtype, types.CodeType)
# Objects of these packages hold no user's data: their state is a compiler's, or other threads change it.
_MACHINERY = (
    "libcp.", "triton.", "torch._dynamo.", "torch._inductor.", "torch._functorch.", "torch._ops.",
    "torch._library.", "torch.fx.", "torch.cuda.", "torch.distributed.distributed_c10d.", "logging.",
    "threading.", "queue.", "asyncio.", "concurrent.", "multiprocessing.", "io.", "_io.", "socket.",
    "subprocess.", "tempfile.", "typing.", "enum.", "abc.", "_abc.", "re.", "importlib.",
    "_frozen_importlib.", "unittest.", "_pytest.",
)  # fmt: skip
# Where machinery keeps what it wraps: a function, a compiled module's parts, a descriptor's tensor.
_WRAPPED = ("__wrapped__", "_modules", "_parameters", "_buffers", "base")


class Variables(NamedTuple):
    """Those global variables of a module that some function names. They need not exist."""

    scope: dict[str, Any]
    names: frozenset[str]


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_array(value: Any) -> bool:
    if isinstance(value, numpy.ndarray):
        return not value.dtype.hasobject
    if isinstance(value, Buffer) or is_tensor(value):
        return True
    name = "__cuda_array_interface__"
    return hasattr(type(value), name) or name in attributes_of(value) or hasattr(type(value), "__dlpack__")


def attributes_of(value: Any) -> dict[str, Any]:
    """An object's __dict__. No __getattr__ of its class runs."""
    try:
        found = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return {}
    return found if isinstance(found, dict) else {}


def _is_machinery(module: Any) -> bool:
    return f"{module}.".startswith(_MACHINERY)


def _is_users(scope: dict[str, Any]) -> bool:
    """Whether these are the globals of the program's own code, and not of an installed library."""
    if scope.get("__name__") in sys.builtin_module_names and scope.get("__name__") != "__main__":
        return False
    return not _is_machinery(scope.get("__name__")) and not is_installed(str(scope.get("__file__")))


def _is_of_editable_library(value: Any) -> bool:
    """Whether these are global variables, or this is a class, of a library in an editable install."""
    if isinstance(value, type):
        return is_editable_library(str(attributes_of(sys.modules[value.__module__]).get("__file__")))
    return isinstance(value, Variables) and is_editable_library(str(value.scope.get("__file__")))


@functools.lru_cache(maxsize=4096)
def _names_in(code: types.CodeType) -> frozenset[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return frozenset(code.co_names).union(*inner)


def _variables_of(function: types.FunctionType) -> list[Variables]:
    """Its globals, and those of the program's modules that it reaches as `module.name`."""
    names = _names_in(function.__code__)
    scopes = [function.__globals__]
    for scope in scopes:
        for value in map(scope.get, names):
            if isinstance(value, types.ModuleType) and not any(vars(value) is known for known in scopes):
                scopes += [vars(value)] if _is_users(vars(value)) else []
    return [Variables(scope, names) for scope in scopes]


def _is_opaque(value: Any) -> bool:
    """Whether the walk leaves the value's own state alone."""
    if isinstance(value, types.FunctionType):
        return _is_machinery(value.__globals__.get("__name__"))
    if isinstance(value, type):
        module = sys.modules.get(value.__module__)
        return module is None or not _is_users(vars(module))
    if isinstance(value, Variables) or is_array(value):
        return False
    return isinstance(value, types.ModuleType) or _is_machinery(type(value).__module__)


def _held_by(value: Any) -> Iterable[Any]:
    if isinstance(value, Variables):
        return map(value.scope.get, value.names)
    if isinstance(value, type):
        return [*(item for name, item in vars(value).items() if name != "__annotations__"), *value.__bases__]
    if isinstance(value, types.FunctionType):
        held = [*(value.__closure__ or ()), value.__defaults__, value.__kwdefaults__, vars(value)]
        return held + _variables_of(value) if _is_users(value.__globals__) else held
    if is_tensor(value):
        return [value.grad if value.is_leaf or value.retains_grad else None, *vars(value).values()]
    if is_array(value):
        return ()
    if isinstance(value, numpy.ndarray):
        return list(value.flat)
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.jit.ScriptModule):
        return [*value.parameters(), *value.buffers()]  # They are kept in C++, where the collector is blind.
    if isinstance(value, weakref.ref):
        return [value()]
    # The collector knows what any object holds, also in slots or in a type that is written in C.
    return [attributes_of(value) or None, type(value), *gc.get_referents(value)]


def reach(root: Any, label: str) -> Iterator[Any]:
    """Each object that `root` leads to, once. `label` names the root in messages.

    An editable install may be a library or the user's own code. So its globals and classes are followed, but
    last, and an iterator that only they lead to is passed over instead of refused.
    """
    seen: dict[int, Any] = {}  # It holds the objects, so that no id is used again.
    pending = [root]
    of_libraries: list[Any] = []
    while pending or of_libraries:
        is_strict = bool(pending)
        walked = pending if is_strict else of_libraries
        value = walked.pop()
        if id(value) in seen or type(value) in weakref.ProxyTypes or isinstance(value, _ATOMS):
            continue
        seen[id(value)] = value
        if _is_opaque(value):
            if not isinstance(value, types.ModuleType | type):
                walked += map(attributes_of(value).get, _WRAPPED)
            continue
        if isinstance(value, Iterator) and not attributes_of(value):
            if not is_strict:
                continue
            raise InvalidArgument(
                f"{label} leads to a {type(value).__name__}, an iterator that tuning could neither look "
                "into nor put back; take the values from it first"
            )
        yield value
        (of_libraries if _is_of_editable_library(value) else walked).extend(_held_by(value))
