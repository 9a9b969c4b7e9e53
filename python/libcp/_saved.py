"""Saves everything that some Python values lead to, and puts it back after tuning has run the user's code."""

import array
import contextlib
import operator
import random
import sys
import types
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy

from . import _pending
from ._reach import Variables, attributes_of, is_array, is_tensor, reach
from .arrays import Buffer

Undo = Callable[[], object]

_ABSENT = object()
_PIECE = 1 << 28  # Bytes. A storage is compared in pieces, so that this takes little device memory.


def wait_for_devices() -> None:
    """Waits for the work of libcp and of PyTorch, in whichever stream."""
    _pending.synchronize()
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()


def tensor_parts(tensor: Any) -> list[Any]:
    """The dense tensors that hold a tensor's values. One that only wraps others has none of its own."""
    torch = sys.modules["torch"]
    if tensor.is_sparse:
        return [tensor._indices(), tensor._values()]
    if tensor.layout != torch.strided or tensor.is_nested:
        return [tensor.values()]
    return [] if tensor.is_meta or torch.nn.parameter.is_lazy(tensor) or not tensor.data_ptr() else [tensor]


class _Storage:
    """A whole storage of PyTorch's, since a kernel may reach past a view. The copy is in host memory."""

    def __init__(self, storage: Any, dtype: Any) -> None:
        self.storage, self.dtype, self.on_host = storage, dtype, storage.device.type == "cpu"
        self._copy = self._bytes().to("cpu", copy=True)

    def _bytes(self) -> Any:
        torch = sys.modules["torch"]
        return torch.empty(0, dtype=torch.uint8, device=self.storage.device).set_(self.storage)

    def restore(self) -> bool:
        size, changed = len(self._copy), False
        if self.storage.nbytes() < size:  # One that has grown stays so: a tensor may still span it.
            self.storage.resize_(size)
        for now, before in zip(self._bytes()[:size].split(_PIECE), self._copy.split(_PIECE), strict=True):
            if not now.equal(before.to(now.device)):
                now.copy_(before)
                changed = True
        return changed


class _Array:
    """A NumPy array or a Buffer."""

    def __init__(self, values: Any, dtype: Any) -> None:
        self.storage, self.dtype, self.on_host = values, dtype, isinstance(values, numpy.ndarray)
        self._copy = self._values().copy()

    def _values(self) -> Any:
        return self.storage if self.on_host else self.storage.download()

    def restore(self) -> bool:
        if self._values().tobytes() == self._copy.tobytes():
            return False
        if self.on_host:
            self.storage[...] = self._copy
        else:
            self.storage._copy(self.storage.address, self._copy.ctypes.data, self._copy.nbytes)
        return True


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _undo_of_container(container: Any) -> Undo:
    """It goes through the built-in type, since a subclass may refuse or redirect a change."""
    kinds: tuple[Any, ...] = (OrderedDict, dict, set, list, deque)
    kind = next(kind for kind in kinds if isinstance(container, kind))
    mapping = isinstance(container, dict)

    def contents() -> list[Any]:
        return [*kind.__iter__(container), *(kind.values(container) if mapping else ())]

    before = contents()

    def undo() -> None:
        if _same(before, contents()):
            return
        kind.clear(container)
        if mapping:
            for key, value in zip(before, before[len(before) // 2 :], strict=False):
                kind.__setitem__(container, key, value)
        else:
            (kind.update if kind is set else kind.extend)(container, before)

    return undo


def _undo_of_place(read: Callable[[], Any], write: Callable[[Any], object], delete: Undo) -> Undo:
    """A place holds one object or none: a variable, a slot, an attribute."""

    def now() -> Any:
        try:
            return read()
        except (AttributeError, KeyError, ValueError):  # An empty cell raises the last.
            return _ABSENT

    before = now()
    return lambda: now() is before or (delete() if before is _ABSENT else write(before))


def _undo_of_attribute(owner: Any, name: str) -> Undo:
    return _undo_of_place(*(partial(step, owner, name) for step in (getattr, setattr, delattr)))


def _undo_of_class(kind: type) -> Undo:
    before = {name: value for name, value in vars(kind).items() if not name.startswith("__")}

    def undo() -> None:
        for name in [name for name in vars(kind) if name not in before and not name.startswith("__")]:
            delattr(kind, name)
        for name, value in before.items():
            if vars(kind).get(name, _ABSENT) is not value:
                setattr(kind, name, value)

    return undo


def _undos_of_tensor(tensor: Any) -> Iterator[Undo]:
    """For `tensor.data = other`, a change of shape in place, and a new gradient."""
    if [id(part) for part in tensor_parts(tensor)] == [id(tensor)]:
        alias = tensor.detach()

        def layout(one: Any) -> tuple[Any, ...]:
            return one.data_ptr(), one.dtype, one.shape, one.stride()

        def undo() -> None:
            if layout(tensor) != layout(alias):
                tensor.data = alias

        yield undo
    if tensor.is_leaf:
        yield _undo_of_attribute(tensor, "grad")


def _undos_of(value: Any) -> Iterator[Undo]:
    """What puts back one object's own state, apart from an array's contents."""
    torch = sys.modules.get("torch")
    if isinstance(value, Variables):
        steps = (operator.getitem, operator.setitem, operator.delitem)
        for name in value.names:
            yield _undo_of_place(*(partial(step, value.scope, name) for step in steps))
    elif isinstance(value, type):
        yield _undo_of_class(value)
    elif is_tensor(value):
        yield from _undos_of_tensor(value)
    elif not is_array(value):
        if isinstance(value, dict | set | list | deque):
            yield _undo_of_container(value)
        elif isinstance(value, bytearray | array.array):
            yield partial(operator.setitem, value, slice(None), value[:])
        elif isinstance(value, numpy.ndarray) and value.flags.writeable:
            yield partial(numpy.copyto, value, value.copy())
        elif isinstance(value, types.CellType):
            yield _undo_of_attribute(value, "cell_contents")
        elif isinstance(value, random.Random) and not isinstance(value, random.SystemRandom):
            yield partial(value.setstate, value.getstate())
        elif isinstance(value, numpy.random.BitGenerator):
            yield partial(setattr, value, "state", value.state)
        elif isinstance(value, numpy.random.RandomState):
            yield partial(value.set_state, value.get_state(legacy=False))
        elif torch and isinstance(value, torch.Generator):
            yield partial(value.set_state, value.get_state())
        if type(value).__dictoffset__:
            yield _undo_of_container(attributes_of(value))
        for kind in type(value).__mro__:
            for slot in vars(kind).values() if "__slots__" in vars(kind) else ():
                if isinstance(slot, types.MemberDescriptorType):
                    yield _undo_of_place(
                        *(partial(s, value) for s in (slot.__get__, slot.__set__, slot.__delete__))
                    )


def _undos_of_default_generators() -> Iterator[Undo]:
    yield partial(random.setstate, random.getstate())
    yield partial(numpy.random.set_state, numpy.random.get_state(legacy=False))
    if torch := sys.modules.get("torch"):
        for generator in (torch.default_generator, *torch.cuda.default_generators):
            yield from _undos_of(generator)


class Saved(contextlib.AbstractContextManager["Saved"]):
    """The state that `roots` lead to, and the default random generators. A `with` puts them back.

    `roots` has each value under the label that messages give it.
    """

    def __init__(self, roots: Mapping[str, Any]) -> None:
        self._roots = roots
        self._contents: dict[int, _Storage | _Array] = {}  # By the id of the storage, which each holds.
        self._written: dict[int, _Storage | _Array] = {}
        self._first = self._latest = self._save()

    def _save(self) -> list[Undo]:
        # The walk may refuse, so it ends before anything is copied.
        values = {id(value): value for label, root in self._roots.items() for value in reach(root, label)}
        wait_for_devices()
        for value in filter(is_array, values.values()):
            for storage, dtype in storages_of(value):
                if id(storage) not in self._contents:
                    kind = _Array if isinstance(storage, numpy.ndarray | Buffer) else _Storage
                    self._contents[id(storage)] = kind(storage, dtype)
        return [
            *_undos_of_default_generators(),
            *(undo for one in values.values() for undo in _undos_of(one)),
        ]

    def _restore_contents(self, contents: Mapping[int, _Storage | _Array]) -> None:
        wait_for_devices()
        self._written.update({key: one for key, one in contents.items() if one.restore()})
        wait_for_devices()

    def keep_objects(self) -> None:
        """Puts the arrays back, and makes `rewind` return to the objects as they are now.

        What a first run has set up, such as an optimiser's state, then lasts until the end of the `with`.
        """
        self._restore_contents(self._contents)
        self._latest = self._save()

    def rewind(self, *, devices: bool = True) -> None:
        """Undoes a run. Without `devices` it leaves their memory alone, and so is quick."""
        self._restore_contents(
            self._contents if devices else {key: one for key, one in self._written.items() if one.on_host}
        )
        for undo in self._latest:
            undo()

    def written(self) -> list[tuple[Any, Any]]:
        """The storages on a device that had to be put back so far, each with its dtype."""
        return [(one.storage, one.dtype) for one in self._written.values() if not one.on_host]

    def __exit__(self, *_exception: object) -> None:
        try:
            self._restore_contents(self._contents)
        finally:
            for undo in self._first:
                undo()


def storages_of(values: Any) -> list[tuple[Any, Any]]:
    """What holds an array's memory, with its dtype: PyTorch's storages, or a NumPy array or Buffer itself."""
    if isinstance(values, numpy.ndarray | Buffer):
        return [(values, values.dtype)]
    if not is_tensor(values):  # CuPy's, say. The tensor shares its memory.
        torch, on_gpu = sys.modules["torch"], hasattr(values, "__cuda_array_interface__")
        values = torch.as_tensor(values, device="cuda") if on_gpu else torch.from_dlpack(values)
    return [(part.untyped_storage(), part.dtype) for part in tensor_parts(values)]
