"""Scales, simplexes and correlations from unconstrained values, with their log priors."""

from math import erfc, exp, expm1, log, log1p, pi, sqrt
from typing import NamedTuple

import numpy as np

from ...arrays import Codes, Floats
from .compiled import inner


class Hyperpriors(NamedTuple):
    width: Floats
    """Each scale's prior scale."""
    df: Floats
    """Of its half-t prior; 0 for an exponential."""
    simplex: Codes
    """The first scale of the set with which it is made to sum to 1, or -1."""
    correlated: int
    """The order of the correlation matrix."""
    lkj: float


@inner
def scales_from(
    priors: Hyperpriors, free: Floats, gradient: Floats
) -> tuple[Floats, Floats, float]:
    """The scales, d log(raw scale) / d free, and the log prior, whose gradient is written.

    A free value's standard normal probability becomes the same quantile of an exponential or,
    for a half-t, of a generalised Pareto with as heavy a tail. So the free value is close to
    normal a priori, where a logarithm would leave a long tail to explore.
    """
    scales, rates, total = np.empty(len(free)), np.empty(len(free)), 0.0
    for n in range(len(free)):
        value = free[n]
        tail = 0.5 * erfc(abs(value) / sqrt(2.0))
        raw = -log(tail) if value > 0 else -log1p(-tail)
        hazard = exp(raw - 0.5 * value * value) / sqrt(2 * pi)
        total -= 0.5 * value * value
        gradient[n], rates[n] = -value, hazard / raw
        df = priors.df[n]
        if df > 0:
            total += raw * (1 + 1 / df)
            raw = df * expm1(raw / df)
            rates[n] = hazard * (1 + raw / df) / raw
            total -= 0.5 * (df + 1) * log1p(raw * raw / df)
            gradient[n] += hazard * (1 + 1 / df)
            gradient[n] -= (df + 1) * raw * raw / (df + raw * raw) * rates[n]
        scales[n] = priors.width[n] * raw
    sums = _simplex_sums(priors, scales)
    for n in range(len(free)):
        if priors.simplex[n] >= 0:
            scales[n] /= sums[priors.simplex[n]]
    return scales, rates, total


@inner
def _simplex_sums(priors: Hyperpriors, values: Floats) -> Floats:
    sums = np.zeros(len(values))
    for n in range(len(values)):
        if priors.simplex[n] >= 0:
            sums[priors.simplex[n]] += values[n]
    return sums


@inner
def scales_gradient(
    priors: Hyperpriors, scales: Floats, rates: Floats, by_log_scale: Floats, gradient: Floats
) -> None:
    """Add to `gradient` what flows back through the logarithms of the scales."""
    sums = _simplex_sums(priors, by_log_scale)
    for n in range(len(scales)):
        shared = scales[n] * sums[priors.simplex[n]] if priors.simplex[n] >= 0 else 0.0
        gradient[n] += (by_log_scale[n] - shared) * rates[n]


@inner
def _degrees(priors: Hyperpriors, row: int) -> float:
    return priors.correlated + 2 * priors.lkj - 1 - row


@inner
def correlation_root(
    priors: Hyperpriors, free: Floats, gradient: Floats
) -> tuple[Floats, Floats, float]:
    """An LKJ correlation's Cholesky factor in Bartlett's form, the rows' lengths, the log prior.

    `free` holds the lower triangle by rows, less the first, which scales to 1 whatever it is.
    """
    root, lengths = np.eye(priors.correlated), np.ones(priors.correlated)
    total, n = 0.0, 0
    for row in range(1, priors.correlated):
        squares = 0.0
        for column in range(row):
            root[row, column] = free[n]
            squares += free[n] ** 2
            gradient[n] = -free[n]
            n += 1
        degrees = _degrees(priors, row)
        growth = free[n] / sqrt(2 * degrees)
        root[row, row] = sqrt(degrees) * exp(growth)
        squares += root[row, row] ** 2
        total += degrees * growth - 0.5 * (squares - degrees)
        gradient[n] = (degrees - root[row, row] ** 2) / sqrt(2 * degrees)
        n += 1
        lengths[row] = sqrt(squares)
        for column in range(row + 1):
            root[row, column] /= lengths[row]
    return root, lengths, total


@inner
def correlation_gradient(
    priors: Hyperpriors, root: Floats, lengths: Floats, by_root: Floats, gradient: Floats
) -> None:
    """Add to `gradient` what flows back through the Cholesky factor."""
    n = 0
    for row in range(1, priors.correlated):
        along = 0.0
        for column in range(row + 1):
            along += by_root[row, column] * root[row, column]
        for column in range(row + 1):
            across = by_root[row, column] - along * root[row, column]
            if column < row:
                gradient[n] += across / lengths[row]
            else:
                gradient[n] += across * root[row, row] / sqrt(2 * _degrees(priors, row))
            n += 1
