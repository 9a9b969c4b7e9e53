#!/usr/bin/env python3
"""Makes the README's table of features per backend from the conformance runs' JSON.

A committed result in conformance/results/ comes from hardware, and takes the place of the build tree's.
Where the hardware could not test a feature that works on the stand-in, the cell says "stand-in only".
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
START, END = "<!-- features -->", "<!-- /features -->"
# What each backend's run in the build tree is on.
BACKENDS = {
    "cuda": "stand-in driver",
    "hip": "stand-in driver",
    "level_zero": "stand-in driver",
    "opencl": "PoCL",
    "host": "CPU",
}
CELLS = {"works": "yes", "refused": "no", "not tested": "not tested"}


@dataclass
class Column:
    title: str
    cells: dict[str, str]


def read_run(backend: str, path: Path) -> Column:
    """The column's title is the name of the run's first device."""
    try:
        run = json.loads(path.read_text())
        if run["failed"] or not run["passed"] or run["adapter"] != backend:
            raise ValueError(f"{path} is not a run of {backend} that passed")
        cells = {name: CELLS[row["result"]] for name, row in run["features"].items()}
        # One device cannot show peer access, whatever the suite that wrote the file counted.
        if len(run["devices"]) < 2 and cells.get("peer_access") == "yes":
            cells["peer_access"] = "not tested"
        return Column(run["devices"][0]["name"], cells)
    except (json.JSONDecodeError, LookupError, TypeError) as error:
        raise ValueError(f"{path} is not what cp-conformance --json writes: {error!r}") from error


def read_column(backend: str, build: Path, results: Path) -> Column:
    built = build / f"conformance-{backend}.json"
    committed = results / f"{backend}.json"
    if not built.exists():
        raise ValueError(f"{backend} has no results in {build}: run ctest -R conformance")
    cells = read_run(backend, built).cells
    if not committed.exists():
        return Column(f"{backend} ({BACKENDS[backend]})", cells)
    hardware = read_run(backend, committed)
    for name, cell in hardware.cells.items():
        if cell == "not tested" and cells.get(name) == "yes":
            hardware.cells[name] = "stand-in only"
    return Column(f"{backend} ({hardware.title})", hardware.cells)


def render(columns: list[Column]) -> str:
    """Features with the same cells share a row, which keeps the table short."""
    rows: dict[tuple[bool, tuple[str, ...]], list[str]] = {}
    for name in dict.fromkeys(name for column in columns for name in column.cells):
        cells = tuple(column.cells.get(name, "not tested") for column in columns)
        is_policy = "." in name
        rows.setdefault((is_policy, cells), []).append(f"`{name}`" if is_policy else name.replace("_", " "))
    lines = [["feature", *(column.title for column in columns)], ["---"] * (len(columns) + 1)]
    lines += [[", ".join(rows[key]), *key[1]] for key in sorted(rows, key=lambda key: key[0])]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def with_table(readme: str, table: str) -> str:
    before, _, rest = readme.partition(START)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"the README has no {START} followed by {END}")
    return f"{before}{START}\n{table}{END}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if the table is stale")
    parser.add_argument("--build", type=Path, default=ROOT / "build/release")
    parser.add_argument("--results", type=Path, default=ROOT / "conformance/results")
    parser.add_argument("--readme", type=Path, default=ROOT / "README.md")
    options = parser.parse_args()
    try:
        table = render([read_column(backend, options.build, options.results) for backend in BACKENDS])
        old = options.readme.read_text()
        new = with_table(old, table)
        if not options.check:
            options.readme.write_text(new)
        elif new != old:
            raise ValueError(f"the README's table is stale; without --check it becomes\n{table}")
    except (OSError, ValueError) as error:
        sys.exit(f"feature_table: {error}")


if __name__ == "__main__":
    main()
