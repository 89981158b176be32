"""What runs in the page's second process, where a run can be ended at any moment."""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

from gpuboruta.cli.page.words import for_page, in_page_words, problem_of
from gpuboruta.cli.selection import Listener, select_from_file
from gpuboruta.report.answer import Answer

_SECONDS_BETWEEN_STEPS = 0.1


class _Teller(Listener):
    """Its news are new values for the fields of a `Job`."""

    words = staticmethod(in_page_words)

    def __init__(self, tell: Callable[[dict[str, Any]], None]) -> None:
        self.verbose, self._tell, self._last_told = self._step, tell, 0.0

    def stage(self, message: str) -> None:
        self._tell({"stage": for_page(message), "step": ""})

    def _step(self, state: Any) -> None:
        if time.monotonic() - self._last_told < _SECONDS_BETWEEN_STEPS:
            return
        self._last_told = time.monotonic()
        self._tell({"step": f"Step {len(state):,}: {state}"})


def warm_up() -> None:
    """Load the libraries while the columns are being chosen."""
    for module in ("boruta.estimator", "report.plots"):
        import_module(f"gpuboruta.{module}")


def select(options: argparse.Namespace, tell: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    try:
        selection = select_from_file(options, _Teller(tell))
    except Exception as error:  # the page shows it, as the command would print it
        return {"state": "failed", "problem": problem_of(error)}
    result = selection.result
    stage = f"Finished. {Answer(result).headline()}."
    step = "Read the caution above the answer first." if result.cautions else ""
    return {"state": "done", "stage": stage, "step": step, "written": selection.written}
