"""What a build tells about its policies and operands."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Access:
    """One access that a policy reached, or may have. The fields are those of cp_report_entry_t."""

    kernel: str
    variant: str
    operand: str
    kind: str
    outcome: str
    requested: frozenset[str]  # Such as {"stream"}.
    applied: frozenset[str]
    location: str
    before: str
    after: str
    reason: str


@dataclass(frozen=True)
class Report:
    accesses: list[Access]
    unmatched: list[str]  # The lines of policy files that were passed over.
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Operand:
    """Something that a policy can name. The fields are those of cp_operand_info_t."""

    kernel: str
    path: str
    name: str
    loads: int
    stores: int
    atomics: int
    uncertain: int
