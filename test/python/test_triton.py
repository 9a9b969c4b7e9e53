"""What Triton compiles for sm_90 under policies. A stand-in driver names the target; nothing runs."""

import copy
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import libcp
import libcp.triton
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

HINT = "ld.global.cs"
POINTER = triton.runtime.jit.MockTensor(tl.float32)


class NamedTarget:
    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, _device):
        return 0


triton.runtime.driver.set_active(NamedTarget())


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
        ({"bias": "stream"}, libcp.InvalidPolicy, "bias .* specialised it away"),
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


def test_refuses_another_version():
    script = "import triton; triton.__version__ = '3.5.1'; import libcp.triton"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Unsupported: libcp works with Triton 3.6.x, and this is Triton 3.5.1" in result.stderr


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
