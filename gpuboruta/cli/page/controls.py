"""The page's controls. Each sets the option of `gpuboruta select` that it is named after."""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gpuboruta.cli.arguments import parse
from gpuboruta.cli.methods import METHODS

Choices = Mapping[str, list[str]]  # the values of each control, and the columns of each role


@dataclass(frozen=True)
class Control:
    label: str
    choices: dict[str, str] = field(default_factory=dict)  # labels by value
    limits: dict[str, float | str] = field(default_factory=dict)  # a number field's attributes
    remedy: str = ""  # for a file that it can settle, with {} for the label


@dataclass(frozen=True)
class Role:
    label: str
    meaning: str
    is_single: bool = False


ROLES = {
    "": Role("Judge", "Find out whether it matters."),
    "target": Role("Explain", "The target: the column that the others should explain.", True),
    "keep": Role("Keep", "Do not judge it, but keep it in the download, as for an ID."),
    "exclude": Role("Leave out", "Neither judge it nor keep it."),
    "groups": Role("Group", "Rows with the same value belong together, such as one patient's.", True),
    "time": Role("Time order", "The rows follow each other in time, in this column's order.", True),
    "weights": Role("Weight", "How much each row counts.", True),
    "event": Role("Event", "The target is a waiting time, and this says whether the event came.", True),
    "adjust-for": Role("Adjust for", "Ask what matters beyond this column, such as age or batch."),
}
TEXT = Control("Read as text")  # a box in each row of the preview

_CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "gbk": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}
_FROM_FILE = {"": "From the file"}
SHEET = Control("Worksheet", {"": "The largest"}, remedy="Choose one under {}.")
READING = {
    "encoding": Control(
        "Language of the text",
        {"": "Any (Unicode)", **{code: f"{name} (Windows)" for code, name in _CODE_PAGES.items()}},
        remedy="Under {}, choose the language of the computer that saved it.",
    ),
    "delimiter": Control(
        "Between cells",
        _FROM_FILE | {name: name.title() for name in ("comma", "semicolon", "tab", "pipe", "space")},
        remedy="Mend the file, or say under {} what separates its cells.",
    ),
    "quotes": Control(
        "Quotation marks",
        _FROM_FILE | {"standard": "Enclose a cell", "literal": "Are plain text"},
        remedy="Mend the row, or say under {} what they mean in this file.",
    ),
    "header-row": Control(
        "Row of column names",
        limits={"min": 0, "placeholder": "From the file; 0 for none"},
        remedy="Enter the right number under {}, or 0 if the file has no names.",
    ),
    "decimal": Control(
        "Decimal mark",
        _FROM_FILE | {"point": "Point, as in 1.5", "comma": "Comma, as in 1,5"},
        remedy="Choose the point or the comma under {}.",
    ),
    "dates": Control(
        "Order in dates",
        _FROM_FILE | {"dmy": "Day first", "mdy": "Month first"},
        remedy="Say which under {}.",
    ),
    "na": Control(
        "Values that mean missing",
        remedy=f"If that means a missing value, enter it under {{}}. If not, tick “{TEXT.label}” in its row.",
    ),
}
SETTINGS = {
    "method": Control("Method", {name: method.label for name, method in METHODS.items()}),
    "k": Control("Most columns to pick", limits={"min": 1}),
    "fdr": Control(
        "Share of false finds to allow",
        {"": "10%", "0.01": "1%: the strictest", "0.05": "5%", "0.2": "20%: the most finds"},
    ),
    "tentative": Control(
        "Columns too close to call",
        {"": "Leave them out", "keep-tentative": "Keep them", "rough-fix": "Settle them by a weaker test"},
    ),
    "max-iter": Control("Most rounds", limits={"min": 1, "placeholder": "Automatic"}),
    "task": Control(
        "Kind of target",
        {
            "": "Whatever it looks like",
            "classification": "Classes",
            "regression": "A quantity",
            "survival": "The time until an event",
        },
    ),
    "stability": Control("Repeats to check firmness", limits={"min": 2, "placeholder": "None; try 20"}),
    "seed": Control("Seed, to repeat a run", limits={"min": 0, "max": 2**32 - 1}),
}
CONTROLS = {"sheet": SHEET, "text": TEXT, **READING, **SETTINGS}
SWITCHES = [name for name in SETTINGS["tentative"].choices if name]  # options that its values stand for


def methods_taking(control: str) -> list[str]:
    """None, for a control that applies to every method."""
    option = (SWITCHES[0] if control == "tentative" else control).replace("-", "_")
    return [name for name, method in METHODS.items() if option in (*method.parameters, *method.switches)]


def options_of(file: Path, choices: Choices, *more: str) -> argparse.Namespace:
    """Only controls and roles reach the command, and none of them names a file."""
    argv = ["select", str(file), *more]
    for name in filter(None, (*ROLES, *CONTROLS)):
        values = [str(value) for value in choices.get(name, []) if value]
        flag = "-k" if name == "k" else f"--{name}"
        if name == "tentative":
            argv += [f"--{switch}" for switch in SWITCHES if switch in values]
        elif any(value.startswith("-") for value in values):
            argv += [f"{flag}={value}" for value in values]
        elif values:
            argv += [flag, *values]  # argparse takes quadratic time over a flag for each
    return parse(argv)
