"""All that libcp uses of what PyTorch keeps private. Importing this puts libcp into Inductor's launches.

Code is replaced when a kernel is launched, so Inductor's caches only ever hold unmodified code.
"""

import contextlib
import copy
import functools
import hashlib
import inspect
import json
import types
import weakref
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import triton
from torch._inductor.runtime import runtime_utils, triton_heuristics

from . import _triton_internals as internals
from ._triton_check import dotted
from ._triton_code import Code, Lowered
from ._triton_internals import Functions
from .errors import Unsupported
from .policy_file import PolicyFile, deployed

OLDEST, NEWEST = (2, 11), (2, 16)  # Whose sources this file follows.
_NO_WRAPPER = "cpp_wrapper and AOTInductor launch kernels where libcp cannot change them"

# Inductor has a "tuner" for each kernel. It holds a "launcher" for each configuration, until it has chosen.
_Tuner = triton_heuristics.CachingAutotuner
_plain_run = _Tuner.run
_plain_save: Any = getattr(_Tuner, "save_gpu_kernel", None)  # The self-check says if it is gone.


def try_torch() -> None:
    """Raises if a name that this file uses is gone. Each kernel's first launch checks the rest."""
    from torch._inductor import cudagraph_trees as trees

    for owner, names in (
        (_Tuner, ["precompile", "autotune_to_one_config", "coordinate_descent_tuning", "_precompile_config"]),
        (runtime_utils, ["triton_cache_dir", "triton_hash_to_path_key"]),
        (trees.CUDAGraphNode, ["check_invariants"]),
        (trees.CUDAGraphTreeManager, ["_run"]),
        (trees.CheckInvariantStatus, ["StaticInputIdxMismatch"]),
    ):
        for name in names:
            getattr(owner, name)
    inspect.signature(_plain_save)
    inspect.signature(_plain_run).bind("tuner", "argument", stream=0, benchmark_run=False)
    inspect.signature(trees.CUDAGraphTreeManager._run).bind("manager", "inputs", "function")


def _self_check_failed(cause: str) -> Unsupported:
    return Unsupported(
        f"libcp is tested up to PyTorch {dotted(NEWEST)}, and its self-check fails with PyTorch "
        f"{torch.__version__}: {cause}"
    )


@functools.cache
def require_usable() -> None:
    found = internals.release(torch.__version__)
    if found < OLDEST:
        raise Unsupported(
            f"libcp needs PyTorch {dotted(OLDEST)} or later, and this is PyTorch {torch.__version__}"
        )
    if found > NEWEST:
        try:
            try_torch()
        except Exception as error:
            raise _self_check_failed(f"{type(error).__name__}: {error}") from error


def _settle(tuner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """The launcher that Inductor chooses, as its own `run` would before it launches."""
    if tuner.triton_interpret or tuner.device_props.type != "cuda":
        raise Unsupported("libcp changes torch.compile's kernels only where Triton compiles them for NVIDIA")
    if not tuner.launchers:
        tuner.precompile()
    if len(tuner.launchers) > 1:
        tuner.autotune_to_one_config(*args, **kwargs)
    for wanted, done, search in (
        ("combo_tuning_groups", "found_by_combo_autotune", "_combo_sequential_autotune"),
        ("coordinate_descent_tuning", "found_by_coordesc", "coordinate_descent_tuning"),
    ):
        if tuner.inductor_meta.get(wanted) and not getattr(tuner.launchers[0].config, done, False):
            tuner.launchers = [getattr(tuner, search)(tuner.launchers[0], *args, **kwargs)]
    if tuner.launchers[0].store_cubin:
        raise Unsupported(_NO_WRAPPER)
    return tuner.launchers[0]


def _code_of(tuner: Any, launcher: Any) -> Code:
    kinds, constants = tuner.triton_meta["signature"], tuner.triton_meta["constants"]
    # Inductor numbers kernels within each graph, so a name alone may stand for several.
    identity = hashlib.sha256(repr([tuner.fn.src, kinds, tuner.size_hints]).encode()).hexdigest()[:8]
    if "bin" in launcher.__globals__:
        return Code.of(launcher.__globals__["bin"], identity)

    # Inductor's static launcher keeps only the key to Triton's files.
    kernel = launcher.__globals__["runner"].__self__
    cache = Path(runtime_utils.triton_cache_dir(tuner.triton_meta["device"] or 0))
    path = cache / launcher.cache_hash / f"{kernel.name[:150]}.ptx"
    if not path.exists():  # Inductor's own cache has the binary, and may outlast Triton's.
        if tuner.fn.fn is None:
            tuner.fn = tuner._reload_kernel().fn
        key = runtime_utils.triton_hash_to_path_key(tuner._precompile_config(launcher.config).kernel.hash)
        path = cache / key / path.name
    try:
        ptx, metadata = path.read_text(), json.loads(path.with_suffix(".json").read_text())
    except FileNotFoundError as error:
        raise Unsupported(f"Triton kept no {error.filename}; unset TRITON_STORE_BINARY_ONLY") from None
    metadata["target"] = triton.backends.compiler.GPUTarget(**metadata["target"])
    signature = {name: kinds.get(name, "constexpr") for name in kernel.arg_names}
    return Code(ptx, metadata, signature, constants, identity)


def _redirected_static(kernel: Any, functions: Functions) -> Callable[..., Any]:
    @functools.cache
    def runner_of(function: int | None) -> Any:
        if function is None:
            return kernel.run
        changed = copy.copy(kernel)  # The copy has no handles, so its end unloads nothing.
        changed.function, changed.device_agnostic = function, False
        return changed.run

    return lambda x, y, z, *rest: runner_of(functions(x * y * z))(x, y, z, *rest)


def _stand_in(tuner: Any, launcher: Any, functions: Functions) -> Callable[..., Any]:
    """What takes the place of `tuner.run`, and asks `functions` what to launch."""
    asked = False

    def ask(blocks: int) -> int | None:
        nonlocal asked
        asked = True
        return functions(blocks)

    scope = dict(launcher.__globals__)
    if "bin" in scope:
        scope["runner"] = internals.redirected(scope["runner"], ask)
    else:
        scope["runner"] = _redirected_static(scope["runner"].__self__, ask)
    changed = types.FunctionType(launcher.__code__, scope)
    # With `_is_static`, Inductor would take the kernel's own CUfunction and launch that directly.
    vars(changed).update(vars(launcher), _is_static=False)
    clone = internals.shallow_copy(tuner, launchers=[changed], _cached_launcher=None, _plugins=[])

    def run(*args: Any, **kwargs: Any) -> Any:
        result = _plain_run(clone, *args, **kwargs)
        if not asked:
            raise _self_check_failed(f"{clone.fn.__name__} ran without its policies")
        return result

    return run


@functools.cache
def _own_rules(source: str, file: str | None) -> list[str] | None:
    """Those of a kernel with libcp's decorator, else None. Its file also has the functions that it calls."""
    own = internals.marks_in(source)
    in_file = internals.marks_in(Path(file).read_text()) if file and Path(file).is_file() else own
    if sum(map(bool, in_file)) > sum(map(bool, own)):
        raise Unsupported(
            f"a function in {file} would lose its policies inside another kernel; call its .plain"
        )
    return own[0] if own else None


class Kernel:
    """One of Inductor's kernels, in the configuration that Inductor chose."""

    def __init__(self, tuner: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        require_usable()
        self.launcher = _settle(tuner, args, kwargs)
        self.code = _code_of(tuner, self.launcher)
        marked = _own_rules(tuner.fn.src, tuner.filename) or []
        self.rules = [f"{self.code.label}:{rule}" for rule in marked]  # From @libcp.triton.policies.

    def with_files(self, files: Sequence[PolicyFile]) -> tuple[Lowered, Functions | None]:
        """The code with its own rules and the files' lines, and what runs it. None if nothing changes."""
        lowered = self.code.lower(self.rules, files)
        return lowered, None if lowered.ptx == self.code.ptx else self.code.functions(lowered)

    @functools.cached_property
    def own_functions(self) -> Functions:
        return self.with_files([])[1] or (lambda _blocks: None)


class Selection:
    """What runs in place of Inductor's code. `functions_of` is asked once for each kernel.

    With `graphs`, Inductor records CUDA graphs for this selection, and replays no others. Without, it
    neither records nor replays.
    """

    def __init__(self, functions_of: Callable[[Kernel], Functions | None], graphs: bool = True) -> None:
        self.functions_of, self.graphs = functions_of, graphs
        self.stand_ins: weakref.WeakKeyDictionary[Kernel, Callable[..., Any] | None] = (
            weakref.WeakKeyDictionary()
        )


_kernels: weakref.WeakKeyDictionary[Any, Kernel] = weakref.WeakKeyDictionary()  # By tuner.
_active: Selection | None = None  # For all threads, since a backward pass runs in one of its own.
_for_decorated = Selection(lambda kernel: kernel.with_files(deployed())[1])  # While none is active.


def _is_decorated(tuner: Any) -> bool:
    source = getattr(tuner.fn, "src", None)  # Triton's interpreter keeps none.
    return source is not None and _own_rules(source, tuner.filename) is not None


def _run(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    if _active is None and not _is_decorated(tuner):
        return _plain_run(tuner, *args, **kwargs)
    selection, kernel = _active or _for_decorated, _kernels.get(tuner)
    if kernel is None or tuner.launchers != [kernel.launcher]:
        arguments = {name: value for name, value in kwargs.items() if name not in ("stream", "benchmark_run")}
        kernel = _kernels[tuner] = Kernel(tuner, args, arguments)
    if kernel not in selection.stand_ins:
        functions = selection.functions_of(kernel)
        selection.stand_ins[kernel] = _stand_in(tuner, kernel.launcher, functions) if functions else None
    stand_in = selection.stand_ins[kernel]
    return stand_in(*args, **kwargs) if stand_in else _plain_run(tuner, *args, **kwargs)


def _save_for_wrapper(tuner: Any, *args: Any, **kwargs: Any) -> Any:
    if _active is not None or _is_decorated(tuner):
        raise Unsupported(_NO_WRAPPER)
    return _plain_save(tuner, *args, **kwargs)


_Tuner.run, _Tuner.save_gpu_kernel = _run, _save_for_wrapper


@functools.cache
def _follow_graphs() -> None:
    """A CUDA graph replays the code that it recorded, so each of Inductor's is tied to its selection."""
    from torch._inductor import cudagraph_trees as trees

    node, manager = trees.CUDAGraphNode, trees.CUDAGraphTreeManager
    plain_record, plain_check, plain_run = node.__init__, node.check_invariants, manager._run

    def record(self: Any, *args: Any, **kwargs: Any) -> None:
        self.libcp_selection = _active
        plain_record(self, *args, **kwargs)

    def check(self: Any, *args: Any, **kwargs: Any) -> Any:
        if self.libcp_selection is _active:
            return plain_check(self, *args, **kwargs)
        # After this answer, Inductor tries the function's other graphs, and then records one more.
        return trees.CheckInvariantStatus.StaticInputIdxMismatch, lambda: "libcp's policies have changed"

    def run(self: Any, inputs: Any, function: Any) -> Any:
        if _active is None or _active.graphs:
            return plain_run(self, inputs, function)
        return self.ids_to_funcs[function].model(inputs)

    node.libcp_selection = None  # Of the graphs that are already recorded.
    node.__init__, node.check_invariants, manager._run = record, check, run


def activate(selection: Selection | None) -> Selection | None:
    """Returns the one that was active."""
    global _active
    if selection is not None:
        if torch._inductor.config.cpp_wrapper:
            raise Unsupported(_NO_WRAPPER)
        _follow_graphs()
    before, _active = _active, selection
    return before


@contextlib.contextmanager
def substituting(choose: Callable[[Kernel, int], int | None]) -> Iterator[None]:
    """For a tuner: each launch asks `choose`, with its number of blocks, for the CUfunction to run.

    None stands for the kernel with only its own rules. Inductor's CUDA graphs are out of use meanwhile.
    """

    def functions_of(kernel: Kernel) -> Functions:
        return lambda blocks: choose(kernel, blocks) or kernel.own_functions(blocks)

    before = activate(Selection(functions_of, graphs=False))
    try:
        yield
    finally:
        activate(before)
