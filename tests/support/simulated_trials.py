"""Simulated sets of trials with arms, for the benchmarks and the tests."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from effectlens.study.spec import Study


def trials_study(**changes: Any) -> Study:
    content = {
        "title": "Simulated trials",
        "simulated": True,
        "outcome": {"column": "events", "total": "n", "harmful": True, "label": "Relapse"},
        "treatment": {"column": "arm", "reference": "placebo"},
        "groups": {"column": "trial"},
    }
    return Study.model_validate(content | changes)


def trials_data(
    designs: Sequence[Mapping[str, float]],
    tau: float = 0.0,
    seed: int = 0,
    sizes: tuple[int, int] = (80, 250),
) -> pd.DataFrame:
    """A row of counts for each arm. A design gives one trial's arms, with their true log odds ratios."""
    rng, arms = np.random.default_rng(seed), []
    for number, design in enumerate(designs, 1):
        baseline, size = rng.normal(-1, 0.5), int(rng.integers(*sizes))
        for arm, effect in design.items():
            risk = expit(baseline + rng.normal(effect, tau / np.sqrt(2)))
            arms.append((f"T{number}", arm, size, rng.binomial(size, risk)))
    return pd.DataFrame(arms, columns=["trial", "arm", "n", "events"])


def network_designs(trials: int, arms: int, seed: int = 0) -> list[dict[str, float]]:
    """A consistent network in which most trials have a placebo, and the first drug is the commonest."""
    rng = np.random.default_rng(seed)
    names = ["placebo", *(f"drug {n}" for n in range(1, arms))]
    effects, designs = np.append(0, rng.normal(-0.5, 0.3, arms - 1)), []
    for number in range(trials):
        own, other = 1 + number % (arms - 1), int(rng.integers(1, arms))
        given = [own, other] if number % 4 == 3 and number >= arms and own != other else [0, own]
        given += [1] * (number % 3 != 0)
        designs.append({names[arm]: float(effects[arm]) for arm in given})
    return designs
