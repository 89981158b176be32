"""A fitted selector as a table for people, or as JSON for programs."""

import json
import math
from collections.abc import Hashable
from typing import Any

import pandas as pd

from gpuboruta.cli.messages import for_terminal, in_command_words
from gpuboruta.report.answer import Answer
from gpuboruta.report.labels import display_width, printable, short_labels
from gpuboruta.report.results import Result, Steps, Verdicts
from gpuboruta.report.stability import describe as describe_stability
from gpuboruta.report.tables import Column, figures

MAX_REJECTED_ROWS = 20
BAR_WIDTH = 20
CELL_WIDTH = 48
_SURPRISING_REJECTIONS = {
    "linked": "although linked to the target on their own",
    "lucky": "since luck could explain their high hit rates",
}


def describe(answer: Answer) -> str:
    """The result, in lines for a terminal."""
    result = answer.result
    lines = [f"Caution: {_said(caution)}\n" for caution in answer.cautions()]
    if isinstance(result, Verdicts):
        lines += _verdict_lines(answer, result)
    else:
        lines += [
            *_table(figures(result), result.names),
            "",
            f"{result.tally()}: {_said(result.stop_reason)}.",
        ]
    lines.append(answer.headline() + (f": {_marked_names(answer)}" if answer.kept else "."))
    lines += filter(None, [_said(answer.chance())])
    if answer.stability is not None:
        lines.append(describe_stability(answer.stability.attrs))
    lines.append(f"Task: {result.task}. Engine: {result.engine}. Seed: {result.seed}.")
    return "\n".join([*lines, *(f"Note: {_said(note)}" for note in answer.notes())])


def _said(message: str) -> str:
    return for_terminal(in_command_words(message))


def _marked_names(answer: Answer) -> str:
    marks = {name: f" ({'; '.join(marks)})" for name, marks in answer.marks.items()}
    return ", ".join(printable(name) + marks.get(name, "") for name in answer.kept)


def _names(names: list[Hashable]) -> str:
    rest = len(names) - MAX_REJECTED_ROWS
    return ", ".join(map(printable, names[:MAX_REJECTED_ROWS])) + (f" and {rest:,} more" if rest > 0 else "")


def _verdict_lines(answer: Answer, result: Verdicts) -> list[str]:
    shown = result.best_first()[: (result.decisions != "rejected").sum() + MAX_REJECTED_ROWS]
    table = figures(result, len(shown))
    names, importances = table[0].cells, result.summary["median_importance"].iloc[shown]
    if answer.stability is not None:
        table.insert(-1, Column("subsamples", [f"{answer.frequencies[name]:.0%}" for name in names]))
    lengths = (BAR_WIDTH * importances / importances.abs().max()).fillna(0)
    lines = _table([*table, Column("", ["#" * round(length) for length in lengths], "prose")], result.names)
    if hidden := len(result.names) - len(shown):
        lines.append(f"... and {hidden:,} more rejected")
    lines += ["", f"{result.tally()}."]
    if "tentative" in result.decisions and not result.settings["keep_tentative"]:
        lines.append(
            "Tentative columns are too close to call, and not selected: see --rough-fix, --keep-tentative."
        )
    rejections = answer.rejections()
    for reason, words in _SURPRISING_REJECTIONS.items():
        if reason in rejections:
            lines.append(f"Rejected, {words}: {_names(rejections[reason])}")
    return lines


def _table(columns: list[Column], names: list[Hashable]) -> list[str]:
    padded = []
    for heading, cells, kind in columns:
        texts = [
            heading,
            *(short_labels(cells, CELL_WIDTH, names) if kind == "name" else map(for_terminal, cells)),
        ]
        width = max(map(display_width, texts))
        gaps = [" " * (width - display_width(text)) for text in texts]
        padded.append(
            [gap + text if kind == "number" else text + gap for text, gap in zip(texts, gaps, strict=True)]
        )
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def as_record(result: Result) -> dict[str, Any]:
    """The result, in values that JSON can hold."""
    record: dict[str, Any] = {
        "selected": result.selected,
        "task": result.task,
        "engine": result.engine,
        "seed": result.seed,
        "stop_reason": in_command_words(result.stop_reason),
        "cautions": list(map(in_command_words, result.cautions)),
    }
    if isinstance(result, Verdicts):
        record |= {**result.by_verdict(), "rounds": len(result.history), "fdr": result.fdr}
        record |= {"linked": result.linked, "rough_fixed": result.rough_fixed}
    elif isinstance(result, Steps):
        record["chance"] = None if math.isnan(result.chance) else result.chance
    return record | {"summary": frame_records(result.summary)}


def frame_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for what is not finite. pandas' own JSON would round a small p-value to 0."""
    rows = frame.reset_index(names=frame.index.name or "column").to_dict("records")
    return json.loads(json.dumps(rows), parse_constant=lambda _: None)
