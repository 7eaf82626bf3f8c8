"""The model for a dose-response study: a curve per drug, varying by trial."""

from math import log

import numpy as np

from ..arrays import Codes
from ..disclosure import SMALLEST_COUNT, coarse_dose, dose_range, weighted_quantiles
from ..errors import EffectLensError
from ..study.spec import Dose, Prior
from ..study.trial import Trial
from .auxiliary_terms import completed
from .bases import (
    Basis,
    Bends,
    Constant,
    Curve,
    Curves,
    Drug,
    Joined,
    Product,
    RootDoses,
    TrialArms,
)
from .covariate_terms import covariate_terms, indicators
from .factors import ByGroup
from .group_terms import TAU
from .splines import with_knots
from .terms import Independent, Model, Scaled, Term
from .treatment_terms import on_differences

POOLED_CURVE = "pooled"
SMOOTH = "smooth"

# Further bends would add under 0.1% to a smooth's prior variance.
_BENDS = 8
_LOWEST_ROOT = 0.2


def knots_name(knots: int | None) -> str:
    """The name of the model with so many knots; None is the smooth."""
    return {None: SMOOTH, 0: "linear", 1: "1 knot"}.get(knots, f"{knots} knots")


def dose_model(trial: Trial, knots: int | None = None) -> Model:
    """Penalised smooths in the square root of the dose or, given `knots`, splines in the dose."""
    study, priors = trial.study, trial.study.priors
    assert study.dose
    drugs = _drugs(trial, study.dose)
    curves: RootDoses | Curves = RootDoses(curves=drugs)
    if knots is not None:
        curves = Curves(curves=tuple(_spline(trial, study.dose, drug, knots) for drug in drugs))
    bends = [Bends(curve=drug, count=_BENDS) for drug in drugs if knots is None]

    terms = [Term(role="dose", basis=curves, prior=Independent(each=priors.dose))]
    for each in bends:
        scales = (f"{each.curve.name} bends",) * each.count
        prior = Scaled(scale=priors.curve_scale, scale_of_column=scales)
        terms.append(Term(role="dose", basis=each, prior=prior))
    for name in study.covariates:
        terms += covariate_terms(trial, name)
    for name in study.dose.moderators:
        terms += _moderator_terms(trial, name, curves, bends)
    terms += _trial_terms(trial, study.dose, curves)
    return completed(trial, terms, RootDoses(curves=drugs))


def _drugs(trial: Trial, dose: Dose) -> tuple[Drug, ...]:
    members: dict[str, tuple[int, ...]] = {drug: (n,) for n, drug in enumerate(trial.drugs)}
    if dose.pool_drugs and len(members) > 1:
        members = {POOLED_CURVE: tuple(range(len(members)))}
    drugs = []
    for name, columns in members.items():
        doses = trial.rows.doses[:, columns].sum(axis=1)
        if trial.patients[doses > 0].sum() < SMALLEST_COUNT:
            raise EffectLensError(
                f"Fewer than {SMALLEST_COUNT} patients took {name!r}: too few for a curve, and the "
                "fit would hold their own doses. Leave them out, or set pool_drugs = true."
            )
        doses, patients = doses[doses > 0], trial.patients[doses > 0]
        lowest, largest = dose_range(doses, patients)
        low = max(lowest, float(weighted_quantiles(doses, patients, np.array([0.05]))[0]))
        drugs.append(Drug(name=name, drugs=columns, largest=largest, power=_power(low / largest)))
    return tuple(drugs)


def _power(lowest_share: float) -> float:
    """The square root, or a higher one where that would crowd the low doses against 0."""
    if lowest_share >= _LOWEST_ROOT**2:
        return 0.5
    return round(log(_LOWEST_ROOT) / log(lowest_share), 2)


def _spline(trial: Trial, dose: Dose, drug: Drug, knots: int) -> Curve:
    takers = trial.take(drug.dose(trial.rows) > 0)
    doses, counts, groups = drug.dose(takers.rows), takers.patients, takers.rows.group
    boundary = drug.largest
    if dose.boundary == "trial_mean":
        tops = [min(doses[groups == group].max(), drug.largest) for group in np.unique(groups)]
        boundary = coarse_dose(float(np.mean(tops)), doses, counts)
    median = float(weighted_quantiles(doses, counts, np.array([0.5]))[0])
    scale = dose.scale or coarse_dose(median, doses, counts)
    line = Curve(
        **drug.model_dump(exclude={"power"}), scale=scale, degree=1, knots=(), boundary=boundary
    )
    return with_knots(line, doses, counts, knots)


def _moderator_terms(trial: Trial, name: str, curves: Basis, bends: list[Bends]) -> list[Term]:
    """How the curves differ between a category's levels."""
    priors, levels = trial.study.priors, indicators(trial, name)
    fixed = on_differences(trial, priors.dose.model_copy(update={"centre": 0.0}))
    terms = [
        Term(
            role="interaction",
            basis=Product(left=curves, right=levels),
            prior=Independent(each=fixed),
        )
    ]
    for each in bends:
        basis = Product(left=each, right=levels)
        scales = (f"{each.curve.name} bends by {trial.study.covariate_label(name)}",)
        scale = on_differences(trial, priors.curve_scale)
        prior = Scaled(scale=scale, scale_of_column=scales * len(basis.names))
        terms.append(Term(role="interaction", basis=basis, prior=prior))
    return terms


def _trial_terms(trial: Trial, dose: Dose, curves: RootDoses | Curves) -> list[Term]:
    """Intercepts, and each trial's departure from the mean curves."""
    priors, groups = trial.study.priors, trial.study.groups
    intercept = Term(role="intercept", basis=Constant(), prior=Independent(each=priors.intercept))
    if groups is None or len(trial.groups) == 1:
        return [intercept]
    by, pooled = ByGroup(levels=trial.groups), groups.intercepts == "pooled"
    if not pooled:
        # A flat prior would be improper for a trial with no events.
        each = Prior() if priors.intercept.family == "flat" else priors.intercept
        intercept = Term(role="intercept", basis=Constant(), prior=Independent(each=each), by=by)

    fixed = dose.pool_across_trials
    varying = [c for c in curves.curves if dose.between_trials != "none" and c.name not in fixed]
    if not varying and not pooled:
        return [intercept]
    basis: Basis = Constant()
    scales: list[str] = []
    tested: list[Codes] = []
    if varying:
        own = curves.model_copy(update={"curves": tuple(varying)})
        basis, scales, tested = _departures(trial, dose, own)
    if pooled:
        basis = Joined(left=Constant(), right=basis) if varying else basis
        scales, tested = ["intercept", *scales], [np.ones(len(trial.groups), np.intp), *tested]

    if dose.between_trials == "correlated":
        lkj = priors.lkj if len(basis.names) > 1 else None
        prior = Scaled(scale=priors.group_scale, scale_of_column=basis.names, lkj=lkj)
        return [intercept, Term(role="group", basis=basis, prior=prior, by=by)]
    present = tuple(tuple(np.flatnonzero(row).tolist()) for row in np.transpose(tested))
    prior = Scaled(scale=priors.group_scale, scale_of_column=tuple(scales))
    return [intercept, Term(role="group", basis=basis, prior=prior, by=by, present=present)]


def _departures(
    trial: Trial, dose: Dose, curves: RootDoses | Curves
) -> tuple[Basis, list[str], list[Codes]]:
    """The columns that vary by trial, with each one's shared scale and its rows in each trial."""
    rows, count = trial.rows, len(trial.groups)
    if dose.between_trials == "correlated":
        return curves, [], []
    if isinstance(curves, RootDoses):
        arms = TrialArms(count=int(rows.trial_arm.max()) + 1)
        sizes = [
            np.bincount(rows.group[rows.trial_arm == n], None, count) for n in range(arms.count)
        ]
        return arms, [TAU] * arms.count, sizes
    scales, sizes = [], []
    for curve in curves.curves:
        scales += ["slope"] + ["shape"] * (curve.width - 1)
        sizes += [np.bincount(rows.group[curve.dose(rows) > 0], None, count)] * curve.width
    return curves, scales, sizes
