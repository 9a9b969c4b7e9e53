"""Runs clang-tidy on every source file of the project that a build tree compiles: tidy.py BUILD [PATH...]

Most of clang-tidy's time goes into the standard headers. So files with the same flags are checked as one
translation unit, which is split if their names clash. And a file that passed is remembered by a hash of its
text and headers, its flags and the configuration, and is not checked again until one of those changes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "libcp-tidy"
CONFIGURATION = ROOT / ".clang-tidy"
TIDY = "clang-tidy-19"
GROUP_SIZE = 12


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    stamp: Path


def flags_of(command: str) -> tuple[str, ...]:
    """The compiler's flags, without its input, its output and what only GCC knows."""
    words = shlex.split(command)
    flags = words[1 : words.index("-o")]
    if "-include" in flags:  # Precompiled headers are GCC's; the files include what they use.
        del flags[flags.index("-include") : flags.index("-include") + 2]
    return tuple(flag for flag in flags if flag not in ("-Wno-restrict", "-Winvalid-pch", "-fpch-preprocess"))


def read_source(entry: dict[str, str], configuration: bytes) -> Source:
    path, flags = Path(entry["file"]), flags_of(entry["command"])
    # Comments and macros stay in, since checks and NOLINT read them.
    text = subprocess.run(["clang-19", "-E", "-frewrite-includes", *flags, path], capture_output=True)
    everything = text.stdout + text.stderr + shlex.join(flags).encode() + configuration
    return Source(path, flags, PASSED / hashlib.sha256(everything.replace(bytes(ROOT), b"")).hexdigest())


def check(group: list[Source]) -> list[str]:
    """What clang-tidy has against the files."""
    flags = group[0].flags
    with tempfile.NamedTemporaryFile("w", suffix=group[0].path.suffix) as joined:
        joined.writelines(f'#include "{source.path}"  // NOLINT\n' for source in group)
        joined.flush()
        if len(group) > 1:
            compiled = subprocess.run(["clang-19", "-fsyntax-only", *flags, joined.name], capture_output=True)
            if compiled.returncode != 0:
                return check(group[: len(group) // 2]) + check(group[len(group) // 2 :])
        command = [TIDY, "--quiet", f"--config-file={CONFIGURATION}", joined.name, "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        return [result.stdout or result.stderr or f"{group[0].path}: {TIDY} ended with {result.returncode}"]
    for source in group:
        source.stamp.touch()
    return []


def groups_of(sources: list[Source]) -> list[list[Source]]:
    alike: dict[tuple[Path, str, tuple[str, ...]], list[Source]] = {}
    for source in sources:
        alike.setdefault((source.path.parent, source.path.suffix, source.flags), []).append(source)
    groups = [
        files[at : at + GROUP_SIZE] for files in alike.values() for at in range(0, len(files), GROUP_SIZE)
    ]
    return sorted(groups, key=len, reverse=True)


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    wanted = [Path(path).resolve() for path in sys.argv[2:]] or [ROOT]
    entries = [
        entry
        for entry in json.loads((build / "compile_commands.json").read_text())
        if (path := Path(entry["file"])).suffix in (".c", ".cpp")
        and not path.is_relative_to(build)
        and any(path.is_relative_to(folder) for folder in wanted)
    ]
    if not entries:
        sys.exit(f"{build} compiles nothing under {', '.join(map(str, wanted))}")
    PASSED.mkdir(parents=True, exist_ok=True)
    configuration = CONFIGURATION.read_bytes() + subprocess.check_output([TIDY, "--version"])
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sources = pool.map(lambda entry: read_source(entry, configuration), entries)
        changed = [source for source in sources if not source.stamp.exists()]
        for findings in pool.map(check, groups_of(changed)):
            for text in findings:
                print(text, flush=True)
                failed = True
    print(f"clang-tidy: {len(entries)} files, {len(changed)} checked anew, {'FAILED' if failed else 'clean'}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
