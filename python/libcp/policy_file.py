"""Policy files that are in memory."""

import os
from dataclasses import dataclass
from pathlib import Path

from . import c
from .errors import InvalidPolicy, from_result


@dataclass(frozen=True)
class PolicyFile:
    """What a tuner gives, and a build takes. `name` is for messages."""

    name: str
    text: str


def read(path: str | os.PathLike[str]) -> PolicyFile:
    try:
        return PolicyFile(os.fspath(path), Path(path).read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InvalidPolicy(f"{path} is not UTF-8 text") from None


def require_valid(file: PolicyFile) -> PolicyFile:
    """Raises InvalidPolicy for a mistake in the syntax, with no build."""
    c.cpSelectPolicies(file.text, file.name, 1)
    return file


def holds(line: str, blocks: int) -> bool:
    """Whether a line is for launches of that size."""
    return bool(c.cpSelectPolicies(line, "a line", blocks).policies)


def deployed() -> list[PolicyFile]:
    """The file that CP_POLICY_FILE names, if any, for code whose arguments the C API cannot name."""
    path = os.environ.get("CP_POLICY_FILE")
    try:
        return [read(path)] if path else []
    except OSError as error:
        raise from_result("CP_RESULT_ERROR_SYSTEM", f"CP_POLICY_FILE: {error}") from None
