"""Every `--method`. A selector reaches the command line and the page through one entry here."""

import argparse
from collections.abc import Callable
from typing import Any, NamedTuple

import gpuboruta


class Method(NamedTuple):
    label: str
    build: Callable[..., Any]  # from the options and the selector's parameters
    parameters: dict[str, str]  # from an option to the parameter that it sets
    switches: tuple[str, ...] = ()  # further options that only this method takes


def _boruta(options: argparse.Namespace, **given: Any) -> Any:
    return (gpuboruta.Boruta.classic if options.classic else gpuboruta.Boruta)(
        time_ordered=bool(options.time), **given
    )


METHODS = {
    "boruta": Method(
        "Boruta: every column that matters",
        _boruta,
        {
            "trees": "n_estimators",
            "max_iter": "max_iter",
            "alpha": "alpha",
            "fdr": "fdr",
            "keep_tentative": "keep_tentative",
        },
        ("rough_fix", "classic", "time", "adjust_for"),
    ),
    "mrmr": Method(
        "mRMR: a few that differ from each other", lambda _, **given: gpuboruta.MRMR(**given), {"k": "k"}
    ),
    **{
        strategy: Method(
            f"Subset search: {strategy.replace('_', ' ')}",
            lambda options, **given: gpuboruta.SubsetSearch(options.method, **given),
            {"k": "max_size"},
        )
        for strategy in ("forward", "backward", "hill_climbing", "best_first", "exhaustive")
    },
}


def foreign_options(options: argparse.Namespace) -> list[str]:
    """Those given that belong to other methods."""
    taken = {name: [*method.parameters, *method.switches] for name, method in METHODS.items()}
    others = (option for own in taken.values() for option in own if option not in taken[options.method])
    return [option for option in others if getattr(options, option)]


def build_selector(options: argparse.Namespace, seed: int, verbose: Any) -> Any:
    method = METHODS[options.method]
    given = {parameter: getattr(options, option) for option, parameter in method.parameters.items()}
    given |= {
        "task": options.task,
        "engine": options.engine,
        "n_jobs": options.threads,
        "verbose": verbose,
        "random_state": seed,
    }
    return method.build(options, **{name: value for name, value in given.items() if value is not None})
