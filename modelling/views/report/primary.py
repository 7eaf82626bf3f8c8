"""The primary result: each comparison of arms, crude beside adjusted, or each drug at its usual dose."""

from collections.abc import Iterator, Mapping

from ...defaults import PATIENT_INTERVAL
from ...disclosure import SMALLEST_COUNT
from ...effects.contrasts import effect_of, find_pair, reported_pairs
from ...effects.dose.drugs import named_drugs
from ...effects.trial_result import average_patients, between_trials, model_difference
from ...effects.trials import NEW
from ...model.ladder import CONSTANT
from ...model.stored_fit import StoredFit
from ...model.summaries import AverageEffect, CrudeComparison, Observed
from .. import words
from ..comparison import Comparison, averaged_over, model_phrases
from ..dose.page import DOSE
from ..pages import panels_of
from ..panels import Panel, Panels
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
    pooled = " within the trials that hold both arms, then pooled," if has_trials(fit) else ""
    yield (
        f"Crude: as observed,{pooled} with a normal {100 * PATIENT_INTERVAL:g}% confidence interval. "
        f"Adjusted: the posterior median and {100 * PATIENT_INTERVAL:g}% credible interval."
    )
    phrases, labels = model_phrases(fit), list(map(study.covariate_label, study.covariates))
    yield (
        f"The model adjusts for {words.listed(labels)}."
        if labels
        else "The model has no covariates."
    ) + (
        f" Adjusted {said.level}s and their difference are averages over all the patients, as if "
        f"each had been given each treatment, under {phrases[fit.record.default_model]}."
    )
    if scale.is_ratio:
        mean = f", for the average {study.group_word}" if len(fit.record.groups) > 1 else ""
        yield f"The adjusted {said.effect} is that of {phrases[CONSTANT]}{mean}." + (
            " It compares patients with the same covariates, so it can lie further from 1 than the "
            "crude one even where the arms are balanced."
            if labels
            else ""
        )
    if fit.endpoint().is_event:
        yield "The absolute risk reduction is the control's less the treated arm's."
    yield from averaged_over(comparisons(fit)[0])
    if any(TOO_FEW in row for row in rows):
        yield f"A crude value is withheld where it would give away a count under {SMALLEST_COUNT}."
    if not fit.summaries.crude:
        yield "This fit is too old to hold every comparison; fit it again for the rest."


def _opening(comparison: Comparison) -> list[str]:
    """The study's own comparison, in a sentence."""
    measures = comparison.measures
    if not (average := _average(comparison)):
        return []
    control, treated, difference = (
        words.with_unit(x)(average.measures[x.key].median) for x in measures.listed[:3]
    )
    found, show = average.measures[measures.difference.key], words.shown(measures.difference)
    return [
        f"The adjusted {words.in_sentence(measures.control.name)} was {control} with "
        f"{comparison.control} and {treated} with {comparison.treated}. "
        f"The {words.in_sentence(measures.difference.name)} was {difference} "
        f"({words.USUAL_INTERVAL} {show(found.lower)} to {show(found.upper)}), and the probability that "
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
        notes=list(_notes(fit, rows)),
    )


def by_drug(fit: StoredFit) -> dict[str, Panels]:
    """The Dose-response page of each drug, by its label, at its most studied dose."""
    drugs = named_drugs(fit)
    first = next(iter(drugs))
    return {
        drug.label: panels_of(fit, DOSE.name, {"drug": name, "other_drug": first})
        for name, drug in drugs.items()
    }


def dose_result(pages: Mapping[str, Panels]) -> Panel:
    """Every drug's answer in one table."""
    answers = [panels["answer"] for panels in pages.values()]
    facts = list(dict.fromkeys(label for answer in answers for label, _ in answer.facts))
    rows = [
        (
            words.opening(answer.stats[1].name.removeprefix("With ")),
            *(stat.value for stat in answer.stats[:2]),
            *(dict(answer.facts).get(label, "") for label in facts),
        )
        for answer in answers
    ]
    first = answers[0]
    return Panel(
        f"{first.title}, at each drug's most studied dose",
        first.subtitle,
        warnings=list(dict.fromkeys(x for answer in answers for x in answer.warnings)),
        table=[("Drug and dose", first.stats[0].name, "With the drug", *facts), *rows],
        notes=list(dict.fromkeys(x for answer in answers for x in answer.notes)),
    )


def primary_result(fit: StoredFit) -> Panel:
    return dose_result(by_drug(fit)) if fit.study.dose else arms_result(fit)
