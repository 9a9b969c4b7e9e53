"""The tuner, <cp/tune.h>."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_bool, c_char_p, c_double, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Any

from . import _libraries, c
from ._built import Built
from ._ffi import Function, Member, Struct, text
from .device import Device
from .policy_file import PolicyFile

_EXHAUSTIVE, _REPEATABLE = 0x1, 0x2
_STATES = ("timed", "duplicate", "wrong")


def _struct(name: str, *members: Member) -> Any:
    kind: Any = type(name, (Struct,), {})
    kind.define(*members)
    return kind


cp_tune_step_t = _struct(
    "cp_tune_step_t", Member("kernel", c_char_p), Member("launch", POINTER(c.cp_launch_desc_t))
)
cp_tune_range_t = _struct("cp_tune_range_t", Member("pointer", c_void_p), Member("size", c_size_t))
cp_tune_trial_t = _struct(
    "cp_tune_trial_t",
    Member("queue", c_void_p),
    Member("program", c_void_p),
    Member("kernels", POINTER(c_void_p)),
    Member("reference", c_bool),
)
_Run = ctypes.CFUNCTYPE(c_uint32, c_void_p, POINTER(cp_tune_trial_t))
cp_tune_desc_t = _struct(
    "cp_tune_desc_t",
    *(Member(name, c_void_p) for name in ("next", "context", "device", "queue")),
    Member("image_count", c_uint32),
    Member("images", POINTER(c_void_p), "image_count"),
    Member("build", POINTER(c.cp_build_desc_t)),
    Member("program", c_void_p),
    Member("step_count", c_uint32),
    Member("steps", POINTER(cp_tune_step_t), "step_count"),
    Member("range_count", c_uint32),
    Member("ranges", POINTER(cp_tune_range_t), "range_count"),
    Member("run", _Run),
    Member("reset", _Run),
    Member("check", c_void_p),
    Member("progress", c_void_p),
    Member("data", c_void_p),
    Member("choice_count", c_uint32),
    Member("choices", POINTER(c_char_p), "choice_count"),
    Member("min_gain", c_double),
    Member("max_seconds", c_double),
    Member("flags", c_uint32),
)
cp_tune_candidate_t = _struct(
    "cp_tune_candidate_t",
    Member("policies", c_char_p),
    Member("state", c_uint32),
    Member("seconds", c_double),
    Member("speedup", c_double),
)
cp_tuning_info_t = _struct(
    "cp_tuning_info_t",
    *(Member(name, c_char_p) for name in ("policies", "policy_file", "table")),
    Member("speedup", c_double),
    Member("seconds", c_double),
    Member("candidate_count", c_uint32),
    Member("candidates", POINTER(cp_tune_candidate_t), "candidate_count"),
)

_TUNING = Member("tuning", c_void_p)
_tune = Function(
    "cpTune", Member("desc", POINTER(cp_tune_desc_t)), _TUNING._replace(out=True), library=_libraries.tuner
)
_get_info = Function(
    "cpTuningGetInfo", _TUNING, Member("info", cp_tuning_info_t, out=True), library=_libraries.tuner
)
_release = Function("cpTuningRelease", _TUNING, library=_libraries.tuner)


@dataclass(frozen=True)
class Search:
    """How to search. The fields are those of cp_tune_desc_t, and zero means the default."""

    choices: Sequence[str] = ()
    min_gain: float = 0
    max_seconds: float = 0
    exhaustive: bool = False
    repeatable: bool = False


@dataclass(frozen=True)
class Candidate:
    policies: list[str]
    state: str  # "timed", "duplicate" or "wrong".
    seconds: float
    speedup: float


@dataclass(frozen=True)
class Tuning:
    """What a search found. `policies` is empty if the default stays."""

    policies: list[str]
    policy_file: PolicyFile
    speedup: float
    seconds: float  # How long the search took.
    candidates: list[Candidate]
    table: str

    def __str__(self) -> str:
        return self.table


def _outcome(handle: int) -> Tuning:
    try:
        info = _get_info(handle)
        candidates = [
            Candidate(text(one.policies).splitlines(), _STATES[one.state], one.seconds, one.speedup)
            for one in info.candidates[: info.candidate_count]
        ]
        lines = text(info.policies).splitlines()
        file = PolicyFile("tuned.policy", text(info.policy_file))
        return Tuning(lines, file, info.speedup, info.seconds, candidates, text(info.table))
    finally:
        _release(handle)


def run_search(
    program: Built,
    device: Device,
    queue: int,
    symbol: str,
    work: c.cp_launch_desc_t | Callable[[int, int], None],
    ranges: Sequence[tuple[int, int]],
    search: Search | None,
) -> Tuning:
    """`work` is a launch, or a function that enqueues it, given a candidate's program and kernel."""
    search = search or Search()
    raised: list[BaseException] = []

    def run(_data: int, trial: Any) -> int:
        # ctypes would print an exception and carry on.
        try:
            if callable(work):
                work(trial[0].program, trial[0].kernels[0])
        except BaseException as error:
            raised.append(error)
            return c.CP_RESULT_ERROR_INTERNAL
        return c.CP_RESULT_SUCCESS

    desc = cp_tune_desc_t(
        context=program.context,
        device=device.handle,
        queue=queue,
        images=program.images,
        build=c.cp_build_desc_t(**program.settings),
        program=program.handle,
        steps=[cp_tune_step_t(kernel=symbol, launch=None if callable(work) else work)],
        ranges=[cp_tune_range_t(pointer=address, size=size) for address, size in ranges],
        run=_Run(run) if callable(work) else None,
        choices=search.choices,
        min_gain=search.min_gain,
        max_seconds=search.max_seconds,
        flags=_EXHAUSTIVE * search.exhaustive | _REPEATABLE * search.repeatable,
    )
    try:
        return _outcome(_tune(desc))
    finally:
        if raised:
            raise raised[0] from None
