"""Feature selection on the GPU or the CPU. Names load on first use, so importing is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gpuboruta.core.version import __version__ as __version__

if TYPE_CHECKING:
    from gpuboruta.boruta.borutapy import BorutaPy as BorutaPy
    from gpuboruta.boruta.estimator import Boruta as Boruta
    from gpuboruta.filters import filter_scores as filter_scores
    from gpuboruta.impute import MultipleImputer as MultipleImputer
    from gpuboruta.mrmr import MRMR as MRMR
    from gpuboruta.mrmr import mrmr_classif as mrmr_classif
    from gpuboruta.mrmr import mrmr_regression as mrmr_regression
    from gpuboruta.report.missing import plot_missing as plot_missing
    from gpuboruta.resampling import stability as stability
    from gpuboruta.search import SubsetSearch as SubsetSearch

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
