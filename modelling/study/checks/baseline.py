"""Checking that covariates look as if they were known before randomisation.

Adjusting for something that the treatment changed removes the effect that is being estimated.
Such a covariate gives itself away by differing between arms, or by all but deciding the outcome.

In both tests `values` are numbers, or a category's codes from 0, and NaN where missing.
"""

import numpy as np
from scipy.special import ndtr

from ...arrays import Codes, Floats
from ..coding.outcomes.registry import reader_for
from ..trial import Trial
from .chance import Tally, concordance, exact_tail, midranks

CHANCE = 1e-4
"""How often randomisation alone may make one covariate differ by arm."""
_CHANCE_PER_STUDY = 2e-3

_SLIGHT, _BEYOND_DOUBT = 0.2, 5.5
"""A shift of under so many standard deviations counts only with a z as large as this."""

_STRONG_AUC, _DECISIVE_AUC = 0.85, 0.93
_STRONG_ODDS_RATIO, _DECISIVE_ODDS_RATIO = 15, 100
"""A covariate decides the outcome if it looks decisive, and is surely more than strong."""


def baseline_problems(trial: Trial) -> list[str]:
    """One for each covariate that looks like a later measurement and is not vouched for."""
    covariates, arm = trial.study.covariates, _randomised_arm(trial)
    chance = chance_for_each(len(covariates))
    strata = None if arm is None else _strata(trial, arm)
    splits = reader_for(trial.study.outcome).splits(trial.response)
    splits += [further.value for further in trial.further]
    problems = []
    for name, covariate in covariates.items():
        values, is_numeric = trial.rows.covariates[name], covariate.is_numeric
        if covariate.baseline or _describes_groups(values, trial.rows.group):
            continue
        signs = []
        if arm is not None and differs_by_arm(
            values,
            arm,
            is_numeric=is_numeric,
            strata=strata,
            patients=trial.patients,
            chance=chance,
        ):
            signs.append("differs between arms by more than randomisation allows")
        if any(
            decides_outcome(values, events, is_numeric=is_numeric, patients=trial.patients)
            for events in splits
        ):
            signs.append("all but decides the outcome")
        if signs:
            what = "it, or whether it is missing," if np.isnan(values).any() else "it"
            problems.append(
                f"column {name!r}: {what} {' and '.join(signs)}, so it may have been measured "
                "after randomisation, and adjusting for it would distort the effect. Take it out "
                "of [covariates]; or, if it was known before randomisation, add `baseline = true` "
                "to its entry there"
            )
    return problems


def chance_for_each(covariates: int) -> float:
    """How often each of so many covariates may differ by arm through randomisation alone."""
    return min(CHANCE, _CHANCE_PER_STUDY / max(covariates, 1))


def differs_by_arm(
    values: Floats,
    arm: Codes,
    *,
    is_numeric: bool,
    strata: Codes | None = None,
    patients: Floats | None = None,
    chance: float = CHANCE,
) -> bool:
    """Whether some arm differs from the others, in the values or in how often they are missing.

    Arms are compared within `strata`, such as trials. `patients` is per row. Rows with a negative
    arm are ignored. A covariate that is unrelated to the arm gives True at most `chance` of the time.
    """
    known = arm >= 0
    values, arm = values[known], arm[known]
    strata = np.zeros(len(arm), np.intp) if strata is None else strata[known]
    patients = np.ones(len(arm)) if patients is None else patients[known]
    arms = np.count_nonzero(np.bincount(arm))
    if arms < 2:
        return False
    chance /= 2 if arms == 2 else 2 * arms  # each arm may be high or low
    levels = _levels(values, is_numeric=is_numeric)
    if not is_numeric:
        return _level_differs(levels, arm, strata, patients, chance)
    recorded = ~np.isnan(values)
    if not recorded.all():
        chance /= 2
        if _level_differs(levels, arm, strata, patients, chance):
            return True
    return bool(recorded.any()) and _ranks_differ(
        values[recorded], arm[recorded], strata[recorded], patients[recorded], chance
    )


def decides_outcome(
    values: Floats, events: Floats, *, is_numeric: bool, patients: Floats | None = None
) -> bool:
    """Whether the values, or being missing, tell the outcome better than a baseline measure can.

    `events` are out of each row's `patients`, and NaN where the outcome is not known.
    """
    known = ~np.isnan(events)
    others = ((1 if patients is None else patients) - events)[known]
    values, events = values[known], events[known]
    if not (events.any() and others.any()):
        return False
    levels = _levels(values, is_numeric=is_numeric)
    with_event, without = np.bincount(levels, events), np.bincount(levels, others)
    if _level_decides(with_event, without):
        return True
    if is_numeric:
        recorded = ~np.isnan(values)
        cases = values[recorded], events[recorded], others[recorded]
        return _separates(*cases, either_way=True)
    # Each patient is scored by the risk of the others at their level, so many levels gain nothing.
    size, overall = np.maximum(with_event + without, 1), events.sum() / (events + others).sum()
    risks = np.r_[with_event - 1 + overall, with_event + overall] / np.tile(size, 2)
    none = np.zeros(len(size))
    return _separates(risks, np.r_[with_event, none], np.r_[none, without], either_way=False)


def _describes_groups(values: Floats, groups: Codes) -> bool:
    """Whether it is the same throughout each trial or centre, as the year is."""
    example = np.zeros(groups.max() + 2)
    example[groups] = values
    return np.array_equal(example[groups], values, equal_nan=True)


def _randomised_arm(trial: Trial) -> Codes | None:
    """What each row was randomised to; None where rows are not patients, or that is not known."""
    study = trial.study
    if study.outcome.is_aggregate or (study.dose and study.dose.cumulative):
        return None
    return trial.rows.trial_arm if study.dose else trial.rows.arm


def _strata(trial: Trial, arm: Codes) -> Codes:
    """Trials, split by any vouched-for category whose levels had their own allocation."""
    strata = np.maximum(trial.rows.group, 0)
    for name, covariate in trial.study.covariates.items():
        values = trial.rows.covariates[name]
        if (
            covariate.baseline
            and not covariate.is_numeric
            and differs_by_arm(
                values, arm, is_numeric=False, strata=strata, patients=trial.patients
            )
        ):
            strata = np.unique(strata * len(covariate.levels) + values, return_inverse=True)[1]
    return strata


def _levels(values: Floats, *, is_numeric: bool) -> Codes:
    """Codes in which 0 is missing. Recorded numbers share one, unless they take only two values."""
    absent = np.isnan(values)
    if is_numeric and not absent.all():
        highest = values == np.nanmax(values)
        is_flag = (absent | highest | (values == np.nanmin(values))).all()
        values = (highest & is_flag).astype(float)
    return np.where(absent, 0, values + 1).astype(np.intp)


def _level_differs(
    levels: Codes, arm: Codes, strata: Codes, patients: Floats, chance: float
) -> bool:
    """Fisher's exact test of each level against each arm, summed over strata."""
    used = np.flatnonzero(np.bincount(levels))
    tested = used[1:] if len(used) <= 2 else used
    tally = Tally(arm, strata, patients)
    for level in tested:
        has = levels == level
        # The normal approximation exaggerates for rare levels, so it only picks what to test.
        for which in np.flatnonzero(ndtr(-np.abs(tally.z(has))) < 10 * chance / len(tested)):
            marked = np.bincount(strata, patients * has)
            count = patients[has & (arm == which)].sum()
            tail = exact_tail(count, marked, tally.by_arm[:, which], tally.by_stratum)
            if tail < chance / len(tested):
                return True
    return False


def _ranks_differ(
    values: Floats, arm: Codes, strata: Codes, patients: Floats, chance: float
) -> bool:
    """Wilcoxon's test of each arm against the others, summed over strata."""
    tally = Tally(arm, strata, patients)
    z = np.abs(tally.z(midranks(values, patients)))
    information = (tally.by_arm * (1 - tally.by_arm / tally.by_stratum.clip(1)[:, None])).sum(0)
    is_large = z > np.minimum(_SLIGHT * np.sqrt(information), _BEYOND_DOUBT)
    if not (is_large & (ndtr(-z) < chance)).any():
        return False
    # Where nearly all values are tied, a few patients can make z large: count them exactly.
    distinct, position = np.unique(values, return_inverse=True)
    sizes = np.bincount(position, patients)
    if sizes.max() < 0.8 * sizes.sum():
        return True
    sides = np.sign(values - distinct[sizes.argmax()]).astype(np.intp) + 1
    return _level_differs(sides, arm, strata, patients, 10 * chance)


def _level_decides(with_event: Floats, without: Floats) -> bool:
    """Whether being at some level, as opposed to any other, all but fixes the outcome."""
    events, everyone = with_event.sum(), (with_event + without).sum()
    for a, b in zip(with_event, without, strict=True):
        c, d = events - a, everyone - events - b
        if max(a * d, b * c) <= _DECISIVE_ODDS_RATIO * min(a * d, b * c):
            continue
        count, marked = (a, events) if a * d > b * c else (b, everyone - events)
        is_copy = a + d == 0 or b + c == 0
        odds_ratio, chance = (1, CHANCE / 10) if is_copy else (_STRONG_ODDS_RATIO, 1e-3)
        margins = np.array([[marked], [a + b], [everyone]])
        if exact_tail(count, *margins, odds_ratio=odds_ratio, upper=True) < chance:
            return True
    return False


def _separates(scores: Floats, events: Floats, others: Floats, *, either_way: bool) -> bool:
    """Whether the area under the ROC curve is decisive, and four standard errors above strong."""
    fewer, more = sorted((events.sum(), others.sum()))
    if not fewer:
        return False
    area = concordance(scores, events, others)
    area = max(area, 1 - area) if either_way else area
    # Hanley and McNeil's variance, on the arcsine scale, where it hardly depends on the area.
    strong = _STRONG_AUC
    spread = 1 + (fewer - 1) * (1 - strong) / (2 - strong) + (more - 1) * strong / (1 + strong)
    excess = np.arcsin(np.sqrt(np.clip(area, 0, 1))) - np.arcsin(np.sqrt(strong))
    return bool(area >= _DECISIVE_AUC and excess > 4 * np.sqrt(spread / (4 * fewer * more)))
