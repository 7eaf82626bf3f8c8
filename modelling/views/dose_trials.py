"""Panels of each trial's own arms or curve, beside the mean curve and a new trial's."""

import numpy as np

from ..defaults import DOSE_INTERVAL
from ..effects.contrasts import odds_of
from ..effects.dose_response import dose_response
from ..effects.estimates import band, estimate, quantiles
from ..figures.curves import dose_figure, partly_studied
from ..figures.distributions import Series
from ..figures.intervals import Estimates, forest, many_lines
from ..figures.theme import INK, MUTED, Trace, markers, ratio_axis, ribbon, rule, tint
from ..model.fitted import Fitted
from ..model.summaries import TrialArm
from ..study.trial import Floats
from . import words
from .controls import Settings
from .dose_choice import DoseChoice
from .panels import Panel, Panels


def trials_differ(fit: Fitted) -> bool:
    """Whether there are several trials, each with a curve or with arms of its own."""
    response = dose_response(fit)
    has_own = response.draws.has_trial_curves or bool(response.summary.arms)
    return len(fit.record.groups) > 1 and has_own


def _trials(choice: DoseChoice) -> dict[str, tuple[int, float]]:
    """The trials that gave the chosen drug: each one's position and largest dose."""
    largest = choice.response.summary.exposures[choice.drug].largest_by_trial
    return {
        name: (n, largest[name])
        for n, name in enumerate(choice.fit.record.groups)
        if name in largest
    }


def _arms(choice: DoseChoice) -> list[TrialArm]:
    """The arms that gave the chosen drug, from the lowest dose up."""
    arms = (arm for arm in choice.response.summary.arms if arm.curve == choice.drug)
    return sorted(arms, key=lambda arm: arm.dose)


def _mean_and_new(choice: DoseChoice, doses: Floats, subgroup: int) -> tuple[Floats, Floats]:
    mean = choice.response.log_odds_ratio(choice.drug, doses, subgroup)
    departure = choice.response.draws.new_trial_departure(choice.drug, doses)
    return odds_of(mean), odds_of(mean + departure)


def _own_curves(choice: DoseChoice, end: float) -> Trace:
    drug, own = choice.drug, []
    lowest = choice.response.studied_range(drug, choice.subgroup)[0]
    for trial, largest in _trials(choice).values():
        last = min(largest, end)
        doses = np.linspace(min(lowest, last) ** 0.5, last**0.5, 13) ** 2
        log_ratios = choice.response.draws.log_odds_ratio(drug, doses, choice.moderators(), trial)
        own.append((doses, np.exp(quantiles(log_ratios[:, ::4], 0.5)[0])))
    return many_lines(own, tint(INK, 0.45), "Each trial")


def _own_arms(choice: DoseChoice) -> Trace:
    arms = _arms(choice)
    most = max((arm.patients for arm in arms), default=1)
    return markers(
        [arm.dose for arm in arms],
        np.exp([arm.log_odds_ratio.median for arm in arms]),
        tint(INK, 0.45),
        "Each arm",
        size=[round(4 + 9 * (arm.patients / most) ** 0.5) for arm in arms],
    )


def trial_curves(fit: Fitted, settings: Settings) -> Panels:
    if not trials_differ(fit):
        return {}
    choice = DoseChoice(fit, settings)
    has_curves = choice.response.draws.has_trial_curves
    # Arms are summarised for all their patients, so the curve beside them is too.
    drug, subgroup = choice.drug, choice.subgroup if has_curves else 0
    doses = choice.grid(drug, subgroups=[subgroup])
    mean, new = _mean_and_new(choice, doses, subgroup)
    series = Series(mean, choice.series(drug, mean).colour, "Mean curve")
    _, lower, upper = band(new, choice.interval)
    traces = [
        ribbon(doses, lower, upper, tint(MUTED, 0.14), "A new trial"),
        *partly_studied(doses, series, choice.interval, choice.studied(drug, doses, subgroup)),
        _own_curves(choice, doses[-1]) if has_curves else _own_arms(choice),
    ]
    ends = [
        words.with_interval(estimate(each[-1], choice.interval), words.ratio)
        for each in (mean, new)
    ]
    key = (
        "Each trial's curve stops at its largest dose."
        if has_curves
        else "A circle is one arm's modelled odds ratio in its own trial, sized by its patients."
    )
    y = ratio_axis("Odds ratio", traces)
    return {
        "trials": Panel(
            f"Each trial's own {'curve' if has_curves else 'arms'} for {choice.label(drug)}",
            warnings=choice.beyond(drug, doses[-1], subgroup),
            text=[
                f"At dose {words.significant(doses[-1])} the mean odds ratio is {ends[0]}; in a new trial, {ends[1]}."
            ],
            figure=dose_figure(traces, choice.dose_axis(drug), y, 340, shapes=[rule(y=1)]),
            notes=[f"The band for a new trial adds the spread between trials. {key}"],
        )
    }


def trial_forest(fit: Fitted, settings: Settings) -> Panels:
    if not trials_differ(fit):
        return {}
    choice = DoseChoice(fit, settings)
    has_curves = choice.response.draws.has_trial_curves
    return {"forest": _trials_at_dose(choice) if has_curves else _arm_by_arm(choice)}


def _named(trial: str) -> str:
    """A bare number would read as a dose."""
    return f"Trial {trial}" if trial.isdigit() else trial


def _arm_by_arm(choice: DoseChoice) -> Panel:
    title, arms = f"Each arm of {choice.label(choice.drug)}, by dose", _arms(choice)
    if not arms:
        return Panel(title, text=["No arm of any size took this drug alone."])
    found = [arm.log_odds_ratio for arm in arms]
    median, lower, upper = np.exp([(x.median, x.lower, x.upper) for x in found]).T
    rows = Estimates(median, lower, upper, choice.series(choice.drug, median).colour)
    names = [f"{_named(arm.trial)}, dose {arm.dose:.4g}" for arm in arms]
    ends = " to ".join(dict.fromkeys(map(words.ratio, (median.min(), median.max()))))
    plot = forest(names, [rows], "Odds ratio", no_effect=1, log=True, row_height=17)
    if max(upper.max(), 1) / min(lower.min(), 1) > 30:
        plot["layout"]["xaxis"]["dtick"] = 1  # Powers of ten: others would collide on a phone.
    return Panel(
        title,
        text=[f"Median odds ratios against no drug, each arm in its own trial: {ends}."],
        figure=plot,
        notes=[
            f"With {words.interval_name(DOSE_INTERVAL)}s. The model draws each arm towards the "
            "mean curve, the more so the fewer its patients."
        ],
    )


def _trials_at_dose(choice: DoseChoice) -> Panel:
    dose = choice.dose
    drug, patient, asked, trials = (
        choice.drug,
        choice.moderators(),
        np.array([dose]),
        _trials(choice),
    )
    positions = np.array([trial for trial, _ in trials.values()])
    own = choice.response.draws.log_odds_ratio(drug, np.full(len(trials), dose), patient, positions)
    draws = np.vstack([*_mean_and_new(choice, asked, choice.subgroup), odds_of(own)])
    names = [
        "Mean",
        "A new trial",
        *(name + " *" * (dose > top) for name, (_, top) in trials.items()),
    ]
    rows = Estimates.of(choice.series(drug, draws, named=False), choice.interval)
    medians = np.asarray(rows.centre)[2:]
    return Panel(
        f"Each trial at dose {words.plain(dose)} of {choice.label(drug)}",
        warnings=choice.beyond(drug, dose),
        text=[
            f"The trials' median odds ratios run from {words.ratio(medians.min())} to "
            f"{words.ratio(medians.max())}. * marks a dose beyond that trial's own."
        ],
        figure=forest(names, [rows], "Odds ratio against no drug", choice.sides, 1, log=True),
        draws=lambda: dict(zip(names, draws, strict=True)),
    )
