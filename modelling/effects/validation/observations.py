"""Each patient's outcome as one number that a prediction can be set beside."""

from typing import NamedTuple

import numpy as np

from ...arrays import Codes, Floats, Selection
from ...disclosure import quantile_bins
from ...families.endpoint import Endpoint
from ...study.response import Response
from .findings import Estimated

_STRATUM_PATIENTS, _MOST_STRATA = 250, 5


class Observed(NamedTuple):
    values: Floats
    weights: Floats
    classes: Floats
    """Patients by classes, such as events and others, of which a band must hold several each."""

    def take(self, which: Selection) -> Observed:
        return Observed(self.values[which], self.weights[which], self.classes[which])

    def mean(self) -> Estimated:
        shares, count = self.weights / self.weights.sum(), len(self.weights)
        mean = float(shares @ self.values)
        squares = shares**2 @ (self.values - mean) ** 2
        return Estimated(mean, float(np.sqrt(squares * count / (count - 1))))


def observe(endpoint: Endpoint, response: Response, arms: Codes, predicted: Floats) -> Observed:
    """Censoring may differ by arm and by predicted risk, so it is allowed for within those.

    Where follow-up is too short for that, it is allowed for by arm alone, or else over everyone.
    """
    bands = np.zeros(len(arms), np.intp)
    for arm in np.unique(arms):
        own = predicted[arms == arm]
        count = int(np.clip(len(own) // _STRATUM_PATIENTS, 1, _MOST_STRATA))
        bands[arms == arm] = quantile_bins(own, np.ones(len(own)), count)
    values, weights = np.empty((2, len(arms)))
    for strata in (arms * _MOST_STRATA + bands, arms, 0 * arms):
        for stratum in np.unique(strata):
            rows = strata == stratum
            values[rows], weights[rows] = endpoint.family.own_levels(
                response.take(rows), endpoint.at
            )
        if np.isfinite(values).all():
            break
    classes = [values > 0.5, values <= 0.5] if endpoint.is_event else [values > values.min()]
    return Observed(values, weights, np.column_stack(classes).astype(float))
