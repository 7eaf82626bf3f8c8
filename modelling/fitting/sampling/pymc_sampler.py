"""NUTS through PyMC's public interface, on the plain model. It is slower, and uses no kernel of ours."""

import warnings
from typing import Any

import numpy as np
import pymc as pm

from ...arrays import Floats
from ...errors import EffectLensError
from ...model.posterior import AXES
from .sampler import STATS, Effort, Watcher

_LEAST_TUNING = 1000
"""Nothing is whitened, so the warm-up has all the posterior's shape to learn."""


def run_pymc(
    plain: Any, effort: Effort, seed: int, watcher: Watcher
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """The draws of each of `AXES`, and the sampler's statistics."""
    present, shape = [x for x in AXES if x in plain.named_vars], (effort.chains, effort.draws)
    try:
        with warnings.catch_warnings(action="ignore"):  # Our own checks follow.
            trace = pm.sample(
                effort.draws * effort.thin,
                tune=max(effort.tune, _LEAST_TUNING),
                chains=effort.chains,
                cores=min(watcher.cores, effort.chains),
                random_seed=seed,
                nuts_sampler="nutpie",
                nuts={"target_accept": effort.target_accept, "adaptation": "low_rank"},
                var_names=present,
                compute_convergence_checks=False,
                progressbar=False,
                quiet=True,
                model=plain,
            )
    except (RuntimeError, ValueError) as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise EffectLensError(f"PyMC could not run on this model: {error}") from error
    found, statistics = trace["posterior"], trace["sample_stats"]
    # PyMC answers Ctrl-C with the draws made so far, and pads the shorter chains with NaN.
    if found.sizes.get("draw") != effort.draws * effort.thin or found["beta"].isnull().any():
        raise KeyboardInterrupt

    def thinned(values: Any) -> Any:
        return values.to_numpy().reshape(*shape, effort.thin, -1)

    draws = {
        x: thinned(found[x])[:, :, -1] if x in present else np.empty((*shape, 0)) for x in AXES
    }
    stats = {
        ours: thinned(statistics[ours if ours in statistics else name])[:, :, -1, 0]
        for name, ours in STATS.items()
    }
    return draws, stats | {"diverging": thinned(statistics["diverging"]).any(axis=(2, 3))}
