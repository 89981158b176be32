"""What `Boruta` and `BorutaPy` both offer once their rounds have run."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gpuboruta.boruta.history import REJECTED, History
from gpuboruta.report.presenting import Selector
from gpuboruta.report.results import Verdicts


class RoundsSelector(Selector):
    history_: History
    _rough_fixed: Sequence[Hashable] = ()

    @property
    def _history(self) -> History:
        """With the final verdicts."""
        check_is_fitted(self)
        return self.history_

    def summary(self) -> pd.DataFrame:
        """Tabulate each column's importance over the rounds, its hit rate, its verdict and its luck.

        Returns
        -------
        pandas.DataFrame
            A row per column, indexed by name. `p_value` and `q_value` are NaN without the luck check.
        """
        return self._history.summary(self.columns_)

    def plain_result(self) -> Verdicts:
        """The result as plain data, from which plots and reports are made."""
        history, luck = self._history, self._history.luck
        return Verdicts(
            **self._facts(),
            history=history,
            ranking=history.ranking(),
            fdr=luck.fdr if luck else None,
            linked=self._names(luck.linked & (history.verdicts == REJECTED)) if luck else [],
            rough_fixed=list(self._rough_fixed),
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw box plots of each column's importance, sorted, beside the shadows'.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The plot.
        """
        from gpuboruta.report.plots import plot_importances

        return plot_importances(self, ax)

    def plot_history(self, ax: Any = None) -> Any:
        """Draw each column's importance round by round.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The plot.
        """
        from gpuboruta.report.plots import plot_history

        return plot_history(self.plain_result(), ax)
