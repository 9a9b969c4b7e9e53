"""Builds and runs this folder's programs."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def run(*command, adapter="host", **variables):
    """Returns the exit status, and the output with the errors."""
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        env=os.environ | {"CP_ADAPTER": adapter} | variables,
    )
    return done.returncode, done.stdout


def build(folder, name, *options, target="host"):
    """A warning fails the test too: that is how LLVM says that it dropped the debug information."""
    program = folder / Path(name).stem
    targets = ["--target", target] if target else []
    status, said = run(os.environ["CPCC"], *targets, *options, HERE / name, "-o", program)
    assert (status, said) == (0, ""), said
    return program


def place(name, word):
    """Gives "name:12" for the line whose comment has the word."""
    for number, line in enumerate((HERE / name).read_text().splitlines(), 1):
        if word in line.partition("  // ")[2].split():
            return f"{name}:{number}"
    raise KeyError(word)
