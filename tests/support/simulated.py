"""Simulated trials with known truths, for the benchmarks and the tests."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from effectlens.arrays import Floats
from effectlens.examples.catalogue import open_study
from effectlens.study.spec import Study
from effectlens.study.trial import Trial

STAGES = ["early", "middle", "late"]
DOSES = np.array([5, 10, 20, 30, 40, 60])


def arms_study(**changes: Any) -> Study:
    covariates = {
        "age": {"kind": "smooth", "label": "Age", "unit": "years"},
        "marker": {"kind": "linear"},
        "stage": {"kind": "category", "levels": STAGES},
    }
    content = {
        "title": "A simulated trial",
        "simulated": True,
        "outcome": {"column": "died", "harmful": True, "label": "Death"},
        "treatment": {"column": "arm", "reference": "placebo"},
        "covariates": covariates,
    }
    return Study.model_validate(content | changes)


def arms_data(patients: int, seed: int = 0, interaction: float = 0.0) -> pd.DataFrame:
    """The drug's log odds ratio is -0.5, plus `interaction` times the marker."""
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(60, 10, patients).round(), rng.normal(size=patients).round(2)
    stage, treated = rng.choice(3, patients, p=[0.5, 0.3, 0.2]), rng.random(patients) < 0.5
    baseline = -1.8 + 0.05 * (age - 60) + 0.003 * (age - 60) ** 2 + 0.4 * marker + 0.6 * stage
    died = rng.random(patients) < expit(baseline + treated * (-0.5 + interaction * marker))
    return pd.DataFrame(
        {
            "arm": np.where(treated, "drug", "placebo"),
            "age": age,
            "marker": marker,
            "stage": np.array(STAGES)[stage],
            "died": died.astype(int),
        }
    )


OUTCOMES: dict[str, dict[str, Any]] = {
    "time": {
        "kind": "time",
        "column": "ended",
        "event": "death",
        "time": "days",
        "time_unit": "days",
    },
    "continuous": {"kind": "continuous", "column": "grams", "unit": "g"},
    "ordinal": {"kind": "ordinal", "column": "grade", "levels": [1, 2, 3, 4, 5]},
    "count": {"kind": "count", "column": "attacks", "time": "days", "time_unit": "days"},
}
OUTCOMES["competing"] = OUTCOMES["time"] | {"column": "first", "competing": ["transplant"]}
"""The outcomes that `outcomes_data` holds."""


def outcome_of(name: str, **changes: Any) -> dict[str, Any]:
    return OUTCOMES[name] | {"harmful": True} | changes


def outcomes_data(patients: int, seed: int = 0) -> pd.DataFrame:
    """A trial with an outcome of every kind. The drug adds -0.5 to each linear predictor."""
    data, rng = arms_data(patients, seed), np.random.default_rng([seed, 1])
    eta = (
        0.03 * (data["age"] - 60) + 0.4 * data["marker"] - 0.5 * (data["arm"] == "drug")
    ).to_numpy()
    death = 1200 * (rng.exponential(size=patients) / np.exp(eta)) ** 0.8
    days = np.minimum(death, rng.uniform(600, 2000, patients))
    ended = np.where(death == days, "death", "alive")
    is_transplant = rng.random(patients) < expit(-1.2 - 0.5 * data["marker"])
    return data.assign(
        days=np.ceil(days),
        ended=ended,
        first=np.where(is_transplant & (death == days), "transplant", ended),
        grams=rng.normal(3000 + 400 * eta, 400).round(),
        grade=1 + np.searchsorted([-1.5, -0.5, 0.3, 1.5], rng.logistic(eta)),
        attacks=rng.poisson(np.ceil(days) / 500 * np.exp(eta) * rng.gamma(2, 0.5, patients)),
    )


def dose_study(dose: dict[str, Any] | None = None, **changes: Any) -> Study:
    content = {
        "title": "A simulated meta-analysis",
        "simulated": True,
        "outcome": {"column": "events", "total": "n", "harmful": True},
        "treatment": {"column": "drug", "reference": "placebo"},
        "groups": {"column": "trial"},
        "dose": {"column": "dose", "unit": "mg"} | (dose or {}),
    }
    return Study.model_validate(content | changes)


def true_curve(doses: Floats | float) -> Floats:
    """The mean log odds ratio of every simulated drug."""
    return np.asarray(1.2 * doses / (doses + 15.0))


def dose_data(
    trials: int,
    seed: int = 0,
    drugs: tuple[str, ...] = ("alpha",),
    curve: Callable[[float], Floats] = true_curve,
) -> pd.DataFrame:
    """Arm-level counts: placebo and two doses of one drug in each trial, whose effect varies."""
    rng, arms = np.random.default_rng(seed), []
    for trial in range(trials):
        baseline, potency = rng.normal(-1.5, 0.5), rng.normal(1, 0.15)
        for dose in (0, *rng.choice(DOSES, 2, replace=False)):
            size = int(rng.integers(80, 250))
            events = rng.binomial(size, expit(baseline + potency * curve(dose)))
            drug = drugs[trial % len(drugs)] if dose else "placebo"
            arms.append((f"T{trial + 1}", drug, dose, size, events))
    return pd.DataFrame(arms, columns=["trial", "drug", "dose", "n", "events"])


DOSE_OUTCOMES: dict[str, dict[str, Any]] = {
    "time": {"kind": "time", "column": "status", "event": "stroke", "label": "Stroke"},
    "competing": {"kind": "time", "column": "first", "event": "stroke", "competing": ["death"]},
    "ordinal": {
        "kind": "ordinal",
        "column": "grade",
        "levels": [0, 1, 2, 3],
        "label": "Disability",
    },
    "count": {"kind": "count", "column": "attacks", "label": "Attacks"},
    "continuous": {"kind": "continuous", "column": "score", "unit": "%", "label": "HbA1c"},
}
"""The outcomes of `dose_patients`."""
CUT_POINTS = np.array([-1.0, 0.3, 1.5])


def dose_patients_study(outcome: str, dose: dict[str, Any] | None = None) -> Study:
    times = {"time": "days", "competing": "days_to_first", "count": "days_seen"}
    followed = {"time": times[outcome], "time_unit": "days"} if outcome in times else {}
    own = {"harmful": True, "label": "Stroke"} | DOSE_OUTCOMES[outcome] | followed
    return dose_study(dose, outcome=own, covariates={"marker": {"kind": "linear"}})


def dose_patients(count: int, seed: int = 0, drugs: tuple[str, ...] = ("alpha",)) -> pd.DataFrame:
    """Patients in three trials, with an outcome of each kind. A dose lowers each by `true_curve`.

    With `eta` for the column `baseline` less that curve: strokes have the cumulative hazard
    0.4 exp(eta) sqrt(years), and deaths 0.2 exp(curve / 2) sqrt(years); attacks come at 2 exp(eta) a
    year; the grade is a logistic about eta, cut at `CUT_POINTS`; and the score's mean is 8 + 1.5 eta.
    """
    rng = np.random.default_rng(seed)
    trial, marker = rng.choice(3, count), rng.normal(size=count).round(2)
    dose = rng.choice([0, 0, 5, 10, 20, 40], count)
    baseline = 0.3 * (trial - 1) + 0.4 * marker
    eta = baseline - true_curve(dose)
    rates = 0.4 * np.exp(eta), 0.2 * np.exp(true_curve(dose) / 2)
    stroke, death = (365.25 * rng.exponential(1 / rate) ** 2 for rate in rates)
    seen = rng.uniform(400, 1500, count).round()
    first = np.array([stroke, death, seen])
    return pd.DataFrame(
        {
            "trial": np.array(list("ABC"))[trial],
            "drug": np.where(dose > 0, rng.choice(drugs, count), "placebo"),
            "dose": dose,
            "marker": marker,
            "sex": rng.choice(["female", "male"], count),
            "baseline": baseline,
            "status": np.where(stroke < seen, "stroke", "censored"),
            "days": np.ceil(np.minimum(stroke, seen)),
            "first": np.array(["stroke", "death", "censored"])[first.argmin(axis=0)],
            "days_to_first": np.ceil(first.min(axis=0)),
            "grade": np.searchsorted(CUT_POINTS, rng.logistic(eta)),
            "attacks": rng.poisson(rng.gamma(2, np.exp(eta) * seen / 365.25)),
            "days_seen": seen,
            "score": rng.normal(8 + 1.5 * eta, 1.5).round(2),
        }
    )


def gusto_patients(count: int) -> pd.DataFrame:
    """A list to score, in which nearly every number is distinct."""
    rng = np.random.default_rng(0)
    numbers = ([60, 75, 130] + [10, 12, 20] * rng.normal(size=(count, 3)).clip(-3.5, 3.5)).round(3)
    people = pd.DataFrame(numbers, columns=["age", "pulse", "sysbp"])
    return people.assign(Killip=rng.choice(["I", "II"], count), pmi="no", miloc="Other")


def arms_trial(patients: int, **changes: Any) -> Trial:
    return open_study(arms_study(**changes), arms_data(patients))
