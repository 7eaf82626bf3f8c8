"""Posterior predictive checks: event rates in replicated trials, beside those observed."""

import numpy as np

from ...arrays import Floats
from ...defaults import DOSE_INTERVAL
from ...disclosure import SMALLEST_COUNT, hidden_rows
from ...effects.estimates import estimate
from ...families.binary import risk_of
from ...model.posterior import Posterior
from ...model.summaries import PredictiveCheck
from ...study.trial import Trial

_EVERY = 4


def predictive_checks(posterior: Posterior, trial: Trial, seed: int) -> tuple[PredictiveCheck, ...]:
    rng, arms = np.random.default_rng(seed), len(trial.arms)
    cell, cells = trial.rows.group * arms + trial.rows.arm, len(trial.groups) * arms
    # The observed events come first, then each replicate's.
    events: Floats = np.zeros((cells, 1 + len(range(0, posterior.diagnostics.draws, _EVERY))))
    events[:, 0] = np.bincount(cell, trial.response.value, cells)
    for chunk, (log_odds, *_) in posterior.predictors(trial.rows, _EVERY):
        replicated = rng.binomial(trial.patients[chunk, None].astype(int), risk_of(log_odds))
        for each in np.unique(cell[chunk]):
            events[each, 1:] += replicated[cell[chunk] == each].sum(axis=0)
    events = events.reshape(len(trial.groups), arms, -1)
    patients = np.bincount(cell, trial.patients, cells).reshape(-1, arms)

    rates = {("overall", "All patients"): events.sum(axis=(0, 1)) / patients.sum()}
    is_counts = trial.study.outcome.total is not None
    labels = [trial.study.arm_label(arm) for arm in trial.arms]
    for kind, names, axis in (("drug", labels, 0), ("trial", trial.groups, 1)):
        hits, sizes = events.sum(axis), patients.sum(axis)
        hidden = hidden_rows(np.column_stack([hits[:, 0], sizes - hits[:, 0]])) & (not is_counts)
        for n in np.flatnonzero(~hidden & (sizes >= SMALLEST_COUNT) & (len(names) > 1)):
            rates[kind, names[n]] = hits[n] / sizes[n]
    if by_trial := [rate for (kind, _), rate in rates.items() if kind == "trial"]:
        rates["overall", "Highest trial"] = np.max(by_trial, axis=0)
        rates["overall", "Lowest trial"] = np.min(by_trial, axis=0)
    return tuple(
        PredictiveCheck(
            kind=kind,
            label=label,
            observed=rate[0],
            replicated=estimate(rate[1:], DOSE_INTERVAL),
            probability_higher=float(
                np.mean(rate[1:] > rate[0]) + np.mean(rate[1:] == rate[0]) / 2
            ),
        )
        for (kind, label), rate in rates.items()
    )
