import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.effects.estimates import quantiles


@pytest.mark.parametrize("shape", [(1,), (7,), (4000,), (3, 4000), (30, 4000)])
@given(st.lists(st.floats(0, 1), min_size=1, max_size=4), st.floats(-4, 4), st.integers(0, 3))
def test_quantiles_are_numpys(shape, levels, centre, decimals):
    draws = np.random.default_rng(0).normal(centre, 1, shape).round(decimals)
    expected = np.quantile(draws, levels, axis=-1)
    np.testing.assert_allclose(quantiles(draws, *levels), expected, atol=1e-12)
