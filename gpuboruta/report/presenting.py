"""How every selector shows what it decided."""

import os
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from gpuboruta.report.results import Result
from gpuboruta.table.selector import TableSelector


class Selector(TableSelector):
    """A subclass supplies `summary`, `plot` and `plain_result`."""

    def plain_result(self) -> Result:
        """The result as plain data, from which plots and reports are made."""
        raise NotImplementedError

    def _facts(self) -> dict[str, Any]:
        check_is_fitted(self)
        settings = self.get_params(deep=False) | {"random_state": self.seed_}
        del settings["verbose"]
        recorded = (
            "kinds",
            "selected",
            "task",
            "task_note",
            "engine",
            "engine_note",
            "seed",
            "stop_reason",
            "notes",
        )
        return dict(
            method=type(self).__name__,
            settings=settings,
            names=self.columns_,
            summary=self.summary(),
            plot=self.plot,
            **{name: getattr(self, f"{name}_") for name in recorded},
        )

    def report(
        self, path: str | os.PathLike[str], X: Any = None, y: Any = None, stability: Any = None
    ) -> Path:
        """Write a self-contained HTML report.

        Parameters
        ----------
        path : str or path
            The file to write.
        X : table of shape (n_rows, n_columns), optional
            The table of the fit. With it, the report looks for IDs and near-duplicate columns.
        y : vector of shape (n_rows,), optional
            The target of the fit. With it, the report looks for columns that give the target away.
        stability : pandas.DataFrame, optional
            What `stability` returned, to show how firm the selection is.

        Returns
        -------
        pathlib.Path
            The file.
        """
        from gpuboruta.report.html import write_report

        return write_report(self, path, X, y, stability)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "columns_")

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        call = super().__repr__(N_CHAR_MAX)
        return f"{call}\n  {self.plain_result()}" if self.__sklearn_is_fitted__() else call

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        from gpuboruta.report.html import notebook_table

        return lambda: notebook_table(self.plain_result())
