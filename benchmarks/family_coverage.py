"""How often 95% intervals hold the truth where a family's simplest form would be wrong.

Hazards are not proportional, variances are unequal, odds are not proportional, or counts are
overdispersed. Each simulated trial has two arms and no covariates.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from effectlens.arrays import Floats, Mask
from effectlens.effects.contrasts import under_each
from effectlens.examples.catalogue import open_study
from effectlens.families.endpoint import Endpoint
from effectlens.fitting.sampling.sampler import Effort, Watcher, sample
from effectlens.model.ladder import arms_model
from effectlens.study.trial import Rows
from tests.support.simulated import arms_study, outcome_of

_EFFORT = Effort(chains=1, draws=600, tune=100)
_DAYS = np.linspace(0, 1826, 3653)
_ASKED_DAYS = (91, 183, 365, 730, 1096, 1461)
_LOG_HAZARD_RATIOS = {
    "constant": np.full(len(_DAYS), -0.4),
    "delayed": -0.7 * (_DAYS > 365),
    "crossing": 0.6 - 1.3 * np.minimum(_DAYS / 730, 1),
    "waning": -1.0 * np.exp(-_DAYS / 365),
    "absent": 0 * _DAYS,
}


class Scenario(NamedTuple):
    outcome: str
    patients: int
    share_treated: float
    columns: Callable[[Mask, np.random.Generator], dict[str, Any]]
    """The outcomes, given who was treated."""
    truths: dict[tuple[str, float | None], float]
    """By measure, and time or level."""


def _timed(log_ratio: Floats) -> Scenario:
    hazard = (0.12 + 0.12 * np.exp(-_DAYS / 500)) / 365
    control, drug = (np.cumsum(hazard * np.exp(x)) * _DAYS[1] for x in (0, log_ratio))

    def columns(treated: Mask, rng: np.random.Generator) -> dict[str, Any]:
        borne, followed = rng.exponential(size=len(treated)), rng.uniform(900, 1826, len(treated))
        death = np.where(treated, *(np.interp(borne, x, _DAYS) for x in (drug, control)))
        ended = np.where(death < followed, "death", "alive")
        return {"ended": ended, "days": np.ceil(np.minimum(death, followed))}

    gained = np.exp(-drug) - np.exp(-control)
    truths = {("ARR", day): np.interp(day, _DAYS, gained) for day in _ASKED_DAYS}
    return Scenario("time", 1000, 0.5, columns, truths)


def _unequal_variances() -> Scenario:
    """The smaller arm is the more varied, where one σ would make the interval too narrow."""

    def columns(treated: Mask, rng: np.random.Generator) -> dict[str, Any]:
        return {"grams": rng.normal(3000 + 150 * treated, 300 + 600 * treated).round()}

    return Scenario("continuous", 200, 0.25, columns, {("MD", None): 150})


def _uneven_odds() -> Scenario:
    cuts = np.array([-1.5, -0.5, 0.5, 1.5])
    control, drug = expit(-cuts), expit(-cuts + np.array([-0.9, -0.6, -0.1, 0.3]))

    def columns(treated: Mask, rng: np.random.Generator) -> dict[str, Any]:
        reached = rng.random((len(treated), 1)) < np.where(treated[:, None], drug, control)
        return {"grade": 1 + reached.sum(axis=1)}

    truths = {("ARR", level): gain for level, gain in enumerate(control - drug, 2)}
    return Scenario("ordinal", 600, 0.5, columns, truths)


def _overdispersed() -> Scenario:
    """Patients' own rates are log-normal, where the model takes them to be gamma."""

    def columns(treated: Mask, rng: np.random.Generator) -> dict[str, Any]:
        days, own = rng.integers(200, 500, len(treated)), rng.lognormal(-0.32, 0.8, len(treated))
        return {"days": days, "attacks": rng.poisson(2 * days / 365.25 * own * 0.6**treated)}

    truths = {("rate_ratio", 365.25): 0.6, ("rate_difference", 365.25): -0.8}
    return Scenario("count", 300, 0.5, columns, truths)


SCENARIOS: dict[str, Callable[[], Scenario]] = {
    **{f"{name} effect": partial(_timed, ratio) for name, ratio in _LOG_HAZARD_RATIOS.items()},
    "unequal variances": _unequal_variances,
    "uneven odds": _uneven_odds,
    "overdispersion": _overdispersed,
}


def covered(scenario: Scenario, seed: int) -> list[bool]:
    """For each of the scenario's truths, whether one trial's interval holds it."""
    rng = np.random.default_rng(seed)
    treated = rng.random(scenario.patients) < scenario.share_treated
    data = pd.DataFrame(
        {"arm": np.where(treated, "drug", "placebo")} | scenario.columns(treated, rng)
    )
    trial = open_study(arms_study(outcome=outcome_of(scenario.outcome), covariates={}), data)
    posterior = sample(arms_model(trial), trial, seed, Watcher(), (_EFFORT,))
    predictors, found = under_each(posterior, Rows.of(1, {}), (1, 0)), []
    for (key, at), truth in scenario.truths.items():
        endpoint = Endpoint.of(posterior.model.family, trial.study.outcome, at)
        low, high = np.quantile(endpoint.compare(predictors, [key])[key], [0.025, 0.975])
        found.append(bool(low < truth < high))
    return found


def coverage(name: str, replicates: int) -> Floats:
    """The share of trials whose interval holds each truth. No two scenarios share a seed."""
    scenario, first = SCENARIOS[name](), 10**6 * list(SCENARIOS).index(name)
    return np.mean([covered(scenario, first + n) for n in range(replicates)], axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--replicates", type=int, default=400)
    options = parser.parse_args()
    threadpool_limits(1)
    for name in options.scenarios:
        found = coverage(name, options.replicates)
        each = ", ".join(
            f"{key}{f' at {at:g}' if at else ''} {share:.0%}"
            for (key, at), share in zip(SCENARIOS[name]().truths, found, strict=True)
        )
        print(f"{name:<18} {found.mean():.1%}: {each}", flush=True)


if __name__ == "__main__":
    main()
