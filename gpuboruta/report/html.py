"""The self-contained HTML report, and the table that a notebook shows."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from gpuboruta.core.atomic import replacing
from gpuboruta.core.version import __version__
from gpuboruta.report.answer import FIRM_SHARE, Answer
from gpuboruta.report.findings import DUPLICATE_CORRELATION, MAX_COLUMNS, Findings, examine
from gpuboruta.report.labels import KIND_WORDS
from gpuboruta.report.results import Result, Verdicts
from gpuboruta.report.tables import Column, Measure, figures
from gpuboruta.report.wording import counted, pieces, sentence
from gpuboruta.table import as_table
from gpuboruta.table.selector import check_columns

NOTEBOOK_ROWS = 15


@dataclass(frozen=True)
class Origin:
    """Where the table came from, when a command rather than a program made the report."""

    file: str
    target: str
    command: str
    notes: list[str] = field(default_factory=list)
    words: Callable[[str], str] = str  # turns advice that names parameters into its reader's words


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
    from gpuboruta.report.pictures import draw_pictures

    answer = Answer(result, findings, stability)
    return _template(result.template).render(
        version=__version__,
        result=result,
        answer=answer,
        origin=origin,
        words=origin.words if origin else str,
        stability=stability,
        findings=findings,
        figures=figures(result, MAX_COLUMNS),
        each_column=_each_column(answer),
        pictures=draw_pictures(result, stability),
    )


def _each_column(answer: Answer) -> list[Column]:
    result, findings = answer.result, answer.findings
    shown = result.best_first()[:MAX_COLUMNS]
    names = [result.names[at] for at in shown]
    if isinstance(result, Verdicts):
        table = figures(result, MAX_COLUMNS)
    else:
        verdicts = ["selected" if answer.is_kept(name) else "left out" for name in names]
        table = [Column("column", names, "name"), Column("verdict", verdicts, "verdict")]
    if answer.stability is not None:
        table.append(Column("selected in repeats", [f"{answer.frequencies[name]:.0%}" for name in names]))
    if findings:
        facts = [findings.facts[name] for name in names]
        table.append(Column("read as", [KIND_WORDS[fact.kind] for fact in facts], "prose"))
        table.append(Column("different values", [f"{fact.distinct:,}" for fact in facts]))
        table.append(Column("missing", [f"{fact.missing:,}" for fact in facts]))
    elif result.kinds:
        table.append(Column("read as", [KIND_WORDS[result.kinds[at]] for at in shown], "prose"))
    return table


def notebook_table(result: Result) -> str:
    """The first rows of the summary, as a fragment of HTML."""
    table = figures(result, NOTEBOOK_ROWS)
    return _template("notebook.html").render(result=result, answer=Answer(result), table=table)


def _prose(message: str) -> Markup:
    """Quoted names are isolated, so that right-to-left ones keep their order."""
    name = Markup("“<bdi>{}</bdi>”")
    return Markup().join(name.format(text) if mark else escape(text) for text, mark in pieces(message))


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gpuboruta.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        count="{:,}".format,
        percent="{:.0%}".format,
        repr=repr,
        prose=_prose,
        sentence=sentence,
        counted=counted,
    )
    environment.globals.update(
        duplicate_correlation=DUPLICATE_CORRELATION,
        firm_share=FIRM_SHARE,
        measure_of=Measure.of,
    )
    return environment.get_template(name)
