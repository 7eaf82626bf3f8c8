"""Comparing two arms as they were observed: adjusted for nothing, and never across trials."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ...arrays import Codes, Floats, Mask
from ...defaults import PATIENT_INTERVAL
from ...disclosure import rounded
from ...effects.contrasts import Pair, reported_pairs
from ...families.base import Family, Predictor
from ...families.endpoint import Endpoint
from ...model.group_terms import has_trials
from ...model.summaries import CrudeComparison, Estimate, Observed, ObservedArm
from ...study.response import Response
from ...study.trial import Trial
from .counts import counts_by, members_of_arms, shown_crude

type Sides = Sequence[Sequence[int]]
"""The arms that count as treated, then those that count as the control."""

_REACH = NormalDist().inv_cdf((1 + PATIENT_INTERVAL) / 2)
_NUDGE = 1e-3
_MOST_STEPS = 50
_LARGEST_SE = 10.0
"""On the scale of the linear predictor. Beyond it, the likelihood has no maximum to speak of."""


def crude_comparisons(
    trial: Trial,
    own: Pair,
    endpoint: Endpoint,
    everyone: list[Predictor],
    by_trial: Sequence[ObservedArm],
) -> tuple[CrudeComparison, ...]:
    """Every reported pair of arms, unless it would give away what another table hides.

    `everyone` has the whole trial as one patient in each arm, and `by_trial` what is stored of each trial.
    """
    members, found = members_of_arms(trial), []
    hidden = counts_by(trial, endpoint.family, trial.rows.arm, len(trial.arms), by_arm=False).hidden
    for pair in reported_pairs(trial.study, len(members), own):
        sides = [members[arm] for arm in pair]
        compared = compared_rows(trial, sides)
        is_hidden = any(hidden[side].any() for side in sides)
        if has_trials(trial) and not endpoint.outcome.is_aggregate:
            # Taking away the trials that are shown would leave those that are not.
            for arm, rows in zip(pair, compared, strict=True):
                unseen = [x.group for x in by_trial if x.arm == arm and x.patients is None]
                rest = trial.response.take(rows & np.isin(trial.rows.group, unseen))
                is_hidden |= len(rest) > 0 and not shown_crude(endpoint, rest)
        seen = Observed() if is_hidden else observe(trial, sides, endpoint, shape(everyone, pair))
        trials = len(np.unique(_strata(trial)[compared[0]]))
        found.append(CrudeComparison(pair=pair, trials=trials, observed=seen))
    return tuple(found)


def shape(everyone: list[Predictor], pair: Pair) -> Floats:
    """The family's own parameters for the trial as a whole, such as its log hazards by interval."""
    return np.asarray(np.mean([everyone[arm].auxiliary for arm in pair], axis=(0, 2, 3)))


def observe(trial: Trial, sides: Sides, endpoint: Endpoint, auxiliary: Floats) -> Observed:
    """With the family's own parameters held at `auxiliary`. It is empty if it would give a patient away."""
    treated, control = compared_rows(trial, sides)
    first, second = (shown_crude(endpoint, trial.response.take(x)) for x in (treated, control))
    if not (first and second):
        return Observed()
    both, family = treated | control, endpoint.family
    effect = difference = crude_difference(trial, sides, endpoint)
    if family.words.effect_key != endpoint.measures.difference.key:
        strata = np.unique(_strata(trial)[both], return_inverse=True)[1]
        shift, se = _common_shift(
            family, trial.response.take(both), treated[both], strata, auxiliary
        )
        ends = family.effect(shift + _REACH * se * np.array([0, -1, 1]))
        effect = _estimate(*ends) if se < _LARGEST_SE else None
    return Observed(
        patients=int(trial.patients[both].sum()),
        levels=None if has_trials(trial) else (first.value, second.value),
        effect=effect,
        difference=difference,
    )


def compared_rows(trial: Trial, sides: Sides) -> tuple[Mask, Mask]:
    """Each side's rows, in the trials that hold both."""
    strata, (treated, control) = _strata(trial), (np.isin(trial.rows.arm, x) for x in sides)
    shared = np.isin(strata, np.intersect1d(strata[treated], strata[control]))
    return treated & shared, control & shared


def _strata(trial: Trial) -> Codes:
    return trial.rows.group if has_trials(trial) else np.zeros(len(trial.rows), np.intp)


def crude_difference(trial: Trial, sides: Sides, endpoint: Endpoint) -> Estimate | None:
    """The difference in risks, means or rates, with a normal interval."""
    members, strata = compared_rows(trial, sides), _strata(trial)
    if not all(shown_crude(endpoint, trial.response.take(x)) for x in members):
        return None
    found = []
    for stratum in np.unique(strata[members[0]]):
        arms = [trial.response.take(each & (strata == stratum)) for each in members]
        treated, control = map(endpoint.crude, arms)
        difference = endpoint.measures.difference_of(treated.value, control.value)
        weight = 1 / sum(1 / x.patients.sum() for x in arms)  # Mantel and Haenszel's.
        found.append((weight, difference, treated.variance + control.variance))
    known = np.array([each for each in found if np.isfinite(each[1])])
    if not len(known):
        return None
    weights = known[:, 0] / known[:, 0].sum()
    crude, margin = weights @ known[:, 1], _REACH * np.sqrt(weights**2 @ known[:, 2])
    return _estimate(crude, crude - margin, crude + margin)


def _estimate(*values: float) -> Estimate:
    centre, lower, upper = (rounded(value, 4) for value in values)
    return Estimate(mean=centre, median=centre, lower=lower, upper=upper)


def _common_shift(
    family: Family, response: Response, is_treated: Mask, strata: Codes, auxiliary: Floats
) -> tuple[float, float]:
    """The likeliest difference in the linear predictor, and its standard error.

    Each stratum has its own intercept. This is Newton's method with the intercepts eliminated,
    and with derivatives by differences, so that it serves any family.
    """
    nudges, cells = _NUDGE * np.array([-1, 0, 1]), 2 * strata + is_treated
    held = np.broadcast_to(auxiliary[:, None, None], (len(auxiliary), 1, len(nudges)))
    intercepts, shift = np.zeros(strata.max() + 1), 0.0
    for count in range(_MOST_STEPS):
        eta = (intercepts[strata] + shift * is_treated)[:, None] + nudges
        below, at, above = response.weight * family.log_density(Predictor(eta, held), response).T
        gradient, curvature = (
            np.bincount(cells, x, 2 * len(intercepts)).reshape(-1, 2)
            for x in ((above - below) / (2 * _NUDGE), (2 * at - above - below) / _NUDGE**2)
        )
        # The floor steadies a stratum with no events, whose intercept falls without end.
        curvature = np.maximum(curvature, 1e-5)
        share = curvature[:, 1] / curvature.sum(axis=1)
        information = share @ curvature[:, 0]
        step = np.clip((gradient[:, 1].sum() - share @ gradient.sum(axis=1)) / information, -1, 1)
        moves = np.clip(gradient.sum(axis=1) / curvature.sum(axis=1) - share * step, -1, 1)
        intercepts, shift = intercepts + moves, shift + step
        if count and step**2 * information + moves**2 @ curvature.sum(axis=1) < 1e-4:
            return shift, float(information**-0.5)
    return shift, np.inf
