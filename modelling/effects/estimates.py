"""From draws to means, medians and intervals."""

import numpy as np

from ..arrays import Floats
from ..errors import EffectLensError
from ..model.summaries import Estimate

STATISTICS = ("mean", "median", "sd", "lower", "upper")


def check_interval(interval: float) -> None:
    if not 0 < interval < 1:
        raise EffectLensError(
            f"The interval must lie between 0 and 1, such as 0.95, not {interval:g}."
        )


def quantiles(draws: Floats, *levels: float) -> list[Floats]:
    """Along the last axis. One vectorised sort is several times faster than `np.quantile`."""
    ordered = np.sort(draws, axis=-1)
    last = ordered.shape[-1] - 1
    found = []
    for level in levels:
        below, part = divmod(level * last, 1)
        low, high = ordered[..., int(below)], ordered[..., min(int(below) + 1, last)]
        found.append(low + part * (high - low))
    return found


def band(draws: Floats, interval: float) -> list[Floats]:
    """The median and the ends of an equal-tailed interval."""
    return quantiles(draws, 0.5, (1 - interval) / 2, (1 + interval) / 2)


def summarise(draws: Floats, interval: float) -> Floats:
    """Replace the last axis by `STATISTICS`."""
    median, lower, upper = band(draws, interval)
    mean = draws.mean(axis=-1, keepdims=True)
    centred = draws - mean
    sd = np.sqrt(np.vecdot(centred, centred) / (draws.shape[-1] - 1))
    return np.stack([mean[..., 0], median, sd, lower, upper], axis=-1)


def estimate(draws: Floats, interval: float) -> Estimate:
    median, lower, upper = map(float, band(draws, interval))
    return Estimate(mean=float(draws.mean()), median=median, lower=lower, upper=upper)
