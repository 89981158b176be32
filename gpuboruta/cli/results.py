"""A fitted selector as a table for people, or as JSON for programs."""

import json
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gpuboruta.report.html import best_first, format_cell, is_boruta
from gpuboruta.report.labels import display_width, shorten

MAX_REJECTED_ROWS = 20
BAR_WIDTH = 20


def describe(selector: Any, stability: Any = None) -> str:
    """The result, in lines for a terminal."""
    lines = (
        _describe_boruta(selector, stability) if is_boruta(selector) else _describe_steps(selector, stability)
    )
    if stability is not None:
        from gpuboruta.resampling.result import describe as describe_stability

        lines.append(describe_stability(stability.attrs))
    lines.append(f"Task: {selector.task_}. Engine: {selector.engine_}. Seed: {selector.seed_}.")
    lines += [f"Note: {note}." for note in getattr(selector, "notes_", [])]
    return "\n".join(lines)


def _describe_boruta(selector: Any, stability: Any) -> list[str]:
    counts = {
        verdict: len(getattr(selector, f"{verdict}_")) for verdict in ("confirmed", "tentative", "rejected")
    }
    shown = best_first(selector)[: counts["confirmed"] + counts["tentative"] + MAX_REJECTED_ROWS]
    summary = selector.summary().iloc[shown]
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
    if hidden := len(selector.columns_) - len(shown):
        lines.append(f"... and {hidden:,} more rejected")
    tally = ", ".join(f"{count:,} {verdict}" for verdict, count in counts.items())
    lines += ["", f"{tally} after {selector.n_iter_} rounds."]
    if counts["tentative"] and not selector.keep_tentative:
        lines.append(
            "Tentative columns are too close to call, and not selected: see --rough-fix, --keep-tentative."
        )
    return lines


def _importance(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.2f}"


def _describe_steps(selector: Any, stability: Any) -> list[str]:
    steps = selector.summary().reset_index(names=selector.summary().index.name or "column")
    steps = steps.drop(columns="subset", errors="ignore")
    columns = {str(name).replace("_", " "): list(map(format_cell, steps[name])) for name in steps}
    numeric = [str(name).replace("_", " ") for name in steps.select_dtypes("number")]
    names = [
        shorten(name) + ("" if stability is None else f" ({stability.frequency[name]:.0%} of subsamples)")
        for name in selector.selected_
    ]
    return [
        *_table(columns, numeric),
        "",
        f"Selected {len(names):,} of {len(selector.columns_):,}: {', '.join(names)}",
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


def as_record(selector: Any) -> dict[str, Any]:
    """The result, in values that JSON can hold."""
    record = {
        "selected": list(selector.selected_),
        "task": selector.task_,
        "engine": selector.engine_,
        "seed": int(selector.seed_),
    }
    if is_boruta(selector):
        record |= {
            verdict: getattr(selector, f"{verdict}_") for verdict in ("confirmed", "tentative", "rejected")
        }
        record["rounds"] = selector.n_iter_
    return record | {"summary": frame_records(selector.summary())}


def frame_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(frame.reset_index(names=frame.index.name or "column").to_json(orient="records"))
