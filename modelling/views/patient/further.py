"""Panels that weigh a patient's benefit against harm."""

from ...effects.contrasts import Measures, contrast
from ...effects.estimates import estimate
from ...effects.net_benefit import NET_BENEFIT
from ...figures.distributions import Series, Tail, densities
from .. import bedside, words
from ..panels import Panel, Panels
from .choice import PatientChoice


def _whole(value: float) -> str:
    return words.fixed(value, 0)


def further_outcomes(choice: PatientChoice, draws: Measures) -> Panels:
    fit, comparison, interval = choice.fit, choice.comparison, choice.interval
    others = [contrast(overall, choice.rows, comparison.pair) for overall, _ in fit.further]
    effects = [draws, *({name: rows[0] for name, rows in each.items()} for each in others)]
    rows = [
        (
            words.outcome_heading(outcome),
            *map(str, bedside.frequencies(each["risk_control"], each["risk_treated"])),
            words.with_interval(estimate(-1000 * each["ARR"], interval), _whole),
        )
        for outcome, each in zip(
            (fit.study.outcome, *fit.study.further_outcomes), effects, strict=True
        )
    ]
    net, tail = 1000 * choice.net(draws), Tail(0, above=True)
    plot = densities(
        [Series(net)],
        "Weighted bad outcomes avoided per 1,000",
        interval=interval,
        sides=words.sides(comparison.control, comparison.treated),
        no_effect=0,
        tail=tail,
    )
    summary = words.with_interval(estimate(net, interval), words.fixed)
    weights = words.listed(
        f"{choice.settings[f'weight_{n}']:g} for “{outcome.name}”"
        for n, outcome in enumerate(fit.study.further_outcomes, 1)
    )
    chance = words.equals(float(tail.probability(net)))
    return {
        "outcomes": Panel(
            "Benefit against harm",
            "Out of 1,000 patients like this one",
            text=[
                f"Net benefit of {comparison.treated}: {summary} bad outcomes avoided, with a weight of "
                f"{weights}. Pr(net benefit > 0) {chance}."
            ],
            table=[("Outcome", comparison.control, comparison.treated, "Difference"), *rows],
        ),
        "net": Panel(
            "Net benefit",
            text=[
                f"Median and {words.interval_name(interval)}: {summary} per 1,000, with a weight of {weights}.",
                f"Pr(net benefit > 0) {chance}",
            ],
            figure=plot,
            notes=[
                f"{fit.study.outcome.name} is the worst, and weighs 1. No patient counts twice: a further outcome "
                "counts only in those spared the ones before it, and is modelled among them. "
                "So the outcomes are not assumed independent; the models' priors are."
            ],
            draws=lambda: {NET_BENEFIT: net / 1000},
        ),
    }
