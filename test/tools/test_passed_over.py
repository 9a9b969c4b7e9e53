"""No policy line is dropped without a word."""

import json
import unittest

from programs import ProgramTest

BUILD = ("cpctl", "build", "axpy.cu", "--target", "host")
WARNING = "no line of CP_POLICY_FILE"


class Targets(ProgramTest):
    def test_a_misspelt_target_is_refused(self) -> None:
        for wrong, meant in [
            ("sm90", "sm_90"),
            ("sm-80", "sm_80"),
            ("sm_9", "sm_90"),
            ("sm_090", "sm_90"),
            ("compute_86", "sm_86"),
            ("gfx_942", "gfx942"),
            ("gfx94", "gfx942"),
            ("hots", "host"),
            ("cpu", "host"),
            ("H100", "sm_90"),
            ("acm_g10", "acm-g10"),
        ]:
            line = f"{wrong} axpy:x=stream"
            (self.folder / "p").write_text(line)
            for words in (["--policy", line], ["--variant", f"v={line}"], ["--policy-file", "p"]):
                with self.subTest(words=words, line=line):
                    result = json.loads(self.execute(*BUILD, "--json", *words, status=1).stdout)
                    self.assertEqual(result["result"], "invalid_policy")
                    self.assertIn(f"did you mean '{meant}'", result["error"])
        for wrong in ("sm_900", "accelerator"):
            self.assertIn(
                "is no target", self.execute(*BUILD, "--policy", f"{wrong} axpy:x=keep", status=1).stderr
            )

    def test_lines_for_other_targets_are_listed(self) -> None:
        targets = ["sm_90", "sm_90a", "sm_70", "sm_130f", "gfx90a", "gfx1250", "pvc", "intel-56a5"]
        lines = [f"{target} axpy:x=stream" for target in targets]
        words = [word for line in lines for word in ("--policy", line)]
        (self.folder / "p").write_text("accelerator axpy:x=keep")  # A third party's adapter may have it.
        words += ["--policy-file", "p"]
        listed = [f"policies[{at}]:1: {line}" for at, line in enumerate(lines)] + [
            "p:1: accelerator axpy:x=keep"
        ]
        self.assertEqual(
            json.loads(self.execute(*BUILD, *words, "--json").stdout)["targets"][0]["unmatched"], listed
        )
        report = self.execute(*BUILD, *words).stdout
        for line in listed:
            self.assertIn(f"passed over {line}\n", report)


class Deployed(ProgramTest):
    def warnings(self, text: str, line: str) -> int:
        (self.folder / "p").write_text(text)
        return self.cpctl(line, CP_POLICY_FILE="p").stderr.count(WARNING)

    def test_a_file_that_never_matches_gets_one_warning(self) -> None:
        useless = "other:0=stream\nsm_90 axpy:0=stream\naxpy:absent=stream\n"
        self.cpctl("build axpy.cu --target host --emit bundle -o bundle")
        for code in ("axpy.cu", "bundle"):
            for line in (f"build {code} --target host", f"run {code} --arg i32[1] --arg i32[1]"):
                for cache in ("cold", "warm"):
                    with self.subTest(line=line, cache=cache):
                        self.assertEqual(self.warnings(useless, line), 1)
                        self.assertEqual(self.warnings(useless + "axpy:0=stream", line), 0)
        self.assertEqual(self.warnings("version 1\n# The default stays.\n", "build axpy.cu --target host"), 0)


if __name__ == "__main__":
    unittest.main()
