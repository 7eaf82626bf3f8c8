"""The whole analysis of a study with arms: the ladder, the priors' influence, further outcomes."""

from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from ..errors import EffectLensError
from ..model.ladder import CONSTANT, INTERACTION, arms_model, effect_varies, ladder, main_models
from ..model.posterior import Posterior
from ..model.stored_fit import StoredFit
from ..model.summaries import ComparedModel, Modification, Sensitivity
from ..study.spec import Priors
from ..study.trial import Trial
from .clusters import find_clusters
from .comparing.cross_validation import Points, Validated, points_of, rung, score_models
from .comparing.modification import modifications
from .comparing.prior_check import prior_conflicts
from .provenance import record_of
from .sampling.runner import Run, Runner
from .summaries.population import average_effect, performance, population
from .summaries.sample import describe_sample

_OTHER_PRIORS = {"sceptical": 0.2, "diffuse": 5.0}
"""Multiples of the treatment prior's scale."""


def climb_ladder(
    runner: Runner, trial: Trial, points: Points, quick: bool
) -> tuple[dict[str, Validated], tuple[ComparedModel, ...]]:
    models = main_models(trial) if quick else ladder(trial, find_clusters(trial, runner.seed))
    posteriors = runner.fit("Sampling", {name: Run(model, trial) for name, model in models.items()})
    scored, names = score_models(runner, posteriors, points), list(models)
    bases = [None, *(names[min(n, names.index(CONSTANT))] for n in range(len(names) - 1))]
    rungs = (rung(name, base, scored, points) for name, base in zip(names, bases, strict=True))
    return scored, tuple(rungs)


def analyse_arms(runner: Runner, trial: Trial, quick: bool) -> StoredFit:
    assert trial.study.treatment and trial.study.treatment.compare
    treated, control = (trial.arms.index(arm) for arm in trial.study.treatment.compare)
    pair, points, further_jobs = (treated, control), points_of(trial), _further_jobs(trial)
    scored, rungs = climb_ladder(runner, trial, points, quick)
    models = {name: each.posterior for name, each in scored.items()}
    main = [name for name in (INTERACTION, CONSTANT) if name in models]
    tests = modifications(models[CONSTANT], models[main[0]], trial)
    default = default_model(trial, rungs, tests)

    variants = {} if quick else {x: _rescaled(trial, by) for x, by in _OTHER_PRIORS.items()}
    jobs = {name: Run(main_models(each)[default], trial) for name, each in variants.items()}
    others = runner.fit("Sampling under other priors", jobs)
    further = runner.fit("Sampling further outcomes", further_jobs)

    calls = {name: partial(population, models[name], trial, pair) for name in main}
    populations = runner.compute("Summarising", calls)
    averages = runner.compute(
        "Summarising other priors",
        {name: partial(average_effect, each, trial, pair) for name, each in others.items()},
    )
    sensitivity = [
        Sensitivity(
            name=name,
            prior_scale=variants[name].study.priors.treatment.scale,
            average=averages[name],
            diagnostics=each.diagnostics,
        )
        for name, each in others.items()
    ]
    sample = describe_sample(trial)
    checks = {name: partial(prior_conflicts, name, models[name], trial, sample) for name in main}
    conflicts = runner.compute("Checking the priors", checks)
    summaries = sample.model_copy(
        update={
            "ladder": rungs,
            "performance": performance(points, scored[default].values),
            "populations": populations,
            "sensitivity": tuple(sensitivity),
            "modifications": tests,
            "prior_conflicts": tuple(chain(*conflicts.values())),
        }
    )
    pairs: tuple[tuple[Posterior, Posterior], ...] = tuple(
        (further[n, "overall"], further[n, "spared"]) for n in range(len(trial.further_events))
    )
    return StoredFit(record_of(trial, default, runner.seed), summaries, models, pairs)


def default_model(
    trial: Trial, rungs: tuple[ComparedModel, ...], tests: tuple[Modification, ...]
) -> str:
    """The study's own choice, or else interactions where the evidence for them is strong."""
    if not trial.study.covariates:
        return CONSTANT
    return trial.study.models.default or (INTERACTION if effect_varies(rungs, tests) else CONSTANT)


def _with_priors(trial: Trial, priors: Priors) -> Trial:
    return replace(trial, study=trial.study.model_copy(update={"priors": priors}))


def _rescaled(trial: Trial, factor: float) -> Trial:
    priors = trial.study.priors
    treatment = priors.treatment.model_copy(update={"scale": priors.treatment.scale * factor})
    return _with_priors(trial, priors.model_copy(update={"treatment": treatment}))


def _further_jobs(trial: Trial) -> dict[tuple[int, str], Run]:
    """One odds ratio for each, under the default priors: the study's describe its main outcome."""
    trial, jobs = _with_priors(trial, Priors()), {}
    model = arms_model(trial) if trial.further_events else None
    spared = trial.events != trial.study.outcome.harmful
    for n, (outcome, events) in enumerate(
        zip(trial.study.further_outcomes, trial.further_events, strict=True)
    ):
        assert model
        known, own = ~np.isnan(events), replace(trial, events=events)
        spared &= known
        if not spared.any():
            raise EffectLensError(
                f"{outcome.name} is not recorded for anyone spared the outcomes before it."
            )
        jobs[n, "overall"] = Run(model, own.take(known))
        jobs[n, "spared"] = Run(model, own.take(spared))
        spared = spared & (events != outcome.harmful)
    return jobs
