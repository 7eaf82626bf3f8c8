"""The Trials page of a dose-response study."""

from dataclasses import replace

from ...model.stored_fit import StoredFit
from .. import words
from ..asked import asked_part
from ..controls import Controls, Settings
from ..dose import controls as dose_controls
from ..dose.answer import question
from ..dose.choice import DoseChoice, taking
from ..dose.trials import mean_and_new_here, trial_curves, trial_forest
from ..page import Page
from ..panels import Panels
from .effect import Effect
from .spread import spread_panel

_ANSWERED = ("drug", "dose", "subgroup", "interval")
_CONTROLS = (*_ANSWERED, "up_to")


def _controls(fit: StoredFit) -> Controls:
    return {key: x for key, x in dose_controls.controls(fit).items() if key in _CONTROLS}


def _answer(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    drug, dose = choice.drug, choice.dose
    mean, new = (each[0] for each in mean_and_new_here(choice))
    tau = choice.response.draws.between_trial_sd(drug.curve, drug.equivalent(dose))
    effect = Effect.asked(fit, settings)
    panel = spread_panel(effect, taking(drug, dose), choice.control, mean, new, tau)
    if not dose:
        panel = replace(panel, text=["At dose 0 there is no effect, in any trial."], facts=())
    notes = list(panel.notes)
    if left_out := fit.record.unconnected:
        notes.append(
            f"There is no estimate for {words.listed(left_out)}: no chain of trials leads from "
            f"there to {choice.control}."
        )
    warnings = question(fit, {key: settings[key] for key in _ANSWERED}).warnings
    return {"answer": replace(panel, warnings=warnings, notes=notes)}


DOSE_TRIALS = Page(
    "trials",
    "Trials",
    _controls,
    (asked_part(question), _answer, trial_curves, trial_forest),
    question,
)
