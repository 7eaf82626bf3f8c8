"""Panels of one patient's answer: in words, as densities and in a table."""

from ..effects.contrasts import MEASURES, Measures
from ..effects.estimates import estimate
from ..effects.losses import loss_warnings, losses
from ..effects.net_benefit import NET_BENEFIT
from ..effects.prior_conflicts import prior_warnings
from ..effects.query import parse_query
from ..errors import EffectLensError
from ..figures.distributions import Series, densities
from ..model.fitted import Fitted
from ..model.ladder import INTERACTION
from ..study.trial import Floats
from . import bedside, words
from .comparison import SCALES, model_phrases, model_title
from .controls import (
    Settings,
    tail_of,
)
from .covariates import axis_title, value_text
from .modification import evidence_on_variation, modifiers_found
from .panels import Panel, Panels
from .patient_choice import PatientChoice
from .patient_outcomes import further_outcomes


def answer(fit: Fitted, settings: Settings) -> Panels:
    choice, shown = PatientChoice(fit, settings), settings["model"]
    by_model = {name: choice.draws(name) for name in model_phrases(fit)}
    comparison, draws, interval = choice.comparison, by_model[shown], choice.interval
    text = [
        f"Probability that {comparison.treated} does better on average for such patients: "
        f"{words.chance(bedside.certainty(comparison, draws))}.",
        bedside.number_needed(estimate(comparison.gain_sign * draws["ARR"], interval), interval),
    ]
    if choice.own_risk:
        text.append(
            f"The trial's odds ratio is applied to your own risk of {words.percent(choice.own_risk)}."
        )
    text += [*modifiers_found(fit), *losses(fit, comparison.pair)]
    for name in by_model.keys() - {shown}:
        other = bedside.change_with_interval(estimate(by_model[name]["ARR"], interval), interval)
        text.append(f"Under {model_phrases(fit)[name]}: {other}.")
    lead = bedside.sentence(comparison, draws, interval)
    brief = bedside.change(float(draws["ARR"].mean()))
    return {
        "answer": Panel(
            lead=lead + bedside.disagreement(comparison, by_model, shown),
            warnings=[
                *bedside.cautions(fit, choice.rows),
                *prior_warnings(fit, shown, choice.rows),
                *loss_warnings(fit, comparison.pair),
            ],
            text=text,
            notes=["These are averages for patients like this one, not this patient's own fate."],
        ),
        "brief": Panel(text=[f"Per 1,000 with {comparison.treated}: {brief}"]),
        "icons": bedside.icons(comparison, draws),
        "described": Panel("The patient", text=[_describe(fit, settings)]),
        "risks": _risks(choice, draws),
        **{measure: _contrast(choice, draws[measure], measure) for measure in SCALES},
        "estimates": _estimates(choice, by_model),
        "question": _question(choice, draws),
        **(further_outcomes(choice, draws) if fit.further else {}),
    }


def _describe(fit: Fitted, settings: Settings) -> str:
    values = [f"{axis_title(fit, n)}: {value_text(fit, settings, n)}" for n in fit.study.covariates]
    return "; ".join(values) + "." if values else "Any patient: this study has no covariates."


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
    notes = [f"Use {', '.join(measures)}, with and, or, not. 0.01 and 1% are the same."]
    try:
        query = parse_query(asked, measures)
    except EffectLensError as error:
        return Panel(title, warnings=[str(error)] if asked else [], notes=notes)
    if NET_BENEFIT in asked.casefold():
        draws = draws | {NET_BENEFIT: choice.net(draws)}
    return Panel(title, lead=f"Pr({asked}) {words.equals(float(query(draws).mean()))}", notes=notes)
