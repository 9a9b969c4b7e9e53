"""Compiles and runs blocks of C and C++. The fragments of one language become one program."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pages import ROOT, Block
from scratch import BUILD, HERE, STOOD_IN_FOR, Scratch, Wrong, backend

COMPILERS = {
    "c": (os.environ.get("CC", "cc"), "-std=c99", "-pedantic"),
    "cpp": (os.environ.get("CXX", "c++"), "-std=c++20"),
}
FLAGS = ("-Wall", "-Werror", "-Wno-unused", f"-I{ROOT}/include", f"-I{HERE}")
LIBRARIES = (f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lcp_loader", "-lcp_tune")
INCLUDE = re.compile(r"^#include .*$", re.MULTILINE)


def is_program(block: Block) -> bool:
    return bool(re.search(r"^int main\(", block.code, re.MULTILINE))


def located(block: Block, code: str) -> str:
    return f'#line {block.line} "{block.page}"\n{code}'


def joined(fragments: Sequence[Block]) -> str:
    """A source whose run_fragment(n) runs the nth."""
    text = '#include "prelude.h"\n'
    if fragments[0].language == "cpp":
        text += "".join(f"#include <cp/{path.name}>\n" for path in sorted(ROOT.glob("include/cp/*.hpp")))
    text += "".join(f"{line}\n" for block in fragments for line in INCLUDE.findall(block.code))
    for index, block in enumerate(fragments):
        code = located(block, INCLUDE.sub("", block.code))
        text += f"static void fragment_{index}(void) {{ WRAP_HANDLES {{ {block.given}\n{{\n{code}}} }} }}\n"
    calls = "".join(f"if (index == {index}) fragment_{index}();\n" for index in range(len(fragments)))
    return text + f"void run_fragment(int index) {{\n{calls}}}\n"


def link(scratch: Scratch, language: str, source: str, *objects: Path) -> Path:
    path = scratch.folder / f"code.{language}"
    path.write_text(source, encoding="utf-8")
    program = scratch.folder / f"code-{language}"
    scratch.run(*COMPILERS[language], *FLAGS, path, *objects, "-o", program, *LIBRARIES)
    return program


def link_fragments(scratch: Scratch, fragments: Sequence[Block]) -> Path:
    prelude = scratch.folder / "prelude.o"
    scratch.run(*COMPILERS["c"], *FLAGS, "-c", HERE / "prelude.c", "-o", prelude)
    return link(scratch, fragments[0].language, joined(fragments), prelude)


def run(scratch: Scratch, *command: str | Path) -> None:
    """On host, or if that refuses a request, on the first other adapter that does not."""
    failures = ""
    for adapter in ("host", *STOOD_IN_FOR):
        variables = {"CP_ADAPTER": adapter, "CP_LAYERS": "validate,trace", **backend(adapter)}
        done = scratch.attempt(*command, **variables)
        if done.returncode == 0:
            return
        failures += f"\non {adapter}, exit status {done.returncode}:\n...{done.stdout[-1000:]}"
        if "CP_RESULT_ERROR_UNSUPPORTED" not in done.stdout:
            break
    raise Wrong(failures)
