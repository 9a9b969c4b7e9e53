"""Runs generated kernels on libcp's adapters, and compares their results with the reference's."""

import argparse
import collections
import functools
import os
import shlex
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy
from generator import Sample, generate
from kernel import Kernel, source_of
from reduce import reduce
from target import Failure, Target
from values import Undefined

LEVELS = ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"]
NOTHING = 'extern "C" __global__ void nothing() {}'


class Finding(NamedTuple):
    target: str
    kind: str
    text: str


def seed_range(text: str) -> range:
    first, _, end = text.partition(":")
    seeds = range(int(first), int(end) if end else int(first) + 1)
    if not seeds:
        raise argparse.ArgumentTypeError(f"{text} holds no seed")
    return seeds


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("seeds", type=seed_range, help="one seed, or FIRST:END without END itself")
    add(
        "--on",
        nargs="+",
        default=["host"],
        help="adapters, host:LEVEL, or host:all for each level that runs here",
    )
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="builds at a time")
    add("--batch", type=positive, default=10, help="kernels in one build")
    add("--timeout", type=float, default=20, help="seconds after which a launch counts as a hang")
    add("--failures", type=Path, default="build/differential", help="the folder for the sources that fail")
    add(
        "--reduce",
        action="store_true",
        help="shrink each kernel that fails, which takes a few hundred builds",
    )
    return parser.parse_args(words)


def usable_targets(names: list[str]) -> list[str]:
    """Ends the program if one of them cannot build at all, which would otherwise fail every seed."""
    usable = []
    for name in names:
        for level, each in enumerate([f"host:{level}" for level in LEVELS] if name == "host:all" else [name]):
            target = Target(each, 0)
            failure = target.build(NOTHING)
            target.stop()
            if not failure:
                usable.append(each)
            elif level == 0 or "this processor is" not in failure.detail:
                sys.exit(f"{each} cannot be used: {failure.detail}")
    return list(dict.fromkeys(usable))


@functools.cache
def target_of(name: str, seconds: float) -> Target:
    """A worker keeps its targets' processes, since a GPU's driver is slow to start."""
    return Target(name, seconds)


def describe_launch(kernel: Kernel) -> str:
    launch = kernel.launch()
    lines = [f"{launch.name}: grid {launch.grid}, block {launch.block}, {launch.shared_bytes} shared bytes"]
    for name, value in launch.arguments.items():
        shown = (
            f"{len(value)} elements: {value[:4].tolist()}..." if isinstance(value, numpy.ndarray) else value
        )
        lines.append(f"{name} = {shown}")
    return "\n".join(lines)


def investigate(
    sample: Sample, batch: list[Sample], target: Target, failure: Failure, options: argparse.Namespace
) -> Finding:
    """Saves the source that fails: the kernel alone if that is enough."""
    seed, kernel, _ = sample
    alone = (
        failure if len(batch) == 1 else target.check(source_of([kernel]), kernel.launch(), sample.expected)
    )
    if alone and options.reduce:
        kernel = generate(seed).kernel  # Other targets still need the sample's.
        alone = reduce(kernel, target, alone)
    failure = alone or failure
    seeds = [str(seed)] if alone else [f"{batch[0].seed}:{batch[-1].seed + 1}", "--batch", str(len(batch))]
    settings = [
        f"{name}={shlex.quote(os.environ[name])}" for name in ("PYTHONPATH", "CP_CLANG") if name in os.environ
    ]
    command = " ".join(
        [*settings, shlex.join([sys.executable, os.path.abspath(__file__), *seeds, "--on", target.name])]
    )
    features = ", ".join(sorted(kernel.features))
    text = f"seed {seed} on {target.name} ({features}): {failure.kind}: {failure.detail}"
    comment = "".join(f"// {line}\n" for line in f"{text}\n{command}\n{describe_launch(kernel)}".splitlines())
    path = options.failures / f"{seed}-{target.name.replace(':', '-')}.cu"
    options.failures.mkdir(parents=True, exist_ok=True)
    path.write_text(comment + source_of([kernel] if alone else [each.kernel for each in batch]))
    return Finding(target.name, failure.kind, f"{text}\n  source: {path}\n  repeat: {command}")


def check_batch(batch: list[Sample], target: Target, options: argparse.Namespace) -> list[Finding]:
    source = source_of([sample.kernel for sample in batch])
    failure = target.build(source)
    if failure and len(batch) > 1:
        alone = [finding for sample in batch for finding in check_batch([sample], target, options)]
        if alone:
            return alone
    failures = [failure or target.check(source, sample.kernel.launch(), sample.expected) for sample in batch]
    return [investigate(s, batch, target, f, options) for s, f in zip(batch, failures, strict=True) if f]


def check_seeds(seeds: range, options: argparse.Namespace) -> list[Finding]:
    batch, findings = [], []
    for seed in seeds:
        try:
            batch.append(generate(seed))
        except Undefined as error:
            text = f"seed {seed}: the generator is at fault, since its kernel has no single result: {error}"
            findings += [Finding(name, "undefined", text) for name in options.on]
    for name in options.on:
        findings += check_batch(batch, target_of(name, options.timeout), options)
    return findings


def main(words: list[str]) -> int:
    options = parse(words)
    seeds = options.seeds
    # The cache is for this run alone. It spares a second build after a kernel has crashed its process.
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CP_CACHE_DIR"] = cache
        options.on = usable_targets(options.on)
        failed: dict[str, collections.Counter[str]] = {name: collections.Counter() for name in options.on}
        batches = [seeds[start : start + options.batch] for start in range(0, len(seeds), options.batch)]
        with ProcessPoolExecutor(min(options.jobs, len(batches))) as pool:
            for findings in pool.map(functools.partial(check_seeds, options=options), batches):
                for finding in findings:
                    print(finding.text, flush=True)
                    failed[finding.target][finding.kind] += 1
    totals = [
        ", ".join(
            [f"{len(seeds) - kinds.total()} agree on {name}", *(f"{n} {kind}" for kind, n in kinds.items())]
        )
        for name, kinds in failed.items()
    ]
    print(f"{len(seeds)} kernels against the reference: {'; '.join(totals)}")
    return int(any(failed.values()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
