"""Boruta's parameters, checked, and sorted by the stage that they steer."""

import math
import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpuboruta.boruta.luck_rule import N_STAGES, LuckRule
from gpuboruta.boruta.rule import Rule
from gpuboruta.core.device import require_memory, thread_count
from gpuboruta.core.parameters import (
    AUTO,
    FLAG,
    N_TREES,
    NONE,
    Check,
    check_parameters,
    number,
    one_of,
    up_to,
    whole,
)
from gpuboruta.dataset.dataset import MAX_COLUMNS
from gpuboruta.dataset.overview import Overview
from gpuboruta.dataset.preparation import Preparation, Vectors
from gpuboruta.engines.models import task_for
from gpuboruta.engines.registry import ENGINES
from gpuboruta.engines.request import EngineRequest, Site
from gpuboruta.forest.settings import ForestSettings, Trees
from gpuboruta.table import as_table
from gpuboruta.table.partitioned import is_partitioned

R_TREES, R_ROUNDS = 500, 99
# A tree on more rows is steadier, so past this many fewer are grown, down to these. Its smallest nodes fit
# only noise, so a node with under this part of the rows does not split (benchmark: selections).
TALL_ROWS, FEWEST_TREES, SPLITTING_PART = 5_000, 150, 500

_CHECKS = dict(
    n_estimators=AUTO | N_TREES,
    max_iter=AUTO | whole(1),
    fdr=NONE | number(lambda rate: 0 < rate < 1, "above 0 and below 1"),
    alpha=up_to(0.5),
    engine=one_of(*ENGINES),
    shadows=one_of("auto", "classic") | whole(1, MAX_COLUMNS),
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
    fdr: float | None
    shadows: int | str
    max_iter: int | str
    n_estimators: int | str

    @classmethod
    def of(cls, boruta: Any) -> "Plan":
        check_parameters(vars(boruta), **_CHECKS)
        settings = ForestSettings(
            n_estimators=R_TREES if boruta.n_estimators == "auto" else int(boruta.n_estimators),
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
            keep_target_scale=boruta.estimator is not None,
        )
        request = EngineRequest(boruta.engine, settings, boruta.importance, boruta.estimator, boruta.imputer)
        return cls(
            preparation,
            request,
            boruta.alpha,
            boruta.fdr,
            boruta.shadows,
            boruta.max_iter,
            boruta.n_estimators,
        )

    def site(self, X: Any, vectors: Vectors, client: Any) -> AbstractContextManager[Site]:
        if client is not None or is_partitioned(X):
            from gpuboruta.engines.dask.fitting import on_cluster

            return on_cluster(self.request, self.preparation, client, X, vectors)
        device = self.request.device()
        return nullcontext(
            self.request.site(self.preparation.dataset(as_table(X), vectors, device.xp), device)
        )

    def trees(self, overview: Overview) -> Trees:
        settings, n_rows = self.request.settings, overview.n_rows
        if self.n_estimators != "auto" or settings.max_depth or settings.max_samples or n_rows <= TALL_ROWS:
            return Trees(settings.n_estimators)
        count = max(FEWEST_TREES, round(R_TREES * math.sqrt(TALL_ROWS / n_rows)))
        return Trees(count, n_rows // SPLITTING_PART)

    def rule(self, site: Site) -> Rule:
        least = 0 if isinstance(self.shadows, str) else self.shadows
        require_memory(least * site.overview.n_rows, np, f"A round of {least:,} shadows", "Ask for fewer.")
        if self.shadows == "auto" and site.overview.dependent_rows:
            least = int(site.overview.varying.sum())  # few independent units make luck strong
        if self.fdr is None:
            return Rule(self.alpha, least)
        return LuckRule(self.alpha, least, fdr=float(self.fdr), links=site.links())

    def most_rounds(self, rule: Rule) -> int:
        if self.max_iter != "auto":
            return int(self.max_iter)
        return N_STAGES * rule.stage if isinstance(rule, LuckRule) else R_ROUNDS
