"""A quadratic stand-in for the log-likelihood, from one Newton fit at typical scales.

It only chooses the sampler's coordinates: a poor one costs time, never correctness.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ...arrays import Codes, Floats
from ...families.base import Curvature
from ...families.registry import AnyFamily
from ...model.terms import Model
from ...study.response import Response
from ...study.trial import Trial
from ..kernels.families.registry import KERNELS
from ..kernels.families.shared import in_runs
from ..kernels.likelihood import of_rows
from ..kernels.lookup import cells_of

_CHUNK_ROWS = 2048
_MANY_GROUPS = 100
_MAX_STEPS = 50
_SETTLED = 0.05


class RowDerivatives(NamedTuple):
    """Of the log-likelihood, by each row's linear predictor and each cell's auxiliary parameters."""

    by_eta: Floats
    by_auxiliary: Floats
    curvature: Curvature
    """Its `auxiliary` part is cells by slots by slots."""


def row_derivatives(
    family: AnyFamily, response: Response, eta: Floats, auxiliary: Floats, cell: Codes
) -> RowDerivatives:
    """`auxiliary` is cells by slots, and `cell` gives each row's."""
    outcomes, order = KERNELS[family.kind].lay_out(family, response, cell)
    in_order, by_auxiliary = np.zeros(len(eta)), np.zeros(auxiliary.shape)
    of_rows(outcomes, eta[order], auxiliary, in_order, by_auxiliary)
    own, cross = np.empty(len(eta)), np.empty((len(eta), family.slots))
    among = np.empty((len(auxiliary), family.slots, family.slots))
    members, starts = in_runs(cell, len(auxiliary))
    for n, rows in enumerate(np.split(members, starts[1:-1])):
        own[rows], cross[rows], among[n] = family.curvature(
            eta[rows], auxiliary[n], response.take(rows)
        )
    return RowDerivatives(in_order[np.argsort(order)], by_auxiliary, Curvature(own, cross, among))


def _in_chunks(
    model: Model, trial: Trial, coefficients: Floats
) -> Iterator[tuple[Trial, Floats, Codes, Codes, Floats, RowDerivatives]]:
    """Some rows, their design and its coefficients, their cells and those cells' carriers, and derivatives."""
    order, (profiles, own) = np.lexsort((trial.rows.arm, trial.rows.group)), model.auxiliary_design
    size = _CHUNK_ROWS if len(trial.groups) < _MANY_GROUPS else _CHUNK_ROWS // 4
    for start in range(0, len(order), size):
        chunk = trial.take(order[start : start + size])
        (design, used), (cell, carriers) = model.design(chunk.rows), cells_of(model, chunk.rows)
        eta, auxiliary = design @ coefficients[used], carriers @ (profiles @ coefficients[own])
        yield (
            chunk,
            design,
            used,
            cell,
            carriers,
            row_derivatives(model.family, chunk.response, eta, auxiliary, cell),
        )


def score_scatter(model: Model, trial: Trial, coefficients: Floats) -> Floats:
    """The variance of the gradient as the patients' own residuals show it: a sandwich's filling."""
    scatter = np.zeros((model.size, model.size))
    for chunk, design, used, _, _, found in _in_chunks(model, trial, coefficients):
        design *= (found.by_eta / np.sqrt(chunk.response.weight))[:, None]
        scatter[np.ix_(used, used)] += design.T @ design
    return scatter


def local_quadratic(model: Model, trial: Trial, coefficients: Floats) -> tuple[Floats, Floats]:
    """Minus the log-likelihood's Hessian at these coefficients, and its gradient there."""
    curvature, gradient = np.zeros((model.size, model.size)), np.zeros(model.size)
    profiles, own = model.auxiliary_design
    for _, design, used, cell, carriers, derivatives in _in_chunks(model, trial, coefficients):
        (by_eta, by_auxiliary, found), by_cell = derivatives, np.tensordot(carriers, profiles, 1)
        gradient[used] += by_eta @ design
        if len(own):
            gradient[own] += np.tensordot(by_auxiliary, by_cell, 2)
            spread = carriers[cell][:, :, None] * found.cross[:, None, :]
            cross = design.T @ spread.reshape(len(cell), -1) @ profiles.reshape(-1, len(own))
            curvature[np.ix_(used, own)] += cross
            curvature[np.ix_(own, used)] += cross.T
            curvature[np.ix_(own, own)] += np.tensordot(
                by_cell, found.auxiliary @ by_cell, ((0, 1), (0, 1))
            )
        design *= np.sqrt(found.eta)[:, None]
        curvature[np.ix_(used, used)] += design.T @ design
    return curvature, gradient


def quadratic_stand_in(
    model: Model,
    trial: Trial,
    log_likelihood: Callable[[Floats, Floats], float],
    centre: Floats,
    loading: sparse.csr_array,
) -> tuple[Floats, Floats]:
    """H and h, for the log-likelihood h'd - d'Hd/2 in offsets d = loading @ u from `centre`."""

    def climb(units: Floats) -> tuple[float, Floats]:
        gradient = np.zeros(model.size)
        height = log_likelihood(centre + loading @ units, gradient)
        return height - float(units @ units) / 2, gradient

    units = np.zeros(loading.shape[1])
    height, gradient = climb(units)
    for _ in range(_MAX_STEPS):
        offsets = loading @ units
        curvature, _ = local_quadratic(model, trial, centre + offsets)
        score = gradient + curvature @ offsets
        uphill = loading.T @ gradient - units
        precision = np.eye(len(units)) + loading.T @ curvature @ loading
        step = linalg.cho_solve(linalg.cho_factor(precision), uphill)
        if uphill @ step < _SETTLED:
            break
        while not (reached := climb(units + step))[0] >= height:  # NaN is no gain.
            step /= 2
        units, (height, gradient) = units + step, reached
    return curvature, score
