"""The Population page: who gains, and how much, across the trial."""

from dataclasses import replace

import numpy as np

from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import find_pair
from ...effects.estimates import estimate
from ...effects.losses import loss_warnings, losses
from ...effects.prior_conflicts import prior_warnings
from ...figures.distributions import histograms
from ...figures.intervals import Estimates, forest
from ...figures.theme import CONTRAST, INK, axis, figure, line, ribbon, rule, tint
from ...model.stored_fit import StoredFit
from ...model.summaries import MeasureSpread, Population
from .. import bedside, words
from ..asked import asked_part
from ..comparison import SCALES, Comparison, model_control, model_phrases, model_title
from ..controls import Controls, Settings
from ..modification import modifiers_found
from ..page import Page
from ..panels import Panel, Panels
from ..question import Question
from ..shapes import describe_shape

_WHOLE_RANGE = 1.0


def controls(fit: StoredFit) -> Controls:
    return {"model": model_control(fit)}


def trial_question(comparison: Comparison, model: str) -> Question:
    """Two arms under one model, for no patient in particular."""
    fit = comparison.fit
    return Question(
        words.source_of(fit.study),
        comparison=f"{comparison.treated} against {comparison.control}",
        model=model_title(fit, model),
        interval=f"{100 * PATIENT_INTERVAL:g}%",
        warnings=(*fit.problems, *prior_warnings(fit, model), *loss_warnings(fit, comparison.pair)),
    )


def question(fit: StoredFit, settings: Settings) -> Question:
    asked = trial_question(Comparison(fit, find_pair(fit)), settings["model"])
    return replace(asked, subgroup="All patients")


def _everything(fit: StoredFit, settings: Settings) -> Panels:
    assert fit.summaries.populations
    model, comparison = settings["model"], Comparison(fit, find_pair(fit))
    population = fit.summaries.populations[model]
    panels = {
        "average": _average(comparison, population, model),
        "estimates": _estimates(comparison, population),
    }
    if fit.study.covariates:
        panels["quarters"] = _quarters(comparison, population)
        panels["risks"] = _risks(comparison, population)
        panels |= {name: _spread(comparison, population.spreads[name], name) for name in SCALES}
        panels |= {f"{name}_by_risk": _by_risk(comparison, population, name) for name in SCALES}
    return panels


def _average(comparison: Comparison, population: Population, model: str) -> Panel:
    fit, average = comparison.fit, population.average
    outcome, arr = fit.study.outcome, average.measures["ARR"]
    # Three values stand in for the draws: their median and whole range are those that were stored.
    control = np.full(3, average.measures["risk_control"].median)
    risks = control, control - [arr.lower, arr.median, arr.upper]
    gain = estimate(comparison.gain_sign * (risks[0] - risks[1]), _WHOLE_RANGE)
    who = "simulated patients" if fit.study.simulated else "patients"
    return Panel(
        words.outcome_heading(outcome),
        f"Out of 1,000 {who}, averaged over all {fit.summaries.patients:,} in the trial",
        bedside.headline(outcome, comparison.control, comparison.treated, *risks, _WHOLE_RANGE),
        warnings=trial_question(comparison, model).warnings,
        text=modifiers_found(fit),
        icons=bedside.icons(
            outcome, comparison.treated, *bedside.frequencies(*risks), comparison.control
        ),
        facts=[
            (
                f"Chance that {comparison.treated} is better on average",
                words.opening(words.chance(comparison.does_better(average))),
            ),
            bedside.number_needed(gain),
            ("Risk ratio", words.with_interval(average.measures["RR"], words.ratio)),
        ],
        notes=[
            f"Everyone given {comparison.treated} against everyone given {comparison.control}, "
            f"under {model_phrases(fit)[model]}. Ranges are {words.USUAL_INTERVAL}s.",
            *losses(fit, comparison.pair),
        ],
    )


def _estimates(comparison: Comparison, population: Population) -> Panel:
    rows = [
        (label, *words.interval_cells(population.average.measures[measure], show))
        for measure, label, show in comparison.measure_rows()
    ]
    return Panel(
        "The trial's average",
        table=[("Measure", *words.interval_headings(PATIENT_INTERVAL)), *rows],
        notes=[
            "Each is its own median, so the risks may not differ by exactly the ARR. This odds "
            "ratio compares average risks, so it lies nearer 1 than a single patient's."
        ],
    )


def _range(spread: MeasureSpread, show: words.Format, unit: str = "") -> str:
    low, middle, high = map(show, spread.percentiles)
    if low == high:
        return f"all or nearly all patients have {middle}{unit}"
    return f"the middle patient has {middle}{unit}, and 9 in 10 have {low} to {high}"


def _risks(comparison: Comparison, population: Population) -> Panel:
    arms = [
        (population.spreads[measure], name, colour) for measure, name, colour in comparison.arms
    ]
    series = [
        (100 * np.array(s.histogram.edges), s.histogram.counts, c, name) for s, name, c in arms
    ]
    return Panel(
        f"{comparison.risk_word} across patients",
        text=[f"With {name}, {_range(spread, words.percent)}." for spread, name, _ in arms],
        figure=histograms(series, f"{comparison.fit.study.outcome.name} (%)"),
    )


def _spread(comparison: Comparison, spread: MeasureSpread, measure: str) -> Panel:
    scale, histogram = SCALES[measure], spread.histogram
    series = [(scale.factor * np.array(histogram.edges), histogram.counts, CONTRAST, "")]
    return Panel(
        f"{scale.name} across patients",
        text=[f"{words.opening(_range(spread, scale.show, scale.unit))}."],
        notes=["Each patient counts once, at their median estimate."],
        figure=histograms(series, scale.axis, comparison.sides(measure), scale.no_effect),
    )


def _by_risk(comparison: Comparison, population: Population, measure: str) -> Panel:
    scale, baseline = SCALES[measure], 100 * np.array(population.baseline_bands)
    low, middle, high = np.transpose(population.spreads[measure].by_baseline)
    traces = [
        ribbon(baseline, scale.factor * low, scale.factor * high, tint(CONTRAST, 0.18)),
        line(baseline, scale.factor * middle, CONTRAST),
    ]
    across = f"{comparison.risk_word} with {comparison.control}"
    x = axis(f"{across} (%)")
    shape = describe_shape(
        baseline,
        middle,
        lambda risk: f"{words.significant(risk, 2)}%",
        lambda y: scale.show(y) + scale.unit,
    )
    return Panel(
        f"{scale.name} by baseline risk",
        text=[
            f"As the {words.in_sentence(across)} grows, the {words.in_sentence(scale.name)} {shape}. "
            f"Above {scale.no_effect:g} favours {comparison.favoured(measure)[1]}."
        ],
        figure=figure(traces, x, axis(scale.axis), 260, shapes=[rule(y=scale.no_effect)]),
        notes=["The band holds 9 in 10 patients' medians; it is not an uncertainty interval."],
    )


def _quarters(comparison: Comparison, population: Population) -> Panel:
    quarters = population.quarters
    names = [f"Quarter {n}, at {words.percent(q.baseline_risk)}" for n, q in enumerate(quarters, 1)]
    sets = [
        Estimates.listed([quarter.modelled for quarter in quarters], 100, CONTRAST, "Modelled"),
        Estimates.listed([quarter.observed for quarter in quarters], 100, INK, "Observed"),
    ]
    rows = [
        (
            name,
            f"{quarter.patients:,}",
            words.with_interval(quarter.modelled, words.points),
            words.with_interval(quarter.observed, words.points) if quarter.observed else "too few",
        )
        for name, quarter in zip(names, quarters, strict=True)
    ]
    return Panel(
        "Modelled beside observed, by quarter of baseline risk",
        text=[
            f"ARR in percentage points, with {words.USUAL_INTERVAL}s. Observed values are crude differences."
        ],
        figure=forest(names, sets, SCALES["ARR"].axis, comparison.sides("ARR"), no_effect=0),
        table=[
            ("Baseline risk", "Patients", "Modelled ARR (points)", "Observed ARR (points)"),
            *rows,
        ],
    )


POPULATION = Page(
    "population", "Population", controls, (asked_part(question), _everything), question
)
