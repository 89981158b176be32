"""The engine that a caller asked for, and the place where it will run."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

from gpuboruta.core.device import Device, choose_device
from gpuboruta.core.parameters import FUNCTION, check_parameters, one_of
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.overview import Overview
from gpuboruta.engines.base import Engine
from gpuboruta.engines.registry import ENGINES
from gpuboruta.forest.settings import ForestSettings, Trees
from gpuboruta.luck.links import Links, measure_links
from gpuboruta.table import Table, Target


class Site(NamedTuple):
    """Data that is ready for rounds, on this machine or on a cluster."""

    table: Table
    target: Target
    overview: Overview
    device: Device
    engine: Callable[[int, Trees], Engine]  # from the run's seed
    links: Callable[[], Links]


@dataclass(frozen=True)
class EngineRequest:
    engine: str
    settings: ForestSettings
    importance: Any = "auto"
    estimator: Any = None  # fitted in place of the engine's forest
    imputer: Any = None

    def __post_init__(self) -> None:
        offered = ("auto", *ENGINES[self.engine].importances)
        if self.estimator is not None:
            of_models = one_of("auto", "impurity", "permutation", "shap") | FUNCTION
            check_parameters({"importance": self.importance}, importance=of_models)
        elif not one_of(*offered).accepts(self.importance):
            raise ValueError(
                f"With engine={self.engine!r}, importance must be {one_of(*offered).expected}, "
                f"not {self.importance!r}. Other kinds need an estimator."
            )

    @property
    def is_native(self) -> bool:
        return ENGINES[self.engine].is_native and self.estimator is None and self.imputer is None

    def device(self) -> Device:
        return choose_device(ENGINES[self.engine].device)

    def site(self, dataset: Dataset, device: Device) -> Site:
        return Site(
            dataset.table,
            dataset.target,
            Overview.of(dataset, sees_values=self.estimator is not None or self.imputer is not None),
            device,
            partial(self._build, dataset),
            partial(measure_links, dataset),
        )

    def _build(self, dataset: Dataset, seed: int, trees: Trees) -> Engine:
        build = partial(self._build_plain, replace(self.settings, **trees._asdict()))
        if self.imputer is None:
            return build(dataset)
        from gpuboruta.engines.imputing import ImputingEngine

        return ImputingEngine(self.imputer, dataset, build, seed)

    def _build_plain(self, settings: ForestSettings, dataset: Dataset) -> Engine:
        if self.estimator is None:
            return resolve_name(ENGINES[self.engine].home)(dataset, settings)
        from gpuboruta.engines.estimator import EstimatorEngine

        return EstimatorEngine(dataset, self.estimator, self.importance, settings)
