"""The whole analysis of a study with arms: the ladder, the priors' influence, further outcomes."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from ..effects.trials import at_mean_effect
from ..errors import EffectLensError
from ..families.endpoint import Endpoint
from ..families.registry import family_of
from ..model.ladder import CONSTANT, INTERACTION, arms_model, effect_varies, ladder, main_models
from ..model.posterior import Posterior, for_storage
from ..model.stored_fit import StoredFit
from ..model.summaries import ComparedModel, Modification
from ..progress import as_one_bar
from ..study.spec import Priors
from ..study.trial import Trial
from .clusters import find_clusters
from .comparing.cross_validation import (
    Validated,
    compared,
    points_of,
    refit_unreliable,
    score_models,
)
from .comparing.modification import modifications
from .comparing.prior_check import prior_conflicts
from .competing import competing_posterior
from .other_priors import under_other_priors
from .provenance import askable_arms, record_of
from .sampling.runner import Run, Runner
from .summaries.family_checks import family_checks
from .summaries.observed import crude_comparisons
from .summaries.observed_arms import network_splits, observed_arms
from .summaries.performance import performance
from .summaries.population import population
from .summaries.sample import describe_sample
from .summaries.subgroups import heterogeneity


def climb_ladder(
    runner: Runner, trial: Trial, points: Trial, quick: bool
) -> tuple[dict[str, Validated], tuple[ComparedModel, ...]]:
    models = main_models(trial) if quick else ladder(trial, find_clusters(trial, runner.seed))
    posteriors = runner.fit("Sampling", {name: Run(model, trial) for name, model in models.items()})
    scored, names = score_models(runner, posteriors, points), list(models)
    if trial.groups and trial.study.outcome.is_aggregate and len(scored) > 1:
        # A whole arm has too much sway for importance sampling, and the choice of model rests on it.
        scored = {
            name: refit_unreliable(runner, f"Refitting, {name}", x, points)
            for name, x in scored.items()
        }
    bases = [None, *(names[min(n, names.index(CONSTANT))] for n in range(len(names) - 1))]
    ladder_steps = (
        compared(name, base, scored, points) for name, base in zip(names, bases, strict=True)
    )
    return scored, tuple(ladder_steps)


def _plan(trial: Trial, quick: bool) -> dict[str, float]:
    """About how long each step takes, where sampling the model without interactions takes 1."""
    ladder_time = 1 if not trial.study.covariates else 3.5 if quick else 5
    return {
        "Sampling": ladder_time,
        "Cross-validating": ladder_time / 12,
        "Sampling competing events": float(bool(trial.study.outcome.competing)),
        "Sampling further outcomes": 1.5 * len(trial.further),
        "Summarising": 0.4,
        "Sampling under other priors": 0 if quick else 0.3,
        "Checking the priors": 0.1,
    }


def analyse_arms(runner: Runner, trial: Trial, quick: bool) -> StoredFit:
    assert trial.study.treatment and trial.study.treatment.compare
    treated, control = (askable_arms(trial).index(arm) for arm in trial.study.treatment.compare)
    pair, points, further_jobs = (treated, control), points_of(trial), _further_jobs(trial)
    runner = replace(runner, progress=as_one_bar(runner.progress, _plan(trial, quick)))
    scored, ladder_steps = climb_ladder(runner, trial, points, quick)
    rival = competing_posterior(runner, scored[CONSTANT].posterior.model, trial)
    models = {name: replace(each.posterior, rival=rival) for name, each in scored.items()}
    endpoint = Endpoint.of(models[CONSTANT].model.family, trial.study.outcome)
    main = [name for name in (INTERACTION, CONSTANT) if name in models]
    tests = modifications(models[CONSTANT], models[main[0]], trial)
    default = default_model(trial, ladder_steps, tests)

    further = runner.fit("Sampling further outcomes", further_jobs)

    averaged = {name: at_mean_effect(models[name]) for name in main}
    calls = {name: partial(population, averaged[name], trial, pair, endpoint) for name in main}
    populations = runner.compute("Summarising", calls)
    sensitivity = (
        ()
        if quick
        else under_other_priors(
            runner, default, models[default], populations[default][1], trial, pair
        )
    )
    sample = describe_sample(trial, endpoint)
    checks = {name: partial(prior_conflicts, name, models[name], trial, sample) for name in main}
    conflicts = runner.compute("Checking the priors", checks)
    _, everyone = populations[CONSTANT]
    own_results = observed_arms(models[CONSTANT], trial, endpoint)
    summaries = sample.model_copy(
        update={
            "ladder": ladder_steps,
            "observed_arms": own_results,
            "splits": network_splits(models[CONSTANT], trial, own_results),
            "performance": performance(models[default], points, scored[default].values, endpoint),
            "family_checks": family_checks(models[default], trial, runner.seed),
            "populations": {name: found for name, (found, _) in populations.items()},
            "sensitivity": sensitivity,
            "modifications": tests,
            "prior_conflicts": tuple(chain(*conflicts.values())),
            "crude": crude_comparisons(trial, pair, endpoint, everyone, own_results),
            "heterogeneity": heterogeneity(averaged[INTERACTION], trial, pair, endpoint, everyone)
            if INTERACTION in models
            else None,
        }
    )
    pairs: tuple[tuple[Posterior, Posterior], ...] = tuple(
        (further[n, "overall"], further[n, "spared"]) for n in range(len(trial.further))
    )
    average_patients = {
        name: for_storage(np.array([each.packed() for each in by_arm]))
        for name, (_, by_arm) in populations.items()
    }
    return StoredFit(
        record_of(trial, default, runner.seed), summaries, models, pairs, averages=average_patients
    )


def default_model(
    trial: Trial, ladder_steps: tuple[ComparedModel, ...], tests: tuple[Modification, ...]
) -> str:
    """The study's own choice, or else interactions where the evidence for them is strong."""
    if not trial.study.covariates:
        return CONSTANT
    return trial.study.models.default or (
        INTERACTION if effect_varies(ladder_steps, tests) else CONSTANT
    )


def _further_jobs(trial: Trial) -> dict[tuple[int, str], Run]:
    """One odds ratio for each, under the default priors: the study's describe its main outcome."""
    jobs, classes = {}, family_of(trial).classes(trial.response)
    # A measurement or a count has no event to be spared.
    spared = (classes[:, 0] != trial.study.outcome.harmful) | (classes.shape[1] == 1)
    for n, (outcome, response) in enumerate(
        zip(trial.study.further_outcomes, trial.further, strict=True)
    ):
        study = trial.study.model_copy(update={"outcome": outcome, "priors": Priors()})
        own, known = (
            replace(trial, study=study, response=response, further=()),
            ~np.isnan(response.value),
        )
        spared &= known
        if not spared.any():
            raise EffectLensError(
                f"{outcome.name} is not recorded for anyone spared the outcomes before it."
            )
        model = arms_model(own)
        jobs[n, "overall"] = Run(model, own.take(known))
        jobs[n, "spared"] = Run(model, own.take(spared))
        spared = spared & (response.value != outcome.harmful)
    return jobs
