"""Writes the rows of grammar.cpp's tables from Khronos's grammar files: grammar.py FOLDER OUTPUT."""

import json
import sys
from pathlib import Path
from typing import Any


def letter(kind: str) -> str:
    """An operand's letter in Grammar::operands."""
    if kind.startswith("Id") or kind == "PairIdRefIdRef":
        return "i"
    return "s" if kind == "LiteralString" else "n"


def row(instruction: dict[str, Any]) -> str:
    kinds = [operand["kind"] for operand in instruction.get("operands", [])]
    rest = [each for each in instruction.get("operands", []) if not each["kind"].startswith("IdResult")]
    letters = "".join(letter(operand["kind"]) for operand in rest)
    # The last letter repeats. What follows an image's mask is ids.
    if kinds and kinds[-1] == "ImageOperands":
        letters += "i"
    required = sum("quantifier" not in operand for operand in rest)
    flags = ", ".join(str(kind in kinds).lower() for kind in ("IdResultType", "IdResult"))
    return f'{{{instruction["opcode"]}, "{instruction["opname"]}", {flags}, {required}, "{letters}"}},\n'


def table(name: str, path: Path) -> str:
    instructions = json.loads(path.read_text())["instructions"]
    unique = {instruction["opcode"]: instruction for instruction in reversed(instructions)}
    return f"constexpr Grammar {name}[] = {{\n{''.join(row(unique[code]) for code in sorted(unique))}}};\n"


def main() -> None:
    folder, output = map(Path, sys.argv[1:])
    output.write_text(
        table("core_rows", folder / "spirv.core.grammar.json")
        + table("opencl_rows", folder / "extinst.opencl.std.100.grammar.json")
    )


if __name__ == "__main__":
    main()
