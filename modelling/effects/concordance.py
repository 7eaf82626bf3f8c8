"""The C index: of pairs whose outcomes can be ordered, the share that predictions order rightly."""

import numpy as np

from ..arrays import Codes, Floats
from ..families.endpoint import Endpoint
from ..study.response import Response

_MOST_RANKS = 1500


def _ranks(values: Floats, most: int) -> Codes:
    """Whole numbers from 0, with neighbours sharing one where there would be more than `most`."""
    distinct, rank = np.unique(values, return_inverse=True)
    return np.asarray(rank * min(most, len(distinct)) // len(distinct), np.intp)


def _outranked(steps: Codes, score: Codes, weights: Floats) -> tuple[Floats, Floats]:
    """For each row: the weight on lower steps that also scores lower, ties by half; and all of it."""
    shape = steps.max() + 1, score.max() + 1
    table = np.bincount(steps * shape[1] + score, weights, shape[0] * shape[1]).reshape(shape)
    lower = np.cumsum(table, axis=0) - table
    behind = np.cumsum(lower, axis=1)
    return behind[steps, score] - lower[steps, score] / 2, behind[steps, -1]


def _ranked(levels: Floats, endpoint: Endpoint, response: Response) -> tuple[Codes, Codes, Floats]:
    """Each row's rank by outcome and by prediction, and 1 if it is known to exceed lower outcomes."""
    outcome, leads = endpoint.family.ordering(response)
    steps = _ranks(outcome, _MOST_RANKS)
    return steps, _ranks(levels, _MOST_RANKS**2 // (int(steps.max()) + 1)), leads.astype(float)


def concordance(
    levels: Floats, endpoint: Endpoint, response: Response, alike: Codes
) -> float | None:
    """For left-out predictions, which order identical patients wrongly.

    Those who share a value of `alike` count as tied.
    """
    (steps, score, leads), weights = _ranked(levels, endpoint, response), response.weight
    right, pairs = (float(weights * leads @ x) for x in _outranked(steps, score, weights))
    lower_alike = np.zeros(len(levels))
    for rows in np.split(np.argsort(steps, kind="stable"), np.cumsum(np.bincount(steps))[:-1]):
        right += float((weights[rows] * leads[rows]) @ lower_alike[alike[rows]]) / 2
        np.add.at(lower_alike, alike[rows], weights[rows])
    return min(right / pairs, 1.0) if pairs else None


def concordance_and_error(
    levels: Floats, endpoint: Endpoint, response: Response
) -> tuple[float, float] | None:
    """With its standard error, from each patient's influence; for two outcomes that is DeLong's."""
    (steps, score, leads), weights = _ranked(levels, endpoint, response), response.weight
    ahead = np.array(_outranked(steps, score, weights)) * leads
    behind = np.array(_outranked(steps.max() - steps, score.max() - score, weights * leads))
    right, pairs = ahead @ weights
    if not pairs:
        return None
    influence = np.array([1, -right / pairs]) @ (ahead + behind) / pairs
    return float(right / pairs), float(np.sqrt(weights @ influence**2))
