"""Other ways to select. Each takes a design and a seed, and returns whether each column is chosen."""

import pickle
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from benchmarks.boruta import fru_decisions
from gpuboruta import Boruta
from gpuboruta.table import as_table, read_target

RELEASE = "257bfd3"
_SERVE_RELEASE = """
import pickle, sys, time, warnings
from gpuboruta import Boruta
warnings.simplefilter("ignore")
while sys.stdin.buffer.peek():
    X, y, fit, parameters = pickle.load(sys.stdin.buffer)
    start = time.process_time()
    support = Boruta(**parameters).fit(X, y, **fit).support_
    pickle.dump((support, time.process_time() - start), sys.stdout.buffer)
    sys.stdout.buffer.flush()
"""


def ours(design, seed: int, build=Boruta) -> np.ndarray:
    return (
        build(n_jobs=1, random_state=seed, **design.parameters).fit(design.X, design.y, **design.fit).support_
    )


def classic(design, seed: int) -> np.ndarray:
    return ours(design, seed, Boruta.classic)


@cache
def _release() -> tuple[subprocess.Popen, tempfile.TemporaryDirectory]:
    """The last release, from this clone's history, in a process of its own."""
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE, "gpuboruta"], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=folder.name, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", _SERVE_RELEASE], cwd=folder.name, **pipes), folder


def released(design, seed: int) -> tuple[np.ndarray, float]:
    """With its own CPU seconds."""
    process, parameters = _release()[0], {"n_jobs": 1, "random_state": seed, **design.parameters}
    pickle.dump((design.X, design.y, design.fit, parameters), process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def _plain(design) -> tuple[np.ndarray, np.ndarray, bool]:
    """Numbers with no gap, the target's codes or values, and whether those are values."""
    table = as_table(design.X)
    X, target = np.array(table.numbers().T, np.float64), read_target(design.y, table)
    return np.where(np.isnan(X), np.nanmin(X) - 1, X), target.values, target.task == "regression"


def t_test(design, seed: int) -> np.ndarray:
    """Student's test of each column (an F test for more classes), with Benjamini-Hochberg at 0.1."""
    from sklearn.feature_selection import f_classif, f_regression

    X, y, regression = _plain(design)
    p_values = (f_regression if regression else f_classif)(X, y)[1]
    return stats.false_discovery_control(np.nan_to_num(p_values, nan=1.0)) <= 0.1


def borutapy(design, seed: int) -> np.ndarray:
    from boruta import BorutaPy

    X, y, regression = _plain(design)
    forest = (RandomForestRegressor if regression else RandomForestClassifier)(
        max_depth=5, max_features="sqrt"
    )
    return BorutaPy(forest, "auto", random_state=seed).fit(X, y).support_


def fru(design, seed: int) -> np.ndarray:
    return fru_decisions(*_plain(design), seed, threads=1) == "Confirmed"


def null_importances(design, seed: int, n_shuffles: int = 20) -> np.ndarray:
    """The columns whose gain in LightGBM beats their own under every shuffle of the target."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    (X, y, regression), rng = _plain(design), np.random.default_rng(seed)
    model = (LGBMRegressor if regression else LGBMClassifier)(importance_type="gain", n_jobs=1, verbose=-1)
    null = [model.fit(X, rng.permutation(y)).feature_importances_ for _ in range(n_shuffles)]
    return model.fit(X, y).feature_importances_ > np.max(null, axis=0)


def attempt(select, design, seed: int) -> dict:
    """The true and false columns chosen, and the CPU seconds on one thread. Empty if a peer crashed."""
    start = time.process_time()
    try:
        answer = select(design, seed)
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # a peer's Rust code; the class cannot be imported
            raise
        return {}
    support, seconds = answer if isinstance(answer, tuple) else (answer, time.process_time() - start)
    n_true = int(support[: design.n_relevant].sum())
    return {"true": n_true, "false": int(support.sum()) - n_true, "seconds": seconds}
