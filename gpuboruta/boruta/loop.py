"""Rounds until every column is decided."""

import warnings
from collections.abc import Generator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from gpuboruta.boruta.history import REJECTED, TENTATIVE, History, RoundRecord
from gpuboruta.boruta.rule import Rule
from gpuboruta.engines.base import Engine, Round

_DONE_PER_GUESS = 8  # verdicts come ever further apart, so a round may run ahead for each this many done


def run_rounds(
    engine: Engine, rule: Rule, history: History, varying: np.ndarray, seed: int, max_iter: int
) -> Generator[History, None, None]:
    """Yield a new history after each round. How rounds are batched never changes the result."""

    key_of = cache(partial(_round_key, seed))

    def plan(first: int, last: int) -> list[Round]:
        columns, keys = np.flatnonzero(history.verdicts != REJECTED), list(map(key_of, range(first, last)))
        if not keys:
            return []
        shadows = rule.shadows(columns, varying, keys)
        return [Round(first + at, key, columns, shadows[at]) for at, key in enumerate(keys)]

    def unfinished() -> bool:
        return len(history) < max_iter and history.count(TENTATIVE) > 0

    while unfinished():
        done, left = len(history), max_iter - len(history)
        [first], certain = plan(done, done + 1), rule.rounds_to_next_verdict(history, left)
        count = min(left, engine.rounds_per_call(first.width, certain), certain + done // _DONE_PER_GUESS)
        rounds, planned_under = [first, *plan(done + 1, done + count)], history.verdicts
        for work, importances in zip(rounds, _checked(engine.importances(rounds), rounds), strict=True):
            changed = not np.array_equal(planned_under, history.verdicts)
            if not unfinished() or (changed and not _same_work(work, *plan(work.index, work.index + 1))):
                break  # the rest were run ahead on columns that a verdict has since changed
            planned_under = history.verdicts
            history = _after_round(history, rule, work, importances)
            yield history


def with_shadows(engine: Engine, rule: Rule, history: History, varying: np.ndarray, seed: int) -> History:
    """Rounds stored by an earlier release lack their shadows' importances, so those are grown again."""
    history = history.copy()
    for index, record in enumerate(history.rounds[: rule.witnessed_rounds]):
        if not record.shadows:
            key = _round_key(seed, index)
            work = Round(index, key, record.columns, rule.shadows(record.columns, varying, [key])[0])
            importances = _checked(engine.importances([work]), [work])[0, len(work.columns) :]
            history.rounds[index] = replace(record, shadows=(work.shadows, importances))
    return history


def _round_key(seed: int, index: int) -> int:
    return int(np.random.SeedSequence([seed, index]).generate_state(1, np.uint64)[0])


def _same_work(one: Round, other: Round) -> bool:
    return np.array_equal(one.columns, other.columns) and np.array_equal(one.shadows, other.shadows)


def _checked(importances: np.ndarray, rounds: list[Round]) -> np.ndarray:
    importances = np.asarray(importances, dtype=np.float64)
    if importances.shape != (len(rounds), rounds[0].width):
        raise ValueError(
            f"Expected {rounds[0].width} importances a round, one per column and shadow, "
            f"but the model gave an array of shape {importances.shape[1:]}."
        )
    if np.isnan(importances).any():
        warnings.warn("Some importances were NaN and count as 0.", stacklevel=2)
        return np.where(np.isnan(importances), 0.0, importances)
    return importances


def _after_round(before: History, rule: Rule, work: Round, importances: np.ndarray) -> History:
    """A new history, so that an interruption never leaves half a round behind."""
    columns = work.columns
    real, shadows = importances[: len(columns)].copy(), importances[len(columns) :]
    kept = (work.shadows, shadows.copy()) if work.index < rule.witnessed_rounds else ()
    threshold = rule.threshold(shadows)
    history = before.copy()
    history.rounds.append(
        RoundRecord(columns, real, shadows.min(), shadows.mean(), shadows.max(), threshold, kept)
    )
    history.hits[columns] += real > threshold
    history.verdicts = rule.decide(history)
    return history
