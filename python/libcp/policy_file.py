"""Policy files that are in memory."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PolicyFile:
    """What a tuner gives, and a build takes. `name` is for messages."""

    name: str
    text: str
