"""Seeds."""

from numbers import Integral
from typing import Any

import numpy as np


def fixed_stream(purpose: str) -> np.random.Generator:
    """The same numbers every time. A small seed would repeat those that a user's data were made from."""
    return np.random.default_rng(list(f"gpuboruta: {purpose}".encode()))


def draw_seed(random_state: Any) -> int:
    """One integer that stands for the whole run, whatever form `random_state` takes."""
    if isinstance(random_state, Integral) and not isinstance(random_state, bool) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**32, dtype=np.int64))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    raise ValueError(
        f"random_state must be None, a whole number from 0, or a generator, not {random_state!r}."
    )
