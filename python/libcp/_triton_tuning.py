"""The body of libcp.triton.tune."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch

from . import _triton_internals as internals
from ._mutates import changed_views, items_of, require_covered, views_in
from ._reach import is_tensor
from ._saved import Saved
from ._search import validated
from ._torch_outputs import tensors_in
from ._torch_runs import own_stream
from ._triton_code import Code
from ._triton_kernel import Kernel
from ._triton_trials import Subject, tune_subjects
from .errors import InvalidArgument
from .report import Operand
from .tuning import Search


def _require_direct_writes(code: Code, operands: Sequence[Operand]) -> None:
    arguments = {str(at) for positions in code.positions.values() for at in positions}
    for operand in operands:
        written = operand.stores + operand.atomics > operand.uncertain
        argument = operand.path.removesuffix("+0")  # A descriptor is a struct that begins with its address.
        if written and argument not in arguments and not code.is_scratch(operand.path):
            raise InvalidArgument(
                f"{code.name} writes memory that is none of its tensors (operand {operand.path}), "
                "which trials would corrupt: name its tensors in `mutates`"
            )


def _contents(code: Code, by_name: Mapping[str, Any], root: str, _nested: bool) -> bytes:
    """As require_covered asks for them."""
    for name, positions in code.positions.items():
        if [str(at) for at in positions] == [root] and is_tensor(by_name.get(name)):
            values = by_name[name].detach().cpu().contiguous().flatten()
            return bytes(values.view(torch.uint8).numpy())
    return b""


def tune(
    kernel: Any,
    grid: Any,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    search: Search | None,
    mutates: Any,
    within: Callable[[Any], Any] | None,
) -> Kernel:
    search, items = validated(search), items_of(mutates)
    trial, given = Kernel(kernel, []), tensors_in([args, kwargs])
    for tensor in given:
        if not tensor.is_cuda:
            raise InvalidArgument(f"tuning takes tensors on the GPU, and one is on {tensor.device}")
    named = views_in(items, "`mutates`")
    kept = views_in(given, "an argument") + named
    first: Code = internals.first_configuration(trial, grid, args, kwargs).original
    operands = first.build(None).operands()
    if not named:
        _require_direct_writes(first, operands)
    by_name = dict(zip(trial.arg_names, args, strict=False), **kwargs)
    require_covered(first.name, operands, partial(_contents, first, by_name), kept)

    def launch() -> None:
        trial[grid](*args, **kwargs)

    work = partial(within, trial) if within else launch
    with own_stream(), Saved({"an argument": given, "`mutates`": items, "`within`": within}) as saved:
        compiled = trial[grid](*args, **kwargs)  # This lets Triton's autotuner choose first.
        saved.rewind()
        code: Code = compiled.original
        subject = Subject(code, [f"{code.name}:{rule}" for rule in trial.rules])
        internals.redirect(compiled, subject.function)
        work()
        saved.keep_objects()
        if not subject.blocks:
            raise InvalidArgument(
                f"`within` must launch the kernel that it is given, as {code.name} is launched with these "
                "arguments: with their types, constants and alignment"
            )
        written = [*kept, *changed_views(saved)]
        tuning = tune_subjects([subject], work, saved, written, search, within is not None).tuning
    # The policies were chosen for the configuration that the trial's autotuner picked, which this keeps.
    return Kernel(trial, [line.split(":", 1)[1] for line in tuning.policies], tuning)
