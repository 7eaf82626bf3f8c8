"""Smooth densities of posterior draws, quick enough to follow a slider."""

import numpy as np

from ..arrays import Floats
from .estimates import quantiles

_POINTS = 70


def density(draws: Floats) -> tuple[Floats, Floats]:
    """A binned Gaussian kernel estimate over all but the extreme tails: values, and heights."""
    low, first, third, high = map(float, quantiles(draws, 0.001, 0.25, 0.75, 0.999))
    reach = 6 * (third - first) or max(abs(first), 1e-6) / 100
    low, high = max(low, first - reach), min(high, third + reach)
    if high - low < reach / 100:
        low, high = low - reach, high + reach
    values, step = np.linspace(low, high, _POINTS), (high - low) / (_POINTS - 1)
    bins = np.rint(np.clip((draws - low) / step, -1, _POINTS)).astype(np.intp) + 1
    counts = np.bincount(bins, minlength=_POINTS + 2)[1:-1]
    width = max(1.2 * (third - first) / 1.34 * len(draws) ** -0.2 / step, 0.7)
    kernel = np.exp(-0.5 * (np.arange(1 - _POINTS // 2, _POINTS // 2) / width) ** 2)
    covered = np.convolve(np.ones(_POINTS), kernel, "same")
    return values, np.convolve(counts, kernel, "same") / covered / (len(draws) * step)
