"""Policy files that are in memory."""

import os
from dataclasses import dataclass
from pathlib import Path

from .errors import InvalidPolicy, from_result


@dataclass(frozen=True)
class PolicyFile:
    """What a tuner gives, and a build takes. `name` is for messages."""

    name: str
    text: str


def deployed() -> list[PolicyFile]:
    """The file that CP_POLICY_FILE names, if any, for code whose arguments the C API cannot name."""
    path = os.environ.get("CP_POLICY_FILE")
    try:
        return [PolicyFile(path, Path(path).read_text(encoding="utf-8"))] if path else []
    except OSError as error:
        raise from_result("CP_RESULT_ERROR_SYSTEM", f"CP_POLICY_FILE: {error}") from None
    except UnicodeDecodeError:
        raise InvalidPolicy(f"{path} is not UTF-8 text") from None
