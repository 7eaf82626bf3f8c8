"""The Dose-response page's layout."""

import json
from dataclasses import replace

from htmltools import Tag, TagList, tags

from ...effects.dose.drugs import named_drugs
from ...effects.dose.response import dose_response
from ...model.stored_fit import StoredFit
from ...views.controls import Choice, Controls, Number
from ...views.covariates import covariate_key
from ...views.dose.controls import own_dose, picked_key
from ...views.dose.curves import drug_panels
from ...views.dose.trials import trials_differ
from ...views.words import opening
from ..widgets import drawer, fields, folded, grid, sidebar, slot, tail_fields, toolbar


def dose_fields(fit: StoredFit, controls: Controls) -> tuple[Tag, Tag]:
    """The dose and the plots' end, set for the opening drug. `doses.js` resets them for another."""
    doses = {name: own_dose(fit, drug) for name, drug in named_drugs(fit).items()}
    first, dose, up_to = doses[str(controls["drug"].default)], controls["dose"], controls["up_to"]
    assert isinstance(dose, Number) and isinstance(up_to, Number) and first.slider
    shown: Controls = {
        "dose": replace(
            dose, default=first.default, step=first.step, unit=first.unit, slider=first.slider
        ),
        "up_to": replace(up_to, step=first.step, slider=(first.step, first.slider[1])),
    }
    scales = {
        name: {"usual": each.default, "step": each.step, "largest": each.slider[1]}
        for name, each in doses.items()
        if each.slider
    }
    dose_field, end_field = fields(shown, "dose", "up_to")
    dose_field.attrs["data-scales"] = json.dumps(scales)
    slider = end_field.children[2]
    assert isinstance(slider, Tag)
    slider.attrs["value"] = str(first.slider[1])
    return dose_field, end_field


def _picked_fields(fit: StoredFit, controls: Controls) -> list[Tag]:
    """A dose for each drug but the chosen one, whose dose is the page's."""
    return [
        tags.div(field, data_dose_of=name, hidden=name == controls["drug"].default)
        for name in named_drugs(fit)
        for field in fields(controls, picked_key(name))
    ]


def _comparisons(fit: StoredFit, controls: Controls) -> list[Tag]:
    response, slots = dose_response(fit), []
    low, high = response.common_range() or (0, 0)
    ranked_over = fields(controls, "rank_from", "rank_to") if low < high else []
    if len(response.drugs) > 1:
        slots += [
            slot("between_drugs", fields(controls, "other_drug"), tail_fields(controls, "drugs")),
            slot("all_drugs"),
            slot("ranking", ranked_over, _picked_fields(fit, controls)),
        ]
    if len(response.summary.subgroups) > 1:
        slots.append(
            grid(
                slot("subgroups", fields(controls, "first_subgroup", "second_subgroup")),
                slot("between_subgroups", tail_fields(controls, "subgroups")),
            )
        )
    return slots


def dose_ui(fit: StoredFit, controls: Controls) -> TagList:
    covariates = fields(controls, *map(covariate_key, fit.study.covariates))
    (dose, up_to), comparisons = dose_fields(fit, controls), _comparisons(fit, controls)
    scale = controls["scale"]
    assert isinstance(scale, Choice)
    curves = (slot(f"curve_{n}") for n in range(drug_panels(dose_response(fit).drugs)))
    return TagList(
        tags.div(
            slot("asked", style="print-only"),
            slot("answer", toolbar(), style="answer"),
            class_="top",
        ),
        sidebar(
            "Drug and dose",
            fields(controls, "drug"),
            dose,
            fields(controls, "subgroup", "at"),
            folded("Range and interval", up_to, fields(controls, "interval")),
        ),
        tags.div(slot("averaged", style="printed"), class_="main-curve"),
        tags.div(
            slot("context", style="printed"),
            drawer(
                "How sure is that?",
                "The chance of a given effect, and the dose that reaches it",
                grid(
                    slot("density", tail_fields(controls, "effect")),
                    slot("targets", fields(controls, "certainty")),
                ),
                slot("table_two", fields(controls, "doses")),
            ),
            drawer(
                "A typical patient",
                f"{opening(fit.family.words.level)} at every dose",
                tags.div(covariates, class_="inline") if covariates else None,
                grid(*curves),
            ),
            drawer(
                "Comparisons",
                "One drug or subgroup against another",
                tags.div(fields(controls, "scale"), class_="inline")
                if len(scale.options) > 1
                else None,
                *comparisons,
            )
            if comparisons
            else None,
            drawer(
                "The evidence by dose",
                f"{opening(fit.family.words.effect)}s, the curve's fit and its shape",
                grid(slot("odds_ratios"), slot("check_dose")),
                slot("landmarks"),
            ),
            drawer(
                "Trial by trial",
                "How much the trials differ",
                grid(slot("trials", style="short"), slot("forest")),
            )
            if trials_differ(fit)
            else None,
            class_="rest",
        ),
    )
