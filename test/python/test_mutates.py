"""What tuning puts back. libcp.torch and libcp.triton use the same code, which needs no PyTorch."""

import collections
import dataclasses
import functools
import importlib
import json
import logging
import random
import sys
import types

import libcp
import numpy
import pytest

QUICK = libcp.Search(choices=["store.keep"])
STEPS = 0
TOTAL = numpy.zeros(2)


@pytest.fixture(scope="module")
def program():
    return libcp.build(
        """struct Job { long count; int* row; };
        __global__ void bump(int** rows) { rows[blockIdx.x][threadIdx.x] += 1; }
        __global__ void bump_job(Job job) { job.row[threadIdx.x] += job.count; }"""
    )


class Holder:
    calls = 0

    def __init__(self, value):
        self.value, self.itself = value, self


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    value: object


def table_of(*rows):
    return numpy.array([row.ctypes.data for row in rows], numpy.uint64)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda a, b: [Holder([a, {"b": b}])],
        lambda a, b: Holder((a, b)),
        lambda a, b: {"a": a, "b": Slotted(b)},
        lambda a, b: {1: a, 2: b}.values(),
        lambda a, b: (row for row in (a, b)),
        lambda a, b: [collections.deque([a]), types.SimpleNamespace(b=b), None],
        lambda a, b: [lambda: a, functools.partial(print, b)],
    ],
)
def test_a_kernel_tunes_with_arrays_inside_objects(program, wrap):
    a, b = numpy.zeros(4, "i4"), numpy.zeros(4, "i4")
    assert program.kernel("bump").tune(2, 4, table_of(a, b), mutates=wrap(a, b), search=QUICK).candidates
    assert not a.any()
    assert not b.any()


def test_what_cannot_be_put_back_is_refused_before_anything_runs(program):
    a, b = numpy.zeros(4, "i4"), numpy.zeros(4, "i4")
    for mutates, cause in [
        ([a], "add that array"),
        ([a, b.ctypes.data], "has a int"),
        ([a, "b"], "has a str"),
        ([a, numpy], "has a module"),
        ([a, Holder(iter([b]))], "iterator"),
        ([Holder(3)], "name its arrays"),
    ]:
        with pytest.raises(libcp.InvalidArgument, match=cause):
            program.kernel("bump").tune(2, 4, table_of(a, b), mutates=mutates, search=QUICK)
    job = numpy.array((1, b.ctypes.data), "i8, u8")[()]
    with pytest.raises(libcp.InvalidArgument, match="add that array"):
        program.kernel("bump_job").tune(1, 4, job, mutates=[a], search=QUICK)
    program.kernel("bump_job").tune(1, 4, job, mutates=[b], search=QUICK)
    assert not a.any()
    assert not b.any()


def count_step():
    global STEPS
    STEPS += 1
    TOTAL[:] += 1


def test_everything_that_a_step_leads_to_is_put_back(program):
    first = numpy.zeros(2)
    cache, slotted = Holder(collections.OrderedDict(a=first, b=[1])), Slotted(1)
    buffer, seen, position = program.upload(numpy.zeros(4, "i4")), {1}, 0
    generators = [
        random.Random(1),
        numpy.random.default_rng(1),
        numpy.random.RandomState(1),
        random,
        numpy.random,
    ]
    logger = logging.getLogger("step")

    def step():
        nonlocal position
        count_step()
        position += 1
        Holder.calls += 1
        cache.value["a"] += 1
        cache.value["a"] = numpy.ones(3)
        cache.value.move_to_end("a")
        cache.value["b"].append(2)
        cache.added = seen.add(2)
        object.__setattr__(slotted, "value", 2)
        program.kernel("bump").launch(1, 4, numpy.array([buffer.address], numpy.uint64))
        logger.setLevel(7)
        return [generator.random() for generator in generators]

    with pytest.raises(KeyboardInterrupt), libcp._saved.Saved({"the step": step}):
        drawn = step()
        raise KeyboardInterrupt
    assert (STEPS, position, Holder.calls, seen, slotted.value) == (0, 0, 0, {1}, 1)
    assert list(cache.value) == ["a", "b"]
    assert cache.value["a"] is first
    assert cache.value["b"] == [1]
    assert not hasattr(cache, "added")
    assert not (first.any() or TOTAL.any() or buffer.download().any())
    assert [generator.random() for generator in generators] == drawn
    assert logger.level == 7  # Other threads share it.


LIBRARY = """
import itertools
IDS, CALLS = itertools.count(), []

class Layer:
    ids = itertools.count()

    def __call__(self):
        CALLS.append(next(IDS) + next(self.ids))
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays a module out in a folder as an installer would, and imports it."""

    def install(folder, how):
        source, site = tmp_path / folder, tmp_path / (folder if how == "recorded" else "site")
        info = site / "layers-1.dist-info"
        info.mkdir(parents=True)
        source.mkdir(parents=True, exist_ok=True)
        (source / "layers.py").write_text(LIBRARY)
        (source / "script.py").write_text(LIBRARY)
        (info / "RECORD").write_text("layers.py,,\n" if how == "recorded" else "")
        origin = {"url": source.as_uri(), "dir_info": {"editable": how == "editable"}}
        (info / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(site)
        monkeypatch.syspath_prepend(source)
        return importlib.import_module("layers")

    yield install
    for name in ("layers", "script"):
        sys.modules.pop(name, None)


def save_and_run(step):
    with libcp._saved.Saved({"the step": step}):
        step()


@pytest.mark.parametrize(
    ("folder", "how"),
    [("target", "recorded"), ("lib/dist-packages", "copied"), ("my checkout", "editable")],
)
def test_an_iterator_of_a_library_is_no_obstacle(install, folder, how):
    layers = install(folder, how)
    layer = layers.Layer()
    layer.weights = numpy.zeros(1)
    save_and_run(lambda: (layer(), layer.weights.fill(1)))
    assert layer.weights[0] == 0
    assert ([] if how == "editable" else [0]) == layers.CALLS  # An editable install may be the user's.
    layer.batches = layers.IDS
    with pytest.raises(libcp.InvalidArgument, match="iterator"):
        save_and_run(layer)


@pytest.mark.parametrize("sign", ["not installed", "beside a library", "the working folder", "the script"])
def test_an_iterator_of_the_users_project_is_refused(install, tmp_path, monkeypatch, sign):
    how = {"not installed": "copied", "beside a library": "recorded"}.get(sign, "editable")
    module = install("project", how)
    if sign == "beside a library":
        module = importlib.import_module("script")
    elif sign == "the working folder":
        monkeypatch.chdir(tmp_path / "project")
    elif sign == "the script":
        monkeypatch.setattr(sys.modules["__main__"], "__file__", str(tmp_path / "project/script.py"))
    with pytest.raises(libcp.InvalidArgument, match="iterator"):
        save_and_run(module.Layer())
    assert not module.CALLS


def test_what_a_first_run_sets_up_lasts_until_the_end():
    state, weights = {}, numpy.zeros(1)

    def step():
        state.setdefault("steps", numpy.zeros(1))[:] += 1
        weights[:] += 1

    with libcp._saved.Saved({"the step": step}) as saved:
        step()
        saved.keep_objects()
        for devices in (True, False):
            step()
            saved.rewind(devices=devices)
            assert (state["steps"][0], weights[0]) == (1, 0)
    assert state == {}
