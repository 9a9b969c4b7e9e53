"""Compares each built-in with what an NVIDIA GPU computed: on the host at each x86 level, and on a GPU."""

import os
import re
import subprocess
from pathlib import Path

import evaluate
import numpy
import pytest
import table
from devices import device_of

HEADERS = Path(__file__).parents[2] / "include/cp/cuda"
# Each x86 level, and a feature that tells whether a processor has it.
LEVELS = {"x86-64": "sse2", "x86-64-v2": "sse4_2", "x86-64-v3": "avx2", "x86-64-v4": "avx512vl"}
HOST_ULPS = 2  # The C library's own error, which adds to the GPU's.


def agrees(row, got, wanted):
    """For each case. Any NaN equals any NaN, and a zero's sign allows no error."""
    if wanted.dtype.kind != "f":
        return got == wanted
    # Numbers of one sign are as many ulps apart as their bits are.
    bits = [values.view(f"u{values.itemsize}") for values in (got, wanted)]
    ulps = numpy.maximum(*bits) - numpy.minimum(*bits)
    with numpy.errstate(all="ignore"):
        near = (got != wanted) & (abs(got - wanted) <= row.absolute)
    either_nan = numpy.isnan(got) | numpy.isnan(wanted)
    within = ulps <= (row.ulps + HOST_ULPS if row.ulps else 0)
    return numpy.where(either_nan, numpy.isnan(got) & numpy.isnan(wanted), within | near)


def shown(bits, name):
    if name in (table.F, table.D):
        size = 4 if name == table.F else 8
        return str(numpy.array(bits, f"u{size}").view(f"f{size}"))
    return hex(bits)


def differences(rows, device, options, prefix=""):
    recorded = numpy.load(evaluate.RECORDING)
    results = evaluate.evaluate(rows, device, options)
    for row in rows:
        got, wanted = results[str(row)], recorded[evaluate.key(prefix + str(row))]
        if got.dtype != wanted.dtype:
            yield f"{row} is of type {got.dtype}, not {wanted.dtype}"
            continue
        wrong = numpy.flatnonzero(~agrees(row, got, wanted))
        for at in wrong[:4]:
            arguments = ", ".join(map(shown, evaluate.cases(row)[at], row.types))
            yield f"{row} at {arguments} is {got[at]!s}, not {wanted[at]!s} ({len(wrong)} cases differ)"


def check(device, options=(), rows=table.ROWS):
    found = [
        *differences(rows, device, options),
        *differences(table.FLUSHING, device, [*options, "--ftz=true"], evaluate.FLUSHING),
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("level", LEVELS)
def test_the_host_computes_what_the_gpu_did(level):
    if LEVELS[level] not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor does not run {level}")
    check(device_of("host"), [f"-march={level}"])


def test_unoptimised_code_does_too():
    check(device_of("host"), ["-O0"])


def test_a_gpu_computes_what_was_recorded():
    check(device_of("cuda"), [evaluate.ONLY_NVRTC])


def is_real(row):
    return table.F in row.types or table.D in row.types


def test_a_gpu_does_too_with_libcps_headers():
    # In a whole file, as with nvcc, C++'s own overloads take the calls that mix an int with a real.
    mixed = {*table.mixed_arguments(), *(table.call("pow", real, table.INT) for real, _ in table.REALS)}
    rows = [row for row in table.ROWS if not (row in mixed and table.INT in row.types and is_real(row))]
    check(device_of("cuda"), ["--language=cuda"], rows)


def test_the_table_has_every_built_in():
    command = [
        os.environ.get("CC", "cc"),
        "-E",
        "-xc++",
        "-nostdinc",
        "-w",
        f"-I{HEADERS}",
        "-D__CP_HOST__",
        HEADERS / "cuda_runtime.h",
    ]
    defined = set()
    for part in re.split(r'^# \d+ "', subprocess.check_output(command, text=True), flags=re.MULTILINE):
        # Warp functions and ordered atomics need several threads. They and the add-ons have their own tests.
        if not re.search(r"warp\.h|ordered_atomics\.h|cp_library/", part.partition("\n")[0]):
            defined |= set(re.findall(r"always_inline\)\)[^({;]*?\b(\w+)\(", part))
    assert len(defined) > 300
    used = set(re.findall(r"\w+", " ".join(row.expression for row in table.ROWS)))
    # These are libcp's own, belong to the indices, or have no value that a GPU could confirm.
    without_row = r"__cp_\w+|__[xyz]|uint3|dim3|__syncthreads\w*|__threadfence\w*|__trap|__nanosleep|clock64"
    without_row += r"|make_u?long4_\d+a"  # NVRTC lacks these.
    assert sorted(name for name in defined - used if not re.fullmatch(without_row, name)) == []
