"""Runs a block of command lines."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from scratch import Lacking, Scratch, Wrong, backend

RUN = ("cpcc", "cpctl", "gdb", "cp-conformance", "cc", "c++", "cat")
# What builds or tests the project itself, is timed, or needs a vendor's own installation.
LEFT = re.compile(r"^(cmake|ctest|cpack|pip)\b|^(python3? )?(scripts|bench|\.ci)/|\bcp-bench|/opt/")


def commands(code: str) -> Iterator[tuple[str, list[str]]]:
    """Each command, with the lines that the page shows as its output."""
    code = code.replace("\\\n", "")
    if code.startswith("$ "):
        for part in re.split(r"(?m)^\$ ", code)[1:]:
            command, *shown = part.splitlines()
            yield command, shown
    else:
        yield from ((line, []) for line in code.splitlines() if shlex.split(line, comments=True))


def require_compilers(scratch: Scratch, words: list[str]) -> None:
    if "--target" in words[:-1]:
        targets = words[words.index("--target") + 1]
        said = scratch.attempt("cpctl", "build", "axpy.cu", "--target", targets, "--json").stdout
        verdict, _ = json.JSONDecoder().raw_decode(said[said.index("{") :])
        if verdict["result"] in ("unavailable", "not_found"):
            raise Lacking(verdict["error"])


def require_shown(command: str, shown: list[str], output: str) -> None:
    lines = (line.split() for line in output.splitlines())
    for line in shown:
        if line.split() not in ([], ["..."]) and line.split() not in lines:
            raise Wrong(f"`{command}` does not print `{line.strip()}` there, but:\n{output}")


def run(scratch: Scratch, code: str) -> None:
    for command, shown in commands(code):
        words = shlex.split(command, comments=True)
        variables = {}
        while len(words) > 1 and re.match(r"\w+=", words[0]):
            name, _, value = words.pop(0).partition("=")
            variables[name] = value
        if LEFT.search(" ".join(words)):
            for path in (word for word in words[:2] if re.match(r"(scripts|bench|\.ci)/", word)):
                if not (scratch.folder / path).exists():
                    raise Wrong(f"there is no {path}")
        elif Path(words[0]).name in RUN or words[0].startswith("./"):
            done = scratch.attempt("bash", "-c", command, **backend(variables.get("CP_ADAPTER", "")))
            if done.returncode:
                require_compilers(scratch, words)
                raise Wrong(f"`{command}` exits with {done.returncode}:\n{done.stdout}")
            require_shown(command, shown, done.stdout)
        else:
            raise Wrong(f"`{words[0]}` is none of the programs that are run: {', '.join(RUN)}")
