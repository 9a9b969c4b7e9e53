"""The types and functions of <cp/tune.h>."""

from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_double, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

from . import _libraries, c
from ._ffi import Function, Member, Struct

CP_TUNE_EXHAUSTIVE, CP_TUNE_REPEATABLE, CP_TUNE_AMONG_NEIGHBOURS, CP_TUNE_COLD = 0x1, 0x2, 0x4, 0x8
CP_CANDIDATE_STATE_TIMED, CP_CANDIDATE_STATE_WRONG, CP_CANDIDATE_STATE_REFUSED = 0, 2, 3
CP_TUNE_ELEMENT_EXACT, CP_TUNE_ELEMENT_F16, CP_TUNE_ELEMENT_BF16 = 0, 1, 2
CP_TUNE_ELEMENT_F32, CP_TUNE_ELEMENT_F64 = 3, 4
CP_TUNE_EXTENSION_TOLERANCE = 0x10001


def _struct(name: str, *members: Member) -> Any:
    kind: Any = type(name, (Struct,), {})
    kind.define(*members)
    return kind


def _all(kind: Any, names: str) -> list[Member]:
    return [Member(name, kind) for name in names.split()]


def _list(name: str, item: Any, count_name: str) -> list[Member]:
    return [Member(count_name, c_uint32), Member(name, POINTER(item), count_name)]


cp_tune_step_t = _struct(
    "cp_tune_step_t", Member("kernel", c_char_p), Member("launch", POINTER(c.cp_launch_desc_t))
)
cp_tune_range_t = _struct("cp_tune_range_t", Member("pointer", c_void_p), Member("size", c_size_t))
cp_tune_progress_t = _struct(
    "cp_tune_progress_t",
    Member("stage", c_char_p),
    *_all(c_uint32, "done total"),
    Member("speedup", c_double),
)
cp_tune_tolerance_t = _struct(
    "cp_tune_tolerance_t",
    Member("next", c_void_p),
    Member("type", c_uint32),
    Member("elements", POINTER(c_uint32)),
    Member("tolerance", c_double),
)
cp_tune_kernel_t = _struct(
    "cp_tune_kernel_t",
    Member("name", c_char_p),
    Member("program", c_void_p),
    *_all(c_char_p, "symbol found"),
    Member("share", c_double),
    *_all(c_uint64, "min_blocks max_blocks"),
)
cp_tune_code_t = _struct(
    "cp_tune_code_t",
    Member("policies", c_char_p),
    Member("rules", POINTER(c_char_p)),
    Member("check", c_bool),
    Member("handle", c_void_p),
    Member("state", c_uint32),
    Member("hash", c_uint64),
)

Check = CFUNCTYPE(c_uint32, c_void_p, c_void_p, POINTER(c_bool))
Progress = CFUNCTYPE(c_uint32, c_void_p, POINTER(cp_tune_progress_t))
Load = CFUNCTYPE(c_uint32, c_void_p, c_uint32, POINTER(cp_tune_code_t))
Time = CFUNCTYPE(c_uint32, c_void_p, c_uint32, POINTER(c_void_p), c_bool, POINTER(c_double))
Unload = CFUNCTYPE(None, c_void_p, c_void_p)

_SETTINGS = [
    Member("progress", Progress),
    Member("data", c_void_p),
    *_list("choices", c_char_p, "choice_count"),
    *_all(c_double, "min_gain max_seconds"),
    Member("flags", c_uint32),
]
cp_tune_desc_t = _struct(
    "cp_tune_desc_t",
    *_all(c_void_p, "next context device queue"),
    *_list("images", c_void_p, "image_count"),
    Member("build", POINTER(c.cp_build_desc_t)),
    Member("program", c_void_p),
    *_list("steps", cp_tune_step_t, "step_count"),
    *_list("ranges", cp_tune_range_t, "range_count"),
    *_all(c_void_p, "run reset"),
    Member("check", Check),
    *_SETTINGS,
)
cp_tune_work_t = _struct(
    "cp_tune_work_t",
    *_all(c_void_p, "next device"),
    *_list("kernels", cp_tune_kernel_t, "kernel_count"),
    Member("load", Load),
    Member("time", Time),
    Member("unload", Unload),
    *_SETTINGS,
)

cp_tune_candidate_t = _struct(
    "cp_tune_candidate_t",
    Member("policies", c_char_p),
    Member("state", c_uint32),
    *_all(c_double, "seconds speedup"),
)
cp_tuning_info_t = _struct(
    "cp_tuning_info_t",
    *_all(c_char_p, "policies policy_file table"),
    *_all(c_double, "speedup seconds"),
    *_list("candidates", cp_tune_candidate_t, "candidate_count"),
)
cp_tune_ratio_t = _struct("cp_tune_ratio_t", *_all(c_double, "value low high"))
cp_tune_kernel_verdict_t = _struct(
    "cp_tune_kernel_verdict_t",
    *_all(c_char_p, "name rules"),
    Member("searched", c_bool),
    Member("speedup", c_double),
)
cp_tuning_verdict_t = _struct(
    "cp_tuning_verdict_t",
    Member("text", c_char_p),
    *_all(c_bool, "proved among_neighbours"),
    *_all(cp_tune_ratio_t, "gain control cold"),
    Member("loads", c_uint32),
    Member("dropped", c_char_p),
    *_list("kernels", cp_tune_kernel_verdict_t, "kernel_count"),
)


def _function(name: str, *members: Member) -> Function:
    return Function(name, *members, library=_libraries.tuner)


_TUNING, _NEW_TUNING = Member("tuning", c_void_p), Member("tuning", c_void_p, out=True)
tune = _function("cpTune", Member("desc", POINTER(cp_tune_desc_t)), _NEW_TUNING)
tune_work = _function("cpTuneWork", Member("work", POINTER(cp_tune_work_t)), _NEW_TUNING)
get_info = _function("cpTuningGetInfo", _TUNING, Member("info", cp_tuning_info_t, out=True))
get_verdict = _function("cpTuningGetVerdict", _TUNING, Member("verdict", cp_tuning_verdict_t, out=True))
release = _function("cpTuningRelease", _TUNING)
