"""Runs clang-tidy on every source file of the project that a build tree compiles.

Most of clang-tidy's time goes into the standard headers, so a file that passed is remembered by a hash of its
preprocessed text, its command and the configuration, and is not checked again until one of those changes.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "libcp-tidy"
TIDY = "clang-tidy-19"


def flags_of(command: str) -> list[str]:
    """The compiler's flags, without its input, its output and what only GCC knows."""
    words = shlex.split(command)
    flags = words[1 : words.index("-o")]
    return [flag for flag in flags if flag not in ("-Wno-restrict", "-Winvalid-pch", "-fpch-preprocess")]


def check(entry: dict[str, str], configuration: bytes) -> str:
    """What clang-tidy has against the file; empty if nothing."""
    source, flags = entry["file"], flags_of(entry["command"])
    if "-include" in flags:  # Precompiled headers are GCC's; the files include what they use.
        del flags[flags.index("-include") : flags.index("-include") + 2]
    compiler = "clang-19" if source.endswith(".c") else "clang++-19"
    # Comments and macros stay in, since checks and NOLINT read them.
    text = subprocess.run([compiler, "-E", "-frewrite-includes", *flags, source], capture_output=True)
    everything = text.stdout + shlex.join(flags).encode() + configuration
    stamp = PASSED / hashlib.sha256(everything.replace(bytes(ROOT), b"")).hexdigest()
    if text.returncode == 0 and stamp.exists():
        return ""
    result = subprocess.run([TIDY, "--quiet", source, "--", *flags], capture_output=True, text=True)
    if result.returncode != 0:
        return result.stdout or result.stderr or f"{source}: {TIDY} ended with {result.returncode}"
    stamp.touch()
    return ""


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
    configuration = (ROOT / ".clang-tidy").read_bytes() + subprocess.check_output([TIDY, "--version"])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = [text for text in pool.map(lambda entry: check(entry, configuration), entries) if text]
    print(*findings, f"clang-tidy: {len(entries)} files, {len(findings)} with findings", sep="\n")
    return int(bool(findings))


if __name__ == "__main__":
    sys.exit(main())
