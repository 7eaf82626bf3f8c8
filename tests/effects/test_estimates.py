import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.effects.estimates import STATISTICS, quantiles, summarise
from tests.support.simulated import gusto_patients


@pytest.mark.parametrize("shape", [(1,), (7,), (4000,), (3, 4000), (30, 4000)])
@given(st.lists(st.floats(0, 1), min_size=1, max_size=4), st.floats(-4, 4), st.integers(0, 3))
def test_quantiles_are_numpys(shape, levels, centre, decimals):
    draws = np.random.default_rng(0).normal(centre, 1, shape).round(decimals)
    expected = np.quantile(draws, levels, axis=-1)
    np.testing.assert_allclose(quantiles(draws, *levels), expected, atol=1e-12)


@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_a_summary_has_numpys_mean_and_sd(precision):
    draws = np.random.default_rng(0).normal(0.9, 0.01, (20, 4000)).astype(precision)
    mean, _, sd, *_ = summarise(draws, 0.9).T
    np.testing.assert_allclose(mean, draws.mean(axis=1, dtype=float), rtol=2e-6)
    np.testing.assert_allclose(sd, draws.std(axis=1, ddof=1, dtype=float), rtol=1e-5)


def test_a_long_list_gets_the_numbers_of_short_ones(bundled):
    fit, patients = bundled("gusto"), gusto_patients(4200)
    short = pd.concat(fit.predict(patients[start : start + 1400]) for start in (0, 1400, 2800))
    long = fit.predict(patients)
    assert long["row"].tolist() == np.repeat(np.arange(1, 4201), 5).tolist()
    for name in STATISTICS:
        apart = np.abs(long[name].to_numpy() - short[name].to_numpy())
        assert (apart / short["sd"].to_numpy()).max() < 1e-3
