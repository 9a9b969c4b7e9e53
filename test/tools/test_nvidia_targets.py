"""cpctl, the Triton example and the policy benchmarks on offline NVIDIA targets."""

import json
import unittest
from pathlib import Path

from programs import ProgramTest

INPUTS = Path(__file__).resolve().parents[1] / "inputs"


class OfflineTargets(ProgramTest):
    adapter = "cuda;host"

    def test_one_target_gives_a_cubin_and_several_a_bundle(self) -> None:
        self.cpctl("build axpy.cu --target sm_90 -o one")
        self.assertTrue((self.folder / "one").read_bytes().startswith(b"\x7fELF"))
        self.cpctl("build axpy.cu --target sm_80,host,sm_90 --policy axpy:0=stream -o all")
        targets = json.loads(self.cpctl("build all --target sm_90 --target sm_80 --json").stdout)["targets"]
        self.assertEqual([target["report"][0]["outcome"] for target in targets], ["applied"] * 2)
        result = self.cpctl("run all --arg i32[]:3 --arg i32[1] --print 1", CP_ADAPTER="host")
        self.assertEqual(result.stdout, "1: 6\n")

    def test_a_bundle_that_named_its_architecture_is_rebuilt_for_a_later_one(self) -> None:
        for option in ["--option=-arch=sm_80", "--option=--gpu-architecture --option=sm_80"]:
            self.cpctl(f"build axpy.cu --target sm_80 {option} --emit bundle -o old")
            self.assertIn("target sm_90: built", self.cpctl("build old --target sm_90").stdout)

    def test_an_entry_for_one_chip_is_not_rebuilt_for_a_later_one(self) -> None:
        self.cpctl("build axpy.cu --target sm_80 --emit bundle -o old")
        self.cpctl("build axpy.cu --target sm_90 --option=-arch=sm_90a --emit bundle -o chip")
        self.assertIn("has nothing that runs on sm_100", self.cpctl("build chip --target sm_100", 1).stderr)
        (self.folder / "both").write_bytes(
            b"".join((self.folder / name).read_bytes() for name in ["old", "chip"])
        )
        self.assertIn(".target sm_80", self.cpctl("build both --target sm_100 --emit lowered -o -").stdout)

    def test_one_refusal_fails_the_build_and_every_target_reports(self) -> None:
        result = self.cpctl("build axpy.cu --target sm_90,host --policy axpy:1=store.bypass_l2 --json", 3)
        results = [target["result"] for target in json.loads(result.stdout)["targets"]]
        self.assertEqual(results, ["unsupported", "success"])

    def test_the_triton_example_changes_only_the_weights(self) -> None:
        for name in ["grouped_matmul_ld.ptx", "grouped_matmul_cp_async.ptx"]:
            result = self.execute("cp-triton-ptx", str(INPUTS / name), "sm_90a")
            self.assertIn("loads of the weights changed", result.stdout)

    def test_the_benchmarks_build(self) -> None:
        for name in ["gain", "matmul", "tuner"]:
            self.assertIn(
                "stream applied", self.execute("cp-bench-policy", name, "--offline", "sm_90").stdout
            )


if __name__ == "__main__":
    unittest.main()
