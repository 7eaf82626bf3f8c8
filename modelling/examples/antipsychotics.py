"""Simulated trials of antipsychotics and weight gain, with known true curves.

Arm sizes, doses, covariates and effects are shaped like Tables 1 and 2 of Spertus and others,
whose patient data is restricted. No number that comes from here is theirs.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from ..arrays import Floats

SEED = 2018


class _Arm(NamedTuple):
    patients: int
    trials: range | tuple[int, ...]
    dose: tuple[float, float]
    """The median and 99th percentile, in cumulative mg of olanzapine equivalent."""
    age: tuple[float, float]
    """Mean and standard deviation, as are the next two."""
    panss: tuple[float, float]
    bmi: tuple[float, float]
    female: float
    black: float


_ARMS = {
    "placebo": _Arm(1368, range(1, 13), (0, 0), (39.7, 11.9), (89, 15.1), (27, 6.4), 0.376, 0.183),
    "paliperidone": _Arm(
        3482, range(1, 14), (640, 2830), (39.4, 11.7), (89.3, 13.8), (26.9, 6.3), 0.381, 0.176
    ),
    "olanzapine": _Arm(
        533, (1, 2, 3, 14), (420, 900), (38.6, 11.1), (87.5, 17.1), (27.7, 7.1), 0.31, 0.156
    ),
    "risperidone": _Arm(
        540, (13, 14), (260, 2370), (40.8, 11.8), (79.8, 14.7), (28.6, 6.2), 0.344, 0.094
    ),
}
_TRIALS = 14
_CURVES = {"paliperidone": (1.4, 900.0), "olanzapine": (1.9, 320.0), "risperidone": (1.7, 350.0)}
"""Each curve's plateau in log-odds, and the dose that gives 63% of it."""


def true_log_odds_ratio(drug: str, dose: ArrayLike, black: ArrayLike = False) -> Floats:
    """The simulated effect against dose 0, in the average trial."""
    plateau, rise = (0.0, 1.0) if drug == "placebo" else _CURVES[drug]
    share = -np.expm1(-np.asarray(dose, float) / rise)
    extra = 0.75 * np.asarray(black, float) * (drug == "paliperidone")
    return np.asarray((plateau + extra) * share, float)


def simulate(seed: int = SEED) -> pd.DataFrame:
    """5,923 simulated patients in 14 trials."""
    rng = np.random.default_rng(seed)
    baseline = rng.normal(-3.1, 0.25, _TRIALS + 1)
    size = rng.uniform(0.6, 1.4, _TRIALS + 1)
    arms = []
    for drug, arm in _ARMS.items():
        count, trials = arm.patients, np.array(arm.trials)
        trial = rng.choice(trials, count, p=size[trials] / size[trials].sum())
        dose = _doses(rng, count, *arm.dose)
        age = rng.normal(*arm.age, count).clip(18, 75).round()
        panss = rng.normal(*arm.panss, count).clip(30, 150).round()
        bmi = (14 + _gamma(rng, arm.bmi[0] - 14, arm.bmi[1], count)).clip(15, 60).round(1)
        female, black = rng.random(count) < arm.female, rng.random(count) < arm.black
        potency = rng.normal(1, 0.1, _TRIALS + 1)
        log_odds = (
            baseline[trial]
            - 0.015 * (age - 40)
            + 0.003 * (panss - 88)
            - 0.05 * (bmi - 27)
            + 0.1 * female
            + potency[trial] * true_log_odds_ratio(drug, dose, black)
        )
        columns = {
            "trial": [f"T{number:02}" for number in trial],
            "drug": drug,
            "dose": dose.astype(int),
            "age": age.astype(int),
            "panss": panss.astype(int),
            "bmi": bmi,
            "sex": np.where(female, "female", "male"),
            "race": np.where(black, "black", "non-black"),
            "weight_gain": (rng.random(count) < expit(log_odds)).astype(int),
        }
        arms.append(pd.DataFrame(columns))
    return pd.concat(arms).sort_values(["trial", "drug"], kind="stable", ignore_index=True)


def _gamma(rng: np.random.Generator, mean: float, sd: float, count: int) -> Floats:
    return rng.gamma((mean / sd) ** 2, sd**2 / mean, count)


def _doses(rng: np.random.Generator, count: int, median: float, top: float) -> Floats:
    """Weibull doses with this median and 99th percentile: dropouts leave many near 0."""
    if not median:
        return np.zeros(count)
    shape = np.log(np.log(100) / np.log(2)) / np.log(top / median)
    doses: Floats = median / np.log(2) ** (1 / shape) * rng.weibull(shape, count)
    return doses.clip(1, 1.25 * top).round()
