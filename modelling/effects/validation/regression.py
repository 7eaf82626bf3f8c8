"""Regressing observed values on predictions, on the scale that suits them, with robust errors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ...arrays import Floats
from ...families.base import bounded_exp
from ...families.measures import Measure
from .findings import Estimated
from .observations import Observed

_EDGE = 1e-9
_MOST_STEPS = 60


class Link(NamedTuple):
    apply: Callable[[Floats], Floats]
    undo: Callable[[Floats], Floats]
    gradient: Callable[[Floats], Floats]
    """Of the level by the linked value, at some levels."""
    unit: float = 1.0
    """A large difference on this scale."""
    stride: float = 1.0
    """The longest step of Newton's method that is safe on it."""


IDENTITY = Link(np.asarray, np.asarray, np.ones_like, stride=np.inf)


def link_for(level: Measure) -> Link:
    """Log-odds for a share, logarithms for what must be above 0, and otherwise the values themselves."""
    if level.scale == "share":
        return Link(lambda x: logit(np.clip(x, _EDGE, 1 - _EDGE)), expit, lambda x: x * (1 - x))
    if level.reach[0] == 0:
        return Link(lambda x: np.log(np.maximum(x, _EDGE)), bounded_exp, np.asarray)
    return IDENTITY._replace(unit=level.size)


def departure(
    design: Floats, predicted: Floats, observed: Observed, link: Link
) -> tuple[Estimated, Floats] | None:
    """The last column's coefficient, with the predictions as an offset: 0 if they are right.

    It is fitted by quasi-likelihood, which for events is logistic regression, and has a sandwich
    error (HC3). With it comes how far each patient's true level would move it. None if the data
    fixes no value.
    """
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return None
    values, weights, _ = observed
    offset, coefficients, first = link.apply(predicted), np.zeros(design.shape[1]), None
    for _ in range(_MOST_STEPS):
        fitted = link.undo(offset + design @ coefficients)
        gradient = link.gradient(fitted)
        loadings = np.linalg.pinv(design.T * (weights * gradient) @ design) @ (design.T * weights)
        first = loadings[-1] if first is None else first
        step = loadings @ (values - fitted)
        moved = np.sqrt(np.mean((design @ step) ** 2))
        coefficients += step / max(moved / link.stride, 1)
        if moved < 1e-8 * (1 + np.abs(link.apply(fitted)).mean()):
            leverage = np.einsum("cr,rc->r", loadings, design) * gradient
            influence = loadings[-1] * (values - fitted) / np.maximum(1 - leverage, 0.01)
            return Estimated(float(coefficients[-1]), float(np.linalg.norm(influence))), first
    return None
