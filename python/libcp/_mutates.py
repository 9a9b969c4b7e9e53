"""The `mutates` of a tuning: its arrays, and whether they cover what a kernel writes through pointers."""

import ctypes
import mmap
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy

from ._reach import attributes_of, is_array, is_tensor, reach
from ._saved import Saved, tensor_parts
from .arrays import View, view_of
from .errors import InvalidArgument

_msync = ctypes.CDLL(None).msync
_msync.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]


def items_of(mutates: Any) -> list[Any]:
    """`mutates` is one thing to keep, or a list or iterator of them, such as `model.parameters()`."""
    items = list(mutates) if isinstance(mutates, Iterator) else [mutates]
    for item in mutates if isinstance(mutates, list | tuple) else items:
        if item is not None and not any(map(_has_state, reach(item, "`mutates`"))):
            raise InvalidArgument(
                f"`mutates` has a {type(item).__name__}, which holds no array or other state to put back"
            )
    return items


def _has_state(value: Any) -> bool:
    has_own = type(value).__dictoffset__ or hasattr(type(value), "__slots__") or attributes_of(value)
    return bool(
        has_own or hasattr(value, "__len__") or is_array(value) or "Generator" in type(value).__name__
    )


def views_in(value: Any, label: str) -> list[View]:
    """The memory of every array that the value leads to. For a tensor that is its whole storage."""
    views = []
    for array in filter(is_array, reach(value, label)):
        if is_tensor(array):
            views += [_view_of_storage(part.untyped_storage(), part.dtype) for part in tensor_parts(array)]
        elif view := view_of(array, f"an array in {label}"):
            views.append(view)
    return list(dict.fromkeys(views))


def changed_views(saved: Saved) -> list[View]:
    """The memory on a device that had to be put back so far."""
    return [view_of(one, "an array") or _view_of_storage(one, dtype) for one, dtype in saved.written()]


def _view_of_storage(storage: Any, dtype: Any) -> View:
    name = str(dtype).removeprefix("torch.")
    return View(storage.data_ptr(), storage.nbytes(), name, storage.device.type == "cpu")


def _is_address(word: int) -> bool:
    """A GPU's memory has its addresses reserved in the process too."""
    return bool(_msync(word - word % mmap.PAGESIZE, 1, 1) == 0)


def require_covered(
    kernel: str, operands: Sequence[Any], contents_of: Callable[[str, bool], bytes], kept: Sequence[View]
) -> None:
    """Refuses a kernel that writes through a pointer in a table or a struct to memory outside `kept`.

    `contents_of` gives the bytes of the array, struct or variable at a path's root, such as "2" or "@table",
    and none where it cannot tell. Its second argument is true for a path such as "2+8[]", which in a struct
    that is passed by value leads through a second pointer.
    """
    for operand in operands:
        found = re.fullmatch(r"(\d+|@\w+)(?:\+(\d+))?(\[\])?", operand.path)
        if not found or found[1] == operand.path or not operand.stores + operand.atomics:
            continue
        data = contents_of(found[1], bool(found[2] and found[3]))[int(found[2] or 0) :]
        words = numpy.frombuffer(data, numpy.uint64, len(data) // 8)
        # "2+8[]" may mean each struct of an array, whose size is unknown. Where the kernel takes other
        # pointers from it too, only the first struct's is sure to be this operand.
        siblings = [one for one in operands if re.match(rf"{found[1]}[+\[]", one.path)]
        if found[2] and (not found[3] or len(siblings) > 1):
            words = words[:1]
        for view in kept:
            words = words[(words < view.address) | (words >= view.address + view.size)]
        for word in filter(_is_address, map(int, numpy.unique(words))):
            raise InvalidArgument(
                f"{kernel} may write operand {operand.path} at {word:#x}, which is in none of its arrays or "
                "of `mutates`, so that trials would corrupt it: add that array to `mutates`"
            )
