"""NUTS through nutpie on the compiled density, checked, and retried with more care."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Event
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...arrays import Floats
from ...defaults import Sampler
from ...errors import EffectLensError
from ...model.posterior import AXES, Posterior, for_storage
from ...model.terms import Model
from ...study.trial import Trial
from ..kernels.density import Target
from .diagnostics import diagnose
from .nutpie_model import PARAMETERS, nutpie, nutpie_model
from .target import build_target, dimensions, parameter_counts

STATS = {
    "logp": "lp",
    "energy": "energy",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
}
_STORED_BITS = {"beta": 12, "sigma": 12, "rho": 16}
"""A correlation matrix needs more, to stay positive definite."""
_ROTATING = {"exact_normal_trajectory": True, "max_step_size": 0.7}
"""Such steps are seldom rejected, so without a limit they would grow until they went full circle."""
_FEW_DIMENSIONS = 12
"""With no more, leapfrog steps can be longer than that limit."""


@dataclass(frozen=True)
class Effort:
    chains: int = 4
    draws: int = 1000
    tune: int = 200
    target_accept: float = 0.8
    thin: int = 1
    adaptation: str = "diag"
    rotates: bool = True
    """Whether to integrate with steps that are exact for a standard normal, in place of leapfrogs."""


ATTEMPTS = (
    Effort(),
    Effort(tune=400, target_accept=0.95, thin=2),
    Effort(tune=1000, target_accept=0.995, thin=3, adaptation="low_rank", rotates=False),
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
    model: Model,
    trial: Trial,
    seed: int,
    watcher: Watcher,
    attempts: tuple[Effort, ...] = ATTEMPTS,
    sampler: Sampler = "fast",
) -> Posterior:
    if sampler == "pymc":
        from .pymc_model import plain_model  # PyMC is slow to import.
        from .pymc_sampler import run_pymc

        run = partial(run_pymc, plain_model(model, trial))
    else:
        run = partial(run_nuts, build_target(model, trial))
    for effort in attempts:
        draws, stats = run(effort, seed, watcher)
        convergence, diagnostics = diagnose(draws, stats)
        if not diagnostics.problems:
            break
    return Posterior(
        model,
        {name: for_storage(values, _STORED_BITS[name]) for name, values in draws.items()},
        {name: for_storage(x, 20) if x.dtype == float else x for name, x in stats.items()},
        convergence,
        diagnostics.model_copy(update={"attempts": attempts.index(effort) + 1}),
    )


def run_nuts(
    target: Target, effort: Effort, seed: int, watcher: Watcher
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The draws of each of `AXES`, and the sampler's statistics."""

    def report(chains: list[Any]) -> None:
        if watcher.report:
            done = sum(chain.finished_draws for chain in chains)
            watcher.report(done / sum(chain.total_draws for chain in chains))

    running = nutpie.sample(
        nutpie_model(target),
        draws=effort.draws * effort.thin,
        tune=effort.tune,
        chains=effort.chains,
        cores=min(watcher.cores, effort.chains),
        seed=seed,
        target_accept=effort.target_accept,
        adaptation=effort.adaptation,
        progress_bar=False,
        progress_callback=report,
        return_raw_trace=True,
        blocking=False,
        **(_ROTATING if effort.rotates and dimensions(target) > _FEW_DIMENSIONS else {}),
    )
    parameters, statistics = _wait(running, watcher.stop).get_arrow_trace()

    def thinned(chains: list[Any], name: str) -> NDArray[Any]:
        """Chains by kept draws by the draws that each stands for, by values."""
        columns = (pa.array(chain.column(name))[effort.tune :] for chain in chains)
        values = [np.asarray(x.flatten() if hasattr(x, "flatten") else x) for x in columns]
        return np.reshape(values, (effort.chains, effort.draws, effort.thin, -1))

    stats = {ours: thinned(statistics, name)[:, :, -1, 0] for name, ours in STATS.items()}
    # A divergence among the draws thinned away still counts.
    stats["diverging"] = thinned(statistics, "diverging").any(axis=(2, 3))
    ends = np.cumsum(parameter_counts(target))[:-1]
    variables = np.split(thinned(parameters, PARAMETERS)[:, :, -1], ends, axis=2)
    return dict(zip(AXES, variables, strict=True)), stats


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
