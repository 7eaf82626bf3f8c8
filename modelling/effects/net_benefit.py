"""Benefit against harm, counting each patient once: at their worst outcome, the first listed.

The likelihood factors into the main outcome, then each further one among patients spared so
far. The factors share no parameters, so their posteriors are independent, and draws pair freely.
"""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..errors import EffectLensError
from ..model.stored_fit import StoredFit
from ..study.spec import check_weights
from ..study.trial import Rows
from .contrasts import Measures, Pair, contrast

NET_BENEFIT = "net_benefit"


def net_benefit(
    fit: StoredFit, main: Measures, rows: Rows, pair: Pair, weights: Sequence[float] | None = None
) -> Floats:
    """Bad outcomes avoided per patient, in units of the main outcome: rows by draws."""
    further = fit.study.further_outcomes
    weights = [outcome.weight for outcome in further] if weights is None else weights
    if len(weights) != len(further):
        raise EffectLensError(
            f"Give a weight for each further outcome; the fit has {len(further)}."
        )
    try:
        check_weights(weights)
    except ValueError as error:
        raise EffectLensError(f"The {error}.") from None
    stages = [main, *(contrast(spared, rows, pair) for _, spared in fit.further)]
    outcomes = (fit.study.outcome, *further)
    net = np.zeros_like(main["ARR"])
    for arm, sign in (("risk_control", 1), ("risk_treated", -1)):
        spared = np.ones_like(net)
        for outcome, stage, weight in zip(outcomes, stages, (1.0, *weights), strict=True):
            goes_badly = stage[arm] if outcome.harmful else 1 - stage[arm]
            net += sign * weight * spared * goes_badly
            spared *= 1 - goes_badly
    return net
