"""A dose-response fit's answers: effects at given doses, rankings and targets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import prod
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats
from ...errors import EffectLensError, unknown
from ...model.posterior import Stored
from ...model.stored_fit import StoredFit
from ...model.summaries import DoseSummary, Exposure
from ..estimates import STATISTICS, check_interval, summarise
from .curves import CurveDraws, patient_in
from .drugs import drugs_asked
from .measures import ModelEffect, dose_difference

MAX_DOSES = 1000

_RANKING_DOSES = 40
_BEYOND_POWER = 0.01
"""Beyond the data the mesh is about even in the logarithm, which this power stands in for."""
_ROUNDING = 1e-8
"""Doses this close, relatively, are the same: equivalents leave such differences."""
_prepared: WeakKeyDictionary[StoredFit, DoseResponse] = WeakKeyDictionary()


@dataclass(frozen=True)
class Ranking:
    """Each drug's chance of the smallest and of the largest effect: drugs by doses."""

    drugs: list[str]
    low: float
    high: float
    """The range that was ranked over, in which every drug has data."""
    doses: Floats
    smallest: Floats
    largest: Floats


@dataclass(frozen=True, eq=False)
class DoseResponse:
    draws: CurveDraws
    summary: DoseSummary
    stored: Stored
    has_common_scale: bool
    """Whether drugs may be compared dose for dose."""

    @property
    def drugs(self) -> list[str]:
        return list(self.summary.exposures)

    def largest_dose(self, drug: str) -> float:
        return self.draws.curve(drug).largest

    def studied_range(self, drug: str, subgroup: int = 0) -> tuple[float, float]:
        """The lowest and the largest dose that the subgroup took; both 0 if it took none."""
        exposure = self.summary.exposures[drug]
        largest = min(exposure.largest_by_subgroup[subgroup], self.largest_dose(drug))
        return min(exposure.smallest_by_subgroup[subgroup], largest), largest

    def common_range(
        self, subgroup: int = 0, drugs: Sequence[str] = ()
    ) -> tuple[float, float] | None:
        """The doses within the data of these drugs or of all; None if they share none, or no scale."""
        ranges = (self.studied_range(drug, subgroup) for drug in drugs or self.drugs)
        lows, highs = zip(*ranges, strict=True)
        low, high = max(lows), min(highs)
        if self.has_common_scale and high > 0 and low <= high * (1 + _ROUNDING):
            return min(low, high), high
        return None

    def has_data(self, drug: str, doses: Floats | float, subgroup: int = 0) -> NDArray[np.bool_]:
        """Whether each dose is 0, or within the range that the subgroup took."""
        lowest, largest = self.studied_range(drug, subgroup)
        within = (doses >= lowest * (1 - _ROUNDING)) & (doses <= largest * (1 + _ROUNDING))
        return np.asarray(within | (doses == 0))

    def is_extrapolated(self, drug: str, dose: float, subgroup: int = 0) -> bool:
        """Effects are against dose 0, so they need data there too."""
        return not (self.has_data(drug, dose, subgroup) and self.summary.has_untreated)

    def subgroup(self, label: str) -> int:
        labels = [subgroup.label for subgroup in self.summary.subgroups]
        if label not in labels:
            raise EffectLensError(unknown("subgroup", label, labels))
        return labels.index(label)

    def check_doses(self, doses: Floats, factor: float = 1.0) -> None:
        """Refuse what cannot be answered. `factor` puts these doses on the equivalent scale."""
        limit = min(exposure.mesh[-1] for exposure in self.summary.exposures.values()) / factor
        if not 0 < len(doses) <= MAX_DOSES:
            raise EffectLensError(f"Give from 1 to {MAX_DOSES:,} doses.")
        if len(refused := doses[~((doses >= 0) & (doses <= limit))]):
            raise EffectLensError(
                f"A dose must lie from 0 to {limit:g}, far beyond the data, not {refused[0]:g}."
            )

    def difference(
        self, drug: str, doses: Floats, subgroup: int = 0, at: float | None = None
    ) -> Floats:
        """Averaged over the sample, each patient in their own trial: doses by draws.

        `at` is an `Endpoint`'s, and by default the study's own.
        """
        curve = self.draws.curve(drug)
        weights = _interpolation_weights(
            self.summary.exposures[drug], doses, curve.largest, curve.power
        )
        stored, used = self.stored[self.drugs.index(drug), subgroup], weights.any(axis=0)
        shares = self._at_weights(self.draws.posterior.model.family.at if at is None else at)
        first, *other = ((x * weights[:, used]) @ stored[n, used] for n, x in shares.items())
        return np.asarray(sum(other, first))

    @cached_property
    def _stored_levels(self) -> Floats:
        return self.draws.typical_levels(np.array(self.summary.ats))

    def _at_weights(self, at: float) -> dict[int, float]:
        """How much of each stored time or level goes into this one, by position.

        Between times, a difference is all but linear in the risk or rate with no drug, however
        unevenly that grows. Both are 0 at the start.
        """
        ats = self.summary.ats
        if at in ats:
            return {ats.index(at): 1.0}
        after = min(int(np.searchsorted(ats, at)), len(ats) - 1)
        low, high = np.append(0, self._stored_levels)[after : after + 2]
        (level,) = self.draws.typical_levels(np.array([at]))
        share = float((level - low) / (high - low)) if high > low else 1.0
        return {after: share} | ({after - 1: 1 - share} if after else {})

    def contrast(self, drug: str, doses: Floats, subgroup: int = 0) -> Floats:
        """The mean curve on a grid that will be asked for again: doses by draws."""
        return self.draws.plotted_contrast(
            drug, tuple(doses.tolist()), self.summary.subgroups[subgroup]
        )

    def effect(self, drug: str, doses: Floats, subgroup: int = 0) -> Floats:
        """The mean curve as the model's own effect, such as an odds ratio."""
        patient = patient_in(self.summary.subgroups[subgroup])
        return self.draws.posterior.model.family.effect(self.draws.contrast(drug, doses, patient))

    def ranking(
        self, low: float, high: float, subgroup: int = 0, at: float | None = None
    ) -> Ranking:
        """Over the part of a range that every drug covers or, with no such part, all they cover.

        Doses are the midpoints of equal steps, which leaves out dose 0, where all drugs tie.
        """
        self.check_doses(np.array([low, high]))
        if (common := self.common_range(subgroup)) is None:
            raise EffectLensError("These drugs share no range of doses on a common scale.")
        low, high = max(low, common[0]), min(high, common[1])
        if low > high * (1 + _ROUNDING) or not high:
            low, high = common
        steps = _RANKING_DOSES if low < high else 1
        doses = low + (high - low) * (np.arange(steps) + 0.5) / steps
        effects = np.array([self.difference(drug, doses, subgroup, at) for drug in self.drugs])
        return Ranking(self.drugs, low, high, doses, *chances_of_extremes(effects))


def chances_of_extremes(effects: Floats) -> tuple[Floats, Floats]:
    """Each drug's chance of the smallest effect, and of the largest. Drugs that tie share it.

    Drugs lie along the first axis, and draws along the last.
    """
    smallest, largest = (effects == extreme(effects, axis=0) for extreme in (np.min, np.max))
    return (smallest / smallest.sum(axis=0)).mean(-1), (largest / largest.sum(axis=0)).mean(-1)


def root_grid(end: float, count: int, *through: float, power: float = 0.5) -> Floats:
    """Doses from 0 to `end`, even in their root since curves bend most near 0, and any given."""
    even, given = (
        end * np.linspace(0, 1, count) ** (1 / min(power, 0.5)),
        np.array([x for x in through if x <= end]),
    )
    is_repeat = np.isclose(even[:, None], given, rtol=_ROUNDING, atol=0).any(axis=1)
    return np.union1d(even[~is_repeat], given)


def dose_response(fit: StoredFit) -> DoseResponse:
    summary = fit.summaries.dose
    if summary is None or fit.averaged is None or fit.study.dose is None:
        raise EffectLensError("This fit compares arms and has no doses: use `predict`.")
    if fit not in _prepared:
        dose, covariates = fit.study.dose, fit.summaries.covariates
        draws = CurveDraws(
            fit.posterior(), covariates, summary.trial_shares, dose.pool_across_trials
        )
        _prepared[fit] = DoseResponse(draws, summary, fit.averaged, dose.has_common_scale)
    return _prepared[fit]


def _interpolation_weights(
    exposure: Exposure, doses: Floats, largest: float, power: float
) -> Floats:
    """Cubic in dose**power through the four nearest mesh doses on the same side of `largest`."""
    mesh = np.array(exposure.mesh)
    weights = np.zeros((len(doses), len(mesh)))
    beyond = (2, 1.0) if exposure.is_linear_beyond else (4, _BEYOND_POWER)
    inside = int(np.searchsorted(mesh, largest, "right"))
    for row, dose in zip(weights, doses.tolist(), strict=True):
        start, end = (0, inside) if dose <= largest else (inside - 1, len(mesh))
        points, exponent = (4, power) if dose <= largest else beyond
        first = max(min(int(np.searchsorted(mesh, dose)) - points // 2, end - points), start)
        at, near = dose**exponent, [x**exponent for x in mesh[first : first + points].tolist()]
        for offset, node in enumerate(near):
            row[first + offset] = prod((at - x) / (node - x) for x in near if x != node)
    return weights


def lowest_dose_reaching(doses: Floats, probabilities: Floats, certainty: float) -> float | None:
    """The first dose at which a probability reaches `certainty`, between mesh points."""
    if not len(reached := np.flatnonzero(probabilities >= certainty)):
        return None
    around = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(certainty, probabilities[around], doses[around]))


def curve_rows(
    fit: StoredFit,
    doses: Sequence[float],
    drug: str | None,
    interval: float,
    at: float | str | None = None,
) -> list[dict[str, object]]:
    """The tidy rows of `effectlens curve`. Doses are a named drug's own, or else equivalents."""
    response, asked = dose_response(fit), np.array(doses, float)
    check_interval(interval)
    source = " (simulated data)" if fit.study.simulated else ""
    endpoint = fit.endpoint(at)
    difference, own = dose_difference(endpoint), ModelEffect.of(endpoint).measure
    measures: list[tuple[str, str, Callable[[str, Floats, int], Floats]]] = [
        (difference.key, f"sample average{source}", partial(response.difference, at=endpoint.at))
    ]
    if own.key != difference.key:
        measures.append((own.key, f"mean coefficients{source}", response.effect))
    labels = [subgroup.label for subgroup in response.summary.subgroups]
    rows: list[dict[str, object]] = []
    for each in drugs_asked(fit, drug):
        response.check_doses(asked, each.factor)
        equivalents = each.equivalent(asked)
        results = [
            (n, measure, estimand, summarise(effect(each.curve, equivalents, n), interval))
            for n in range(len(labels))
            for measure, estimand, effect in measures
        ]
        rows += [
            {"drug": each.name, "dose": dose, "subgroup": labels[subgroup], "measure": measure}
            | dict(zip(STATISTICS, values[position].tolist(), strict=True))
            | {
                "estimand": estimand,
                "extrapolated": response.is_extrapolated(each.curve, equivalent, subgroup),
                "equivalent_dose": float(f"{equivalent:.12g}"),
            }
            for position, (dose, equivalent) in enumerate(
                zip(asked.tolist(), equivalents.tolist(), strict=True)
            )
            for subgroup, measure, estimand, values in results
        ]
    return rows
