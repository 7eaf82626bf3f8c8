"""A quadratic stand-in for the log-likelihood, from one Newton fit at typical scales.

It only chooses the sampler's coordinates: a poor one costs time, never correctness.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from ...arrays import Floats
from ...model.terms import Model
from ...study.trial import Trial
from ..kernels.likelihood import log_likelihood
from ..kernels.lookup import Lookup

_CHUNK_ROWS = 2048
_MAX_STEPS = 50
_SETTLED = 0.05


def local_quadratic(model: Model, trial: Trial, coefficients: Floats) -> tuple[Floats, Floats]:
    """Minus the log-likelihood's Hessian at these coefficients, and its gradient there."""
    curvature, gradient = np.zeros((model.size, model.size)), np.zeros(model.size)
    order = np.lexsort((trial.rows.arm, trial.rows.group))
    for start in range(0, len(order), _CHUNK_ROWS):
        chunk = order[start : start + _CHUNK_ROWS]
        design, used = model.design(trial.rows.take(chunk))
        risk = expit(design @ coefficients[used])
        gradient[used] += (trial.events[chunk] - trial.patients[chunk] * risk) @ design
        design *= np.sqrt(trial.patients[chunk] * risk * (1 - risk))[:, None]
        curvature[np.ix_(used, used)] += design.T @ design
    return curvature, gradient


def quadratic_stand_in(
    model: Model, trial: Trial, lookup: Lookup, centre: Floats, loading: sparse.csr_array
) -> tuple[Floats, Floats]:
    """H and h, for the log-likelihood h'd - d'Hd/2 in offsets d = loading @ u from `centre`."""

    def climb(units: Floats) -> tuple[float, Floats]:
        gradient = np.zeros(model.size)
        height = log_likelihood(lookup, centre + loading @ units, gradient)
        return height - float(units @ units) / 2, gradient

    units = np.zeros(loading.shape[1])
    height, gradient = climb(units)
    for _ in range(_MAX_STEPS):
        offsets = loading @ units
        curvature, _ = local_quadratic(model, trial, centre + offsets)
        slope = gradient + curvature @ offsets
        uphill = loading.T @ gradient - units
        precision = np.eye(len(units)) + loading.T @ curvature @ loading
        step = linalg.cho_solve(linalg.cho_factor(precision), uphill)
        if uphill @ step < _SETTLED:
            break
        while (reached := climb(units + step))[0] < height:
            step /= 2
        units, (height, gradient) = units + step, reached
    return curvature, slope
