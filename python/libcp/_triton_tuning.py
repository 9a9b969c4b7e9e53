"""The body of libcp.triton.tune."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import triton

from ._mutates import items_of, require_covered, views_in
from ._reach import is_tensor
from ._saved import Saved
from ._triton_code import Code
from ._triton_trials import tensors_in, tune_function
from .errors import InvalidArgument
from .report import Operand
from .triton import Kernel, _innermost, _rewrapped
from .tuning import Search


def _first_code(trial: Kernel, grid: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Code:
    """The code of every autotuner's first configuration. Nothing runs."""
    stack = layer = _rewrapped(trial._kernel, _innermost(trial._kernel))
    while layer is not _innermost(layer):
        if isinstance(layer, triton.runtime.Autotuner):
            layer.configs = layer.configs[:1]
        layer = layer.fn
    code: Code = stack.run(*args, grid=grid, warmup=True, **kwargs).original
    return code


def _require_direct_writes(code: Code, operands: Sequence[Operand]) -> None:
    arguments = {str(at) for positions in code.positions.values() for at in positions}
    for operand in operands:
        written = operand.stores + operand.atomics > operand.uncertain
        if written and operand.path not in arguments and not code.is_scratch(operand.path):
            raise InvalidArgument(
                f"{code.name} writes memory that is none of its tensors (operand {operand.path}), "
                "which trials would corrupt: name its tensors in `mutates`"
            )


def _contents(code: Code, by_name: Mapping[str, Any], root: str, _nested: bool) -> bytes:
    """As require_covered asks for them."""
    for name, positions in code.positions.items():
        if [str(at) for at in positions] == [root] and is_tensor(by_name.get(name)):
            values = by_name[name].detach().cpu().contiguous().flatten()
            return bytes(values.view(sys.modules["torch"].uint8).numpy())
    return b""


def tune(
    kernel: Any, grid: Any, args: Sequence[Any], kwargs: dict[str, Any], search: Search | None, mutates: Any
) -> Kernel:
    trial, given, items = Kernel(kernel, []), tensors_in([args, kwargs]), items_of(mutates)
    for tensor in given:
        if not tensor.is_cuda:
            raise InvalidArgument(f"tuning takes tensors on the GPU, and one is on {tensor.device}")
    named = views_in(items, "`mutates`")
    kept = views_in(given, "an argument") + named
    first = _first_code(trial, grid, args, kwargs)
    operands = first.build(None).operands()
    if not named:
        _require_direct_writes(first, operands)
    by_name = dict(zip(trial.arg_names, args, strict=False), **kwargs)
    require_covered(first.name, operands, partial(_contents, first, by_name), kept)

    with Saved({"an argument": given, "`mutates`": items}) as saved:
        compiled = trial[grid](*args, **kwargs)  # This lets Triton's autotuner choose first.
        saved.rewind()
        code: Code = compiled.original

        def work(function: int) -> None:
            compiled.function = function
            trial[grid](*args, **kwargs)

        tuning = tune_function(code, work, kept, search, [f"{code.name}:{rule}" for rule in trial.rules])
    # The policies were chosen for the configuration that the trial's autotuner picked.
    settled = _rewrapped(trial._kernel, _innermost(trial.plain))
    return Kernel(settled, trial.rules + [line.split(":", 1)[1] for line in tuning.policies], tuning)
