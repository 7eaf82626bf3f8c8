"""One patient's answer, in words and as a picture."""

from ...effects.contrasts import effect_of
from ...effects.losses import losses
from ...effects.trials import trial_phrase
from ...model.stored_fit import StoredFit
from ...model.summaries import AverageEffect
from .. import bedside, words
from ..comparison import averaged_over, model_phrases
from ..controls import Settings
from ..families.registry import views_of
from ..modification import modifiers_found
from ..panels import Panel, Panels
from .choice import PatientChoice
from .question import warnings


def answer(fit: StoredFit, settings: Settings) -> Panels:
    choice = PatientChoice(fit, settings)
    comparison, headline = choice.comparison, _headline(choice)
    unit = " per 1,000" if comparison.endpoint.is_event else ""
    return {
        "answer": headline,
        "brief": Panel(text=[f"{headline.stats[-1].value}{unit} with {comparison.treated}"]),
    }


def picture(fit: StoredFit, settings: Settings) -> Panels:
    choice = PatientChoice(fit, settings)
    return views_of(fit).picture(choice.comparison, choice.predictors(), choice.interval)


def _difference_under(choice: PatientChoice, model: str) -> AverageEffect:
    """Each arm's level and their difference: all that the headline tells of the other model."""
    endpoint, measures = choice.comparison.endpoint, choice.comparison.measures
    keys = [x.key for x in (measures.control, measures.treated, measures.difference)]
    return effect_of(endpoint.compare(choice.predictors(model), keys), endpoint, choice.interval)


def _headline(choice: PatientChoice) -> Panel:
    fit, comparison, shown = choice.fit, choice.comparison, choice.settings["model"]
    effects = {
        name: choice.result().effect if name == shown else _difference_under(choice, name)
        for name in model_phrases(fit)
    }
    endpoint, effect = comparison.endpoint, effects[shown]
    facts = bedside.summary_facts(comparison, effect)
    for name in effects.keys() - {shown}:
        said, likely = bedside.difference_in_words(
            endpoint, effects[name].measures[comparison.measures.difference.key]
        )
        facts.append(
            (f"Under {model_phrases(fit)[name]}", f"{words.opening(said)} (probably {likely})")
        )
    who = f"{'simulated ' if fit.study.simulated else ''}patients{' like this one' if fit.study.covariates else ''}"
    if where := trial_phrase(fit, choice.trial):
        who += f" in {where}"
    if choice.own_level is not None:
        own = words.with_unit(comparison.measures.control)(choice.own_level)
        who += f", at your own {fit.family.words.level} of {own} with {comparison.control}"
    disagreement = bedside.disagreement(comparison, effects, shown)
    notes = [
        "Averages for such patients, not this patient's own fate.",
        f"Ranges are {words.interval_name(choice.interval)}s.",
        *averaged_over(comparison),
        *losses(fit, comparison.pair),
    ]
    return Panel(
        endpoint.heading,
        bedside.whom(endpoint, who),
        bedside.headline(
            endpoint,
            comparison.control,
            comparison.treated,
            *bedside.level_and_difference(endpoint, effect),
        ),
        warnings=[*filter(None, [disagreement]), *warnings(choice)],
        text=modifiers_found(fit),
        icons=bedside.crowd(comparison, effect, choice.predictors()),
        facts=facts,
        notes=[" ".join(notes)],
    )
