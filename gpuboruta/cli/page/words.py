"""Errors and notes in the page's words, which name its controls."""

import re
from typing import TypedDict

from gpuboruta.cli.messages import describe_error, in_command_words
from gpuboruta.cli.page.controls import CONTROLS, ROLES, SWITCHES
from gpuboruta.files import FileError
from gpuboruta.report.labels import printable
from gpuboruta.report.wording import QUOTATION, Rules, pieces, reword


class Problem(TypedDict):
    message: str
    control: str | None  # the one that settles it


def _as_role(found: re.Match[str]) -> str:
    verb, role, column = found[1], f"the role “{ROLES[found[2]].label}”", found[3]
    if column and column[0] not in "'\"":
        column = repr(column)
    if verb:
        return f"{_in_place_of(verb, 'give')}{column or 'a column'} {role}"
    return f"{role} for {column}" if column else role


def _as_control(found: re.Match[str]) -> str:
    verb, name, value = found[1], found[2], found[3]
    if name in SWITCHES:
        name, value = "tentative", name
    control = CONTROLS[name]
    if not value:
        return f"{verb or ''}“{control.label}”"
    if not verb and value not in control.choices:
        return f"“{control.label}” at {value}"
    action, choice = (
        ("choose", f"“{control.choices[value]}”") if value in control.choices else ("enter", value)
    )
    return f"{_in_place_of(verb, action)}{choice} under “{control.label}”"


def _in_place_of(verb: str | None, action: str) -> str:
    return "" if not verb else f"{action.title() if verb[0].isupper() else action} "


_VERB = r"\b((?:[Pp]ass|[Uu]se|[Ss]et|[Aa]dd|[Tt]ry) )"
_CHOICES = "|".join(re.escape(value) for control in CONTROLS.values() for value in control.choices if value)
# A word after a role is its column only where the clause ends with it.
_COLUMN = rf"{QUOTATION}|\w+(?=[.,;)]|$| (?:to|and|or|if|so|with)\b)"
_PAGE_WORDS: Rules = {
    r"cannot be read(?: as \.\w+)?: (?!it is not what).*": (
        "cannot be opened. It may be damaged or cut short. Save it again, and choose the new file."
    ),
    r"\. See: gpuboruta .*": ".",
    r" \(GPUBORUTA_TRACEBACK.*": "",
    r"^argument ": "",
    r"^Unexpected (\w+): ": r"gpuboruta itself is at fault. Try another --method. It reports \1: ",
    r"Write \.csv or \.parquet": "Press “Download the table” instead",
    r"--na NA makes it a gap": "to make it a gap, enter it under --na",
    r"\bexclude (it|them)\b": r"give \1 the role “Leave out”",
    r" COLUMN\b": "",
    rf"(?:{_VERB})?--({'|'.join(filter(None, ROLES))})(?![\w-])(?: ({_COLUMN}))?": _as_role,
    rf"(?:{_VERB})?(?<![\w-])--?({'|'.join([*CONTROLS, *SWITCHES])})(?![\w-])"
    rf"(?: ({_CHOICES}|\d+(?:\.\d+)?)\b)?": _as_control,
    r"^the role": "The role",
}


def in_page_words(message: str) -> str:
    """A message of the Python API or of the command, with controls where it names their options."""
    return reword(in_command_words(message), _PAGE_WORDS)


def for_page(message: str) -> str:
    """Quoted names are as they were typed, and isolated so that right-to-left ones keep their order."""
    parts = pieces(in_page_words(message))
    return printable("".join(f"“\u2068{text}\u2069”" if mark else text for text, mark in parts))


def problem_of(error: Exception) -> Problem:
    if isinstance(error, FileError) and error.option in CONTROLS:
        control = CONTROLS[error.option]
        message = for_page(f"{error.cause} {control.remedy.format(f'“{control.label}”')}")
    else:
        message = for_page(describe_error(error))
    named = (name for name, control in CONTROLS.items() if f"“{control.label}”" in message)
    return {
        "message": message,
        "control": min(named, key=lambda name: message.index(CONTROLS[name].label), default=None),
    }
