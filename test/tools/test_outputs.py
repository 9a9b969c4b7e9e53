"""cpctl writes over nothing that it reads."""

import os
import unittest

from programs import AXPY, ProgramTest

LAUNCH = (
    "main.cu --option=-Iinc --policy-file given.policy --kernel axpy --block 4"
    " --arg i32[]:file:x --arg i32[4] --variable scale=i32:file:s"
)
TUNE = "tune axpy.cu --block 4 --arg i32[4] --arg i32[4] --choice store.stream --min-gain 1000"


class Outputs(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "inc").mkdir()
        self.inputs = {
            "main.cu": b"#include <outer.h>\n",
            "inc/outer.h": b'#include "inner.h"\n',
            "inc/inner.h": AXPY.encode(),
            "x": bytes(16),
            "s": bytes(4),
            "given.policy": b"axpy:0=stream\n",
            "deployed.policy": b"axpy:0=keep\n",
        }
        for name, contents in self.inputs.items():
            (self.folder / name).write_bytes(contents)
        os.symlink("x", self.folder / "soft")
        os.link(self.folder / "main.cu", self.folder / "hard")

    def refused(self, line: str, cause: str, status: int = 2) -> None:
        with self.subTest(line):
            self.assertIn(cause, self.cpctl(line, status, CP_POLICY_FILE="deployed.policy").stderr)
            self.assertEqual({name: (self.folder / name).read_bytes() for name in self.inputs}, self.inputs)
            self.assertFalse((self.folder / "cache").exists(), "something was built")

    def test_no_output_replaces_an_input(self) -> None:
        code = ["main.cu", "inc/../main.cu", "hard", "inc/outer.h", "inc/inner.h"]
        data, policies = ["x", "soft", "s"], ["given.policy", "deployed.policy"]
        for name in code + policies:
            self.refused(
                f"build main.cu -I inc --policy-file given.policy --target host -o {name}", "would replace"
            )
        for name in code + data + policies:
            self.refused(f"run {LAUNCH} --save 1={name}", "would replace")
        for name in code + data:
            self.refused(f"tune {LAUNCH} -o {name}", "would replace")
        self.refused("build axpy.cu --option=@x --target host -o x", "would replace")

    def test_two_outputs_do_not_share_a_file(self) -> None:
        os.symlink("inc", self.folder / "link")
        self.refused(f"run {LAUNCH} --save 0=inc/new --save 1=./link/new", "twice")
        self.cpctl(f"run {LAUNCH} --save 0=/dev/null --save 1=/dev/null")

    def test_an_output_that_cannot_be_written_is_known_before_the_work(self) -> None:
        self.refused(f"tune {LAUNCH} -o absent/tuned", "cannot write", 1)
        self.refused(f"run {LAUNCH} --save 1=inc", "cannot write", 1)

    def test_tuning_onto_a_policy_file_keeps_its_other_lines(self) -> None:
        others = (
            b"\xef\xbb\xbfversion 1\r\n# mine\r\nother:0=keep\r\nsm_90 axpy:1=keep\r\naxpy:0=stream # why"
        )
        own = b"\nhost axpy:1=store.keep"
        file = self.folder / "app.policy"
        # The file's line for this kernel and target stays only if the kernel was timed with it.
        for words, variables, kept in [
            ("--policy-file app.policy", {}, others + own),
            ("", {"CP_POLICY_FILE": "app.policy"}, others),
            ("", {}, others),
        ]:
            with self.subTest(words=words, variables=variables):
                file.write_bytes(others + own)
                self.cpctl(f"{TUNE} {words} -o app.policy", **variables)
                self.assertEqual(file.read_bytes().partition(b"\n# Tuned on ")[:2], (kept, b"\n# Tuned on "))
                self.cpctl("build axpy.cu --target host --policy-file app.policy")
        file.write_text("no policy at all")
        self.cpctl(f"{TUNE} -o app.policy")
        self.assertTrue(file.read_text().startswith("version 1\n# Tuned on "))


if __name__ == "__main__":
    unittest.main()
