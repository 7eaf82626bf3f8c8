"""How often the 95% band covers the true curve, over simulated meta-analyses of 12 trials."""

import argparse

import numpy as np

from effectlens.effects.curves import CurveDraws
from effectlens.effects.estimates import band
from effectlens.fitting.dose_analysis import choose_knots
from effectlens.fitting.runner import running
from effectlens.model.posterior import Posterior
from effectlens.studies.catalogue import open_study

from .simulated import dose_data, dose_study, true_curve

DOSES = np.array([5.0, 10, 20, 30, 40])


def covered(posterior: Posterior) -> list[bool]:
    _, lower, upper = band(CurveDraws(posterior, {}, ()).log_odds_ratio("alpha", DOSES, {}), 0.95)
    return list((lower < true_curve(DOSES)) & (true_curve(DOSES) < upper))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=40)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    with running("coverage", 1, options.jobs) as runner:
        for knots in (1, "auto"):
            study = dose_study({"knots": knots})
            trials = (open_study(study, dose_data(12, seed)) for seed in range(options.replicates))
            hits = np.array([covered(choose_knots(runner, trial)[1]) for trial in trials])
            shares = zip(DOSES, hits.mean(axis=0), strict=True)
            by_dose = ", ".join(f"{share:.0%} at {dose:g}" for dose, share in shares)
            print(f"knots = {knots}: {hits.mean():.0%} overall; {by_dose}", flush=True)
        runner.forget()


if __name__ == "__main__":
    main()
