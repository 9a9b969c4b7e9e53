"""cpctl on the host adapter."""

import json
import struct
import subprocess
import unittest

from programs import AXPY, BIN, ProgramTest

LAUNCH = "--block 4 --arg i32[4]:iota --arg i32[4]:10"


class Usage(ProgramTest):
    def test_bad_usage_exits_with_2(self) -> None:
        for line in [
            "",
            "frobnicate",
            "cache",
            "build axpy.cu",
            "build axpy.cu --target host,",
            "build axpy.cu --target host --emit elf",
            "build axpy.cu --target host --variant nameless",
            "build axpy.cu --target host --emit binary --json",
            "run axpy.cu --grid 1,1,1,1",
            "run axpy.cu --block -1",
            f"run axpy.cu {LAUNCH} --print 2",
            f"tune axpy.cu {LAUNCH} --exhaustive --max-seconds 1",
            f"tune axpy.cu {LAUNCH} --no-check --tolerance 0.1",
        ]:
            with self.subTest(line):
                self.assertTrue(self.cpctl(line, 2).stderr)
        self.assertIn("--policy-file", self.cpctl("build --help").stdout)


class Devices(ProgramTest):
    def test_lists_devices_and_adapters(self) -> None:
        report = json.loads(self.cpctl("devices --json", CP_HOST_DEVICES="2").stdout)
        self.assertEqual([device["index"] for device in report["devices"]], [0, 1])
        self.assertTrue(report["devices"][0]["features"]["device_lists"])
        self.assertIn("stream", report["devices"][0]["policies"]["operand"]["stores"])
        self.assertIn("adapter host: ready", self.cpctl("devices").stdout)

    def test_says_why_an_adapter_did_not_load(self) -> None:
        (self.folder / "libcp_adapter_broken.so").write_text("not a library")
        result = self.cpctl("devices", 1, CP_ADAPTER="broken", CP_ADAPTER_PATH=str(self.folder))
        self.assertRegex(result.stdout, r"adapter broken: failed: .*libcp_adapter_broken\.so")

    def test_a_misspelt_adapter_is_an_error(self) -> None:
        self.assertIn("host", json.loads(self.cpctl("devices --json", 1, CP_ADAPTER="hots").stdout)["error"])


class Build(ProgramTest):
    def test_lists_what_a_policy_can_name(self) -> None:
        listing = self.cpctl("build axpy.cu --target host").stdout
        for line in ["kernel axpy", "operand 0 (x)", "operand 1 (y)", "operand @scale"]:
            self.assertIn(line, listing)

    def test_text_goes_to_stdout_and_the_report_to_stderr(self) -> None:
        line = "build --policy axpy:y=store.stream axpy.cu --target host --emit lowered"
        result = self.cpctl(line)
        self.assertIn("store stream applied", result.stderr)
        self.assertIn("store stream applied", self.cpctl(f"{line} -o out.ll").stdout)
        self.assertEqual((self.folder / "out.ll").read_text(), result.stdout)
        self.assertEqual(json.loads(self.cpctl(f"{line} --json").stdout)["output"], result.stdout)

    def test_a_failure_has_its_status_and_leaves_the_output(self) -> None:
        (self.folder / "out").write_text("before")
        for arguments, status, cause in [
            ("axpy.cu --target host --policy axpy:0=bypass_l1", 3, "load bypass_l1 unsupported"),
            ("axpy.cu --target host --policy axpy:7=stream", 1, "axpy:7"),
            ("axpy.cu --target host -Dscale=3", 1, "error"),
            ("axpy.cu --target nonesuch", 1, "nonesuch"),
            ("missing.cu --target host", 1, "missing.cu"),
        ]:
            with self.subTest(arguments):
                result = self.cpctl(f"build {arguments} -o out", status)
                self.assertIn(cause, result.stdout + result.stderr)
                self.assertIn("error", json.loads(self.cpctl(f"build {arguments} --json", status).stdout))
                self.assertEqual((self.folder / "out").read_text(), "before")

    def test_a_failure_after_the_build_leaves_the_output_too(self) -> None:
        (self.folder / "out").write_text("before")
        with open("/dev/full", "w") as full:
            command = [BIN / "cpctl", "build", "axpy.cu", "--target", "host", "--no-cache", "-o", "out"]
            result = subprocess.run(command, cwd=self.folder, stdout=full, stderr=subprocess.PIPE, text=True)
        self.assertEqual((result.returncode, result.stderr), (1, "cpctl: cannot write to standard output\n"))
        self.assertEqual((self.folder / "out").read_text(), "before")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["axpy.cu", "out"])

    def test_the_output_does_not_replace_an_input(self) -> None:
        self.assertIn("would replace", self.cpctl("build axpy.cu --target host -o ./axpy.cu", 2).stderr)
        self.assertEqual((self.folder / "axpy.cu").read_text(), AXPY)

    def test_json_is_valid_for_any_bytes(self) -> None:
        report = json.loads(self.cpctl("build \udcff\x01.cu --target host --json", 1).stdout)
        self.assertIn("\ufffd\x01.cu", report["error"])

    def test_variants_and_unmatched_lines_are_reported(self) -> None:
        (self.folder / "p").write_text("other:0=stream\n")
        variants = "--variant fast=axpy:0=stream --variant fast=axpy:1=stream"
        result = self.cpctl(f"build axpy.cu --target host --policy-file p {variants} --json")
        (target,) = json.loads(result.stdout)["targets"]
        self.assertEqual(
            {(e["variant"], e["operand"]) for e in target["report"]}, {("fast", "0"), ("fast", "1")}
        )
        self.assertEqual(target["unmatched"], ["p:1: other:0=stream"])

    def test_linked_files_run_from_a_binary_and_a_bundle(self) -> None:
        (self.folder / "a.cu").write_text(
            '__device__ int f(); extern "C" __global__ void k(int* p) { *p = f(); }'
        )
        (self.folder / "b.cu").write_text("__device__ int f() { return VALUE; }")
        for emit in ["binary", "bundle"]:
            self.cpctl(f"build a.cu b.cu -DVALUE=9 --target host --emit {emit} -o out")
            self.assertEqual(self.cpctl("run out --arg i32[1] --print 0").stdout, "0: 9\n")


class Run(ProgramTest):
    def test_arguments_variables_and_outputs(self) -> None:
        (self.folder / "x").write_bytes(struct.pack("2i", 5, -6))
        result = self.cpctl(
            "run axpy.cu --grid 2 --arg i32[]:file:x --arg i32[]:1,2 --variable scale=i32:3"
            " --policy axpy:x=stream --print 1 --print @scale --print @scale=u8 --save 1=y --time 3"
        )
        self.assertRegex(
            result.stdout, r"^1: 16 -16\n@scale: 3\n@scale: 3 0 0 0\ntime: median .* of 3 runs\n$"
        )
        self.assertEqual((self.folder / "y").read_bytes(), struct.pack("2i", 16, -16))
        self.assertIn("load stream applied", result.stderr)

    def test_values(self) -> None:
        (self.folder / "k.cu").write_text('extern "C" __global__ void k(void*, double, void*) {}')

        def elements(value: str) -> list[float]:
            result = self.cpctl(f"run k.cu --arg {value} --arg f64:-1.5 --arg null --print 0")
            return [float(word) for word in result.stdout.split()[1:]]

        self.assertEqual(elements("u8[1K]"), [0] * 1024)
        self.assertEqual(elements("f32[2]:0.1"), [0.1, 0.1])
        self.assertEqual(elements("i16[0]:iota"), [])
        self.assertEqual(set(elements("i8[200]:random:-2:1")), {-2, -1, 0})
        self.assertTrue(all(0 <= element < 1 for element in elements("f32[200]:random")))
        for value in ["7", "i33:7", "u8:256", "u8:-1", "f32:", "f32[]", "f32[x]", "f32[2", "i32[3]:1,2"]:
            with self.subTest(value):
                self.assertIn(f"'{value}'", self.cpctl(f"run k.cu --arg {value}", 2).stderr)

    def test_arguments_must_fit_the_kernel(self) -> None:
        self.assertIn("argument", self.cpctl("run axpy.cu --arg i32[1]", 1).stderr)
        self.assertIn("argument", self.cpctl("run axpy.cu --arg i32[1] --arg i32:1", 1).stderr)


class Tune(ProgramTest):
    def test_its_policy_file_is_accepted(self) -> None:
        result = self.cpctl(f"tune axpy.cu {LAUNCH} --choice store.stream -o tuned --json")
        tried = sorted(candidate["policies"] for candidate in json.loads(result.stdout)["candidates"])
        self.assertEqual(tried, [[], ["axpy:1=store.stream"]])
        self.assertIn("Timed alone", json.loads(result.stdout)["verdict"]["text"])
        self.assertIn("screening", result.stderr)
        result = self.cpctl(f"run axpy.cu {LAUNCH} --print 1", CP_POLICY_FILE="tuned")
        self.assertEqual(result.stdout, "1: 10 12 14 16\n")
        self.assertNotIn("passed over", result.stderr)


class Cache(ProgramTest):
    def test_info_and_clear(self) -> None:
        def entries() -> int:
            return int(json.loads(self.cpctl("cache info --json").stdout)["entries"])

        self.cpctl("build axpy.cu --target host --no-cache")
        self.assertEqual(entries(), 0)
        self.cpctl("build axpy.cu --target host")
        self.assertGreater(entries(), 0)
        self.assertIn(str(self.folder), self.cpctl("cache info").stdout)
        self.cpctl("cache clear")
        self.assertEqual(entries(), 0)


if __name__ == "__main__":
    unittest.main()
