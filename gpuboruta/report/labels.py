"""Column names as plot labels: short, literal, and in a font that has their letters."""

import unicodedata
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any

LABEL_WIDTH = 36  # in Latin letters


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
