"""The exact log posterior and its gradient in whitened coordinates, for any model.

A point holds the scales' free values, the correlations', and then z. The coefficients settle in
three stages, each given those before: blocks that share a learned scale, those with fixed
priors, and each group's own.
"""

from math import log1p
from typing import NamedTuple

import numpy as np

from ...arrays import Codes, Floats
from .compiled import inner, spliced
from .groups import Integrated, integrate_groups, integrate_groups_gradient
from .hyperpriors import (
    Hyperpriors,
    correlation_gradient,
    correlation_root,
    scales_from,
    scales_gradient,
)
from .likelihood import Likelihood
from .whitening import (
    Factored,
    Settled,
    Stage,
    factor,
    loading_gradient,
    loading_of,
    root_gradient,
    settle,
    settle_gradient,
    through_root,
)


class CoefficientPriors(NamedTuple):
    """Each coefficient is centre + spread * its learned scale * u. A spare 0 comes last."""

    centre: Floats
    spread: Floats
    scale: Codes
    """-1 for none."""
    df: Floats
    """Of each u's Student-t prior: infinite for a normal, 0 for a flat prior."""


class Geometry(NamedTuple):
    """The priors and the whitening, whose kernels are the same for every family."""

    hyperpriors: Hyperpriors
    priors: CoefficientPriors
    blocks: Stage
    fixed: Stage
    groups: Stage
    fixed_alone: Factored
    """The fixed stage's factors, which are constant where there are no groups."""
    groups_by_fixed: Floats
    """H between each group's coefficients and the fixed stage's; empty if they are integrated out already."""


class Target(NamedTuple):
    geometry: Geometry
    likelihood: Likelihood


class Spread(NamedTuple):
    """The scales and correlations at a point."""

    scales: Floats
    rates: Floats
    """How fast each log scale grows with its free value."""
    correlation: Floats
    """Its Cholesky factor."""
    lengths: Floats
    spreads: Floats
    """Each coefficient's prior scale."""
    log_prior: float


class Position(NamedTuple):
    """The coefficients at a point, and the steps that led to them."""

    coefficients: Floats
    white: Floats
    units: Floats
    blocks: Settled
    integrated: Integrated
    fixed: Settled
    groups: Settled


@inner
def spread_at(
    hyperpriors: Hyperpriors, priors: CoefficientPriors, point: Floats, gradient: Floats
) -> Spread:
    """Also starts `gradient`, which is one longer than `point`."""
    first, last = len(hyperpriors.width), len(point) - len(priors.df)
    scales, rates, log_prior = scales_from(hyperpriors, point[:first], gradient)
    correlation, lengths, lkj = correlation_root(hyperpriors, point[first:last], gradient[first:])
    spreads = priors.spread.copy()
    for n in range(len(spreads)):
        if priors.scale[n] >= 0:
            spreads[n] *= scales[priors.scale[n]]
    return Spread(scales, rates, correlation, lengths, spreads, log_prior + lkj)


@inner
def _spread_gradient(
    hyperpriors: Hyperpriors,
    scale: Codes,
    spread: Spread,
    by_log_spread: Floats,
    by_correlation: Floats,
    gradient: Floats,
) -> None:
    by_log_scale = np.zeros(len(spread.scales))
    for n in range(len(scale)):
        if scale[n] >= 0:
            by_log_scale[scale[n]] += by_log_spread[n]
    scales_gradient(hyperpriors, spread.scales, spread.rates, by_log_scale, gradient)
    by_free = gradient[len(spread.scales) :]
    correlation_gradient(hyperpriors, spread.correlation, spread.lengths, by_correlation, by_free)


@spliced
def position_at(geometry: Geometry, point: Floats, spread: Spread) -> Position:
    _, priors, blocks, fixed, groups, fixed_alone, by_fixed = geometry
    count = len(priors.df)
    white, units, coefficients = np.zeros(count + 1), np.zeros(count + 1), priors.centre.copy()
    for n in range(count):
        white[n] = point[len(point) - count + n]
    shared = np.zeros(fixed.coupling.shape[2])

    factors = factor(loading_of(blocks, spread.spreads, spread.correlation[:0]), blocks.curvature)
    first = settle(blocks, factors, blocks.score.copy(), white, shared, units, coefficients)
    has_groups = len(groups.units) > 0
    if has_groups:
        factors = factor(loading_of(groups, spread.spreads, spread.correlation), groups.curvature)
    integrated = integrate_groups(groups, factors, by_fixed, fixed, fixed_alone, shared)
    second = settle(
        fixed, integrated.fixed_factors, integrated.fixed_score, white, shared, units, coefficients
    )
    third = Settled(factors, groups.score, groups.score, 0.0)  # Without groups, only the 0 is read.
    if has_groups:
        third = settle(groups, factors, groups.score.copy(), white, shared, units, coefficients)
    return Position(coefficients, white, units, first, integrated, second, third)


@spliced
def _position_gradient(
    geometry: Geometry, spread: Spread, at: Position, by_coefficient: Floats, by_unit: Floats
) -> tuple[Floats, Floats]:
    """`by_unit` becomes the gradient by z. Gives those by the log spreads and the correlation."""
    _, _, blocks, fixed, groups, _, by_fixed = geometry
    by_shared, spreads = np.zeros(fixed.coupling.shape[2]), spread.spreads
    by_log_spread, by_correlation = np.zeros(len(spreads)), np.zeros(spread.correlation.shape)

    by_loading, has_groups = at.groups.factors.loading, len(groups.units) > 0
    if has_groups:
        by_loading, _ = settle_gradient(
            groups, at.groups, at.units, by_coefficient, by_shared, by_unit
        )
    _, by_score = settle_gradient(fixed, at.fixed, at.units, by_coefficient, by_shared, by_unit)
    if has_groups:
        middle = root_gradient(groups, at.groups, at.white, by_unit)
        if len(by_fixed):
            fixed_middle = root_gradient(fixed, at.fixed, at.white, by_unit)
            integrate_groups_gradient(
                groups,
                by_fixed,
                at.integrated,
                fixed_middle,
                by_score,
                middle,
                by_loading,
                by_shared,
            )
        through_root(at.groups, middle, by_loading)
        loading_gradient(groups, at.groups, by_loading, spreads, by_log_spread, by_correlation)

    by_loading, _ = settle_gradient(blocks, at.blocks, at.units, by_coefficient, by_shared, by_unit)
    through_root(at.blocks, root_gradient(blocks, at.blocks, at.white, by_unit), by_loading)
    loading_gradient(blocks, at.blocks, by_loading, spreads, by_log_spread, by_correlation[:0])
    return by_log_spread, by_correlation


@inner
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


@spliced
def log_prior(
    geometry: Geometry, spread: Spread, at: Position, by_coefficient: Floats, gradient: Floats
) -> float:
    """All of the log posterior but the likelihood. Given the likelihood's gradient, finishes `gradient`."""
    by_unit = gradient[len(gradient) - 1 - len(geometry.priors.df) :]
    density = at.blocks.log_jacobian + at.fixed.log_jacobian + at.groups.log_jacobian
    density += spread.log_prior + _unit_prior(geometry.priors.df, at.units, by_unit)
    by_log_spread, by_correlation = _position_gradient(
        geometry, spread, at, by_coefficient, by_unit
    )
    _spread_gradient(
        geometry.hyperpriors, geometry.priors.scale, spread, by_log_spread, by_correlation, gradient
    )
    return density
