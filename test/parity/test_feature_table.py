"""scripts/feature_table.py, on results made here."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/feature_table.py"


class FeatureTable(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.readme = self.folder / "README.md"
        self.readme.write_text("top\n<!-- features -->\nold\n<!-- /features -->\nend\n")
        for backend in ("cuda", "hip", "level_zero", "opencl", "host"):
            self.write(f"conformance-{backend}.json", backend, "refused")
        self.write("cuda.json", "cuda", "works")

    def write(self, name: str, backend: str, keep: str, failed: int = 0, peers: int = 0) -> None:
        results = {"linking": "works", "device_lists": "works", "load.keep": keep}
        if peers:
            results["peer_access"] = "works"
        features = {feature: {"result": result} for feature, result in results.items()}
        run = {"adapter": backend, "devices": [{"name": "G1"}] * max(peers, 1), "features": features}
        (self.folder / name).write_text(json.dumps(run | {"passed": 1, "failed": failed}))

    def error_of(self, *options: str) -> str:
        paths = [f"--build={self.folder}", f"--results={self.folder}", f"--readme={self.readme}"]
        command = [sys.executable, str(SCRIPT), *paths, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr

    def test_writes_and_checks(self) -> None:
        self.assertIn("stale", self.error_of("--check"))
        self.assertEqual(self.error_of() + self.error_of("--check"), "")
        lines = self.readme.read_text().splitlines()
        self.assertIn("| cuda (G1) | hip (stand-in driver) |", lines[2])
        self.assertEqual(lines[4], "| linking, device lists | yes | yes | yes | yes | yes |")
        self.assertEqual(
            lines[5:], ["| `load.keep` | yes | no | no | no | no |", "<!-- /features -->", "end"]
        )

    def test_says_where_a_feature_ran(self) -> None:
        def cell(on_hardware: int, on_stand_in: int) -> str:
            self.write("cuda.json", "cuda", "works", peers=on_hardware)
            self.write("conformance-cuda.json", "cuda", "works", peers=on_stand_in)
            self.assertEqual(self.error_of(), "")
            return self.readme.read_text().split("| peer access | ")[1].split(" | ")[0]

        self.assertEqual([cell(2, 2), cell(1, 2), cell(1, 1)], ["yes", "stand-in only", "not tested"])
        (self.folder / "cuda.json").unlink()
        self.assertEqual(self.error_of(), "")
        self.assertIn("| cuda (stand-in driver) |", self.readme.read_text())

    def test_refuses_bad_results(self) -> None:
        self.write("conformance-host.json", "host", "works", failed=1)
        self.assertIn("not a run of host that passed", self.error_of())
        (self.folder / "conformance-host.json").write_text("{")
        self.assertIn("conformance-host.json", self.error_of())
        (self.folder / "conformance-host.json").unlink()
        self.assertIn("host has no results", self.error_of())


if __name__ == "__main__":
    unittest.main()
