"""What sums up a dose curve: where it reaches half and most of its effect, its peak, and τ."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...model.stored_fit import StoredFit
from ..estimates import STATISTICS, check_interval, summarise
from .drugs import NamedDrug, drugs_asked
from .measures import ModelEffect
from .response import DoseResponse, dose_response, root_grid

SHARES = {"ED50": 0.5, "ED95": 0.95}
"""Each effective dose's share of the largest contrast, such as a log odds ratio."""

_DOSES = 81
_CLEAR_DIRECTION = 0.975
_PROBABLE_FALL = 0.9


@dataclass(frozen=True)
class Landmarks:
    """Of one curve of the contrast. Arrays hold draws."""

    effective: dict[str, Floats]
    """The first dose to reach each of `SHARES`. Empty where the effect's direction is unclear."""
    peak: Floats | None = None
    """The dose with the largest effect, only where the curve probably falls after it."""
    falls: float | None = None
    """The probability of that fall; None where the mean curve is largest at the last dose."""
    has_shape: bool = True
    """False where fewer than two doses were studied."""


def landmarks_of(doses: Floats, effects: Floats, lowest: float) -> Landmarks:
    """From effects (doses by draws) that start at dose 0 and end where the data does.

    The largest effect is sought from the `lowest` studied dose upwards, in each draw.
    """
    studied = doses >= lowest
    overall = effects[studied].mean(axis=0)
    direction = np.sign(np.median(overall))
    if np.mean(direction * overall > 0) < _CLEAR_DIRECTION:
        return Landmarks({})
    rising = direction * effects
    within = rising[studied]
    largest = within.max(axis=0)
    shares = rising[:, largest > 0] / largest[largest > 0]
    effective = {name: _first_reaching(doses, shares, share) for name, share in SHARES.items()}
    top = within.mean(axis=1).argmax()
    if top == len(within) - 1:
        return Landmarks(effective)
    falls = float(np.mean(within[top] > within[-1]))
    peak = doses[studied][within.argmax(axis=0)] if falls >= _PROBABLE_FALL else None
    return Landmarks(effective, peak, falls)


def _first_reaching(doses: Floats, curves: Floats, level: float) -> Floats:
    """Where each curve, which starts below `level`, first crosses it."""
    after, draws = (curves >= level).argmax(axis=0), np.arange(curves.shape[1])
    low, high = curves[after - 1, draws], curves[after, draws]
    return np.asarray(doses[after - 1] + np.diff(doses)[after - 1] * (level - low) / (high - low))


def landmarks(response: DoseResponse, drug: NamedDrug, subgroup: int = 0) -> Landmarks:
    """Of the mean curve, within the doses that the subgroup took, in the drug's own units."""
    lowest, largest = response.studied_range(drug.curve, subgroup)
    if lowest == largest:
        return Landmarks({}, has_shape=False)
    doses = root_grid(largest, _DOSES, lowest, power=response.draws.curve(drug.curve).power)
    effects = response.contrast(drug.curve, doses, subgroup)
    return landmarks_of(drug.own(doses), effects, drug.own(lowest))


def between_trial_sd(fit: StoredFit, drug: str) -> Floats | None:
    """Draws of τ, for a log ratio or in the outcome's units.

    Where trials have whole curves it changes with dose: take the most studied.
    """
    response = dose_response(fit)
    tau = response.draws.between_trial_sd(drug, response.summary.exposures[drug].most_studied)
    return None if tau is None else ModelEffect.of(fit.endpoint()).additive(tau)


def landmark_rows(fit: StoredFit, drug: str | None, interval: float) -> list[dict[str, object]]:
    """The tidy rows of `Fit.landmarks`."""
    response = dose_response(fit)
    check_interval(interval)

    def row(
        drug: NamedDrug, subgroup: int, measure: str, draws: Floats | None
    ) -> dict[str, object]:
        values = [np.nan] * len(STATISTICS) if draws is None else summarise(draws, interval)
        found = dict(zip(STATISTICS, map(float, values), strict=True))
        is_dose = draws is not None and measure != "tau"
        equivalent = drug.equivalent(found["median"]) if is_dose else np.nan
        return {
            "drug": drug.name,
            "subgroup": response.summary.subgroups[subgroup].label,
            "measure": measure,
            **found,
            "extrapolated": is_dose and response.is_extrapolated(drug.curve, equivalent, subgroup),
            "equivalent_dose": equivalent,
        }

    rows = []
    for each in drugs_asked(fit, drug):
        for subgroup in range(len(response.summary.subgroups)):
            found = landmarks(response, each, subgroup)
            rows += [row(each, subgroup, name, found.effective.get(name)) for name in SHARES]
            if found.peak is not None:
                rows.append(row(each, subgroup, "peak", found.peak))
        if (tau := between_trial_sd(fit, each.curve)) is not None:
            rows.append(row(each, 0, "tau", tau))
    return rows
