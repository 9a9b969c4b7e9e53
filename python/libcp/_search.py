"""Calls the tuner, which has the search and the proof: for a launch, or for work that Python times."""

import contextlib
import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from . import _tune_api as api
from . import c
from ._built import Built
from ._ffi import text
from .arrays import View
from .device import Device
from .errors import InvalidArgument
from .policy_file import PolicyFile
from .tuning import Candidate, Ratio, Search, Tuning, Verdict

_STATES = ("timed", "duplicate", "wrong", "refused")
_ELEMENTS = {
    "float16": api.CP_TUNE_ELEMENT_F16,
    "bfloat16": api.CP_TUNE_ELEMENT_BF16,
    "float32": api.CP_TUNE_ELEMENT_F32,
    "float64": api.CP_TUNE_ELEMENT_F64,
    "complex64": api.CP_TUNE_ELEMENT_F32,
    "complex128": api.CP_TUNE_ELEMENT_F64,
}
_SECONDS_BETWEEN_LINES = 1


class Found(NamedTuple):
    tuning: Tuning
    search_gains: list[float]  # Of each kernel, over those before it. They are no proof.


class Runner(Protocol):
    """The callbacks of cp_tune_work_t. `load` fills in each cp_tune_code_t."""

    def load(self, codes: Sequence[Any]) -> None: ...
    def time(self, handle: int, cold: bool) -> float: ...
    def unload(self, handle: int) -> None: ...


def validated(search: Search | None) -> Search:
    search = search or Search()
    if not search.tolerance >= 0:
        raise InvalidArgument(f"the tolerance must be 0 or more, not {search.tolerance}")
    if search.tolerance and search.check:
        raise InvalidArgument("`check` judges the outputs, so a tolerance would have no effect")
    return search


def _ratio(ratio: Any) -> Ratio | None:
    return Ratio(ratio.value, ratio.low, ratio.high) if ratio.value else None


def _read(handle: int, rename: Callable[[str], str]) -> Found:
    def lines(value: bytes) -> str:
        return rename(text(value))

    info, proof = api.get_info(handle), api.get_verdict(handle)
    verdict = Verdict(
        lines(proof.text),
        proof.proved,
        proof.among_neighbours,
        _ratio(proof.gain),
        _ratio(proof.control),
        _ratio(proof.cold),
        proof.loads,
        tuple(lines(proof.dropped).splitlines()),
    )
    candidates = [
        Candidate(lines(one.policies).splitlines(), _STATES[one.state], one.seconds, one.speedup)
        for one in info.candidates[: info.candidate_count]
    ]
    policies, file = lines(info.policies).splitlines(), PolicyFile("tuned.policy", lines(info.policy_file))
    tuning = Tuning(policies, file, info.speedup, info.seconds, candidates, lines(info.table), verdict)
    return Found(tuning, [one.speedup for one in proof.kernels[: proof.kernel_count]])


class _Call:
    """One call of the tuner. It carries a callback's exception past C, since ctypes would only print it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._raised: list[BaseException] = []
        self._interrupts: list[Callable[[], object]] = []
        self._last_line = float("-inf")

    def callback(self, kind: Any, function: Callable[..., None], always: bool = False) -> Any:
        """Unless it is `always` to run, it fails after an earlier exception or Ctrl-C."""

        def call(_data: int, *args: Any) -> int:
            try:
                if not always:
                    self._handle_interrupt()
                if always or not self._raised:
                    function(*args)
            except BaseException as error:
                self._raised.append(error)
            return int(c.CP_RESULT_ERROR_INTERNAL if self._raised else c.CP_RESULT_SUCCESS)

        return kind(call)

    def _handle_interrupt(self) -> None:
        if self._interrupts:
            self._interrupts.pop()()

    @contextlib.contextmanager
    def _interrupts_deferred(self) -> Iterator[None]:
        """Python would raise Ctrl-C on entry to a callback, where no `try` can catch it."""
        handler = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(handler):
            yield
            return
        signal.signal(signal.SIGINT, lambda *args: self._interrupts.append(partial(handler, *args)))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
            self._handle_interrupt()

    def _show(self, progress: Any) -> None:
        now, at = time.monotonic(), progress[0]
        if self._search.progress and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._search.progress(f"{text(at.stage)}: {at.done} of {at.total}, so far {at.speedup:.3f}x")

    def settings(self, flags: int = 0) -> dict[str, Any]:
        """The fields that both descriptors have."""
        search = self._search
        flags |= api.CP_TUNE_EXHAUSTIVE * search.exhaustive | api.CP_TUNE_REPEATABLE * search.repeatable
        return {
            "progress": self.callback(api.Progress, self._show),  # Also lets Ctrl-C through.
            "choices": search.choices,
            "min_gain": search.min_gain,
            "max_seconds": search.max_seconds,
            "flags": flags,
        }

    def run(self, function: Callable[[Any], int], desc: Any, rename: Callable[[str], str] = str) -> Found:
        handle = None
        try:
            with self._interrupts_deferred():
                handle = function(desc)
            return _read(handle, rename)
        finally:
            if handle:
                api.release(handle)
            if self._raised:
                error, self._raised = self._raised[0], []
                raise error from error.__cause__


def tune_launch(
    program: Built,
    device: Device,
    queue: int,
    symbol: str,
    launch: c.cp_launch_desc_t,
    written: Sequence[View],
    search: Search | None,
) -> Tuning:
    search = validated(search)
    call, judge = _Call(search), search.check

    def check(_trial: int, right: Any) -> None:
        right[0] = bool(judge and judge(None))

    tolerance = api.cp_tune_tolerance_t(
        type=api.CP_TUNE_EXTENSION_TOLERANCE,
        elements=[_ELEMENTS.get(view.dtype, api.CP_TUNE_ELEMENT_EXACT) for view in written],
        tolerance=search.tolerance,
    )
    desc = api.cp_tune_desc_t(
        next=None if judge else ctypes.addressof(tolerance),
        context=program.context,
        device=device.handle,
        queue=queue,
        images=program.images,
        build=c.cp_build_desc_t(**program.settings),
        program=program.handle,
        steps=[api.cp_tune_step_t(kernel=symbol, launch=launch)],
        ranges=[api.cp_tune_range_t(pointer=view.address, size=view.size) for view in written],
        check=call.callback(api.Check, check) if judge else None,
        **call.settings(),
    )
    return call.run(api.tune, desc).tuning


def tune_work(
    device: Device,
    kernels: Sequence[Any],
    runner: Runner,
    search: Search,
    among_neighbours: bool,
    rename: Callable[[str], str],
) -> Found:
    """`kernels` are cp_tune_kernel_t. `rename` is applied to every text of the outcome.

    Such work is a layer of a model. So where it is timed alone, and is not said to be repeatable, a gain that
    needs its data to be in the cache already does not count.
    """
    call = _Call(search)

    def load(count: int, codes: Any) -> None:
        runner.load([codes[index] for index in range(count)])

    def sample(count: int, handles: Any, cold: bool, seconds: Any) -> None:
        for index in range(count):
            seconds[index] = runner.time(handles[index], cold)

    alone = 0 if search.repeatable else api.CP_TUNE_COLD
    work = api.cp_tune_work_t(
        device=device.handle,
        kernels=kernels,
        load=call.callback(api.Load, load),
        time=call.callback(api.Time, sample),
        unload=call.callback(api.Unload, runner.unload, always=True),
        **call.settings(api.CP_TUNE_AMONG_NEIGHBOURS if among_neighbours else alone),
    )
    return call.run(api.tune_work, work, rename)
