"""Loads, checks and times Triton's kernels, with the tuner's candidates, inside work that PyTorch runs."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from . import _triton_internals as internals
from . import _tune_api as api
from . import c
from ._ffi import text
from ._saved import Saved
from ._search import Found, tune_work
from ._torch_outputs import Outputs, tensor_over
from ._torch_runs import Recorder
from ._triton_code import Code, LaunchRange
from .arrays import View
from .device import Device, devices
from .errors import InvalidArgument, NotFound, PolicyRefused, Unsupported
from .tuning import Search

_SAMPLE_SECONDS, _MOST_RUNS = 200e-6, 16  # Shorter work is repeated, since the device's clock is coarse.
_CYCLES_TO_ENQUEUE_A_RUN, _CYCLES_TO_ENQUEUE_A_COLD_RUN = 100_000, 600_000
_MOST_BUILD_THREADS = 16


def current_device() -> Device:
    ordinal = torch.cuda.current_device()
    for device in devices():
        if device.adapter == "cuda" and c.cpDeviceGetNative(device.handle) == ordinal:
            return device
    raise NotFound(f"CP_ADAPTER does not select cuda:{ordinal}, which is PyTorch's current device")


def _in_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_BUILD_THREADS))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


@dataclass(eq=False)
class Subject:
    """A kernel to tune. The work asks `function` what to launch for it."""

    code: Code
    policies: Sequence[str]  # Its own lines, which candidates are laid over.
    blocks: set[int] = field(default_factory=set)  # The sizes of its launches.
    share: float = 0
    functions: internals.Functions | None = None  # Of the candidate at hand.

    def function(self, blocks: int) -> int | None:
        self.blocks.add(int(blocks))
        return self.functions(blocks) if self.functions else None


@dataclass
class _Binary:
    key: str
    cubin: bytes
    ranges: list[LaunchRange]


def _binary(subject: Subject, rules: str) -> _Binary | None:
    """None if the rules cannot be honoured."""
    code, sizes = subject.code, ""
    # A line with sizes outranks one without. Sizes cost a copy of the kernel, so add them only then.
    if any(line.rstrip().endswith("blocks") for line in subject.policies):
        sizes = f" for {min(subject.blocks)}..{max(subject.blocks)} blocks"
    try:
        lowered = code.lower([*subject.policies, *(f"{code.name}:{r}{sizes}" for r in rules.splitlines())])
    except (PolicyRefused, Unsupported):
        if not rules:
            raise
        return None
    key, path = code.assemble(lowered.ptx)
    return _Binary(key, Path(path).read_bytes(), lowered.ranges)


@dataclass
class _Copy:
    """One load of the work's code."""

    functions: dict[Subject, internals.Functions] = field(default_factory=dict)
    loaded: list[int] = field(default_factory=list)
    graph: Any = None

    def add(self, subject: Subject, binary: _Binary) -> None:
        name, by_symbol = subject.code.name, {}
        for symbol in (name, *(one.symbol for one in binary.ranges)):
            by_symbol[symbol] = internals.load_function(symbol, binary.cubin, subject.code.metadata["shared"])
            self.loaded.append(by_symbol[symbol])
        self.functions[subject] = lambda blocks: by_symbol[
            next((one.symbol for one in binary.ranges if int(blocks) in one.blocks), name)
        ]


class _Trials:
    """The tuner's runner."""

    def __init__(
        self,
        subjects: Sequence[Subject],
        work: Callable[[], Any],
        saved: Saved,
        outputs: Outputs,
        search: Search,
        release_cache: Callable[[], None],
    ) -> None:
        self._subjects, self._work, self._saved = subjects, work, saved
        self._outputs, self._search, self._release_cache = outputs, search, release_cache
        self.recorder = Recorder(work, self._rewind_host)
        self._binaries: dict[tuple[Subject, str], _Binary | None] = {}
        self._tried: dict[Subject, None] = {}  # Their plain code is loaded afresh too.
        self._copies: dict[int, _Copy] = {}
        self._handles = itertools.count(1)
        self._runs = 0  # For each sample; 0 until the unmodified work has run.
        self._ballast: Any = None

    def _rewind_host(self) -> None:
        self._saved.rewind(devices=False)

    def _select(self, copy: _Copy) -> None:
        for subject in self._subjects:
            subject.functions = copy.functions.get(subject)

    def _reset(self, copy: _Copy) -> None:
        if copy.graph is None:
            self._rewind_host()
        self._outputs.put_back()

    def _run(self, copy: _Copy) -> Any:
        return self._work() if copy.graph is None else copy.graph.replay()

    def load(self, codes: Sequence[Any]) -> None:
        all_rules = [
            {subject: text(code.rules[index]) for index, subject in enumerate(self._subjects)}
            for code in codes
        ]
        self._tried |= {subject: None for rules in all_rules for subject in rules if rules[subject]}
        wanted = [[(subject, rules[subject]) for subject in self._tried] for rules in all_rules]
        missing = list({key: None for keys in wanted for key in keys if key not in self._binaries})
        self._binaries.update(zip(missing, _in_threads(lambda key: _binary(*key), missing), strict=True))
        for code, keys in zip(codes, wanted, strict=True):
            binaries = {key[0]: binary for key in keys if (binary := self._binaries[key])}
            if len(binaries) < len(keys):
                code.state = api.CP_CANDIDATE_STATE_REFUSED
                continue
            changed = [one.key for subject, one in binaries.items() if one.key != self._plain_key(subject)]
            code.hash = hash(tuple(changed)) % (1 << 63) | 1
            code.handle = next(self._handles)
            copy = self._copies[code.handle] = _Copy()
            for subject, binary in binaries.items():
                copy.add(subject, binary)
            if not self._prepare(copy, code.check):
                self.unload(code.handle)
                code.state = api.CP_CANDIDATE_STATE_WRONG

    def _plain_key(self, subject: Subject) -> str:
        if (subject, "") not in self._binaries:
            self._binaries[subject, ""] = _binary(subject, "")
        binary = self._binaries[subject, ""]
        return binary.key if binary else ""

    def _prepare(self, copy: _Copy, check: bool) -> bool:
        """Captures the copy's graph. False if its outputs are wrong."""
        self._select(copy)
        self._rewind_host()
        captured = None
        if not self.recorder.obstacle:
            copy.graph, captured = self.recorder.capture()

        def run_once() -> Any:
            self._rewind_host()  # Also the generators, from which a replay takes its random numbers.
            self._outputs.put_back()
            result = self._run(copy)
            return result if copy.graph is None else captured

        if self._runs:
            return not check or self._is_right(run_once())
        if not (self._is_right(run_once()) if self._search.check else self._outputs.learn(run_once)):
            raise InvalidArgument(
                "`check` rejects the unmodified run"
                if self._search.check
                else "two unmodified runs give different outputs. Either written memory is not in "
                "`mutates`, or the results vary and need Search(check=...), or for floats a `tolerance` "
                "that covers them"
            )
        self._runs = 1
        self._runs = max(1, min(int(_SAMPLE_SECONDS / self._sample(copy, cold=False)), _MOST_RUNS))
        return True

    def _is_right(self, result: Any) -> bool:
        if not self._search.check:
            return self._outputs.are_right(result)
        self._outputs.note_changes()
        return bool(self._search.check(result))

    def time(self, handle: int, cold: bool) -> float:
        return self._sample(self._copies[handle], cold)

    def _sample(self, copy: _Copy, cold: bool) -> float:
        self._select(copy)
        self._release_cache()
        # The first run is not timed: it leaves the cache as this candidate does.
        self._reset(copy)
        self._run(copy)
        seconds = self._time_cold(copy) if cold else self._time_warm(copy)
        return max(seconds, 1e-9)

    def _time_warm(self, copy: _Copy) -> float:
        # The sleep is so that the device never waits for Python.
        torch.cuda._sleep(_CYCLES_TO_ENQUEUE_A_RUN * self._runs)
        spans = [(torch.cuda.Event(True), torch.cuda.Event(True)) for _ in range(self._runs)]
        for start, end in spans:
            if not self._search.repeatable:
                self._reset(copy)
            start.record()
            self._run(copy)
            end.record()
        torch.cuda.synchronize()
        return float(sum(start.elapsed_time(end) for start, end in spans)) / 1e3 / self._runs

    def _time_cold(self, copy: _Copy) -> float:
        """One run from a cache of other, clean lines, plus the writing back of the lines that it dirtied.

        Otherwise a policy would seem to gain by leaving write-backs to the next kernel.
        """
        self._release_cache()
        torch.cuda._sleep(_CYCLES_TO_ENQUEUE_A_COLD_RUN)
        events = [torch.cuda.Event(True) for _ in range(4)]
        self._reset(copy)
        self._flush_cache()
        events[0].record()
        self._flush_cache()
        events[1].record()
        self._run(copy)
        events[2].record()
        self._flush_cache()
        events[3].record()
        torch.cuda.synchronize()
        clean_flush, run, dirty_flush = (start.elapsed_time(end) for start, end in itertools.pairwise(events))
        return float(run + max(dirty_flush - clean_flush, 0)) / 1e3

    def _flush_cache(self) -> None:
        """Reads twice as much other data as the cache holds, and not the data that it read last time."""
        if self._ballast is None:
            size = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size
            halves = torch.zeros(2, 2 * size // torch.float32.itemsize, dtype=torch.float32, device="cuda")
            self._ballast = itertools.cycle(halves.unbind())
        next(self._ballast).sum()

    def unload(self, handle: int) -> None:
        copy = self._copies.pop(handle)
        torch.cuda.synchronize()
        self._select(_Copy())
        copy.graph = None
        for function in copy.loaded:
            internals.unload_function(function)

    def close(self) -> None:
        for handle in list(self._copies):  # Those of a load that failed.
            self.unload(handle)
        self.recorder.close()
        self._release_cache()
        del self._outputs, self._ballast  # An exception's traceback may keep this object.


def _by_name(subjects: Sequence[Subject], lines: str) -> str:
    """The tuner's text, with the names of arguments in place of their positions."""
    for code in (subject.code for subject in subjects):
        lines = lines.replace(f'"{code.label}":', f"{code.label}:")
        own = r"\S+" if len(subjects) == 1 else rf"(?<!\S){re.escape(code.label)}:\S+"
        lines = re.sub(own, lambda found, code=code: code.by_name(found[0]), lines)  # type: ignore[misc]
    return lines


def tune_subjects(
    subjects: Sequence[Subject],
    work: Callable[[], Any],
    saved: Saved,
    written: Sequence[View],
    search: Search,
    among_neighbours: bool,
) -> Found:
    """`work` enqueues everything to be timed, and has run before. `written` is the memory it may write."""
    device = current_device()
    programs = _in_threads(lambda subject: subject.code.build(device, subject.policies), subjects)
    kernels = [
        api.cp_tune_kernel_t(
            name=subject.code.label,
            program=program.handle,
            symbol=subject.code.name,
            share=subject.share,
            min_blocks=min(subject.blocks),
            max_blocks=max(subject.blocks),
        )
        for subject, program in zip(subjects, programs, strict=True)
    ]

    def release_cache() -> None:
        """Lines that a candidate kept would speed up or slow down whatever runs next."""
        torch.cuda.synchronize()
        if device.has("l2_window"):
            c.cpContextResetKeptLines(programs[0].context, device.handle)

    state = {view.address: view for view in written if view.size and not view.on_host}
    has_atomics = any(operand.atomics for program in programs for operand in program.operands())
    outputs = Outputs(list(map(tensor_over, state.values())), search.tolerance, has_atomics)
    with contextlib.closing(_Trials(subjects, work, saved, outputs, search, release_cache)) as trials:
        del outputs
        trials.recorder.probe()
        saved.rewind()
        if trials.recorder.obstacle and search.progress:
            search.progress(
                f"It is timed with the host's time, as it fits in no CUDA graph: {trials.recorder.obstacle}"
            )
        return tune_work(
            device, kernels, trials, search, among_neighbours, lambda lines: _by_name(subjects, lines)
        )
