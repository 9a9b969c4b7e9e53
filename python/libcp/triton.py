"""Policies for @triton.jit kernels, by argument name. Triton's own launcher runs them."""

from collections.abc import Callable
from typing import Any

from . import _triton_check
from . import _triton_internals as internals
from ._triton_kernel import Kernel
from .errors import InvalidPolicy
from .tuning import Search

__all__ = ["Kernel", "policies", "tune"]

_triton_check.require_usable()


def policies(**by_argument: str) -> Callable[[Any], Kernel]:
    """A decorator, as in @libcp.triton.policies(w="stream"). The given kernel stays as it was."""

    def decorate(kernel: Any) -> Kernel:
        function = internals.innermost(kernel)
        for name, flags in by_argument.items():
            if name not in function.arg_names:
                raise InvalidPolicy(
                    f"the kernel has no argument {name}; it has {', '.join(function.arg_names)}"
                )
            if not isinstance(flags, str):
                raise InvalidPolicy(f"the policy of {name} must be one line such as 'stream', not {flags!r}")
        return Kernel(kernel, [f"{name}={flags}" for name, flags in by_argument.items()])

    return decorate


def tune(
    kernel: Any,
    grid: Any,
    /,
    *args: Any,
    search: Search | None = None,
    mutates: Any = (),
    within: Callable[[Any], Any] | None = None,
    **kwargs: Any,
) -> Kernel:
    """The kernel with the fastest policies for the launch `kernel[grid](*args, **kwargs)`.

    The tensors are left as they were. `mutates` has those that the kernel writes through addresses that it
    loads or casts, or any objects that hold them. The result's `tuning` has the ranking and the verdict.

    `within` takes a kernel, and launches it in this way among its real neighbours, such as a whole layer.
    That is then timed. Without it the kernel is timed alone, and must gain from a cold cache too.
    """
    from . import _triton_tuning  # Only tuning needs PyTorch.

    return _triton_tuning.tune(kernel, grid, args, kwargs, search, mutates, within)
