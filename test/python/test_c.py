"""The low level, against the C headers."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import libcp
import pytest
from libcp import _ffi, _libraries, _tune_api, c

INCLUDE = Path(__file__).parents[2] / "include"


def test_layouts_and_constants_are_the_compilers():
    declared = vars(c) | vars(_tune_api)
    facts = [f"{name} == {value}" for name, value in declared.items() if name.startswith("CP_")]
    for name, kind in declared.items():
        if name.startswith("cp_") and issubclass(kind, _ffi.Struct):
            facts.append(f"sizeof({name}) == {ctypes.sizeof(kind)}")
            facts += [f"offsetof({name}, {f}) == {getattr(kind, f).offset}" for f, _ in kind._fields_]
    assert "offsetof(cp_tune_desc_t, next) == 0" in facts
    source = "#include <cp/tune.h>\n" + "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", f"-I{INCLUDE}", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_has_every_function():
    declared = re.findall(r"CP_API cp_result_t (\w+)", (INCLUDE / "cp/cp.h").read_text())
    assert set(declared) == {name for name in vars(c) if re.match("cp[A-Z]", name)}


def test_failures_carry_the_message():
    with pytest.raises(libcp.NotFound) as caught:
        c.cpGetEnumName("cp_result_t", 9999)
    assert str(caught.value) == c.cpGetLastError() != ""
    with pytest.raises(libcp.Error) as caught:
        c.cpQueueWait(0)
    assert caught.value.result == "CP_RESULT_ERROR_INVALID_HANDLE"


@pytest.mark.parametrize(
    "make",
    [
        lambda: c.cp_dim3_t(x=1 << 32),
        lambda: c.cp_dim3_t(x=-1),
        lambda: c.cp_build_desc_t(options="-DN=4"),
        lambda: c.cp_build_desc_t(options=["-DN\0=4"]),
        lambda: c.cp_build_desc_t(options=["-DN=4"], option_count=2),
    ],
)
def test_nothing_is_truncated(make):
    with pytest.raises(libcp.InvalidArgument):
        make()


def test_a_misspelt_field_is_an_error():
    with pytest.raises(TypeError, match="polices"):
        c.cp_build_desc_t(polices=[])


def test_prefers_nvidias_wheels_to_tritons_ptxas(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", ["", str(tmp_path)])
    assert _libraries._cuda_wheels() == []
    for root, file in [("triton/backends/nvidia", "bin/ptxas"), ("nvidia/cu13", "lib/libnvJitLink.so.13")]:
        (tmp_path / root / file).parent.mkdir(parents=True)
        (tmp_path / root / file).touch()
        assert _libraries._cuda_wheels() == [tmp_path / root]
