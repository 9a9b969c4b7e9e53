"""The compiled module, from python/native/."""

from collections.abc import Callable
from typing import Any

from .arrays import View

class Launcher:
    """Launches one kernel on one device. _launcher.py makes one, and describes these parameters."""

    def __init__(
        self,
        context: int,
        device: int,
        ordinal: int,
        kernel: int,
        parameters: list[tuple[int, bool, str]],
        always_waits: bool,
        reaches_host: bool,
        capture_status: int,
        admit: Callable[[int, Any], tuple[View | None, bytes, str, Any]],
        lasting_queue: Callable[[int | None], int],
        owns_stream: Callable[[Any], bool],
        find_torch: Callable[[], tuple[Callable[[], bool], Any] | None],
        /,
    ) -> None: ...
    def launch(
        self,
        owner: object,
        grid: Any,
        block: Any,
        values: tuple[Any, ...],
        shared_bytes: int,
        cluster: Any,
        cooperative: bool,
        /,
    ) -> bool:
        """False, with nothing enqueued, if the launch is not one that it can do."""

def hold(queue: int, used: object, /) -> None:
    """Holds `used` until the queue's work so far has ended, and lets go of what earlier launches used."""

def synchronize() -> None: ...
def describe_dlpack(capsule: object, /) -> tuple[int, int, int, int, int, bool, bool]:
    """The address and size, the element's code, bits and lanes, and whether it is dense and writable."""
