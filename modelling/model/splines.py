"""Learning spline bases from a trial: thin-plate smooths and dose curves."""

import numpy as np

from ..arrays import Floats
from ..disclosure import coarse_dose, held_in, merged_bins, weighted_quantiles
from .bases import Curve, Linear, ThinPlate

_BASIS_FUNCTIONS = 10
_GRID_POINTS = 60
_CUBIC = 3


def thin_plate(linear: Linear, values: Floats, counts: Floats, wiggle: float) -> ThinPlate | None:
    """Wood's thin-plate regression spline in mixed-model form; None if the values are too few.

    The knots are rounded means of runs of distinct values, so that none is one patient's own.
    """
    known = ~np.isnan(values)
    inner = held_in(linear.standardised(values[known]), counts[known])
    distinct, position = np.unique(inner, return_inverse=True)
    patients = np.bincount(position, counts[known])
    grid = np.arange(len(distinct)) * _GRID_POINTS // len(distinct)
    grid = np.unique(grid, return_inverse=True)[1]
    run = merged_bins(np.bincount(grid, patients)[:, None])[grid]
    knots = np.unique((np.bincount(run, distinct) / np.bincount(run)).round(2))
    if len(knots) < 4:
        return None

    energy = np.abs(knots[:, None] - knots) ** 3
    eigenvalues, eigenvectors = np.linalg.eigh(energy)
    leading = eigenvectors[:, np.argsort(-np.abs(eigenvalues))[:_BASIS_FUNCTIONS]]
    lines = np.column_stack([np.ones_like(knots), knots])
    curved = leading @ np.linalg.svd(lines.T @ leading)[2][2:].T
    penalties, directions = np.linalg.eigh(curved.T @ energy @ curved)
    weights = curved @ directions / np.sqrt(penalties)
    weights *= np.sign((energy @ weights)[-1])

    columns = np.abs(distinct[:, None] - knots) ** 3 @ weights
    offsets = np.average(columns, axis=0, weights=patients)
    spread = np.sqrt(np.average(((columns - offsets) ** 2).sum(axis=1), weights=patients))
    return ThinPlate(
        covariate=linear.covariate,
        names=tuple(f"{linear.names[0]} smooth {n + 1}" for n in range(weights.shape[1])),
        centre=linear.centre,
        scale=linear.scale,
        is_logged=linear.is_logged,
        knots=knots.tolist(),
        weights=(weights * wiggle / spread).tolist(),
        offsets=(offsets * wiggle / spread).tolist(),
    )


def with_knots(line: Curve, doses: Floats, counts: Floats, knots: int) -> Curve:
    """Bend `line` with up to `knots` knots, and no more columns than its distinct doses."""
    distinct = np.unique(doses)
    if knots == 0:
        return line
    if len(distinct) <= _CUBIC:
        return line.model_copy(update={"degree": len(distinct)})
    inner = distinct[distinct < line.boundary]
    knots = min(knots, len(distinct) - _CUBIC, len(inner))
    levels = np.arange(1, knots + 1) / (knots + 1)
    placed = weighted_quantiles(doses, counts, levels)
    # Fixed-dose trials heap patients on a few doses, where quantiles tie or reach an end.
    if knots and np.any(np.diff([distinct[0], *placed, line.boundary]) <= 0):
        placed = np.quantile(inner, levels)
    coarse = {coarse_dose(knot, doses, counts) for knot in placed}
    inside = tuple(sorted(knot for knot in coarse if knot < line.boundary))
    return line.model_copy(update={"degree": _CUBIC, "knots": inside})
