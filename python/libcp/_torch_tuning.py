"""The body of libcp.torch.tune."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from ._mutates import items_of, view_of_storage, views_in
from ._saved import Saved
from ._triton_trials import tensors_in, tune_function
from .arrays import View
from .errors import InvalidArgument
from .policy_file import PolicyFile
from .torch import Policies, StepTuning
from .tuning import Search, Tuning


def tune(step: Callable[[], Any], mutates: Any, search: Search | None) -> StepTuning:
    items = items_of(mutates)
    named = views_in(items, "`mutates`")
    torch.cuda.init()  # Only then are there generators to save.
    with Saved({"the step": step, "`mutates`": items}) as saved:
        return _tune(step, saved, named, search)


def _run_once(step: Callable[[], Any], text: str) -> tuple[Policies, list[Any]]:
    policies = Policies(PolicyFile("tuned.policy", text))
    policies._deployed = []  # As in every tuning.
    with policies:
        return policies, [tensor.clone() for tensor in tensors_in(step())]


def _tune(step: Callable[[], Any], saved: Saved, named: list[View], search: Search | None) -> StepTuning:
    text = "version 1\n"
    _run_once(step, text)  # Inductor records its own graphs on a second call, which the next one refuses.
    saved.keep_objects()
    policies, outputs = _run_once(step, text)
    saved.rewind()
    written = [*named, *map(view_of_storage, saved.written()), *views_in(outputs, "the step's result")]
    if not policies._codes or all(view.on_host for view in written):
        raise InvalidArgument(
            "the step must run a kernel of torch.compile's, and return or mutate a tensor on the GPU"
        )
    tunings: dict[str, Tuning] = {}
    for tuner, code in list(policies._codes.items()):
        if code.name in tunings:
            continue

        def work(function: int, tuner: Any = tuner, policies: Policies = policies) -> None:
            with policies._trying(tuner, function):
                for output, result in zip(outputs, tensors_in(step()), strict=True):
                    output.detach().copy_(result)

        tuning = tune_function(code, work, written, search, captured=partial(saved.rewind, devices=False))
        tunings[code.name] = tuning
        if tuning.policies:
            text += tuning.policy_file.text.split("\n", 1)[1]
            policies, _ = _run_once(step, text)
            saved.rewind()
    return StepTuning(PolicyFile("tuned.policy", text), tunings)
