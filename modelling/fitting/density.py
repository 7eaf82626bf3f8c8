"""The exact log posterior and its gradient in whitened coordinates, for any model.

A point holds the scales' free values, the correlations', and then z. The coefficients settle in
three stages, each given those before: blocks that share a learned scale, those with fixed
priors, and each group's own.
"""

from math import log1p
from typing import NamedTuple

import numpy as np

from ..study.trial import Codes, Floats
from .batched import product, transposed
from .compiled import kernel
from .hyperpriors import (
    Hyperpriors,
    correlation_gradient,
    correlation_root,
    scales_from,
    scales_gradient,
)
from .likelihood import log_likelihood
from .lookup import Lookup
from .whitening import (
    Factored,
    Stage,
    accumulate,
    conditional_slope,
    conditional_slope_gradient,
    factor,
    loading_gradient,
    loading_of,
    root_gradient,
    sandwich,
    settle,
    settle_gradient,
)


class CoefficientPriors(NamedTuple):
    """Each coefficient is centre + spread * its learned scale * u. A spare 0 comes last."""

    centre: Floats
    spread: Floats
    scale: Codes
    """-1 for none."""
    df: Floats
    """Of each u's Student-t prior: infinite for a normal, 0 for a flat prior."""


class Target(NamedTuple):
    lookup: Lookup
    hyperpriors: Hyperpriors
    priors: CoefficientPriors
    blocks: Stage
    fixed: Stage
    groups: Stage
    fixed_alone: Factored
    """The fixed stage's factors, which are constant where there are no groups."""
    groups_by_fixed: Floats
    """H between each group's coefficients and the fixed stage's."""


@kernel
def _unit_prior(df: Floats, units: Floats, gradient: Floats) -> float:
    total = 0.0
    for n in range(len(df)):
        value = units[n]
        if df[n] == np.inf:
            total -= 0.5 * value * value
            gradient[n] = -value
        elif df[n] > 0:
            total -= 0.5 * (df[n] + 1) * log1p(value * value / df[n])
            gradient[n] = -(df[n] + 1) * value / (df[n] + value * value)
    return total


@kernel
def evaluate(
    target: Target, point: Floats, with_density: bool
) -> tuple[float, Floats, Floats, Floats, Floats]:
    """The log density, its gradient, the coefficients, the scales and the correlation's root."""
    lookup, hyperpriors, priors, blocks, fixed, groups, fixed_factors, groups_by_fixed = target
    gradient = np.zeros(len(point) + 1)
    end_scales, first_unit = len(hyperpriors.width), len(point) - len(priors.df)
    scales, slopes, density = scales_from(hyperpriors, point[:end_scales], gradient)
    by_free = gradient[end_scales:first_unit]
    correlation, lengths, lkj = correlation_root(hyperpriors, point[end_scales:first_unit], by_free)
    spreads, coefficients = priors.spread.copy(), priors.centre.copy()
    for n in range(len(spreads)):
        if priors.scale[n] >= 0:
            spreads[n] *= scales[priors.scale[n]]
    white, units = np.zeros(len(priors.df) + 1), np.zeros(len(priors.df) + 1)
    for n in range(len(priors.df)):
        white[n] = point[first_unit + n]
    shared, uncorrelated = np.zeros(fixed.coupling.shape[2]), np.empty((0, 0))

    block_factors = factor(loading_of(blocks, spreads, uncorrelated), blocks.curvature)
    block_slope = blocks.slope.copy()
    block_centres, block_jacobian = settle(
        blocks, block_factors, block_slope, white, shared, units, coefficients
    )

    # Integrating the groups out of the stand-in lowers the fixed stage's H by C'C and r by C'c.
    group_factors = factor(loading_of(groups, spreads, correlation), groups.curvature)
    count, size, width = groups_by_fixed.shape
    fixed_slope, early_slope = fixed.slope.copy(), groups.slope.copy()
    for node in range(count if len(blocks.slope) else 0):
        conditional_slope(groups, node, shared, early_slope)
    whitener = product(group_factors.root, transposed(group_factors.loading))
    cross = product(whitener, groups_by_fixed).reshape(1, count * size, width)
    early = product(whitener, early_slope.reshape(count, size, 1)).reshape(1, 1, count * size)
    if count:
        curvature = fixed.curvature.copy()
        accumulate(curvature, -1.0, np.dot(cross[0].T, cross[0]).reshape(1, width, width))
        accumulate(fixed_slope.reshape(1, 1, width), -1.0, product(early, cross))
        fixed_factors = factor(fixed_factors.loading, curvature)
    fixed_centres, fixed_jacobian = settle(
        fixed, fixed_factors, fixed_slope, white, shared, units, coefficients
    )
    group_slope = groups.slope.copy()
    group_centres, group_jacobian = settle(
        groups, group_factors, group_slope, white, shared, units, coefficients
    )
    if not with_density:
        return 0.0, gradient, coefficients[:-1], scales, correlation

    by_coefficient, by_unit = np.zeros(len(coefficients)), gradient[first_unit:]
    density += lkj + block_jacobian + fixed_jacobian + group_jacobian
    density += log_likelihood(lookup, coefficients, by_coefficient)
    density += _unit_prior(priors.df, units, by_unit)

    by_shared, by_log_spread = np.zeros(len(shared)), np.zeros(len(spreads))
    by_correlation = np.zeros(correlation.shape)
    by_loading, _ = settle_gradient(
        groups, group_factors, group_slope, units, by_coefficient, by_shared, by_unit
    )
    _, by_fixed_slope = settle_gradient(
        fixed, fixed_factors, fixed_slope, units, by_coefficient, by_shared, by_unit
    )
    if count:
        fixed_whitener = product(fixed_factors.root, transposed(fixed_factors.loading))
        by_curvature = sandwich(fixed_whitener, root_gradient(fixed, fixed_centres, white, by_unit))
        # The gradients by C and c, and through them by W S'.
        by_cross = product(cross, by_curvature)
        pull = by_fixed_slope.reshape(1, 1, width)
        accumulate(by_cross, 1.0, product(early.reshape(1, count * size, 1), pull))
        by_early = product(cross, pull.reshape(1, width, 1)).reshape(count, size, 1)
        by_whitener = product(groups_by_fixed, transposed(by_cross.reshape(count, size, width)))
        accumulate(
            by_whitener,
            1.0,
            product(early_slope.reshape(count, size, 1), by_early.reshape(count, 1, size)),
        )
        accumulate(by_loading, -1.0, product(by_whitener, group_factors.root))
        inner = root_gradient(groups, group_centres, white, by_unit)
        accumulate(inner, 1.0, product(whitener, by_whitener))
        accumulate(by_loading, 1.0, _through_root(group_factors, inner))
        loading_gradient(
            groups, group_factors.loading, by_loading, spreads, by_log_spread, by_correlation
        )
        if len(blocks.slope):
            by_early_slope = np.zeros((count, size, 1))
            accumulate(by_early_slope, -1.0, product(transposed(whitener), by_early))
            for node in range(count):
                by_slope = by_early_slope[node].reshape(size)
                conditional_slope_gradient(groups, node, by_slope, by_shared)

    by_loading, _ = settle_gradient(
        blocks, block_factors, block_slope, units, by_coefficient, by_shared, by_unit
    )
    inner = root_gradient(blocks, block_centres, white, by_unit)
    accumulate(by_loading, 1.0, _through_root(block_factors, inner))
    loading_gradient(
        blocks, block_factors.loading, by_loading, spreads, by_log_spread, uncorrelated
    )

    by_log_scale = np.zeros(len(scales))
    for n in range(len(spreads)):
        if priors.scale[n] >= 0:
            by_log_scale[priors.scale[n]] += by_log_spread[n]
    scales_gradient(hyperpriors, scales, slopes, by_log_scale, gradient)
    correlation_gradient(hyperpriors, correlation, lengths, by_correlation, by_free)
    return density, gradient[:-1], coefficients[:-1], scales, correlation


@kernel
def _through_root(factored: Factored, inner: Floats) -> Floats:
    """The gradient by S of a function whose gradient by M is W'KW / 2."""
    return product(factored.weighted, sandwich(factored.root, inner))
