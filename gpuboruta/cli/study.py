"""The columns that describe a study's design, and the arguments of `fit` that they become."""

import argparse
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpuboruta.cli.inputs import find_columns
from gpuboruta.files import FileError, Sheet
from gpuboruta.table import as_table
from gpuboruta.table.survival import structured

_EVENT_WORDS = ({"false", "true"}, {"no", "yes"})  # the second of each is the event


class Study(NamedTuple):
    target: str
    event: str | None
    groups: str | None
    time: str | None
    weights: str | None
    covariates: list[str]

    @classmethod
    def of(cls, sheet: Sheet, options: argparse.Namespace) -> "Study":
        given = (options.event, options.groups, options.time, options.weights)
        event, groups, time, weights = (None if word is None else sheet.find(word) for word in given)
        study = cls(
            sheet.find(options.target), event, groups, time, weights, find_columns(sheet, options.adjust_for)
        )
        if study.target in study.others:
            raise FileError(f"The target {study.target!r} cannot have another role too.")
        return study

    @property
    def others(self) -> list[str]:
        """The columns with a role beside the target. They are passed through, and not judged."""
        named = (self.event, self.groups, self.time, self.weights, *self.covariates)
        return [name for name in dict.fromkeys(named) if name is not None]

    def roles(self) -> dict[str, list[str]]:
        """Those columns, under the report's headings."""
        single = {
            "Event": self.event,
            "Grouped by": self.groups,
            "In the time order of": self.time,
            "Weighted by": self.weights,
        }
        return {heading: [name] for heading, name in single.items() if name} | {
            "Adjusted for": self.covariates
        }

    def usable_rows(self, table: pa.Table) -> tuple[pa.Table, int]:
        """Those with a known target, in time order where there is one; and how many others there were."""
        n_rows = table.num_rows
        for name in filter(None, (self.target, self.event)):
            if (absent := pc.is_null(table[name], nan_is_null=True)).to_numpy().any():
                table = table.filter(pc.invert(absent))
            if not table.num_rows:
                raise FileError(f"The target {name!r} has no values.")
        for name in filter(None, (self.groups, self.time, self.weights)):
            if n_absent := pc.sum(pc.is_null(table[name], nan_is_null=True)).as_py():
                raise FileError(
                    f"{name!r} is empty in {n_absent:,} row(s), but its role needs a value in each."
                )
        if self.time:
            times = as_table(table.select([self.time]))
            if times.unordered:
                raise FileError(
                    f"{self.time!r} holds text, which gives no order in time. Use dates or numbers."
                )
            table = table.take(np.argsort(times.sort_keys()[0], kind="stable"))
        return table, n_rows - table.num_rows

    def y(self, table: pa.Table) -> Any:
        if self.event is None:
            return table[self.target]
        pair = as_table(table.select([self.target, self.event]))
        if pair.kinds[0] not in ("number", "integer"):
            raise FileError(
                f"With an event, the target {self.target!r} is a time: a number, such as days since entry."
            )
        (times, _), (codes, levels) = pair.numbers(), pair.factorize(1)
        words = [str(level).strip().lower() for level in levels]
        if set(levels) <= {0, 1}:
            return structured(times, np.array(levels, bool)[codes])
        if any(set(words) <= known for known in _EVENT_WORDS):
            return structured(times, np.isin(words, ("true", "yes"))[codes])
        raise FileError(
            f"The event {self.event!r} must be 1 or yes where it happened, and 0 or no where the time is "
            f"censored, but it holds {', '.join(map(repr, levels[:4]))}."
        )

    def fit_arguments(self, table: pa.Table) -> dict[str, Any]:
        named = {"groups": self.groups, "sample_weight": self.weights}
        arguments = {argument: table[name] for argument, name in named.items() if name is not None}
        return arguments | ({"adjust_for": table.select(self.covariates)} if self.covariates else {})
