"""Benefit against harm, counting each patient once: at their worst outcome, the first listed.

The likelihood factors into the main outcome, then each further one among patients spared so
far. The factors share no parameters, so their posteriors are independent, and draws pair freely.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..errors import EffectLensError
from ..families.binary import Binary
from ..families.endpoint import Endpoint
from ..families.measures import Draws, Measure
from ..model.stored_fit import StoredFit
from ..study.spec import check_weights
from ..study.trial import Rows
from .contrasts import Pair, contrast
from .trials import AVERAGE

NET_BENEFIT = "net_benefit"


def askable(fit: StoredFit, endpoint: Endpoint) -> list[Measure]:
    """The measures that a question may name: the family's and, if there is one, the net benefit."""
    measures = list(endpoint.measures.values())
    if fit.further and endpoint.is_event:
        measures.append(replace(endpoint.measures.difference, key=NET_BENEFIT))
    return measures


def further_contrasts(
    fit: StoredFit, rows: Rows, pair: Pair, trial: int, *, spared: bool
) -> list[Draws]:
    """Of each further outcome: among all patients, or among those spared the outcomes before it."""
    return [
        contrast(posteriors[spared], rows, pair, Endpoint.of(Binary(), outcome), trial=trial)
        for outcome, posteriors in zip(fit.study.further_outcomes, fit.further, strict=True)
    ]


def net_benefit(
    fit: StoredFit,
    main: Draws,
    rows: Rows,
    pair: Pair,
    weights: Sequence[float] | None = None,
    trial: int = AVERAGE,
) -> Floats:
    """Bad outcomes avoided per patient, in units of the main outcome: rows by draws."""
    if "ARR" not in main:
        raise EffectLensError(
            "A net benefit weighs events against each other, and the main outcome is not one."
        )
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
    stages = [main, *further_contrasts(fit, rows, pair, trial, spared=True)]
    outcomes = (fit.study.outcome, *further)
    net = np.zeros_like(main["ARR"])
    for arm, sign in (("risk_control", 1), ("risk_treated", -1)):
        spared = np.ones_like(net)
        for outcome, stage, weight in zip(outcomes, stages, (1.0, *weights), strict=True):
            goes_badly = stage[arm] if outcome.harmful else 1 - stage[arm]
            net += sign * weight * spared * goes_badly
            spared *= 1 - goes_badly
    return net
