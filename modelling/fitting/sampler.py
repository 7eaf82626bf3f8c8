"""NUTS through nutpie on the compiled density, checked, and retried with more care."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

import numba
import numpy as np
import nutpie

from ..errors import EffectLensError
from ..model.posterior import AXES, Posterior, for_storage
from ..model.terms import Model
from ..study.trial import Floats, Trial
from .density import Target, evaluate
from .diagnostics import diagnose
from .target import build_target, dimensions

_STATS = {
    "logp": "lp",
    "diverging": "diverging",
    "energy": "energy",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
}


@dataclass(frozen=True)
class Effort:
    chains: int = 4
    draws: int = 1000
    tune: int = 200
    target_accept: float = 0.8
    thin: int = 1
    adaptation: str = "diag"


ATTEMPTS = (
    Effort(),
    Effort(tune=400, target_accept=0.95, thin=2),
    Effort(tune=1000, target_accept=0.995, thin=3, adaptation="low_rank"),
)
"""Each keeps as many draws; a later one is tried only when the one before fails its checks."""


@dataclass(frozen=True)
class Watcher:
    """The caller's hold on a running sampler."""

    cores: int = 1
    report: Callable[[float], None] | None = None
    """Told the fraction done."""
    stop: Event | None = None


def sample(
    model: Model, trial: Trial, seed: int, watcher: Watcher, attempts: tuple[Effort, ...] = ATTEMPTS
) -> Posterior:
    target = build_target(model, trial)
    for effort in attempts:
        draws, stats = run_nuts(target, effort, seed, watcher)
        convergence, diagnostics = diagnose(draws, stats)
        if not diagnostics.problems:
            break
    return Posterior(
        model,
        {name: for_storage(values) for name, values in draws.items()},
        stats,
        convergence,
        diagnostics.model_copy(update={"attempts": attempts.index(effort) + 1}),
    )


def compiled_density(
    target: Target,
) -> Callable[[Floats, bool], tuple[float, Floats, Floats, Floats, Floats]]:
    """`evaluate` without Numba's dispatch, which would work out every array's type at each step."""
    dispatcher: Any = evaluate
    types = tuple(map(numba.typeof, (target, np.zeros(1), True)))
    return partial(dispatcher.compile(types), target)


def run_nuts(
    target: Target, effort: Effort, seed: int, watcher: Watcher
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The draws of each of `AXES`, and the sampler's statistics."""
    size = dimensions(target)
    compiled = compiled_density(target)

    def density(point: Floats) -> tuple[float, Floats]:
        return compiled(point, True)[:2]

    def report(chains: list[Any]) -> None:
        if watcher.report:
            done = sum(chain.finished_draws for chain in chains)
            watcher.report(done / sum(chain.total_draws for chain in chains))

    running = nutpie.sample(
        nutpie.compiled_pyfunc.from_pyfunc(
            size,
            lambda: density,
            lambda *_: lambda point: {"point": point.copy()},
            [np.dtype(float)],
            [(size,)],
            ["point"],
            make_initial_point_fn=lambda start: np.random.default_rng(start).uniform(-2, 2, size),
        ),
        draws=effort.draws * effort.thin,
        tune=effort.tune,
        chains=effort.chains,
        cores=min(watcher.cores, effort.chains),
        seed=seed,
        target_accept=effort.target_accept,
        adaptation=effort.adaptation,
        save_warmup=False,
        progress_bar=False,
        progress_callback=report,
        blocking=False,
    )
    trace = _wait(running, watcher.stop)
    kept = slice(effort.thin - 1, None, effort.thin)
    stats = {ours: trace["sample_stats"][name].to_numpy() for name, ours in _STATS.items()}
    # A divergence among the draws thinned away still counts.
    diverging = stats["diverging"].reshape(effort.chains, -1, effort.thin).any(axis=2)
    stats = {name: values[:, kept] for name, values in stats.items()} | {"diverging": diverging}

    points = trace["posterior"]["point"].to_numpy()[:, kept].reshape(-1, size)
    expanded = [compiled(point, False)[2:] for point in points]
    coefficients, scales, roots = (np.array(values) for values in zip(*expanded, strict=True))
    correlations = (roots @ roots.mT)[:, *np.tril_indices(roots.shape[1], -1)]
    variables = zip(AXES, (coefficients, scales, correlations), strict=True)
    shape = effort.chains, effort.draws
    return {name: values.reshape(*shape, values.shape[1]) for name, values in variables}, stats


def _wait(running: Any, stop: Event | None) -> Any:
    """The whole trace or an exception: left to itself, nutpie answers Ctrl-C with part of one."""
    try:
        while not (stop and stop.is_set()):
            with suppress(TimeoutError):
                return running.wait(timeout=0.1)
        raise KeyboardInterrupt
    except RuntimeError as error:
        raise EffectLensError(f"The sampler could not run on this model: {error}") from error
    except KeyboardInterrupt:
        running.cancel()
        raise
