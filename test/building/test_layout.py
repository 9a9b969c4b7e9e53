"""A file does not compile if it includes from a folder that its own may not use."""

import json
import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["CP_TEST_BUILD"]).resolve()

# What each folder may include from, beside itself and the public headers. A subfolder that has no row
# counts as a part of its parent.
SYNTAX = {"source/support", "source/policy/syntax"}
EMBEDDING = {"source/support", "source/frontends/embedding"}
PRELOADING = EMBEDDING | {"source/frontends/preload/protocol"}
BUILDING = SYNTAX | EMBEDDING | {"source/ir", "source/policy", "source/build"}
ADAPTING = BUILDING | {"source/targets", "source/runtime"}
MAY_USE = {
    "source/support": set(),
    "source/ir": {"source/support"},
    "source/policy/syntax": {"source/support"},
    "source/policy": SYNTAX | {"source/ir"},
    "source/build": BUILDING,
    "source/targets": BUILDING,
    "source/runtime": BUILDING,
    "adapters/common": ADAPTING | {"adapters/cuda", "adapters/hip"},  # It is compiled as a part of each.
    "adapters/cuda": ADAPTING | {"adapters/common"},
    "adapters/hip": ADAPTING | {"adapters/common"},
    "adapters/host": ADAPTING,
    "adapters/level_zero": ADAPTING,
    "adapters/opencl": ADAPTING,
    "source/loader": SYNTAX | {"source/layers"},
    "source/layers": SYNTAX | {"source/loader"},
    "source/tune": {"source/support"},
    "source/tools": SYNTAX | PRELOADING,
    "source/frontends/embedding": {"source/support"},
    "source/frontends/preload": PRELOADING,
    "source/frontends/preload/protocol": EMBEDDING,
    "source/frontends/cpcc": EMBEDDING,
    "source/frontends/runtime": EMBEDDING,
}


def files(pattern: str) -> list[Path]:
    return sorted(path for top in ("source", "adapters") for path in (ROOT / top).rglob(pattern))


SOURCES = set(files("*.cpp"))
HEADERS = files("*.hpp")


def folder_of(path: Path) -> str:
    for parent in path.relative_to(ROOT).parents:
        if str(parent) in MAY_USE:
            return str(parent)
    raise AssertionError(f"MAY_USE has no row for {path}")


def spelling(header: Path) -> str:
    """As an #include writes it: without source/ or adapters/."""
    return "/".join(header.relative_to(ROOT).parts[1:])


def compile_commands() -> dict[tuple[str, ...], Path]:
    """Maps each folder and compiler command, without its input and output, to a file that is compiled so."""
    found = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        at = words.index("-o")
        output = Path(entry["directory"], words[at + 1]).resolve()
        # Some tests compile a file of the product again, with their own options.
        if source in SOURCES and not output.is_relative_to(BUILD / "test"):
            found[folder_of(source), *words[:at]] = source
    return found


class Layout(unittest.TestCase):
    def test_a_header_of_another_layer_is_not_found(self) -> None:
        commands = compile_commands()
        self.assertTrue(commands)
        # One run of the compiler prints the place in HEADERS of each header that an #include would find.
        probe = "".join(f'#if __has_include("{spelling(h)}")\n{i}\n#endif\n' for i, h in enumerate(HEADERS))
        for (folder, *command), source in commands.items():
            with self.subTest(str(source.relative_to(ROOT))):
                words = [*command, "-E", "-P", "-x", "c++", "-"]
                done = subprocess.run(
                    words, input=probe, cwd=BUILD, capture_output=True, text=True, check=True
                )
                found = {folder_of(HEADERS[int(place)]) for place in done.stdout.split()}
                self.assertIn(folder, found)
                self.assertEqual(found - MAY_USE[folder] - {folder}, set())

    def test_no_include_climbs_out_of_its_folder(self) -> None:
        """A path with .. would reach any header, whatever the compiler is shown."""
        climbing = re.compile(r'^\s*#\s*include\s*["<][^">]*\.\./', re.MULTILINE)
        self.assertEqual([path for path in [*SOURCES, *HEADERS] if climbing.search(path.read_text())], [])


if __name__ == "__main__":
    unittest.main()
