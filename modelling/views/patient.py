"""The Patient page: how much this patient gains from this treatment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..effects.contrasts import MEASURES, Measures, contrast, find_pair
from ..effects.estimates import PATIENT_INTERVAL, estimate
from ..effects.net_benefit import NET_BENEFIT, net_benefit
from ..effects.query import parse_query
from ..errors import EffectLensError
from ..figures.distributions import Series, Tail, densities
from ..figures.intervals import Estimates, banded, forest
from ..figures.theme import axis, figure, round_range, rule
from ..model.fitted import Fitted
from ..model.ladder import DESCRIPTIONS, INTERACTION
from ..study.trial import Floats, Rows
from . import bedside, words
from .comparison import MODEL_PHRASES, SCALES, Comparison, model_control
from .controls import (
    Choice,
    Controls,
    Kept,
    Number,
    Settings,
    Text,
    interval_control,
    read_settings,
    tail_controls,
    tail_of,
)
from .covariates import axis_title, coded, covariate_controls, rows_of, sweep, value_text
from .page import Page
from .panels import Panel, Panels

_WHAT_IF_POINTS = 13


def controls(fit: Fitted) -> Controls:
    study, harmful = fit.study, fit.study.outcome.harmful
    patient = covariate_controls(fit, next(iter(study.patients.values()), {}))
    arms = {arm: study.arm_label(arm) for arm in fit.record.arms}
    treated, control = (fit.record.arms[arm] for arm in find_pair(fit))
    assert fit.summaries.populations
    overall = fit.summaries.populations[fit.record.default_model]
    first = rows_of(coded(fit, read_settings(patient, {})))
    risk = round(100 * contrast(fit.posterior(), first, find_pair(fit))["risk_control"].mean())
    reach = round_range(0, max(10, 300 * max(map(abs, overall.spreads["ARR"].percentiles))))[1]
    arr = Number("ARR", 0, -100, 100, 0.1, "points", slider=(-min(reach, 100), min(reach, 100)))
    found: Controls = {
        **patient,
        "treated": Choice("Treatment", treated, arms),
        "control": Choice("Compared with", control, arms),
        "model": model_control(fit),
        "control_risk": Number(
            "Your own estimate of the control risk", None, 0.1, 99.9, 0.1, "%", blank="trial's"
        ),
        "interval": interval_control(PATIENT_INTERVAL),
        **tail_controls("risk", Number("Risk", risk, 0, 100, 0.5, "%"), True),
        **tail_controls("ARR", arr, harmful),
        **tail_controls("RR", Number("RR", 1, 0, 100, 0.01, slider=(0, 2.5)), not harmful),
        **tail_controls("OR", Number("OR", 1, 0, 100, 0.01, slider=(0, 2.5)), not harmful),
        "question": Text(
            "Question", "ARR > 0.01 and RR < 0.9" if harmful else "ARR < -0.01 and RR > 1.1"
        ),
        "kept": Kept("Kept patients", patient),
    }
    if study.covariates:
        labels = {name: study.covariate_label(name) for name in study.covariates}
        found["what_if"] = Choice("Vary", next(iter(labels)), labels)
    for n, outcome in enumerate(study.further_outcomes, 1):
        label = f"Weight of {words.in_sentence(outcome.name)}"
        found[f"weight_{n}"] = Number(label, outcome.weight, 0, 1, 0.05)
    return found


@dataclass(frozen=True)
class _Case:
    """The patient and the comparison that the settings describe."""

    fit: Fitted
    settings: Settings

    @cached_property
    def comparison(self) -> Comparison:
        arms = self.settings["treated"], self.settings["control"]
        return Comparison(self.fit, find_pair(self.fit, arms))

    @property
    def interval(self) -> float:
        return float(self.settings["interval"] / 100)

    @cached_property
    def rows(self) -> Rows:
        return rows_of(coded(self.fit, self.settings))

    @property
    def own_risk(self) -> float | None:
        given = self.settings["control_risk"]
        return None if given is None else float(given / 100)

    def contrast(
        self, rows: Rows, model: str | None = None, own_risk: float | None = None
    ) -> Measures:
        posterior = self.fit.posterior(model or self.settings["model"])
        return contrast(posterior, rows, self.comparison.pair, own_risk)

    def draws(self, model: str | None = None) -> Measures:
        return {
            name: rows[0] for name, rows in self.contrast(self.rows, model, self.own_risk).items()
        }

    def net(self, draws: Measures) -> Floats:
        weights = [self.settings[f"weight_{n + 1}"] for n in range(len(self.fit.further))]
        main = {name: values[None] for name, values in draws.items()}
        return np.asarray(net_benefit(self.fit, main, self.rows, self.comparison.pair, weights)[0])


def _answer(fit: Fitted, settings: Settings) -> Panels:
    case, shown = _Case(fit, settings), settings["model"]
    by_model = {name: case.draws(name) for name in MODEL_PHRASES if name in fit.models}
    comparison, draws, interval = case.comparison, by_model[shown], case.interval
    text = [
        f"Probability that {comparison.treated} does better on average for such patients: "
        f"{words.chance(bedside.certainty(comparison, draws))}.",
        bedside.number_needed(estimate(comparison.gain_sign * draws["ARR"], interval), interval),
    ]
    if case.own_risk:
        text.append(
            f"The trial's odds ratio is applied to your own risk of {words.percent(case.own_risk)}."
        )
    for name in by_model.keys() - {shown}:
        other = bedside.change_with_interval(estimate(by_model[name]["ARR"], interval), interval)
        text.append(f"Under {MODEL_PHRASES[name]}: {other}.")
    lead = bedside.sentence(comparison, draws, interval)
    brief = bedside.change(float(draws["ARR"].mean()))
    return {
        "answer": Panel(
            lead=lead + bedside.disagreement(comparison, by_model, shown),
            warnings=list(bedside.cautions(fit, case.rows)),
            text=text,
            notes=["These are averages for patients like this one, not this patient's own fate."],
        ),
        "brief": Panel(text=[f"Per 1,000 with {comparison.treated}: {brief}"]),
        "icons": bedside.icons(comparison, draws),
        "described": Panel("The patient", text=[_describe(fit, settings)]),
        "risks": _risks(case, draws),
        **{measure: _contrast(case, draws[measure], measure) for measure in SCALES},
        "estimates": _estimates(case, by_model),
        "question": _question(case, draws),
        **(_further(case, draws) if fit.further else {}),
    }


def _describe(fit: Fitted, settings: Settings) -> str:
    values = [f"{axis_title(fit, n)}: {value_text(fit, settings, n)}" for n in fit.study.covariates]
    return "; ".join(values) + "." if values else "Any patient: this study has no covariates."


def _risks(case: _Case, draws: Measures) -> Panel:
    comparison, tail = case.comparison, tail_of(case.settings, "risk")
    series = [Series(100 * draws[m], colour, name) for m, name, colour in comparison.arms]
    text = [
        f"With {name}: {words.with_interval(estimate(draws[measure], case.interval), words.percent)}. "
        f"{words.tail_question('risk', tail, '%')} {words.equals(float(tail.probability(each.draws)))}"
        for (measure, name, _), each in zip(comparison.arms, series, strict=True)
    ]
    title = f"{case.fit.study.outcome.name} (%)"
    plot = densities(series, title, interval=case.interval, tail=tail)
    return Panel(f"{comparison.risk_word} under each arm", text=text, figure=plot)


def _contrast(case: _Case, draws: Floats, measure: str) -> Panel:
    scale, tail, shown = (
        SCALES[measure],
        tail_of(case.settings, measure),
        SCALES[measure].factor * draws,
    )
    text = [
        f"Median and {words.interval_name(case.interval)}: "
        f"{words.with_interval(estimate(draws, case.interval), scale.show)}{scale.unit}.",
        f"{words.tail_question(measure, tail, scale.unit)} {words.equals(float(tail.probability(shown)))}",
    ]
    plot = densities(
        [Series(shown)],
        scale.axis,
        interval=case.interval,
        sides=case.comparison.sides(measure),
        no_effect=scale.no_effect,
        tail=tail,
    )
    return Panel(scale.name, text=text, figure=plot)


def _estimates(case: _Case, by_model: dict[str, Measures]) -> Panel:
    comparison = case.comparison
    models = sorted(by_model, key=lambda name: name != case.settings["model"])
    rows = [
        (
            label,
            *(
                words.with_interval(estimate(by_model[m][measure], case.interval), show)
                for m in models
            ),
        )
        for measure, label, show in comparison.measure_rows()
    ]
    better = (words.chance(bedside.certainty(comparison, by_model[name])) for name in models)
    notes = [f"Medians, with {words.interval_name(case.interval)}s."]
    if INTERACTION in by_model:
        notes.append(bedside.evidence_on_variation(case.fit))
    return Panel(
        "This patient, under each model" if len(models) > 1 else "This patient's estimates",
        table=[
            ("Measure", *(DESCRIPTIONS[name] for name in models)),
            *rows,
            (f"Pr({comparison.treated} does better)", *better),
        ],
        notes=[" ".join(notes)],
        draws=lambda: {f"{name}_{m}": by_model[name][m] for name in models for m in MEASURES},
    )


def _question(case: _Case, draws: Measures) -> Panel:
    title, asked = "Ask your own question", case.settings["question"].strip()
    measures = [*MEASURES, NET_BENEFIT] if case.fit.further else MEASURES
    notes = [f"Use {', '.join(measures)}, with and, or, not. 0.01 and 1% are the same."]
    try:
        query = parse_query(asked, measures)
    except EffectLensError as error:
        return Panel(title, warnings=[str(error)] if asked else [], notes=notes)
    if NET_BENEFIT in asked.casefold():
        draws = draws | {NET_BENEFIT: case.net(draws)}
    return Panel(title, lead=f"Pr({asked}) {words.equals(float(query(draws).mean()))}", notes=notes)


def _further(case: _Case, draws: Measures) -> Panels:
    fit, comparison, interval = case.fit, case.comparison, case.interval
    others = [contrast(overall, case.rows, comparison.pair) for overall, _ in fit.further]
    effects = [draws, *({name: rows[0] for name, rows in each.items()} for each in others)]
    rows = [
        (
            words.opening(words.outcome_phrase(outcome)),
            *map(str, bedside.frequencies(each)),
            bedside.change_with_interval(estimate(each["ARR"], interval), interval),
        )
        for outcome, each in zip(
            (fit.study.outcome, *fit.study.further_outcomes), effects, strict=True
        )
    ]
    net, tail = 1000 * case.net(draws), Tail(0, above=True)
    plot = densities(
        [Series(net)],
        "Weighted bad outcomes avoided per 1,000",
        interval=interval,
        sides=f"← favours {comparison.control}  ·  favours {comparison.treated} →",
        no_effect=0,
        tail=tail,
    )
    return {
        "outcomes": Panel(
            "Benefit against harm, per 1,000 patients like this one",
            table=[("Outcome", comparison.control, comparison.treated, "Change"), *rows],
        ),
        "net": Panel(
            "Net benefit",
            text=[
                f"Median and {words.interval_name(interval)}: "
                f"{words.with_interval(estimate(net, interval), words.fixed)} per 1,000.",
                f"Pr(net benefit > 0) {words.equals(float(tail.probability(net)))}",
            ],
            figure=plot,
            notes=[
                f"{fit.study.outcome.name} is the worst, and weighs 1. No patient counts twice: a further outcome "
                "counts only in those spared the ones before it, and is modelled among them, with "
                "one odds ratio. So the outcomes are not assumed independent; the models' priors are."
            ],
            draws=lambda: {NET_BENEFIT: net / 1000},
        ),
    }


def _what_if(fit: Fitted, settings: Settings) -> Panels:
    if not fit.study.covariates:
        return {}
    case, name = _Case(fit, settings), settings["what_if"]
    values, labels = sweep(fit, name, _WHAT_IF_POINTS)
    held = coded(fit, settings, [other for other in fit.study.covariates if other != name])
    arr = case.contrast(rows_of(held, {name: values}))["ARR"]
    series, scale, favoured = Series(100 * arr), SCALES["ARR"], case.comparison.favoured("ARR")[1]
    if labels:
        rows = [Estimates.of(series, case.interval)]
        plot = forest(labels, rows, scale.axis, case.comparison.sides("ARR"), no_effect=0)
    else:
        x, y = axis(axis_title(fit, name)), axis(scale.axis)
        plot = figure(banded(values, series, case.interval), x, y, shapes=[rule(y=0)])
    ends = [
        f"{words.with_interval(estimate(arr[end], case.interval), words.points)} at "
        f"{labels[end] if labels else words.plain(values[end])}"
        for end in (0, -1)
    ]
    return {
        "what_if": Panel(
            f"What if: {fit.study.covariate_label(name)}",
            text=[
                f"With all else as it is, the ARR in points is {ends[0]} and {ends[1]}. Above 0 favours {favoured}."
            ],
            figure=plot,
            notes=[
                "It compares different patients, at the trial's own risks. It does not say what changing this would do."
            ],
            draws=lambda: {
                f"ARR at {x}": row for x, row in zip(labels or values, arr, strict=True)
            },
        )
    }


def _side_by_side(fit: Fitted, settings: Settings) -> Panels:
    title, kept = "Patients side by side", settings["kept"]
    if not kept:
        return {"kept": Panel(title, text=["Keep a patient to compare them with others."])}
    case, scale = _Case(fit, settings), SCALES["ARR"]
    each = [case.contrast(rows_of(coded(fit, values))) for values in kept.values()]
    draws = {measure: np.vstack([one[measure] for one in each]) for measure in MEASURES}
    table = [("Patient", *kept)]
    for name in fit.study.covariates:
        table.append((axis_title(fit, name), *(value_text(fit, x, name) for x in kept.values())))
    for measure, label, show in case.comparison.measure_rows():
        cells = (words.with_interval(estimate(row, case.interval), show) for row in draws[measure])
        table.append((label, *cells))
    better = (words.chance(bedside.certainty(case.comparison, one)) for one in each)
    table.append((f"Pr({case.comparison.treated} does better)", *better))
    rows = [Estimates.of(Series(100 * draws["ARR"]), case.interval)]
    return {
        "kept": Panel(
            title,
            text=[f"Medians and {words.interval_name(case.interval)}s, at the trial's own risks."],
            figure=forest(list(kept), rows, scale.axis, case.comparison.sides("ARR"), no_effect=0),
            table=table,
            draws=lambda: {
                f"{n}: {m}": draws[m][row] for row, n in enumerate(kept) for m in MEASURES
            },
        )
    }


def _context(fit: Fitted, _: Settings) -> Panels:
    return {"context": bedside.context(fit)}


PATIENT = Page("patient", "Patient", controls, (_answer, _context, _what_if, _side_by_side))
