"""From a file to a selection, its reduced table and its report. The command and the page both run this."""

import argparse
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gpuboruta
from gpuboruta.cli.inputs import check_destinations, check_report_name, find_columns, read_options, seed_of
from gpuboruta.cli.messages import in_command_words, warnings_as_notes
from gpuboruta.cli.methods import build_selector
from gpuboruta.cli.study import Study
from gpuboruta.core.progress import Verbose
from gpuboruta.files import FileError, Sheet, check_format, read_sheet, read_values, write_sheet
from gpuboruta.files.sheet import quoted
from gpuboruta.report.findings import Findings
from gpuboruta.report.html import Origin, examine_columns, render_report, save
from gpuboruta.report.results import Result
from gpuboruta.table import as_table

PANDAS_INDEX = "__index_level_"


class Listener:
    """Hears how a selection is going. This one ignores it."""

    verbose: Verbose = "auto"  # for the selector
    words = staticmethod(in_command_words)  # for the report's advice

    def stage(self, message: str) -> None: ...

    def file_stage(self, message: str) -> None:
        self.stage(message)

    def note(self, message: str) -> None: ...


@dataclass
class Selection:
    result: Result
    target: str
    findings: Findings
    stability: Any
    rows_without_target: int
    excluded: list[str]
    passed_through: list[str]
    notes: list[str]
    written: list[str]  # the reduced table's columns


def select_from_file(options: argparse.Namespace, listener: Listener) -> Selection:
    """Do all that `gpuboruta select` does, except print the result."""
    check_destinations(options.file, [options.output, options.report])
    check_report_name(options.report)
    if options.output:
        check_format(options.output)
    notes: list[str] = []

    def note(message: str) -> None:
        if message not in notes:
            notes.append(message)
            listener.note(message)

    listener.file_stage(f"Reading {options.file.name}")
    reading = read_options(options)
    sheet = read_sheet(options.file, reading)
    if options.output:
        check_format(options.output, sheet.cells.num_rows)
    for message in sheet.notes:
        note(message)
    study = Study.of(sheet, options)
    target, (candidates, excluded, passed_through) = study.target, _roles(sheet, study, options)
    values = read_values(sheet, [*candidates, *study.others, target], reading)
    for name in (name for name in (target, *study.others) if name in values.doubts):
        raise values.doubts[name]
    for message in values.notes:
        note(message)
    table, rows_without_target = study.usable_rows(values.table)
    if rows_without_target:
        note(f"{rows_without_target:,} row(s) have no {target!r}, so they are left out of the fit.")
    X, y, design = as_table(table.select(candidates)), study.y(table), study.fit_arguments(table)

    listener.stage(f"Selecting among {len(candidates):,} columns, on {table.num_rows:,} rows")
    seed = seed_of(options)
    with warnings_as_notes(note):
        selector = build_selector(options, seed, listener.verbose).fit(X, y, **design)
    if options.rough_fix:
        selector = selector.rough_fix()
    stability = None
    if options.stability:
        listener.stage(f"Repeating on {options.stability} subsamples")
        repeated = build_selector(options, seed, False).set_params(task=selector.task_)
        with warnings_as_notes(note):
            stability = gpuboruta.stability(
                repeated,
                X,
                y,
                options.stability,
                verbose=listener.verbose,
                random_state=seed,
                **design,
            )
    result = selector.plain_result()
    findings = examine_columns(result, X, y)

    written = [*selector.selected_, *passed_through, target]
    if options.output:
        listener.file_stage(f"Writing {options.output.name}")
        for message in write_sheet(sheet, written, options.output, reading):
            note(message)
    if options.report:
        listener.file_stage(f"Writing {options.report.name}")
        kept = [name for name in passed_through if name not in study.others]
        roles = {**study.roles(), "Excluded": excluded, "Passed through, outside the fit": kept}
        listed = [f"{role}: {quoted(names, 30)}." for role, names in roles.items() if names]
        origin = Origin(options.file.name, target, _command(options, seed), [*notes, *listed], listener.words)
        save(render_report(result, findings, stability, origin), options.report)
    return Selection(
        result, target, findings, stability, rows_without_target, excluded, passed_through, notes, written
    )


def _roles(sheet: Sheet, study: Study, options: argparse.Namespace) -> tuple[list[str], list[str], list[str]]:
    """The columns to judge, to exclude, and to pass through."""
    target = study.target
    excluded, passed_through = find_columns(sheet, options.exclude), find_columns(sheet, options.keep)
    if target in excluded:
        raise FileError(f"The target {target!r} cannot be excluded.")
    if both := [name for name in excluded if name in passed_through]:
        raise FileError(f"{quoted(both)} cannot be both excluded and kept.")
    passed_through += [name for name in study.others if name not in (*excluded, *passed_through)]
    taken = {target, *excluded, *passed_through}
    passed_through += [name for name in sheet.names if name.startswith(PANDAS_INDEX) and name not in taken]
    taken.update(passed_through)
    candidates = [name for name in sheet.names if name not in taken]
    if not candidates:
        raise FileError(f"There is no column left to explain {target!r} with.")
    return candidates, excluded, passed_through


def _command(options: argparse.Namespace, seed: int) -> str:
    """The command that repeats the run. A report gets passed on, so it names files without their folders."""
    paths = {options.file, options.output, options.report}
    words = []
    for word in options.argv:
        flag, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        words.append(flag + equals + (Path(value).name if Path(value) in paths else value))
    return shlex.join(["gpuboruta", *words, *(["--seed", str(seed)] if options.seed is None else [])])
