"""Policies for the Triton kernels that torch.compile generates.

They are applied when a kernel is launched, so Inductor's caches only ever hold unmodified code.
"""

import contextlib
import copy
import json
import os
import sys
import types
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
import triton
from torch._inductor.runtime import runtime_utils, triton_heuristics

from ._handles import ProcessLocal
from ._mutates import items_of, view_of_storage, views_in
from ._saved import Saved
from ._triton_code import Code, load_function, require_version, rules_in
from ._triton_trials import tensors_in, tune_function
from .arrays import View
from .errors import InvalidArgument, Unsupported
from .policy_file import PolicyFile, deployed
from .report import Report
from .tuning import Search, Tuning

TORCH_VERSION = "2.11"
require_version("PyTorch", torch.__version__, TORCH_VERSION)

_Autotuner = triton_heuristics.CachingAutotuner
_plain_run = _Autotuner.run
_active: "Policies | None" = None


def _settle(tuner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The launcher that Inductor chooses, as its own `run` would before it launches."""
    if tuner.triton_interpret or tuner.device_props.type != "cuda":
        raise Unsupported("libcp changes torch.compile's kernels only where Triton compiles them for NVIDIA")
    if not tuner.launchers:
        tuner.precompile()
    if len(tuner.launchers) > 1:
        tuner.autotune_to_one_config(*args, **kwargs)
    searched = getattr(tuner.launchers[0].config, "found_by_coordesc", False)
    if tuner.inductor_meta.get("coordinate_descent_tuning") and not searched:
        tuner.launchers = [tuner.coordinate_descent_tuning(tuner.launchers[0], *args, **kwargs)]
    if tuner.launchers[0].store_cubin:
        raise Unsupported("cpp_wrapper and AOTInductor launch kernels where libcp cannot change them")
    return tuner.launchers[0]


def _code_of(tuner: Any, launcher: Any) -> Code:
    if "bin" in launcher.__globals__:
        return Code.of(launcher.__globals__["bin"])
    # Inductor's static launcher keeps only the key to Triton's files.
    kernel = launcher.__globals__["runner"].__self__
    stem = Path(runtime_utils.triton_cache_dir(tuner.triton_meta["device"]), launcher.cache_hash, kernel.name)
    try:
        ptx, metadata = Path(f"{stem}.ptx").read_text(), json.loads(Path(f"{stem}.json").read_text())
    except FileNotFoundError as error:
        raise Unsupported(f"Triton kept no {error.filename}; unset TRITON_STORE_BINARY_ONLY") from None
    metadata["target"] = triton.backends.compiler.GPUTarget(**metadata["target"])
    types_by_name, constants = tuner.triton_meta["signature"], tuner.triton_meta["constants"]
    signature = {n: types_by_name[n] for n in kernel.arg_names if n in types_by_name and n not in constants}
    return Code(ptx, metadata, signature)


def _with_function(tuner: Any, function: int) -> Any:
    """A copy of Inductor's kernel object that launches another CUfunction."""
    (launcher,) = tuner.launchers
    scope: dict[str, Any] = dict(launcher.__globals__, function=function)
    if "bin" not in scope:
        kernel = copy.copy(scope["runner"].__self__)
        kernel.function = function
        scope["runner"] = kernel.run
    changed = types.FunctionType(launcher.__code__, scope)
    vars(changed).update(vars(launcher))
    clone = object.__new__(type(tuner))
    vars(clone).update(vars(tuner), launchers=[changed])
    return clone


class Policies(ProcessLocal):
    """A policy file for torch.compile's kernels. It holds within a `with`, or for good after `enable`."""

    def __init__(self, file: str | os.PathLike[str] | PolicyFile) -> None:
        self.file = file if isinstance(file, PolicyFile) else PolicyFile(str(file), Path(file).read_text())
        self.reports: dict[str, Report] = {}  # By kernel, for those that have run.
        self._deployed = deployed()
        self._taken: set[int] = set()
        self._codes: weakref.WeakKeyDictionary[Any, Code] = weakref.WeakKeyDictionary()
        self._changed: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._outer: list[Policies | None] = []

    def enable(self) -> "Policies":
        _switch(self)
        return self

    def __enter__(self) -> "Policies":
        outer = _active
        _switch(self)
        self._outer.append(outer)
        return self

    def __exit__(self, *_exception: object) -> None:
        global _active
        _active = self._outer.pop()

    def unmatched(self) -> list[str]:
        """The lines that no kernel has taken so far."""
        return [line for number, line in rules_in(self.file).items() if number not in self._taken]

    def _kernel_for(self, tuner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if tuner not in self._changed:
            code = self._codes[tuner] = _code_of(tuner, _settle(tuner, args, kwargs))
            lowered = code.lower(files=[self.file, *self._deployed])
            self.reports[code.name] = lowered.report
            self._taken |= code.lines_taken(self.file, lowered.report)
            changed = None
            if lowered.ptx != code.ptx:
                cubin = Path(code.assemble(lowered.ptx)[1]).read_bytes()
                changed = _with_function(tuner, load_function(code.name, cubin, code.metadata["shared"]))
            self._changed[tuner] = changed
        return self._changed[tuner] or tuner

    @contextlib.contextmanager
    def _trying(self, tuner: Any, function: int) -> Iterator[None]:
        before, self._changed[tuner] = self._changed[tuner], _with_function(tuner, function)
        try:
            with self:
                yield
        finally:
            self._changed[tuner] = before


def _run(tuner: Any, *args: Any, stream: int, benchmark_run: bool = False, **kwargs: Any) -> Any:
    if _active is not None:
        tuner = _active._kernel_for(tuner, args, kwargs)
    return _plain_run(tuner, *args, stream=stream, benchmark_run=benchmark_run, **kwargs)


def _require_no_graphs() -> None:
    trees = sys.modules.get("torch._inductor.cudagraph_trees")
    manager = trees and trees.get_manager(torch.cuda.current_device(), create_if_none_exists=False)
    if manager and any(manager.roots.values()):
        raise Unsupported(
            "torch.compile has recorded CUDA graphs, which would replay their old kernels; "
            "enable policies before the first call, or call torch.compiler.reset()"
        )


def _switch(policies: Policies) -> None:
    global _active
    _require_no_graphs()
    if torch._inductor.config.cpp_wrapper:
        raise Unsupported("with cpp_wrapper, Inductor launches kernels where libcp cannot change them")
    _Autotuner.run = _run
    _active = policies


@dataclass(frozen=True)
class StepTuning:
    policy_file: PolicyFile
    kernels: dict[str, Tuning]  # Each speed-up is the whole step's, over the kernels before it.


def tune(step: Callable[[], Any], mutates: Any = (), search: Search | None = None) -> StepTuning:
    """Tunes each kernel that `step` runs through torch.compile, one after another, by the whole step's time.

    `step` must be deterministic and fit in a CUDA graph. Whatever it leads to through its closure, its
    globals and their attributes is left as it was, and so are the random generators. `mutates` has any other
    tensors or objects that it changes. The tensors that it returns or changes are compared.
    """
    from . import _torch_tuning  # It imports this module.

    return _torch_tuning.tune(step, mutates, search)
