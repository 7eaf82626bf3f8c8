"""Rank statistics and exact tails, for asking whether chance could have made a pattern."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, gammaln, softmax

from ...arrays import Codes, Floats


class Tally:
    """Patients by stratum and arm, where arms were allotted at random within each stratum."""

    def __init__(self, arm: Codes, strata: Codes, patients: Floats) -> None:
        self._arm, self._strata, self._patients = arm, strata, patients
        shape = strata.max() + 1, arm.max() + 1
        cells = np.bincount(strata * shape[1] + arm, patients, shape[0] * shape[1])
        self.by_arm: Floats = cells.reshape(shape).astype(float)
        self.by_stratum: Floats = self.by_arm.sum(axis=1)

    def z(self, scores: Floats | NDArray[np.bool_]) -> Floats:
        """For each arm, how many standard deviations its total score is from what is expected."""
        size = np.maximum(self.by_stratum, 1)
        means = np.bincount(self._strata, self._patients * scores) / size
        centred = scores - means[self._strata]
        squares = np.bincount(self._strata, self._patients * centred**2)
        pairs = self.by_arm * (size[:, None] - self.by_arm)
        variance = (squares / (size * np.maximum(size - 1, 1))) @ pairs
        excess = np.bincount(self._arm, self._patients * centred)
        z: Floats = excess / np.sqrt(np.where(variance > 1e-12, variance, np.inf))
        return z


def midranks(values: Floats, patients: Floats) -> Floats:
    """The share of patients below each value, counting half of those that tie with it."""
    position = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(position, patients)
    return np.asarray((np.cumsum(sizes) - sizes / 2)[position] / sizes.sum(), float)


def concordance(scores: Floats, events: Floats, others: Floats) -> float:
    """The chance that a patient with the event outscores one without: the area under the ROC curve."""
    return float(midranks(scores, others) @ events / events.sum())


def exact_tail(
    count: float,
    marked: Floats,
    drawn: Floats,
    sizes: Floats,
    *,
    odds_ratio: float = 1,
    upper: bool = False,
) -> float:
    """The chance of `count` marked patients, or a number more extreme, among those drawn.

    Each stratum has `sizes` patients, of whom `marked` are marked and `drawn` are drawn. The tail
    is the smaller one, unless `upper`. With an odds ratio of 1 this is Fisher's exact test.
    """
    chances, least = np.ones(1), 0.0
    for m, d, n in zip(marked, drawn, sizes, strict=True):
        k = np.arange(max(0, m + d - n), min(m, d) + 0.5)
        cells = np.array([k, m - k, d - k, n - m - d + k])
        own = softmax(k * np.log(odds_ratio) - gammaln(cells + 1).sum(axis=0))
        possible = own > 1e-20
        chances, least = np.convolve(chances, own[possible]), least + k[possible][0]
    counts = least + np.arange(len(chances))
    above, below = chances[counts >= count].sum(), chances[counts <= count].sum()
    return float(above if upper else min(above, below))


def are_related(first: Codes, second: Codes, patients: Floats, strata: Codes) -> bool:
    """Whether, within strata, two categories go together beyond doubt and more than slightly."""
    counts = np.zeros((strata.max() + 1, first.max() + 1, second.max() + 1))
    np.add.at(counts, (strata, first, second), patients)
    margins = counts.sum(axis=2, keepdims=True) * counts.sum(axis=1, keepdims=True)
    expected = (margins / counts.sum(axis=(1, 2), keepdims=True).clip(1)).sum(axis=0)
    chi_squared = (np.square(counts.sum(axis=0) - expected) / expected.clip(1e-9)).sum()
    freedom = (expected.shape[0] - 1) * (expected.shape[1] - 1)
    return bool(chdtrc(freedom, chi_squared) < 1e-6 and chi_squared > 0.01 * counts.sum())
