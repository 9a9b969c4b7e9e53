"""The GPU memory that trials write: puts it back between runs, and compares it with the unmodified run's."""

import math
import types
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .arrays import View

_SPREADS_ALLOWED, _MOST_SPREAD, _RUNS_TO_LEARN, _RUNS_TO_SEE_DRIFT = 8, 0.1, 4, 12  # As in tolerance.hpp.
_PIECE = 1 << 24  # Elements. Floats are compared in pieces, so that this takes little memory.


def tensors_in(value: Any) -> list[Any]:
    """Those in nested lists, tuples and dictionaries, and behind Triton's descriptors and wrappers."""
    if isinstance(value, torch.Tensor):
        return [value]
    if isinstance(value, list | tuple | dict):
        return [
            t for item in (value.values() if isinstance(value, dict) else value) for t in tensors_in(item)
        ]
    base = getattr(value, "base", None)
    return [base] if isinstance(base, torch.Tensor) else []


def tensor_over(view: View) -> Any:
    """A flat tensor that shares the memory. It is of bytes unless the view is of floats."""
    interface = {"shape": (view.size,), "typestr": "|u1", "data": (view.address, False), "version": 2}
    raw = torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=interface), device="cuda")
    dtype = getattr(torch, view.dtype, torch.uint8)
    return raw.view(dtype) if _is_float(dtype) and view.size % dtype.itemsize == 0 else raw


def _is_float(dtype: Any) -> bool:
    return bool(dtype.is_complex or (dtype.is_floating_point and dtype.itemsize > 1))


def _same_bits(first: Any, second: Any) -> bool:
    return bool(first.view(torch.uint8).equal(second.view(torch.uint8)))


def deviation(expected: Any, found: Any) -> float:
    """The largest difference between two flat tensors, as a fraction of the largest number in `expected`.

    It is infinite if they are no floats and differ, or disagree on what is infinite or NaN.
    """
    if expected.shape != found.shape or expected.dtype != found.dtype:
        return math.inf
    if _same_bits(expected, found):
        return 0
    if not _is_float(expected.dtype):
        return math.inf
    largest = furthest = 0.0
    wide = torch.promote_types(expected.dtype, torch.float32)
    for first, second in zip(expected.split(_PIECE), found.split(_PIECE), strict=True):
        a, b = first.to(wide), second.to(wide)
        finite = a.isfinite() & b.isfinite()
        if not (finite | (a == b) | (a.isnan() & b.isnan())).all():
            return math.inf
        largest = max(largest, a.abs().where(finite, 0).max().item())
        furthest = max(furthest, (a - b).abs().where(finite, 0).max().item())
    return furthest / largest if largest else math.inf if furthest else 0


class Outputs:
    """`state` has flat tensors that the work may write. What it returns is compared too.

    With a `tolerance` of 0, floats may vary only once unmodified runs have, or if `may_vary` says so.
    """

    def __init__(self, state: Sequence[Any], tolerance: float, may_vary: bool) -> None:
        self._state, self._tolerance, self._may_vary = list(state), tolerance, may_vary
        self._before = [tensor.clone() for tensor in state]
        self._changed: set[int] = set()
        self._expected: list[Any] = []
        self._spreads: list[float] = []

    def _found(self, result: Any) -> list[Any]:
        returned = [tensor.detach().to_dense().contiguous().flatten() for tensor in tensors_in(result)]
        # A tensor of one element may keep any stride, which a view of its bytes refuses.
        return [*self._state, *(one.as_strided(one.shape, (1,)) for one in returned if one.numel())]

    def note_changes(self) -> None:
        """After a run: what it changed is put back from now on."""
        for index, (now, before) in enumerate(zip(self._state, self._before, strict=True)):
            if index not in self._changed and not _same_bits(now, before):
                self._changed.add(index)

    def put_back(self) -> None:
        """Enqueues the copies, for what some run was seen to change."""
        for index in self._changed:
            self._state[index].copy_(self._before[index])

    def learn(self, run: Callable[[], Any]) -> bool:
        """Runs the unmodified work a few times. False if its outputs are no standard to hold others to."""
        found = self._found(run())
        self.note_changes()
        self._expected = [
            self._before[index] if index < len(self._state) and index not in self._changed else one.clone()
            for index, one in enumerate(found)
        ]
        self._spreads = [0.0] * len(found)
        # An output that gets further off with every run does not vary: some memory is not put back.
        rising = set(range(len(found)))
        for count in range(1, _RUNS_TO_SEE_DRIFT + 1):
            deviations = self._deviations(run())
            rising = {index for index in rising if deviations[index] > self._spreads[index]}
            self._spreads = list(map(max, self._spreads, deviations))
            if count >= _RUNS_TO_LEARN and not rising:
                break
        self._may_vary |= any(self._spreads)
        if rising or math.inf in self._spreads:
            return False
        if self._tolerance:
            return all(spread <= self._tolerance for spread in self._spreads)
        # Some may be all rounding noise, as the gradient of an attention key's bias is. But not all of them.
        written = [*self._changed, *range(len(self._state), len(found))]
        return not written or any(self._spreads[index] <= _MOST_SPREAD for index in written)

    def _deviations(self, result: Any) -> list[float]:
        found = self._found(result)
        if len(found) != len(self._expected):
            return [math.inf] * len(self._expected)
        deviations = list(map(deviation, self._expected, found))
        if any(deviations):
            self.note_changes()
        return deviations

    def are_right(self, result: Any) -> bool:
        """After a candidate's run."""
        for apart, spread, one in zip(self._deviations(result), self._spreads, self._expected, strict=True):
            learnt = _SPREADS_ALLOWED * max(spread, _epsilon(one)) if self._may_vary else 0
            if apart > (self._tolerance or learnt):
                return False
        return True


def _epsilon(tensor: Any) -> float:
    return float(torch.finfo(tensor.dtype).eps) if _is_float(tensor.dtype) else 0
