"""On changed copies of the project: each kind of break is refused, and each kind of addition is recorded."""

import contextlib
import io
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))

from abi_guard import binary, cli  # noqa: E402
from mutations import ADDITIONS, BREAKS, CPCTL, SOURCE, SPEC_FILES  # noqa: E402

CC = os.environ.get("CC", "cc")


class Project:
    """A copy of what the guard reads. Its libraries are stubs of what its headers declare."""

    def __init__(self, root: Path) -> None:
        self.root = root
        for folder in ("include", "python"):
            shutil.copytree(ROOT / folder, root / folder)
        (root / "spec").mkdir()
        for name in SPEC_FILES:
            shutil.copy(ROOT / name, root / name)
        for name, text in (("build/release/bin/cpctl", CPCTL), ("source/log.cpp", SOURCE)):
            (root / name).parent.mkdir(parents=True)
            (root / name).write_text(text)
            (root / name).chmod(0o755)
        (root / "build/release/lib").mkdir()
        for header in binary.LIBRARIES:
            self.link(header)

    def link(self, header: str, *, major: int = 0, toggle: str = "") -> None:
        """`toggle` is a function to export though it is not declared, or the reverse."""
        names = binary.declared_functions(self.root / "include/cp" / header) ^ set(toggle.split())
        library = self.root / "build/release/lib" / binary.LIBRARIES[header]
        subprocess.run(
            [CC, "-shared", "-nostdlib", f"-Wl,-soname,{library.name}.{major}", "-xc", "-", "-o", library],
            input="".join(f"void {name}(void) {{}}\n" for name in names),
            text=True,
            check=True,
        )

    def edit(self, name: str, old: str, new: str) -> None:
        path = self.root / name
        text = path.read_text()
        assert old in text, f"{name} no longer has {old!r}: bring mutations.py up to date"
        path.write_text(text.replace(old, new, 1))
        if path.name in binary.LIBRARIES and "cp_result_t cp" in old + new:
            self.link(path.name)

    def guard(self, *arguments: str) -> tuple[int, str]:
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            return cli.main([*arguments, "--source", str(self.root)]), said.getvalue()

    def baseline(self) -> dict[str, str]:
        return {path.name: path.read_text() for path in (self.root / "test/abi/baseline").iterdir()}


class Guard(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="a b")))
        cls.project = Project(cls.folder / "project")
        assert cls.project.guard("record", "--afresh")[0] == 0
        cls.recorded = cls.project.baseline()
        shutil.copytree(cls.project.root, cls.folder / "original")

    @contextlib.contextmanager
    def changed(self, *edits: tuple[str, str, str]) -> Iterator[Project]:
        try:
            for edit in edits:
                self.project.edit(*edit)
            yield self.project
        finally:
            shutil.copytree(self.folder / "original", self.project.root, dirs_exist_ok=True)

    def assert_refused(self, named: str, *arguments: str) -> str:
        status, said = self.project.guard(*arguments)
        self.assertEqual(status, 1, said)
        self.assertIn(named, said)
        self.assertEqual(self.project.baseline(), self.recorded)
        return said

    def test_no_change_passes(self) -> None:
        self.assertEqual(self.project.guard("check"), (0, ""))

    def test_a_break_is_named_and_not_recorded(self) -> None:
        for part, cases in BREAKS.items():
            for what, (named, *edits) in cases.items():
                with self.subTest(f"{part}: {what}"), self.changed(*edits):
                    self.assertIn(f"{part} broken", self.assert_refused(named, "record", "--part", part))

    def test_additions_pass_once_recorded(self) -> None:
        for part, cases in ADDITIONS.items():
            edits = [edit for _, *edits in cases.values() for edit in edits]
            with self.subTest(part), self.changed(*edits) as project:
                status, said = project.guard("check", "--part", part)
                self.assertEqual(status, 1)
                self.assertIn("run `scripts/abi record", said)
                for named, *_ in cases.values():
                    self.assertIn(f"{part} added: {named}", said)
                self.assertEqual(project.guard("record", "--part", part)[0], 0)
                self.assertEqual(project.guard("check", "--part", part), (0, ""))

    def test_a_break_keeps_other_parts_from_being_recorded_unless_afresh(self) -> None:
        edits = ADDITIONS["spec"]["an enum value"][1], BREAKS["environment"]["a variable renamed"][1]
        with self.changed(*edits) as project:
            self.assert_refused("environment broken", "check")
            self.assert_refused("environment broken", "record")
            self.assertEqual(project.guard("record", "--afresh")[0], 0)
            self.assertEqual(project.guard("check"), (0, ""))

    def test_a_library_exports_just_what_its_header_declares(self) -> None:
        for header, name in (("cp.h", "cpQueueWait"), ("tune.h", "helper"), ("adapter.h", "cpAdapterInit")):
            with self.subTest(name), self.changed() as project:
                project.link(header, toggle=name)
                self.assert_refused(f"disagree about {name}", "record", "--part", "libraries")

    def test_a_new_soname_is_a_break(self) -> None:
        with self.changed() as project:
            project.link("tune.h", major=1)
            self.assert_refused("libcp_tune_so_0__cpTune", "record", "--part", "libraries")

    def test_a_lost_baseline_is_not_made_anew(self) -> None:
        with self.changed() as project:
            (project.root / "test/abi/baseline/python.lock").unlink()
            status, said = project.guard("record", "--part", "python")
            self.assertEqual(status, 1)
            self.assertIn("python.lock is missing", said)

    def test_the_baseline_has_no_path(self) -> None:
        self.assertNotRegex(self.recorded["libraries.abi"], r"'[^'\n<>]*/[^'\n<>]*'")

    def test_another_compiler_sees_the_same_abi(self) -> None:
        clang = shutil.which("clang-19") or self.skipTest("there is no clang-19")
        with mock.patch.dict(os.environ, CC=clang):
            self.assertEqual(self.project.guard("check", "--part", "libraries"), (0, ""))


if __name__ == "__main__":
    unittest.main()
