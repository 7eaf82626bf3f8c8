"""Integrating the groups' coefficients out of the stand-in, so that the fixed stage settles first.

With the groups' whitener W S', C = W S'H and c = W S'r, the fixed stage's H falls by C'C and its r
by C'c. The notation is that of `whitening`.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from .batched import accumulate, product, sandwich, transposed
from .compiled import inner
from .whitening import Factored, Stage, conditional_slope, conditional_slope_gradient, factor


class Integrated(NamedTuple):
    root: Floats
    """The groups' W."""
    whitener: Floats
    slope: Floats
    """The groups' r given the blocks."""
    cross: Floats
    """C, with the groups end to end."""
    early: Floats
    """c, likewise."""
    fixed_factors: Factored
    fixed_slope: Floats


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
    fixed_slope, slope = fixed.slope.copy(), groups.slope.copy()
    for node in range(count if fixed.first_slot else 0):
        conditional_slope(groups, node, shared, slope)
    whitener = product(factors.root[:count], transposed(factors.loading[:count]))
    slope = slope[:count]
    cross = product(whitener, by_fixed).reshape(1, count * size, width)
    early = product(whitener, slope.reshape(count, size, 1)).reshape(1, 1, count * size)
    if count:
        curvature = fixed.curvature.copy()
        accumulate(curvature, -1.0, np.dot(cross[0].T, cross[0]).reshape(1, width, width))
        accumulate(fixed_slope.reshape(1, 1, width), -1.0, product(early, cross))
        alone = factor(alone.loading, curvature)
    return Integrated(factors.root, whitener, slope, cross, early, alone, fixed_slope)


@inner
def integrate_groups_gradient(
    groups: Stage,
    by_fixed: Floats,
    integrated: Integrated,
    fixed_middle: Floats,
    by_fixed_slope: Floats,
    middle: Floats,
    by_loading: Floats,
    by_shared: Floats,
) -> None:
    """From the fixed stage's K and gradient by r, add to the groups' K and the last two gradients."""
    root, whitener, slope, cross, early, fixed_factors, _ = integrated
    count, size, width = by_fixed.shape
    fixed_whitener = product(fixed_factors.root, transposed(fixed_factors.loading))
    by_cross = product(cross, sandwich(fixed_whitener, fixed_middle))
    pull = by_fixed_slope.reshape(1, 1, width)
    accumulate(by_cross, 1.0, product(early.reshape(1, count * size, 1), pull))
    by_early = product(cross, pull.reshape(1, width, 1)).reshape(count, size, 1)

    by_whitener = product(by_fixed, transposed(by_cross.reshape(count, size, width)))
    outer = product(slope.reshape(count, size, 1), by_early.reshape(count, 1, size))
    accumulate(by_whitener, 1.0, outer)
    accumulate(by_loading, -1.0, product(by_whitener, root))
    accumulate(middle, 1.0, product(whitener, by_whitener))
    if len(by_shared) > width:
        by_slope = np.zeros((count, size, 1))
        accumulate(by_slope, -1.0, product(transposed(whitener), by_early))
        for node in range(count):
            conditional_slope_gradient(groups, node, by_slope[node].reshape(size), by_shared)
