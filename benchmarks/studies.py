"""Columns that drive only the censoring, and how often rows are said to cluster or drift."""

import numpy as np

from benchmarks import designs
from benchmarks.quality import FIRST_SEED
from gpuboruta import Boruta
from gpuboruta.dataset.structure import dependence_cautions
from gpuboruta.table import as_table, read_target

DEPENDENT = (designs.grouped, designs.in_time, designs.panel)


def is_cautioned(X, y, task: str = "auto") -> bool:
    return bool(dependence_cautions(as_table(X), read_target(y, as_table(X), task), None, False))


def main(quick: bool) -> None:
    seeds = range(FIRST_SEED, FIRST_SEED + (4 if quick else 20))
    for rows in (400, 2000):
        tables = ((seed, designs.survival(np.random.default_rng(seed), rows)) for seed in seeds)
        found = np.array(
            [Boruta(task="survival", random_state=seed).fit(*table[:2]).support_ for seed, table in tables]
        )
        shares = (f"{part.mean():.1%}" for part in np.split(found, [3, 6], axis=1))
        print(
            "Survival, {} rows: confirmed {} of the relevant, {} of the censoring's, {} of the noise".format(
                rows, *shares
            )
        )
    counts: dict[str, list[bool]] = {}
    for make in designs.DESIGNS.values():
        for seed in seeds:
            X, y, _, _, parameters = make(np.random.default_rng(seed))
            task = parameters.get("task", "auto")
            counts.setdefault(make.__name__ if make in DEPENDENT else "independent", []).append(
                is_cautioned(X, y, task)
            )
            if make not in DEPENDENT and isinstance(X, np.ndarray):
                for name, order in {
                    "a column": X[:, 0].argsort(),
                    "the target": y.reshape(len(y), -1)[:, 0].argsort(),
                }.items():
                    counts.setdefault(f"independent, sorted by {name}", []).append(
                        is_cautioned(X[order], y[order], task)
                    )
    for name, cautioned in counts.items():
        print(f"Cautions, {name}: {sum(cautioned)} of {len(cautioned)}")
