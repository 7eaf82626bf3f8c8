"""The Dose-response page's layout."""

from htmltools import TagList, tags

from ..effects.dose_response import dose_response
from ..model.fitted import Fitted
from ..views.controls import Controls
from ..views.covariates import covariate_key
from ..views.dose_choice import picked_key
from ..views.dose_curves import drug_panels
from ..views.dose_trials import trials_differ
from .widgets import chapter, fields, folded, grid, sidebar, slot, tail_fields


def dose_ui(fit: Fitted, controls: Controls) -> TagList:
    response = dose_response(fit)
    covariates = fields(controls, *map(covariate_key, fit.study.covariates))
    compares = len(response.drugs) > 1 or len(response.summary.subgroups) > 1
    low, high = response.common_range() or (0, 0)
    ranked_over = ["rank_from", "rank_to"] if low < high else []
    ranked_over += map(picked_key, response.drugs)
    return TagList(
        tags.div(slot("answer", style="answer"), class_="top"),
        sidebar(
            "Drug and dose",
            fields(controls, "drug", "dose", "subgroup"),
            [tags.h3("The typical patient"), covariates] if covariates else None,
            folded("Range and interval", fields(controls, "up_to", "interval")),
        ),
        tags.div(
            slot("averaged", style="printed"),
            grid(
                slot("density", tail_fields(controls, "effect")),
                slot("targets", fields(controls, "certainty")),
            ),
            chapter("The evidence by dose"),
            grid(slot("odds_ratios"), slot("check_dose")),
            slot("landmarks"),
            chapter("Curves for a typical patient"),
            grid(
                *(slot(f"curve_{n}") for n in range(drug_panels(response.drugs))),
                slot("context", style="printed"),
            ),
            slot("table_two", fields(controls, "doses")),
            [chapter("Comparisons"), fields(controls, "scale")] if compares else None,
            grid(
                slot("subgroups", fields(controls, "first_subgroup", "second_subgroup")),
                slot("between_subgroups"),
            ),
            slot("ranking", fields(controls, *ranked_over)),
            slot("between_drugs", fields(controls, "other_drug")),
            chapter("Trial by trial") if trials_differ(fit) else None,
            grid(slot("trials", style="short"), slot("forest")),
            class_="rest",
        ),
    )
