"""Whitening one stage of the coefficients given the scales, and its exact gradient.

Each node of a stage has offsets d = S u from its prior means, with u standard a priori, and a
quadratic stand-in r'd - d'Hd/2 for the log-likelihood. With M = I + S'HS = LL' and W = inv(L),
the sampler moves z, where u = W'(W S'r + z); the log density gains log det W.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Codes, Floats
from .batched import accumulate, inverse_root, product, sandwich, transposed
from .compiled import inner


class Stage(NamedTuple):
    """Nodes padded to one size. Padding points at a spare last coefficient or unit, always 0."""

    coefficients: Codes
    units: Codes
    pattern: Floats
    """S before its rows are scaled."""
    curvature: Floats
    """Minus the Hessian of the approximate log-likelihood (H)."""
    score: Floats
    """The stand-in's gradient, r, when all earlier offsets are 0."""
    coupling: Floats
    """How r falls with each shared offset."""
    first_slot: int
    """Where its offsets go among the shared ones; -1 for the groups, on which nothing depends."""


class Factored(NamedTuple):
    loading: Floats
    """From standard normal units to offsets from the prior means (S)."""
    weighted: Floats
    """The curvature times the loading (HS)."""
    root: Floats
    """The inverse Cholesky factor of the units' posterior precision (W)."""


class Settled(NamedTuple):
    factors: Factored
    score: Floats
    """The stand-in's gradient, r, given the earlier offsets."""
    centres: Floats
    """Where the stand-in puts the whitened units (W S'r)."""
    log_jacobian: float
    """What the change of variables adds to the log density (log det W)."""


@inner
def loading_of(stage: Stage, spreads: Floats, correlation: Floats) -> Floats:
    """The loading (S) at these spreads. The correlated columns come last in each node."""
    count, size, units = stage.pattern.shape
    loading, skip = np.empty((count, size, units)), size - len(correlation)
    for node in range(count):
        for row in range(size):
            spread = spreads[stage.coefficients[node, row]]
            for unit in range(units):
                loading[node, row, unit] = spread * stage.pattern[node, row, unit]
            for unit in range(skip, row + 1):
                loading[node, row, unit] = spread * correlation[row - skip, unit - skip]
    return loading


@inner
def factor(loading: Floats, curvature: Floats) -> Factored:
    weighted = product(curvature, loading)
    return Factored(loading, weighted, inverse_root(product(transposed(loading), weighted)))


@inner
def conditional_score(stage: Stage, node: int, shared: Floats, score: Floats) -> None:
    """Lower one node's r by the shared offsets settled so far."""
    size = score.shape[1]
    settled = len(shared) if stage.first_slot < 0 else stage.first_slot + node * size
    for row in range(size):
        total = 0.0
        for slot in range(settled):
            total += stage.coupling[node, row, slot] * shared[slot]
        score[node, row] -= total


@inner
def conditional_score_gradient(
    stage: Stage, node: int, by_score: Floats, by_shared: Floats
) -> None:
    size = len(by_score)
    settled = len(by_shared) if stage.first_slot < 0 else stage.first_slot + node * size
    for row in range(size):
        weight = by_score[row]
        for slot in range(settled):
            by_shared[slot] -= stage.coupling[node, row, slot] * weight


@inner
def _apply(stack: Floats, node: int, vector: Floats, result: Floats) -> None:
    for row in range(stack.shape[1]):
        total = 0.0
        for column in range(stack.shape[2]):
            total += stack[node, row, column] * vector[column]
        result[row] = total


@inner
def _apply_transposed(stack: Floats, node: int, vector: Floats, result: Floats) -> None:
    for column in range(stack.shape[2]):
        result[column] = 0.0
    for row in range(stack.shape[1]):
        weight = vector[row]
        for column in range(stack.shape[2]):
            result[column] += stack[node, row, column] * weight


@inner
def settle(
    stage: Stage,
    factored: Factored,
    score: Floats,
    white: Floats,
    shared: Floats,
    units: Floats,
    coefficients: Floats,
) -> Settled:
    """Write u and add the offsets, node by node."""
    count, size, width = factored.loading.shape
    centres, offsets = np.empty((count, width)), np.empty(size)
    given, taken, log_determinant = np.empty(width), np.empty(width), 0.0
    for node in range(count):
        conditional_score(stage, node, shared, score)
        _apply_transposed(factored.loading, node, score[node], given)
        _apply(factored.root, node, given, taken)
        determinant = 1.0
        for unit in range(width):
            centres[node, unit] = taken[unit]
            given[unit] = taken[unit] + white[stage.units[node, unit]]
            determinant *= factored.root[node, unit, unit]
            if determinant < 1e-100:
                log_determinant, determinant = log_determinant + np.log(determinant), 1.0
        log_determinant += np.log(determinant)
        _apply_transposed(factored.root, node, given, taken)
        for unit in range(width):
            units[stage.units[node, unit]] = taken[unit]
        _apply(factored.loading, node, taken, offsets)
        for row in range(size):
            coefficients[stage.coefficients[node, row]] += offsets[row]
            if stage.first_slot >= 0:
                shared[stage.first_slot + node * size + row] = offsets[row]
    return Settled(factored, score, centres, log_determinant)


@inner
def settle_gradient(
    stage: Stage,
    settled: Settled,
    units: Floats,
    by_coefficient: Floats,
    by_shared: Floats,
    by_unit: Floats,
) -> tuple[Floats, Floats]:
    """Reverse `settle` with W held; `by_unit` becomes the gradient by z. Gives those by S and r."""
    factored, score = settled.factors, settled.score
    count, size, width = factored.loading.shape
    by_loading, by_score = np.empty((count, size, width)), np.empty((count, size))
    by_offset, given, taken, own = np.empty(size), np.empty(width), np.empty(width), np.empty(width)
    for node in range(count - 1, -1, -1):
        for row in range(size):
            by_offset[row] = by_coefficient[stage.coefficients[node, row]]
            if stage.first_slot >= 0:
                by_offset[row] += by_shared[stage.first_slot + node * size + row]
        _apply_transposed(factored.loading, node, by_offset, given)
        for unit in range(width):
            given[unit] += by_unit[stage.units[node, unit]]
            own[unit] = units[stage.units[node, unit]]
        _apply(factored.root, node, given, taken)
        for unit in range(width):
            by_unit[stage.units[node, unit]] = taken[unit]
        _apply_transposed(factored.root, node, taken, given)
        _apply(factored.loading, node, given, by_score[node])
        conditional_score_gradient(stage, node, by_score[node], by_shared)
        for row in range(size):
            direct, through = by_offset[row], score[node, row]
            for unit in range(width):
                by_loading[node, row, unit] = direct * own[unit] + through * given[unit]
    return by_loading, by_score


@inner
def root_gradient(stage: Stage, settled: Settled, white: Floats, by_white: Floats) -> Floats:
    """The symmetric K for which the gradient by M, through W, is W'KW / 2."""
    centres = settled.centres
    count, width = centres.shape
    middle = np.empty((count, width, width))
    for node in range(count):
        for row in range(width):
            by_row = by_white[stage.units[node, row]]
            moved = white[stage.units[node, row]] + centres[node, row]
            for column in range(row + 1):
                value = (
                    -moved * by_white[stage.units[node, column]] - by_row * centres[node, column]
                )
                middle[node, row, column] = middle[node, column, row] = value
            middle[node, row, row] -= 1.0
    return middle


@inner
def through_root(settled: Settled, middle: Floats, by_loading: Floats) -> None:
    """Add the gradient by S of a function whose gradient by M is W'KW / 2."""
    _, weighted, root = settled.factors
    accumulate(by_loading, 1.0, product(weighted, sandwich(root, middle)))


@inner
def loading_gradient(
    stage: Stage,
    settled: Settled,
    by_loading: Floats,
    spreads: Floats,
    by_log_spread: Floats,
    by_correlation: Floats,
) -> None:
    """Reverse `loading_of`."""
    loading = settled.factors.loading
    count, size, units = loading.shape
    skip = size - len(by_correlation)
    for node in range(count):
        for row in range(size):
            coefficient, total = stage.coefficients[node, row], 0.0
            for unit in range(units):
                total += by_loading[node, row, unit] * loading[node, row, unit]
            by_log_spread[coefficient] = total
            for unit in range(skip, row + 1):
                by_correlation[row - skip, unit - skip] += (
                    by_loading[node, row, unit] * spreads[coefficient]
                )
