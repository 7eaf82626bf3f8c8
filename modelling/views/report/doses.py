"""A dose-response study's primary result: every drug at its usual dose, and each dose beside the curve."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ...defaults import DOSE_INTERVAL
from ...effects.dose.drugs import as_studied, is_pooled, named_drugs
from ...effects.dose.response import curve_rows
from ...model.stored_fit import StoredFit
from ...model.summaries import Estimate, StudiedDose
from .. import words
from ..dose.page import DOSE
from ..pages import panels_of
from ..panels import Panel, Panels
from .effect_scale import EffectScale, cell

_REACH = NormalDist().inv_cdf((1 + DOSE_INTERVAL) / 2)
_IN_ITS_OWN_DOSES = ("answer", "table_two", "landmarks")
"""All that is kept for a drug that shares an earlier one's curve. The rest would only repeat that."""


def by_drug(fit: StoredFit) -> dict[str, Panels]:
    """The Dose-response page of each drug, by its label, at its most studied dose; the main drug first."""
    drugs, pages = named_drugs(fit), {}
    first = str(DOSE.controls(fit)["drug"].default)
    for name, drug in ({first: drugs[first]} | drugs).items():
        panels = panels_of(fit, DOSE.name, {"drug": name, "other_drug": first})
        if is_pooled(fit) and name != first:
            panels = {key: x for key, x in panels.items() if key in _IN_ITS_OWN_DOSES}
        if table := panels.get("table_two"):
            panels["table_two"] = replace(table, title=f"{table.title}: {drug.label}")
        pages[drug.label] = panels
    return pages


def dose_result(pages: Mapping[str, Panels]) -> Panel:
    """Every drug's answer in one table."""
    answers = [panels["answer"] for panels in pages.values()]
    facts = list(dict.fromkeys(label for answer in answers for label, _ in answer.facts))
    rows = [
        (
            words.opening(answer.stats[1].name.removeprefix("With ")),
            *(stat.value for stat in answer.stats[:2]),
            *(dict(answer.facts).get(label, "") for label in facts),
        )
        for answer in answers
    ]
    first = answers[0]
    return Panel(
        f"{first.title}, at each drug's most studied dose",
        first.subtitle,
        warnings=list(dict.fromkeys(x for answer in answers for x in answer.warnings)),
        table=[("Drug and dose", first.stats[0].name, "With the drug", *facts), *rows],
        notes=list(dict.fromkeys(x for answer in answers for x in answer.notes)),
    )


def _crude(fit: StoredFit, studied: StudiedDose) -> Estimate | None:
    if (contrast := studied.contrast) is None or studied.se is None:
        return None
    centre, lower, upper = fit.family.effect(contrast + _REACH * studied.se * np.array([0, -1, 1]))
    return Estimate(mean=centre, median=centre, lower=lower, upper=upper)


def _studied_rows(
    fit: StoredFit, curve: str, studied: tuple[StudiedDose, ...]
) -> Iterator[tuple[str, ...]]:
    drug, measure = as_studied(fit, curve), EffectScale(fit).measure
    doses = [drug.own(each.dose) for each in studied]
    rows = (
        x for x in curve_rows(fit, doses, drug.name, DOSE_INTERVAL) if x["measure"] == measure.key
    )
    # A dose's first row is of everyone, and any others are of subgroups.
    modelled = {x["dose"]: x for x in reversed(list(rows))}
    yield (f"{words.opening(drug.label)}, in {drug.unit}",)
    for dose, each in zip(doses, studied, strict=True):
        own = Estimate.model_validate({key: modelled[dose][key] for key in Estimate.model_fields})
        yield (
            f"about {words.significant(dose, 2)}" if each.is_band else words.plain(dose),
            str(each.trials),
            *([f"{each.patients:,}"] if fit.study.outcome.counts_patients else []),
            cell(_crude(fit, each), measure, "no estimate"),
            cell(own, measure),
        )


def studied_doses(fit: StoredFit) -> list[Panel]:
    """Crude beside modelled. A fit of format 1 holds no estimates by dose."""
    assert fit.summaries.dose
    exposures, interval = fit.summaries.dose.exposures, words.interval_name(DOSE_INTERVAL)
    rows = [
        row
        for curve, x in exposures.items()
        if x.studied
        for row in _studied_rows(fit, curve, x.studied)
    ]
    sizes = ["Patients"] if fit.study.outcome.counts_patients else []
    panel = Panel(
        f"{EffectScale(fit).title} at each studied dose, against none",
        table=[("Dose", "Trials", *sizes, f"Crude ({interval})", f"Modelled ({interval})"), *rows],
        notes=[
            "Crude: within trials, with no curve and no allowance for the spread between trials. "
            "Modelled: the mean curve."
        ],
    )
    return [panel] if rows else []
