"""From draws to means, medians and intervals."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import EffectLensError
from ..model.summaries import Estimate

STATISTICS = ("mean", "median", "sd", "lower", "upper")
_MOST_SORTED = 40_000
"""Up to this many values, sorting them all is quicker than partitioning."""


def check_interval(interval: float) -> None:
    if not 0 < interval < 1:
        raise EffectLensError(
            f"The interval must lie between 0 and 1, such as 0.95, not {interval:g}."
        )


def quantiles(draws: Floats, *levels: float) -> list[Floats]:
    """Along the last axis, as `np.quantile` gives them but several times faster."""
    draws, last = draws if draws.dtype.kind == "f" else draws.astype(float), draws.shape[-1] - 1
    ranks = [int(level * last) for level in levels]
    if draws.size <= _MOST_SORTED:
        ordered = np.sort(draws)
        pairs = [(ordered[..., rank], ordered[..., min(rank + 1, last)]) for rank in ranks]
    else:
        pairs = _ranked_pairs(draws, ranks)
    return [
        low + (level * last % 1) * (high - low)
        for level, (low, high) in zip(levels, pairs, strict=True)
    ]


def _ranked_pairs(draws: Floats, ranks: list[int]) -> list[tuple[Floats, Floats]]:
    """The value at each rank and the next above it.

    Each partition puts one value in its place, and leaves a shorter part to look in for the next.
    """
    values, last = _in_order(draws.view(f"i{draws.itemsize}")), draws.shape[-1] - 1
    placed, found = [-1, last + 1], []
    for below in ranks:
        if below not in placed:
            start, end = (
                max(x for x in placed if x < below) + 1,
                min(x for x in placed if x > below),
            )
            values[..., start:end].partition(below - start, axis=-1)
            placed.append(below)
        above = values[..., min(below + 1, last) : min(x for x in placed if x > below) + 1]
        low, high = _in_order(np.stack([values[..., below], above.min(axis=-1)])).view(draws.dtype)
        found.append((low, high))
    return found


def _in_order(bits: NDArray[np.signedinteger]) -> NDArray[np.signedinteger]:
    """Floats' bits as whole numbers in the same order, which are quicker to partition; and back."""
    if bits.min(initial=0) == 0:  # No value is negative.
        return bits.copy()
    flipped = bits >> (8 * bits.itemsize - 1)
    flipped &= np.iinfo(bits.dtype).max
    flipped ^= bits
    return flipped


def band(draws: Floats, interval: float) -> list[Floats]:
    """The median and the ends of an equal-tailed interval."""
    return quantiles(draws, 0.5, (1 - interval) / 2, (1 + interval) / 2)


def summarise(draws: Floats, interval: float) -> Floats:
    """Replace the last axis by `STATISTICS`."""
    median, lower, upper = band(draws, interval)
    mean = np.vecdot(draws, np.ones(draws.shape[-1], draws.dtype)) / draws.shape[-1]
    centred = draws - mean[..., None]
    sd = np.sqrt(np.vecdot(centred, centred) / (draws.shape[-1] - 1))
    return np.stack([mean, median, sd, lower, upper], axis=-1)


def estimate(draws: Floats, interval: float) -> Estimate:
    median, lower, upper = map(float, band(draws, interval))
    return Estimate(mean=float(draws.mean()), median=median, lower=lower, upper=upper)
