"""The committed files match the spec, and a wrong spec gets its file, line and cause."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# A file, text in it, what replaces that, and the cause that its line must be given.
MISTAKES = [
    ("event.yml", "order: 7", "order: 7: 8", "not YAML"),
    ("event.yml", "counted: true", "cuonted: true", "unknown key 'cuonted'"),
    ("event.yml", "counted: true", "counted: maybe", "'maybe' does not match"),
    ("event.yml", "order: 7", "title: Again", "'title' is given twice"),
    ("event.yml", "bool* done [out]", "boolean* done [out]", "unknown type 'boolean'"),
    ("event.yml", "bool* done [out]", "bool* done [output]", "unknown attribute 'output'"),
    ("event.yml", "bool* done [out]", "bool done [out]", "'done' must be a pointer"),
    ("event.yml", "bool* done [out]", "bool* done [count=n]", "count 'n' is not an integer"),
    ("event.yml", "bool* done [out]", "bool* event [out]", "the name event is already used at"),
    ("event.yml", "bool* done [out]", "done", "expected 'TYPE name [attributes]'"),
    ("event.yml", "[feature=EVENT_TIMING]", "[feature=CLOCKS]", "unknown feature 'CLOCKS'"),
    ("event.yml", "TIMED = 0", "TIMED = 31", "0 to 30"),
    ("device.yml", "CPU = 2", "CPU = 1", "the value 1 is already used at"),
    ("event.yml", "cpEventWait\n    id: 42", "cpEventWait\n    id: 41", "the id 41 is already used at"),
    ("event.yml", "cpEventWait\n    id: 42", "cpEventWait", "'id' is missing"),
    ("event.yml", "name: cpEventWait", "name: cpEventRetain", "the name cpEventRetain is already used"),
]


def check(spec: Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, str(ROOT / "scripts/generate"), "--check", "--spec", str(spec)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def check_changed(name: str, old: str, new: str) -> tuple[subprocess.CompletedProcess[str], str]:
    """Checks a copy of the spec with one change, and also gives that change's file and line."""
    with tempfile.TemporaryDirectory() as folder:
        path = shutil.copytree(ROOT / "spec", Path(folder) / "spec") / name
        text = path.read_text()
        line = text[: text.index(old)].count("\n") + 1
        path.write_text(text.replace(old, new, 1))
        return check(path.parent), f"{path}:{line}: "


class Generator(unittest.TestCase):
    def test_committed_files_are_current(self) -> None:
        result = check(ROOT / "spec")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_stale_file_is_named_and_left_alone(self) -> None:
        before = (ROOT / "include/cp/cp.h").read_bytes()
        result, _ = check_changed("event.yml", "bool* done", "bool* finished")
        self.assertEqual(result.returncode, 1)
        for stale in ("include/cp/cp.h", "include/cp/adapter.h", "docs/reference.md"):
            self.assertIn(f"{stale} is stale", result.stderr)
        self.assertEqual((ROOT / "include/cp/cp.h").read_bytes(), before)

    def test_a_mistake_gets_file_line_and_cause(self) -> None:
        for name, old, new, cause in MISTAKES:
            with self.subTest(new):
                result, place = check_changed(name, old, new)
                self.assertEqual(result.returncode, 1)
                self.assertTrue(result.stderr.startswith(place), f"{result.stderr} is not at {place}")
                self.assertIn(cause, result.stderr)

    def test_ids_are_dense(self) -> None:
        result, _ = check_changed("event.yml", "id: 42", "id: 4200")
        self.assertRegex(result.stderr, r"event\.yml:\d+: .* 42 is unused")

    def test_a_folder_without_a_spec_is_named(self) -> None:
        self.assertIn("include: no .yml files", check(ROOT / "include").stderr)


if __name__ == "__main__":
    unittest.main()
