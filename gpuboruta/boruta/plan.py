"""Boruta's parameters, checked, and sorted by the stage that they steer."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from gpuboruta.boruta.history import History
from gpuboruta.boruta.loop import run_rounds
from gpuboruta.boruta.rule import Rule
from gpuboruta.core.device import thread_count
from gpuboruta.core.parameters import AUTO, FLAG, N_TREES, NONE, Check, check_parameters, one_of, up_to, whole
from gpuboruta.dataset.overview import Overview
from gpuboruta.dataset.preparation import Preparation, Vectors
from gpuboruta.engines.base import Engine
from gpuboruta.engines.models import task_for
from gpuboruta.engines.registry import ENGINES
from gpuboruta.engines.request import EngineRequest, Site
from gpuboruta.forest.settings import ForestSettings
from gpuboruta.table import as_table
from gpuboruta.table.partitioned import is_partitioned

_CHECKS = dict(
    n_estimators=N_TREES,
    max_iter=whole(1),
    alpha=up_to(0.5),
    engine=one_of(*ENGINES),
    shadows=one_of("auto", "classic"),
    **dict.fromkeys(("balance_classes", "robust_target", "merge_duplicates"), FLAG | AUTO),
    **dict.fromkeys(("keep_tentative", "time_ordered", "warm_start"), FLAG),
    checkpoint=NONE | Check(lambda value: isinstance(value, str | os.PathLike), "a path"),
    max_depth=NONE | whole(1),
    max_features=one_of("sqrt", "log2") | NONE | whole(1) | up_to(1.0),
    max_samples=NONE | whole(1) | up_to(1.0),
)


@dataclass(frozen=True)
class Plan:
    preparation: Preparation
    request: EngineRequest
    alpha: float
    shadows: str
    max_iter: int

    @classmethod
    def of(cls, boruta: Any) -> "Plan":
        check_parameters(vars(boruta), **_CHECKS)
        settings = ForestSettings(
            n_estimators=int(boruta.n_estimators),
            importance="impurity" if boruta.importance == "impurity" else "permutation",
            balance_classes=boruta.balance_classes,
            max_depth=boruta.max_depth,
            max_features=boruta.max_features,
            max_samples=boruta.max_samples,
            n_jobs=boruta.n_jobs,
        )
        preparation = Preparation(
            task_for(boruta.estimator, boruta.task),
            boruta.time_ordered,
            boruta.robust_target,
            boruta.merge_duplicates,
            thread_count(boruta.n_jobs),
        )
        request = EngineRequest(boruta.engine, settings, boruta.importance, boruta.estimator, boruta.imputer)
        return cls(preparation, request, boruta.alpha, boruta.shadows, boruta.max_iter)

    def site(self, X: Any, vectors: Vectors, client: Any) -> AbstractContextManager[Site]:
        if client is not None or is_partitioned(X):
            from gpuboruta.engines.dask.fitting import on_cluster

            return on_cluster(self.request, self.preparation, client, X, vectors)
        device = self.request.device()
        return nullcontext(
            self.request.site(self.preparation.dataset(as_table(X), vectors, device.xp), device)
        )

    def rounds(self, engine: Engine, overview: Overview, history: History, seed: int) -> Iterator[History]:
        rule = Rule(self.alpha, self.shadows == "auto", overview.dependent_rows)
        return run_rounds(engine, rule, history, overview.varying, seed, self.max_iter)
