"""What the priors imply before any data is seen."""

import numpy as np

from ..arrays import Floats
from ..families.base import Predictor
from ..families.endpoint import Endpoint
from ..families.measures import Draws
from ..study.spec import Prior
from .contrasts import Pair

_DRAWS = 10_000


def prior_measures(
    endpoint: Endpoint, intercept: Prior, effect: Prior, symmetric: bool, pair: Pair
) -> Draws:
    """Each arm's level and their difference, for a patient whose covariates add nothing."""
    rng = np.random.default_rng(0)

    def draw(prior: Prior) -> Floats:
        is_t = prior.family == "student_t"
        unit = rng.standard_t(prior.df, _DRAWS) if is_t else rng.standard_normal(_DRAWS)
        return prior.centre + prior.scale * unit

    baseline = draw(intercept)
    weights = [np.sqrt(0.5) if symmetric else float(arm > 0) for arm in pair]
    auxiliary = np.zeros((endpoint.family.slots, 1, 1))
    treated, control = (Predictor((baseline + w * draw(effect))[None], auxiliary) for w in weights)
    found = endpoint.compare((treated, control), list(endpoint.measures)[:3])
    return {key: values[0] for key, values in found.items()}
