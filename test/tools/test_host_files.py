"""The device code inside objects, archives, libraries and executables."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BIN, ProgramTest

TARGETS = os.environ["CP_TEST_TARGETS"].split(",")
NVCC = os.environ.get("CP_TEST_NVCC", "")
CLANG = shutil.which("clang-19") or ""
BUNDLER = shutil.which("clang-offload-bundler-19") or ""

# Each file has a static kernel, a static variable and a template's instance that the other has too.
FILE = """
static __device__ int hidden;
static __global__ void twin(int* out) { *out = VALUE + hidden; }
template <class T> __global__ void both(T* out) { *out = 7; }
__global__ void KERNEL(int* out, const int* in) { *out = *in + VALUE; hidden = *in; }
void* KEEP[] = {(void*)twin, (void*)both<int>};
"""
CALLER = "__device__ int helper(int); __global__ void calls(int* out) { *out = helper(20); }\n"
CALLEE = "__device__ int helper(int x) { return 2 * x + 2; }\n"
# What clang needs of HIP's headers.
HIP = """
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, struct ihipStream_t*);
"""
NAMES = {"first", "second", "twin@1", "twin@2", "both<int>", "both<int>@2"}


class HostFiles(ProgramTest):
    """Makes the same files with one compiler. They are in a folder that the class's tests share."""

    adapter = ""
    target = ""
    compiler: tuple[str, ...] = ()
    relocatable = "-dc"
    second_options: tuple[str, ...] = ()
    made = Path()

    @classmethod
    def make(cls, *command: str) -> None:
        result = subprocess.run(command, cwd=cls.made, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    @classmethod
    def compile(cls, source: str, output: str, *options: str) -> None:
        cls.make(*cls.compiler, *options, "-c", source, "-o", output)

    @classmethod
    def setUpClass(cls) -> None:
        cls.made = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        sources = {"caller.cu": CALLER, "callee.cu": CALLEE, "hip.h": HIP, "plain.c": "int plain;\n"}
        for name, value in (("first", 100), ("second", 200)):
            text = FILE.replace("VALUE", str(value)).replace("KERNEL", name)
            sources[f"{name}.cu"] = text.replace("KEEP", f"keep_{name}")
        for name, text in sources.items():
            (cls.made / name).write_text(text)
        cls.compile("first.cu", "first.o")
        cls.compile("second.cu", "second_with_a_long_name.o", *cls.second_options)
        for name in ("caller", "callee"):
            cls.make(*cls.compiler, cls.relocatable, "-c", f"{name}.cu", "-o", f"{name}.o")
        cls.make("cc", "-fPIC", "-c", "plain.c")
        objects = ["first.o", "plain.o", "second_with_a_long_name.o"]
        cls.make("ar", "rcs", "lib.a", *objects)
        cls.make("ar", "rcs", "rdc.a", "caller.o", "callee.o", "first.o")
        cls.make("cc", "-shared", *objects, "-o", "lib.so")

    def setUp(self) -> None:
        super().setUp()
        shutil.copytree(self.made, self.folder, dirs_exist_ok=True)

    def build(self, line: str, status: int = 0) -> dict:
        return json.loads(self.cpctl(f"build --json --target {self.target} {line}", status).stdout)

    def names(self, line: str) -> set[str]:
        return {kernel["name"] for kernel in self.build(line)["targets"][0]["kernels"]}

    def applied(self, line: str) -> set[str]:
        built = self.build(line)["targets"][0]
        names = {kernel["symbol"]: kernel["name"] for kernel in built["kernels"]}
        return {names[entry["kernel"]] for entry in built["report"] if entry["outcome"] == "applied"}

    def check_listing(self) -> None:
        self.assertEqual(self.names("first.o"), {"first", "twin", "both<int>"})
        self.assertEqual(self.names("lib.a -o binary"), NAMES)
        self.assertEqual(self.names("lib.so --emit bundle -o bundle"), NAMES)
        for again in ("first.o second_with_a_long_name.o", "binary", "bundle"):
            self.assertEqual(self.names(again), NAMES)
        self.assertEqual(self.names("rdc.a"), {"calls", "first", "twin", "both<int>"})
        self.assertRegex(self.build("caller.o", 1)["error"], "helper")

    def check_policies(self) -> None:
        self.assertEqual(self.applied("lib.a --policy second:1=stream"), {"second"})
        self.assertEqual(self.applied("lib.so --policy twin@2:0=stream"), {"twin@2"})
        self.assertEqual(self.applied("rdc.a --policy calls:0=stream"), {"calls"})
        self.assertIn("names no kernel", self.build("lib.a --policy third:0=stream", 1)["error"])
        self.assertIn("names no operand", self.build("lib.a --policy second:5=stream", 1)["error"])

    def check_runs(self, adapter: str, options: str = "") -> None:
        def run(line: str, status: int = 0) -> str:
            done = self.cpctl(f"run {line} {options} --arg i32[1] --print 0", status, CP_ADAPTER=adapter)
            return done.stderr if status else done.stdout.removeprefix("0: ").strip()

        self.assertEqual(run("lib.a --kernel twin@1"), "100")
        self.assertEqual(
            run("lib.so --kernel twin@2 --variable hidden@2=i32:5 --variable hidden@1=i32:9"), "205"
        )
        self.assertEqual(run("lib.so --kernel both<int> --policy both:0=stream"), "7")
        self.assertEqual(run("rdc.a --kernel calls"), "42")
        self.assertRegex(run("lib.a --kernel twin", 1), r"(?s)several kernels.*twin@1.*twin@2")


@unittest.skipUnless(NVCC and "sm_90" in TARGETS, "it needs nvcc")
class Nvcc(HostFiles):
    target = "sm_90"
    compiler = (NVCC, "-arch=sm_90", "-Xcompiler", "-fPIC")
    second_options = ("--compress-mode=size", "-Xfatbin", "-compress-all")

    def test_listing(self) -> None:
        self.check_listing()

    def test_policies(self) -> None:
        self.check_policies()

    @unittest.skipUnless(os.environ.get("CP_ADAPTER") == "cuda", "it needs a GPU or the stand-in")
    def test_runs(self) -> None:
        # The stand-in runs only what libcp assembled, and an option makes libcp do that.
        self.check_runs("cuda", "--option=-O3" if "stand-ins" in os.environ.get("CUDA_HOME", "") else "")

    def test_an_executable_has_each_kernel_once(self) -> None:
        (self.made / "main.c").write_text("int main(void) { return 0; }\n")
        self.make(
            NVCC, "-arch=sm_90", "main.c", "caller.o", "callee.o", "first.o", "-o", str(self.folder / "a")
        )
        self.assertEqual(self.names("a"), {"calls", "first", "twin", "both<int>"})
        self.assertEqual(self.applied("a --policy calls:0=stream"), {"calls"})

    def test_bad_files_get_their_name_and_the_cause(self) -> None:
        self.make("ar", "rcsT", str(self.folder / "thin.a"), "first.o")
        self.make("ar", "rcs", str(self.folder / "plain.a"), "plain.o")
        first, library = (self.folder / "first.o").read_bytes(), (self.folder / "lib.a").read_bytes()
        at = first.index(b"\x50\xed\x55\xba")
        files = {
            "short.o": first[: len(first) // 2],
            "short.a": library[:-100],
            "mark.o": first[:at] + b"junk" + first[at + 4 :],
            "size.a": library.replace(first[at : at + 16], first[at : at + 8] + struct.pack("<Q", 2**63)),
            "many.a": b"!<arch>\n" + (b"x/".ljust(48) + b"0".ljust(10) + b"`\n") * 65537,
        }
        for name, contents in files.items():
            (self.folder / name).write_bytes(contents)
        causes = {
            "plain.o": "has no device code",
            "plain.a": "has no device code",
            "thin.a": "is a thin archive",
            "short.o": "is truncated",
            "short.a": "is truncated",
            "mark.o": "is damaged",
            "size.a": r"\(first.o\) is truncated",
            "many.a": "limit of 65536 members",
        }
        for name, cause in causes.items():
            with self.subTest(name):
                failed = self.build(name, 1)
                self.assertEqual(failed["result"], "invalid_image")
                self.assertRegex(failed["error"], f"{name}.*{cause}")
        self.assertRegex(
            self.cpctl("build lib.a --target sm_80", 1).stderr, "nothing that runs on sm_80.*sm_90"
        )
        self.assertIn("for NVIDIA GPUs", self.cpctl("build lib.so --target host", 1).stderr)


@unittest.skipUnless(CLANG and BUNDLER and "gfx942" in TARGETS, "it needs clang and AMD's compiler")
class Hipcc(HostFiles):
    target = "gfx942"
    compiler = (
        CLANG,
        "-x",
        "hip",
        "--offload-arch=gfx942",
        "-O2",
        "-fPIC",
        "-nogpulib",
        "-nogpuinc",
        "-include",
        "hip.h",
    )
    relocatable = "-fgpu-rdc"
    second_options = ("-compress",)

    @classmethod
    def compile(cls, source: str, output: str, *options: str) -> None:
        """Takes hipcc's steps one by one, since clang cannot link a code object without its own lld."""
        cpctl = ("env", "CP_ADAPTER=hip", "CP_CACHE_SIZE=0", str(BIN / "cpctl"))
        cls.make(*cpctl, "build", source, "--target", "gfx942", "-o", "code")
        targets = "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942"
        files = ("-input=/dev/null", "-input=code", "-output=offload")
        cls.make(str(Path(BUNDLER).resolve()), "-type=o", "-bundle-align=4096", targets, *files, *options)
        embed = ("--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", "offload")
        super().compile(source, output, *embed, "-Xclang", f"-cuid={source}")

    def test_listing(self) -> None:
        self.check_listing()

    def test_only_relocatable_code_takes_policies(self) -> None:
        self.assertEqual(self.applied("rdc.a --policy calls:0=stream"), {"calls"})
        self.assertIn("is a binary with no", self.build("lib.a --policy second:1=stream", 3)["error"])


@unittest.skipUnless((BIN / "cpcc").exists(), "it needs cpcc")
class Cpcc(HostFiles):
    target = "host"
    compiler = (str(BIN / "cpcc"), "--target", "host", "-Xcompiler", "-fPIC")

    def test_listing(self) -> None:
        self.check_listing()

    def test_policies(self) -> None:
        self.check_policies()

    def test_runs(self) -> None:
        self.check_runs("host")

    def test_an_executable_has_each_kernel_once(self) -> None:
        (self.made / "main.cpp").write_text("int main() {}\n")
        self.make(
            *self.compiler,
            "-Xlinker",
            "-zmuldefs",
            "main.cpp",
            "caller.o",
            "callee.o",
            "first.o",
            "-o",
            str(self.folder / "a"),
        )
        self.assertEqual(self.names("a"), {"calls", "first", "twin", "both<int>"})


if __name__ == "__main__":
    unittest.main()
