"""How often the 95% interval for the average trial's effect covers the truth, in simulated trials."""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from effectlens.effects.estimates import band
from effectlens.examples.catalogue import open_study
from effectlens.fitting.sampling.runner import Run, Runner, running
from effectlens.fitting.sampling.sampler import Effort
from effectlens.model.ladder import arms_model
from effectlens.study.trial import Rows
from tests.support.simulated_trials import trials_data, trials_study

TRIALS, TAUS = (5, 20), (0.0, 0.2, 0.6)
LOG_ODDS_RATIO = -0.4
LEAST_EACH, LEAST_OVERALL = 0.85, 0.93

_EFFORT = Effort(chains=2, draws=500, tune=150)
# About one short table of counts in a thousand would be stopped as looking like percentages.
_STUDY = trials_study(outcome={"column": "events", "total": "n", "harmful": True, "percent": False})


def coverage(runner: Runner, trials: int, tau: float, replicates: int) -> float:
    """The share of replicates whose interval holds the true log odds ratio."""
    jobs, designs = {}, [{"placebo": 0.0, "drug": LOG_ODDS_RATIO}] * trials
    for n in range(replicates):
        seed = 1_000_000 * trials + 100_000 * TAUS.index(tau) + n
        trial = open_study(_STUDY, trials_data(designs, tau, seed))
        jobs[n] = Run(arms_model(trial), trial, (_EFFORT,), n)
    hits = []
    for posterior in runner.fit(f"{trials} trials, τ {tau}", jobs).values():
        control, treated = posterior.under_arms(Rows.of(1, {}), [0, 1])
        _, lower, upper = band((treated.eta - control.eta)[0], 0.95)
        hits.append(lower < LOG_ODDS_RATIO < upper)
    return float(np.mean(hits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with running("group coverage", 1, options.jobs) as runner:
        found = [coverage(runner, *case, options.replicates) for case in product(TRIALS, TAUS)]
        runner.forget()
    rows, columns = pd.Index(TRIALS, name="trials"), pd.Index(TAUS, name="τ")
    print(pd.DataFrame(np.reshape(found, (len(TRIALS), -1)), rows, columns).map("{:.0%}".format))
    print(f"{np.mean(found):.1%} overall")
    if min(found) < LEAST_EACH or np.mean(found) < LEAST_OVERALL:
        raise SystemExit(f"Each must be {LEAST_EACH:.0%} or more, and all {LEAST_OVERALL:.0%}.")


if __name__ == "__main__":
    main()
