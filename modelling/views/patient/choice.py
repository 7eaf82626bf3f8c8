"""The Patient page's controls, and what they have chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import Measures, contrast, find_pair
from ...effects.net_benefit import net_benefit
from ...figures.theme import round_range
from ...model.stored_fit import StoredFit
from ...study.trial import Rows
from .. import words
from ..comparison import Comparison, model_control
from ..controls import (
    Choice,
    Controls,
    Kept,
    Number,
    Settings,
    Text,
    interval_control,
    read_settings,
    tail_controls,
)
from ..covariates import coded, covariate_controls, rows_of


def controls(fit: StoredFit) -> Controls:
    study, harmful = fit.study, fit.study.outcome.harmful
    patient = covariate_controls(fit, {})
    arms = {arm: study.arm_label(arm) for arm in fit.record.arms}
    treated, control = (fit.record.arms[arm] for arm in find_pair(fit))
    assert fit.summaries.populations
    overall = fit.summaries.populations[fit.record.default_model]
    first = rows_of(coded(fit, read_settings(patient, {})))
    risk = round(100 * contrast(fit.posterior(), first, find_pair(fit))["risk_control"].mean())
    reach = round_range(0, max(10, 300 * max(map(abs, overall.spreads["ARR"].percentiles))))[1]
    arr = Number("ARR", 0, -100, 100, 0.1, "points", slider=(-min(reach, 100), min(reach, 100)))
    asked: Controls = {
        **patient,
        "treated": Choice("Treatment", treated, arms),
        "control": Choice("Compared with", control, arms),
        "model": model_control(fit),
        "control_risk": Number(
            "Your own estimate of the control risk", None, 0.1, 99.9, 0.1, "%", blank="optional"
        ),
        "interval": interval_control(PATIENT_INTERVAL),
    }
    found: Controls = {
        **asked,
        **tail_controls("risk", Number("Risk", risk, 0, 100, 0.5, "%"), True),
        **tail_controls("ARR", arr, harmful),
        **tail_controls("RR", Number("RR", 1, 0, 100, 0.01, slider=(0, 2.5)), not harmful),
        **tail_controls("OR", Number("OR", 1, 0, 100, 0.01, slider=(0, 2.5)), not harmful),
        "question": Text(
            "Question", "ARR > 1% and RR < 0.9" if harmful else "ARR < -1% and RR > 1.1"
        ),
        "kept": Kept("Kept patients", asked),
    }
    if study.covariates:
        labels = {name: study.covariate_label(name) for name in study.covariates}
        found["what_if"] = Choice("Vary", next(iter(labels)), labels)
    for n, outcome in enumerate(study.further_outcomes, 1):
        label = f"Weight of {words.in_sentence(outcome.name)}"
        found[f"weight_{n}"] = Number(label, outcome.weight, 0, 1, 0.05)
    return found


@dataclass(frozen=True)
class PatientChoice:
    """The patient and the comparison that the settings describe."""

    fit: StoredFit
    settings: Settings

    @cached_property
    def comparison(self) -> Comparison:
        arms = self.settings["treated"], self.settings["control"]
        return Comparison(self.fit, find_pair(self.fit, arms))

    @property
    def interval(self) -> float:
        return float(self.settings["interval"] / 100)

    @cached_property
    def rows(self) -> Rows:
        return rows_of(coded(self.fit, self.settings))

    @property
    def own_risk(self) -> float | None:
        given = self.settings["control_risk"]
        return None if given is None else float(given / 100)

    def contrast(
        self, rows: Rows, model: str | None = None, own_risk: float | None = None
    ) -> Measures:
        posterior = self.fit.posterior(model or self.settings["model"])
        return contrast(posterior, rows, self.comparison.pair, own_risk)

    def draws(self, model: str | None = None) -> Measures:
        return {
            name: rows[0] for name, rows in self.contrast(self.rows, model, self.own_risk).items()
        }

    def net(self, draws: Measures) -> Floats:
        weights = [self.settings[f"weight_{n + 1}"] for n in range(len(self.fit.further))]
        main = {name: values[None] for name, values in draws.items()}
        return np.asarray(net_benefit(self.fit, main, self.rows, self.comparison.pair, weights)[0])
