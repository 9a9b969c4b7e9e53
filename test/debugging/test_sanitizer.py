"""AddressSanitizer reports a kernel's access out of bounds, with its line and its thread."""

import os
import re

import pytest
from programs import HERE, build, place, run

MISTAKES = {
    "past_end": ("heap-buffer-overflow", 10),
    "before_start": ("heap-buffer-overflow", 0),
    "freed": ("heap-use-after-free", 0),
    "atomic": ("heap-buffer-overflow", 10),
    "vector": ("heap-buffer-overflow", 2),
    "variable": ("global-buffer-overflow", 10),
    "constant": ("global-buffer-overflow", 10),
    "managed": ("heap-buffer-overflow", 10),
    "shared": ("heap-buffer-overflow", 10),
    "dynamic": ("heap-buffer-overflow", 10),
    "local": ("stack-buffer-overflow", 0),
    "heap": ("heap-buffer-overflow", 10),
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sanitizer"), "faulty.cu", "-fsanitize=address")


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_reported(faulty, mistake):
    kind, thread = MISTAKES[mistake]
    status, said = run(faulty, mistake)
    assert status != 0 and f"AddressSanitizer: {kind}" in said, said
    assert re.search(rf"#0 .*{place('faulty.cu', mistake)}\b", said), said
    assert f"block (0, 0, 0), thread ({thread}, 0, 0)" in said, said


def test_nothing_is_reported_of_a_right_kernel(faulty):
    assert run(faulty, "none") == (0, "cudaSuccess\n")


def test_a_process_without_the_sanitizer_is_told_so():
    launch = ["--kernel", "write", "--arg", "i32[1]", "--option=-fsanitize=address"]
    status, said = run(os.environ["CPCTL"], "run", HERE / "faulty.cu", *launch)
    assert status == 3 and "this process has no AddressSanitizer" in said, said
