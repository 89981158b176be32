"""Column names as labels: short, distinct, literal, and in a font that has their letters."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any

LABEL_WIDTH = 36  # in Latin letters
KIND_WORDS = {
    "number": "numbers",
    "integer": "whole numbers",
    "boolean": "yes or no",
    "category": "categories",
    "date": "dates",
}


def printable(name: Hashable) -> str:
    """The name on one line, without control characters."""
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in str(name))


def display_width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
    )


def shorten(name: Hashable, width: int = LABEL_WIDTH) -> str:
    """Cut the middle out of a long name, since names of one family differ at either end."""
    text = printable(name)
    keep = width
    short = text
    while display_width(short) > width:
        keep -= 1
        short = f"{text[: keep // 2]}…{text[-((keep + 1) // 2) :]}"
    return short


def short_labels(
    names: Iterable[Hashable], width: int = LABEL_WIDTH, among: Iterable[Hashable] = ()
) -> list[str]:
    """Like `shorten`, but no label could stand for another of `names`, or of `among`."""
    texts = list(map(str, names))
    sharing = defaultdict(list)
    rivals = map(str, among) if any(display_width(text) > width for text in texts) else ()
    for text in dict.fromkeys([*texts, *rivals]):
        sharing[shorten(text, width)].append(text)
    labels: dict[str, str] = {}
    taken = set(sharing)
    for label, alike in sharing.items():
        if len(alike) == 1:
            labels[alike[0]] = label
            continue
        for number, (text, telling) in enumerate(zip(alike, _differences(alike, width), strict=True), 1):
            while telling in taken:
                telling = f"{shorten(text, width - len(str(number)) - 3)} ({number})"
                number += 1
            labels[text] = telling
            taken.add(telling)
    return [labels[text] for text in texts]


def _differences(alike: list[str], width: int) -> list[str]:
    """Each name's start, and the part around which it differs from the others."""
    context = width // 6
    start = max(0, _shared_start(alike) - context)
    tail = max(0, _shared_start([text[::-1] for text in alike]) - context)
    head = alike[0][: min(start, context)] + "…" * (start > 0)
    end = "…" * (tail > 0)
    room = width - display_width(head + end)
    return [printable(head) + shorten(text[start : len(text) - tail], room) + end for text in alike]


def _shared_start(texts: list[str]) -> int:
    differing = (at for at, letters in enumerate(zip(*texts, strict=False)) if len(set(letters)) > 1)
    return next(differing, min(map(len, texts)))


def in_own_direction(label: str) -> str:
    """A right-to-left name, marked so that its digits and brackets stay where they were typed."""
    directions = (way for way in map(unicodedata.bidirectional, label) if way in ("L", "R", "AL"))
    return label if next(directions, "L") == "L" else f"\u202b{label}\u202c"


def text_style(labels: Iterable[str]) -> dict[str, Any]:
    """Matplotlib text properties that draw these labels as they are written."""
    from matplotlib import font_manager, rcParams

    families = list(rcParams["font.family"])
    default_font = font_manager.findfont(font_manager.FontProperties(family=families))
    lacking = {ord(letter) for label in labels for letter in label} - _letters_of(default_font)
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name))
    for font in fonts:
        if not lacking:
            break
        plain = font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
        if plain and (found := lacking & _letters_of(font.fname)):
            families.append(font.name)
            lacking -= found
    return {"fontfamily": families, "parse_math": False}


@cache
def _letters_of(font_file: str) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    try:
        return frozenset(get_font(font_file).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list of fonts outlives the fonts
        return frozenset()
