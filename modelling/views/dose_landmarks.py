"""A curve's effective doses, peak and spread between trials, in words."""

import numpy as np

from ..effects.dose_landmarks import SHARES, Landmarks, between_trial_sd, landmarks
from ..effects.dose_response import curves_named, dose_response, drug_label
from ..effects.estimates import estimate
from ..model.fitted import Fitted
from ..study.trial import Floats
from . import words
from .controls import Settings
from .dose_choice import DoseChoice
from .panels import Panel, Panels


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
    edge = f"below the lowest studied dose, {words.plain(lowest)}"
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


def spread(fit: Fitted, drug: str, interval: float) -> list[str]:
    """A sentence on τ; none where the trials share one curve."""
    response = dose_response(fit)
    if (tau := between_trial_sd(response, drug)) is None:
        return []
    dose = words.plain(response.summary.exposures[drug].most_studied)
    where = f" of {drug_label(fit, drug)} at dose {dose}" if response.draws.has_trial_curves else ""
    shown = words.with_interval(estimate(tau, interval), lambda x: words.fixed(x, 2))
    return [f"Between trials, the log odds ratio{where} has a standard deviation (τ) of {shown}."]


def curve_notes(fit: Fitted, drug: str | None, interval: float) -> list[str]:
    """The landmarks of one drug's curve or of all, for the whole sample."""
    response, curves, notes = dose_response(fit), curves_named(fit, drug), []
    for curve in curves:
        found, lowest = landmarks(response, curve), response.studied_range(curve)[0]
        said = [effective_doses(found, lowest, interval)]
        said += [peak(found, interval)] if found.effective else []
        notes.append(f"For {drug_label(fit, curve)}: {' '.join(said)}")
    return [*notes, *dict.fromkeys(x for curve in curves for x in spread(fit, curve, interval))]


def landmark_panel(fit: Fitted, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    found, interval = landmarks(choice.response, choice.drug, choice.subgroup), choice.interval
    lowest, largest = choice.response.studied_range(choice.drug, choice.subgroup)
    text = [effective_doses(found, lowest, interval), peak(found, interval)]
    doses = " to ".join(map(words.plain, np.unique([lowest, largest])))
    return {
        "landmarks": Panel(
            f"The shape of the curve for {choice.label(choice.drug)}",
            warnings=choice.beyond(choice.drug, 0),
            text=[*(text if found.effective else text[:1]), *spread(fit, choice.drug, interval)],
            notes=[
                f"The effect is the mean log odds ratio for {choice.sample}, and its largest is "
                f"sought within the data ({doses}). Medians and {words.interval_name(interval)}s."
            ],
        )
    }
