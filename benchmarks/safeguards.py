"""What each constant that changes a selection gives on generated tables, beside its neighbours.

Each line is one kind of table, and each cell a mean over seeds. The value in use is marked with a star.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks import awkward
from benchmarks.timing import compare
from gpuboruta import Boruta, BorutaPy
from gpuboruta.dataset.dataset import Dataset
from gpuboruta.dataset.preparation import Preparation, Vectors
from gpuboruta.table import as_table

Case = awkward.Case
Measure = Callable[[int], float]


def prepared(case: Case) -> Dataset:
    vectors = Vectors(case.y, groups=case.groups)
    return Preparation(time_ordered=case.time_ordered).dataset(as_table(case.X), vectors, np)


def confirmed(case: Case, **options: Any) -> set[str]:
    selector = Boruta(60, 20, time_ordered=case.time_ordered, n_jobs=1, random_state=0, **options)
    return set(map(str, selector.fit(case.X, case.y, groups=case.groups).confirmed_))


def found(case: Case) -> float:
    return len(confirmed(case) & case.real) / len(case.real)


def false(case: Case) -> float:
    return len(confirmed(case) - case.real)


def noted(word: str) -> Callable[[Case], float]:
    return lambda case: any(word in note for note in prepared(case).notes)


def is_regression(case: Case) -> float:
    return prepared(case).target.task == "regression"


def made_rows_left(case: Case) -> float:
    rows = prepared(case).rows
    return 1.0 if rows is None else (rows >= case.n_original).sum() / (len(case.y) - case.n_original)


def importance_error(case: Case) -> float:
    """Of the native forest's shares, summed over columns and in percent, beside scikit-learn's own."""
    forest, shares = RandomForestRegressor(), []
    for accelerate in (True, False):
        fitted = BorutaPy(forest, 20, max_iter=3, random_state=0, accelerate=accelerate).fit(case.X, case.y)
        shares.append(fitted.importance_history_[1:].mean(axis=0))
    return 100 * abs(shares[0] - shares[1]).sum()


def on(measure: Callable[[Case], float], make: Callable[..., Case], **options: Any) -> Measure:
    return lambda seed: measure(make(seed, **options))


def faint_classes(seed: int, n_values: int) -> Case:
    return awkward.classes(seed, n_values, effect=0.4)


def studies() -> Iterator[tuple[str, Sequence[Any], dict[str, Measure]]]:
    recoded, merged, ranked = noted("levels"), noted("merged"), noted("ranked")
    shops, faint = awkward.shops, partial(awkward.shops, rows=400, levels=80)
    sizes = {f"{n} levels, found": on(found, shops, rows=300, levels=n, effect=0.6) for n in (12, 24, 48)}
    yield "dataset.dataset.MANY_LEVELS", (8, 16, 32, 64), sizes
    idle = {"80 levels, recoded": on(recoded, faint), "idle, recoded": on(recoded, faint, effect=0)}
    yield "dataset.dataset.RECODING_LEVEL", (1e-4, 1e-3, 0.01, 0.1), idle
    yield "dataset.levels.FOLDS", (2, 5, 10), {"80 levels, found": on(found, faint)}
    priors = {**idle, "weak and crowded, recoded": on(recoded, shops, rows=4000, levels=20, effect=0.15)}
    yield "dataset.levels.PRIOR_ROWS", ((1, 1), (5, 5), (30, 30), (1, 5, 30, 300)), priors
    dependent = {
        "real, 10 groups, recoded": on(recoded, shops, n_groups=10),
        "idle in time, recoded": on(recoded, awkward.idle_levels, kind="cycle"),
        "idle by group, recoded": on(recoded, awkward.idle_levels, kind="visit"),
    }
    yield "dataset.levels.AGREEMENT", (0, 1.5, 2.0, 2.5), dependent

    light = {
        f"{n} rows made, share left": on(made_rows_left, awkward.oversampled, made=n, rare=400)
        for n in (20, 60)
    }
    yield "dataset.interpolated.SCREENED_ROWS", (8, 16, 32, 64), light
    yield "dataset.interpolated._SCREENED_PAIRS", (2, 200, 10**9), light
    segments = {
        "3 rounded columns, share left": on(made_rows_left, awkward.oversampled, columns=3, decimals=5),
        "a fine grid, rows left out": on(noted("SMOTE"), awkward.grid),
    }
    yield "dataset.interpolated.SEGMENT_CHANCE", (1e-5, 1e-3, 0.1, 1e3), segments

    repeats = {
        "copies, 6 columns of 12 values, merged": on(merged, awkward.repeated, columns=6, values=12),
        "copies, 6 columns of 5 values, merged": on(merged, awkward.repeated, columns=6, values=5),
        "none, 6 columns of 5 values, merged": on(merged, awkward.repeated, columns=6, values=5, copies=0),
    }
    yield "dataset.repeats._CHANCE", (0.005, 0.05, 0.5), repeats
    conflicts = {
        "copies, 1% relabelled, merged": on(merged, awkward.repeated, relabelled=0.01),
        "related flags, 5% noise, merged": on(merged, awkward.related_flags, flags=7, noise=0.05),
    }
    yield "dataset.repeats._MOST_CONFLICTS", (0.01, 0.05, 0.25), conflicts
    patterns = {
        "16 patterns of flags, merged": on(merged, awkward.related_flags, flags=4),
        "copies of 30 rows, merged": on(merged, awkward.repeated, rows=30),
    }
    yield "dataset.repeats._FEWEST_DISTINCT", (10, 20, 40), patterns

    spoilt = awkward.spoilt_target
    extremes = {
        "3 rows at 15, found": on(found, spoilt, rows=3, value=15),
        "3 rows at 30, found": on(found, spoilt, rows=3, value=30),
        "15 rows at 25, found": on(found, spoilt, rows=15, value=25),
        "15 rows at 60, found": on(found, spoilt, rows=15, value=60),
        "lognormal, ranked": on(ranked, awkward.skewed_target),
    }
    yield "table.extremes.EXTREME_VARIANCE", (0.25, 0.5, 0.75), extremes
    yield "table.extremes.ROWS_PER_EXTREME", (30, 100, 300), extremes
    yield "table.extremes.FAR_SPANS", (1, 3, 10), extremes
    codes = {
        "-99 beside a range of 50, left out": on(noted("placeholder"), spoilt, value=-99, scale=4),
        "a true top price of 999, left out": on(noted("placeholder"), awkward.prices),
    }
    yield "table.placeholders.PLACEHOLDER_GAP", (0.1, 1, 10), codes

    tasks = {
        "counts, read as such": on(is_regression, awkward.counts),
        "ratings, read as counts": on(is_regression, awkward.ratings),
        "uneven classes, read as counts": on(is_regression, awkward.classes, decay=0.7),
        "faint uneven classes, read as counts": on(is_regression, awkward.classes, decay=0.7, effect=0.4),
        "even idle classes, read as counts": on(is_regression, awkward.classes, effect=0),
    }
    yield "table.counts.THIN_TAIL", (1.5, 5, 20), tasks
    yield "table.counts.ORDER_LEVEL", (1e-3, 0.05, 0.3), tasks
    lined_up = {
        f"{n} {make.__name__}, read as counts": on(is_regression, make, n_values=n)
        for n in (4, 7)
        for make in (faint_classes, awkward.steps)
    }
    yield "table.counts.MANY_STEPS", (4, 6, 9), lined_up
    wholes = {
        f"{n} {make.__name__}, found": on(found, make, n_values=n)
        for n in (15, 30)
        for make in (awkward.classes, awkward.steps)
    }
    yield "table.target.MAX_WHOLE_NUMBER_CLASSES", (10, 20, 40), wholes

    drifts = {"found": on(found, awkward.drifting), "false columns": on(false, awkward.drifting)}
    yield "dataset.dependence.TIME_BLOCKS", (5, 10, 20, 50), drifts
    yield "engines.fine.COPIES", (2, 3, 6, 12), {"importance error": on(importance_error, awkward.long_table)}


@contextmanager
def unguarded() -> Iterator[None]:
    with (
        patch("gpuboruta.dataset.dataset.find_interpolated", return_value=None),
        patch("gpuboruta.dataset.dataset.find_placeholders", return_value=None),
        patch("gpuboruta.dataset.dataset.MANY_LEVELS", 10**9),
    ):
        yield


def cost_on_clean_tables(quick: bool) -> None:
    for rows in (1000,) if quick else (1000, 100_000):
        case = awkward.shops(0, rows=rows, effect=0, columns=20)
        contenders = {
            "fit": lambda case=case: (
                Boruta(max_iter=12 if quick else 99, random_state=0).fit(case.X, case.y).confirmed_
            ),
            "prepare": lambda case=case: prepared(case).notes,
            "prepare, unguarded": unguarded()(lambda case=case: prepared(case).notes),
        }
        compare(f"{rows:,} x 21, with an idle nominal column", contenders, 1 if quick else 3)


def main(quick: bool) -> None:
    seeds = range(5 if quick else 30)
    for name, values, measures in studies():
        in_use = resolve_name(f"gpuboruta.{name}")
        print(f"\n{name:<44}", *(f"{value}{'*' * (value == in_use)}".rjust(8) for value in values))
        for label, measure in measures.items():
            means = []
            for value in values:
                with patch(f"gpuboruta.{name}", value), warnings.catch_warnings(action="ignore"):
                    means.append(np.mean([measure(seed) for seed in seeds]))
            print(f"  {label:<42}", *(f"{mean:8.2f}" for mean in means), flush=True)
    cost_on_clean_tables(quick)
