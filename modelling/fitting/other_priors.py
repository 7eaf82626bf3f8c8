"""The trial's average effect under a sceptical and a diffuse prior on the treatment."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from ..arrays import Codes, Floats
from ..defaults import PATIENT_INTERVAL
from ..effects.contrasts import Pair, effect_of
from ..effects.trials import at_mean_effect
from ..families.base import Predictor
from ..families.endpoint import Endpoint
from ..model.ladder import main_models
from ..model.posterior import Posterior
from ..model.summaries import Sensitivity
from ..model.terms import Independent
from ..study.trial import Trial
from .sampling.runner import Run, Runner
from .summaries.population import average_effect

STEP = "Sampling under other priors"

_FACTORS = {"sceptical": 0.2, "diffuse": 5.0}
"""Multiples of the treatment prior's scale."""
_ENOUGH_DRAWS = 0.2
"""The share of the draws that must remain effective for reweighting to take the place of a refit."""


def under_other_priors(
    runner: Runner,
    name: str,
    posterior: Posterior,
    averages: list[Predictor],
    trial: Trial,
    pair: Pair,
) -> tuple[Sensitivity, ...]:
    """For the model `name`, whose `averages` are the whole trial as one patient in each arm."""
    endpoint = Endpoint.of(posterior.model.family, trial.study.outcome)
    variants = {label: _rescaled(trial, factor) for label, factor in _FACTORS.items()}
    picks = {label: _reweighted(posterior, trial, factor) for label, factor in _FACTORS.items()}
    runs = {
        x: Run(main_models(each)[name], trial) for x, each in variants.items() if picks[x] is None
    }
    refits = {x: replace(each, rival=posterior.rival) for x, each in runner.fit(STEP, runs).items()}
    effects = runner.compute(
        STEP,
        {
            x: partial(average_effect, at_mean_effect(each), trial, pair, endpoint)
            for x, each in refits.items()
        },
    )
    draws = endpoint.compare((averages[pair[0]], averages[pair[1]]))
    for label, picked in picks.items():
        if picked is not None:
            effects[label] = effect_of(
                {key: x[:, picked] for key, x in draws.items()}, endpoint, PATIENT_INTERVAL
            )
    return tuple(
        Sensitivity(
            name=label,
            prior_scale=each.study.priors.treatment.scale,
            average=effects[label],
            diagnostics=refits.get(label, posterior).diagnostics,
        )
        for label, each in variants.items()
    )


def _rescaled(trial: Trial, factor: float) -> Trial:
    priors = trial.study.priors
    treatment = priors.treatment.model_copy(update={"scale": priors.treatment.scale * factor})
    study = trial.study.model_copy(
        update={"priors": priors.model_copy(update={"treatment": treatment})}
    )
    return replace(trial, study=study)


def _reweighted(posterior: Posterior, trial: Trial, factor: float) -> Codes | None:
    """Draws picked in proportion to the two priors' ratio; None where too few would carry the weight.

    Under symmetric coding the data speak only of differences between arms, so only those are weighed.
    """
    if trial.study.priors.treatment.family != "normal":
        return None
    squares: Floats = np.zeros(posterior.diagnostics.draws)
    for term, span in zip(posterior.model.terms, posterior.model.spans, strict=True):
        if term.role == "treatment" and isinstance(term.prior, Independent):
            own, prior = posterior.coefficients[span], term.prior.each
            centre = own.mean(axis=0) if trial.study.priors.coding == "symmetric" else prior.centre
            squares += (((own - centre) / prior.scale) ** 2).sum(axis=0)
    weights = softmax(squares * (1 - factor**-2) / 2)
    if 1 / (weights @ weights) < _ENOUGH_DRAWS * len(weights):
        return None
    return np.searchsorted(np.cumsum(weights), (np.arange(len(weights)) + 0.5) / len(weights))
