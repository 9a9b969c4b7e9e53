"""Decides whether libcp can work with the installed Triton."""

import functools

import triton
import triton.language as tl

from . import _triton_internals as internals
from ._triton_code import with_policies
from .errors import Unsupported

OLDEST, NEWEST = (3, 6), (3, 9)  # That the tests run with.


def dotted(release: tuple[int, ...]) -> str:
    return ".".join(map(str, release))


def _probe(unused, absent, source, target, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at))


def try_triton() -> None:
    """Gives a small kernel a policy, with no GPU, and raises if anything is not as expected."""
    rules, pointer = ["target=stream"], triton.runtime.jit.MockTensor(tl.float32)
    plain = triton.runtime.JITFunction(_probe)
    kernel = internals.intercepted(plain, rules, "", functools.partial(with_policies, rules=rules, files=[]))
    with internals.compiling_for(90):
        before, after = (one.warmup(7, None, pointer, pointer, 128, grid=(1,)) for one in (plain, kernel))
    reached = {(one.operand, one.kind, one.outcome) for one in after.report.accesses}
    if reached != {("2", "store", "applied")} or after.kernel == before.kernel:
        raise Unsupported(f"the policy of a store was not applied: {after.report}")
    if missing := {"module", "function", "_run", "kernel", "hash"} - vars(before).keys():
        raise Unsupported(f"a compiled kernel has no {', '.join(sorted(missing))}")


@functools.cache
def require_usable() -> None:
    found = internals.release(triton.__version__)
    if found < OLDEST:
        raise Unsupported(
            f"libcp needs Triton {dotted(OLDEST)} or later, and this is Triton {triton.__version__}"
        )
    if found > NEWEST:
        try:
            try_triton()
        except Exception as error:
            raise Unsupported(
                f"libcp is tested up to Triton {dotted(NEWEST)}, and its self-check fails with Triton "
                f"{triton.__version__}: {type(error).__name__}: {error}"
            ) from error
