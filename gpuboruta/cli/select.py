"""`gpuboruta select`."""

import argparse
import json
import sys

from gpuboruta.cli.messages import in_command_words, say
from gpuboruta.cli.results import as_record, describe, frame_records
from gpuboruta.cli.selection import Listener, Selection, select_from_file
from gpuboruta.report.answer import Answer

MAX_WARNINGS = 10


class _Terminal(Listener):
    def stage(self, message: str) -> None:
        say(message)

    def file_stage(self, message: str) -> None:
        if sys.stderr.isatty():  # in a log, a file's error should stand alone
            say(message)

    def note(self, message: str) -> None:
        say(f"Note: {message}")


def run(options: argparse.Namespace) -> None:
    selection = select_from_file(options, _Terminal())
    answer = Answer(selection.result, selection.findings, selection.stability)
    if options.json:
        print(json.dumps(_record(selection, answer, options.method), indent=2))
    else:
        print(describe(answer), flush=True)
    for warning in [*answer.warnings(of_kept=True), *answer.warnings(of_kept=False)][:MAX_WARNINGS]:
        say(f"Warning: {warning}")
    for path in filter(None, (options.output, options.report)):
        say(f"Wrote {path}")


def _record(selection: Selection, answer: Answer, method: str) -> dict[str, object]:
    findings, stability = selection.findings, selection.stability
    return {
        "method": method,
        "target": selection.target,
        **as_record(selection.result),
        "chance_in_words": in_command_words(answer.chance()),
        "rows": findings.n_rows,
        "rows_without_target": selection.rows_without_target,
        "excluded": selection.excluded,
        "passed_through": selection.passed_through,
        "give_aways": findings.give_aways,
        "identifiers": findings.identifiers,
        "near_duplicates": findings.duplicates,
        "notes": [*selection.notes, *map(in_command_words, selection.result.notes)],
        **(
            {}
            if stability is None
            else {"stability": {**stability.attrs, "columns": frame_records(stability)}}
        ),
    }
