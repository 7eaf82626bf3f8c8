"""Integrating the groups' coefficients out of the stand-in, so that the fixed stage settles first.

With the groups' whitener W S', C = W S'H and c = W S'r, the fixed stage's H falls by C'C and its r
by C'c. The notation is that of `whitening`.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from .batched import accumulate, product, sandwich, transposed
from .compiled import inner
from .whitening import Factored, Stage, conditional_score, conditional_score_gradient, factor


class Integrated(NamedTuple):
    root: Floats
    """The inverse Cholesky factor of each group's posterior precision (W)."""
    whitener: Floats
    score: Floats
    """The groups' r given the blocks."""
    cross: Floats
    """The whitened curvature between the groups and the fixed stage (C), with the groups end to end."""
    early: Floats
    """The groups' whitened gradient (c), likewise."""
    fixed_factors: Factored
    fixed_score: Floats


@inner
def integrate_groups(
    groups: Stage,
    factors: Factored,
    by_fixed: Floats,
    fixed: Stage,
    alone: Factored,
    shared: Floats,
) -> Integrated:
    count, size, width = by_fixed.shape
    fixed_score = fixed.score.copy()
    if not count:  # Only the last two parts will be read.
        return Integrated(by_fixed, by_fixed, groups.score, by_fixed, by_fixed, alone, fixed_score)
    score = groups.score.copy()
    for node in range(count if fixed.first_slot else 0):
        conditional_score(groups, node, shared, score)
    whitener = product(factors.root, transposed(factors.loading))
    cross = product(whitener, by_fixed).reshape(1, count * size, width)
    early = product(whitener, score.reshape(count, size, 1)).reshape(1, 1, count * size)
    curvature = fixed.curvature.copy()
    accumulate(curvature, -1.0, np.dot(cross[0].T, cross[0]).reshape(1, width, width))
    accumulate(fixed_score.reshape(1, 1, width), -1.0, product(early, cross))
    fixed_factors = factor(alone.loading, curvature)
    return Integrated(factors.root, whitener, score, cross, early, fixed_factors, fixed_score)


@inner
def integrate_groups_gradient(
    groups: Stage,
    by_fixed: Floats,
    integrated: Integrated,
    fixed_middle: Floats,
    by_fixed_score: Floats,
    middle: Floats,
    by_loading: Floats,
    by_shared: Floats,
) -> None:
    """From the fixed stage's K and gradient by r, add to the groups' K and the last two gradients."""
    root, whitener, score, cross, early, fixed_factors, _ = integrated
    count, size, width = by_fixed.shape
    fixed_whitener = product(fixed_factors.root, transposed(fixed_factors.loading))
    by_cross = product(cross, sandwich(fixed_whitener, fixed_middle))
    by_fixed_row = by_fixed_score.reshape(1, 1, width)
    accumulate(by_cross, 1.0, product(early.reshape(1, count * size, 1), by_fixed_row))
    by_early = product(cross, by_fixed_row.reshape(1, width, 1)).reshape(count, size, 1)

    by_whitener = product(by_fixed, transposed(by_cross.reshape(count, size, width)))
    outer = product(score.reshape(count, size, 1), by_early.reshape(count, 1, size))
    accumulate(by_whitener, 1.0, outer)
    accumulate(by_loading, -1.0, product(by_whitener, root))
    accumulate(middle, 1.0, product(whitener, by_whitener))
    if len(by_shared) > width:
        by_score = np.zeros((count, size, 1))
        accumulate(by_score, -1.0, product(transposed(whitener), by_early))
        for node in range(count):
            conditional_score_gradient(groups, node, by_score[node].reshape(size), by_shared)
