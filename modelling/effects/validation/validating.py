"""From a fit and new patients to everything that a validation finds."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Codes
from ...disclosure import SMALLEST_COUNT
from ...errors import EffectLensError
from ...families.endpoint import Endpoint
from ...model.stored_fit import StoredFit
from ...study.checks.baseline import chance_for_each, differs_by_arm
from ..contrasts import Pair
from . import calibration
from .benefit import Randomised
from .cohort import Cohort, read_cohort
from .findings import Finding
from .observations import Observed, observe
from .predictions import Predicted, Predicting

_FEWEST_PATIENTS = 30


class Validation(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    warnings: list[str]


class _NotRandomised(Exception):
    """Why these patients cannot show a benefit."""


def validate(
    fit: StoredFit,
    patients: Path | str | pd.DataFrame,
    pair: Pair,
    predicting: Predicting,
    arm: str | None = None,
) -> Validation:
    """Each patient is predicted under the arm that they had. Benefit is of the `pair`."""
    cohort, endpoint = read_cohort(fit, patients, pair[1], arm), predicting.endpoint
    if len(cohort.rows) < _FEWEST_PATIENTS:
        raise EffectLensError(
            f"{cohort.source}: validation needs at least {_FEWEST_PATIENTS} patients with an outcome."
        )
    predicted, level = predicting.levels(cohort.rows), endpoint.measures.control
    observed = observe(endpoint, cohort.response, cohort.rows.arm, predicted.mean)
    _check_enough(observed, endpoint, cohort.source)
    findings = list(calibration.overall(predicted, observed, level))
    if fit.study.covariates:
        findings += calibration.shape(predicted, observed, level)
        findings += calibration.discrimination(predicted.mean, endpoint, cohort.response)
    details, warnings = list(calibration.by_band(predicted.mean, observed, level)), cohort.warnings
    try:
        trial = _randomised(fit, cohort, pair, predicting, predicted, observed)
    except _NotRandomised as reason:
        warnings = [*warnings, f"The benefit was not checked: {reason}."]
    else:
        findings += trial.overall()
        details += [*trial.by_quarter(), *trial.decision_curve()]
    return Validation(findings + details, cohort.notes, warnings)


def _check_enough(observed: Observed, endpoint: Endpoint, source: str) -> None:
    outcome = endpoint.outcome
    unit = f" and that {outcome.time!r} is in {outcome.time_unit or 'the unit of the trial'}"
    if not np.isfinite(observed.values).all():
        raise EffectLensError(
            f"{source}: too few patients were followed long enough to show “{endpoint.heading}”. "
            f"Ask for an earlier time, or check{unit.removeprefix(' and')}."
        )
    if observed.classes.sum(axis=0).min() < SMALLEST_COUNT:
        raise EffectLensError(
            f"{source}: under {SMALLEST_COUNT} patients differ from the rest in “{endpoint.heading}”, "
            f"which is too few to validate on. Check that {outcome.column!r} is coded as in the "
            f"trial{unit if outcome.time else ''}."
        )


def _randomised(
    fit: StoredFit,
    cohort: Cohort,
    pair: Pair,
    predicting: Predicting,
    predicted: Predicted,
    observed: Observed,
) -> Randomised:
    """In a factorial trial, each patient keeps their level of the other factors."""
    mixes = map(predicting.posterior.model.mix, pair)
    sides = np.full((len(fit.record.arms), 2), -1)
    for each in (pair, *zip(*mixes, strict=True)):
        sides[list(each)] = each
    treated, control = sides[cohort.rows.arm].T
    is_treated, is_control = cohort.rows.arm == treated, cohort.rows.arm == control
    shared = np.intersect1d(cohort.strata[is_treated], cohort.strata[is_control])
    rows = (is_treated | is_control) & np.isin(cohort.strata, shared)
    names = [fit.study.arm_label(fit.record.arms[arm]) for arm in pair]
    if not rows.any():
        within = f" within a {fit.study.group_word}" if cohort.strata.any() else ""
        raise _NotRandomised(
            f"that needs patients randomised between {' and '.join(names)}{within}"
        )
    for name, side in zip(names, (is_treated, is_control), strict=True):
        if observed.classes[rows & side].sum(axis=0).min() < SMALLEST_COUNT:
            raise _NotRandomised(f"there are too few patients or events with {name}")
    _check_balance(fit, cohort, np.where(rows, is_treated, -1))
    benefit = predicting.benefits(cohort.rows.in_arm(treated).take(rows), control[rows])
    return Randomised(
        is_treated[rows],
        cohort.strata[rows],
        observed.take(rows),
        predicted.mean[rows],
        benefit,
        predicting.endpoint.measures,
    )


def _check_balance(fit: StoredFit, cohort: Cohort, arms: Codes) -> None:
    covariates = fit.study.covariates
    uneven = [
        fit.study.covariate_label(name)
        for name, covariate in covariates.items()
        if differs_by_arm(
            cohort.rows.covariates[name],
            arms,
            is_numeric=covariate.is_numeric,
            strata=cohort.strata,
            chance=chance_for_each(len(covariates)),
        )
    ]
    if uneven:
        raise _NotRandomised(
            f"the arms differ in {', '.join(uneven)} by more than randomisation allows, so a "
            "difference in their outcomes need not be the treatment's"
        )
