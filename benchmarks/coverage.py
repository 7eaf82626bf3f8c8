"""How often the default curve's 95% band covers the truth, over simulated shapes and trials."""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from effectlens.arrays import Floats
from effectlens.effects.dose.curves import CurveDraws
from effectlens.effects.estimates import band
from effectlens.examples.catalogue import open_study
from effectlens.fitting.sampling.runner import Run, Runner, running
from effectlens.fitting.sampling.sampler import Effort
from effectlens.model.dose_model import dose_model
from tests.support.simulated import DOSES, dose_data, dose_study

SHAPES: dict[str, Callable[[Floats], Floats]] = {
    "Steep Emax": lambda dose: dose / (dose + 3),
    "Gentle Emax": lambda dose: 1.2 * dose / (dose + 15),
    "Line": lambda dose: dose / 60,
    "Sigmoid": lambda dose: dose**4 / (dose**4 + 20**4),
    "Umbrella": lambda dose: dose / 20 * np.exp(1 - dose / 20),
    "Late rise": lambda dose: (dose / 60) ** 4,
    "None": lambda dose: 0 * dose,
    "Odds ratio 50": lambda dose: 4.3 * dose / (dose + 6),
}
"""True log odds ratios."""

_EFFORT = Effort(chains=2, draws=500, tune=150)
_STUDY = dose_study(outcome={"column": "events", "total": "n", "harmful": True, "percent": False})


def one_trial(shape: str, seed: int) -> pd.DataFrame:
    """Placebo, the lowest and highest doses, and two of those between."""
    rng = np.random.default_rng(seed)
    doses = np.array([0, DOSES[0], *rng.choice(DOSES[1:-1], 2, replace=False), DOSES[-1]])
    sizes = rng.integers(80, 250, len(doses))
    events = rng.binomial(sizes, expit(rng.normal(-1.5, 0.5) + SHAPES[shape](doses)))
    drugs = np.where(doses, "alpha", "placebo")
    return pd.DataFrame({"trial": "T1", "drug": drugs, "dose": doses, "n": sizes, "events": events})


def coverage(runner: Runner, shape: str, trials: int, replicates: int) -> Floats:
    """At each of `DOSES`, the share of replicates whose band holds the truth."""
    jobs, truth = {}, SHAPES[shape](DOSES)
    for n in range(replicates):
        seed = 1000 * list(SHAPES).index(shape) + n
        data = (
            dose_data(trials, seed, curve=SHAPES[shape]) if trials > 1 else one_trial(shape, seed)
        )
        trial = open_study(_STUDY, data)
        jobs[n] = Run(dose_model(trial), trial, (_EFFORT,), n)
    hits = []
    for posterior in runner.fit(shape, jobs).values():
        _, lower, upper = band(CurveDraws(posterior, {}, ()).contrast("alpha", DOSES, {}), 0.95)
        hits.append((lower < truth) & (truth < upper))
    return np.mean(hits, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with running("coverage", 1, options.jobs) as runner:
        for trials in (1, 12):
            found = {x: coverage(runner, x, trials, options.replicates) for x in SHAPES}
            table = pd.DataFrame(found, DOSES).T
            print(f"{trials} trials: {table.mean(axis=None):.1%} overall", flush=True)
            print(table.map("{:.0%}".format), flush=True)
        runner.forget()


if __name__ == "__main__":
    main()
