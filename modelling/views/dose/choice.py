"""What the Dose-response page's controls have chosen. Doses here are each drug's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...effects.dose.curves import patient_in
from ...effects.dose.drugs import NamedDrug, named_drugs, usual_dose
from ...effects.dose.measures import ModelEffect, dose_difference
from ...effects.dose.response import DoseResponse, dose_response, root_grid
from ...families.base import Predictor
from ...families.endpoint import Endpoint
from ...families.measures import Measure
from ...figures.curves import Mask
from ...figures.distributions import Series
from ...figures.theme import axis, round_range, series_colour, series_dash
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..covariates import coded
from ..remembering import remembered
from ..shapes import describe_shape
from .controls import free_covariates, picked_key

_PLOTTED_DOSES = 41


def dose_text(dose: float) -> str:
    """To four figures, since a converted dose is seldom round."""
    return words.plain(float(f"{dose:.4g}"))


def amount(dose: float, unit: str, in_full: bool = False) -> str:
    """With its unit. What follows a comma in the unit is left out, or goes in brackets."""
    name, _, detail = unit.partition(", ")
    return f"{dose_text(dose)} {name}" + (f" ({detail})" if detail and in_full else "")


def taking(drug: NamedDrug, dose: float) -> str:
    """Such as "sertraline 100 mg/day"."""
    return f"{drug.label} {amount(dose, drug.unit)}"


def shape(drug: NamedDrug, doses: Floats, heights: Floats, show: Callable[[float], str]) -> str:
    """A curve in words, with its doses to two figures."""
    return describe_shape(doses, heights, lambda x: amount(float(f"{x:.2g}"), drug.unit), show)


def dose_axis(drug: NamedDrug, end: float) -> dict[str, object]:
    return axis(f"Dose ({drug.unit})", range=[-0.02 * end, 1.02 * end])


@remembered
def baseline(fit: StoredFit, settings: Settings, subgroup: int) -> Predictor:
    """The typical patient with no drug."""
    response, patient = dose_response(fit), coded(fit, settings, free_covariates(fit))
    return response.draws.baseline(patient | patient_in(response.summary.subgroups[subgroup]))


@dataclass(frozen=True)
class DoseChoice:
    fit: StoredFit
    settings: Settings

    @cached_property
    def response(self) -> DoseResponse:
        return dose_response(self.fit)

    @cached_property
    def endpoint(self) -> Endpoint:
        return self.fit.endpoint(self.settings.get("at"))

    @property
    def level(self) -> Measure:
        """The risk, mean or rate."""
        return self.endpoint.measures.control

    @cached_property
    def difference(self) -> Measure:
        return dose_difference(self.endpoint)

    @cached_property
    def effect(self) -> ModelEffect:
        return ModelEffect.of(self.fit.endpoint())

    @property
    def subtitle(self) -> str:
        """The outcome at its chosen time or level, where there is a choice."""
        return self.endpoint.heading if "at" in self.settings else ""

    @property
    def sized(self) -> str:
        """What follows words for a plot's circles. Means with no totals have no known sizes."""
        return ", sized by patients" if self.fit.study.outcome.counts_patients else ""

    @cached_property
    def drugs(self) -> dict[str, NamedDrug]:
        return named_drugs(self.fit)

    @property
    def drug(self) -> NamedDrug:
        return self.drugs[self.settings["drug"]]

    @property
    def rivals(self) -> list[NamedDrug]:
        """One drug for each curve, the chosen drug among them."""
        return list(self.drugs.values()) if len(self.response.drugs) > 1 else [self.drug]

    @cached_property
    def dose(self) -> float:
        """As set or, where the box is empty, the drug's most studied."""
        if (dose := self.settings["dose"]) is None:
            return usual_dose(self.fit, self.drug)
        self.response.check_doses(np.array([dose]), self.drug.factor)
        return float(dose)

    def matching_dose(self, drug: NamedDrug) -> float:
        """The equivalent of the chosen dose or, with no common scale, the drug's picked dose."""
        if drug == self.drug:
            return self.dose
        if self.response.has_common_scale:
            return drug.own(self.drug.equivalent(self.dose))
        return self.picked_dose(drug)

    def picked_dose(self, drug: NamedDrug) -> float:
        """Where drugs are compared at doses of their own; the chosen dose has the last word."""
        is_set = drug == self.drug and self.settings["dose"] is not None
        return self.dose if is_set else float(self.settings[picked_key(drug.name)])

    @property
    def interval(self) -> float:
        return float(self.settings["interval"] / 100)

    @property
    def subgroup(self) -> int:
        return self.response.subgroup(self.settings["subgroup"])

    @property
    def control(self) -> str:
        """What dose 0 is called."""
        treatment = self.fit.study.treatment
        is_named = treatment and treatment.reference and treatment.reference not in self.drugs
        return self.fit.study.arm_label(self.fit.record.arms[0]) if is_named else "no drug"

    @property
    def sample(self) -> str:
        """Whom an average is over."""
        patients = f"{'simulated ' if self.fit.study.simulated else ''}patients"
        return (
            f"the {patients} in subgroup “{self.settings['subgroup']}”"
            if self.subgroup
            else f"all the {patients}"
        )

    @property
    def sides(self) -> str:
        ends = self.drug.label, self.control
        return words.sides(*(ends if self.fit.study.outcome.harmful else reversed(ends)))

    @property
    def equivalent(self) -> str:
        """The chosen dose on the study's scale; empty where that is the drug's own."""
        assert self.fit.study.dose
        if self.drug.factor == 1:
            return ""
        unit = self.fit.study.dose.unit
        on_scale = " on the study's common scale" if unit == self.drug.unit else ""
        return amount(self.drug.equivalent(self.dose), unit, in_full=True) + on_scale

    def moderators(self) -> dict[str, float]:
        return patient_in(self.response.summary.subgroups[self.subgroup])

    def differences(self, drug: NamedDrug, doses: Floats, subgroup: int) -> Floats:
        """Against dose 0, averaged over a subgroup: doses by draws."""
        equivalents = drug.equivalent(doses)
        return self.response.difference(drug.curve, equivalents, subgroup, self.endpoint.at)

    def averaged(self, drug: NamedDrug, dose: float) -> Floats:
        """The difference at one dose, over the chosen subgroup, by draw."""
        return np.asarray(self.differences(drug, np.array([dose]), self.subgroup)[0])

    def typical_levels(self, drug: NamedDrug, doses: Floats, subgroup: int) -> Floats:
        """A typical patient's risk, mean or rate: doses by draws."""
        among = self.response.summary.subgroups[subgroup]
        change = self.response.draws.plotted_change(drug.curve, drug.equivalent(doses), among)
        return self.endpoint.level(baseline(self.fit, self.settings, subgroup).moved(change))

    def typical_level(self, drug: NamedDrug, dose: float, subgroup: int) -> Floats:
        return np.asarray(self.typical_levels(drug, np.array([dose]), subgroup)[0])

    def contrast(self, drug: NamedDrug, dose: float, subgroup: int) -> Floats:
        among = self.response.summary.subgroups[subgroup]
        return self.response.draws.contrast_at(drug.curve, drug.equivalent(dose), among)

    def studied_range(self, drug: NamedDrug, subgroup: int) -> tuple[float, float]:
        lowest, largest = self.response.studied_range(drug.curve, subgroup)
        return drug.own(lowest), drug.own(largest)

    def data_end(self, drug: NamedDrug, *subgroups: int) -> float:
        """Where the data of these subgroups ends or, if they took none, everyone's."""
        ends = (self.studied_range(drug, subgroup)[1] for subgroup in subgroups)
        return max(ends) or self.studied_range(drug, 0)[1]

    def plot_end(self, data_end: float, dose: float) -> float:
        """A plot stops with its data, or sooner if asked, but always takes in the marked dose."""
        end = min(self.settings["up_to"] or data_end, data_end)
        if dose <= end * (1 + 1e-9):
            return float(end)
        rounded = round_range(0, dose)[1]
        return min(rounded, data_end) if dose <= data_end else rounded

    def grid(
        self,
        drugs: Sequence[NamedDrug],
        end: float,
        subgroups: Sequence[int],
        count: int = _PLOTTED_DOSES,
    ) -> Floats:
        """The first drug's doses to plot, with each at which extrapolation starts or stops."""
        edges = (
            drugs[0].own(edge)
            for drug in drugs
            for subgroup in subgroups
            for edge in self.response.studied_range(drug.curve, subgroup)
        )
        power = min(self.response.draws.curve(drug.curve).power for drug in drugs)
        return root_grid(end, count, *edges, power=power)

    def studied(self, drug: NamedDrug, doses: Floats, subgroup: int) -> Mask:
        """Which of these doses' effects rest on data."""
        within = self.response.has_data(drug.curve, drug.equivalent(doses), subgroup)
        return within & (doses > 0) & self.response.summary.has_untreated

    def series(self, drug: NamedDrug, draws: Floats, named: bool = True) -> Series:
        position = self.response.drugs.index(drug.curve)
        return Series(
            draws, series_colour(position), drug.label if named else "", series_dash(position)
        )

    def mark(self, drug: NamedDrug, dose: float) -> str:
        """What follows a number that is extrapolated."""
        return " (extrapolated)" if self.beyond(drug, dose) else ""

    def beyond(self, drug: NamedDrug, dose: float, subgroup: int | None = None) -> list[str]:
        """A warning, if the effect at this dose lies outside the data."""
        response, subgroup = self.response, self.subgroup if subgroup is None else subgroup
        if not response.is_extrapolated(drug.curve, drug.equivalent(dose), subgroup):
            return []
        if response.has_data(drug.curve, drug.equivalent(dose), subgroup):
            return ["Extrapolated: no one had dose 0, against which effects are measured."]
        lowest, largest = self.studied_range(drug, subgroup)
        among = f" in “{response.summary.subgroups[subgroup].label}”" if subgroup else ""
        if not largest:
            return [f"Extrapolated: no one{among} took {drug.label}."]
        verb, edge = ("starts", lowest) if dose < lowest else ("ends", largest)
        return [
            f"Extrapolated: the data for {drug.label}{among} {verb} at {amount(edge, drug.unit)}."
        ]
