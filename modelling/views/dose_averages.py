"""Panels of risk differences averaged over the sample."""

import re

import numpy as np

from ..effects.dose_checks import dose_misfits
from ..effects.dose_response import lowest_dose_reaching, root_grid
from ..effects.estimates import estimate
from ..effects.losses import losses
from ..effects.prior_conflicts import prior_warnings
from ..errors import EffectLensError
from ..figures.curves import dose_figure, partly_studied, split_line
from ..figures.distributions import densities
from ..figures.theme import axis, rule
from ..model.fitted import Fitted
from ..study.trial import Floats
from . import bedside, words
from .controls import Settings, tail_of
from .dose_choice import RISK_DIFFERENCE, DoseChoice, has_own_scales
from .panels import Panel, Panels

_MOST_BANDS = 4
_MOST_TABLE_DOSES = 12
_FINE_DOSES = 81
NOT_RANDOMISED = (
    "The dose actually taken was not randomised: patients who took more may have differed in "
    "ways that the covariates do not capture."
)


def at_dose(fit: Fitted, settings: Settings) -> Panels:
    assert fit.study.dose
    choice, tail = DoseChoice(fit, settings), tail_of(settings, "effect")
    dose = choice.dose
    drug, interval, asked = choice.drug, choice.interval, np.array([dose])
    draws = choice.response.risk_difference(drug, asked, choice.subgroup)[0]
    odds_ratio = choice.response.odds_ratio(drug, asked, choice.subgroup)[0]
    summary = f"{words.with_interval(estimate(draws, interval), words.points)} points"
    question = words.tail_question("risk difference", tail, " points")
    plot = densities(
        [choice.series(drug, 100 * draws, named=False)],
        RISK_DIFFERENCE,
        interval=interval,
        sides=choice.sides,
        no_effect=0,
        tail=tail,
    )
    change = bedside.change_with_interval(estimate(-draws, interval), interval)
    return {
        "answer": Panel(
            lead=(
                f"{words.opening(words.outcome_phrase(fit.study.outcome))}, per 1,000 patients on "
                f"{choice.label(drug)} at {choice.amount(dose)} rather than none: {change}."
            ),
            warnings=[*choice.beyond(drug, dose), *prior_warnings(fit), *dose_misfits(fit)],
            text=[
                f"Averaged over {choice.sample}, the risk difference is {summary}. The odds ratio "
                f"in the average trial is {words.with_interval(estimate(odds_ratio, interval), words.ratio)}.",
                *losses(fit),
            ],
            notes=[NOT_RANDOMISED] * fit.study.dose.cumulative,
        ),
        "brief": Panel(
            text=[f"Per 1,000: {bedside.change(-float(draws.mean()))}{choice.mark(drug, dose)}"]
        ),
        "density": Panel(
            f"Average effect of {choice.label(drug)} at dose {words.plain(dose)}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"Median and {words.interval_name(interval)}: {summary}.",
                f"{question} {words.equals(float(tail.probability(100 * draws)))}",
            ],
            figure=plot,
            draws=lambda: {
                f"{name}{choice.mark(drug, dose)}": values
                for name, values in (("risk_difference", draws), ("OR", odds_ratio))
            },
        ),
    }


def averaged_curves(fit: Fitted, settings: Settings) -> Panels:
    """Every drug's curve on one axis or, where their doses do not compare, the chosen drug's."""
    choice = DoseChoice(fit, settings)
    alone = choice.drug if has_own_scales(choice.response) else None
    drugs, traces, ends = [alone] if alone else choice.response.drugs, [], []
    for drug in drugs:
        doses = choice.grid(drug)
        draws = 100 * choice.response.risk_difference(drug, doses, choice.subgroup)
        series = choice.series(drug, draws, len(drugs) > 1)
        parts = partly_studied(doses, series, choice.interval, choice.studied(drug, doses))
        traces += parts if len(drugs) <= _MOST_BANDS or drug == choice.drug else parts[2:]
        ends.append(
            f"{words.fixed(np.median(draws[-1]))} points for {choice.label(drug)}, "
            f"at dose {doses[-1]:.4g}{choice.mark(drug, doses[-1])}"
        )
    height, y = 340 if len(drugs) <= _MOST_BANDS else 480, axis(RISK_DIFFERENCE)
    notes = [
        f"Medians and {words.interval_name(choice.interval)}s. A curve is dotted outside the "
        "studied doses, and stops where its drug's data ends."
    ]
    if alone:
        notes.append("The study states no common scale of dose, so one drug is drawn at a time.")
    return {
        "averaged": Panel(
            "Risk difference by dose, averaged over the sample",
            text=[f"Against no drug, over {choice.sample}. As far as drawn: {'; '.join(ends)}."],
            figure=dose_figure(traces, choice.dose_axis(alone), y, height, shapes=[rule(y=0)]),
            notes=notes,
        )
    }


def targets(fit: Fitted, settings: Settings) -> Panels:
    choice, tail = DoseChoice(fit, settings), tail_of(settings, "effect")
    drug, certainty, response = choice.drug, settings["certainty"], choice.response
    edges = response.studied_range(drug, choice.subgroup)
    doses = root_grid(response.largest_dose(drug), _FINE_DOSES, *edges)
    draws = 100 * response.risk_difference(drug, doses, choice.subgroup)
    probabilities = 100 * tail.probability(draws)
    lowest = lowest_dose_reaching(doses, probabilities, certainty)
    question = words.tail_question("risk difference", tail, " points")
    reached = (
        "at no dose within the data"
        if lowest is None
        else f"first at dose {words.significant(lowest)}"
    )
    series = choice.series(drug, probabilities, named=False)
    traces = split_line(doses, series, choice.studied(drug, doses))
    x, y = choice.dose_axis(drug), axis("Probability (%)", range=[-2, 102])
    return {
        "targets": Panel(
            f"Reaching a target with {choice.label(drug)}",
            warnings=choice.beyond(drug, lowest or 0),
            text=[f"{question} reaches {certainty:g}% {reached}."],
            figure=dose_figure(traces, x, y, 260, shapes=[rule(y=certainty, dash="dash")]),
        )
    }


def _tabled_doses(choice: DoseChoice) -> Floats:
    """Those typed or, in an empty box, those at which the chosen drug was studied."""
    if not (typed := choice.settings["doses"].strip()):
        exposure = choice.response.summary.exposures[choice.drug]
        return np.array([each.dose for each in exposure.studied] or [exposure.most_studied])
    try:
        doses = np.array([float(part) for part in re.split(r"[;\s]+|,\s+", typed)])
    except ValueError:
        raise EffectLensError("Type doses with spaces between them, such as 2.5 10 40.") from None
    choice.response.check_doses(doses)
    return doses


def table_two(fit: Fitted, settings: Settings) -> Panels:
    choice, title = DoseChoice(fit, settings), "Average risk differences at chosen doses"
    response, rows = choice.response, []
    try:
        asked = _tabled_doses(choice)
    except EffectLensError as error:
        return {"table_two": Panel(title, warnings=[str(error)])}
    doses = asked[:_MOST_TABLE_DOSES]
    for drug in [choice.drug] if has_own_scales(response) else response.drugs:
        for n, subgroup in enumerate(response.summary.subgroups):
            cells = (
                words.with_interval(estimate(draws, choice.interval), words.points)
                + " extrapolated" * response.is_extrapolated(drug, dose, n)
                for dose, draws in zip(doses, response.risk_difference(drug, doses, n), strict=True)
            )
            rows.append((choice.label(drug), subgroup.label, *cells))
    return {
        "table_two": Panel(
            title,
            warnings=[f"Only the first {len(doses)} doses are shown."] * (len(asked) > len(doses)),
            table=[("Drug", "Subgroup", *(f"Dose {words.plain(dose)}" for dose in doses)), *rows],
            notes=[
                f"Percentage points against no drug: medians and {words.interval_name(choice.interval)}s. "
                "Leave the box empty for the chosen drug's studied doses."
            ],
        )
    }
