"""The Dose-response page's controls."""

import re
from dataclasses import replace
from math import ceil

import numpy as np

from ...defaults import DOSE_INTERVAL
from ...effects.dose.drugs import NamedDrug, is_pooled, named_drugs, usual_dose
from ...effects.dose.measures import ModelEffect, dose_difference
from ...effects.dose.response import dose_response
from ...families.measures import Measure
from ...figures.theme import round_range
from ...model.stored_fit import StoredFit
from ..controls import (
    Choice,
    Controls,
    Number,
    Text,
    choice_of,
    interval_control,
    round_step,
    tail_controls,
)
from ..covariates import covariate_controls, covariate_key
from ..families.registry import views_of
from ..words import opening

_FURTHEST = 5
"""A dose may be typed up to this multiple of the study's largest."""
_LARGEST_AMOUNT = 1e12


def free_covariates(fit: StoredFit) -> list[str]:
    """Those with controls of their own; the subgroup sets the moderators."""
    assert fit.study.dose
    return [name for name in fit.study.covariates if name not in fit.study.dose.moderators]


def picked_key(drug: str) -> str:
    """The control for the dose at which a drug is compared with others."""
    return f"dose_{drug}"


def _rounded_up(dose: float, step: float) -> float:
    return float(f"{ceil(round(dose / step, 6)) * step:.10g}")


def own_dose(fit: StoredFit, drug: NamedDrug, label: str = "Dose") -> Number:
    """A dose in one drug's units, whose slider spans that drug's data."""
    response = dose_response(fit)
    largest = drug.own(response.largest_dose(drug.curve))
    step, unit = round_step(largest, 150), drug.unit.partition(", ")[0]
    limit = drug.own(_FURTHEST * max(map(response.largest_dose, response.drugs)))
    slider = 0, _rounded_up(largest, step)
    return Number(
        label, usual_dose(fit, drug), 0, _rounded_up(limit, step), step, unit, slider=slider
    )


def _picked_doses(fit: StoredFit) -> Controls:
    """A dose for each drug, where in some subgroup they have no common range to be ranked over."""
    response = dose_response(fit)
    subgroups = range(len(response.summary.subgroups))
    if len(response.drugs) < 2 or all(map(response.common_range, subgroups)):
        return {}
    return {
        picked_key(name): own_dose(fit, drug, f"Dose of {drug.label}")
        for name, drug in named_drugs(fit).items()
    }


def _opening_drug(fit: StoredFit) -> NamedDrug:
    """The most taken or, of those that share a curve, the one in whose units it is drawn."""
    assert fit.study.dose
    drugs, unit = named_drugs(fit).values(), fit.study.dose.unit.casefold()
    if is_pooled(fit):
        return max(drugs, key=lambda drug: (drug.factor == 1, drug.name.casefold() in unit))
    exposures = dose_response(fit).summary.exposures
    return max(drugs, key=lambda drug: sum(each.patients for each in exposures[drug.curve].bins))


def _thresholds(measure: Measure, usual: float) -> tuple[Number, Number]:
    """For a difference from dose 0, which is about `usual`, and for one between two such."""
    sign = 1 if usual > 0 else -1
    if measure.scale == "share":
        return (
            Number(measure.name, 5 * sign, -100, 100, 0.5, measure.unit, slider=(-40, 40)),
            Number("", 0, -100, 100, 0.1, slider=(-20, 20)),
        )
    reach = max(measure.size, 2 * abs(measure.factor * usual))
    (low, high), step = round_range(-reach, reach), round_step(reach, 50)
    between = Number("", 0, -_LARGEST_AMOUNT, _LARGEST_AMOUNT, step, slider=(low, high))
    start = sign * float(f"{reach / 5:.1g}")
    return replace(between, label=measure.name, default=start, unit=measure.unit), between


def _scale(fit: StoredFit) -> Choice:
    """The risk, mean or rate first; then the model's own scale, where its effect is a ratio."""
    said = fit.family.words
    names = (said.level, said.link) if ModelEffect.of(fit.endpoint()).is_ratio else (said.level,)
    return Choice("Scale", said.level, {re.sub(r"\W", "_", name): opening(name) for name in names})


def controls(fit: StoredFit) -> Controls:
    response, drugs, first = dose_response(fit), named_drugs(fit), _opening_drug(fit)
    doses = [own_dose(fit, drug) for drug in drugs.values()]
    limit, step = max(each.high for each in doses), min(each.step for each in doses)
    largest = max(map(response.largest_dose, response.drugs))
    rank_step = round_step(largest, 150)
    top = _rounded_up(largest, rank_step)
    rank_from, rank_to = response.common_range() or (0, top)
    labels = {name: drug.label for name, drug in drugs.items()}
    subgroups = [subgroup.label for subgroup in response.summary.subgroups]
    patient = covariate_controls(fit, {})
    usual = np.array([response.summary.exposures[first.curve].most_studied])
    difference = float(np.median(response.difference(first.curve, usual)))
    threshold, between = _thresholds(dose_difference(fit.endpoint()), difference)
    return {
        "drug": Choice("Drug", first.name, labels),
        "dose": Number("Dose", None, 0, limit, step, blank="most studied"),
        "subgroup": choice_of("Subgroup", subgroups),
        **views_of(fit).controls(fit),
        "up_to": Number("Plot doses up to", None, step, limit, step, blank="all"),
        **{covariate_key(name): patient[covariate_key(name)] for name in free_covariates(fit)},
        "interval": interval_control(DOSE_INTERVAL),
        **tail_controls("effect", threshold, difference > 0),
        "certainty": Number("Certainty", 90, 50, 99, 1, "%"),
        "doses": Text("Doses", ""),
        "rank_from": Number("From dose", min(rank_from, top), 0, top, rank_step),
        "rank_to": Number("To dose", min(rank_to, top), 0, top, rank_step),
        **_picked_doses(fit),
        "scale": _scale(fit),
        "other_drug": Choice(
            "Against drug", next((x for x in drugs if x != first.name), first.name), labels
        ),
        "first_subgroup": choice_of("This subgroup", subgroups, min(2, len(subgroups) - 1)),
        "second_subgroup": choice_of("Against subgroup", subgroups, min(1, len(subgroups) - 1)),
        **tail_controls("drugs", replace(between, label="Difference between drugs"), True),
        **tail_controls("subgroups", replace(between, label="Difference between subgroups"), True),
    }
