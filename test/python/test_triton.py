"""What Triton compiles for sm_90 under policies. A stand-in driver names the target; nothing runs."""

import copy
import pickle
import runpy
import types
from pathlib import Path

import libcp
import libcp.triton
import numpy
import pytest
import triton
import triton.language as tl
from libcp import _triton_check
from no_gpu import driver
from triton.tools.tensor_descriptor import TensorDescriptor

HINT = "ld.global.cs"
POINTER = triton.runtime.jit.MockTensor(tl.float32)


@triton.jit
def add(step, bias, pair, y, unused, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK) * step
    total = tl.load(pair[0] + at) + tl.load(pair[1] + at)
    if bias is not None:
        total += tl.load(bias + at)
    tl.store(y + at, total)


def compiled(kernel, step=1, bias=None):
    return kernel.run(
        step, bias and POINTER, (POINTER, POINTER), POINTER, POINTER, 128, grid=(1,), warmup=True
    )


def reached(kernel):
    return {(one.operand, one.kind, one.outcome) for one in kernel.report.accesses}


def test_names_follow_what_triton_specialises_away():
    kernel = libcp.triton.policies(y="keep")(add)
    assert reached(compiled(kernel)) == {("2", "store", "applied")}
    assert reached(compiled(kernel, step=3, bias=True)) == {("4", "store", "applied")}


def test_a_tuple_takes_a_policy_whole():
    kernel = compiled(libcp.triton.policies(pair="stream")(add))
    assert reached(kernel) == {("0", "load", "applied"), ("1", "load", "applied")}


def test_variants_never_mix():
    variants = [add, *(libcp.triton.policies(pair=flag)(add) for flag in ("stream", "keep", "stream"))]
    plain, stream, keep, again = map(compiled, variants)
    assert len({plain.kernel, stream.kernel, keep.kernel}) == len({plain.hash, stream.hash, keep.hash}) == 3
    assert (stream.hash, stream.kernel) == (again.hash, again.kernel)
    assert HINT in stream.asm["ptx"]
    assert HINT not in keep.asm["ptx"]
    add.device_caches.clear()
    assert compiled(add).kernel == plain.kernel


def test_decorators_stack():
    sized = triton.heuristics({"BLOCK": lambda _: 64})(add)
    kernel = libcp.triton.policies(y="keep")(libcp.triton.policies(pair="stream")(sized))
    result = kernel.run(1, None, (POINTER, POINTER), POINTER, POINTER, grid=(1,), warmup=True)
    assert {operand for operand, _, _ in reached(result)} == {"0", "1", "2"}


@pytest.mark.parametrize(
    ("policy", "error", "cause"),
    [
        ({"z": "stream"}, libcp.InvalidPolicy, "no argument z"),
        ({"step": "stream"}, libcp.InvalidPolicy, "step .* no pointer .* the constant 1"),
        ({"y": "stream\ny=keep"}, libcp.InvalidPolicy, "one line"),
        ({"BLOCK": "stream"}, libcp.InvalidPolicy, "BLOCK .* no pointer"),
        ({"unused": "stream"}, libcp.InvalidPolicy, "reaches no access"),
        ({"y": "straem"}, libcp.InvalidPolicy, "straem"),
        ({"y": "bypass_l2"}, libcp.Unsupported, "bypass_l2"),
    ],
)
def test_refusals(policy, error, cause):
    with pytest.raises(error, match=cause):
        compiled(libcp.triton.policies(**policy)(add))


def test_refuses_what_triton_does_not_compile():
    with pytest.raises(libcp.Unsupported, match="above Triton's"):
        libcp.triton.policies(y="stream")(add.fn)


def test_a_newer_release_is_tried_and_an_older_one_refused(monkeypatch):
    def decide(version):
        monkeypatch.setattr(triton, "__version__", version)
        _triton_check.require_usable.__wrapped__()

    decide("4.0.0+git1234")
    assert triton.runtime.driver.active is driver
    with pytest.raises(libcp.Unsupported, match=r"needs Triton 3\.6 or later, and this is Triton 3\.5\.1"):
        decide("3.5.1")
    # As if a release had dropped one of the pointers that it appends.
    monkeypatch.setattr(libcp._triton_internals, "SCRATCH_POINTERS", 3)
    with pytest.raises(
        libcp.Unsupported, match=r"self-check fails with Triton 3\.10\.0: .* parameters in PTX"
    ):
        decide("3.10.0")


def test_example_compiles():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/triton/scale_rows.py"))
    kernel = example["scale_rows"].warmup(POINTER, POINTER, POINTER, 4096, 1024, grid=(1,))
    assert reached(kernel) == {("0", "load", "applied")}


def test_policy_files_name_arguments():
    """As libcp.torch applies them."""
    code = compiled(libcp.triton.policies()(add)).original
    lines = "version 1\nsm_90 a*: y = keep # y:y=\nsm_80 add:y=stream\nadd:absent=keep\r\nb:y=keep\n"
    lines += "sm_90a add:y=keep"
    lowered = code.lower(files=[libcp.PolicyFile("file", lines)])
    assert reached(lowered) == {("2", "store", "applied")}
    assert code.lines_taken(libcp.PolicyFile("file", lines), lowered.report) == {2, 6}
    assert (
        code.by_name("sm_90 add:2=keep\n1.5x  2=keep 0=stream") == "sm_90 add:y=keep\n1.5x  y=keep 0=stream"
    )
    assert code.lower(files=[libcp.PolicyFile("file", "other:y=keep")]).ptx == code.ptx


def test_cp_policy_file_applies_by_argument_name(tmp_path, monkeypatch):
    (tmp_path / "deployed").write_text("add:y=keep\nother:y=stream\n")
    monkeypatch.setenv("CP_POLICY_FILE", str(tmp_path / "deployed"))
    kernel = compiled(libcp.triton.policies(pair="stream")(add))
    assert {operand for operand, _, _ in reached(kernel)} == {"0", "1", "2"}


def test_a_kernel_is_copied_whole_and_never_pickled():
    kernel = libcp.triton.policies(y="keep")(add)
    for duplicate in (copy.copy, copy.deepcopy):
        assert compiled(duplicate(kernel)).kernel == compiled(kernel).kernel
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(kernel)


@triton.jit
def optional(x, bias, y, HAS_BIAS: tl.constexpr):
    at = tl.arange(0, 128)
    total = tl.load(x + at)
    if HAS_BIAS:
        total += tl.load(bias + at)
    tl.store(y + at, total)


@pytest.mark.parametrize("flags", ["stream", "stream,best_effort"])
def test_an_optional_operand_has_its_policy_where_it_is_used(flags):
    kernel = libcp.triton.policies(bias=flags, x="keep")(optional)
    used = kernel.warmup(POINTER, POINTER, POINTER, True, grid=(1,))
    assert (reached(used), used.report.unmatched) == (
        {("0", "load", "applied"), ("1", "load", "applied")},
        [],
    )
    for bias in (None, POINTER):
        without = kernel.warmup(POINTER, bias, POINTER, False, grid=(1,))
        assert reached(without) == {("0", "load", "applied")}
        assert without.report.unmatched == [f"optional:bias={flags}"]


@triton.jit
def copy_tile(source, target, after):
    target.store([0, 0], source.load([0, 0]))
    tl.store(after, 1.0)


@pytest.mark.parametrize("arch", [80, 90])
def test_descriptors_with_and_without_a_tensor_map(arch, monkeypatch):
    monkeypatch.setattr(driver, "arch", arch)
    base = types.SimpleNamespace(dtype=numpy.dtype("float32"), data_ptr=lambda: 0, element_size=lambda: 4)
    tile = TensorDescriptor(base, [64, 64], [64, 1], [8, 32])
    kernel = libcp.triton.policies(source="stream", after="keep")(copy_tile)
    result = kernel.warmup(tile, tile, POINTER, grid=(1,))
    assert reached(result) == {
        ("0", "load", "applied"),
        (str(*result.original.positions["after"]), "store", "applied"),
    }


@triton.jit
def copy_tile_of_own(a, b, n):
    source = tl.make_tensor_descriptor(a, [n, n], [n, 1], [32, 32])
    target = tl.make_tensor_descriptor(b, [n, n], [n, 1], [32, 32])
    target.store([0, 0], source.load([0, 0]))


def test_a_descriptor_that_the_kernel_makes_is_named_by_its_pointer():
    kernel = libcp.triton.policies(a="stream")(copy_tile_of_own)
    assert reached(kernel.warmup(POINTER, POINTER, 64, grid=(1,))) == {("0", "load", "applied")}


def test_a_share_is_kept():
    (access,) = compiled(libcp.triton.policies(y="keep(40%)")(add)).report.accesses
    assert access.applied == {"keep(40%)"}


def test_a_launch_runs_the_code_for_its_size():
    kernel = libcp.triton.policies(x="stream for 8..15 blocks")(libcp.triton.policies(y="keep")(optional))
    symbols = [
        driver.launches_of(lambda grid=grid: kernel[grid](POINTER, None, POINTER, False))[0].symbol
        for grid in [(7,), (2, 2, 2), (15,), (4, 4)]
    ]
    assert symbols[0] == symbols[3] == "optional" != symbols[1] == symbols[2]
    ptx = kernel.warmup(POINTER, None, POINTER, False, grid=(1,)).asm["ptx"]
    assert {body.split("(")[0] for body in ptx.split(".entry ") if HINT in body} == {symbols[1]}


def test_it_stands_in_for_the_plain_kernel():
    configs = [triton.Config({"HAS_BIAS": flag}) for flag in (True, False)]
    plain = triton.autotune(configs, key=[])(optional)
    above = libcp.triton.policies(x="stream")(plain)
    below = triton.autotune(configs, key=[])(libcp.triton.policies(x="stream")(optional))
    for kernel in (above, below):
        assert HINT in kernel[(1,)](POINTER, POINTER, POINTER).asm["ptx"]
        assert isinstance(kernel, triton.runtime.Autotuner)
        assert isinstance(kernel.fn, triton.runtime.JITFunction)
        assert (kernel.best_config, kernel.configs, len(kernel.cache)) == (configs[0], configs, 1)
        assert kernel.fn.__name__ == kernel.base_fn.__name__ == "optional"
    assert (above.plain, plain.cache) == (plain, {})
    again = libcp.triton.policies(y="keep")(below)
    assert (again.rules, again.cache, again.plain.fn) == (["x=stream", "y=keep"], below.cache, optional)


streaming = libcp.triton.policies(x="stream")(optional)


@triton.jit
def caller(x, y):
    streaming(x, None, y, False)


@pytest.mark.parametrize("flags", ["stream", "stream for 4 blocks"])
def test_triton_compile_keeps_the_policies(flags):
    def from_source(kernel):
        types = {"step": "i32", "pair": ("*fp32", "*fp32"), "y": "*fp32", "unused": "*fp32"}
        constants = {"bias": None, "BLOCK": 128}
        signature = {name: types.get(name, "constexpr") for name in kernel.arg_names}
        return triton.compile(triton.compiler.ASTSource(kernel, signature, constants))

    for _ in ("compiled", "from Triton's cache"):
        changed = from_source(libcp.triton.policies(pair=flags)(add))
        assert reached(changed) == {("1", "load", "applied"), ("2", "load", "applied")}
        (launched,) = driver.launches_of(changed[(4, 1, 1)])
        assert launched.cubin == changed.kernel != from_source(add).kernel
        assert (launched.symbol == "add") == (flags == "stream")
    with pytest.raises(libcp.InvalidPolicy, match="no pointer"):
        from_source(libcp.triton.policies(step=flags)(add))


def test_no_other_kernel_inlines_it():
    with pytest.raises(libcp.Unsupported, match="would lose its policies"):
        caller.warmup(POINTER, POINTER, grid=(1,))


def test_the_assembler_is_the_one_that_the_compiler_used(monkeypatch, tmp_path):
    """As with a warm cache, this process's ptxas is not that of the one that compiled."""
    tools = sorted(
        (
            triton.knobs.NvidiaTool.from_path(str(path))
            for path in Path(triton.__file__).parent.rglob("bin/ptxas*")
        ),
        key=lambda tool: tool.version,
    )
    ptx = compiled(add).asm["ptx"]
    used = triton.backends.nvidia.compiler.get_ptxas(90)
    other = next(tool for tool in tools if tool.version != used.version)
    for name in ("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"):
        monkeypatch.setenv(name, other.path)
    code = libcp._triton_code.Code.of(compiled(add))
    assert code.options == [f"--ptxas={used.path}"]
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    # The start of a cubin's header has the version of its format or of its assembler.
    assert Path(code.assemble(ptx)[1]).read_bytes()[:32] == compiled(add).kernel[:32]
    with pytest.raises(libcp.InvalidArgument, match="a file called ptxas"):
        libcp.build(ptx, libcp.offline_device("sm_90a"), options=["--ptxas=/bin/true"])
    with pytest.raises(libcp.Unsupported, match="--ptxas is for one unit"):
        libcp.build([ptx, "__device__ int v;"], libcp.offline_device("sm_90a"), options=code.options)
