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
        for backend in ("hip", "level_zero", "opencl", "host"):
            self.write(f"conformance-{backend}.json", backend, "refused")
        self.write("cuda.json", "cuda", "works")

    def write(self, name: str, backend: str, keep: str, failed: int = 0) -> None:
        results = {"linking": "works", "device_lists": "works", "load.keep": keep}
        features = {feature: {"result": result} for feature, result in results.items()}
        run = {"adapter": backend, "devices": [{"name": "G1"}], "features": features}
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

    def test_refuses_bad_results(self) -> None:
        self.write("conformance-host.json", "host", "works", failed=1)
        self.assertIn("not a run of host that passed", self.error_of())
        (self.folder / "conformance-host.json").write_text("{")
        self.assertIn("conformance-host.json", self.error_of())
        (self.folder / "conformance-host.json").unlink()
        self.assertIn("host has no results", self.error_of())


if __name__ == "__main__":
    unittest.main()
