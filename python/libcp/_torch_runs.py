"""Runs work of PyTorch's again and again: as CUDA graphs if it fits in one, so that no host time counts."""

import contextlib
import functools
import gc
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

from .errors import InvalidArgument


@functools.cache
def _stream(device: int) -> Any:
    """One for all tunings, since cuBLAS keeps a workspace for every stream that it has seen."""
    return torch.cuda.Stream(device)


@contextlib.contextmanager
def own_stream() -> Iterator[None]:
    """Graphs cannot be captured in the default stream, and autograd remembers the stream of earlier runs.

    At the end, the memory that PyTorch has cached for the stream and its graphs goes back to the device.
    """
    torch.cuda.synchronize()
    try:
        with torch.cuda.stream(_stream(torch.cuda.current_device())):
            yield
    finally:
        torch.cuda.synchronize()
        gc.collect()
        torch.cuda.empty_cache()


class _DoesNotFit(Exception):
    """The work raised while it was captured, and left the capture sound."""


class Recorder:
    """`rewind` undoes what the work does on the host. `obstacle` says why it fits in no graph, if so."""

    def __init__(self, work: Callable[[], Any], rewind: Callable[[], None]) -> None:
        self._work, self._rewind = work, rewind
        self._pool = torch.cuda.graph_pool_handle()
        self._first = None  # The pool ends with its last graph.
        self.obstacle = ""

    def probe(self) -> None:
        """Finds the obstacle. It runs the work once."""
        # A wait inside a capture would leave PyTorch's allocator and generators unusable.
        mode = torch.cuda.get_sync_debug_mode()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                self._work()
            finally:
                torch.cuda.set_sync_debug_mode(mode)
        self._rewind()
        if any("called a synchronizing" in str(warning.message) for warning in caught):
            self.obstacle = "it waits for the GPU"
            return
        try:
            self._first = self.capture()[0]
        except _DoesNotFit as error:
            self.obstacle = str(error).partition("\n")[0]

    def capture(self) -> tuple[Any, Any]:
        """A new graph, and what the work returned. Graphs share memory, so read it right after a replay."""
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(self._pool)
        failure: BaseException | None = None
        try:
            result = self._work()
        except BaseException as error:
            failure = error
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The CUDA Graph is empty")
                graph.capture_end()
        except RuntimeError as error:
            raise InvalidArgument(
                f"the work broke a CUDA graph's capture, as a wait for the device does: {failure or error}"
            ) from failure or error
        self._rewind()
        if isinstance(failure, RuntimeError) and self._first is None:
            raise _DoesNotFit(failure) from failure
        if failure:
            raise failure
        return graph, result

    def close(self) -> None:
        self._first = None
