"""The self-contained HTML report, and the table that a notebook shows."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from gpuboruta.core.atomic import replacing
from gpuboruta.core.version import __version__
from gpuboruta.report.findings import DUPLICATE_CORRELATION, MAX_COLUMNS, Findings, examine
from gpuboruta.report.results import Result, Verdicts
from gpuboruta.table import as_table
from gpuboruta.table.selector import check_columns

NOTEBOOK_ROWS = 15
KIND_WORDS = {
    "number": "numbers",
    "integer": "whole numbers",
    "boolean": "yes or no",
    "category": "categories",
    "date": "dates",
}


@dataclass(frozen=True)
class Origin:
    """Where the table came from, when a command rather than a program made the report."""

    file: str
    target: str
    command: str
    notes: list[str] = field(default_factory=list)


def write_report(
    selector: Any, path: str | os.PathLike[str], X: Any = None, y: Any = None, stability: Any = None
) -> Path:
    """Write the report of any fitted selector, as its `report` method does.

    Parameters
    ----------
    selector : Boruta, BorutaPy, MRMR or SubsetSearch
        Fitted.
    path : str or path
        The file to write.
    X, y : table and vector, optional
        The data of the fit. They let the report find duplicates, IDs and give-aways.
    stability : pandas.DataFrame, optional
        What `stability` returned.

    Returns
    -------
    pathlib.Path
        The file.
    """
    result = selector.plain_result()
    if X is not None:
        check_columns(selector, X := as_table(X))
    save(render_report(result, None if X is None else examine_columns(result, X, y), stability), Path(path))
    return Path(path)


def save(page: str, path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm") and path.is_file():
        with path.open("rb") as file:
            if not b"<!doctype html>".startswith(file.read(100).lstrip()[:15]):
                raise FileExistsError(f"{path} exists and is not a report. Give a name that ends in .html.")
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def examine_columns(result: Result, X: Any, y: Any) -> Findings:
    return examine(X, y, result.task or "auto", result.best_first())


def render_report(
    result: Result, findings: Findings | None = None, stability: Any = None, origin: Origin | None = None
) -> str:
    from gpuboruta.report import plots

    if isinstance(result, Verdicts):
        pictures = {
            "main": _picture(result.plot, plots.importances_height(result)),
            "history": _picture(partial(plots.plot_history, result), 4.0),
        }
    else:
        pictures = {"main": _picture(result.plot, max(3.5, 1.5 + 0.26 * min(len(result.selected), 40)))}
    if stability is not None:
        pictures["stability"] = _stability_picture(result, stability)
    return _template(result.template).render(
        version=__version__,
        result=result,
        origin=origin,
        findings=findings,
        shown=result.best_first()[:MAX_COLUMNS],
        kind_words=KIND_WORDS,
        duplicate_correlation=DUPLICATE_CORRELATION,
        pictures=pictures,
        stability=stability,
    )


def notebook_table(result: Result) -> str:
    """The first rows of the summary, as a fragment of HTML."""
    rows = result.summary
    if isinstance(result, Verdicts):
        rows = rows.iloc[result.best_first()][["decision", "median_importance", "hit_rate"]]
    return _template("notebook.html").render(result=result, rows=rows, most=NOTEBOOK_ROWS)


def _stability_picture(result: Result, stability: pd.DataFrame) -> str:
    from gpuboruta.report.plots import MAX_NAMED_COLUMNS
    from gpuboruta.report.stability_plot import plot_stability

    if set(stability.index) != set(result.names):
        raise ValueError("stability was computed on other columns than the selector was fitted on.")
    bars = min(MAX_NAMED_COLUMNS, int((stability["frequency"] > 0).sum()))
    return _picture(partial(plot_stability, stability), 2 + 0.24 * bars)


def _picture(draw: Callable[..., Any], height: float) -> str:
    """An SVG image as a data URL. Its labels stay text, so the browser supplies the fonts."""
    import matplotlib
    from matplotlib.figure import Figure

    from gpuboruta.report.plots import WIDTH_INCHES

    svg = io.BytesIO()
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "gpuboruta"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def format_cell(value: Any) -> str:
    """A summary's cell in a few characters."""
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    if isinstance(value, float | np.floating):
        number = float(value)
        if np.isnan(number):
            return ""
        return f"{number:.2g}" if 0 < abs(number) < 0.1 else f"{number:,.2f}"
    return "" if value is None else str(value)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gpuboruta.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(cell=format_cell, count="{:,}".format, percent="{:.0%}".format, repr=repr)
    return environment.get_template(name)
