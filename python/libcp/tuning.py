"""How to tune, and what a tuning found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .policy_file import PolicyFile


@dataclass(frozen=True)
class Search:
    """How to search. Zero means the default, and the first five fields are as in cp_tune_desc_t.

    Outputs must equal the unmodified run's, bit for bit. Floats that vary from run to run may be a few times
    as far from it as unmodified runs are from each other, or else `tolerance` times the largest number in
    their array. `check` judges in place of that: it is called after a run, with what the tuned function
    returned (None for a launch), and says whether the outputs are right.

    `progress` is called with lines of text. Without it, only libcp.torch.tune prints them, to stderr.
    """

    choices: Sequence[str] = ()
    min_gain: float = 0
    max_seconds: float = 0
    exhaustive: bool = False
    repeatable: bool = False
    tolerance: float = 0
    check: Callable[[Any], bool] | None = None
    progress: Callable[[str], object] | None = None


@dataclass(frozen=True)
class Candidate:
    policies: list[str]
    state: str  # "timed", "duplicate", "wrong" or "refused".
    seconds: float
    speedup: float  # In the search, which is no proof.


class Ratio(NamedTuple):
    """A ratio of speeds, with its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Verdict:
    """What the proof measured. The fields are those of cp_tuning_verdict_t, and None is not measured."""

    text: str = ""
    proved: bool = False
    among_neighbours: bool = False
    gain: Ratio | None = None
    control: Ratio | None = None
    cold: Ratio | None = None
    loads: int = 0
    dropped: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Tuning:
    """What a tuning found. `policies` is empty, and `speedup` is 1, if the default stays."""

    policies: list[str]
    policy_file: PolicyFile
    speedup: float
    seconds: float  # How long the tuning took.
    candidates: list[Candidate]
    table: str
    verdict: Verdict = Verdict()

    def __str__(self) -> str:
        return self.table
