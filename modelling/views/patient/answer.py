"""Panels of one patient's answer: in words, as densities and in a table."""

from ...arrays import Floats
from ...effects.contrasts import MEASURES, Measures
from ...effects.estimates import estimate
from ...effects.losses import losses
from ...effects.net_benefit import NET_BENEFIT
from ...effects.query import parse_query
from ...errors import EffectLensError
from ...figures.distributions import Series, densities
from ...model.ladder import INTERACTION
from ...model.stored_fit import StoredFit
from .. import bedside, words
from ..comparison import SCALES, model_phrases, model_title
from ..controls import Settings, tail_of
from ..modification import evidence_on_variation, modifiers_found
from ..panels import Panel, Panels
from .choice import PatientChoice
from .further import further_outcomes
from .question import warnings


def answer(fit: StoredFit, settings: Settings) -> Panels:
    choice, shown = PatientChoice(fit, settings), settings["model"]
    by_model = {name: choice.draws(name) for name in model_phrases(fit)}
    draws = by_model[shown]
    headline = _headline(choice, by_model)
    return {
        "answer": headline,
        "brief": Panel(
            text=[f"{headline.stats[-1].value} per 1,000 with {choice.comparison.treated}"]
        ),
        "risks": _risks(choice, draws),
        **{measure: _contrast(choice, draws[measure], measure) for measure in SCALES},
        "estimates": _estimates(choice, by_model),
        "question": _question(choice, draws),
        **(further_outcomes(choice, draws) if fit.further else {}),
    }


def _headline(choice: PatientChoice, by_model: dict[str, Measures]) -> Panel:
    fit, comparison, interval = choice.fit, choice.comparison, choice.interval
    shown, outcome = choice.settings["model"], fit.study.outcome
    draws, names = by_model[shown], (comparison.control, comparison.treated)
    risks = draws["risk_control"], draws["risk_treated"]
    facts = [
        (
            f"Chance that {comparison.treated} is better on average",
            words.opening(words.chance(bedside.certainty(comparison, draws))),
        ),
        bedside.number_needed(estimate(comparison.gain_sign * draws["ARR"], interval)),
        ("Risk ratio", words.with_interval(estimate(draws["RR"], interval), words.ratio)),
    ]
    for name in by_model.keys() - {shown}:
        other = estimate(by_model[name]["ARR"], interval)
        said = f"{words.opening(bedside.change(other.median))} (probably {bedside.likely_range(other)})"
        facts.append((f"Under {model_phrases(fit)[name]}", said))
    who = f"{'simulated ' if fit.study.simulated else ''}patients{' like this one' if fit.study.covariates else ''}"
    own = (
        f", at your own risk of {words.percent(choice.own_risk)} with {names[0]}"
        if choice.own_risk
        else ""
    )
    disagreement = bedside.disagreement(comparison, by_model, shown)
    return Panel(
        words.outcome_heading(outcome),
        f"Out of 1,000 {who}{own}",
        bedside.headline(outcome, *names, *risks, interval),
        warnings=[*filter(None, [disagreement]), *warnings(choice)],
        text=modifiers_found(fit),
        icons=bedside.icons(outcome, names[1], *bedside.frequencies(*risks), names[0]),
        facts=facts,
        notes=[
            " ".join(
                [
                    "Averages for such patients, not this patient's own fate.",
                    f"Ranges are {words.interval_name(interval)}s.",
                    *losses(fit, comparison.pair),
                ]
            )
        ],
    )


def _risks(choice: PatientChoice, draws: Measures) -> Panel:
    comparison, tail = choice.comparison, tail_of(choice.settings, "risk")
    series = [Series(100 * draws[m], colour, name) for m, name, colour in comparison.arms]
    text = [
        f"With {name}: {words.with_interval(estimate(draws[measure], choice.interval), words.percent)}. "
        f"{words.tail_question('risk', tail, '%')} {words.equals(float(tail.probability(each.draws)))}"
        for (measure, name, _), each in zip(comparison.arms, series, strict=True)
    ]
    title = f"{choice.fit.study.outcome.name} (%)"
    plot = densities(series, title, interval=choice.interval, tail=tail)
    return Panel(f"{comparison.risk_word} under each arm", text=text, figure=plot)


def _contrast(choice: PatientChoice, draws: Floats, measure: str) -> Panel:
    scale, tail, shown = (
        SCALES[measure],
        tail_of(choice.settings, measure),
        SCALES[measure].factor * draws,
    )
    text = [
        f"Median and {words.interval_name(choice.interval)}: "
        f"{words.with_interval(estimate(draws, choice.interval), scale.show)}{scale.unit}.",
        f"{words.tail_question(measure, tail, scale.unit)} {words.equals(float(tail.probability(shown)))}",
    ]
    plot = densities(
        [Series(shown)],
        scale.axis,
        interval=choice.interval,
        sides=choice.comparison.sides(measure),
        no_effect=scale.no_effect,
        tail=tail,
    )
    return Panel(scale.name, text=text, figure=plot)


def _estimates(choice: PatientChoice, by_model: dict[str, Measures]) -> Panel:
    comparison = choice.comparison
    models = sorted(by_model, key=lambda name: name != choice.settings["model"])
    rows = [
        (
            label,
            *(
                words.with_interval(estimate(by_model[m][measure], choice.interval), show)
                for m in models
            ),
        )
        for measure, label, show in comparison.measure_rows()
    ]
    better = (words.chance(bedside.certainty(comparison, by_model[name])) for name in models)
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
        draws=lambda: {f"{name}_{m}": by_model[name][m] for name in models for m in MEASURES},
    )


def _question(choice: PatientChoice, draws: Measures) -> Panel:
    title, asked = "Ask your own question", choice.settings["question"].strip()
    measures = [*MEASURES, NET_BENEFIT] if choice.fit.further else MEASURES
    notes = [f"Use {', '.join(measures)}, with and, or, not. 1 point, 1% and 0.01 are the same."]
    try:
        query = parse_query(asked, measures)
    except EffectLensError as error:
        return Panel(title, warnings=[str(error)] if asked else [], notes=notes)
    if NET_BENEFIT in asked.casefold():
        draws = draws | {NET_BENEFIT: choice.net(draws)}
    return Panel(title, lead=f"Pr({asked}) {words.equals(float(query(draws).mean()))}", notes=notes)
