"""Posterior predictive checks: risks, means or rates in replicated trials, beside those observed."""

from dataclasses import replace
from math import floor, log10

import numpy as np

from ...arrays import Floats
from ...defaults import DOSE_INTERVAL
from ...disclosure import SMALLEST_COUNT, hidden_rows, stands_out
from ...effects.estimates import estimate
from ...families.base import Family
from ...families.endpoint import Endpoint
from ...model.posterior import Posterior
from ...model.summaries import PredictiveCheck
from ...study.response import Response
from ...study.trial import Trial
from .counts import counts_by

_EVERY = 4


def predictive_checks(posterior: Posterior, trial: Trial, seed: int) -> tuple[PredictiveCheck, ...]:
    family, outcome = posterior.model.family, trial.study.outcome
    trial = _unweighted(trial, family)
    sums, sizes = _tallies(posterior, trial, seed)
    is_event = Endpoint.of(family, outcome).is_event

    def is_shown(response: Response) -> bool:
        return is_event or outcome.is_aggregate or not stands_out(response.value, response.patients)

    rates = {}
    if is_shown(trial.response):
        rates["overall", "All patients"] = sums.sum(axis=(0, 1)) / sizes.sum()
    labels = [trial.study.arm_label(arm) for arm in trial.arms]
    for kind, names, codes, axis in (
        ("drug", labels, trial.rows.arm, 0),
        ("trial", trial.groups, trial.rows.group, 1),
    ):
        counts = counts_by(trial, family, codes, len(names), by_arm=False).by_outcome
        hidden = hidden_rows(counts) & (not outcome.is_aggregate)
        totals, denominators = sums.sum(axis), sizes.sum(axis)
        is_large = (counts.sum(axis=1) >= SMALLEST_COUNT) & (denominators > 0)
        for n in np.flatnonzero(~hidden & is_large & (len(names) > 1)):
            if is_shown(trial.response.take(codes == n)):
                rates[kind, names[n]] = totals[n] / denominators[n]
    if by_trial := [rate for (kind, _), rate in rates.items() if kind == "trial"]:
        rates["overall", "Highest trial"] = np.max(by_trial, axis=0)
        rates["overall", "Lowest trial"] = np.min(by_trial, axis=0)
    is_exact = family.has_plain_events or outcome.is_aggregate
    return tuple(
        PredictiveCheck(
            kind=kind,
            label=label,
            observed=rate[0] if is_exact else _blurred(rate[0], rate[1:]),
            replicated=estimate(rate[1:], DOSE_INTERVAL),
            probability_higher=float(
                np.mean(rate[1:] > rate[0]) + np.mean(rate[1:] == rate[0]) / 2
            ),
        )
        for (kind, label), rate in rates.items()
    )


def _unweighted(trial: Trial, family: Family) -> Trial:
    """With no row that stands for several, since each of those would have an outcome of its own."""
    response = trial.response
    if family.adds_up:
        return replace(
            trial, response=Response.of(response.value * response.weight, response.patients)
        )
    each = trial.take(np.repeat(np.arange(len(response)), response.weight.astype(np.intp)))
    return replace(each, response=each.response.weighted(np.ones(len(each.response))))


def _tallies(posterior: Posterior, trial: Trial, seed: int) -> tuple[Floats, Floats]:
    """By trial and arm: the observed sum and then each replicate's, and what divides them."""
    family, rng, arms = posterior.model.family, np.random.default_rng(seed), len(trial.arms)
    cell, cells = trial.rows.group * arms + trial.rows.arm, len(trial.groups) * arms
    sums: Floats = np.zeros((cells, 1 + len(range(0, posterior.diagnostics.draws, _EVERY))))
    observed, sizes = family.tally(family.as_simulated(trial.response)[:, None], trial.response)
    sums[:, 0] = np.bincount(cell, observed[:, 0], cells)
    for chunk, predictor in posterior.predictors(trial.rows, _EVERY):
        response = trial.response.take(chunk)
        replicated, _ = family.tally(family.simulate(predictor, response, rng), response)
        for each in np.unique(cell[chunk]):
            sums[each, 1:] += replicated[cell[chunk] == each].sum(axis=0)
    by_cell = np.bincount(cell, sizes, cells)
    return sums.reshape(len(trial.groups), arms, -1), by_cell.reshape(-1, arms)


def _blurred(observed: float, replicates: Floats) -> float:
    """Rounded to a small part of its sampling error, so that no sum of patients' values is exact."""
    return round(float(observed), -floor(log10(replicates.std() / 4 or 1)))
