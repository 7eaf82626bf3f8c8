"""Simulated trials with nothing wrong in them, for counting false alarms."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata

from effectlens.study.baseline import baseline_problems
from effectlens.study.columns import Reading
from effectlens.study.covariates import code_covariate
from effectlens.study.spec import Study
from effectlens.study.table import from_frame
from effectlens.study.trial import Rows, Trial


def _sound_column(rng, n):
    """A kind of baseline measurement, and its values."""
    uniform, digits = rng.uniform, rng.integers(3)
    mean = uniform(1, 150)
    makers = {
        "normal": lambda: rng.normal(mean, mean * uniform(0.05, 0.5), n).round(digits),
        "age": lambda: rng.normal(uniform(40, 85), uniform(5, 14), n).round(),
        "centred": lambda: rng.normal(0, uniform(1, 30), n).round(digits),
        "lognormal": lambda: rng.lognormal(uniform(0, 6), uniform(0.3, 1.6), n).round(digits),
        "heavy": lambda: (mean + uniform(1, 15) * rng.standard_t(uniform(3, 6), n)).round(digits),
        "zeros": lambda: (
            (rng.random(n) < uniform(0.1, 0.7)) * rng.lognormal(uniform(0, 4), uniform(0.3, 1.5), n)
        ).round(digits),
        "poisson": lambda: rng.poisson(uniform(0.2, 12), n),
        "counts": lambda: rng.negative_binomial(uniform(0.4, 3), uniform(0.05, 0.6), n),
        "ceiling": lambda: (
            rng.normal(uniform(50, 95), uniform(8, 25), n).round().clip(0, rng.choice([99, 100]))
        ),
        "uniform": lambda: rng.integers(0, rng.choice([10, 100, 101]), n),
        "flag": lambda: rng.random(n) < uniform(0.02, 0.5),
        "levels": lambda: rng.choice(8, n, p=rng.dirichlet(np.full(8, 0.5))),
    }
    kind = rng.choice(list(makers))
    return kind, makers[kind]().astype(float)


def sound_trial(seed, most_patients=20_000):
    """A study and its data: 2 to 4 arms and up to 30 covariates, some strong, some with gaps."""
    rng = np.random.default_rng(seed)
    n = int(np.exp(rng.uniform(np.log(20), np.log(most_patients))))
    arm = rng.permutation(np.arange(n) % rng.integers(2, 5))
    columns, covariates = {}, {}
    log_odds = rng.uniform(-2.5, 1) + rng.normal(0, 0.5) * (arm > 0)
    for position in range(rng.integers(1, 31)):
        kind, values = _sound_column(rng, n)
        strength = rng.normal(0, 1 if position == 0 else 0.2)
        log_odds += strength * (rankdata(values) / n - 0.5) * np.sqrt(12)
        if rng.random() < 0.25:
            values[rng.random(n) < rng.uniform(0, 0.2)] = np.nan
        if len(np.unique(values[~np.isnan(values)])) > 1:
            columns[f"{kind}{position}"] = values
            covariates[f"{kind}{position}"] = {"kind": "category"} if kind == "levels" else {}
    died = rng.random(n) < expit(log_odds)
    died[:2] = True, False
    study = {
        "outcome": {"column": "died", "harmful": True},
        "treatment": {"column": "arm", "reference": "0"},
        "covariates": covariates,
    }
    return Study.model_validate(study), pd.DataFrame({"arm": arm, "died": died * 1, **columns})


def false_alarms(study, frame):
    """What the checks of covariates' values and of baseline have against a sound trial."""
    reading, patients = Reading(from_frame(frame, "simulated")), np.ones(len(frame))
    resolved, values = {}, {}
    for name, covariate in study.covariates.items():
        resolved[name], values[name] = code_covariate(
            reading.column(name), covariate, patients, moderator=False
        )
    rows = replace(Rows.of(len(frame), values), arm=frame["arm"].to_numpy())
    study = study.model_copy(update={"covariates": resolved})
    trial = Trial(study, rows, frame["died"].to_numpy(float), patients, tuple("0123"))
    return reading.problems + baseline_problems(trial)


if __name__ == "__main__":
    seeds = range(10_000, 12_000)
    stopped = sum(bool(false_alarms(*sound_trial(seed))) for seed in seeds)
    print(f"{stopped} of {len(seeds):,} sound trials were stopped")
