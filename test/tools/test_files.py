"""Files as users have them, and files that are not what they should be, on every offline target."""

import json
import os
import unittest
from pathlib import Path
from unittest.mock import patch

from programs import AXPY, ProgramTest

TARGETS = os.environ["CP_TEST_TARGETS"].split(",")
# A shell, a C string, a format, IR and JSON each give some of these a meaning.
ODD = "größe 日本 $(touch made) `touch made` ;'\"\\n%s{}#*"


class Files(ProgramTest):
    adapter = ""

    def build(self, *words: str, status: int = 0) -> dict:
        return json.loads(self.execute("cpctl", "build", "--json", *words, status=status).stdout)

    def applied(self, *words: str) -> list[tuple[str, ...]]:
        report = self.build(*words)["targets"][0]["report"]
        return [(entry["operand"], entry["outcome"], entry["after"]) for entry in report]

    def as_windows_saves(self, name: str, text: str) -> str:
        (self.folder / ODD / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / ODD / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
        return f"{ODD}/{name}"

    def test_a_header_in_a_parent_folder_is_not_taken_from_the_temporary_one(self) -> None:
        for name, value in (("project", 2), ("tmp", 999)):
            (self.folder / name).mkdir()
            (self.folder / name / "value.h").write_text(f"#define VALUE {value}\n")
        for depth in (1, 3):
            source = Path("project", *["inner"] * depth, "k.cu")
            (self.folder / source).parent.mkdir(parents=True)
            check = f'#include "{"../" * depth}value.h"\nstatic_assert(VALUE == 2, "");\n'
            (self.folder / source).write_text(check + AXPY)
            for target in TARGETS:
                with (
                    self.subTest(target, depth=depth),
                    patch.dict(os.environ, TMPDIR=str(self.folder / "tmp")),
                ):
                    self.assertEqual(self.build(str(source), "--target", target)["result"], "success")

    def test_line_ends_marks_comments_and_paths_make_no_difference(self) -> None:
        self.as_windows_saves("a header.h", '// größe\n#include "in/b.h"\n#include "in/c.h"\n')
        self.as_windows_saves("in/b.h", '#include "c.h"\n#define WORD \\\n  int\n')
        self.as_windows_saves("in/c.h", "#pragma once\nstruct Once {};\n")
        source = self.as_windows_saves(
            f"{ODD}.cu", f'// größe 日本\n#include "a header.h"\n__device__ WORD f(Once);\n{AXPY}'
        )
        policy = self.as_windows_saves(f"{ODD}.policy", "version 1\n# größe\naxpy:0=stream # 日本\n")
        for target in TARGETS:
            with self.subTest(target):
                plain = self.applied("axpy.cu", "--target", target, "--policy", "axpy:0=stream")
                self.assertEqual([line[:2] for line in plain[:1]], [("0", "applied")])
                self.assertEqual(self.applied(source, "--target", target, "--policy-file", policy), plain)
                if target == "pvc":
                    continue  # SPIR-V is no text.
                code = self.build("axpy.cu", "--target", target, "--emit", "lowered")["output"]
                comment = "// größe\n" if target.startswith("sm_") else "; größe\n"
                lowered = self.as_windows_saves(f"{ODD}.lowered", comment + code)
                again = self.applied(
                    lowered, "--target", target, "--policy-file", policy, "-o", f"{ODD}/{ODD}"
                )
                self.assertEqual([line[:2] for line in again], [line[:2] for line in plain])
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_an_option_stays_one_word_and_a_name_stays_text(self) -> None:
        text = "a b;$(touch made)`touch made`'>made"
        check = f'static_assert(sizeof(TEXT) == {len(text) + 1}, "");'
        (self.folder / "sized.cu").write_text(f"{AXPY}\n{check}\n")
        name = 'x"\n#error injected\n".cu'
        (self.folder / name).write_text(f"{AXPY}\nmistake")
        for target in TARGETS:
            with self.subTest(target):
                self.build("sized.cu", "--target", target, f'-DTEXT="{text}"')
                error = self.build(name, "--target", target, status=1)["error"]
                self.assertIn("mistake", error)
                self.assertNotRegex(error, "(error|directive): +injected")
        self.assertFalse((self.folder / "made").exists())

    def test_a_bad_file_gets_its_name_and_the_cause(self) -> None:
        def refusal(target: str, contents: bytes) -> str:
            (self.folder / "bad file").write_bytes(contents)
            error = self.build("bad file", "--target", target, status=1)["error"]
            self.assertIn("bad file", error)
            return error

        for target in TARGETS:
            with self.subTest(target):
                self.assertIn("is empty", refusal(target, b""))
                self.assertIn(
                    "neither a known binary format nor text", refusal(target, b"\x89PNG\r\n\x1a\n\0\0\1")
                )
                with open("/proc/self/exe", "rb") as program:
                    self.assertRegex(
                        refusal(target, program.read()), "x86-64|AArch64|machine|not a binary for"
                    )
                for emit in ["binary", "bundle", "lowered"]:
                    self.build("axpy.cu", "--target", target, "--emit", emit, "-o", "whole")
                    whole = (self.folder / "whole").read_bytes()
                    # Text is cut inside its kernel: where else it ends, it may be a whole module.
                    end = (
                        len(whole) // 2
                        if b"\0" in whole
                        else max(whole.find(b"ret;"), whole.find(b"ret void"))
                    )
                    self.assertRegex(refusal(target, whole[:end]), "truncated|cut short|ends|not closed")
                self.assertRegex(
                    self.build(".", "--target", target, status=1)["error"], r"'\.': Is a directory"
                )

    @unittest.skipUnless("pvc" in TARGETS, "nothing here builds SPIR-V")
    def test_spirv_whose_function_has_no_type(self) -> None:
        found = Path(__file__).parents[1] / "fuzz/findings/spirv/function-without-type"
        self.assertIn("has no function type", self.build(str(found), "--target", "pvc", status=1)["error"])

    def test_a_file_over_its_limit_is_not_read(self) -> None:
        with open(self.folder / "huge", "wb") as huge:
            huge.truncate(1 << 36)
        for words, message in [
            (["huge"], "huge is over the limit of 2048 MiB for an image"),
            (["axpy.cu", "--policy-file", "huge"], "huge is over the limit of 16 MiB for policies"),
            (["axpy.cu", "--policy-file", "/dev/zero"], "/dev/zero is over the limit of 16 MiB for policies"),
        ]:
            self.assertIn(message, self.build(*words, "--target", "host", status=1)["error"])


if __name__ == "__main__":
    unittest.main()
