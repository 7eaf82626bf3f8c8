"""How sure one patient's answer is: every measure as a density, in a table and as a question."""

from ...effects.net_benefit import NET_BENEFIT, askable
from ...effects.query import parse_query
from ...errors import EffectLensError
from ...families.measures import Measure
from ...figures.distributions import Series, densities
from ...model.ladder import INTERACTION
from ...model.stored_fit import StoredFit
from .. import words
from ..comparison import Comparison, model_phrases, model_title
from ..controls import Settings, tail_of
from ..families.registry import views_of
from ..modification import evidence_on_variation
from ..panels import Panel, Panels
from .choice import PatientChoice


def levels(fit: StoredFit, settings: Settings) -> Panels:
    choice = PatientChoice(fit, settings)
    draws, effect = choice.result()
    comparison, tail = choice.comparison, tail_of(choice.settings, "risk")
    level = comparison.measures.control
    series = [Series(x.factor * draws[x.key], colour, name) for x, name, colour in comparison.arms]
    asked = words.tail_question(fit.family.words.level, tail, words.suffix(level))
    text = [
        f"With {name}: {words.told(measure, effect.measures[measure.key])}. "
        f"{asked} {words.equals(float(tail.probability(each.draws)))}"
        for (measure, name, _), each in zip(comparison.arms, series, strict=True)
    ]
    plot = densities(
        series,
        words.titled(level, fit.study.outcome.name),
        interval=choice.interval,
        tail=tail,
    )
    return {"risks": Panel(f"{level.name} under each arm", text=text, figure=plot)}


def contrasts(fit: StoredFit, settings: Settings) -> Panels:
    choice = PatientChoice(fit, settings)
    return {x.key: _contrast(choice, x) for x in choice.comparison.measures.contrasts}


def _contrast(choice: PatientChoice, measure: Measure) -> Panel:
    draws, effect = choice.result()
    tail, shown = tail_of(choice.settings, measure.key), measure.factor * draws[measure.key]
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


def departure(fit: StoredFit, settings: Settings) -> Panels:
    choice = PatientChoice(fit, settings)
    comparison = Comparison(fit, choice.pair)
    return views_of(fit).departure(comparison, choice.unanchored(), choice.interval)


def estimates(fit: StoredFit, settings: Settings) -> Panels:
    choice = PatientChoice(fit, settings)
    comparison = choice.comparison
    models = sorted(model_phrases(fit), key=lambda name: name != settings["model"])
    results = {name: choice.result(name) for name in models}
    effects = {name: result.effect for name, result in results.items()}
    rows = [
        (
            comparison.row_label(x),
            *(words.with_interval(effects[m].measures[key], words.shown(x)) for m in models),
        )
        for key, x in comparison.measures.items()
    ]
    better = (words.chance(comparison.does_better(effects[name])) for name in models)
    notes = [f"Medians, with {words.interval_name(choice.interval)}s."]
    if INTERACTION in results:
        notes.append(evidence_on_variation(fit))
    panel = Panel(
        "This patient, under each model" if len(models) > 1 else "This patient's estimates",
        table=[
            ("Measure", *(model_title(fit, name) for name in models)),
            *rows,
            (f"Pr({comparison.treated} does better)", *better),
        ],
        notes=[" ".join(notes)],
        draws=lambda: {
            f"{name}_{key}": x for name in models for key, x in results[name].draws.items()
        },
    )
    return {"estimates": panel}


def own_question(fit: StoredFit, settings: Settings) -> Panels:
    return {"question": _question(PatientChoice(fit, settings))}


def _question(choice: PatientChoice) -> Panel:
    draws = choice.result().draws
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
        draws = draws | {NET_BENEFIT: choice.net()}
    return Panel(title, lead=f"Pr({asked}) {words.equals(float(query(draws).mean()))}", notes=notes)
