"""Policies for @triton.jit kernels, by argument name. Triton's own launcher runs them."""

import copy
import hashlib
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import triton

from ._handles import ProcessLocal
from ._mutates import items_of, require_covered, views_in
from ._reach import is_tensor
from ._saved import Saved
from ._triton_code import Code
from .errors import InvalidArgument, InvalidPolicy, Unsupported
from .policy_file import PolicyFile, deployed
from .report import Operand
from .tuning import Search, Tuning


def _innermost(kernel: Any) -> Any:
    """The JITFunction under any autotuners and heuristics."""
    while isinstance(kernel, triton.runtime.Autotuner | triton.runtime.Heuristics):
        kernel = kernel.fn
    if not isinstance(kernel, triton.runtime.JITFunction):
        raise Unsupported(
            f"libcp needs a compiled @triton.jit kernel, not a {type(kernel).__name__}. "
            "Its decorator goes above Triton's, and TRITON_INTERPRET must be off"
        )
    return kernel


def _with_policies(compiled: Any, rules: Sequence[str], files: Sequence[PolicyFile]) -> Any:
    """A copy of a CompiledKernel. Its `report` tells what the policies did, and `original` is its Code."""
    code = Code.of(compiled)
    for rule in rules:
        name = re.split(r"[+\[=]", rule)[0]
        if name in code.positions and not code.positions[name]:
            kind = compiled.src.signature[name]
            why = "Triton specialised it away, as it does None" if kind == "constexpr" else f"it is {kind}"
            raise InvalidPolicy(f"the argument {name} of {code.name} is no pointer in this launch: {why}")
    changed = copy.copy(compiled)
    changed.original = code
    if rules or files:
        lowered = code.lower([f"{code.name}:{rule}" for rule in rules], files)
        changed.hash, path = code.assemble(lowered.ptx)
        changed.kernel, changed.report = Path(path).read_bytes(), lowered.report
        changed.asm = type(compiled.asm)(compiled.asm, ptx=lowered.ptx, cubin=changed.kernel)
        changed.asm.pop("sass", None)
        changed.module = changed.function = changed._run = None
    return changed


def _rewrapped(stack: Any, function: Any) -> Any:
    """A copy of the decorators in `stack`, with the autotuners' choices, around another JITFunction."""
    if stack is _innermost(stack):
        return function
    outer = copy.copy(stack)
    outer.fn = _rewrapped(stack.fn, function)
    if isinstance(stack, triton.runtime.Autotuner):
        outer.cache = dict(stack.cache)
    return outer


def _clone(kernel: Any, rules: Sequence[str]) -> Any:
    """A copy of a JITFunction that applies the rules and CP_POLICY_FILE to whatever it compiles."""
    clone, files = copy.copy(kernel), deployed()

    def create_binder() -> Any:
        binder = clone.create_binder()
        plain = clone.compile
        clone.compile = lambda *args, **kwargs: _with_policies(plain(*args, **kwargs), rules, files)
        return binder

    # The autotuner's disk cache and asynchronous compiles tell kernels apart by this key alone.
    base = type(kernel)
    suffix = hashlib.sha256(repr([*rules, *files]).encode()).hexdigest() if rules or files else ""
    cache_key = property(lambda self: base.cache_key.fget(self) + suffix)
    clone.__class__ = type(base.__name__, (base,), {"cache_key": cache_key})
    clone.device_caches = defaultdict(create_binder)
    clone.pre_run_hooks = list(kernel.pre_run_hooks)
    return clone


class Kernel(ProcessLocal):
    """A Triton kernel with policies. `kernel[grid](...)` launches it, and returns Triton's CompiledKernel.

    It is no JITFunction, so nothing can inline its source and lose the policies.
    """

    def __init__(self, kernel: Any, rules: Sequence[str], tuning: Tuning | None = None) -> None:
        if isinstance(kernel, Kernel):
            kernel, rules = kernel.plain, [*kernel.rules, *rules]
        self.plain: Any = kernel
        self.rules: list[str] = list(rules)  # Such as "w=stream".
        self.tuning = tuning
        self.arg_names = _innermost(kernel).arg_names
        self._kernel = _rewrapped(kernel, _clone(_innermost(kernel), self.rules))

    def __copy__(self) -> "Kernel":
        return Kernel(self.plain, self.rules, self.tuning)

    def __deepcopy__(self, _memo: Any) -> "Kernel":
        return self.__copy__()

    def run(self, *args: Any, **kwargs: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch and torch.compiler.is_compiling():
            # torch.compile would compile the source anew.
            return torch.compiler.disable(self._kernel.run)(*args, **kwargs)
        return self._kernel.run(*args, **kwargs)

    def warmup(self, *args: Any, **kwargs: Any) -> Any:
        return self._kernel.warmup(*args, **kwargs)

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.run(*args, grid=grid, warmup=False, **kwargs)


def policies(**by_argument: str) -> Callable[[Any], Kernel]:
    """A decorator, as in @libcp.triton.policies(w="stream"). The given kernel stays as it was."""

    def decorate(kernel: Any) -> Kernel:
        changed = Kernel(kernel, [f"{name}={flags}" for name, flags in by_argument.items()])
        for name, flags in by_argument.items():
            if name not in changed.arg_names:
                raise InvalidPolicy(
                    f"the kernel has no argument {name}; it has {', '.join(changed.arg_names)}"
                )
            if not isinstance(flags, str) or "\n" in flags:
                raise InvalidPolicy(f"the policy of {name} must be one line such as 'stream', not {flags!r}")
        return changed

    return decorate


def tune(
    kernel: Any,
    grid: Any,
    /,
    *args: Any,
    search: Search | None = None,
    mutates: Any = (),
    **kwargs: Any,
) -> Kernel:
    """The kernel with the fastest policies for the launch `kernel[grid](*args, **kwargs)`.

    The tensors are left as they were. `mutates` has those that the kernel writes through addresses that it
    loads or casts, or any objects that hold them. The result's `tuning` has the ranking.
    """
    from . import _triton_tuning  # Only tuning needs PyTorch.

    return _triton_tuning.tune(kernel, grid, args, kwargs, search, mutates)
