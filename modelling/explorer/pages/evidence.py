"""The Evidence page's layout."""

from htmltools import TagList, tags

from ...model.stored_fit import StoredFit
from ...views.controls import Controls
from ..widgets import drawer, fields, grid, slot, toolbar


def priors_ui(controls: Controls, title: str = "") -> TagList:
    sliders = fields(controls, "intercept_centre", "intercept_scale", "effect_scale")
    return TagList(
        tags.div(
            tags.h2(title) if title else None,
            tags.p(
                "These sliders show what other priors would expect. They do not change the fit."
            ),
            tags.div(sliders, class_="inline"),
            class_="panel",
        ),
        grid(slot("prior_risks"), slot("prior_difference")),
    )


def evidence_ui(_: StoredFit, controls: Controls) -> TagList:
    return TagList(
        tags.div(
            slot("verdict", toolbar(), style="answer"),
            tags.div(
                drawer(
                    "The data",
                    "Who was in each arm, and what happened to them",
                    grid(slot("table_one"), slot("by_arm", style="short")),
                    grid(
                        slot("by_covariate", fields(controls, "covariate")),
                        slot("effect_by_arm", style="short"),
                    ),
                ),
                drawer(
                    "The models",
                    "Which predicts best, and how well it matches the data",
                    slot("ladder"),
                    slot("modification"),
                    grid(slot("departure"), slot("family_checks", style="short")),
                    grid(slot("ridgeline"), slot("calibration", style="short")),
                    grid(
                        tags.div(
                            slot("check_overall"), slot("check_drug"), class_="stack", hidden=True
                        ),
                        slot("check_trial"),
                    ),
                ),
                drawer(
                    "The priors",
                    "What was assumed before the data, and how much it matters",
                    slot("prior_check"),
                    priors_ui(controls),
                    slot("sensitivity"),
                ),
                drawer(
                    "The sampler",
                    "R-hat, effective draws and each parameter's chains",
                    slot("diagnostics"),
                    grid(slot("trace", fields(controls, "parameter")), slot("ranks")),
                    slot("convergence"),
                ),
                drawer(
                    "The methods",
                    "A paragraph for a paper, and what reproduces the fit",
                    slot("methods"),
                    slot("assumptions"),
                ),
                class_="rest",
            ),
            class_="whole",
        )
    )
