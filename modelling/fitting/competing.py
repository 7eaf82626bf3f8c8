"""Fitting the hazard of a competing event. The likelihood factors, so it is a fit of its own."""

from dataclasses import replace

from ..model.posterior import Posterior
from ..model.terms import Model
from ..study.trial import Trial
from .sampling.runner import Run, Runner

_EVENTS_FOR_COVARIATES = 10


def competing_posterior(runner: Runner, model: Model, trial: Trial) -> Posterior | None:
    """Under the terms of `model`; without its covariates where they would describe a few patients."""
    response = model.family.rival_response(trial.response)
    if response is None:
        return None
    if model.family.classes(response)[:, 0].sum() < _EVENTS_FOR_COVARIATES:
        plain = tuple(term for term in model.terms if term.covariate is None)
        model = Model(terms=plain, family=model.family, margins=model.margins)
    # Its draws are paired with the event's, so they must not share random numbers.
    run = Run(model, replace(trial, response=response), replicate=1)
    return runner.fit("Sampling competing events", {0: run})[0]
