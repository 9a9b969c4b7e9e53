"""Draws what `cpctl tune` found on public programs as an SVG: plot_survey.py survey.csv survey.svg"""

import argparse
import csv
import math
from html import escape
from pathlib import Path

Row = dict[str, str]

LEFT, TOP, PLOT_WIDTH, ROW_HEIGHT = 160, 72, 520, 17
TICK = 0.05
BAR, MARK = "#8fd0f5", "#004a75"


def label(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def draw(rows: list[Row]) -> str:
    rows = sorted(rows, key=lambda row: -float(row["verdict"]))
    ticks = math.ceil((max(float(row[key]) for row in rows for key in ("high", "cupti")) - 1) / TICK)
    bottom = TOP + len(rows) * ROW_HEIGHT

    def x(gain: float | str) -> float:
        return LEFT + 20 + (float(gain) - 1) / (ticks * TICK) * PLOT_WIDTH

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + PLOT_WIDTH + 60}" height="{bottom + 28}"',
        ' font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>',
        label(x(1), 22, f"Speed of all kernels together over plain code, in {len(rows)} programs", "start"),
        f'<rect x="{x(1)}" y="38" width="24" height="11" fill="{BAR}"/>',
        label(x(1) + 30, 48, "the verdict, with its 95% interval", "start"),
        f'<circle cx="{x(1) + 270}" cy="44" r="3.5" fill="{MARK}"/>',
        label(x(1) + 280, 48, "timed separately, by CUPTI", "start"),
    ]
    for gain in (1 + step * TICK for step in range(ticks + 1)):
        parts.append(
            f'<path d="M{x(gain):.1f},{TOP - 8}V{bottom}" stroke="{"#ddd" if gain > 1 else "#444"}"/>'
        )
        parts.append(label(x(gain), bottom + 16, f"{gain:.2f}x", "middle"))
    for index, row in enumerate(rows):
        y = TOP + index * ROW_HEIGHT
        parts += [
            label(LEFT, y + 4, row["program"], "end"),
            f'<path d="M{x(1)},{y}H{x(row["verdict"]):.1f}" stroke="{BAR}" stroke-width="11"/>',
            f'<path d="M{x(row["low"]):.1f},{y}H{x(row["high"]):.1f}" stroke="{MARK}"/>',
            f'<circle cx="{x(row["cupti"]):.1f}" cy="{y}" r="3.5" fill="{MARK}"/>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    arguments.svg.write_text(draw(list(csv.DictReader(arguments.csv.read_text().splitlines()))))


if __name__ == "__main__":
    main()
