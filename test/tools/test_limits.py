"""Input past a limit of docs/limits.md is refused by that limit, and input just inside it is not."""

import os
import struct
import unittest
import zlib

from programs import ProgramTest

TARGETS = os.environ["CP_TEST_TARGETS"].split(",")
PTX = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 a) {{ {} ret; }}\n"
IR = """target triple = "amdgcn-amd-amdhsa"
@g = addrspace(1) global i8 0
define amdgpu_kernel void @k(ptr addrspace(1) %a) {{
  {}
  store i8 1, ptr addrspace(1) %a
  ret void
}}
"""


def elf_with_one_long_name(machine: int) -> bytes:
    """Each of 60,000 sections is named by the same megabyte, which comes to 60 GB."""
    names = b"x" * (1 << 20) + b"\0"
    header = struct.pack(
        "<16sHHIQQQIHHHHHH", b"\x7fELF\2\1\1", 3, machine, 1, 0, 0, 64 + len(names), 0, 64, 0, 0, 64, 60000, 0
    )
    return header + names + struct.pack("<IIQQQQIIQQ", 0, 3, 0, 0, 64, len(names), 0, 0, 1, 0) * 60000


class Limits(ProgramTest):
    adapter = ""

    def build(self, target: str, contents: str | bytes, options: str = "", status: int = 1) -> str:
        if target not in TARGETS:
            self.skipTest(f"nothing here builds for {target}")
        (self.folder / "input").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return self.cpctl(f"build input --target {target} {options}", status).stderr

    def test_policies(self) -> None:
        def policy(line: str, status: int) -> str:
            (self.folder / "p").write_text(line)
            return self.cpctl("build axpy.cu --target host --policy-file p", status).stderr

        policy(f"{'k' * 16384}:0{'[]' * 64}=stream", 0)
        self.assertIn(
            "p:1: the kernel's name is over the limit of 16384", policy(f"{'k' * 16385}:0=stream", 1)
        )
        self.assertIn("p:1: the operand is over the limit of 64 steps", policy(f"k:0{'[]' * 65}=stream", 1))

    def test_nested_ptx(self) -> None:
        def nested(depth: int) -> str:
            return PTX.format(
                "{" * depth + ".reg .b64 %a; ld.param.u64 %a, [a]; st.u8 [%a], 1;" + "}" * depth
            )

        self.build("sm_90", nested(250), "--policy k:0=stream", status=0)
        self.assertIn(
            "input:4: blocks nest deeper", self.build("sm_90", nested(99999), "--policy k:0=stream")
        )
        self.assertIn("input does not assemble", self.build("sm_90", nested(99999)))

    def test_nested_ir(self) -> None:
        def array(depth: int) -> str:
            return IR.format(
                f"%p = getelementptr {'[1 x ' * depth}i8{']' * depth}, ptr addrspace(1) %a, i64 1"
            )

        def constant(depth: int) -> str:
            address = "getelementptr (i8, ptr addrspace(1) " * depth + "@g" + ", i64 1)" * depth
            return IR.format(f"store i8 1, ptr addrspace(1) {address}")

        for text, inside in [(array, 200), (constant, 64)]:
            self.build("gfx942", text(inside), "--policy k:0=stream", status=0)
            self.assertRegex(
                self.build("gfx942", text(20000), "--policy k:0=stream"), "input: .* nests too deeply"
            )

    def test_a_fatbin_that_claims_too_much(self) -> None:
        entry = struct.pack("<HHIQIIIIQQQQ", 2, 257, 64, 64, 64, 0, 0, 90, 0, 0x8000, 0, 1 << 30) + bytes(64)
        fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entry)) + entry
        self.assertIn("input claims that 64 compressed bytes hold 1073741824", self.build("sm_90", fatbin))

    def test_an_offload_bundle_that_claims_too_much_or_too_little(self) -> None:
        packed = zlib.compress(b"__CLANG_OFFLOAD_BUNDLE__" + bytes(1 << 20))
        for claimed, cause in [(1 << 30, "input claims that"), (100, "input does not decompress")]:
            self.assertIn(
                cause, self.build("gfx942", struct.pack("<4sHHIQ", b"CCOB", 1, 0, claimed, 0) + packed)
            )

    def test_tables_that_overlap(self) -> None:
        for target, machine in [("sm_90", 190), ("pvc", 205)]:
            self.assertIn(
                "its tables overlap past the limit", self.build(target, elf_with_one_long_name(machine))
            )

    def test_a_directive_too_long_to_follow_is_built_but_not_cached(self) -> None:
        (self.folder / "long.cu").write_text(f'# /*{" " * 5000}*/ include "axpy.cu"\n')
        result = self.cpctl("build long.cu --target host", CP_LOG="info")
        self.assertIn("kernel axpy", result.stdout)
        self.assertIn("not cached, because of a very long directive", result.stderr)


if __name__ == "__main__":
    unittest.main()
