"""The Population page's layout."""

from htmltools import TagList, tags

from ...model.stored_fit import StoredFit
from ...views.controls import Controls
from ..widgets import drawer, fields, grid, slot, toolbar


def population_ui(fit: StoredFit, controls: Controls) -> TagList:
    level, measures = fit.family.words.level, fit.endpoint().measures
    difference, *others = (x.key for x in measures.contrasts if not x.is_costly)
    across_patients = (
        slot("fixed", style="printed"),
        grid(slot(f"{difference}_by_risk", style="printed"), slot(difference, style="printed")),
        drawer(
            f"{level.capitalize()}s{' and ratios' if others else ''} across patients",
            f"How each arm's {level} varies{', and the ratios between them' if others else ''}",
            slot("risks"),
            *(grid(slot(f"{key}_by_risk"), slot(key)) for key in others),
        ),
    )
    return TagList(
        tags.div(
            slot("asked", style="print-only"),
            slot("average", toolbar(), style="answer"),
            tags.div(
                tags.div(asked, class_="inline")
                if (asked := fields(controls, "treated", "control", "at", "model"))
                else None,
                slot("picture", style="printed"),
                across_patients if fit.study.covariates else None,
                drawer(
                    "The numbers behind it",
                    "Every measure, and the model beside what was observed",
                    grid(slot("estimates", style="short"), slot("quarters")),
                ),
                class_="rest",
            ),
            class_="whole",
        )
    )
