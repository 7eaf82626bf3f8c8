"""The Dose-response page's controls, and what they have chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..defaults import DOSE_INTERVAL
from ..effects.curves import patient_in
from ..effects.dose_response import DoseResponse, dose_response, drug_label, root_grid
from ..figures.curves import Mask
from ..figures.distributions import Series
from ..figures.theme import axis, round_range, series_colour, series_dash
from ..model.fitted import Fitted
from ..study.trial import Floats
from . import words
from .controls import (
    Choice,
    Control,
    Controls,
    Number,
    Settings,
    Text,
    choice_of,
    interval_control,
    round_step,
    tail_controls,
)
from .covariates import coded, covariate_controls, covariate_key

RISK_DIFFERENCE = "Risk difference (points)"

_PLOTTED_DOSES = 41
_TABLED_DOSES = 6


def free_covariates(fit: Fitted) -> list[str]:
    """Those with controls of their own; the subgroup sets the moderators."""
    assert fit.study.dose
    return [name for name in fit.study.covariates if name not in fit.study.dose.moderators]


def picked_key(drug: str) -> str:
    """The control for the dose at which a drug is compared with others."""
    return f"dose_{drug}"


def has_own_scales(response: DoseResponse) -> bool:
    """Whether there are several drugs, whose doses do not compare."""
    return len(response.drugs) > 1 and not response.has_common_scale


def _picked_doses(fit: Fitted) -> Controls:
    """A dose for each drug, where in some subgroup they have no common range to be ranked over."""
    response, found = dose_response(fit), dict[str, Control]()
    subgroups = range(len(response.summary.subgroups))
    if len(response.drugs) < 2 or all(map(response.common_range, subgroups)):
        return found
    for drug, exposure in response.summary.exposures.items():
        largest = response.largest_dose(drug)
        found[picked_key(drug)] = Number(
            f"Dose of {drug_label(fit, drug)}",
            exposure.most_studied,
            0,
            exposure.mesh[-1],
            round_step(largest, 150),
            slider=(0, largest),
        )
    return found


def controls(fit: Fitted) -> Controls:
    response = dose_response(fit)
    exposures = response.summary.exposures
    largest = [response.largest_dose(drug) for drug in response.drugs]
    step = round_step(max(largest), 150)
    top = float(f"{np.ceil(max(largest) / step) * step:.10g}")
    common = max(exposure.percentiles[14] for exposure in exposures.values())
    most_taken = max(exposures, key=lambda drug: sum(b.patients for b in exposures[drug].bins))
    middle, own_scales = exposures[most_taken].most_studied, has_own_scales(response)
    fixed = [x for x in exposures[most_taken].studied if not x.is_band]
    tabled = sorted(x.dose for x in sorted(fixed, key=lambda x: -x.patients)[:_TABLED_DOSES]) or [
        x for x in (middle / 2, middle, 2 * middle) if response.has_data(most_taken, x)
    ]
    rank_from, rank_to = response.common_range() or (0, top)

    def dose(label: str, default: float, low: float = 0) -> Number:
        return Number(label, min(default, top), low, top, step)

    drugs = {drug: drug_label(fit, drug) for drug in response.drugs}
    subgroups = [subgroup.label for subgroup in response.summary.subgroups]
    patient = covariate_controls(fit, {})
    rises = bool(response.risk_difference(most_taken, np.array([middle])).mean() > 0)
    threshold = Number(
        "Risk difference", 5 if rises else -5, -100, 100, 0.5, "points", slider=(-40, 40)
    )
    return {
        "drug": Choice("Drug", most_taken, drugs),
        "dose": Number("Dose", None, 0, top, step, blank="most studied")
        if own_scales
        else dose("Dose", middle),
        "subgroup": choice_of("Subgroup", subgroups),
        "up_to": dose(
            "Plot doses up to",
            top if own_scales or fixed or common > 0.4 * top else round_range(0, common or top)[1],
            step,
        ),
        **{covariate_key(name): patient[covariate_key(name)] for name in free_covariates(fit)},
        "interval": interval_control(DOSE_INTERVAL),
        **tail_controls("effect", threshold, rises),
        "certainty": Number("Certainty", 90, 50, 99, 1, "%"),
        "doses": Text("Doses", "" if own_scales else " ".join(f"{x:g}" for x in tabled)),
        "rank_from": dose("From dose", rank_from),
        "rank_to": dose("To dose", rank_to),
        **_picked_doses(fit),
        "scale": Choice("Scale", "risk", {"risk": "Risk", "log_odds": "Log-odds"}),
        "other_drug": Choice(
            "Against drug", next((d for d in drugs if d != most_taken), most_taken), drugs
        ),
        "first_subgroup": choice_of("This subgroup", subgroups, min(2, len(subgroups) - 1)),
        "second_subgroup": choice_of("Against subgroup", subgroups, min(1, len(subgroups) - 1)),
    }


@dataclass(frozen=True)
class DoseChoice:
    fit: Fitted
    settings: Settings
    _baselines: dict[int, Floats] = field(default_factory=dict)

    @cached_property
    def response(self) -> DoseResponse:
        return dose_response(self.fit)

    @property
    def drug(self) -> str:
        return str(self.settings["drug"])

    @property
    def dose(self) -> float:
        """As set or, where the box is empty, the drug's most studied."""
        dose = self.settings["dose"]
        return self.response.summary.exposures[self.drug].most_studied if dose is None else dose

    def picked_dose(self, drug: str) -> float:
        return float(self.settings[picked_key(drug)])

    @property
    def interval(self) -> float:
        return float(self.settings["interval"] / 100)

    @property
    def subgroup(self) -> int:
        return self.response.subgroup(self.settings["subgroup"])

    @property
    def unit(self) -> str:
        assert self.fit.study.dose
        return self.fit.study.dose.unit

    @property
    def sample(self) -> str:
        """Whom an average is over."""
        patients = f"{'simulated ' * self.fit.study.simulated}patients"
        return (
            f"the {patients} in subgroup “{self.settings['subgroup']}”"
            if self.subgroup
            else f"all the {patients}"
        )

    @property
    def sides(self) -> str:
        ends = "the drug", "no drug"
        return words.sides(*(ends if self.fit.study.outcome.harmful else reversed(ends)))

    def amount(self, dose: float) -> str:
        """With its unit; what follows a comma in the unit goes in brackets."""
        unit, _, detail = self.unit.partition(", ")
        return f"{words.plain(dose)} {unit}" + f" ({detail})" * bool(detail)

    def label(self, drug: str) -> str:
        return drug_label(self.fit, drug)

    def moderators(self) -> dict[str, float]:
        return patient_in(self.response.summary.subgroups[self.subgroup])

    def baseline(self, subgroup: int) -> Floats:
        """The typical patient's log-odds with no drug, by draw."""
        if subgroup not in self._baselines:
            patient = coded(self.fit, self.settings, free_covariates(self.fit))
            patient |= patient_in(self.response.summary.subgroups[subgroup])
            self._baselines[subgroup] = self.response.draws.baseline(patient)
        return self._baselines[subgroup]

    def grid(
        self, *drugs: str, count: int = _PLOTTED_DOSES, subgroups: Sequence[int] = ()
    ) -> Floats:
        """Doses to plot, up to where any of these drugs' data ends.

        They include each dose at which, for these subgroups or the chosen one, extrapolation starts.
        """
        edges = (
            edge
            for drug in drugs
            for subgroup in subgroups or [self.subgroup]
            for edge in self.response.studied_range(drug, subgroup)
        )
        end = min(self.settings["up_to"], *map(self.response.largest_dose, drugs))
        power = min(self.response.draws.curve(drug).power for drug in drugs)
        return root_grid(end, count, *edges, power=power)

    def studied(self, drug: str, doses: Floats, subgroup: int | None = None) -> Mask:
        """Which of these doses' effects rest on data."""
        within = self.response.has_data(
            drug, doses, self.subgroup if subgroup is None else subgroup
        )
        return within & (doses > 0) & self.response.summary.has_untreated

    def dose_axis(self, drug: str | None = None) -> dict[str, object]:
        """An axis for all the drugs, or one that ends with a single drug's data."""
        end = min(self.settings["up_to"], self.response.largest_dose(drug) if drug else np.inf)
        return axis(f"Dose ({self.unit})", range=[-0.02 * end, 1.02 * end])

    def series(self, drug: str, draws: Floats, named: bool = True) -> Series:
        position = self.response.drugs.index(drug)
        return Series(
            draws, series_colour(position), self.label(drug) * named, series_dash(position)
        )

    def mark(self, drug: str, dose: float) -> str:
        """What follows a number that is extrapolated."""
        return " (extrapolated)" if self.beyond(drug, dose) else ""

    def beyond(self, drug: str, dose: float, subgroup: int | None = None) -> list[str]:
        """A warning, if the effect at this dose lies outside the data."""
        response, subgroup = self.response, self.subgroup if subgroup is None else subgroup
        if not response.is_extrapolated(drug, dose, subgroup):
            return []
        if response.has_data(drug, dose, subgroup):
            return ["Extrapolated: no one had dose 0, against which effects are measured."]
        lowest, largest = response.studied_range(drug, subgroup)
        among = f" in “{response.summary.subgroups[subgroup].label}”" if subgroup else ""
        if not largest:
            return [f"Extrapolated: no one{among} took {self.label(drug)}."]
        verb, edge = ("starts", lowest) if dose < lowest else ("ends", largest)
        return [
            f"Extrapolated: the data for {self.label(drug)}{among} {verb} at dose {words.plain(edge)}."
        ]
