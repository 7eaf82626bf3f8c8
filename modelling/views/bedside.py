"""The answer in plain words: natural frequencies, an icon array and the number needed to treat."""

from collections.abc import Iterator

import numpy as np

from ..disclosure import SMALLEST_COUNT
from ..effects.resemblance import outside_trial, rare_combination
from ..families.endpoint import Endpoint, Predictors
from ..model.ladder import CONSTANT, INTERACTION, effect_varies
from ..model.stored_fit import StoredFit
from ..model.summaries import AverageEffect, Estimate
from ..study.spec import Outcome
from ..study.trial import Rows
from . import words
from .comparison import Comparison, model_phrases
from .controls import Settings
from .panels import Icons, Panel, Panels, Stat

_CROWD = 1000


def frequencies(control: Estimate, arr: Estimate) -> tuple[int, int]:
    """Events per thousand in two arms: the control's median, and that less the ARR's.

    So the counts, their difference and the number needed to treat all agree.
    """
    count, fewer = (round(_CROWD * each.median) for each in (control, arr))
    return count, min(max(count - fewer, 0), _CROWD)


def change(fewer: float) -> str:
    """An ARR as so many fewer or more per thousand."""
    count = round(_CROWD * fewer)
    return f"{abs(count)} {'fewer' if count > 0 else 'more'}" if count else "no change"


def likely_range(arr: Estimate, moved: words.Format = change) -> str:
    """Its interval in words, from the end nearer to no effect."""
    start, end = map(moved, sorted((arr.lower, arr.upper), reverse=arr.median < 0))
    if start == end:
        return start
    return f"{start.removesuffix(end[end.index(' ') :])} to {end}"


def change_with_interval(arr: Estimate, interval: float) -> str:
    centre = change(arr.median).replace("no change", "about the same")
    return f"{centre} ({words.interval_name(interval)}: {likely_range(arr)})"


def headline(
    endpoint: Endpoint, control: str, treated: str, level: Estimate, difference: Estimate
) -> list[Stat]:
    """Two arms and their difference as large figures, from the control's level and that difference."""
    measures = endpoint.measures
    if endpoint.is_event:
        values, unit = list(map(str, frequencies(level, difference))), f"out of {_CROWD:,}"
    else:
        own = measures.difference
        first, step = (round(own.factor * x.median, own.decimals) for x in (level, difference))
        values, unit = [words.fixed(x, own.decimals) for x in (first, first + step)], own.unit
    tone = "helped" if difference.median * measures.difference.better > 0 else "harmed"
    said, likely = difference_in_words(endpoint, difference)
    return [
        Stat(f"With {control}", values[0], unit, "control"),
        Stat(f"With {treated}", values[1], unit, "treated"),
        Stat(
            "Difference",
            said.replace("no change", "About none"),
            f"with {treated} (probably {likely})",
            "unsure" if difference.lower <= 0 <= difference.upper else tone,
        ),
    ]


def difference_in_words(endpoint: Endpoint, difference: Estimate) -> tuple[str, str]:
    """Such as "54 fewer" and "19 to 91 fewer", or "7.2 higher" and "1.1 lower to 12.0 higher"."""
    if endpoint.is_event:
        return change(difference.median), likely_range(difference)

    def moved(value: float) -> str:
        size = words.shown(endpoint.measures.difference)(abs(value))
        return f"{size} {'higher' if value > 0 else 'lower'}" if size.strip("0.") else "no change"

    return moved(difference.median), likely_range(difference, moved)


def summary_facts(comparison: Comparison, effect: AverageEffect) -> list[tuple[str, str]]:
    """The lines under a headline: how sure it is, and the same effect in other terms."""
    measures, found = comparison.measures, effect.measures
    sure = words.opening(words.chance(comparison.does_better(effect)))
    facts = [(f"Chance that {comparison.treated} is better on average", sure)]
    if comparison.endpoint.is_event:
        arr, sign = found[measures.difference.key], measures.difference.better
        low, high = sorted((sign * arr.lower, sign * arr.upper))
        facts.append(
            number_needed(
                Estimate(mean=sign * arr.mean, median=sign * arr.median, lower=low, upper=high)
            )
        )
    # The odds and hazard ratios are the analyst's, and wait in the table.
    others = measures.contrasts[1:]
    plain = [x for x in others if x.scale == "ratio"][:1] + [
        x for x in others if x.scale != "ratio"
    ]
    return facts + [(x.name, words.told(x, found[x.key])) for x in plain if x.key in found]


def crowd(
    comparison: Comparison, effect: AverageEffect, predictors: Predictors | None = None
) -> Icons | None:
    """The icon array, where the outcome is an event. `predictors` add any competing events."""
    endpoint, competing = comparison.endpoint, 0
    if not endpoint.is_event:
        return None
    counts = frequencies(*level_and_difference(endpoint, effect))
    if predictors and predictors[0].rival:
        # Under the arm with more events, so that the runs add up to that arm's thousand.
        arm = predictors[counts[0] > counts[1]]
        competing = round(_CROWD * float(np.median(endpoint.expected(arm).course.competing)))
    return icons(endpoint.outcome, comparison.treated, *counts, comparison.control, competing)


def level_and_difference(endpoint: Endpoint, effect: AverageEffect) -> tuple[Estimate, Estimate]:
    return effect.measures[endpoint.measures.control.key], effect.measures[
        endpoint.measures.difference.key
    ]


def whom(endpoint: Endpoint, patients: str) -> str:
    """What a headline's figures are of, given words for the patients."""
    if endpoint.is_event:
        return f"Out of {_CROWD:,} {patients}"
    return f"The {endpoint.family.words.level} among {patients}"


def number_needed(gain: Estimate) -> tuple[str, str]:
    """Its name and value, from the gain in good outcomes."""

    def count(value: float) -> str:
        return f"{max(round(1 / abs(value)), 1):,}" if abs(value) > 1e-6 else "over a million"

    if gain.lower < 0 < gain.upper:
        span = f"from {count(gain.upper)} to help one, through no effect, to {count(gain.lower)} to harm one"
    else:
        ends = sorted((gain.lower, gain.upper), key=abs, reverse=True)
        span = f"probably {' to '.join(map(count, ends))}"
    return (
        f"Number needed to {'treat' if gain.median >= 0 else 'harm'}",
        f"{count(gain.median)} ({span})",
    )


def icons(
    outcome: Outcome,
    treated: str,
    control_count: int,
    treated_count: int,
    control: str = "the control",
    competing: int = 0,
) -> Icons:
    """Two counts laid over each other. No trial shows which patients differ, so none is claimed."""
    (low, low_arm), (high, high_arm) = sorted(((control_count, control), (treated_count, treated)))
    tone = "helped" if (control_count > treated_count) == outcome.harmful else "harmed"
    have, spared = ("bad", "good") if outcome.harmful else ("wanted", "good")
    gap = f"fewer than with {control}" if low_arm == treated else f"more with {high_arm}"
    competing = min(competing, _CROWD - high)
    runs = [
        (low, have, f"with {low_arm}"),
        (high - low, tone, gap),
        (competing, "competing", f"first had {outcome.competing_name}, with {high_arm}"),
        (_CROWD - high - competing, spared, "others"),
    ]
    return Icons([run for run in runs if run[0]])


def disagreement(comparison: Comparison, by_model: dict[str, AverageEffect], shown: str) -> str:
    """What to add to the headline where the two models differ on which arm does better."""
    other = CONSTANT if shown == INTERACTION else INTERACTION
    if other not in by_model:
        return ""
    gains = {name: comparison.does_better(effect) > 0.5 for name, effect in by_model.items()}
    if gains[shown] == gains[other]:
        return ""
    arm = comparison.treated if gains[other] else comparison.control
    supported = effect_varies(
        comparison.fit.summaries.ladder, comparison.fit.summaries.modifications
    )
    verdict = "that one" if supported == (other == INTERACTION) else "the one shown here"
    return (
        f"The two models disagree: {model_phrases(comparison.fit)[other]} favours {arm}, "
        f"and the data supports {verdict}."
    )


def cautions(fit: StoredFit, patient: Rows) -> Iterator[str]:
    for name, outside in outside_trial(fit, patient).items():
        if outside[0]:
            seen, unit = fit.summaries.covariates[name], fit.study.covariates[name].unit or ""
            usual = f"{words.plain(seen.low)} to {words.plain(seen.high)} {unit}".strip()
            yield f"{fit.study.covariate_label(name)} is outside the trial's usual range, {usual}."
    if rare := rare_combination(fit, patient):
        names, count = rare
        labels = words.listed(map(fit.study.covariate_label, names))
        how = "overall" if len(names) == len(fit.study.covariates) > 2 else f"in {labels}"
        yield (
            f"Few trial patients ({count or f'under {SMALLEST_COUNT}'}) resembled this one {how}, "
            "so the answer leans on the model's assumptions."
        )


def context(fit: StoredFit, _: Settings) -> Panels:
    study, known = fit.study, fit.study.context
    facts = {
        "Not in these numbers": " ".join(known.not_modelled)
        or "The study file names no other harms or benefits, but there may be some.",
        "Who took part": known.enrolled,
        "When": known.period,
        "Follow-up": known.follow_up,
        "Patients analysed": f"{fit.summaries.patients:,}" if study.outcome.counts_patients else "",
    }
    kind = "simulated trial" if study.simulated else "trial"
    title = f"About the {kind}{'s' if len(fit.record.groups) > 1 and not study.has_centres else ''}"
    stated = [(name, fact) for name, fact in facts.items() if fact]
    return {"context": Panel(title, facts=stated, notes=fit.record.notes if study.dose else ())}
