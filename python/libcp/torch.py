"""Policies for the Triton kernels that torch.compile generates."""

import os
from collections.abc import Callable
from typing import Any

from . import _inductor, _torch_tuning, _triton_check
from ._handles import ProcessLocal
from ._torch_tuning import StepTuning
from ._triton_code import rules_in
from ._triton_internals import Functions
from .policy_file import PolicyFile, deployed, holds, read, require_valid
from .report import Report
from .tuning import Search

__all__ = ["Policies", "StepTuning", "tune"]

_triton_check.require_usable()
_inductor.require_usable()


class Policies(ProcessLocal):
    """A policy file for torch.compile's kernels. It holds within a `with`, or for good after `enable`."""

    def __init__(self, file: str | os.PathLike[str] | PolicyFile) -> None:
        self.file = require_valid(file if isinstance(file, PolicyFile) else read(file))
        # For the kernels that have run: by name, or by label where an earlier one has the name.
        self.reports: dict[str, Report] = {}
        self._labels: dict[str, str] = {}  # Of the first kernel with each name.
        self._files = [self.file, *deployed()]
        # For each kernel, the numbers of its lines, and if one has a range, the sizes at which it has run.
        self._taken: list[tuple[set[int], set[int] | None]] = []
        self._selection = _inductor.Selection(self._functions_of)
        self._outer: list[_inductor.Selection | None] = []

    def enable(self) -> "Policies":
        _inductor.activate(self._selection)
        return self

    def __enter__(self) -> "Policies":
        self._outer.append(_inductor.activate(self._selection))
        return self

    def __exit__(self, *_exception: object) -> None:
        _inductor.activate(self._outer.pop())

    def unmatched(self) -> list[str]:
        """The lines that no kernel has taken so far, or in whose range of sizes none has run."""

        def is_taken(number: int, line: str) -> bool:
            runs = (sizes for numbers, sizes in self._taken if number in numbers)
            return any(sizes is None or any(holds(line, blocks) for blocks in list(sizes)) for sizes in runs)

        return [line for number, line in rules_in(self.file).items() if not is_taken(number, line)]

    def _functions_of(self, kernel: _inductor.Kernel) -> Functions | None:
        code, (lowered, functions) = kernel.code, kernel.with_files(self._files)
        is_first = self._labels.setdefault(code.name, code.label) == code.label
        self.reports[code.name if is_first else code.label] = lowered.report
        sizes: set[int] = set()
        self._taken.append((code.lines_taken(self.file, lowered.report), sizes if lowered.ranges else None))
        if not functions or not lowered.ranges:
            return functions

        def noting_size(blocks: int) -> int | None:
            sizes.add(blocks)
            return functions(blocks)

        return noting_size


def tune(step: Callable[[], Any], mutates: Any = (), search: Search | None = None) -> StepTuning:
    """Tunes the kernels that `step` runs through torch.compile, the largest first, by the whole step's time.

    Whatever `step` leads to through its closure, its globals and their attributes is left as it was, and so
    are the random generators. `mutates` has any other tensors or objects that it changes. The tensors that it
    returns or changes are compared, as `search` says.
    """
    return _torch_tuning.tune(step, mutates, search)
