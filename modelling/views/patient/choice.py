"""The Patient page's controls, and what they have chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import Pair, effect_of, find_pair, under_each
from ...effects.net_benefit import net_benefit
from ...effects.trials import AVERAGE, NEW, find_trial, trial_phrase
from ...families.endpoint import Endpoint, Predictors
from ...families.measures import Draws, Measure, Measures
from ...figures.theme import round_range
from ...model.stored_fit import StoredFit
from ...model.summaries import AverageEffect
from ...study.trial import Rows
from .. import words
from ..comparison import Comparison, arm_controls, model_control
from ..controls import (
    Choice,
    Controls,
    Kept,
    Number,
    Settings,
    Text,
    interval_control,
    read_settings,
    round_step,
    tail_controls,
)
from ..covariates import coded, covariate_controls, rows_of
from ..families.registry import views_of
from ..remembering import remembered

_FARTHEST = 1e12


def _threshold(measure: Measure, start: float, usual: float = 0.0) -> Number:
    """A control for a value of this measure, in its unit. `usual` is about how large a difference is."""
    label, value = (
        measure.name if measure.arm else words.opening(words.short_name(measure)),
        measure.factor * start,
    )
    if measure.scale == "ratio":
        return Number(
            measure.key.replace("_", " ").capitalize() if "_" in measure.key else measure.key,
            1,
            0,
            100,
            0.01,
            slider=(0, 2.5),
        )
    low, high = (
        float(np.clip(measure.factor * end, -_FARTHEST, _FARTHEST)) for end in measure.reach
    )
    if measure.scale == "share" and low == 0:
        return Number(label, round(value), 0, 100, 0.5, "%")
    reach = max(10 if measure.scale == "share" else measure.size, 3 * measure.factor * usual)
    ends, step = round_range(value - reach, value + reach), round_step(reach, 50)
    slider = max(ends[0], low), min(ends[1], high)
    return Number(
        label,
        float(f"{round(value / step) * step:.10g}"),
        low,
        high,
        step,
        measure.unit,
        slider=slider,
    )


def _own_level(endpoint: Endpoint, typical: float) -> Number:
    label = f"Your own estimate of the control {endpoint.family.words.level}"
    if endpoint.is_event:
        return Number(label, None, 0.1, 99.9, 0.1, "%", blank="optional")
    return replace(
        _threshold(endpoint.measures.control, typical), label=label, default=None, blank="optional"
    )


def example_question(measures: Measures) -> str:
    difference = measures.difference
    if difference.scale == "share":
        return "ARR > 1% and RR < 0.9" if difference.better > 0 else "ARR < -1% and RR > 1.1"
    size = float(f"{difference.better * difference.size / difference.factor / 5:.1g}")
    return f"{difference.key} {'>' if difference.better > 0 else '<'} {size:g}"


def trial_control(fit: StoredFit) -> Controls:
    if len(fit.record.groups) < 2:
        return {}
    kinds = {"average": AVERAGE} | ({"new": NEW} if fit.posterior().model.between_groups else {})
    options = {key: words.opening(trial_phrase(fit, trial)) for key, trial in kinds.items()}
    return {
        "trial": Choice(
            "Answer for", "average", options | {name: name for name in fit.record.groups}
        )
    }


def controls(fit: StoredFit) -> Controls:
    study, endpoint = fit.study, fit.endpoint()
    patient, measures = covariate_controls(fit, {}), endpoint.measures
    assert fit.summaries.populations
    spreads = fit.summaries.populations[fit.record.default_model].spreads
    first = rows_of(coded(fit, read_settings(patient, {})))
    level = float(endpoint.level(under_each(fit.posterior(), first, find_pair(fit))[1]).mean())
    asked: Controls = {
        **patient,
        **arm_controls(fit),
        "model": model_control(fit),
        **trial_control(fit),
        **views_of(fit).controls(fit),
        "control_risk": _own_level(endpoint, level),
        "interval": interval_control(PATIENT_INTERVAL),
    }
    found = asked | tail_controls("risk", _threshold(measures.control, level), True)
    for measure in measures.contrasts:
        usual = max(map(abs, spreads[measure.key].percentiles)) if measure.key in spreads else 0
        found |= tail_controls(
            measure.key, _threshold(measure, measure.null, usual), measure.better > 0
        )
    found |= {
        "question": Text("Question", example_question(measures)),
        "kept": Kept("Kept patients", asked),
    }
    if study.covariates:
        labels = {name: study.covariate_label(name) for name in study.covariates}
        found["what_if"] = Choice("Vary", next(iter(labels)), labels)
    for n, outcome in enumerate(study.further_outcomes * endpoint.is_event, 1):
        label = f"Weight of {words.in_sentence(outcome.name)}"
        found[f"weight_{n}"] = Number(label, outcome.weight, 0, 1, 0.05)
    return found


class Result(NamedTuple):
    """Every measure for one patient, under one model."""

    draws: Draws
    effect: AverageEffect


@dataclass(frozen=True)
class PatientChoice:
    """The patient and the comparison that the settings describe."""

    fit: StoredFit
    settings: Settings

    @cached_property
    def pair(self) -> Pair:
        return find_pair(self.fit, (self.settings["treated"], self.settings["control"]))

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.fit, self.pair, self.settings.get("at"))

    @property
    def interval(self) -> float:
        return float(self.settings["interval"] / 100)

    @cached_property
    def trial(self) -> int:
        return find_trial(self.fit, self.settings.get("trial"))

    @cached_property
    def rows(self) -> Rows:
        return rows_of(coded(self.fit, self.settings))

    @property
    def own_level(self) -> float | None:
        """The user's own estimate of the control's risk, mean or rate."""
        given = self.settings["control_risk"]
        return None if given is None else float(given / self.comparison.measures.control.factor)

    def unanchored(self, model: str | None = None) -> Predictors:
        """At the trial's own risk, mean or rate, and so the same at every time or level."""
        return _unanchored(self.fit, self.settings, model or self.settings["model"])

    def predictors(self, model: str | None = None) -> Predictors:
        return self.comparison.endpoint.anchored(self.unanchored(model), self.own_level)

    def result(self, model: str | None = None) -> Result:
        return _result(self.fit, self.settings, model or self.settings["model"])

    def net(self) -> Floats:
        weights = [self.settings[f"weight_{n + 1}"] for n in range(len(self.fit.further))]
        main = {name: values[None] for name, values in self.result().draws.items()}
        return np.asarray(
            net_benefit(self.fit, main, self.rows, self.comparison.pair, weights, self.trial)[0]
        )


@remembered
def _unanchored(fit: StoredFit, settings: Settings, model: str) -> Predictors:
    choice = PatientChoice(fit, settings)
    return under_each(fit.posterior(model), choice.rows, choice.pair, choice.trial)


@remembered
def _result(fit: StoredFit, settings: Settings, model: str) -> Result:
    choice = PatientChoice(fit, settings)
    endpoint = choice.comparison.endpoint
    draws = {key: rows[0] for key, rows in endpoint.compare(choice.predictors(model)).items()}
    return Result(draws, effect_of(draws, endpoint, choice.interval))
