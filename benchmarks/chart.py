"""Draws the README's chart from a table of docs/performance.md: `python benchmarks/chart.py`."""

from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"

if __name__ == "__main__":
    lines = (DOCS / "performance.md").read_text(encoding="utf-8").splitlines()
    lines = lines[lines.index("## A whole selection") :]
    table = takewhile(
        lambda line: line.startswith("|"), dropwhile(lambda line: not line.startswith("|"), lines)
    )
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table)
    rows = [[cell.partition(" s;")[0] for cell in row] for row in rows if row[3]]
    figure = Figure(figsize=(7, 3.8), layout="constrained")
    ax, places = figure.subplots(), np.arange(len(rows))
    for column, offset, colour in ((1, -0.27, "#0072B2"), (2, 0, "#9CC7E0"), (3, 0.27, "#BBBBBB")):
        seconds = [float(row[column]) for row in rows]
        bars = ax.barh(places + offset, seconds, 0.25, color=colour, label=header[column])
        ax.bar_label(bars, [f"{row[column]} s" for row in rows], padding=3, fontsize=9)
    ax.set(yticks=places, yticklabels=[row[0] for row in rows], xscale="log", xlim=(0.1, 1000))
    ax.set_xlabel("Seconds for a whole selection on one CPU thread (logarithmic)")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.invert_yaxis()
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize=9)
    figure.savefig(DOCS / "images" / "speed.png", dpi=120)
