"""The terms of several trials or centres, in a study with arms."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..disclosure import SMALLEST_COUNT, held_in
from ..study.spec import Prior
from ..study.trial import Rows, Trial
from .bases import ArmCoding, ArmContrasts, Basis, Constant
from .factors import ByGroup, Trend
from .terms import Independent, Scaled, Term
from .treatment_terms import Randomised, randomised

TAU = "τ"
"""The name of the scale by which any two arms' contrast varies between trials."""
BASELINE_SPREAD = "spread of the centres' baselines"

_MEAN_STEP = 0.05
"""Trials' means are stored in these steps, from which no count or value can be worked out."""


def tau_name(factor: str) -> str:
    """In a factorial trial each factor has its own."""
    return f"{TAU} of {factor}" if factor else TAU


def has_trials(trial: Trial) -> bool:
    """Whether arms may be compared only within groups, each of which has a baseline of its own."""
    return len(trial.groups) > 1 and not trial.study.dose and not trial.study.has_centres


def intercept_term(trial: Trial, covariates: Sequence[Term]) -> Term:
    """One for each trial, or else one for all. `covariates` are the model's terms that read one."""
    prior = trial.study.priors.intercept
    if not has_trials(trial):
        return Term(role="intercept", basis=Constant(), prior=Independent(each=prior))
    sizes = np.bincount(trial.rows.group, trial.patients)
    shares = sizes / sizes.sum()
    by = ByGroup(
        levels=trial.groups, shares=shares.tolist(), trend=_trend(trial, covariates, shares)
    )
    # A flat prior would be improper for a trial with no events.
    each = Prior() if prior.family == "flat" else prior
    return Term(role="intercept", basis=Constant(), prior=Independent(each=each), by=by)


def _trend(trial: Trial, covariates: Sequence[Term], shares: Floats) -> Trend | None:
    """Weighted least squares, with each trial weighing the root of its share."""
    own = [
        x
        for x in covariates
        if x.role == "covariate" and is_of_whole_trials(trial, str(x.covariate))
    ]
    if not own:
        return None
    largest = [
        np.argmax(np.where(trial.rows.group == n, trial.patients, 0)) for n in range(len(shares))
    ]
    trials = trial.rows.take(np.array(largest))
    columns, weights = np.hstack([term.basis.columns(trials) for term in own]), np.sqrt(shares)
    centred, roots = columns - weights @ columns / weights.sum(), np.sqrt(weights)
    values = {str(term.covariate): trials.covariates[str(term.covariate)].tolist() for term in own}
    return Trend(
        bases=tuple(term.basis for term in own),
        centre=(shares @ columns).tolist(),
        loadings=(np.linalg.pinv(centred * roots[:, None], 1e-8) * roots).tolist(),
        values={
            name: tuple(None if np.isnan(x) else x for x in each) for name, each in values.items()
        },
    )


def covariate_weights(trial: Trial, name: str) -> Floats:
    """By row, for a covariate's centre and scale: its patients or, if it is of whole trials, each trial alike."""
    if not is_of_whole_trials(trial, name):
        return trial.patients
    return np.asarray(2.0 * SMALLEST_COUNT / np.bincount(trial.rows.group)[trial.rows.group])


def departure_terms(trial: Trial) -> list[Term]:
    """Centres' pooled baselines; and for each arm of each group, a departure with sd τ/√2.

    Any contrast then has sd τ, whichever arm is the reference.
    """
    groups = trial.study.groups
    if groups is None or len(trial.groups) < 2:
        return []
    names, scales, coding = [], [], [np.empty((len(trial.arms), 0))]
    if trial.study.has_centres:
        names, scales, coding = ["baseline"], [BASELINE_SPREAD], [np.ones((len(trial.arms), 1))]
    for factor in randomised(trial) if groups.between_trials == "shared" else []:
        own = _departure_columns(factor, trial.study.has_centres)
        names += list(own)
        scales += [tau_name(factor.name)] * len(own)
        coding.append(np.column_stack(list(own.values())))
    if not names:
        return []
    basis, held = (
        ArmCoding(names=tuple(names), coding=np.hstack(coding).tolist()),
        np.zeros((len(trial.groups), len(trial.arms))),
    )
    held[trial.rows.group, trial.rows.arm] = 1
    return [
        Term(
            role="group",
            basis=basis,
            prior=Scaled(scale=trial.study.priors.group_scale, scale_of_column=tuple(scales)),
            by=ByGroup(levels=trial.groups),
            present=tuple(
                tuple(np.flatnonzero(row).tolist()) for row in held @ np.abs(np.hstack(coding))
            ),
        )
    ]


def _departure_columns(factor: Randomised, of_centres: bool) -> dict[str, Floats]:
    """By name, over the arms. A centre's mean departure is part of its baseline, which saves a column."""
    if not of_centres:
        return {
            f"departure of {x}": column / np.sqrt(2)
            for x, column in zip(factor.labels, factor.indicators.T, strict=True)
        }
    levels = Rows.of(len(factor.level_of_arm), {}).in_arm(np.array(factor.level_of_arm))
    columns = ArmContrasts(count=len(factor.labels)).columns(levels).T
    return {
        f"departure of {x}": column for x, column in zip(factor.labels[1:], columns, strict=True)
    }


def is_of_whole_trials(trial: Trial, name: str) -> bool:
    """Whether a covariate never differs among the patients of one trial's arm, as its year does not."""
    if not has_trials(trial):
        return False
    cell = trial.rows.group * len(trial.arms) + trial.rows.arm
    values, example = trial.rows.covariates[name], np.zeros(cell.max() + 1)
    example[cell] = values
    return np.array_equal(values, example[cell], equal_nan=True)


def trial_means(trial: Trial, basis: Basis) -> Floats:
    """Trials by the basis's columns, rounded, and with no mark of an extreme patient."""
    group, patients = trial.rows.group, trial.patients
    sums = [
        np.bincount(group, patients * held_in(x, patients)) for x in basis.columns(trial.rows).T
    ]
    steps = np.rint(np.column_stack(sums) / np.bincount(group, patients)[:, None] / _MEAN_STEP)
    return np.asarray((steps * _MEAN_STEP).round(2))
