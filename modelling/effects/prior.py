"""What the priors imply before any data is seen."""

import numpy as np

from ..arrays import Floats
from ..study.spec import Prior
from .contrasts import Measures, Pair, measures_from_odds, odds_of

_DRAWS = 10_000


def prior_measures(intercept: Prior, effect: Prior, symmetric: bool, pair: Pair) -> Measures:
    """Risks and contrasts for a patient whose covariates add nothing."""
    rng = np.random.default_rng(0)

    def draw(prior: Prior) -> Floats:
        is_t = prior.family == "student_t"
        unit = rng.standard_t(prior.df, _DRAWS) if is_t else rng.standard_normal(_DRAWS)
        return prior.centre + prior.scale * unit

    baseline = draw(intercept)
    weights = [np.sqrt(0.5) if symmetric else float(arm > 0) for arm in pair]
    treated, control = (odds_of(baseline + weight * draw(effect)) for weight in weights)
    return measures_from_odds(treated, control)
