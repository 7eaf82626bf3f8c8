"""The Patient page's layout."""

import json

from htmltools import Tag, TagList, tags

from ...model.stored_fit import StoredFit
from ...views.controls import MAX_KEPT, Controls
from ...views.covariates import covariate_key, example_settings
from ..widgets import button, drawer, fields, folded, grid, sidebar, slot, tail_fields, toolbar


def _examples(fit: StoredFit, controls: Controls) -> Tag | None:
    if not fit.study.covariates:
        return None
    typical = {key: controls[key].default for key in map(covariate_key, fit.study.covariates)}
    examples = (
        tags.option(name, data_settings=json.dumps(settings), data_example=True)
        for name, settings in example_settings(fit).items()
    )
    select = tags.select(
        tags.option("A typical patient", data_settings=json.dumps(typical)),
        *examples,
        tags.option("Your own patient", data_settings="{}"),
        id="example",
    )
    return tags.div(tags.label("Start from", for_="example"), select, class_="field choice")


def _keeping(fit: StoredFit) -> list[Tag | None]:
    name = tags.input(id="kept-name", type="text", maxlength="40", placeholder="Such as Bed 4")
    return [
        tags.div(tags.label("Name", for_="kept-name"), name, class_="field text"),
        button("Keep this patient", "keep", data_most=str(MAX_KEPT)),
        button("Keep the examples", "keep-examples") if fit.study.patients else None,
        tags.p(class_="keeping", role="status"),
        tags.ul(class_="kept", aria_label="Kept patients"),
    ]


def patient_ui(fit: StoredFit, controls: Controls) -> TagList:
    weights = [key for key in controls if key.startswith("weight_")]
    level, effect, contrasts = (
        fit.family.words.level,
        fit.family.words.effect,
        fit.endpoint().measures.contrasts,
    )
    arms = "treated", "control"
    is_a_choice = len(fit.record.arms) > 3 or not fit.study.covariates
    arms_in_sight, arms_folded = (arms, ()) if is_a_choice else ((), arms)
    return TagList(
        tags.div(
            slot("asked", style="print-only"),
            slot("answer", toolbar(button("⇄ Swap arms", "swap")), style="answer"),
            class_="top",
        ),
        sidebar(
            "The patient",
            fields(controls, "at", "trial", *arms_in_sight),
            _examples(fit, controls),
            fields(controls, *map(covariate_key, fit.study.covariates)),
            folded(
                f"Your own {level}",
                tags.p(
                    f"If you know this patient's {level} better than the trial does, its {effect} is applied to yours.",
                    class_="note",
                ),
                fields(controls, "control_risk"),
            ),
            tags.p(class_="cleared", role="status"),
            folded(
                "Model and interval" if arms_in_sight else "Arms, model and interval",
                fields(controls, *arms_folded, "model", "interval"),
            ),
        ),
        tags.div(
            # The printout is one page, which has room for the icons or for this.
            slot("picture", style="" if fit.endpoint().is_event else "printed"),
            slot("all_arms") if is_a_choice else None,
            slot("outcomes", fields(controls, *weights), style="printed"),
            slot("context", style="printed"),
            drawer(
                "How sure is that?",
                "Every measure, with the chance of passing any threshold",
                grid(
                    slot("risks", tail_fields(controls, "risk")),
                    *(slot(x.key, tail_fields(controls, x.key)) for x in contrasts),
                    slot("departure"),
                ),
                None if is_a_choice else slot("all_arms"),
                slot("net"),
                slot("question", fields(controls, "question")),
                slot("estimates"),
            ),
            drawer(
                "Other patients",
                "Keep patients side by side, or vary one thing",
                slot("kept", _keeping(fit)),
                slot("what_if", fields(controls, "what_if")),
            ),
            class_="rest",
        ),
    )
