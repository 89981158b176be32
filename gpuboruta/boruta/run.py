"""A run that can be continued: its seed, its history, and what it must be continued with."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from gpuboruta.boruta.history import History
from gpuboruta.dataset.overview import Overview
from gpuboruta.engines.registry import ENGINES
from gpuboruta.engines.signature import signature
from gpuboruta.forest.settings import Trees

# These never change a round's result. `task` shows in the data, and the seed is compared on its own.
_FREE_TO_CHANGE = {
    "max_iter",
    "keep_tentative",
    "warm_start",
    "checkpoint",
    "n_jobs",
    "verbose",
    "random_state",
    "task",
}


class OtherData(ValueError):
    """A run of the first release saw another table, or this one as that release prepared it."""


@dataclass
class Run:
    seed: int
    data: str  # a digest of all that the rounds see
    settings: dict[str, str]
    history: History
    of_first_release: bool = True  # whose pickles lack this

    @classmethod
    def start(cls, overview: Overview, parameters: dict[str, Any], seed: int, trees: Trees) -> "Run":
        settings = {
            name: _describe(value) for name, value in parameters.items() if name not in _FREE_TO_CHANGE
        }
        settings |= {name: str(value) for name, value in trees._asdict().items() if value}
        if ENGINES[parameters["engine"]].is_native:
            settings["engine"] = "native"  # all give one result
        else:
            settings["engine"] = parameters["engine"]
        return cls(seed, overview.digest, settings, History.start(overview.varying), False)

    @property
    def trees(self) -> Trees:
        return Trees(*(int(self.settings[name]) for name in Trees._fields if name in self.settings))

    def continuing(self, earlier: "Run", parameters: dict[str, Any], source: str, advice: str) -> "Run":
        """The earlier run, once it is known to be this one."""
        changed = [
            name
            for name, value in earlier.settings.items()
            if not _matches(value, self.settings.get(name, ""))
        ]
        if parameters["n_estimators"] == "auto":  # the earlier run keeps its own trees
            changed = [name for name in changed if name not in Trees._fields]
        if isinstance(parameters["random_state"], Integral) and earlier.seed != self.seed:
            changed.append("random_state")
        if changed:
            raise ValueError(f"{source} continues a run with other settings ({', '.join(changed)}). {advice}")
        if not _matches(earlier.data, self.data):
            refusal = OtherData if earlier.of_first_release else ValueError
            raise refusal(f"{source} continues a run on other data. {advice}")
        if parameters["max_iter"] != "auto" and len(earlier.history) > parameters["max_iter"]:
            raise ValueError(
                f"{source} continues a run of {len(earlier.history)} rounds, past max_iter. {advice}"
            )
        added = {name: value for name, value in self.settings.items() if name not in Trees._fields}
        return replace(earlier, settings=added | earlier.settings)


def _describe(value: Any) -> str:
    """The same text in every process and under every NumPy. A model's own settings are listed beside it."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | Real | dict | list | tuple):
        return repr(value)
    name = getattr(value, "__qualname__", type(value).__qualname__)
    return f"{name}#{signature(value)}" if callable(value) or isinstance(value, np.ndarray) else name


def _matches(stored: str, present: str) -> bool:
    """The first release stored no part after a "#", and its runs go on without that check."""
    return stored in (present, present.rpartition("#")[0] or present)
