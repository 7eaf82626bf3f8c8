"""Simulation-based calibration of the sampler, for each kind of term and of outcome.

Parameters are drawn from the priors by plain PyMC, outcomes from those, and the fast path is
fitted to the outcomes. If it is exact, each true value's rank among its draws is uniform.
"""

import argparse
from dataclasses import replace
from math import ceil
from pathlib import Path

import numpy as np
import pymc as pm
from scipy import stats

from effectlens.arrays import Codes, Floats
from effectlens.examples.catalogue import open_study
from effectlens.families.base import Predictor
from effectlens.families.time_to_event import TimeToEvent
from effectlens.fitting.sampling.pymc_model import plain_model
from effectlens.fitting.sampling.runner import Run, Runner, running
from effectlens.fitting.sampling.sampler import Effort
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import arms_model, ladder
from effectlens.model.terms import Model
from effectlens.progress import shown_progress
from effectlens.study.response import Response
from effectlens.study.trial import Trial
from tests.support.simulated import (
    arms_study,
    arms_trial,
    dose_data,
    dose_study,
    outcome_of,
    outcomes_data,
)

KINDS = (
    *("smooth", "interaction", "ordinal", "grouped", "dose smooth", "dose spline"),
    *("time outcome", "continuous outcome", "ordinal outcome", "count outcome"),
)
RANKS, BINS = 100, 10
_PLOTS_ACROSS = 5

_EFFORT = Effort(chains=2, draws=RANKS // 2, tune=100, thin=3, target_accept=0.9)
_PRIORS = {"intercept": {"scale": 1}, "covariate": {"scale": 0.7}, "treatment": {"scale": 0.7}}


def example(kind: str) -> tuple[Model, Trial]:
    if kind.endswith("outcome"):
        priors = _PRIORS | {"shape": {"scale": 0.7}, "baseline_scale": {"scale": 0.5}}
        study = arms_study(outcome=outcome_of(kind.split()[0]), priors=priors)
        trial = open_study(study, outcomes_data(150))
        return arms_model(trial, ["marker"]), trial
    if kind.startswith("dose"):
        priors = _PRIORS | {"dose": {"family": "student_t", "scale": 0.5}}
        knots = 1 if kind == "dose spline" else None
        trial = open_study(dose_study({"knots": knots or "smooth"}, priors=priors), dose_data(6))
        return dose_model(trial, knots), trial
    priors = _PRIORS | {"group_scale": {"scale": 0.7}}
    trial = arms_trial(400, priors=priors, models={"subgroups": {"age": [60], "stage": []}})
    if kind == "grouped":
        return ladder(trial, None)["subgroups"], trial
    if kind == "ordinal":
        return arms_model(trial, ["stage"], ordinal=("stage",)), trial
    return arms_model(trial, ["age", "stage"], interact=kind == "interaction"), trial


def simulated(model: Model, trial: Trial, beta: Floats, rng: np.random.Generator) -> list[Response]:
    """The trial's outcomes under each column of coefficients."""
    (design, used), (profiles, own) = model.design(trial.rows), model.auxiliary_design
    auxiliary = np.tensordot(model.carriers(trial.rows), profiles @ beta[own], 1).swapaxes(0, 1)
    predictor, family = Predictor(design @ beta[used], auxiliary), model.family
    if not isinstance(family, TimeToEvent):
        return [
            replace(trial.response, value=y)
            for y in family.simulate(predictor, trial.response, rng).T
        ]
    # The event comes in the first interval whose own exponential wait ends within it.
    starts = np.array([0, *family.cuts])[:, None, None]
    waits = rng.exponential(np.exp(-predictor.eta - auxiliary) / family.rate)
    times = np.where(waits < np.diff(starts, axis=0, append=np.inf), starts + waits, np.inf).min(
        axis=0
    )
    followed = family.horizon * rng.uniform(0.3, 1.2, len(times))
    return [Response.of(1.0 * (t < followed), time=np.minimum(t, followed)) for t in times.T]


def ranks(runner: Runner, kind: str, replicates: int) -> dict[str, Codes]:
    """For each coefficient and scale, the truth's rank in every replicate."""
    model, trial = example(kind)
    plain, rng = plain_model(model, trial), np.random.default_rng(runner.seed)
    variables = [plain[name] for name in ("beta", "sigma") if name in plain.named_vars]
    drawn = pm.draw(variables, replicates, rng, mode="FAST_COMPILE")
    truths = np.hstack(drawn)
    outcomes = simulated(model, trial, drawn[0].T, rng)
    jobs = {
        n: Run(model, replace(trial, response=y), (_EFFORT,), n) for n, y in enumerate(outcomes)
    }
    fits = runner.fit(kind, jobs)
    draws = np.array([np.vstack([fit.coefficients, fit.pooled("sigma")]) for fit in fits.values()])
    names = [*fits[0].names["beta"], *(f"scale: {name}" for name in fits[0].names["sigma"])]
    found = (draws[:, :, : RANKS - 1] < truths[:, :, None]).sum(axis=2)
    return dict(zip(names, found.T, strict=True))


def least_p_value(found: dict[str, Codes]) -> float:
    """Of tests for a shift and for a wrong spread in every parameter, by Bonferroni's rule."""
    centred = np.array(list(found.values())) - (RANKS - 1) / 2
    uniform = np.arange(RANKS) - (RANKS - 1) / 2
    sizes = [
        ((centred**power).mean(axis=1) - (uniform**power).mean()) / (uniform**power).std()
        for power in (1, 2)
    ]
    largest = np.abs(sizes).max() * np.sqrt(centred.shape[1])
    return float(min(2 * stats.norm.sf(largest) * np.size(sizes), 1))


def rank_plots(results: dict[str, dict[str, Codes]]) -> str:
    """An SVG: for each kind, the ranks of its last parameter and of a coefficient, in their 99% band."""
    parts = []
    for place, (kind, found) in enumerate(results.items()):
        tier, column = divmod(place, _PLOTS_ACROSS)
        last = list(found)[-1]
        coefficient = [x for x in found if x != last and not x.startswith("scale: ")][-1]
        for row, name in enumerate((last, coefficient), 2 * tier):
            counts = np.bincount(found[name] * BINS // RANKS, minlength=BINS)
            unit = 40 * BINS / counts.sum()
            low, high = unit * stats.binom.ppf([0.005, 0.995], counts.sum(), 1 / BINS)
            bars = "".join(
                f'<rect x="{16 * n}" y="{110 - unit * count:.1f}" width="14" height="{unit * count:.1f}"/>'
                for n, count in enumerate(counts)
            )
            parts.append(
                f'<g transform="translate({10 + 180 * column} {10 + 130 * row})">'
                f'<text y="10" font-weight="bold">{kind}</text><text y="24">{name[:32]}</text>'
                f'<rect y="{110 - high:.1f}" width="158" height="{high - low:.1f}" fill="#dde3e8"/>'
                f'<g fill="#2b7a78" opacity=".8">{bars}</g></g>'
            )
    width, height = 180 * _PLOTS_ACROSS, 10 + 260 * ceil(len(results) / _PLOTS_ACROSS)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="9"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(parts)}</svg>\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS, help=f"any of {KINDS}")
    parser.add_argument("--replicates", type=int, default=400)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--scheduler", help="the address of a Dask cluster")
    parser.add_argument("--plots", type=Path, default=Path("docs/calibration.svg"))
    options = parser.parse_args()
    with (
        shown_progress() as progress,
        running("calibration", 1, options.jobs, options.scheduler, progress) as runner,
    ):
        results = {kind: ranks(runner, kind, options.replicates) for kind in options.kinds}
        runner.forget()
    for kind, found in results.items():
        print(
            f"{kind:<18} {len(found):3} parameters, least adjusted p = {least_p_value(found):.2f}"
        )
    options.plots.write_text(rank_plots(results))


if __name__ == "__main__":
    main()
