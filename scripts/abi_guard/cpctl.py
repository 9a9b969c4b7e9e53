"""cpctl's commands and options, as its help lists them."""

import re
from collections.abc import Iterator
from pathlib import Path

from .common import Tree, run
from .lock import Promise

# A heading, or a line such as "  -o,--output TEXT ... REQUIRED   What it does".
ENTRY = re.compile(r"^(?:(?P<heading>\w+):|  (?P<names>\S+)(?P<form>(?: \S+)*))", re.MULTILINE)


def command_promises(program: Path, words: list[str]) -> Iterator[Promise]:
    command = " ".join(["cpctl", *words])
    yield Promise(command, "command")
    heading = ""
    for entry in ENTRY.finditer(run(program, *words, "--help").stdout):
        if entry["heading"]:
            heading = entry["heading"]
        elif heading == "Subcommands":
            yield from command_promises(program, [*words, entry["names"]])
        elif heading in ("Positionals", "Options"):
            form = re.split(" Needs:| Excludes:", entry["form"])[0].split()
            kind = "takes values" if "..." in form else "takes a value" if form else "flag"
            for name in entry["names"].split(","):
                yield Promise(f"{command} {name}", kind, command if "REQUIRED" in form else None)
                if "REQUIRED" in form:
                    yield Promise(f"{command} {name} required", "yes", command)
                for choice in re.findall(r"\w+", "".join(re.findall(r"\{.*\}", entry["form"]))):
                    yield Promise(f"{command} {name} {choice}", "choice")


def promises(tree: Tree) -> Iterator[Promise]:
    return command_promises(tree.build / "bin/cpctl", [])
