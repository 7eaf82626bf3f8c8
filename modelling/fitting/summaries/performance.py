"""How well a model predicts patients whom it has not seen."""

import numpy as np

from ...arrays import Floats
from ...effects.concordance import concordance
from ...families.base import Predictor
from ...families.endpoint import Endpoint
from ...model.posterior import Posterior
from ...model.summaries import Performance
from ...study.trial import Trial
from ..comparing.psis import Pointwise
from .binning import rate_bins

_EVERY = 10


def performance(
    posterior: Posterior, points: Trial, values: Pointwise, endpoint: Endpoint
) -> Performance | None:
    """From each patient's prediction when left out. None where the rows are whole arms.

    Among identical patients that prediction is lower for those who did worse, so they are binned
    together, by their fitted level, and count as ties in the C index.
    """
    response, family = points.response, endpoint.family
    if endpoint.outcome.is_aggregate and not np.all(response.total == 1):
        return None
    exact, fitted = (family.level_from_density(x, response) for x in (values.loo, values.fitted))
    brier = (
        None
        if exact is None
        else float(np.average((exact - response.value) ** 2, weights=response.weight))
    )
    if not points.study.covariates:
        return Performance(c_index=None, brier=brier, calibration=())
    levels = exact
    if levels is None or fitted is None:
        fitted, levels = _left_out(posterior, points, endpoint)
    alike = np.unique(fitted.round(11), return_inverse=True)[1]
    bins = int(np.clip(response.weight.sum() // 100, 3, 10))
    return Performance(
        c_index=concordance(levels, endpoint, response, alike),
        brier=brier,
        calibration=rate_bins(levels, endpoint, response, bins, by=fitted.round(11)),
    )


def _left_out(posterior: Posterior, points: Trial, endpoint: Endpoint) -> tuple[Floats, Floats]:
    """Each row's level as fitted, and when left out.

    Leaving it out moves its linear predictor, to first order, by minus the posterior covariance
    of that with its log density.
    """
    levels = np.empty((len(points.rows), 2))
    for chunk, predictor in posterior.predictors(points.rows, _EVERY):
        density = endpoint.family.log_density(predictor, points.response.take(chunk))
        mean = _at_mean(predictor)
        pull = ((predictor.eta - mean.eta) * density).mean(axis=1, keepdims=True)
        levels[chunk] = endpoint.level(mean.shifted(pull * [0, -1]))
    return levels[:, 0], levels[:, 1]


def _at_mean(predictor: Predictor) -> Predictor:
    eta, auxiliary = (x.mean(axis=-1, keepdims=True) for x in predictor[:2])
    return Predictor(eta, auxiliary, _at_mean(predictor.rival) if predictor.rival else None)
