"""The Patient page's layout."""

import json

from htmltools import Tag, TagList, tags

from ..model.fitted import Fitted
from ..views.comparison import SCALES
from ..views.controls import MAX_KEPT, Controls
from ..views.covariates import covariate_key, example_settings
from .widgets import button, chapter, fields, folded, grid, sidebar, slot, tail_fields


def _examples(fit: Fitted) -> Tag | None:
    options = [
        tags.option(name, data_settings=json.dumps(settings))
        for name, settings in example_settings(fit).items()
    ]
    if not options:
        return None
    own = tags.option("Your own patient", data_settings="{}")
    select = tags.select(*options, own, id="example")
    return tags.div(tags.label("Start from", for_="example"), select, class_="field choice")


def patient_ui(fit: Fitted, controls: Controls) -> TagList:
    weights = [key for key in controls if key.startswith("weight_")]
    keeping = [
        button("Keep this patient", "keep", data_most=str(MAX_KEPT)),
        button("Keep the examples", "keep-examples") if fit.study.patients else None,
        tags.ul(class_="kept", aria_label="Kept patients"),
    ]
    return TagList(
        tags.div(
            slot("described", style="print-only"), slot("answer", style="answer"), class_="top"
        ),
        sidebar(
            "The patient",
            _examples(fit),
            fields(controls, *map(covariate_key, fit.study.covariates)),
            folded(
                "Arms, model and interval",
                fields(controls, "treated", "control", "model", "control_risk", "interval"),
            ),
        ),
        tags.div(
            grid(slot("icons", style="printed"), slot("context", style="printed")),
            slot("outcomes", style="printed"),
            slot("net", fields(controls, *weights)),
            chapter("How sure is that?"),
            grid(
                slot("risks", tail_fields(controls, "risk")),
                *(slot(measure, tail_fields(controls, measure)) for measure in SCALES),
            ),
            slot("estimates", style="printed"),
            slot("question", fields(controls, "question")),
            slot("what_if", fields(controls, "what_if")),
            slot("kept", keeping),
            class_="rest",
        ),
    )
