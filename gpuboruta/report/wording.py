"""Change a message's words for its reader, and leave the names that it quotes as they were typed.

Messages quote names and cells as Python does, so a quotation's end is certain whatever it holds.
"""

import ast
import re
from collections.abc import Callable, Iterator, Mapping

QUOTATION = r"""(?<![\w'"])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)"""

Rules = Mapping[str, str | Callable[[re.Match[str]], str]]  # from a pattern to what replaces it


def reword(message: str, rules: Rules) -> str:
    """Apply each rule in turn, wherever its match starts outside a quotation."""
    for pattern, replacement in rules.items():
        message = _outside_quotations(pattern, replacement, message)
    return message


def _outside_quotations(pattern: str, new: str | Callable[[re.Match[str]], str], message: str) -> str:
    def replace(found: re.Match[str]) -> str:
        return found["quotation"] or (found.expand(new) if isinstance(new, str) else new(found))

    return re.sub(f"(?:{pattern})|(?P<quotation>{QUOTATION})", replace, message)


def pieces(message: str) -> Iterator[tuple[str, str]]:
    """Each stretch with the mark that quoted it: prose has none, and a quotation comes as it was typed."""
    for position, piece in enumerate(re.split(f"({QUOTATION})", message)):
        typed = _typed(piece) if position % 2 else None
        yield (piece, "") if typed is None else (typed, piece[0])


def _typed(quotation: str) -> str | None:
    # Another library's message may quote a path, whose backslashes are no escapes.
    if not re.fullmatch(r"""([^\\\0\r]|\\([\\'"nrt]|x[\da-f]{2}|u[\da-f]{4}|U000[\da-f]{5}))*""", quotation):
        return None
    return ast.literal_eval(quotation)


def sentence(clause: str) -> str:
    """A parameter's name at its start keeps its case."""
    return re.sub(r"^[a-z]+(?=[ ,:])", lambda word: word[0].title(), clause) + (
        "" if clause.endswith(".") else "."
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
