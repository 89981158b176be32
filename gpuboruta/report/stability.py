"""What repeated selections add up to."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gpuboruta.report.labels import printable


class _Plots:
    """Ours when called with no more than an `ax`, and otherwise pandas'."""

    def __init__(self, result: pd.DataFrame) -> None:
        self._result = result

    def __call__(self, ax: Any = None, **options: Any) -> Any:
        from gpuboruta.report.stability_plot import plot_stability

        return self._of_pandas()(ax=ax, **options) if options else plot_stability(self._result, ax)

    def __getattr__(self, kind: str) -> Any:
        return getattr(self._of_pandas(), kind)

    def _of_pandas(self) -> Any:
        return pd.DataFrame(self._result).plot


class Stability(pd.DataFrame):
    """A row per column of X, with the `frequency` of its selection. The overall figures are in `attrs`:

    stability_index : 1 if every subsample selects the same columns, about 0 if they agree only by chance.
    mean_selected : the columns selected in a subsample, on average.
    chance_counts, chance_level : what Boruta confirms under each shuffled target, and the mean of that.
    n_resamples, sample_fraction, seed : how it was run.
    """

    @property
    def plot(self) -> "_Plots":  # type: ignore[override]
        """`plot()` draws a bar per column that was ever selected. `plot.bar()` and the rest are pandas'."""
        return _Plots(self)

    def __repr__(self) -> str:
        return "\n".join([*map(printable, super().__repr__().split("\n")), describe(self.attrs)])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        return table and f"{table}<p>{describe(self.attrs)}</p>"


def tally(
    names: Sequence[Hashable], supports: np.ndarray, chance_counts: list[int], **settings: Any
) -> Stability:
    """From which columns each subsample selected, as [subsamples][columns]."""
    result = Stability({"frequency": supports.mean(axis=0)}, index=pd.Index(names, tupleize_cols=False))
    result.attrs = {
        "stability_index": stability_index(supports),
        "mean_selected": float(supports.sum(axis=1).mean()),
        "chance_counts": chance_counts,
        "chance_level": float(np.mean(chance_counts)) if chance_counts else None,
        "n_resamples": len(supports),
        **settings,
    }
    return result


def stability_index(supports: np.ndarray) -> float | None:
    """Nogueira, Sechidis and Brown's: one less the selections' variance over that of random ones.

    None where nothing, or everything, is always selected: random picks would then agree as well.
    """
    share = supports.mean()
    if share in (0, 1):
        return None
    return float(1 - supports.var(axis=0, ddof=1).mean() / (share * (1 - share)))


def describe(attrs: dict[Hashable, Any]) -> str:
    if "stability_index" not in attrs:
        return ""
    index = "undefined" if attrs["stability_index"] is None else f"{attrs['stability_index']:.2f}"
    text = (
        f"Stability index {index} over {attrs['n_resamples']:,} subsamples, "
        f"which select {attrs['mean_selected']:,.1f} columns on average."
    )
    if attrs["chance_counts"]:
        text += (
            f"\nWith the target shuffled, {attrs['chance_level']:,.1f} are confirmed on average, "
            f"and at most {max(attrs['chance_counts']):,} in {len(attrs['chance_counts']):,} tries."
        )
    return text
