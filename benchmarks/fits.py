"""Effective draws per CPU-second: the fast path beside plain PyMC, on one core.

The measure is the smallest bulk ESS over all coefficients and scales, per CPU-second of warm-up
and sampling, for 4 chains of 1,000 draws. Compiling is left out of both; the fast path's time
includes its Newton fit and tables. The baseline is the best of the adaptations tried.
"""

import argparse
import resource
from time import process_time

import numpy as np
import nutpie
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

from effectlens.arrays import Floats
from effectlens.fitting.sampling.pymc_model import plain_model
from effectlens.fitting.sampling.sampler import Effort, Watcher, run_nuts
from effectlens.fitting.sampling.target import build_target
from effectlens.model.terms import Model
from effectlens.study.trial import Trial
from tests.support.studies import FILES, NETWORK, OTHER_OUTCOMES, benchmark_model

# The adaptation that plain PyMC gets, low_rank unless listed; --both tries the other too.
BEST = dict.fromkeys(("antipsychotics", "ssri", "colon", "cd4", "strep"), "diag")


def efficiency(label: str, variables: list[Floats], seconds: float, divergences: int) -> float:
    ess = array_stats.ess(np.concatenate(variables, axis=2).transpose(2, 0, 1)).min()
    print(
        f"  {label:<24} {seconds:7.1f} CPU s  ESS {ess:5.0f}  {ess / seconds:7.2f} per s  "
        f"{divergences} divergences",
        flush=True,
    )
    return float(ess / seconds)


def fast(model: Model, trial: Trial, seed: int) -> float:
    start = process_time()
    draws, stats = run_nuts(build_target(model, trial), Effort(), seed, Watcher())
    seconds, divergences = process_time() - start, int(stats["diverging"].sum())
    return efficiency(f"fast, seed {seed}", [draws["beta"], draws["sigma"]], seconds, divergences)


def plain(model: Model, trial: Trial, adaptation: str, draws: int) -> float:
    compiled = nutpie.compile_pymc_model(plain_model(model, trial))
    start = process_time()
    trace = nutpie.sample(
        compiled,
        draws=draws,
        tune=draws,
        chains=4,
        cores=1,
        seed=1,
        adaptation=adaptation,
        progress_bar=False,
    )
    seconds, posterior = process_time() - start, trace["posterior"]
    variables = [posterior[x].to_numpy() for x in posterior if x in ("beta", "sigma")]
    divergences = int(trace["sample_stats"]["diverging"].sum())
    return efficiency(f"plain PyMC, {adaptation}", variables, seconds, divergences)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=[*FILES, *OTHER_OUTCOMES, NETWORK])
    parser.add_argument(
        "--baseline-draws", type=int, default=1000, help="of each chain, and as many to warm up"
    )
    parser.add_argument("--both", action="store_true", help="try both adaptations for the baseline")
    options = parser.parse_args()
    threadpool_limits(1)
    ours = {}
    for name in options.studies:
        print(name, flush=True)
        model, trial = benchmark_model(name)
        run_nuts(build_target(model, trial), Effort(draws=5, tune=5), 0, Watcher())
        ours[name] = np.median([fast(model, trial, seed) for seed in (1, 2, 3)])
    print(
        f"Peak memory of the fast path: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB"
    )
    for name in options.studies:
        print(name, flush=True)
        adaptations = ("diag", "low_rank") if options.both else (BEST.get(name, "low_rank"),)
        baseline = max(
            plain(*benchmark_model(name), each, options.baseline_draws) for each in adaptations
        )
        print(f"  {ours[name] / baseline:.0f}x the baseline", flush=True)


if __name__ == "__main__":
    main()
