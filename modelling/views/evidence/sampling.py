"""Panels on whether the sampler can be trusted."""

import re

import numpy as np

from ...figures.chains import convergence_plot, rank_plot, trace_plot
from ...model.posterior import MAX_RHAT, MIN_ESS
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Choice, Settings
from ..panels import Panel, Panels
from .model_checks import model_name

_LOG_DENSITY = "lp"


def _readable(fit: StoredFit, parameter: str) -> str:
    if fit.study.dose and fit.study.dose.pool_drugs:
        return re.sub(r"^pooled\b", "shared curve", parameter)
    return parameter


def parameter_control(fit: StoredFit) -> Choice:
    kinds = {"beta": "", "sigma": "scale: ", "rho": "correlation: "}
    options = {
        f"{variable}:{n}": words.opening(kinds[variable] + _readable(fit, name))
        for variable, names in fit.posterior().names.items()
        for n, name in enumerate(names)
    }
    return Choice("Parameter", _LOG_DENSITY, {_LOG_DENSITY: "Log density"} | options)


def diagnostics(fit: StoredFit, _: Settings) -> Panels:
    def shown(value: float | None, decimals: int) -> str:
        return "undefined" if value is None else words.fixed(value, decimals)

    rows = [
        (
            words.opening(model_name(fit, name)),
            shown(each.rhat, 3),
            shown(each.ess_bulk, 0),
            shown(each.ess_tail, 0),
            str(each.divergences),
            str(each.attempts),
        )
        for name, each in fit.diagnostics.items()
    ]
    posterior = fit.posterior()
    rhat, bulk, _tail = posterior.convergence
    ratio = bulk / posterior.diagnostics.draws
    return {
        "diagnostics": Panel(
            "The sampler's checks, for each model fitted",
            warnings=fit.problems,
            table=[
                (
                    "Fit",
                    "Worst R-hat",
                    "Least bulk ESS",
                    "Least tail ESS",
                    "Divergences",
                    "Attempts",
                ),
                *rows,
            ],
            notes=[
                f"To pass: R-hat at most {MAX_RHAT}, at least {MIN_ESS} effective draws (ESS) and no "
                "divergences. Whether the model suits the trial is a separate question."
            ],
        ),
        "convergence": Panel(
            "R-hat and effective draws, for every parameter",
            text=[
                f"Each of the {len(rhat):,} dots should lie under the line. "
                f"The lowest ratio is {words.fixed(float(np.min(ratio)), 2)}."
            ],
            figure=convergence_plot(rhat, ratio),
        ),
    }


def chains(fit: StoredFit, settings: Settings) -> Panels:
    posterior, key = fit.posterior(), settings["parameter"]
    if key == _LOG_DENSITY:
        name, draws = "Log density", posterior.stats[key].astype(float)
    else:
        variable, position = key.split(":")
        name = _readable(fit, posterior.names[variable][int(position)])
        draws = posterior.draws[variable][:, :, int(position)].astype(float)
    means = ", ".join(words.significant(mean, 4) for mean in draws.mean(axis=1))
    return {
        "trace": Panel(
            f"Trace: {name}",
            text=[f"The chains should overlap without drifting. Their means are {means}."],
            figure=trace_plot(draws, "Value"),
            draws=lambda: {f"chain {n}": chain for n, chain in enumerate(draws, 1)},
        ),
        "ranks": Panel(
            f"Ranks: {name}",
            text=["Chains that agree each stay near the dotted line."],
            figure=rank_plot(draws),
        ),
    }
