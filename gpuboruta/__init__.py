"""Feature selection on the GPU or the CPU. Names load on first use, so importing is quick."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Boruta": "boruta.estimator",
    "BorutaPy": "boruta.borutapy",
    "MRMR": "mrmr",
    "mrmr_classif": "mrmr",
    "mrmr_regression": "mrmr",
    "filter_scores": "filters",
    "SubsetSearch": "search",
    "MultipleImputer": "impute",
    "plot_missing": "report.missing",
    "stability": "resampling",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
