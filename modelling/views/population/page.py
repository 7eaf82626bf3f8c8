"""The Population page: who gains, and how much, across the trial."""

from dataclasses import replace

from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import effect_of, find_pair
from ...effects.family_checks import family_warnings
from ...effects.losses import loss_warnings, losses
from ...effects.network import network_warnings
from ...effects.prior_conflicts import prior_warnings
from ...effects.trial_result import average_patients
from ...families.endpoint import Predictors
from ...figures.intervals import Estimates, forest
from ...model.stored_fit import StoredFit
from ...model.summaries import AverageEffect
from .. import bedside, words
from ..asked import asked_part
from ..comparison import Comparison, arm_controls, model_control, model_phrases, model_title
from ..controls import Controls, Settings
from ..families.registry import views_of
from ..modification import modifiers_found
from ..page import Page
from ..panels import Panel, Panels
from ..question import Question
from .spreads import across_patients


def controls(fit: StoredFit) -> Controls:
    arms = arm_controls(fit) if fit.averages and len(fit.record.arms) > 2 else {}
    return {**arms, "model": model_control(fit), **views_of(fit).controls(fit)}


def _chosen(fit: StoredFit, settings: Settings) -> Comparison:
    arms = (settings["treated"], settings["control"]) if "treated" in settings else None
    return Comparison(fit, find_pair(fit, arms), settings.get("at"))


def trial_question(comparison: Comparison, model: str) -> Question:
    """Two arms under one model, for no patient in particular."""
    fit = comparison.fit
    return Question(
        words.source_of(fit.study),
        comparison=f"{comparison.treated} against {comparison.control}",
        endpoint=comparison.endpoint.heading if comparison.endpoint.phrase else "",
        model=model_title(fit, model),
        interval=f"{100 * PATIENT_INTERVAL:g}%",
        warnings=(
            *fit.problems,
            *prior_warnings(fit, model),
            *family_warnings(fit),
            *network_warnings(fit),
            *loss_warnings(fit, comparison.pair),
        ),
    )


def question(fit: StoredFit, settings: Settings) -> Question:
    asked = trial_question(_chosen(fit, settings), settings["model"])
    return replace(asked, subgroup="All patients")


def _overall(fit: StoredFit, settings: Settings) -> Panels:
    assert fit.summaries.populations
    model, comparison = settings["model"], _chosen(fit, settings)
    effect, picture = fit.summaries.populations[model].average, {}
    if predictors := average_patients(fit, model, comparison.pair):
        effect = effect_of(
            comparison.endpoint.compare(predictors), comparison.endpoint, PATIENT_INTERVAL
        )
        observed = [
            fit.summaries.observed[arm] for arm in comparison.pair if fit.summaries.observed
        ]
        if views_of(fit).pictures_a_mixture or not (fit.study.covariates or fit.record.groups):
            picture = views_of(fit).picture(comparison, predictors, PATIENT_INTERVAL, observed)
    if not (picture or fit.study.covariates):
        picture = {"picture": _two_arms(comparison, effect)}
    return {
        "average": _average(comparison, effect, model, predictors),
        **picture,
        "estimates": _estimates(comparison, effect),
    }


def _average(
    comparison: Comparison, effect: AverageEffect, model: str, predictors: Predictors | None
) -> Panel:
    fit, endpoint = comparison.fit, comparison.endpoint
    who = "simulated patients" if fit.study.simulated else "patients"
    trials = "trials" if len(fit.record.groups) > 1 and not fit.study.has_centres else "trial"
    size = f" {fit.summaries.patients:,}" if fit.study.outcome.counts_patients else ""
    return Panel(
        endpoint.heading,
        bedside.whom(endpoint, f"{who}, averaged over all{size} in the {trials}"),
        bedside.headline(
            endpoint,
            comparison.control,
            comparison.treated,
            *bedside.level_and_difference(endpoint, effect),
        ),
        warnings=trial_question(comparison, model).warnings,
        text=modifiers_found(fit),
        icons=bedside.crowd(comparison, effect, predictors),
        facts=bedside.summary_facts(comparison, effect),
        notes=[
            f"Everyone given {comparison.treated} against everyone given {comparison.control}, "
            f"under {model_phrases(fit)[model]}. Ranges are {words.USUAL_INTERVAL}s.",
            *losses(fit, comparison.pair),
        ],
    )


def _two_arms(comparison: Comparison, effect: AverageEffect) -> Panel:
    """For a study with no covariates, whose patients have no spread to draw."""
    level, names = comparison.measures.control, [name for _, name, _ in comparison.arms]
    found = [effect.measures[measure.key] for measure, _, _ in comparison.arms]
    show = words.shown(level)
    said = (
        f"{show(each.lower)} to {show(each.upper)} with {name}"
        for each, name in zip(found, names, strict=True)
    )
    return Panel(
        "The two arms side by side",
        text=[f"{words.titled(level)}: probably {words.listed(said)}."],
        figure=forest(names, [Estimates.listed(found, level.factor)], words.titled(level)),
        notes=[f"Medians, with {words.USUAL_INTERVAL}s."],
    )


def _estimates(comparison: Comparison, effect: AverageEffect) -> Panel:
    measures = comparison.measures
    rows = [
        (
            comparison.row_label(measure),
            *words.interval_cells(effect.measures[key], words.shown(measure)),
        )
        for key, measure in measures.items()
    ]
    note = (
        f"Each is its own median, so the {comparison.fit.family.words.level}s may not differ by exactly "
        f"the {words.short_name(measures.difference)}."
    )
    if "OR" in measures:
        note += (
            " This odds ratio compares average risks, so it lies nearer 1 than a single patient's."
        )
    return Panel(
        "The trial's average",
        table=[("Measure", *words.interval_headings(PATIENT_INTERVAL)), *rows],
        notes=[note],
    )


def _fixed(fit: StoredFit, settings: Settings) -> Panels:
    """Says that the panels after it stay put. A fit holds no patients to work them out from again."""
    if not (fit.study.covariates and ("treated" in settings or "at" in settings)):
        return {}
    chosen, own = _chosen(fit, settings), Comparison(fit, find_pair(fit))
    asked = f"{own.treated} against {own.control} {own.endpoint.phrase}".strip()
    said = [
        f"What follows, but for the trial's average, is for {asked}. It was worked out when "
        "fitting, and stays the same for any other arms, time or level."
    ]
    if (chosen.pair, chosen.endpoint.heading) == (own.pair, own.endpoint.heading):
        return {"fixed": Panel("Across the trial's patients", text=said)}
    return {"fixed": Panel("Across the trial's patients", warnings=said)}


POPULATION = Page(
    "population",
    "Population",
    controls,
    (asked_part(question), _overall, _fixed, across_patients),
    question,
)
