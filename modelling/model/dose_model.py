"""The model for a dose-response study: a curve per drug, varying by trial."""

import numpy as np

from ..errors import EffectLensError
from ..study.spec import Dose, Prior
from ..study.trial import Trial
from .bases import Basis, Constant, Curve, Curves, Joined, Product
from .covariate_terms import covariate_terms, indicators, on_differences
from .disclosure import SMALLEST_COUNT
from .factors import ByGroup
from .splines import weighted_quantiles, with_knots
from .terms import Independent, Model, Scaled, Term

POOLED_CURVE = "pooled"


def knots_name(knots: int) -> str:
    return {0: "linear", 1: "1 knot"}.get(knots, f"{knots} knots")


def dose_model(trial: Trial, knots: int) -> Model:
    study, priors = trial.study, trial.study.priors
    assert study.dose
    curves = Curves(curves=_curves(trial, study.dose, knots))
    terms = [Term(role="dose", basis=curves, prior=Independent(each=priors.dose))]
    for name in study.covariates:
        terms += covariate_terms(trial, name)
    for name in study.dose.moderators:
        basis = Product(left=curves, right=indicators(trial, name))
        prior = on_differences(trial, priors.dose.model_copy(update={"centre": 0.0}))
        terms.append(Term(role="interaction", basis=basis, prior=prior))
    return Model(terms=(*terms, *_trial_terms(trial, study.dose, curves)))


def _curves(trial: Trial, dose: Dose, knots: int) -> tuple[Curve, ...]:
    members: dict[str, tuple[int, ...]] = {drug: (n,) for n, drug in enumerate(trial.drugs)}
    if dose.pool_drugs and len(members) > 1:
        members = {POOLED_CURVE: tuple(range(len(members)))}
    curves = []
    for name, drugs in members.items():
        doses = trial.rows.doses[:, drugs].sum(axis=1)
        taken = doses > 0
        doses, counts, groups = doses[taken], trial.totals[taken], trial.rows.group[taken]
        if counts.sum() < SMALLEST_COUNT:
            raise EffectLensError(
                f"Fewer than {SMALLEST_COUNT} patients took {name!r}: too few for a curve, and the "
                "fit would hold their own doses. Leave them out, or set pool_drugs = true."
            )
        boundary = doses.max()
        if dose.boundary == "trial_mean":
            boundary = np.mean([doses[groups == group].max() for group in np.unique(groups)])
        scale = dose.scale or float(weighted_quantiles(doses, counts, np.array([0.5]))[0])
        line = Curve(
            name=name,
            drugs=drugs,
            scale=scale,
            degree=1,
            knots=(),
            boundary=boundary,
            largest=doses.max(),
        )
        curves.append(with_knots(line, doses, counts, knots))
    return tuple(curves)


def _trial_terms(trial: Trial, dose: Dose, curves: Curves) -> list[Term]:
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
    basis: Basis = Constant()
    if varying:
        basis = Curves(curves=tuple(varying))
        basis = Joined(left=Constant(), right=basis) if pooled else basis
    elif not pooled:
        return [intercept]

    if dose.between_trials == "correlated":
        lkj = priors.lkj if len(basis.names) > 1 else None
        prior = Scaled(scale=priors.group_scale, scale_of_column=basis.names, lkj=lkj)
        return [intercept, Term(role="group", basis=basis, prior=prior, by=by)]
    scales, tested = ["intercept"] * pooled, [np.ones(len(trial.groups), bool)] * pooled
    for curve in varying:
        scales += ["slope"] + ["shape"] * (curve.width - 1)
        tested += [np.bincount(trial.rows.group, curve.dose(trial.rows)) > 0] * curve.width
    present = tuple(tuple(np.flatnonzero(row).tolist()) for row in np.transpose(tested))
    prior = Scaled(scale=priors.group_scale, scale_of_column=tuple(scales))
    return [intercept, Term(role="group", basis=basis, prior=prior, by=by, present=present)]
