"""Any engine, run on another imputation each round, so that no verdict rests on one draw."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from gpuboruta.dataset.dataset import Dataset
from gpuboruta.engines.base import Engine, Round
from gpuboruta.impute import MultipleImputer
from gpuboruta.table import as_table


class ImputingEngine:
    """The imputer is fitted here, on the columns alone: a target in its model would leak into them."""

    def __init__(
        self, imputer: Any, dataset: Dataset, build_engine: Callable[[Dataset], Engine], seed: int
    ) -> None:
        if not isinstance(imputer, MultipleImputer):
            raise TypeError(
                f"imputer must be a MultipleImputer, not {imputer!r}. "
                "Put any other imputer before Boruta in a Pipeline."
            )
        imputer = clone(imputer)
        if imputer.random_state is None:
            imputer.set_params(random_state=seed)
        if imputer.engine == "auto" and dataset.xp is np:
            imputer.set_params(engine="cpu")
        # Rows with no weight, and merged copies, must not shape the imputation model either.
        in_use = dataset.table if dataset.rows is None else dataset.table.take(dataset.rows)
        self._draw = imputer.fit(in_use).draws(dataset.table)
        self._dataset, self._build_engine = dataset, build_engine
        self._number, self._engine = 0, self._engine_for(0)
        self.name = self._engine.name

    def _engine_for(self, number: int) -> Engine:
        return self._build_engine(self._dataset.with_table(as_table(self._draw(number))))

    def rounds_per_call(self, width: int, certain: int) -> int:
        return 1

    def importances(self, rounds: Sequence[Round]) -> np.ndarray:
        return np.concatenate([self._round_importances(work) for work in rounds])

    def _round_importances(self, work: Round) -> np.ndarray:
        if work.index != self._number:
            self._number, self._engine = work.index, self._engine_for(work.index)
        return self._engine.importances([work])
