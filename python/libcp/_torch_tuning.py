"""The body of libcp.torch.tune."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch

from . import _inductor
from ._mutates import changed_views, items_of, views_in
from ._saved import Saved
from ._search import Found, validated
from ._torch_outputs import tensors_in
from ._torch_runs import own_stream
from ._triton_trials import Subject, tune_subjects
from .arrays import View
from .errors import InvalidArgument
from .policy_file import PolicyFile
from .tuning import Search, Tuning, Verdict

_KERNELS_SHOWN = 5
_LEAST_SHARE = 1e-6  # To the tuner, 0 means unknown.
# The tuner allows 6 s for each kernel of at least 2%, and so for 50 at most, unless their shares are unknown.
_MOST_KERNELS, _MOST_SECONDS = 50, 300


@dataclass(frozen=True)
class StepTuning:
    """What libcp.torch.tune found. `speedup` and `verdict` are those of the whole file on the whole step."""

    policy_file: PolicyFile
    # By name, or by label where an earlier kernel has the name. Each `speedup` is the kernel's part of the
    # step's, as far as the search can tell, so their product is the step's.
    kernels: dict[str, Tuning]
    speedup: float = 1
    verdict: Verdict = Verdict()
    reachable: float | None = None  # The share of the GPU's time that the kernels take, if it is known.
    table: str = ""

    def __str__(self) -> str:
        return self.table


class _Launches:
    """Follows the launches of Inductor's kernels. Those with one label are one subject."""

    def __init__(self) -> None:
        self.subjects: dict[str, Subject] = {}
        self.order: list[Subject] | None = None  # Noted while it is a list.
        # Labels with several configurations, whose lines would reach code that was not timed.
        self.ambiguous: set[Subject] = set()

    def choose(self, kernel: _inductor.Kernel, blocks: int) -> int | None:
        if kernel.code.label not in self.subjects:
            self.subjects[kernel.code.label] = Subject(kernel.code, kernel.rules)
        subject = self.subjects[kernel.code.label]
        if self.order is not None:
            self.order.append(subject)
        if kernel.code.ptx == subject.code.ptx:
            return subject.function(blocks)
        self.ambiguous.add(subject)
        return None


def _measure_shares(step: Callable[[], Any], launches: _Launches) -> tuple[list[Subject], float | None]:
    """Runs the step. Gives the kernels that it launched, and their share if the profiler sees the GPU."""
    launches.subjects.clear()  # A first run may launch kernels, or sizes, that later ones do not.
    order = launches.order = []
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        step()
        torch.cuda.synchronize()
    launches.order = None
    times: dict[str, list[float]] = defaultdict(list)
    for event in sorted(profile.events(), key=lambda event: event.time_range.start):
        if event.device_type == torch.autograd.DeviceType.CUDA and not event.is_user_annotation:
            times[event.name].append(event.time_range.elapsed_us())
    total = sum(map(sum, times.values()))
    subjects = [subject for subject in dict.fromkeys(order) if subject not in launches.ambiguous]
    if not total or not all(times[subject.code.name] for subject in subjects):
        return subjects, None
    for subject in order:  # Kernels that share a name take its times in turn.
        if own := times[subject.code.name]:
            subject.share = min(1, subject.share + max(own.pop(0) / total, _LEAST_SHARE))
    return subjects, min(1, sum(subject.share for subject in subjects))


def _reach_in_words(subjects: Sequence[Subject], reachable: float | None) -> str:
    if reachable is None:
        return f"PyTorch's profiler sees no kernel times, so all {len(subjects)} Triton kernels are searched."
    largest = sorted(subjects, key=lambda subject: -subject.share)[:_KERNELS_SHOWN]
    return (
        f"Policies can reach {reachable:.0%} of the step's time on the GPU, in {len(subjects)} of "
        "torch.compile's Triton kernels. The largest:"
    ) + "".join(f"\n{subject.share:7.1%}  {subject.code.label}" for subject in largest)


def _by_kernel(subjects: Sequence[Subject], found: Found) -> dict[str, Tuning]:
    whole = found.tuning
    header = [line for line in whole.policy_file.text.splitlines() if line.startswith(("version", "#"))]
    lines = whole.policy_file.text.splitlines()[len(header) :]
    plain = [one for one in whole.candidates if not one.policies][:1]
    prefixes = [f"{subject.code.label}:" for subject in subjects]
    weights = [
        max(math.log(gain), 1e-9) if any(line.startswith(prefix) for line in whole.policies) else 0
        for prefix, gain in zip(prefixes, found.search_gains, strict=True)
    ]
    tunings: dict[str, Tuning] = {}
    for subject, prefix, weight in zip(subjects, prefixes, weights, strict=True):
        tried = [one for one in whole.candidates if one.policies and one.policies[0].startswith(prefix)]
        own = [line for line in lines if f" {prefix}" in line]
        verdict = whole.verdict if own else Verdict("This kernel stays as it is.\n", among_neighbours=True)
        rows = [row for row in whole.table.splitlines(True) if re.match(r"rank|\s+[\d-]+ .* " + prefix, row)]
        tunings[subject.code.label if subject.code.name in tunings else subject.code.name] = replace(
            whole,
            policies=[line for line in whole.policies if line.startswith(prefix)],
            policy_file=PolicyFile(
                whole.policy_file.name, "\n".join([*header[: None if own else 1], *own, ""])
            ),
            table="".join(rows) + verdict.text,
            verdict=verdict,
            speedup=whole.speedup ** (weight / sum(weights)) if weight else 1.0,
            candidates=sorted([*plain, *tried], key=lambda one: -one.speedup) if tried else [],
        )
    return tunings


def _tune(step: Callable[[], Any], items: Any, named: list[View], search: Search) -> StepTuning:
    launches = _Launches()
    with Saved({"the step": step, "`mutates`": items}) as saved, _inductor.substituting(launches.choose):
        step()  # It compiles, and sets up such things as an optimiser's state.
        saved.keep_objects()
        returns_tensor = any(tensor.is_cuda for tensor in tensors_in(step()))
        saved.rewind()
        subjects, reachable = _measure_shares(step, launches)
        saved.rewind()
        written = [*named, *changed_views(saved)]
        if not subjects or not (returns_tensor or search.check or any(not one.on_host for one in written)):
            raise InvalidArgument(
                "the step must run a kernel of torch.compile's, and return or mutate a tensor on the GPU"
            )
        if reachable is None and len(subjects) > _MOST_KERNELS and not search.exhaustive:
            search = replace(search, max_seconds=search.max_seconds or _MOST_SECONDS)
        reach = _reach_in_words(subjects, reachable)
        if search.progress:
            search.progress(reach)
        found = tune_subjects(subjects, step, saved, written, search, among_neighbours=True)
    whole = found.tuning
    if search.progress:
        search.progress(whole.verdict.text.rstrip())
    kernels, table = _by_kernel(subjects, found), f"{reach}\n{whole.table}"
    return StepTuning(whole.policy_file, kernels, whole.speedup, whole.verdict, reachable, table)


def tune(step: Callable[[], Any], mutates: Any, search: Search | None) -> StepTuning:
    search, items = validated(search), items_of(mutates)
    search = replace(search, progress=search.progress or partial(print, file=sys.stderr, flush=True))
    named = views_in(items, "`mutates`")
    torch.cuda.init()  # Only then are there generators to save.
    with own_stream():
        return _tune(step, items, named, search)
