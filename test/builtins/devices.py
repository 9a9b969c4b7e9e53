"""Finds a device, and runs one thread on it."""

import os

import libcp
import numpy
import pytest


def device_of(adapter):
    found = [device for device in libcp.devices() if device.adapter == adapter]
    if not found:
        assert os.environ.get("CP_ADAPTER") != adapter
        pytest.skip(f"there is no {adapter} device")
    return found[0]


def run(program, dtype, count, *arguments):
    out = program.upload(numpy.zeros(count, dtype))
    program.kernel("k").launch(1, 1, out, *arguments)
    return out.download().tolist()


def values_of(expressions, device, preamble="", options=()):
    """Maps each expression to its value, as a double. At run time `n` is 40 and `x` is -2."""
    stores = "".join(f"out[{at}] = {text};\n" for at, text in enumerate(expressions))
    source = f"{preamble}\n__global__ void k(double* out, unsigned n, float x) {{\n{stores}}}"
    program = libcp.build(source, device, options=options)
    values = run(program, numpy.float64, len(expressions), numpy.uint32(40), numpy.float32(-2))
    return dict(zip(expressions, values, strict=True))
