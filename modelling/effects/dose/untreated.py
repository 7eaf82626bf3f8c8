"""The sample's average outcome with no drug, to which its average differences add."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from statistics import NormalDist

import numpy as np

from ...arrays import Floats
from ...families.base import Predictor
from ...model.summaries import CovariateSummary
from ...study.spec import Covariate
from ...study.trial import Rows
from ..averaging import average_patient
from .curves import CurveDraws

_STAND_INS = 500
_USUAL_RANGE_IN_SDS = 2 * NormalDist().inv_cdf(0.995)


def untreated_average(
    draws: CurveDraws, covariates: Mapping[str, Covariate], patient: Mapping[str, float]
) -> Predictor:
    """As one patient, over the trials by their sizes, with the covariates in `patient` held.

    It is exact where there are no covariates. A fit holds no patients, so otherwise it averages
    over stand-ins, who match each covariate's spread but not how covariates go together.
    """
    trials = len(draws.trial_shares)
    each = ceil(_STAND_INS / trials) if covariates.keys() - patient.keys() else 1
    count, shuffled = trials * each, np.random.default_rng(0).permutation
    values = {
        name: np.full(count, patient[name])
        if name in patient
        else shuffled(_spread(covariate, draws.covariates[name], count))
        for name, covariate in covariates.items()
    }
    rows = replace(
        Rows.of(count, values),
        doses=np.zeros((count, draws.drug_count)),
        group=np.repeat(np.arange(trials), each),
    )
    weights = np.repeat(draws.trial_shares, each) / each
    return average_patient(draws.posterior, rows, weights)


def _spread(covariate: Covariate, seen: CovariateSummary, count: int) -> Floats:
    """Evenly spaced quantiles: of a category's levels, or of a normal over a number's range."""
    levels = (np.arange(count) + 0.5) / count
    if covariate.is_numeric:
        scores = np.array([NormalDist().inv_cdf(level) for level in levels])
        sd = (seen.high - seen.low) / _USUAL_RANGE_IN_SDS
        return np.asarray(np.clip(seen.typical + sd * scores, seen.low, seen.high))
    sizes = np.array(seen.shares or [x.patients or 0 for x in seen.by_outcome], float)
    if len(sizes) != len(covariate.levels) or not sizes.any():
        return np.full(count, seen.typical)
    return np.searchsorted(np.cumsum(sizes) / sizes.sum(), levels).astype(float)
