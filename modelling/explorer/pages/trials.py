"""The Trials page's layout."""

from htmltools import TagChild, TagList, tags

from ...model.stored_fit import StoredFit
from ...views.controls import Controls
from ...views.trials.network import has_many_arms
from ..widgets import chapter, drawer, fields, grid, slot, toolbar
from .dose import dose_fields


def _with_doses(fit: StoredFit, controls: Controls) -> tuple[TagChild, TagChild]:
    dose, up_to = dose_fields(fit, controls)
    asked = [*fields(controls, "drug"), dose, *fields(controls, "subgroup", "interval"), up_to]
    return asked, grid(slot("trials", style="short printed"), slot("forest", style="printed"))


def _with_arms(fit: StoredFit, controls: Controls) -> tuple[TagChild, TagChild]:
    asked = fields(controls, "treated", "control", "interval")
    by_trial = grid(slot("forest", style="short printed"), slot("by_trial", style="short"))
    if not has_many_arms(fit):
        return asked, by_trial
    return asked, [
        by_trial,
        chapter(f"All the arms, from every {fit.study.group_word}"),
        grid(slot("network", style="printed"), slot("comparisons")),
        grid(slot("ranking", style="printed"), slot("ranks", style="printed")),
        slot("league"),
        grid(slot("consistency", style="printed"), slot("splits", style="short")),
        drawer("The chance of each rank", "In numbers", slot("rank_chances")),
    ]


def trials_ui(fit: StoredFit, controls: Controls) -> TagList:
    asked, panels = (_with_doses if fit.study.dose else _with_arms)(fit, controls)
    return TagList(
        tags.div(
            slot("asked", style="print-only"),
            slot("answer", toolbar(), style="answer"),
            tags.div(tags.div(asked, class_="inline asking"), panels, class_="rest"),
            class_="whole",
        )
    )
