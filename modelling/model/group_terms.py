"""The terms of several trials or centres, in a study with arms."""

import numpy as np

from ..arrays import Floats
from ..disclosure import held_in
from ..study.spec import Prior
from ..study.trial import Rows, Trial
from .bases import ArmCoding, ArmContrasts, Basis, Constant
from .factors import ByGroup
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


def intercept_term(trial: Trial) -> Term:
    """One for each trial, or else one for all."""
    prior = trial.study.priors.intercept
    if not has_trials(trial):
        return Term(role="intercept", basis=Constant(), prior=Independent(each=prior))
    sizes = np.bincount(trial.rows.group, trial.patients)
    by = ByGroup(levels=trial.groups, shares=(sizes / sizes.sum()).tolist())
    # A flat prior would be improper for a trial with no events.
    each = Prior() if prior.family == "flat" else prior
    return Term(role="intercept", basis=Constant(), prior=Independent(each=each), by=by)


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
