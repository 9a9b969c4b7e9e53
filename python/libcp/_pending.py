"""Keeps what a launch uses alive until it has ended."""

import atexit
import threading
from collections import defaultdict, deque

from . import c

_lock = threading.RLock()
_launches: defaultdict[int, deque[tuple[int, object]]] = defaultdict(deque)
_captured: set[object] = set()


def _retire(wait: bool) -> None:
    with _lock:
        for queue, launches in list(_launches.items()):
            while launches and (wait or c.cpEventIsDone(launches[0][0])):
                event, _used = launches.popleft()
                try:
                    if wait:
                        c.cpEventWait(event)
                finally:
                    c.cpEventRelease(event)
            if not launches:
                _launches.pop(queue, None)


def hold(queue: int, used: object) -> None:
    """Holds `used` until the queue's work so far has ended, and lets go of what earlier launches used."""
    with _lock:
        _launches[queue].append((c.cpEnqueueRecordEvent(queue, 0), used))
        _retire(wait=False)


def hold_for_good(kernel: object) -> None:
    """A captured graph may replay the kernel at any time."""
    _captured.add(kernel)


@atexit.register
def synchronize() -> None:
    """Waits for every launch so far, and lets go of their arrays."""
    _retire(wait=True)
