"""The Population page: who gains, and how much, across the trial."""

import numpy as np

from ..defaults import PATIENT_INTERVAL
from ..effects.contrasts import find_pair
from ..effects.losses import loss_warnings, losses
from ..effects.prior_conflicts import prior_warnings
from ..figures.distributions import histograms
from ..figures.intervals import Estimates, forest
from ..figures.theme import CONTRAST, INK, axis, figure, line, ribbon, rule, tint
from ..model.fitted import Fitted
from ..model.summaries import MeasureSpread, Population
from . import bedside, words
from .comparison import SCALES, Comparison, model_control, model_phrases
from .controls import Controls, Settings
from .modification import modifiers_found
from .page import Page
from .panels import Panel, Panels


def controls(fit: Fitted) -> Controls:
    return {"model": model_control(fit)}


def _everything(fit: Fitted, settings: Settings) -> Panels:
    assert fit.summaries.populations
    model, comparison = settings["model"], Comparison(fit, find_pair(fit))
    population = fit.summaries.populations[model]
    panels = {"average": _average(comparison, population, model)}
    if fit.study.covariates:
        panels["quarters"] = _quarters(comparison, population)
        panels["risks"] = _risks(comparison, population)
        panels |= {name: _spread(comparison, population.spreads[name], name) for name in SCALES}
        panels |= {f"{name}_by_risk": _by_risk(comparison, population, name) for name in SCALES}
    return panels


def _average(comparison: Comparison, population: Population, model: str) -> Panel:
    fit, average = comparison.fit, population.average
    rows = [
        (label, *words.interval_cells(average.measures[measure], show))
        for measure, label, show in comparison.measure_rows()
    ]
    return Panel(
        "The trial's average",
        lead=(
            f"{words.opening(words.outcome_phrase(fit.study.outcome))}, per 1,000 of the trial's "
            f"patients given {comparison.treated} rather than {comparison.control}: "
            f"{bedside.change_with_interval(average.measures['ARR'], PATIENT_INTERVAL)}."
        ),
        warnings=[*prior_warnings(fit, model), *loss_warnings(fit, comparison.pair)],
        text=[
            f"Probability that {comparison.treated} does better on average: "
            f"{words.chance(comparison.does_better(average))}.",
            *modifiers_found(fit),
            *losses(fit, comparison.pair),
        ],
        table=[("Measure", *words.interval_headings(PATIENT_INTERVAL)), *rows],
        notes=[
            f"All {fit.summaries.patients:,} patients treated against all on control, under "
            f"{model_phrases(fit)[model]}. This odds ratio compares average risks, so it lies nearer "
            "1 than a single patient's."
        ],
    )


def _range(spread: MeasureSpread, show: words.Format) -> str:
    low, middle, high = map(show, spread.percentiles)
    return f"the middle patient has {middle}, and 9 in 10 have {low} to {high}"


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
        text=[f"Taking each patient's posterior median, {_range(spread, scale.show)}{scale.unit}."],
        figure=histograms(series, scale.axis, comparison.sides(measure), scale.no_effect),
    )


def _by_risk(comparison: Comparison, population: Population, measure: str) -> Panel:
    scale, baseline = SCALES[measure], 100 * np.array(population.baseline_bands)
    low, middle, high = np.transpose(population.spreads[measure].by_baseline)
    traces = [
        ribbon(baseline, scale.factor * low, scale.factor * high, tint(CONTRAST, 0.18)),
        line(baseline, scale.factor * middle, CONTRAST),
    ]
    x = axis(f"{comparison.risk_word} with {comparison.control} (%)")
    return Panel(
        f"{scale.name} by baseline risk",
        text=[
            f"From {scale.show(middle[0])}{scale.unit} at the lowest baseline risk to {scale.show(middle[-1])} "
            f"at the highest. Above {scale.no_effect:g} favours {comparison.favoured(measure)[1]}."
        ],
        figure=figure(traces, x, axis(scale.axis), 260, shapes=[rule(y=scale.no_effect)]),
        notes=["The band holds 9 in 10 patients' medians; it is not an uncertainty interval."],
    )


def _quarters(comparison: Comparison, population: Population) -> Panel:
    quarters = population.quarters
    names = [f"{n}: risk {words.percent(q.baseline_risk)}" for n, q in enumerate(quarters, 1)]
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
        table=[("Quarter", "Patients", "Modelled ARR", "Observed ARR"), *rows],
    )


POPULATION = Page("population", "Population", controls, (_everything,))
