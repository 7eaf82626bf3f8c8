"""Whether outcomes simulated from the model look like the real ones, in the ways that its family can fail."""

import numpy as np

from ...defaults import DOSE_INTERVAL
from ...disclosure import SMALLEST_COUNT, rounded
from ...effects.estimates import estimate
from ...families.base import Predictor
from ...model.posterior import Posterior
from ...model.summaries import PredictiveCheck
from ...study.trial import Trial

_MOST_ROWS = 3000
_EVERY = 10
_CLEAR = 0.005


def family_checks(posterior: Posterior, trial: Trial, seed: int) -> tuple[PredictiveCheck, ...]:
    family, rng = posterior.model.family, np.random.default_rng(seed)
    if len(trial.rows) < 4 * SMALLEST_COUNT or not family.slots:
        return ()
    trial = trial.take(np.sort(rng.permutation(len(trial.rows))[:_MOST_ROWS]))
    design, used = posterior.model.design(trial.rows)
    auxiliary = posterior.auxiliary(posterior.model.carriers(trial.rows), _EVERY)
    predictor, response = (
        Predictor(design @ posterior.coefficients[used, ::_EVERY], auxiliary),
        trial.response,
    )
    seen = family.statistics(
        np.broadcast_to(response.value[:, None], predictor.eta.shape), predictor, response
    )
    if not seen:
        return ()
    simulated = family.statistics(family.simulate(predictor, response, rng), predictor, response)
    checks = []
    for own, others in zip(seen, simulated, strict=True):
        higher = float(
            np.mean(others.values > own.values) + np.mean(others.values == own.values) / 2
        )
        is_missed = (
            min(higher, 1 - higher) < _CLEAR
            and abs(np.mean(others.values - own.values)) > own.tolerance
        )
        checks.append(
            PredictiveCheck(
                kind="family",
                label=own.label,
                observed=rounded(own.values.mean(), 2),
                replicated=estimate(others.values, DOSE_INTERVAL),
                probability_higher=higher,
                advice=own.advice if is_missed else "",
            )
        )
    return tuple(checks)
