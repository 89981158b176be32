"""The selector that each `--method` stands for."""

import argparse
from collections.abc import Callable
from typing import Any

import gpuboruta


def build_selector(options: argparse.Namespace, seed: int, on_round: Callable[[Any], None] | None) -> Any:
    shared = {"task": options.task, "engine": options.engine, "random_state": seed}
    if options.method == "mrmr":
        return gpuboruta.MRMR(**_given(k=options.k), **shared)
    if options.method != "boruta":
        return gpuboruta.SubsetSearch(options.method, max_size=options.k, **shared)
    build = gpuboruta.Boruta.classic if options.classic else gpuboruta.Boruta
    return build(
        **_given(
            n_estimators=options.trees, max_iter=options.max_iter, alpha=options.alpha, verbose=on_round
        ),
        keep_tentative=options.keep_tentative,
        **shared,
    )


def _given(**parameters: Any) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}
