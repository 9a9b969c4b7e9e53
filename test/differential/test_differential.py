"""Shows that the differential test can fail: it rejects undefined kernels, and reports wrong results."""

import numpy
import operations as op
import pytest
import run
from cooperation import Atomic, Barrier, Combine, Shuffle
from draw_expressions import THREAD_X, u32
from expressions import Array, Constant, Coordinate, Element, Variable
from generator import Sample
from kernel import Kernel, source_of
from reference import interpret
from scope import WHOLE_WARP
from statements import Assign, Declare, If, Loop
from target import Target, differing
from values import F32, I32, U32, Undefined

OUT = Array("out", U32, "output", [0] * 64)
SHARED = Array("s", U32, "shared", [None] * 64)
OWN, V = Element(OUT, THREAD_X), Variable(U32, "v")
PUBLISH = Assign(Element(SHARED, THREAD_X), THREAD_X)
LOW_LANES = op.compare(THREAD_X, "<", 16)


def kernel_of(*body, name="k", blocks=1):
    return Kernel(name, (blocks, 1, 1), (64, 1, 1), list(body))


def read_from(distance):
    return Assign(OWN, Element(SHARED, op.plain(THREAD_X, "^", distance)))


@pytest.mark.parametrize(("barrier", "distance"), [(Barrier(), 32), (Barrier(WHOLE_WARP), 1)])
def test_a_barrier_orders_accesses(barrier, distance):
    results = interpret(kernel_of(PUBLISH, barrier, read_from(distance)))
    assert results["out"].tolist() == [thread ^ distance for thread in range(64)]


def test_lanes_meet_from_two_call_sites():
    odd = op.compare(op.plain(THREAD_X, "&", 1), "!=", 0)
    votes = [
        [Combine(OWN, "__ballot_sync", WHOLE_WARP, vote)] for vote in (odd, op.compare(THREAD_X, "<", 4))
    ]
    assert interpret(kernel_of(If(odd, *votes)))["out"].tolist() == [0xAAAAAAAF] * 32 + [0xAAAAAAAA] * 32


def stored(value):
    return [Assign(OWN, op.cast(U32, value))]


@pytest.mark.parametrize(
    ("reason", "body"),
    [
        ("a race", [Assign(Element(OUT, u32(0)), THREAD_X)]),
        ("a race", [PUBLISH, Barrier(), read_from(1), PUBLISH]),
        ("a race", [PUBLISH, Barrier(WHOLE_WARP), read_from(32)]),
        ("a race", [Atomic(name, Element(OUT, u32(0)), THREAD_X) for name in ("atomicAdd", "atomicXor")]),
        ("has no value", [read_from(0)]),
        ("out of bounds", [read_from(64)]),
        ("a deadlock", [If(LOW_LANES, [Barrier()], [Barrier()])]),
        ("a deadlock", [If(LOW_LANES, [Barrier(WHOLE_WARP)]), Barrier()]),
        ("not in its own mask", [Barrier(u32(1))]),
        (
            "has no value",
            [
                Declare(V, u32(0)),
                If(LOW_LANES, [Shuffle(V, "__shfl_down_sync", u32(0xFFFF), V, u32(1), 32), *stored(V)]),
            ],
        ),
        ("does not end", [Loop(LOW_LANES, [], [])]),
        ("division by zero", stored(op.divide(1, "/", THREAD_X))),
        ("overflows", stored(op.divide(Constant(I32, I32.low), "%", -1))),
        ("overflows", stored(op.plain(op.cast(I32, THREAD_X), "+", I32.high))),
        ("overflows", stored(Constant(F32, -1.0))),
        ("a shift by 32", stored(op.shift(THREAD_X, "<<", THREAD_X))),
        ("is rounded", stored(op.floating(Constant(F32, 4097.0), "*", Constant(F32, 4097.0)))),
    ],
)
def test_the_reference_rejects(reason, body):
    with pytest.raises(Undefined, match=reason):
        interpret(kernel_of(*body))


def test_blocks_race_with_each_other():
    with pytest.raises(Undefined, match="a race"):
        interpret(kernel_of(Assign(OWN, Coordinate(U32, "blockIdx.x")), Barrier(), blocks=2))


def test_floats_are_compared_exactly():
    a, b = numpy.float32([[numpy.nan, 0.0, 1, numpy.nan, 2], [-numpy.nan, -0.0, 1.0000001, 1, 2]])
    assert differing(a, b).tolist() == [False, True, True, True, False]


def miscompiled(seed, text):
    """A kernel whose source runs `text`, where the reference sees the number 1."""
    one = op.Operation(U32, f"[&] {{{{ {text}; return 1u; }}}}()", lambda: 1, [])
    kernel = kernel_of(PUBLISH, Assign(OWN, one), Barrier(), name=f"k{seed}")
    return Sample(seed, kernel, interpret(kernel))


def findings_of(batch, *words):
    options = run.parse(["0", *map(str, words)])
    target = Target("host", options.timeout)
    try:
        return run.check_batch(batch, target, options)
    finally:
        target.stop()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("if (threadIdx.x == 9) return 2u", "wrong"),
        ("*(volatile int*)(u64)blockIdx.x = 1", "crash"),
        ("while (*(volatile u32*)out != 7)", "hang"),
        ("__trap()", "launch error"),
        ("no_such_function()", "build error"),
    ],
)
def test_a_failure_is_traced_to_its_seed(text, kind, tmp_path):
    batch = [miscompiled(0, ""), miscompiled(1, text), miscompiled(2, "")]
    (finding,) = findings_of(batch, "--failures", tmp_path, "--timeout", 3 if kind == "hang" else 60)
    assert finding.kind == kind
    assert "run.py 1 --on host" in finding.text
    assert (tmp_path / "1-host.cu").read_text().endswith(source_of([batch[1].kernel]))


def test_reducing_keeps_only_what_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(run, "generate", lambda seed: miscompiled(seed, "return 2u"))
    (finding,) = findings_of([run.generate(0)], "--failures", tmp_path, "--reduce")
    source = (tmp_path / "0-host.cu").read_text()
    assert finding.kind == "wrong"
    assert "return 2u" in source
    assert "__shared__" not in source and "__syncthreads" not in source
