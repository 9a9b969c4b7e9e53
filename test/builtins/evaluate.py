"""Runs the table's rows on a device. As a program, it records an NVIDIA GPU's results for the tests."""

import itertools
import math
from pathlib import Path

import libcp
import numpy
import table

RECORDING = Path(__file__).with_name("nvidia.npz")
FLUSHING = "flushing "  # Starts the name of a row that was recorded with --ftz=true.
BLOCK = 64
ONLY_NVRTC = "-DONLY_NVRTC"  # Without this option, libcp gives source that NVRTC rejects to clang.


def key(name):
    """A row's name in the recording, which is an archive and would take a slash for a folder."""
    return name.replace("/", "over")


def real_edges(dtype):
    info = numpy.finfo(dtype)
    below_half = numpy.nextafter(dtype(0.5), dtype(0))
    values = [
        0,
        -0.0,
        math.nan,
        math.inf,
        1.1,
        -3,
        info.smallest_subnormal * 5,
        info.max,
        -math.inf,
        1,
        -1,
        2,
    ]
    values += [
        0.5,
        -info.tiny,
        7.5,
        -0.3,
        -info.max,
        info.tiny,
        -info.smallest_subnormal,
        -0.5,
        1.5,
        2.5,
        -2.5,
    ]
    values += [below_half, 0.75, 1 - info.epsneg, 1 + info.eps, 1e-20, 1e-5, math.pi, 10, -10.25, 88.5, -100]
    values += [127.9, 128, -129, 255.5, 300, -720, 32768, -40000, 65536, 2**23 + 1, 2**31 - 128, 2**31 - 0.5]
    values += [2**31, -(2**31), -(2**31) - 256, 3e9, 2**32 - 256, 2**32, 2**52 + 1, 2**63 - 2**39, 2**63]
    values += [-(2**63), 1e19, 2**64, 1e20, -1e20]
    return numpy.array([dtype(value) for value in values]).view(f"u{info.bits // 8}").tolist()


def integer_edges(bits):
    top = 1 << (bits - 1)
    values = [
        0,
        -1,
        top,
        1,
        0xC8C8C8C8_C8C8C8C8,
        33,
        0x01234567_7F80F654,
        top - 1,
        31,
        32,
        63,
        64,
        -7,
        2,
        256,
    ]
    values += [2**32 + 1, 65, 255, 0x800000, 2**24 + 1, 2**24 + 3, 2**53 + 1, top + 1, top + 2**39 + 1, -150]
    return [value % (1 << bits) for value in values]


def edges(name):
    """The bits of a type's edge values, the most telling first."""
    if name in (table.F, table.D):
        return real_edges(numpy.float32 if name == table.F else numpy.float64)
    if name == "bool":
        return [0, 1]
    return integer_edges(64 if "long" in name else 16 if "short" in name else 8 if "char" in name else 32)


def cases(row):
    """Each combination of edge values. A row with more arguments takes fewer values for each."""
    count = {1: None, 2: 16, 3: 8, 4: 5}[len(row.types)]
    return list(itertools.product(*(edges(name)[:count] for name in row.types)))


PRELUDE = r"""
#if defined(ONLY_NVRTC) && defined(__clang__)
#error NVRTC rejected a row
#endif
typedef unsigned long long Word;
template <class To, class From> __device__ To as(From x) { To to; memcpy(&to, &x, sizeof to); return to; }
template <class T> __device__ Word bits(T x) { Word word = 0; memcpy(&word, &x, sizeof x); return word; }
// 'f', 'i' or 'u', as NumPy names a type's kind, and the type's size.
template <class T> __device__ Word type_of(T) {
  return (T(0.5) == 0.5 ? 'f' : T(-1) < 0 ? 'i' : 'u') << 8 | sizeof(T);
}
template <class T> __device__ Word layout(T) { return sizeof(T) << 8 | alignof(T); }
template <class T> __device__ bool same(T x, T y) { return bits(x) == bits(y); }
__device__ float within(float x, float limit) { return fabsf(x) > limit && !isinf(x) ? 1 : x; }
__device__ float normal(float x) { return fabsf(x) < 1e-30f ? 0 : x; }
"""


def kernel_text(name, row):
    """Each thread takes one case, so the host evaluates a row in vectors wherever it can."""
    arguments = "".join(
        f"  const auto {letter} = as<{kind}>(in[{at} * count + i]);\n"
        for at, (letter, kind) in enumerate(zip("abcd", row.types, strict=False))
    )
    return f"""
extern "C" __global__ void {name}(const Word* in, Word* out, Word* types, Word* scratch, Word count) {{
  const Word i = (Word)blockIdx.x * {BLOCK} + threadIdx.x;
  const Word& first = in[i];
{arguments}  {row.types[0]} s, t, *p = ({row.types[0]}*)&scratch[i];
  int n;
  const auto result = {row.expression};
  out[i] = bits(result);
  types[i] = type_of(result);
}}"""


def evaluate(rows, device, options=()):
    """Maps each row's name to its results, in an array of the expression's own type."""
    source = PRELUDE + "".join(kernel_text(f"row{at}", row) for at, row in enumerate(rows))
    program = libcp.build(source, device, options=["-w", *options])
    results = {}
    for at, row in enumerate(rows):
        given = numpy.array(cases(row), numpy.uint64)
        blocks = -(-len(given) // BLOCK)
        inputs = numpy.resize(given, (blocks * BLOCK, len(row.types))).T.copy()
        out, types, scratch = (program.upload(numpy.zeros_like(inputs[0])) for _ in range(3))
        arguments = (program.upload(inputs), out, types, scratch, numpy.uint64(blocks * BLOCK))
        program.kernel(f"row{at}").launch(blocks, BLOCK, *arguments)
        kind, size = divmod(int(types.download()[0]), 256)
        results[str(row)] = out.download()[: len(given)].astype(f"u{size}").view(f"{chr(kind)}{size}")
    return results


def main():
    device = libcp.devices()[0]
    if device.adapter != "cuda":
        raise SystemExit(f"the recording must come from an NVIDIA GPU, not from {device.name}")
    results = evaluate(table.ROWS, device, [ONLY_NVRTC])
    flushed = evaluate(table.FLUSHING, device, [ONLY_NVRTC, "--ftz=true"])
    results |= {FLUSHING + name: values for name, values in flushed.items()}
    numpy.savez_compressed(RECORDING, **{key(name): values for name, values in results.items()})
    print(f"recorded {len(results)} rows on {device.name}")


if __name__ == "__main__":
    main()
