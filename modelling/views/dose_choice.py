"""The Dose-response page's controls, and what they have chosen."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..defaults import DOSE_INTERVAL
from ..effects.curves import patient_in
from ..effects.dose_response import DoseResponse, dose_response
from ..figures.distributions import Series
from ..figures.theme import axis, round_range, series_colour, series_dash
from ..model.dose_model import POOLED_CURVE
from ..model.fitted import Fitted
from ..study.trial import Floats
from . import words
from .controls import (
    Choice,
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


def free_covariates(fit: Fitted) -> list[str]:
    """Those with controls of their own; the subgroup sets the moderators."""
    assert fit.study.dose
    return [name for name in fit.study.covariates if name not in fit.study.dose.moderators]


def drug_label(fit: Fitted, drug: str) -> str:
    if drug == POOLED_CURVE and len(fit.record.drugs) > 1:
        return "the pooled drugs"
    return (
        "the drug" if fit.study.treatment is None and drug == "drug" else fit.study.arm_label(drug)
    )


def controls(fit: Fitted) -> Controls:
    response = dose_response(fit)
    exposures = response.summary.exposures
    largest = [response.largest_dose(drug) for drug in response.drugs]
    step = round_step(max(largest), 150)
    top = float(f"{np.ceil(max(largest) / step) * step:.10g}")
    common = max(exposure.percentiles[14] for exposure in exposures.values())
    most_taken = max(exposures, key=lambda drug: sum(b.patients for b in exposures[drug].bins))
    middle = min(float(f"{exposures[most_taken].percentiles[9]:.1g}"), top)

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
        "dose": dose("Dose", middle),
        "subgroup": choice_of("Subgroup", subgroups),
        "up_to": dose(
            "Plot doses up to",
            top if common > 0.4 * top else round_range(0, common or top)[1],
            step,
        ),
        **{covariate_key(name): patient[covariate_key(name)] for name in free_covariates(fit)},
        "interval": interval_control(DOSE_INTERVAL),
        **tail_controls("effect", threshold, rises),
        "certainty": Number("Certainty", 90, 50, 99, 1, "%"),
        "doses": Text("Doses", f"{middle / 2:g} {middle:g}"),
        "rank_from": dose("From dose", 0),
        "rank_to": dose("To dose", middle),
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

    def grid(self, *drugs: str, count: int = _PLOTTED_DOSES) -> Floats:
        """Doses to plot: they stop where any of these drugs' data ends."""
        return np.linspace(
            0, min(self.settings["up_to"], *map(self.response.largest_dose, drugs)), count
        )

    def dose_axis(self) -> dict[str, object]:
        return axis(
            f"Dose ({self.unit})", range=[-0.02 * self.settings["up_to"], self.settings["up_to"]]
        )

    def series(self, drug: str, draws: Floats, named: bool = True) -> Series:
        position = self.response.drugs.index(drug)
        return Series(
            draws, series_colour(position), self.label(drug) * named, series_dash(position)
        )

    def beyond(self, drug: str, dose: float, subgroup: int | None = None) -> list[str]:
        """A warning, if the effect at this dose lies beyond the data."""
        response, subgroup = self.response, self.subgroup if subgroup is None else subgroup
        if not response.is_extrapolated(drug, dose, subgroup):
            return []
        if response.has_data(drug, dose, subgroup):
            return ["Extrapolated: no one had dose 0, against which effects are measured."]
        largest = response.summary.exposures[drug].largest_by_subgroup[subgroup]
        among = f" in “{response.summary.subgroups[subgroup].label}”" * bool(subgroup)
        return [
            f"Extrapolated: the data for {self.label(drug)}{among} ends at dose {words.plain(largest)}."
        ]
