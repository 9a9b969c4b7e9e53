"""Which NVRTC, nvJitLink and ptxas the cuda adapter takes, on the stand-in driver.

`Choice` uses the toolkit that libcp was built with, and made-up parts. `Releases` uses real toolkits of other
versions: scripts/test-stacks installs them, and lists their folders in CP_TEST_CUDA_ROOTS.
"""

import json
import os
import re
import unittest
from pathlib import Path

from programs import BIN, ProgramTest

DRIVER = BIN.parent / "stand-ins" / "cuda"


class ToolkitTest(ProgramTest):
    adapter = "cuda"

    def settings(self, roots, driver):
        return {
            "CUDA_HOME": ":".join(map(str, roots)),
            "LD_LIBRARY_PATH": str(DRIVER),
            "CUDA_STAND_IN_VERSION": str(driver),
        }

    def software(self, *roots, driver=13000):
        """Each line of the first device's software, by its first word."""
        listed = json.loads(self.cpctl("devices --json", **self.settings(roots, driver)).stdout)
        return {line.split()[0]: line for line in listed["devices"][0]["software"].splitlines()}


class Choice(ToolkitTest):
    def with_ptxas(self, version):
        """A toolkit of only a ptxas, which tells its version and assembles nothing."""
        path = self.folder / version / "bin" / "ptxas"
        path.parent.mkdir(parents=True)
        path.write_text(f"#!/bin/sh\necho 'Cuda compilation tools, release {version}, V{version}.1'\n")
        path.chmod(0o755)
        return path.parents[1]

    def test_devices_shows_the_driver_and_each_compiler(self):
        shown = self.cpctl("devices", **self.settings([], 13000)).stdout
        self.assertIn("driver of CUDA 13.0\n", shown)
        for name in ["NVRTC", "nvJitLink", "ptxas"]:
            self.assertRegex(shown, rf"{name} 1\d\.\d+ \(/.*\)\n")
        self.assertRegex(self.cpctl("devices", CP_ADAPTER="host").stdout, r"clang \d+\.\d+\.\d+ \(/.*\)\n")

    def test_versions_outside_the_tested_range_are_marked(self):
        software = self.software(self.with_ptxas("13.99"), driver=14010)
        self.assertEqual(software["driver"], "driver of CUDA 14.1: outside the tested 13.0")
        self.assertRegex(software["ptxas"], r"^ptxas 13\.99 .*: outside the tested 12\.1 to 13\.")

    def test_a_ptxas_that_is_older_than_nvrtc_is_passed_over(self):
        old = self.with_ptxas("12.0")
        self.assertNotIn(str(old), self.software(old)["ptxas"])
        self.cpctl("build axpy.cu --target sm_90", CUDA_HOME=str(old))

    def test_a_ptxas_that_is_too_new_for_the_driver_is_passed_over(self):
        new = self.with_ptxas("19.0")
        self.assertNotIn(str(new), self.software(new)["ptxas"])
        self.assertIn(str(new), self.software(new, driver=19000)["ptxas"])

    def test_files_that_only_have_the_names_of_parts_are_passed_over(self):
        for name in ["bin/ptxas", "lib/libnvJitLink.so.13", "lib/libnvrtc.so.13"]:
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text("")
        self.assertEqual(self.software(self.folder), self.software())

    def test_a_cached_build_is_not_taken_for_another_assembler(self):
        real = re.search(r"\((/.*)\)", self.software()["ptxas"])[1]
        home = self.folder / "toolkit"
        runs = self.folder / "runs"
        runs.write_text("")

        def install(name):
            (home / "bin").mkdir(parents=True, exist_ok=True)
            note = f'[ "$1" = --version ] || echo {name} >> {runs}'
            (home / "bin" / "ptxas").write_text(f'#!/bin/sh\n{note}\nexec {real} "$@"\n')
            (home / "bin" / "ptxas").chmod(0o755)

        self.cpctl("build axpy.cu --target sm_90", CUDA_HOME=str(home))
        for name in ["added", "replaced"]:
            install(name)
            for _ in range(2):
                self.cpctl("build axpy.cu --target sm_90", CUDA_HOME=str(home))
        self.assertEqual(runs.read_text().split(), ["added", "replaced"])

    def test_with_no_set_for_the_driver_the_error_names_the_versions(self):
        error = self.cpctl("run axpy.cu --arg i32[1] --arg i32[1]", 1, **self.settings([], 11080)).stderr
        self.assertIn("the driver is of CUDA 11.8", error)
        for name in [r"libnvrtc\.so\.1\d", r"libnvJitLink\.so\.1\d", "ptxas"]:
            self.assertRegex(error, rf"{name} is 1\d\.\d")


class Releases(ToolkitTest):
    def setUp(self):
        super().setUp()
        roots = map(Path, os.environ["CP_TEST_CUDA_ROOTS"].split(":"))
        self.roots = {re.search(r"\d+\.\d+", root.parent.name)[0]: root for root in roots}

    def test_each_release_compiles_links_and_applies_a_policy(self):
        (self.folder / "more.cu").write_text("__device__ int twice(int x) { return 2 * x; }")
        for version, root in self.roots.items():
            for name in ["NVRTC", "nvJitLink", "ptxas"]:
                self.assertIn(f"{name} {version} ({root}", self.software(root)[name])
            for files in ["axpy.cu", "axpy.cu more.cu"]:
                with self.subTest(version=version, files=files):
                    line = f"build {files} --target sm_90 --policy axpy:0=stream --emit asm -o code"
                    self.cpctl(line, CUDA_HOME=str(root))
                    self.assertIn("LDG.E.EF", (self.folder / "code").read_text())

    def test_a_driver_of_cuda_12_gets_a_set_of_cuda_12(self):
        software = self.software(self.roots[max(self.roots)], self.roots["12.4"], driver=12020)
        for name in ["NVRTC", "nvJitLink", "ptxas"]:
            self.assertIn(f"{name} 12.4 ", software[name])

    def test_an_old_nvrtc_runs_its_kernel(self):
        for version, root in self.roots.items():
            if version.startswith("12."):
                line = "run axpy.cu --arg i32[]:3 --arg i32[1] --print 1 --policy axpy:0=stream"
                self.assertEqual(self.cpctl(line, **self.settings([DRIVER, root], 13000)).stdout, "1: 6\n")


if __name__ == "__main__":
    unittest.main()
