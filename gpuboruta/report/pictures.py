"""A result's plots as images inside the report."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from gpuboruta.report.axes import MAX_NAMED_COLUMNS, WIDTH_INCHES
from gpuboruta.report.plots import importances_height, plot_history
from gpuboruta.report.results import Result, Verdicts
from gpuboruta.report.stability_plot import plot_stability

PHONE_INCHES = 3.7


class Picture(NamedTuple):
    """Data URLs. A phone gets a drawing of its own, since shrinking the wide one would shrink its labels."""

    wide: str
    narrow: str


def draw_pictures(result: Result, stability: pd.DataFrame | None) -> dict[str, Picture]:
    pictures = {}
    if isinstance(result, Verdicts):
        if len(result.history):
            pictures["main"] = _picture(result.plot, importances_height(result))
            pictures["history"] = _picture(partial(plot_history, result), 3.6)
    elif len(result.summary):
        pictures["main"] = _picture(result.plot, _height(len(result.summary)))
    if stability is not None and (bars := int((stability["frequency"] > 0).sum())):
        untitled = pd.DataFrame(stability["frequency"].to_numpy(), stability.index, ["frequency"])
        pictures["stability"] = _picture(partial(plot_stability, untitled), _height(bars))
    return pictures


def _height(rows: int) -> float:
    return 1.1 + 0.26 * min(rows, MAX_NAMED_COLUMNS)


def _picture(draw: Callable[..., Any], height: float) -> Picture:
    return Picture(_svg(draw, WIDTH_INCHES, height), _svg(draw, PHONE_INCHES, height + 0.4))


def _svg(draw: Callable[..., Any], width: float, height: float) -> str:
    """Its labels stay text, so the browser supplies the fonts."""
    svg = io.BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "gpuboruta"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
