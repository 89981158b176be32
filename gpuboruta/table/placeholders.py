"""Numbers such as -9999, which stand for "unknown" in a target."""

import re
from dataclasses import dataclass

import numpy as np

from gpuboruta.table.arrays import Array, array_module, to_host

# A placeholder lies beyond the other values by more than this many times their range (benchmark: safeguards).
PLACEHOLDER_GAP = 1
_MOST_AT_AN_END = 4  # surveys have a few: refused, not asked, unknown
_USUAL_FORMS = re.compile(
    r"""
    -?(99+[6-9]|777+|888+)(\.\d+)? | -(1|9|77|88|9[6-9])(\.9+)?  # the codes of surveys and instruments
    | -?(3276[78]|65535|214748364[78]|4294967295)                 # the ends of whole-number types
    | .*e\+(1[89]|[2-9]\d|\d{3})                                  # the fill values of scientific formats
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Placeholders:
    values: list[float]
    rows: Array  # per row: whether it holds one

    def __str__(self) -> str:
        values = " or ".join(f"{value:.10g}" for value in self.values)
        return f"the target is {values} in {int(self.rows.sum()):,} row(s), which looks like a placeholder"


def find_placeholders(values: Array) -> Placeholders | None:
    """Values that have a placeholder's form, lie far from all others, and fill under half of the rows.

    The form matters: any other far value may be real, as the zero of those who bought nothing is.
    """
    xp = array_module(values)
    if not (_has_the_form(float(values.min())) or _has_the_form(float(values.max()))):
        return None
    distinct = xp.unique(values)
    lowest, highest = to_host(distinct[:_MOST_AT_AN_END]), to_host(distinct[-_MOST_AT_AN_END:])[::-1]
    n_low, n_high = (
        int(np.cumprod([_has_the_form(value) for value in end]).sum()) for end in (lowest, highest)
    )
    if len(distinct) - n_low - n_high < 2:
        return None
    low, high = float(distinct[n_low]), float(distinct[-1 - n_high])
    gap = PLACEHOLDER_GAP * (high - low)
    found = [value for value in [*lowest[:n_low], *highest[:n_high]] if not low - gap <= value <= high + gap]
    rows = (values < low - gap) | (values > high + gap)
    return Placeholders(sorted(found), rows) if 0 < 2 * int(rows.sum()) < len(values) else None


def _has_the_form(value: float) -> bool:
    return _USUAL_FORMS.fullmatch(f"{value:.10g}") is not None
