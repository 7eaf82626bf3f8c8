"""Panels of one patient's answer: in words, as densities and in a table."""

from ...arrays import Floats
from ...effects.losses import losses
from ...effects.net_benefit import NET_BENEFIT, askable
from ...effects.query import parse_query
from ...effects.trials import trial_phrase
from ...errors import EffectLensError
from ...families.endpoint import Predictors
from ...families.measures import Draws, Measure
from ...figures.distributions import Series, densities
from ...model.ladder import INTERACTION
from ...model.stored_fit import StoredFit
from ...model.summaries import AverageEffect
from .. import bedside, words
from ..comparison import averaged_over, model_phrases, model_title
from ..controls import Settings, tail_of
from ..families.registry import views_of
from ..modification import evidence_on_variation, modifiers_found
from ..panels import Panel, Panels
from .choice import PatientChoice
from .further import further_outcomes
from .question import warnings
from .ranking import all_arms


def answer(fit: StoredFit, settings: Settings) -> Panels:
    choice, shown, views = PatientChoice(fit, settings), settings["model"], views_of(fit)
    comparison, interval = choice.comparison, choice.interval
    predictors = {name: choice.predictors(name) for name in model_phrases(fit)}
    by_model = {name: choice.draws(each) for name, each in predictors.items()}
    effects, draws = {name: choice.effect(each) for name, each in by_model.items()}, by_model[shown]
    headline = _headline(choice, effects, predictors[shown])
    unit = " per 1,000" if comparison.endpoint.is_event else ""
    return {
        "answer": headline,
        "brief": Panel(text=[f"{headline.stats[-1].value}{unit} with {comparison.treated}"]),
        **views.picture(comparison, predictors[shown], interval),
        **all_arms(choice),
        "risks": _levels(choice, draws, effects[shown]),
        **{
            x.key: _contrast(choice, x, draws[x.key], effects[shown])
            for x in comparison.measures.contrasts
        },
        **views.departure(comparison, predictors[shown], interval),
        "estimates": _estimates(choice, by_model, effects),
        "question": _question(choice, draws),
        **(further_outcomes(choice, draws) if fit.further else {}),
    }


def _headline(
    choice: PatientChoice, effects: dict[str, AverageEffect], predictors: Predictors
) -> Panel:
    fit, comparison, shown = choice.fit, choice.comparison, choice.settings["model"]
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
        icons=bedside.crowd(comparison, effect, predictors),
        facts=facts,
        notes=[" ".join(notes)],
    )


def _levels(choice: PatientChoice, draws: Draws, effect: AverageEffect) -> Panel:
    comparison, tail = choice.comparison, tail_of(choice.settings, "risk")
    level = comparison.measures.control
    series = [Series(x.factor * draws[x.key], colour, name) for x, name, colour in comparison.arms]
    asked = words.tail_question(choice.fit.family.words.level, tail, words.suffix(level))
    text = [
        f"With {name}: {words.told(measure, effect.measures[measure.key])}. "
        f"{asked} {words.equals(float(tail.probability(each.draws)))}"
        for (measure, name, _), each in zip(comparison.arms, series, strict=True)
    ]
    plot = densities(
        series,
        words.titled(level, choice.fit.study.outcome.name),
        interval=choice.interval,
        tail=tail,
    )
    return Panel(f"{level.name} under each arm", text=text, figure=plot)


def _contrast(
    choice: PatientChoice, measure: Measure, draws: Floats, effect: AverageEffect
) -> Panel:
    tail, shown = tail_of(choice.settings, measure.key), measure.factor * draws
    name = measure.key if measure.key.isupper() else words.short_name(measure)
    text = [
        f"Median and {words.interval_name(choice.interval)}: {words.told(measure, effect.measures[measure.key])}.",
        f"{words.tail_question(name, tail, words.suffix(measure))} {words.equals(float(tail.probability(shown)))}",
    ]
    plot = densities(
        [Series(shown)],
        words.titled(measure),
        interval=choice.interval,
        sides=choice.comparison.sides(measure),
        no_effect=measure.factor * measure.null,
        tail=tail,
    )
    return Panel(measure.name, text=text, figure=plot)


def _estimates(
    choice: PatientChoice, by_model: dict[str, Draws], effects: dict[str, AverageEffect]
) -> Panel:
    comparison = choice.comparison
    models = sorted(by_model, key=lambda name: name != choice.settings["model"])
    rows = [
        (
            comparison.row_label(x),
            *(words.with_interval(effects[m].measures[key], words.shown(x)) for m in models),
        )
        for key, x in comparison.measures.items()
    ]
    better = (words.chance(comparison.does_better(effects[name])) for name in models)
    notes = [f"Medians, with {words.interval_name(choice.interval)}s."]
    if INTERACTION in by_model:
        notes.append(evidence_on_variation(choice.fit))
    return Panel(
        "This patient, under each model" if len(models) > 1 else "This patient's estimates",
        table=[
            ("Measure", *(model_title(choice.fit, name) for name in models)),
            *rows,
            (f"Pr({comparison.treated} does better)", *better),
        ],
        notes=[" ".join(notes)],
        draws=lambda: {f"{name}_{key}": x for name in models for key, x in by_model[name].items()},
    )


def _question(choice: PatientChoice, draws: Draws) -> Panel:
    title, asked = "Ask your own question", choice.settings["question"].strip()
    endpoint = choice.comparison.endpoint
    measures = askable(choice.fit, endpoint)
    units = (
        " 1 point, 1% and 0.01 are the same." if endpoint.is_event else ""
    ) + endpoint.description
    notes = [f"Use {', '.join(x.key for x in measures)}, with and, or, not.{units}"]
    try:
        query = parse_query(asked, measures)
    except EffectLensError as error:
        return Panel(title, warnings=[str(error)] if asked else [], notes=notes)
    if NET_BENEFIT in asked.casefold():
        draws = draws | {NET_BENEFIT: choice.net(draws)}
    return Panel(title, lead=f"Pr({asked}) {words.equals(float(query(draws).mean()))}", notes=notes)
