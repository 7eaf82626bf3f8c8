"""The Evidence page: the data, the priors, the models and the sampler."""

import numpy as np

from ..defaults import PATIENT_INTERVAL
from ..effects.contrasts import risk_of
from ..effects.estimates import band
from ..figures.distributions import Series, ridgeline
from ..figures.intervals import Estimates, banded, forest
from ..figures.theme import axis, figure
from ..model.disclosure import SMALLEST_COUNT
from ..model.fitted import Fitted
from ..model.ladder import INTERACTION
from ..model.summaries import HIDDEN, OutcomeCount
from . import model_checks, sampling, words
from .comparison import arm_colour
from .controls import Choice, Controls, Settings
from .covariates import axis_title, rows_of, sweep
from .methods import methods
from .modification import modification_tests
from .page import Page
from .panels import Panel, Panels
from .priors import prior_check, prior_controls, prior_panels, sensitivity

_MOST_RIDGES = 60


def controls(fit: Fitted) -> Controls:
    found = prior_controls(fit.study) | {"parameter": sampling.parameter_control(fit)}
    if labels := {name: fit.study.covariate_label(name) for name in fit.study.covariates}:
        found["covariate"] = Choice("Covariate", next(iter(labels)), labels)
    return found


def _data(fit: Fitted, _: Settings) -> Panels:
    notes = [
        f"Counts under {SMALLEST_COUNT} are hidden, with any from which they could be worked out."
    ]
    return {
        "table_one": Panel(
            "The patients, by arm",
            text=fit.record.notes,
            table=fit.summaries.table_one,
            notes=notes,
        ),
        "by_arm": _by_outcome(fit, "Arm", fit.summaries.by_arm),
    }


def _by_outcome(fit: Fitted, name: str, counts: tuple[OutcomeCount, ...]) -> Panel:
    events, others = np.array([(each.events, each.others) for each in counts], float).T
    rates = 100 * events / (events + others)

    def shown(count: int | None) -> str:
        return HIDDEN if count is None else f"{count:,}"

    rows = [
        (
            each.label,
            shown(each.events),
            shown(each.others),
            "" if np.isnan(rate) else words.fixed(rate),
        )
        for each, rate in zip(counts, rates, strict=True)
    ]
    plot = forest(
        [each.label for each in counts],
        [Estimates(rates, rates, rates)],
        f"{fit.study.outcome.name} (%)",
    )
    plot["layout"]["xaxis"]["rangemode"] = "tozero"
    return Panel(
        f"Observed outcome: {name}",
        text=["Crude rates, adjusted for nothing."],
        figure=plot,
        table=[(name, "With the outcome", "Without", "Rate (%)"), *rows],
    )


def covariate_panels(fit: Fitted, settings: Settings) -> Panels:
    if not fit.study.covariates:
        return {}
    name = settings["covariate"]
    panels = {
        "by_covariate": _by_outcome(
            fit, axis_title(fit, name), fit.summaries.covariates[name].by_outcome
        )
    }
    return panels if fit.study.dose else panels | {"effect_by_arm": _effect_by_arm(fit, name)}


def _effect_by_arm(fit: Fitted, name: str) -> Panel:
    values, labels = sweep(fit, name)
    rows = rows_of(
        {other: seen.typical for other, seen in fit.summaries.covariates.items()}, {name: values}
    )
    series = [
        Series(
            100 * risk_of(fit.posterior(INTERACTION).log_odds(rows.in_arm(n))),
            arm_colour(fit, n),
            fit.study.arm_label(arm),
        )
        for n, arm in enumerate(fit.record.arms)
    ]
    title = f"{fit.study.outcome.name} (%)"
    if labels:
        plot = forest(labels, [Estimates.of(each, PATIENT_INTERVAL) for each in series], title)
    else:
        traces = [trace for each in series for trace in banded(values, each, PATIENT_INTERVAL)]
        plot = figure(
            traces, axis(axis_title(fit, name)), axis("Risk (%)", rangemode="tozero"), 340
        )
    first, last = (labels[end] if labels else words.plain(values[end]) for end in (0, -1))
    ranges = (
        f"{each.name} {' to '.join(map(words.percent, np.median(each.draws[[0, -1]], axis=1) / 100))}"
        for each in series
    )
    return Panel(
        f"Modelled risk by arm: {fit.study.covariate_label(name)}",
        text=[f"From {first} to {last}: {'; '.join(ranges)}."],
        figure=plot,
        notes=[
            f"An otherwise typical patient, under the interaction model, with {words.USUAL_INTERVAL}s."
        ],
    )


def _interactions(fit: Fitted, _: Settings) -> Panels:
    if INTERACTION not in fit.models:
        return {}
    posterior = fit.posterior(INTERACTION)
    positions = np.array(
        [
            position
            for term, span in zip(posterior.model.terms, posterior.model.spans, strict=True)
            if term.role == "interaction" and term.basis.kind != "thin_plate"
            for position in range(span.start, span.stop)
        ]
    )
    lower, upper = band(posterior.coefficients[positions], PATIENT_INTERVAL)[1:]
    text = f"{np.sum(lower * upper > 0)} of {len(positions)} have an {words.USUAL_INTERVAL} that leaves out 0."
    clearest = np.sort(np.argsort(-np.abs(lower + upper) / (upper - lower))[:_MOST_RIDGES])
    names = [posterior.names["beta"][position] for position in positions[clearest]]
    draws = posterior.coefficients[positions[clearest]]
    return {
        "ridgeline": Panel(
            "Interaction coefficients",
            text=[
                text
                + f" The {len(names)} furthest from 0 are drawn." * (len(names) < len(positions))
            ],
            figure=ridgeline(names, draws, "Log-odds, per SD or by level"),
            notes=[
                "A smooth's curved part varies by arm too; the plot of each covariate by arm shows it."
            ],
            draws=lambda: dict(zip(names, draws, strict=True)),
        )
    }


EVIDENCE = Page(
    "evidence",
    "Evidence",
    controls,
    (
        sampling.verdict,
        methods,
        _data,
        covariate_panels,
        model_checks.ladder,
        modification_tests,
        _interactions,
        model_checks.calibration,
        model_checks.predictive_checks,
        lambda fit, settings: prior_panels(fit.study, settings),
        prior_check,
        sensitivity,
        sampling.chains,
    ),
)
