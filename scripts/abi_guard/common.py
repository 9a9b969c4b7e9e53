"""What all parts of the guard share."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# The only structs that may gain fields, at their end. All but the dispatch table then need a new version.
VERSIONED_STRUCTS = ("cp_loader_interface_t", "cp_adapter_interface_t")
GROWING_STRUCTS = (*VERSIONED_STRUCTS, "cp_dispatch_t")
# The only constant whose value may change.
INTERFACE_VERSION = "CP_INTERFACE_VERSION_CURRENT"


class GuardError(Exception):
    """A part could not be read, so nothing is known about it."""


@dataclass(frozen=True)
class Tree:
    source: Path
    build: Path


@dataclass
class Changes:
    breaks: list[str] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)


def run(*command: str | Path, allowed: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        raise GuardError(f"{command[0]} is missing; scripts/test installs and builds it") from None
    if done.returncode not in allowed:
        raise GuardError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done
