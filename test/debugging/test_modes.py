"""What the options for debugging must leave as it is, and what they refuse."""

import os
import re

import pytest
from programs import HERE, build, run


@pytest.mark.parametrize("options", ["-g -DFIBERS", "-fsanitize=address -DFIBERS", "-g -O2"])
def test_right_kernels_give_right_results(tmp_path, options):
    trap = "libcp: kernel trap_between_barriers, block (0, 0, 0): it trapped\n"
    assert run(build(tmp_path, "right.cu", *options.split())) == (0, trap + "done\n")


def cpctl_build(source, *options):
    return run(os.environ["CPCTL"], "build", source, "--target", "host", *options)


def test_lines_change_no_instruction():
    def instructions(*options):
        status, said = cpctl_build(HERE / "stepped.cu", "--emit", "asm", *options)
        assert status == 0 and "warning" not in said, said
        return sorted(re.findall(r"^ +[0-9a-f]+:\t(\w+)", said, re.MULTILINE))

    plain = instructions()
    assert len(plain) > 100 and instructions("--option=-g", "--option=-O3") == plain


@pytest.fixture
def kernel(tmp_path):
    source = tmp_path / "k.cu"
    source.write_text(
        "#include <cp/kernel.h>\n"
        "CP_KERNEL void k(int* p) { cp_store<CP_ACCESS_STREAM>(p, cp_load<CP_ACCESS_VOLATILE>(p + 1)); }\n"
    )
    return source


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--option=-g --policy k:p=stream", "policies are for optimised code"),
        ("--option=-fsanitize=address --policy k:p=stream", "policies are for optimised code"),
        ("--option=-fsanitize=thread", "only -fsanitize=address"),
    ],
)
def test_what_cannot_be_honoured_is_refused(kernel, options, cause):
    status, said = cpctl_build(kernel, *options.split())
    assert status == 3 and cause in said, said


def test_policies_in_source_hold_while_debugging(kernel):
    status, said = run(
        os.environ["CPCTL"], "run", kernel, "--option=-g", "--arg", "i32[]:1,2", "--print", "0"
    )
    assert status == 0 and "0: 2 2" in said and "<source>" in said and "warning" not in said, said
