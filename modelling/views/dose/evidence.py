"""Panels that set the mean curve beside what the trials say of each studied dose."""

from statistics import NormalDist

import numpy as np

from ...defaults import DOSE_INTERVAL
from ...effects.dose.checks import DoseCheck, dose_checks, dose_misfits
from ...effects.dose.drugs import NamedDrug, as_studied, is_pooled
from ...effects.dose.measures import ModelEffect
from ...effects.estimates import estimate, quantiles
from ...figures.curves import CHOSEN, chosen_point, dose_figure, partly_studied, whiskers
from ...figures.intervals import Estimates
from ...figures.theme import (
    ALERT,
    CONTRAST,
    INK,
    MUTED,
    Figure,
    Trace,
    figure,
    line,
    markers,
    round_range,
    rule,
    tint,
)
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_axis, dose_text, shape
from .scales import along_a_curve, effect_axis


@remembered
def _drawn(fit: StoredFit, settings: Settings, end: float) -> tuple[list[Trace], str, list[str]]:
    """The mean curve with each dose's own estimate: traces, the curve's shape, and notes."""
    choice = DoseChoice(fit, settings)
    drug, response, subgroup = choice.drug, choice.response, choice.subgroup
    doses = choice.grid([drug], end, [subgroup])
    draws = choice.effect.values(response.contrast(drug.curve, drug.equivalent(doses), subgroup))
    series = choice.series(drug, draws, named=False)
    traces = partly_studied(doses, series, choice.interval, choice.studied(drug, doses, subgroup))
    within = doses <= choice.data_end(drug, subgroup) * (1 + 1e-9)
    described = shape(
        drug,
        doses[within],
        quantiles(draws[within], 0.5)[0],
        along_a_curve(choice.effect.measure),
    )
    notes = [
        f"The line is the mean curve for {choice.sample}, with its {words.interval_name(choice.interval)}."
    ]
    if subgroup:
        notes.append("Each dose's own estimate is of everyone: choose subgroup “all” to see them.")
        return traces, described, notes
    studied = response.summary.exposures[drug.curve].studied
    known = [x for x in studied if x.se is not None and drug.own(x.dose) <= end * (1 + 1e-9)]
    at, centre, se = np.array([(x.dose, x.contrast, x.se) for x in known]).reshape(-1, 3).T
    reach = NormalDist().inv_cdf((1 + choice.interval) / 2) * se
    middle, lower, upper = choice.effect.values(np.array([centre, centre - reach, centre + reach]))
    own = Estimates(middle, lower, upper, INK, "Each dose alone")
    if known:
        traces.append(whiskers(drug.own(at), own))
        notes[0] += (
            f" A point is {'a band of doses' if known[0].is_band else 'one dose'} against none within"
            " trials, with no curve; its interval leaves out the spread between trials."
        )
    if known and is_pooled(fit):
        notes.append(f"The points are of every drug, each at its equivalent dose of {drug.label}.")
    if unknown := [dose_text(drug.own(x.dose)) for x in studied if x.se is None]:
        notes.append(f"The trials give no such estimate at dose {words.listed(unknown)}.")
    if not studied:
        notes.append("This fit holds no estimates by dose. Fit the study again to see them.")
    return traces, described, notes


def mean_curve(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    drug, dose = choice.drug, choice.dose
    end = choice.plot_end(choice.data_end(drug, choice.subgroup), dose)
    traces, described, notes = _drawn(fit, settings, end)
    here = estimate(
        choice.effect.values(choice.contrast(drug, dose, choice.subgroup)), choice.interval
    )
    marked, y = [*traces, chosen_point(dose, here.median)], effect_axis(choice.effect, traces)
    measure = choice.effect.measure
    return {
        "odds_ratios": Panel(
            f"{measure.name} by dose of {drug.label}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"Against {choice.control}, {words.told(measure, here)} at "
                f"{amount(dose, drug.unit)}. The curve {described}."
            ],
            figure=dose_figure(marked, dose_axis(drug, end), y, 340, shapes=[rule(y=measure.null)]),
            notes=notes,
        )
    }


def _check_figure(
    effect: ModelEffect, drug: NamedDrug, dose: float, checks: list[DoseCheck]
) -> Figure:
    doses = np.array([x.dose for x in checks])
    observed = effect.values(np.array([x.observed for x in checks]))
    outside = np.array([each.is_outside for each in checks])
    ends = effect.values(
        np.array([(x.replicated.lower, x.replicated.upper, np.nan) for x in checks])
    )
    span = min(np.nanmin(ends), observed.min()), max(np.nanmax(ends), observed.max())
    traces = [
        line([dose, dose], span, MUTED, CHOSEN, width=1.5, dash="dash"),
        line(np.repeat(doses, 3), ends.ravel(), tint(CONTRAST, 0.4), "Replicated", width=7),
        markers(doses[~outside], observed[~outside], INK, "Observed", size=7),
        markers(doses[outside], observed[outside], ALERT, "Outside", symbol="x", size=10),
    ]
    x = dose_axis(drug, 1.03 * max(doses.max(), round_range(0, dose)[1]))
    return figure(traces, x, effect_axis(effect, traces), 340)


def check_by_dose(fit: StoredFit, settings: Settings) -> Panels:
    choice, checks = DoseChoice(fit, settings), dose_checks(fit)
    if not checks:
        return {}
    drug = as_studied(fit, choice.drug.curve)
    dose, own = drug.own(choice.drug.equivalent(choice.dose)), [x for x in checks if x.drug == drug]
    several = len(choice.response.drugs) > 1
    missed = [
        f"{each.drug.label} at {each.name}" if several else each.name
        for each in checks
        if each.is_outside
    ]
    text = [
        f"{'Over all the drugs, ' if several else ''}{len(checks) - len(missed)} of {len(checks)} "
        f"observed {choice.effect.name}s lie inside the {words.interval_name(DOSE_INTERVAL)} of data "
        "replicated from the model." + (f" Outside: {words.listed(missed)}." if missed else "")
    ]
    if own:
        nearest = min(own, key=lambda each: abs(each.dose - dose))
        text.append(
            f"The check nearest to {amount(dose, drug.unit, in_full=True)}, at {nearest.name}, "
            f"lies {'outside' if nearest.is_outside else 'inside'}."
        )
    else:
        text.append(f"No dose of {drug.label} can be checked.")
    return {
        "check_dose": Panel(
            "Does the curve fit each studied dose?",
            warnings=dose_misfits(fit),
            text=text,
            figure=_check_figure(choice.effect, drug, dose, own) if own else None,
            notes=[
                f"For everyone who took {drug.label}, whatever their subgroup. "
                "About 1 in 20 fall outside by chance; a warning allows for the number of doses."
            ],
        )
    }
