"""Decides how each block is run."""

import ast
import contextlib
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import commands
import native
from pages import ROOT, Block
from scratch import Scratch, Wrong

KERNEL = re.compile(r"^(template .*|extern \"C\" )?(CP_KERNEL|CP_DEVICE|__global__) ", re.MULTILINE)


def is_kernel(block: Block) -> bool:
    return block.language in ("cpp", "cuda") and bool(KERNEL.search(block.code))


def require_python_names(code: str) -> None:
    try:
        ast.parse(code)
    except SyntaxError as error:
        raise Wrong(f"this is not Python: {error}") from None
    promised = (ROOT / "test/abi/baseline/python.lock").read_text(encoding="utf-8")
    for name in re.findall(r"\blibcp\.(?:torch\.|triton\.)?\w+", code):
        if not re.search(rf"^{re.escape(name)}\b", promised, re.MULTILINE):
            raise Wrong(f"there is no {name}")


class Runner:
    def __init__(self, folder: Path, blocks: Sequence[Block]) -> None:
        self.folder, self.blocks = folder, blocks
        self.programs: dict[str, Path | None] = {}

    def scratch_for(self, block: Block) -> Scratch:
        """A new one, with the files that the block's page shows."""
        scratch = Scratch(Path(tempfile.mkdtemp(dir=self.folder)))
        for other in self.blocks:
            if other.file and other.page == block.page:
                (scratch.folder / other.file).write_text(other.code, encoding="utf-8")
        return scratch

    def fragment_command(self, scratch: Scratch, block: Block) -> list[str | Path]:
        """If the language's fragments do not compile together, each is compiled alone to find which."""
        alike = [b for b in self.blocks if b.language == block.language]
        fragments = [b for b in alike if not is_kernel(b) and not native.is_program(b)]
        if block.language not in self.programs:
            self.programs[block.language] = None
            with contextlib.suppress(Wrong):
                self.programs[block.language] = native.link_fragments(scratch, fragments)
        if program := self.programs[block.language]:
            return [program, str(fragments.index(block))]
        return [native.link_fragments(scratch, [block]), "0"]

    def run_native(self, scratch: Scratch, block: Block) -> None:
        if native.is_program(block):
            command = [native.link(scratch, block.language, native.located(block, block.code))]
        else:
            command = self.fragment_command(scratch, block)
        if not block.not_run:
            native.run(scratch, *command)

    def run_python(self, scratch: Scratch, block: Block) -> None:
        require_python_names(block.code)
        if not block.not_run:
            imports = "import libcp, numpy" + ", triton, libcp.triton" * ("triton" in block.code)
            (scratch.folder / "block.py").write_text(f"{imports}\n{block.given}\n{block.code}", "utf-8")
            scratch.run(sys.executable, "-B", "block.py", CP_ADAPTER="host")

    def run(self, block: Block) -> None:
        scratch = self.scratch_for(block)
        if block.language == "python":
            self.run_python(scratch, block)
        elif block.language in native.COMPILERS and not is_kernel(block):
            self.run_native(scratch, block)
        elif block.not_run or block.language == "text":
            pass
        elif is_kernel(block):
            text = f"#include <cp/kernel.h>\n{block.given}\n{native.located(block, block.code)}"
            (scratch.folder / "block.cu").write_text(text, encoding="utf-8")
            scratch.run("cpctl", "build", "block.cu", "--target", "host")
        elif block.language == "policy":
            (scratch.folder / "block.policy").write_text(block.code, encoding="utf-8")
            scratch.run("cpctl", "build", "empty.cu", "--target", "host", "--policy-file", "block.policy")
        elif block.language in ("sh", "console"):
            commands.run(scratch, f"{block.given}\n{block.code}".lstrip())
        else:
            raise Wrong(f"nothing runs a block of {block.language}")
