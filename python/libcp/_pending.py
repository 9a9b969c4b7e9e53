"""Keeps what a launch uses alive until it has ended."""

import atexit

from . import _native

hold = _native.hold
_captured: set[object] = set()


def hold_for_good(kernel: object) -> None:
    """A captured graph may replay the kernel at any time."""
    _captured.add(kernel)


@atexit.register
def synchronize() -> None:
    """Waits for every launch so far, and lets go of their arrays."""
    _native.synchronize()
