"""Copying or pickling an object that holds a handle gives a real copy, or TypeError."""

import copy
import gc
import pickle

import libcp
import numpy
import pytest

COPIES = [copy.copy, copy.deepcopy]


@pytest.fixture(scope="module")
def program():
    return libcp.build('__device__ int v; extern "C" __global__ void k(float* x) { x[threadIdx.x] += 1; }')


@pytest.mark.parametrize("duplicate", COPIES)
def test_a_buffers_copy_has_its_own_memory(program, duplicate):
    first = program.upload(numpy.ones((2, 2), "f4"))
    program.kernel("k").launch(1, 4, first)
    second = duplicate(first)
    program.kernel("k").launch(1, 4, first)
    assert first.download().tolist() == [[3, 3], [3, 3]]
    del first
    gc.collect()
    other = program.upload(numpy.full((2, 2), 7, "f4"))
    assert (second.download().tolist(), other.download().max()) == ([[2, 2], [2, 2]], 7)


@pytest.mark.parametrize("duplicate", [*COPIES, pickle.dumps])
def test_handles_are_not_copied(program, duplicate):
    for holder in (program, program.kernel("k"), program.variable("v"), libcp.c.cp_launch_desc_t()):
        with pytest.raises(TypeError, match="cannot pickle or copy"):
            duplicate(holder)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_no_handle_reaches_another_process(program, protocol):
    for holder in (program.devices[0], program.upload(numpy.ones(1)), program.kernel("k").launch):
        with pytest.raises(TypeError, match="cannot pickle or copy"):
            pickle.dumps([holder], protocol)


def test_plain_values_are_still_copied(program):
    for value in (program.report(), program.operands(), libcp.Search(), libcp.PolicyFile("a", "b")):
        assert pickle.loads(pickle.dumps(value)) == value
    assert [duplicate(program.devices[0]) for duplicate in COPIES] == [program.devices[0]] * 2
