import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from effectlens.fitting.sampling.diagnostics import diagnose


def diagnosed(draws):
    return diagnose({"beta": draws}, {"diverging": np.zeros(draws.shape[:2], bool)})


@pytest.mark.parametrize("shape", [(4, 1000), (2, 300), (4, 22)])
def test_rhat_and_effective_sizes_equal_those_of_arviz(shape):
    rng = np.random.default_rng(0)
    memories = [-0.9, -0.4, 0, 0.5, 0.9, 0.999]
    chains = np.array([lfilter([1], [1, -x], rng.normal(size=shape)) for x in memories])
    apart, heavy = chains + rng.normal(size=(shape[0], 1)), chains / rng.normal(size=shape)
    tied = np.repeat(chains[..., ::2], 2, axis=2)
    chains = np.concatenate([chains, apart, heavy, tied])
    expected = [
        array_stats.rhat(chains),
        array_stats.ess(chains, method="bulk"),
        array_stats.ess(chains, method="tail", prob=(0.05, 0.95)),
    ]
    np.testing.assert_allclose(diagnosed(chains.transpose(1, 2, 0))[0], expected, rtol=1e-9)


@pytest.mark.parametrize(
    "where, value", [(np.s_[:, :, 1], 1), (np.s_[0, :, 1], 1), ((0, 5, 1), np.nan)]
)
def test_a_chain_that_does_not_move_or_is_not_a_number_fails(where, value):
    draws = np.random.default_rng(0).normal(size=(4, 1000, 2))
    assert not diagnosed(draws)[1].problems
    draws[where] = value
    assert diagnosed(draws)[1].problems
