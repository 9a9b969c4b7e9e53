"""Builds a kernel with a policy, sets a variable, and runs it on NumPy arrays on the best device."""

import libcp
import numpy

SOURCE = """
#include <cp/kernel.h>
CP_VARIABLE float bias;
CP_KERNEL void weigh(const CP_GLOBAL float* values, CP_GLOBAL float* sums, float weight) {
  sums[cp_global_id(0)] = values[cp_global_id(0)] * weight + bias;
}
"""

program = libcp.build(SOURCE, policies="weigh:values=stream")
print(program.devices[0], program.report(), sep="\n")
program.variable("bias").write(numpy.float32(1))

values = numpy.arange(4096, dtype=numpy.float32)
sums = numpy.zeros_like(values)
program.kernel("weigh", "float32*, float32*, float32").launch(16, 256, values, sums, 0.5)
if not numpy.array_equal(sums, values * 0.5 + 1):
    raise SystemExit("the result is wrong")
print(f"All {sums.size} results are right.")
