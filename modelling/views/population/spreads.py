"""Panels on how the outcome and the effect differ across the trial's patients."""

from dataclasses import replace

import numpy as np

from ...effects.contrasts import find_pair
from ...families.measures import Measure
from ...figures.distributions import histograms
from ...figures.intervals import Estimates, forest
from ...figures.theme import CONTRAST, INK, axis, figure, line, ribbon, rule, tint
from ...model.stored_fit import StoredFit
from ...model.summaries import MeasureSpread, Population
from .. import words
from ..comparison import Comparison, model_phrases
from ..controls import Settings
from ..panels import Panel, Panels
from ..shapes import describe_shape

_FEWEST_BANDS = 3


def across_patients(fit: StoredFit, settings: Settings) -> Panels:
    """These were worked out from the patients, so they are for the study's own arms, and its time or level."""
    if not fit.study.covariates:
        return {}
    assert fit.summaries.populations
    comparison, population = (
        Comparison(fit, find_pair(fit)),
        fit.summaries.populations[settings["model"]],
    )
    panels = {
        "quarters": _quarters(comparison, population),
        "risks": _levels(comparison, population),
    }
    for measure in comparison.measures.contrasts:
        if spread := population.spreads.get(measure.key):
            panels[measure.key] = _spread(comparison, spread, measure)
        if spread and len(population.baseline_bands) >= _FEWEST_BANDS:
            panels[f"{measure.key}_by_risk"] = _by_baseline(comparison, population, measure)
    when = [comparison.endpoint.heading] if comparison.endpoint.phrase else []
    arms = (
        [f"{comparison.treated} against {comparison.control}"] if len(fit.record.arms) > 2 else []
    )
    subtitle = words.opening(
        ", ".join([*when, *arms, f"under {model_phrases(fit)[settings['model']]}"])
    )
    return {name: replace(panel, subtitle=subtitle) for name, panel in panels.items()}


def _range(spread: MeasureSpread, measure: Measure) -> str:
    unit = "" if measure.unit == "%" else words.suffix(measure)
    low, middle, high = map(
        words.shown(measure) if unit else words.with_unit(measure), spread.percentiles
    )
    if low == high:
        return f"all or nearly all patients have {middle}{unit}"
    return f"the middle patient has {middle}{unit}, and 9 in 10 have {low} to {high}"


def _levels(comparison: Comparison, population: Population) -> Panel:
    level = comparison.measures.control
    arms = [
        (population.spreads[measure.key], name, colour) for measure, name, colour in comparison.arms
    ]
    series = [
        (level.factor * np.array(s.histogram.edges), s.histogram.counts, c, name)
        for s, name, c in arms
    ]
    return Panel(
        f"{level.name} across patients",
        text=[f"With {name}, {_range(spread, level)}." for spread, name, _ in arms],
        figure=histograms(series, words.titled(level, comparison.fit.study.outcome.name)),
    )


def _spread(comparison: Comparison, spread: MeasureSpread, measure: Measure) -> Panel:
    series = [
        (measure.factor * np.array(spread.histogram.edges), spread.histogram.counts, CONTRAST, "")
    ]
    return Panel(
        f"{measure.name} across patients",
        text=[f"{words.opening(_range(spread, measure))}."],
        notes=["Each patient counts once, at their median estimate."],
        figure=histograms(series, words.titled(measure), comparison.sides(measure), measure.null),
    )


def _by_baseline(comparison: Comparison, population: Population, measure: Measure) -> Panel:
    level = comparison.measures.control
    baseline = level.factor * np.array(population.baseline_bands)
    low, middle, high = np.transpose(population.spreads[measure.key].by_baseline)
    traces = [
        ribbon(baseline, measure.factor * low, measure.factor * high, tint(CONTRAST, 0.18)),
        line(baseline, measure.factor * middle, CONTRAST),
    ]
    across = f"{level.name} with {comparison.control}"
    shape = describe_shape(
        baseline,
        middle,
        lambda x: words.significant(x, 2) + words.suffix(level),
        words.with_unit(measure),
    )
    return Panel(
        f"{measure.name} by baseline {comparison.fit.family.words.level}",
        text=[
            f"As the {words.in_sentence(across)} grows, the {words.in_sentence(measure.name)} {shape}. "
            f"Above {measure.null:g} favours {comparison.favoured(measure)[1]}."
        ],
        figure=figure(
            traces,
            axis(words.titled(level, across)),
            axis(words.titled(measure)),
            260,
            shapes=[rule(y=measure.null)],
        ),
        notes=["The band holds 9 in 10 patients' medians; it is not an uncertainty interval."],
    )


def _quarters(comparison: Comparison, population: Population) -> Panel:
    quarters, measure = population.quarters, comparison.measures.difference
    level, show, name = (
        comparison.fit.family.words.level,
        words.shown(measure),
        words.short_name(measure),
    )
    at = words.percent if comparison.endpoint.is_event else words.shown(comparison.measures.control)
    names = [f"Quarter {n}, at {at(q.baseline_risk)}" for n, q in enumerate(quarters, 1)]
    sets = [
        Estimates.listed(
            [quarter.modelled for quarter in quarters], measure.factor, CONTRAST, "Modelled"
        ),
        Estimates.listed(
            [quarter.observed for quarter in quarters], measure.factor, INK, "Observed"
        ),
    ]
    rows = [
        (
            label,
            f"{quarter.patients:,}",
            words.with_interval(quarter.modelled, show),
            words.with_interval(quarter.observed, show) if quarter.observed else "too few",
        )
        for label, quarter in zip(names, quarters, strict=True)
    ]
    unit = f" ({measure.unit})" if measure.unit else ""
    return Panel(
        f"Modelled beside observed, by quarter of baseline {level}",
        text=[
            f"{words.titled(measure)}, with {words.USUAL_INTERVAL}s. Observed values are crude differences."
        ],
        figure=forest(names, sets, words.titled(measure), comparison.sides(measure), no_effect=0),
        table=[
            (f"Baseline {level}", "Patients", f"Modelled {name}{unit}", f"Observed {name}{unit}"),
            *rows,
        ],
    )
