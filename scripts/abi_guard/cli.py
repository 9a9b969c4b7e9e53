"""Checks the parts against their baselines, or records them."""

import argparse
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from . import binary, cpctl, environment, lock, python, spec
from .common import Changes, GuardError, Tree
from .lock import Promise

ROOT = Path(__file__).resolve().parents[2]
LOCKS: dict[str, Callable[[Tree], Iterable[Promise]]] = {
    "spec": spec.promises,
    "python": python.promises,
    "cpctl": cpctl.promises,
    "environment": environment.promises,
}
PARTS = ["libraries", *LOCKS]


def baseline_of(tree: Tree, part: str) -> Path:
    return tree.source / "test/abi/baseline" / (f"{part}.lock" if part in LOCKS else f"{part}.abi")


def examine(tree: Tree, part: str, afresh: bool) -> tuple[str, Changes]:
    """The part's baseline as it would be written now, and how that differs from the one there is."""
    path = baseline_of(tree, part)
    baseline = "" if afresh or not path.exists() else path.read_text(encoding="utf-8")
    if not afresh and not baseline:
        raise GuardError(f"{path} is missing or empty")
    if part not in LOCKS:
        text = binary.describe(tree)
        return text, Changes() if afresh else binary.compare(baseline, text)
    promises = list(LOCKS[part](tree))
    compare = spec.compare if part == "spec" else lock.compare
    return lock.write(promises), Changes() if afresh else compare(lock.read(baseline), promises)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/abi", description="Guards what libcp promises.")
    parser.add_argument("action", choices=["check", "record"], help="record accepts additions only")
    parser.add_argument("--afresh", action="store_true", help="record breaks too, for a new major version")
    parser.add_argument("--part", action="append", choices=PARTS, help="only this part; may be repeated")
    parser.add_argument("--source", type=Path, default=ROOT, help="the checkout")
    parser.add_argument("--build", type=Path, help="its build; build/release by default")
    options = parser.parse_args(arguments)
    if options.afresh and options.action != "record":
        parser.error("--afresh goes with record")
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    tree = Tree(options.source, options.build or options.source / "build/release")
    try:
        parts = {part: examine(tree, part, options.afresh) for part in options.part or PARTS}
    except GuardError as error:
        print(f"abi: {error}", file=sys.stderr)
        return 1

    breaks = [f"{part} broken: {one}" for part, (_, changes) in parts.items() for one in changes.breaks]
    additions = [f"{part} added: {one}" for part, (_, changes) in parts.items() for one in changes.additions]
    if breaks:
        advice = "Only additions are allowed; docs/compatibility.md says how the API grows."
        print(*breaks, advice, sep="\n", file=sys.stderr)
        return 1
    if options.action == "check" and additions:
        usual = tree.build.resolve() == ROOT / "build/release"
        command = "scripts/abi record" + ("" if usual else f" --build {tree.build}")
        print(*additions, f"To promise these from now on, run `{command}`.", sep="\n", file=sys.stderr)
        return 1
    if options.action == "record":
        for part, (text, changes) in parts.items():
            if options.afresh or changes.additions:
                baseline_of(tree, part).parent.mkdir(parents=True, exist_ok=True)
                baseline_of(tree, part).write_text(text, encoding="utf-8")
        print(*additions, "The baseline is up to date.", sep="\n")
    return 0
