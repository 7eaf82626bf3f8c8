"""PSIS-LOO and WAIC for many points at once (Vehtari, Gelman and Gabry, 2017)."""

from math import floor, log, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ...arrays import Floats

RELIABLE_K = 0.7
_WIDEST = 600
"""The widest range of log densities whose exponentials neither overflow nor vanish."""


class Pointwise(NamedTuple):
    fitted: Floats
    """The log predictive density with the point left in."""
    waic: Floats
    loo: Floats
    pareto_k: Floats


def pointwise(log_likelihood: Floats) -> Pointwise:
    """From points by draws."""
    draws = log_likelihood.shape[1]
    lowest, highest = log_likelihood.min(axis=1), log_likelihood.max(axis=1)
    ratios = np.exp(np.maximum(lowest[:, None] - log_likelihood, -_WIDEST))
    if (highest - lowest).max() < _WIDEST:
        fitted = lowest + np.log((1 / ratios).mean(axis=1))
    else:
        fitted = logsumexp(log_likelihood, axis=1) - log(draws)

    length = floor(min(draws / 5, 3 * sqrt(draws)))
    ratios.partition(draws - length - 1, axis=1)
    cutoff, tail = ratios[:, -length - 1, None], np.sort(ratios[:, -length:], axis=1)
    with np.errstate(all="ignore"):
        shape, scale = _generalised_pareto(tail - cutoff)
        survival = np.log1p(-(np.arange(length) + 0.5) / length)
        smoothed = cutoff + (scale / shape)[:, None] * np.expm1(-shape[:, None] * survival)
    # A tail with no spread, as under a constant likelihood, needs no smoothing.
    smoothed = np.where(np.isfinite(smoothed), np.minimum(smoothed, 1.0), tail)
    # Outside the tail, a draw's weight times its likelihood is the same for all.
    weighted = draws - length + (smoothed / tail).sum(axis=1)
    weights = ratios[:, :-length].sum(axis=1) + smoothed.sum(axis=1)
    loo = lowest + np.log(weighted / weights)
    return Pointwise(fitted, fitted - log_likelihood.var(axis=1, ddof=1), loo, np.nan_to_num(shape))


def unsmoothed(log_likelihood: Floats) -> Pointwise:
    """As `pointwise`, for points whose log density hardly varies, so that two moments describe it."""
    mean, variance = log_likelihood.mean(axis=1), log_likelihood.var(axis=1)
    return Pointwise(
        mean + variance / 2, mean - variance / 2, mean - variance / 2, np.zeros(len(mean))
    )


def _generalised_pareto(excesses: Floats) -> tuple[Floats, Floats]:
    """Zhang and Stephens's estimate from sorted rows, with the shape drawn toward 0.5."""
    count = excesses.shape[1]
    points = 30 + int(sqrt(count))
    grid = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = grid / (3 * excesses[:, int(count / 4 + 0.5) - 1, None]) + 1 / excesses[:, -1:]
    shapes = np.column_stack(
        [np.log(1 - rate[:, None] * excesses).mean(axis=1) for rate in rates.T]
    )
    weights = softmax(count * (np.log(-rates / shapes) - shapes - 1), axis=1)
    rate = (rates * weights).sum(axis=1)
    shape = np.log1p(-rate[:, None] * excesses).mean(axis=1)
    return (count * shape + 5) / (count + 10), -shape / rate
