import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gpuboruta.impute.inverses import inverse_roots_of, inverses_of


@given(st.sampled_from([1, 5, 600]), st.integers(1, 45), st.booleans(), st.integers(0, 2**32))
def test_every_method_inverts(count, size, is_collinear, seed):
    rows = np.random.default_rng(seed).standard_normal((count if size <= 30 else 2, size, 2 * size))
    if is_collinear and size > 2:
        rows[:, 0] = rows[:, 1] + rows[:, 2]
    blocks = rows @ rows.transpose(0, 2, 1) / (2 * size) + 1e-7 * np.eye(size)  # EM's smallest ridge
    before, expected, roots = blocks.copy(), np.linalg.inv(blocks), inverse_roots_of(blocks)
    for inverses in (inverses_of(blocks), roots.transpose(0, 2, 1) @ roots):
        np.testing.assert_allclose(inverses, expected, atol=1e-5 * abs(expected).max())
    np.testing.assert_allclose(np.triu(roots, 1), 0, atol=1e-9 * abs(roots).max())
    np.testing.assert_array_equal(blocks, before)
