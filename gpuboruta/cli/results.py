"""A fitted selector as a table for people, or as JSON for programs."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gpuboruta.report.html import format_cell
from gpuboruta.report.labels import display_width, shorten
from gpuboruta.report.results import Result, Verdicts
from gpuboruta.report.stability import describe as describe_stability

MAX_REJECTED_ROWS = 20
BAR_WIDTH = 20


def describe(result: Result, stability: Any = None) -> str:
    """The result, in lines for a terminal."""
    lines = (
        _verdict_lines(result, stability) if isinstance(result, Verdicts) else _step_lines(result, stability)
    )
    if stability is not None:
        lines.append(describe_stability(stability.attrs))
    lines.append(f"Task: {result.task}. Engine: {result.engine}. Seed: {result.seed}.")
    return "\n".join([*lines, *(f"Note: {note}." for note in result.notes)])


def _verdict_lines(result: Verdicts, stability: Any) -> list[str]:
    shown = result.best_first()[: (result.decisions != "rejected").sum() + MAX_REJECTED_ROWS]
    summary = result.summary.iloc[shown]
    lengths = (BAR_WIDTH * summary.median_importance / summary.median_importance.abs().max()).fillna(0)
    columns = {
        "column": summary.index,
        "decision": summary.decision,
        "hit rate": [f"{rate:.0%}" for rate in summary.hit_rate],
        **(
            {}
            if stability is None
            else {"subsamples": [f"{f:.0%}" for f in stability.frequency[summary.index]]}
        ),
        "importance": [_importance(value) for value in summary.median_importance],
        "": ["#" * round(length) for length in lengths],
    }
    lines = _table(columns, right=("hit rate", "subsamples", "importance"))
    if hidden := len(result.names) - len(shown):
        lines.append(f"... and {hidden:,} more rejected")
    lines += ["", f"{result.tally()}."]
    if "tentative" in result.decisions and not result.settings["keep_tentative"]:
        lines.append(
            "Tentative columns are too close to call, and not selected: see --rough-fix, --keep-tentative."
        )
    return lines


def _importance(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.2f}"


def _step_lines(result: Result, stability: Any) -> list[str]:
    steps = result.summary.reset_index(names=result.summary.index.name or "column")
    steps = steps.drop(columns="subset", errors="ignore")
    columns = {str(name).replace("_", " "): list(map(format_cell, steps[name])) for name in steps}
    numeric = [str(name).replace("_", " ") for name in steps.select_dtypes("number")]
    names = [
        shorten(name) + ("" if stability is None else f" ({stability.frequency[name]:.0%} of subsamples)")
        for name in result.selected
    ]
    return [
        *_table(columns, numeric),
        "",
        f"Selected {len(names):,} of {len(result.names):,}: {', '.join(names)}",
    ]


def _table(columns: dict[str, Any], right: Sequence[str]) -> list[str]:
    padded = []
    for heading, values in columns.items():
        cells = [shorten(cell, 48) for cell in (heading, *values)]
        width = max(map(display_width, cells))
        gaps = [" " * (width - display_width(cell)) for cell in cells]
        padded.append(
            [gap + cell if heading in right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
        )
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def as_record(result: Result) -> dict[str, Any]:
    """The result, in values that JSON can hold."""
    record = {"selected": result.selected, "task": result.task, "engine": result.engine, "seed": result.seed}
    if isinstance(result, Verdicts):
        record |= {**result.by_verdict(), "rounds": len(result.history)}
    return record | {"summary": frame_records(result.summary)}


def frame_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(frame.reset_index(names=frame.index.name or "column").to_json(orient="records"))
