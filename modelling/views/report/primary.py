"""The primary result: each comparison of arms, crude beside adjusted."""

from collections.abc import Iterator

import numpy as np

from ...defaults import PATIENT_INTERVAL
from ...disclosure import SMALLEST_COUNT
from ...effects.contrasts import effect_of, find_pair, reported_pairs
from ...effects.trial_result import average_patients, between_trials, model_difference
from ...effects.trials import NEW
from ...model.ladder import CONSTANT
from ...model.stored_fit import StoredFit
from ...model.summaries import AverageEffect, CrudeComparison, Observed
from .. import words
from ..comparison import Comparison, model_phrases
from ..panels import Panel
from .effect_scale import EffectScale, cell

TOO_FEW = "too few"


def has_trials(fit: StoredFit) -> bool:
    return len(fit.record.groups) > 1 and not fit.study.has_centres


def comparisons(fit: StoredFit) -> list[Comparison]:
    """The study's own, and then the others against a reference."""
    pairs = reported_pairs(fit.study, len(fit.record.arms), find_pair(fit))
    return [Comparison(fit, pair) for pair in pairs]


def against(comparison: Comparison) -> str:
    return f"{comparison.treated} against {comparison.control}"


def _average(comparison: Comparison) -> AverageEffect | None:
    """An older fit holds only its own comparison's."""
    fit, endpoint = comparison.fit, comparison.endpoint
    if predictors := average_patients(fit, fit.record.default_model, comparison.pair):
        return effect_of(endpoint.compare(predictors), endpoint, PATIENT_INTERVAL)
    if fit.summaries.populations and comparison.pair == find_pair(fit):
        return fit.summaries.populations[fit.record.default_model].average
    return None


def stored_crude(comparison: Comparison) -> CrudeComparison | None:
    return next((x for x in comparison.fit.summaries.crude if x.pair == comparison.pair), None)


def _observed(comparison: Comparison) -> tuple[Observed, str]:
    """And what to print for a gap in it. An older fit holds only each arm's own level."""
    fit = comparison.fit
    if crude := stored_crude(comparison):
        return crude.observed, TOO_FEW if crude.trials else "no direct trial"
    by_arm = {each.label: each.crude for each in fit.summaries.by_arm}
    treated, control = by_arm.get(comparison.treated), by_arm.get(comparison.control)
    if has_trials(fit) or treated is None or control is None:
        return Observed(), "not stored"
    return Observed(levels=(treated, control)), "not stored"


def _rows(comparison: Comparison) -> Iterator[tuple[str, ...]]:
    fit, measures, scale = comparison.fit, comparison.measures, EffectScale(comparison.fit)
    (seen, gap), average, crude = (
        _observed(comparison),
        _average(comparison),
        stored_crude(comparison),
    )
    direct = ""
    if has_trials(fit) and crude and crude.trials:
        direct = f" ({crude.trials} trial{'s' if crude.trials > 1 else ''} with both)"
    yield (words.opening(against(comparison)) + direct,)
    adjusted = average.measures if average else {}
    for measure, n in ((measures.control, 1), (measures.treated, 0)):
        level = words.shown(measure)(seen.levels[n]) if seen.levels else ""
        if level or average:
            yield comparison.row_label(measure), level, cell(adjusted.get(measure.key), measure)
    difference = measures.difference
    if average:
        name = words.titled(difference, difference.name)
        yield (
            name,
            cell(seen.difference, difference, gap),
            cell(adjusted[difference.key], difference),
        )
    own = scale.cell(model_difference(fit, comparison.pair))
    if scale.measure.key != difference.key or not average:
        yield scale.title, cell(seen.effect, scale.measure, gap), own
    if between_trials(fit, comparison.pair) is not None:
        new = scale.cell(model_difference(fit, comparison.pair, NEW))
        yield f"{scale.title} in a new {fit.study.group_word}", "", new
    if average:
        sure = words.chance(comparison.does_better(average))
        yield f"Probability that {comparison.treated} is better on average", "", sure


def _notes(fit: StoredFit, rows: list[tuple[str, ...]]) -> Iterator[str]:
    study, said, scale = fit.study, fit.family.words, EffectScale(fit)
    percent, has_groups = f"{100 * PATIENT_INTERVAL:g}%", len(fit.record.groups) > 1
    pooled = (
        " within the trials that hold both arms, then pooled as if the effect were the same in all,"
    )
    yield f"Crude: as observed,{pooled if has_trials(fit) else ''} with a normal {percent} confidence interval."
    if scale.is_ratio:
        yield f"The crude {said.effect} is by maximum likelihood, from {said.regression} with no covariates."
    yield f"Adjusted: the posterior median and {percent} credible interval."
    phrases, labels = model_phrases(fit), list(map(study.covariate_label, study.covariates))
    yield (
        f"The model adjusts for {words.listed(labels)}."
        if labels
        else "The model has no covariates."
    )
    where = f" in their own {study.group_word}" if has_groups else ""
    yield (
        f"Adjusted levels and differences are averages over all the patients, as if each had been given "
        f"each treatment{where}, under {phrases[fit.record.default_model]}."
    )
    if scale.is_ratio:
        mean = f", for the average {study.group_word}" if has_groups else ""
        mean += ", at the modifiers' averages" if study.models.modifiers else ""
        yield f"The adjusted {said.effect} is that of {phrases[CONSTANT]}{mean}."
        if labels:
            yield (
                "It compares patients with the same covariates, so it may differ from the crude one "
                "even where the arms are balanced."
            )
    if fit.endpoint().is_event:
        if fit.endpoint().phrase:
            yield (
                f"Each {said.effect} is for the whole outcome, not only {fit.endpoint().phrase}; the "
                "crude one takes the baseline's shape from the model."
            )
        side = "above" if fit.endpoint().measures.difference.better > 0 else "below"
        yield f"An absolute risk reduction is control less treated, so one {side} 0 favours the treated arm."
    if study.treatment and study.treatment.columns:
        yield "A comparison of one factor's levels is averaged over the other factors, as allocated."
    if any(TOO_FEW in row for row in rows):
        yield f"A crude value is withheld where it would give away a count under {SMALLEST_COUNT}."
    if not fit.summaries.crude:
        yield "This fit is too old to hold every comparison; fit it again for the rest."


def _opening(comparison: Comparison) -> list[str]:
    """The study's own comparison, in a sentence."""
    measures = comparison.measures
    if not (average := _average(comparison)):
        return []
    control, treated = (
        words.with_unit(x)(average.measures[x.key].median) for x in measures.listed[:2]
    )
    difference = measures.difference
    found, show = average.measures[difference.key], words.shown(difference)
    # A risk reduction is control less treated. Words make the direction plain either way.
    sign = measures.difference_of(1.0, 0.0)
    way = "higher" if sign * found.median > 0 else "lower"
    low, high = sorted(np.sign(found.median or 1) * np.array([found.lower, found.upper]))
    return [
        f"{comparison.endpoint.heading}: the adjusted {words.in_sentence(measures.control.name)} was "
        f"{treated} with {comparison.treated} and {control} with {comparison.control}. It was "
        f"{words.with_unit(difference)(abs(found.median))} {way} with {comparison.treated} "
        f"({words.USUAL_INTERVAL} {show(low)} to {show(high)}). The probability that "
        f"{comparison.treated} is better on average was {words.chance(comparison.does_better(average))}."
    ]


def arms_result(fit: StoredFit) -> Panel:
    pairs = comparisons(fit)
    rows = [row for comparison in pairs for row in _rows(comparison)]
    headings = (f"{name} ({words.USUAL_INTERVAL})" for name in ("Crude", "Adjusted"))
    return Panel(
        f"{fit.endpoint().heading}: crude and adjusted results",
        lead=" ".join(_opening(pairs[0])),
        table=[("Measure", *headings), *rows],
        notes=[" ".join(_notes(fit, rows))],
    )
