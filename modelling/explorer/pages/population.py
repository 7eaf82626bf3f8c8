"""The Population page's layout."""

from htmltools import TagList, tags

from ...model.stored_fit import StoredFit
from ...views.controls import Controls
from ..widgets import drawer, fields, grid, slot, toolbar


def population_ui(fit: StoredFit, controls: Controls) -> TagList:
    across_patients = (
        grid(slot("ARR_by_risk", style="printed"), slot("ARR", style="printed")),
        drawer(
            "Risks and ratios across patients",
            "Each arm's risk, and how the risk ratio and odds ratio vary",
            slot("risks"),
            *(grid(slot(f"{ratio}_by_risk"), slot(ratio)) for ratio in ("RR", "OR")),
        ),
    )
    return TagList(
        tags.div(
            slot("asked", style="print-only"),
            slot("average", toolbar(), style="answer"),
            tags.div(
                tags.div(model, class_="inline") if (model := fields(controls, "model")) else None,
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
