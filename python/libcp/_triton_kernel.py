"""A Triton kernel with policies, which stands in for the plain one."""

import hashlib
import importlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import wrapt

from . import _triton_internals as internals
from ._handles import ProcessLocal
from ._triton_code import with_policies
from .errors import InvalidPolicy
from .policy_file import deployed
from .tuning import Tuning

# Inductor compiles a kernel anew, so libcp must be in its launches. Importing it takes seconds, so this
# waits until the program does.
wrapt.register_post_import_hook(
    lambda _module: importlib.import_module("._inductor", __package__),
    "torch._inductor.runtime.triton_heuristics",
)


class Kernel(ProcessLocal):
    """A Triton kernel with policies. `kernel[grid](...)` launches it, and returns Triton's CompiledKernel.

    It is a copy of the given kernel, of the same Triton class, with its attributes and its autotuners'
    choices. `rules` such as "w=stream" are laid over any that it had.
    """

    def __new__(cls, kernel: Any, rules: Sequence[str], tuning: Tuning | None = None) -> "Kernel":
        earlier = internals.plain_function(kernel)[1]
        for rule in rules:
            if re.search(r"[\n\r;\"'\\]", rule):
                raise InvalidPolicy(f"a policy must be one line such as 'w=stream', not {rule!r}")
        every, files = [*earlier, *rules], deployed()
        suffix = hashlib.sha256(repr(files).encode()).hexdigest() if files else ""
        function = internals.innermost(kernel)
        unread = set(function.arg_names) - internals.names_read_by(function)
        unused = [name for name in (rule.partition("=")[0] for rule in every) if name in unread]

        def after_compiling(compiled: Any) -> Any:
            if unused:
                raise InvalidPolicy(f"the policy of {unused[0]} reaches no access: the kernel never uses it")
            return with_policies(compiled, every, files)

        changed: Kernel = internals.intercepted(kernel, every, suffix, after_compiling, cls)
        return changed

    def __init__(self, kernel: Any, rules: Sequence[str], tuning: Tuning | None = None) -> None:
        function, earlier = internals.plain_function(kernel)
        if isinstance(kernel, Kernel):
            kernel = kernel.plain
        elif function is not internals.innermost(kernel):  # Its decorator is under Triton's.
            kernel = internals.rewrapped(kernel, function)
        self.plain: Any = kernel
        self.rules: list[str] = [*earlier, *rules]
        self.tuning = tuning
        self.arg_names: list[str] = function.arg_names

    def __copy__(self) -> "Kernel":
        return Kernel(self, [], self.tuning)

    def __deepcopy__(self, _memo: Any) -> "Kernel":
        return self.__copy__()

    def run(self, *args: Any, **kwargs: Any) -> Any:
        return super().run(*args, **kwargs)  # type: ignore[misc]

    def warmup(self, *args: Any, **kwargs: Any) -> Any:
        return super().warmup(*args, **kwargs)  # type: ignore[misc]

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.run(*args, grid=grid, warmup=False, **kwargs)
