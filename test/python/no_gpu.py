"""A driver for Triton that names sm_90, loads nothing, and notes what would have been launched."""

import types
from typing import NamedTuple

import triton
from triton.backends.compiler import GPUTarget


class Function(NamedTuple):
    symbol: str
    cubin: bytes


class Driver:
    def __init__(self):
        self.arch = 90
        self.loaded = [None]  # A CUfunction is an index into this.
        self.launched = []
        self.utils = types.SimpleNamespace(
            load_binary=lambda symbol, cubin, *_: (None, self.load(symbol, cubin), 32, 0, 1024),
            get_device_properties=lambda _device: {"max_shared_mem": 1 << 17},
        )

    def load(self, symbol, cubin):
        self.loaded.append(Function(symbol, cubin))
        return len(self.loaded) - 1

    def launch(self, function):
        self.launched.append(self.loaded[function])

    def launches_of(self, work):
        before = len(self.launched)
        work()
        return self.launched[before:]

    def launcher_cls(self, _source, _metadata):
        return lambda _x, _y, _z, _stream, function, *_rest: self.launch(function)

    def get_current_target(self):
        return GPUTarget("cuda", self.arch, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, _device):
        return 0

    def get_benchmarker(self):
        return lambda call, quantiles: (call(), [1.0] * len(quantiles))[1]


driver = Driver()
triton.runtime.driver.set_active(driver)
