"""A dose-response fit's answers: effects at given doses, rankings, targets and peaks."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..errors import EffectLensError, unknown
from ..model.dose_model import POOLED_CURVE
from ..model.fitted import Fitted
from ..model.posterior import Stored
from ..model.summaries import DoseSummary
from ..study.trial import Floats
from .contrasts import odds_of
from .curves import CurveDraws, patient_in
from .estimates import STATISTICS, check_interval, summarise

MAX_DOSES = 1000

_RANKING_DOSES = 40
_prepared: WeakKeyDictionary[Fitted, "DoseResponse"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Ranking:
    """Each drug's chance of the smallest and of the largest effect: drugs by doses.

    NaN beyond a drug's data, where it is not ranked.
    """

    drugs: list[str]
    doses: Floats
    smallest: Floats
    largest: Floats


@dataclass(frozen=True, eq=False)
class DoseResponse:
    draws: CurveDraws
    summary: DoseSummary
    stored: Stored

    @property
    def drugs(self) -> list[str]:
        return list(self.summary.exposures)

    def largest_dose(self, drug: str) -> float:
        return self.draws.curve(drug).largest

    def has_data(self, drug: str, doses: Floats | float, subgroup: int = 0) -> NDArray[np.bool_]:
        """Whether anyone in the subgroup took as much, allowing for the rounding of equivalents."""
        largest = min(
            self.summary.exposures[drug].largest_by_subgroup[subgroup], self.largest_dose(drug)
        )
        return np.asarray(doses <= largest * (1 + 1e-9))

    def is_extrapolated(self, drug: str, dose: float, subgroup: int = 0) -> bool:
        """Effects are against dose 0, so they need data there too."""
        return not (self.has_data(drug, dose, subgroup) and self.summary.has_untreated)

    def subgroup(self, label: str) -> int:
        labels = [subgroup.label for subgroup in self.summary.subgroups]
        if label not in labels:
            raise EffectLensError(unknown("subgroup", label, labels))
        return labels.index(label)

    def check_doses(self, doses: Floats) -> None:
        limit = min(exposure.mesh[-1] for exposure in self.summary.exposures.values())
        if not 0 < len(doses) <= MAX_DOSES:
            raise EffectLensError(f"Give from 1 to {MAX_DOSES:,} doses.")
        if len(refused := doses[~((doses >= 0) & (doses <= limit))]):
            raise EffectLensError(
                f"A dose must lie from 0 to {limit:g}, far beyond the data, not {refused[0]:g}."
            )

    def risk_difference(self, drug: str, doses: Floats, subgroup: int = 0) -> Floats:
        """Averaged over the sample, each patient in their own trial: doses by draws."""
        mesh = np.array(self.summary.exposures[drug].mesh)
        weights = _interpolation_weights(mesh, doses, self.largest_dose(drug))
        return np.asarray(weights @ self.stored[self.drugs.index(drug), subgroup])

    def odds_ratio(self, drug: str, doses: Floats, subgroup: int = 0) -> Floats:
        patient = patient_in(self.summary.subgroups[subgroup])
        return odds_of(self.draws.log_odds_ratio(drug, doses, patient))

    def ranking(self, low: float, high: float, subgroup: int = 0) -> Ranking:
        """At the midpoints of equal steps, which leaves out dose 0, where all drugs tie."""
        self.check_doses(np.array([low, high]))
        doses = low + (high - low) * (np.arange(_RANKING_DOSES) + 0.5) / _RANKING_DOSES
        has_data = np.array([self.has_data(drug, doses, subgroup) for drug in self.drugs])
        contested = (has_data.sum(axis=0) > 1) & (doses > 0)
        doses, has_data = doses[contested], has_data[:, contested]
        effects = np.array([self.risk_difference(drug, doses, subgroup) for drug in self.drugs])
        effects[~has_data] = np.nan
        smallest, largest = (
            np.where(has_data, (effects == extreme.reduce(effects)).mean(axis=2), np.nan)
            for extreme in (np.fmin, np.fmax)
        )
        return Ranking(self.drugs, doses, smallest, largest)


def dose_response(fit: Fitted) -> DoseResponse:
    summary = fit.summaries.dose
    if summary is None or fit.averaged is None:
        raise EffectLensError("This fit compares arms and has no doses: use `predict`.")
    if fit not in _prepared:
        draws = CurveDraws(fit.posterior(), fit.summaries.covariates, summary.trial_shares)
        _prepared[fit] = DoseResponse(draws, summary, fit.averaged)
    return _prepared[fit]


def _interpolation_weights(mesh: Floats, doses: Floats, largest: float) -> Floats:
    """Cubic through the four nearest mesh doses within the data; linear beyond it."""
    weights, inside = np.zeros((len(doses), len(mesh))), np.searchsorted(mesh, largest, "right")
    for row, dose in zip(weights, doses, strict=True):
        points, end = (4, inside) if dose <= largest else (2, len(mesh))
        first = max(min(int(np.searchsorted(mesh, dose)) - points // 2, int(end) - points), 0)
        near = mesh[first : first + points].tolist()
        for offset, node in enumerate(near):
            row[first + offset] = np.prod([(dose - x) / (node - x) for x in near if x != node])
    return weights


def lowest_dose_reaching(doses: Floats, probabilities: Floats, certainty: float) -> float | None:
    """The first dose at which a probability reaches `certainty`, between mesh points."""
    if not len(reached := np.flatnonzero(probabilities >= certainty)):
        return None
    around = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(certainty, probabilities[around], doses[around]))


def peak_doses(doses: Floats, effects: Floats) -> Floats:
    """For each draw, the dose at which the curve is furthest in its overall direction."""
    direction = np.sign(effects.sum()) or 1.0
    return np.asarray(doses[(direction * effects).argmax(axis=0)])


def curve_rows(
    fit: Fitted, doses: Sequence[float], drug: str | None, interval: float
) -> list[dict[str, object]]:
    """The tidy rows of `effectlens curve`."""
    response, asked = dose_response(fit), np.array(doses, float)
    check_interval(interval)
    response.check_doses(asked)
    drugs = response.drugs
    if drug is not None:
        curve_of = dict.fromkeys(fit.record.drugs, POOLED_CURVE) | {name: name for name in drugs}
        drugs = [curve for name, curve in curve_of.items() if name.casefold() == drug.casefold()]
        if not drugs:
            raise EffectLensError(unknown("drug", drug, curve_of))
    source = " (simulated data)" if fit.study.simulated else ""
    measures = (
        ("risk_difference", f"sample average{source}", response.risk_difference),
        ("OR", f"mean coefficients{source}", response.odds_ratio),
    )
    labels = [subgroup.label for subgroup in response.summary.subgroups]
    rows: list[dict[str, object]] = []
    for curve in drugs:
        results = [
            (n, measure, estimand, summarise(effect(curve, asked, n), interval))
            for n in range(len(labels))
            for measure, estimand, effect in measures
        ]
        rows += [
            {"drug": curve, "dose": dose, "subgroup": labels[subgroup], "measure": measure}
            | dict(zip(STATISTICS, values[position].tolist(), strict=True))
            | {
                "estimand": estimand,
                "extrapolated": response.is_extrapolated(curve, dose, subgroup),
            }
            for position, dose in enumerate(asked.tolist())
            for subgroup, measure, estimand, values in results
        ]
    return rows
