"""How often a sound trial is stopped by a check on its data: `python -m benchmarks.false_alarms`."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata

from effectlens.arrays import Floats
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.spec import Study

type Sound = tuple[dict[str, Any], pd.DataFrame]
type Maker = Callable[[np.random.Generator], Sound]

TOLERATED = 0.01


def baseline_columns(rng: np.random.Generator, count: int) -> pd.DataFrame:
    """A random few of the kinds of column that trials record before randomisation."""
    columns = {
        "age": rng.normal(62, 11, count).round().clip(18, 99),
        "sex": rng.choice(["F", "M"], count),
        "weight": rng.normal(78, 15, count).round(),
        "crp": rng.lognormal(1.5, rng.uniform(0.5, 1.2), count).round(1),
        "platelets": rng.lognormal(12.4, 0.3, count).round(),
        "cd4": rng.gamma(4, 90, count).round(),
        "pack_years": (rng.random(count) < 0.4) * rng.gamma(2, 12, count).round(),
        "count": rng.poisson(3, count),
        "n_admissions": rng.negative_binomial(1, 0.4, count),
        "stage": rng.choice(["I", "II", "III", "IV"], count, p=[0.4, 0.3, 0.2, 0.1]),
        "ecog": rng.choice(4, count, p=[0.5, 0.3, 0.15, 0.05]),
        "diabetes": (rng.random(count) < 0.2).astype(int),
        "days_since_onset": rng.exponential(20, count).round(),
        "disease_months": rng.gamma(1.5, 30, count).round(1),
        "delay": rng.uniform(0, 48, count).round(),
        "weeks": rng.normal(38, 2, count).round(),
        "enrolled": (np.datetime64("2020-01-01") + rng.integers(0, 900, count)).astype(str),
    }
    chosen = rng.choice(list(columns), rng.integers(1, 10), replace=False)
    return pd.DataFrame({str(name): columns[name] for name in chosen})


def patients(rng: np.random.Generator) -> Sound:
    """One trial, a row for each patient."""
    count = int(np.exp(rng.uniform(np.log(40), np.log(5000))))
    data = baseline_columns(rng, count)
    usable = [name for name in data if name != "enrolled" and data[name].nunique() > 1]
    covariates: dict[str, Any] = {name: {} for name in usable if rng.random() < 0.6}
    arms = ["placebo", "low", "high"][: rng.integers(2, 4)]
    arm = rng.permutation(np.resize(arms + arms[1:] * rng.integers(2), count))
    log_odds = rng.uniform(-2, 0.5) + rng.normal(0, 0.5) * (arm != "placebo")
    for name in data.select_dtypes("number"):
        ranks = data[name].rank(pct=True).to_numpy()
        log_odds = log_odds + rng.normal(0, 1.5) * (ranks - 0.5)
        if rng.random() < 0.15:
            data[name] = data[name].mask(rng.random(count) < 0.05)
    event = rng.random(count) < 1 / (1 + np.exp(-log_odds))
    event[:2] = True, False
    data["arm"], data["died"] = arm, np.where(rng.random(count) < 0.01, np.nan, event)
    centre = np.sort(rng.integers(1, rng.integers(3, 4 + count // 15), count))
    if rng.random() < 0.5:
        data["centre"] = centre
        if rng.random() < 0.3 and centre.max() < 30:
            covariates["centre"] = {"kind": "category"}
    match rng.integers(4):
        case 0:
            data["id"] = np.arange(count) + 1001
        case 1:
            data["USUBJID"] = [f"S{site:02}-{row:04}" for row, site in enumerate(centre)]
        case 2 if "centre" in data:
            data["patient"] = data.groupby("centre").cumcount() + 1
    if rng.random() < 0.2:
        data = data.sort_values(["arm", "died"][rng.integers(2)])
    study = {"outcome": {"column": "died", "harmful": True}, "treatment": {"column": "arm"}}
    return study | {"covariates": covariates}, data


def _measurement(rng: np.random.Generator, n: int) -> tuple[str, Floats]:
    """A kind of baseline measurement, and its values."""
    uniform, digits = rng.uniform, rng.integers(3)
    mean = uniform(1, 150)
    makers: dict[str, Callable[[], Any]] = {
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
    kind = str(rng.choice(list(makers)))
    return kind, makers[kind]().astype(float)


def many_covariates(rng: np.random.Generator) -> Sound:
    """2 to 4 arms and up to 30 covariates with names that say nothing, some strong, some with gaps."""
    n = int(np.exp(rng.uniform(np.log(20), np.log(20_000))))
    arm = rng.permutation(np.arange(n) % rng.integers(2, 5))
    columns: dict[str, Floats] = {}
    covariates: dict[str, Any] = {}
    log_odds = rng.uniform(-2.5, 1) + rng.normal(0, 0.5) * (arm > 0)
    for position in range(rng.integers(1, 31)):
        kind, values = _measurement(rng, n)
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
    return study, pd.DataFrame({"arm": arm, "died": died * 1, **columns})


def dose_arms(rng: np.random.Generator) -> Sound:
    """Several trials, a row for each arm. Small arms are often identical by chance."""
    rows = []
    typical, base = rng.choice([8, 30, 100, 400]), rng.uniform(-3, 0.5)
    for trial in range(rng.integers(2, 40)):
        size = max(4, int(typical * rng.lognormal(0, 0.6)))
        risk, drug = base + rng.normal(0, 0.5), rng.choice(["alpha", "beta", "gamma"])
        for dose in (0, *rng.choice([5, 10, 20, 40], rng.integers(1, 4), replace=False)):
            n = size + rng.integers(2) * rng.integers(4)
            events = rng.binomial(n, 1 / (1 + np.exp(-risk - dose / (dose + 10))))
            rows.append(
                (f"T{trial}", 1990 + trial // 2, drug if dose else "placebo", dose, n, events)
            )
    data = pd.DataFrame(rows, columns=["trial", "year", "drug", "dose", "n", "events"])
    data.loc[0, "events"] = max(rows[0][-1], 1)
    study = {
        "outcome": {"column": "events", "total": "n", "harmful": False},
        "treatment": {"column": "drug"},
        "groups": {"column": "trial"},
        "dose": {"column": "dose"},
    }
    return study, data


def strata(rng: np.random.Generator) -> Sound:
    """One trial, a row for each arm in each stratum."""
    levels = rng.integers(1, 7)
    n = rng.binomial(2 * np.repeat(rng.integers(10, 400, levels), 2), 0.5)
    events = rng.binomial(n, np.repeat(rng.uniform(0.02, 0.5, levels), 2))
    events[0] = max(events[0], 1)
    stage = np.repeat(list("ABCDEF")[:levels], 2)
    data = pd.DataFrame({"stage": stage, "arm": ["control", "drug"] * levels, "n": n, "r": events})
    study = {
        "outcome": {"column": "r", "total": "n", "harmful": True},
        "treatment": {"column": "arm"},
        "covariates": {"stage": {}} if levels > 1 else {},
    }
    return study, data


def network(rng: np.random.Generator) -> Sound:
    """Several trials of a few drugs against placebo, a row for each arm."""
    study, data = dose_arms(rng)
    del study["dose"]
    data["drug"] = data["drug"].mask(data["dose"] > 0, "drug " + data.pop("dose").astype(str))
    return study | {"covariates": {"year": {}} if data["year"].nunique() > 1 else {}}, data


def centres(rng: np.random.Generator) -> Sound:
    """One trial in centres of very unequal size, half the time with a second factor."""
    study, data = patients(rng)
    shares = rng.dirichlet(np.full(rng.integers(2, 4 + len(data) // 8), 0.7))
    data = data.drop(columns="patient", errors="ignore")
    data["centre"] = rng.choice(len(shares), len(data), p=shares)
    study["covariates"].pop("centre", None)
    if len(data) >= 200 and rng.random() < 0.5:
        data["vitamin"] = rng.choice(["none", "daily"], len(data))
        study["treatment"] = {"columns": ["arm", "vitamin"]}
    return study | {"groups": {"column": "centre"}}, data


KINDS = (patients, many_covariates, patients, many_covariates, dose_arms, strata)


def false_alarms(trials: int, seed: int = 0, kinds: Sequence[Maker] = KINDS) -> dict[int, str]:
    """The message for each simulated trial that was stopped, or lost patients to a merge."""
    stopped = {}
    for number in range(trials):
        rng = np.random.default_rng([seed, number])
        content, data = kinds[number % len(kinds)](rng)
        try:
            trial = open_study(Study.model_validate(content), data)
        except EffectLensError as error:
            stopped[number] = str(error)
            continue
        expected = data["n"].sum() if "n" in data else data["died"].count()
        if trial.patients.sum() != expected:
            stopped[number] = f"read {trial.patients.sum():.0f} patients of {expected}"
    return stopped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    by_name = {kind.__name__: kind for kind in (*KINDS, network, centres)}
    parser.add_argument("--kind", choices=by_name, help="in place of the usual mixture")
    options = parser.parse_args()
    kinds = [by_name[options.kind]] if options.kind else KINDS
    stopped = false_alarms(options.trials, options.seed, kinds)
    for number, message in stopped.items():
        print(f"Trial {number}: {' '.join(message.split())}")
    share = len(stopped) / options.trials
    print(f"Stopped {len(stopped)} of {options.trials:,} sound trials ({share:.2%}).")
    raise SystemExit(share >= TOLERATED)


if __name__ == "__main__":
    main()
