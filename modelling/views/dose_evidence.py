"""Panels that set the mean curve beside what the trials say of each studied dose."""

from statistics import NormalDist

import numpy as np

from ..defaults import DOSE_INTERVAL
from ..effects.contrasts import odds_of
from ..effects.dose_checks import DoseCheck, dose_checks, dose_misfits
from ..effects.estimates import estimate
from ..figures.curves import dose_figure, partly_studied, whiskers
from ..figures.intervals import Estimates
from ..figures.theme import (
    ALERT,
    CONTRAST,
    INK,
    Figure,
    axis,
    figure,
    line,
    markers,
    ratio_axis,
    rule,
    tint,
)
from ..model.fitted import Fitted
from . import words
from .controls import Settings
from .dose_choice import DoseChoice
from .panels import Panel, Panels


def odds_ratios(fit: Fitted, settings: Settings) -> Panels:
    """The whole sample's curve, whatever the subgroup: the doses' own estimates are of everyone."""
    choice = DoseChoice(fit, settings)
    drug, response, doses = choice.drug, choice.response, choice.grid(choice.drug, subgroups=[0])
    draws = odds_of(response.log_odds_ratio(drug, doses))
    series = choice.series(drug, draws, named=False)
    traces = partly_studied(doses, series, choice.interval, choice.studied(drug, doses, 0))
    studied = response.summary.exposures[drug].studied
    known = [x for x in studied if x.se is not None and x.dose <= doses[-1] * (1 + 1e-9)]
    at, centre, se = np.array([(x.dose, x.log_odds_ratio, x.se) for x in known]).reshape(-1, 3).T
    reach = NormalDist().inv_cdf((1 + choice.interval) / 2) * se
    own = Estimates(
        np.exp(centre), np.exp(centre - reach), np.exp(centre + reach), INK, "Each dose alone"
    )
    notes = [
        f"The line is the mean curve for all the patients, with its {words.interval_name(choice.interval)}."
    ]
    if known:
        traces.append(whiskers(at, own))
        notes[0] += (
            f" A point is {'a band of doses' if known[0].is_band else 'one dose'} against none within"
            " trials, with no curve; its interval leaves out the spread between trials."
        )
    if unknown := [words.plain(x.dose) for x in studied if x.se is None]:
        notes.append(f"The trials give no such estimate at dose {words.listed(unknown)}.")
    if not studied:
        notes.append("This fit holds no estimates by dose. Fit the study again to see them.")
    last = words.with_interval(estimate(draws[-1], choice.interval), words.ratio)
    y = ratio_axis("Odds ratio", traces)
    return {
        "odds_ratios": Panel(
            f"Odds ratio by dose of {choice.label(drug)}",
            warnings=choice.beyond(drug, doses[-1], 0),
            text=[f"Against no drug, the curve reaches {last} at dose {doses[-1]:.4g}."],
            figure=dose_figure(traces, choice.dose_axis(drug), y, 340, shapes=[rule(y=1)]),
            notes=notes,
        )
    }


def _check_figure(choice: DoseChoice, checks: list[DoseCheck]) -> Figure:
    doses, observed = np.array([(x.studied.dose, np.exp(x.observed)) for x in checks]).T
    outside = np.array([each.is_outside for each in checks])
    ends = np.exp([(x.replicated.lower, x.replicated.upper, np.nan) for x in checks])
    traces = [
        line(np.repeat(doses, 3), ends.ravel(), tint(CONTRAST, 0.4), "Replicated", width=7),
        markers(doses[~outside], observed[~outside], INK, "Observed", size=7),
        markers(doses[outside], observed[outside], ALERT, "Outside", symbol="x", size=10),
    ]
    x = axis(f"Dose ({choice.unit})", range=[-0.02 * doses.max(), 1.05 * doses.max()])
    return figure(traces, x, ratio_axis("Odds ratio", traces), 340)


def check_by_dose(fit: Fitted, settings: Settings) -> Panels:
    choice, checks = DoseChoice(fit, settings), dose_checks(fit)
    if not checks:
        return {}
    own = [each for each in checks if each.drug == choice.drug]
    several = len(choice.response.drugs) > 1
    missed = [
        f"{choice.label(each.drug)} at {each.name}" if several else each.name
        for each in checks
        if each.is_outside
    ]
    text = [
        f"{'Over all the drugs, ' if several else ''}{len(checks) - len(missed)} of {len(checks)} "
        f"observed odds ratios lie inside the {words.interval_name(DOSE_INTERVAL)} of data "
        "replicated from the model." + (f" Outside: {words.listed(missed)}." if missed else "")
    ]
    if not own:
        text.append(f"No dose of {choice.label(choice.drug)} can be checked.")
    return {
        "check_dose": Panel(
            f"Does the curve fit each dose of {choice.label(choice.drug)}?",
            warnings=dose_misfits(fit),
            text=text,
            figure=_check_figure(choice, own) if own else None,
            notes=[
                "About 1 in 20 fall outside by chance; a warning allows for the number of doses."
            ],
        )
    }
