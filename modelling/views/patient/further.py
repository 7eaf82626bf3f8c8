"""Panels that weigh a patient's benefit against harm."""

from ...effects.estimates import estimate
from ...effects.net_benefit import NET_BENEFIT, further_contrasts
from ...figures.distributions import Series, Tail, densities
from ...model.stored_fit import StoredFit
from .. import bedside, words
from ..controls import Settings
from ..panels import Panel, Panels
from .choice import PatientChoice


def _whole(value: float) -> str:
    return words.fixed(value, 0)


def further_outcomes(fit: StoredFit, settings: Settings) -> Panels:
    if not fit.further:
        return {}
    choice = PatientChoice(fit, settings)
    comparison, interval, draws = choice.comparison, choice.interval, choice.result().draws
    endpoint, others = (
        comparison.endpoint,
        further_contrasts(fit, choice.rows, comparison.pair, choice.trial, spared=False),
    )
    named = [(endpoint.heading, draws)] if endpoint.is_event else []
    named += zip(map(words.outcome_heading, fit.study.further_outcomes), others, strict=True)
    table = [("Outcome", comparison.control, comparison.treated, "Difference")]
    for heading, each in named:
        control, arr = (each[key].ravel() for key in ("risk_control", "ARR"))
        counts = bedside.frequencies(estimate(control, interval), estimate(arr, interval))
        table.append(
            (
                heading,
                str(counts[0]),
                str(counts[1]),
                words.with_interval(estimate(-1000 * arr, interval), _whole),
            )
        )
    if not endpoint.is_event:
        return {
            "outcomes": Panel("Other outcomes", "Out of 1,000 patients like this one", table=table)
        }
    net, tail = 1000 * choice.net(), Tail(0, above=True)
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
                f"{weights}. Pr(net benefit > 0) {chance}. Each patient counts once, at their worst "
                "outcome, so it is not the sum of the rows below."
            ],
            table=table,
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
