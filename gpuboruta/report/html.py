"""The self-contained HTML report, and the table that a notebook shows."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gpuboruta import __version__
from gpuboruta.core.atomic import replacing
from gpuboruta.report.findings import DUPLICATE_CORRELATION, MAX_COLUMNS, Findings, examine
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
class Source:
    """Where the table came from, when a command rather than a program made the report."""

    file: str
    target: str
    command: str
    notes: list[str] = field(default_factory=list)


def write_report(
    selector: Any, path: str | os.PathLike[str], X: Any = None, y: Any = None, stability: Any = None
) -> Path:
    """Write the report of any fitted selector. X and y let it find duplicates, IDs and give-aways."""
    check_is_fitted(selector)
    findings = None if X is None else examine_columns(selector, X, y)
    save(render_report(selector, findings, stability), Path(path))
    return Path(path)


def save(page: str, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def examine_columns(selector: Any, X: Any, y: Any) -> Findings:
    table = as_table(X)
    check_columns(selector, table)
    return examine(table, y, selector.task_, best_first(selector))


def best_first(selector: Any) -> list[int]:
    """Column positions, from the most to the least favoured."""
    if is_boruta(selector):
        return np.argsort(selector.ranking_).tolist()
    position = {name: at for at, name in enumerate(selector.columns_)}
    return [position[name] for name in dict.fromkeys([*selector.selected_, *selector.columns_])]


def is_boruta(selector: Any) -> bool:
    return hasattr(selector, "confirmed_")


def render_report(
    selector: Any, findings: Findings | None = None, stability: Any = None, source: Source | None = None
) -> str:
    from gpuboruta.report import plots

    order = best_first(selector)
    names = [selector.columns_[column] for column in order]
    if is_boruta(selector):
        pictures = {
            "main": _picture(selector.plot, plots.importances_height(selector)),
            "history": _picture(selector.plot_history, 4.0),
        }
    else:
        pictures = {"main": _picture(selector.plot, max(3.5, 1.5 + 0.26 * min(len(selector.selected_), 40)))}
    if stability is not None:
        pictures["stability"] = _stability_picture(selector, stability)
    kinds = getattr(selector, "kinds_", None)
    return _template("report.html").render(
        version=__version__,
        selector=selector,
        method=type(selector).__name__,
        boruta=is_boruta(selector),
        source=source,
        findings=findings,
        names=names[:MAX_COLUMNS],
        n_columns=len(names),
        selected=set(selector.selected_),
        verdicts=_verdicts(selector, names) if is_boruta(selector) else None,
        summary=_rows_of(selector, names[:MAX_COLUMNS]) if is_boruta(selector) else None,
        steps=None if is_boruta(selector) else selector.summary().reset_index().head(MAX_COLUMNS),
        kinds=dict(zip(selector.columns_, kinds, strict=True)) if kinds else {},
        kind_words=KIND_WORDS,
        duplicate_correlation=DUPLICATE_CORRELATION,
        pictures=pictures,
        stability=stability,
        settings=_settings(selector),
    )


def notebook_table(selector: Any) -> str:
    """The best-ranked columns of a fitted Boruta and their verdicts, as a fragment of HTML."""
    names = [selector.columns_[column] for column in best_first(selector)]
    return _template("notebook.html").render(
        selector=selector,
        verdicts=_verdicts(selector, names),
        summary=_rows_of(selector, names[:NOTEBOOK_ROWS]),
        hidden=max(0, len(names) - NOTEBOOK_ROWS),
    )


def _verdicts(selector: Any, ranked: list[Hashable]) -> dict[str, list[Hashable]]:
    groups = {
        verdict: set(getattr(selector, f"{verdict}_")) for verdict in ("confirmed", "tentative", "rejected")
    }
    return {verdict: [name for name in ranked if name in group] for verdict, group in groups.items()}


def _rows_of(selector: Any, names: list[Hashable]) -> dict[Hashable, dict[str, Any]]:
    position = {name: at for at, name in enumerate(selector.columns_)}
    rows = selector.summary().iloc[[position[name] for name in names]]
    return dict(zip(names, rows.to_dict("records"), strict=True))


def _settings(selector: Any) -> dict[str, Any]:
    settings = selector.get_params(deep=False)
    settings.pop("verbose", None)
    if "random_state" in settings:
        settings["random_state"] = getattr(selector, "seed_", settings["random_state"])
    return settings


def _stability_picture(selector: Any, stability: pd.DataFrame) -> str:
    from gpuboruta.report.plots import MAX_NAMED_COLUMNS
    from gpuboruta.resampling.plot import plot_stability

    if set(stability.index) != set(selector.columns_):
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
