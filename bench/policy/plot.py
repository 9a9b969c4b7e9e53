"""Draws the JSON of `cp-bench-policy gain` as an SVG: plot.py gain.json gain.svg"""

import argparse
import json
import math
from dataclasses import dataclass
from html import escape
from pathlib import Path

Row = dict[str, float]

KERNELS = ["dot", "reuse", "gather"]
PANEL_WIDTH, PANEL_HEIGHT, GAP, LEFT, TOP = 260, 250, 24, 64, 56
WIDTH, HEIGHT = LEFT + len(KERNELS) * (PANEL_WIDTH + GAP), TOP + PANEL_HEIGHT + 112


@dataclass(frozen=True)
class Series:
    key: str
    label: str
    colour: str
    dashed: bool = False
    width: float = 2

    def line(self, points: list[tuple[float, float]]) -> str:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        dashes = ' stroke-dasharray="4 4"' if self.dashed else ""
        stroke = f'stroke="{self.colour}" stroke-width="{self.width}"{dashes}'
        return f'<polyline points="{path}" fill="none" {stroke}/>'


# The first four nearly coincide, so the lower ones are drawn wider.
SERIES = [
    Series("stream", "libcp: stream", "#8fd0f5", width=7),
    Series("stream_by_hand", "the same by hand", "#004a75", dashed=True, width=1.2),
    Series("keep", "libcp: stream and keep", "#e69f00", width=3),
    Series("keep_by_hand", "the same by hand", "#8a3c00", dashed=True, width=1.2),
    Series("dlcm_cg", "ptxas -dlcm=cg", "#999999"),
    Series("dlcm_cs", "ptxas -dlcm=cs", "#cc79a7"),
    Series("window", "access-policy window", "#009e73"),
]


def text(x: float, y: float, words: str, anchor: str = "middle", size: int = 12) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'


def panel(index: int, rows: list[Row], ticks: list[float]) -> list[str]:
    left = LEFT + index * (PANEL_WIDTH + GAP)
    largest = int(rows[-1]["hot_mib"])

    def x(size: float) -> float:
        return left + size / largest * PANEL_WIDTH

    def y(gain: float) -> float:
        return TOP + (ticks[-1] - gain) / (ticks[-1] - ticks[0]) * PANEL_HEIGHT

    parts = [text(x(largest / 2), TOP - 8, KERNELS[index], size=14)]
    for tick in ticks:
        colour = "#444" if tick == 1 else "#e4e4e4"
        parts.append(f'<path d="M{left},{y(tick):.1f}h{PANEL_WIDTH}" stroke="{colour}"/>')
        if index == 0:
            parts.append(text(left - 8, y(tick) + 4, f"{tick:.1f}x", "end"))
    parts += [text(x(size), y(ticks[0]) + 16, str(size)) for size in range(0, largest + 1, 8)]
    parts.append(text(x(largest / 2), y(ticks[0]) + 34, "re-read operand (MiB)"))
    return parts + [
        series.line([(x(row["hot_mib"]), y(row[series.key])) for row in rows]) for series in SERIES
    ]


def legend() -> list[str]:
    parts = []
    for index, series in enumerate(SERIES):
        x, y = LEFT + index // 2 * 215, HEIGHT - 46 + index % 2 * 20
        parts += [series.line([(x, y), (x + 28, y)]), text(x + 36, y + 4, series.label, "start")]
    return parts


def draw(device: str, sweeps: list[list[Row]]) -> str:
    gains = [row[series.key] for rows in sweeps for row in rows for series in SERIES]
    ticks = [step / 5 for step in range(math.floor(min(gains) * 5), math.floor(max(gains) * 5) + 2)]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}">',
        "<style>text { font-family: sans-serif }</style>",
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 22, f"Speed over the plain kernel, with 1 GiB streamed ({device})", size=15),
    ]
    for index, rows in enumerate(sweeps):
        parts += panel(index, rows, ticks)
    return "\n".join([*parts, *legend(), "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    results = json.loads(arguments.json.read_text())
    arguments.svg.write_text(draw(results["device"], [results[name] for name in KERNELS]))


if __name__ == "__main__":
    main()
