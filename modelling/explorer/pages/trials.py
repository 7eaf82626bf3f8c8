"""The Trials page's layout."""

from htmltools import TagChild, TagList, tags

from ...model.stored_fit import StoredFit
from ...views.controls import Controls
from ...views.trials.network import has_many_arms, is_network
from ..widgets import chapter, drawer, fields, grid, slot, toolbar
from .dose import _dose_fields


def _with_doses(fit: StoredFit, controls: Controls) -> tuple[TagChild, TagChild]:
    dose, up_to = _dose_fields(fit, controls)
    asked = [fields(controls, "drug"), dose, fields(controls, "subgroup", "interval"), up_to]
    return asked, grid(slot("trials", style="short printed"), slot("forest", style="printed"))


def _with_arms(fit: StoredFit, controls: Controls) -> tuple[TagChild, TagChild]:
    word, forest = fit.study.group_word, slot("forest", style="printed")
    panels: list[TagChild] = [
        grid(forest, slot("network", style="short printed")) if is_network(fit) else forest,
        drawer(f"Every {word}", "The observed and modelled effects, in numbers", slot("by_trial")),
    ]
    if has_many_arms(fit):
        panels += [
            chapter("All the arms"),
            grid(slot("ranking", style="printed"), slot("ranks", style="printed")),
            slot("league"),
            slot("consistency", style="printed"),
            drawer(
                "The numbers behind it",
                "Ranks, and direct and indirect evidence" if is_network(fit) else "Ranks",
                *map(slot, ("splits", "rank_chances", "comparisons")),
            ),
        ]
    return fields(controls, "treated", "control", "interval"), panels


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
