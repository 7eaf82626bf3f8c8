"""A curve's effective doses, peak and spread between trials, in words."""

import numpy as np

from ...arrays import Floats
from ...effects.dose.drugs import NamedDrug, as_studied, drugs_asked
from ...effects.dose.landmarks import SHARES, Landmarks, between_trial_sd, landmarks
from ...effects.dose.measures import ModelEffect
from ...effects.dose.response import dose_response
from ...effects.estimates import estimate
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_text


def _dose(draws: Floats, interval: float) -> str:
    return words.with_interval(estimate(draws, interval), lambda x: words.significant(x, 2))


def effective_doses(found: Landmarks, lowest: float, interval: float) -> str:
    """Where the curve reaches each share of its largest effect, and how much of that is a guess."""
    if not found.has_shape:
        return "With fewer than two doses studied, the trials cannot show the curve's shape."
    if not found.effective:
        return (
            "The direction of the effect is unclear, so no dose can be said to give a share of it."
        )
    half, most = (_dose(found.effective[name], interval) for name in SHARES)
    text = f"The curve reaches 50% of its largest effect at dose {half}, and 95% at {most}."
    edge = f"below the lowest studied dose, {dose_text(lowest)}"
    estimates = [estimate(draws, interval) for draws in found.effective.values()]
    if below := sum(each.median < lowest for each in estimates):
        which = "The first lies" if below == 1 else "Both lie"
        return f"{text} {which} {edge}: extrapolated, not measured."
    if estimates[0].lower < lowest:
        return f"{text} What lies {edge}, is extrapolated."
    return text


def peak(found: Landmarks, interval: float) -> str:
    """A peak is named only where the curve probably falls after it."""
    if not found.effective:
        return "No peak can be named, since the direction of the effect is unclear."
    if found.falls is None:
        return "No peak is seen: the estimated effect is largest where the data ends."
    chance = words.chance(found.falls)
    if found.peak is None:
        return f"There is no clear peak: the chance that the effect has fallen where the data ends is {chance}."
    return (
        f"The effect peaks at dose {_dose(found.peak, interval)}: the chance that it is smaller "
        f"where the data ends is {chance}."
    )


def spread(fit: StoredFit, curve: str, interval: float) -> list[str]:
    """A sentence on τ; none where the trials share one curve."""
    response, drug = dose_response(fit), as_studied(fit, curve)
    if (tau := between_trial_sd(fit, curve)) is None:
        return []
    dose = amount(drug.own(response.summary.exposures[curve].most_studied), drug.unit)
    where = f" of {drug.label} at {dose}" if response.draws.has_trial_curves else ""
    effect, found = ModelEffect.of(fit.endpoint()), estimate(tau, interval)
    shown = (
        words.with_interval(found, lambda x: words.fixed(x, 2))
        if effect.is_ratio
        else words.told(effect.measure, found)
    )
    name = effect.additive_name
    return [f"Between trials, the {name}{where} has a standard deviation (τ) of {shown}."]


def curve_notes(fit: StoredFit, name: str | None, interval: float) -> list[str]:
    """The landmarks of one drug's curve or of all, for the whole sample."""
    response, drugs, notes = dose_response(fit), drugs_asked(fit, name), []
    for drug in drugs:
        found, lowest = landmarks(response, drug), drug.own(response.studied_range(drug.curve)[0])
        said = [effective_doses(found, lowest, interval)]
        said += [peak(found, interval)] if found.effective else []
        notes.append(f"For {drug.label}, in {drug.unit}: {' '.join(said)}")
    notes += dict.fromkeys(x for drug in drugs for x in spread(fit, drug.curve, interval))
    if name is None and fit.study.dose and fit.study.dose.equivalents:
        notes.append("These doses are equivalents. Name a drug to ask in its own doses.")
    return notes


@remembered
def _described(fit: StoredFit, settings: Settings, drug: NamedDrug) -> tuple[Landmarks, list[str]]:
    choice = DoseChoice(fit, settings)
    found, interval = landmarks(choice.response, drug, choice.subgroup), choice.interval
    text = [effective_doses(found, choice.studied_range(drug, choice.subgroup)[0], interval)]
    text += [peak(found, interval)] if found.effective else []
    return found, [*text, *spread(fit, drug.curve, interval)]


def landmark_panel(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    drug, dose = choice.drug, choice.dose
    found, text = _described(fit, settings, drug)
    if found.effective:
        half, most = (words.chance(float(np.mean(found.effective[x] <= dose))) for x in SHARES)
        text = [
            *text,
            f"By {amount(dose, drug.unit)}, the chance that the curve has reached 50% of its "
            f"largest effect is {half}; that it has reached 95%, {most}.",
        ]
    doses = " to ".join(map(dose_text, np.unique(choice.studied_range(drug, choice.subgroup))))
    return {
        "landmarks": Panel(
            f"The shape of the curve for {drug.label}",
            warnings=choice.beyond(drug, dose),
            text=text,
            notes=[
                f"The effect is the average trial's {choice.effect.additive_name} for {choice.sample}, "
                f"and its largest is sought within the data ({doses} {drug.unit}). Medians and "
                f"{words.interval_name(choice.interval)}s."
            ],
        )
    }
