"""How often the default answer follows an interaction, in simulated trials with eight covariates."""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

from effectlens.examples.catalogue import open_study
from effectlens.fitting.arms_analysis import climb_ladder, default_model
from effectlens.fitting.comparing.cross_validation import points_of
from effectlens.fitting.comparing.modification import modifications
from effectlens.fitting.sampling.runner import Runner, running
from effectlens.model.ladder import CONSTANT, INTERACTION
from tests.support.simulated import arms_study

NAMES = [f"x{n}" for n in range(8)]
"""Four numbers, then four yes-or-no columns."""


def planted_trial(patients: int, seed: int, errors: float) -> tuple[pd.DataFrame, str]:
    """A trial in which one covariate's interaction is so many standard errors, and its name."""
    rng, planted = np.random.default_rng(seed), seed % len(NAMES)
    values = np.hstack([rng.normal(size=(patients, 4)).round(2), rng.random((patients, 4)) < 0.4])
    treated, centred = rng.random(patients) < 0.5, values - values.mean(axis=0)
    design = np.column_stack([np.ones(patients), treated, centred, treated * centred[:, planted]])
    truth = np.array([-0.8, -0.4, *rng.normal(0, 0.3, len(NAMES)), 0.0])
    for _ in range(10):  # The standard error depends on the interaction's size.
        risks = expit(design @ truth)
        information = design.T @ (design * (risks * (1 - risks))[:, None])
        truth[-1] = errors * np.sqrt(np.linalg.inv(information)[-1, -1])
    died = rng.random(patients) < expit(design @ truth)
    data = pd.DataFrame(values, columns=NAMES)
    return data.assign(arm=np.where(treated, "drug", "placebo"), died=died), NAMES[planted]


def followed(runner: Runner, patients: int, seed: int, errors: float) -> tuple[bool, bool]:
    """Whether the default model has interactions, and whether it names just the planted covariate."""
    data, planted = planted_trial(patients, seed, errors)
    trial = open_study(arms_study(covariates={name: {} for name in NAMES}), data)
    scored, rungs = climb_ladder(runner, trial, points_of(trial), quick=True)
    tests = modifications(scored[CONSTANT].posterior, scored[INTERACTION].posterior, trial)
    named = [test.covariate for test in tests if test.is_strong]
    return default_model(trial, rungs, tests) == INTERACTION, named == [planted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--patients", type=int, default=600)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with running("modification", 1, options.jobs) as runner:
        for errors in (4, 0):
            found = []
            for seed in range(options.replicates):
                found.append(followed(runner, options.patients, seed, errors))
                runner.forget()
            switched, named = np.mean(found, axis=0)
            print(
                f"{errors} standard errors: followed in {switched:.1%}, named in {named:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
