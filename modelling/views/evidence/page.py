"""The Evidence page: the data, the priors, the models and the sampler."""

import re
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...disclosure import SMALLEST_COUNT
from ...effects.contrasts import arm_sets, find_pair, reported_pairs, under_each
from ...effects.estimates import band
from ...figures.distributions import Series, ridgeline
from ...figures.intervals import Estimates, banded, forest
from ...figures.theme import axis, figure
from ...model.bases import Levels
from ...model.factors import ByArm
from ...model.ladder import CONSTANT, INTERACTION
from ...model.posterior import Posterior
from ...model.stored_fit import StoredFit
from ...model.summaries import HIDDEN, OutcomeCount
from .. import words
from ..comparison import Comparison, arm_colour, model_phrases
from ..controls import Choice, Controls, Settings
from ..covariates import axis_title, rows_of, sweep
from ..families.registry import views_of
from ..modification import modification_tests
from ..page import Page
from ..panels import Panel, Panels
from ..question import Question
from ..shapes import describe_shape
from . import model_checks, sampling
from .methods import methods
from .priors import prior_check, prior_controls, prior_panels, sensitivity
from .verdict import data_notes, doubts, verdict

_MOST_RIDGES = 60
_DECIMAL = re.compile(r"\d+\.\d+")


def controls(fit: StoredFit) -> Controls:
    found = prior_controls(fit.study) | {"parameter": sampling.parameter_control(fit)}
    if labels := {name: fit.study.covariate_label(name) for name in fit.study.covariates}:
        found["covariate"] = Choice("Covariate", next(iter(labels)), labels)
    return found


def question(fit: StoredFit, settings: Settings) -> Question:
    """Most of this page's panels span the models, or else name their own."""
    arms = words.listed(map(fit.study.arm_label, fit.record.arms)) if fit.record.arms else ""
    asked = Question(words.source_of(fit.study), arms, warnings=tuple(doubts(fit)))
    if "parameter" in settings:
        return replace(asked, model=model_checks.model_name(fit, fit.record.default_model))
    if tried := [
        (x.label, settings[key]) for key, x in prior_controls(fit.study).items() if key in settings
    ]:
        priors = ", ".join(f"{label.lower()} {words.plain(value)}" for label, value in tried)
        return Question(
            asked.study, model=f"Priors alone: {priors}", interval=f"{100 * PATIENT_INTERVAL:g}%"
        )
    return asked


def _data(fit: StoredFit, _: Settings) -> Panels:
    notes = [
        f"Counts under {SMALLEST_COUNT} are hidden, with any from which they could be worked out."
    ]
    return {
        "table_one": Panel(
            "The patients, by arm",
            text=data_notes(fit),
            table=fit.summaries.table_one,
            notes=notes,
        ),
        "by_arm": _by_outcome(fit, "Arm", fit.summaries.by_arm),
    }


def _by_outcome(fit: StoredFit, name: str, counts: tuple[OutcomeCount, ...]) -> Panel:
    endpoint = fit.endpoint()
    level = endpoint.measures.control
    levels = level.factor * np.array([each.crude for each in counts], float)

    def shown(count: int | None) -> str:
        return HIDDEN if count is None else f"{count:,}"

    headings = (
        ["With the outcome", "Without"]
        if endpoint.is_event
        else (["Patients"] if endpoint.outcome.counts_patients else [])
    )
    rows = [
        (
            each.label,
            *map(
                shown,
                (each.events, each.others)
                if endpoint.is_event
                else (each.patients,)[: len(headings)],
            ),
            ""
            if np.isnan(value)
            else words.fixed(value, 1 if endpoint.is_event else level.decimals),
        )
        for each, value in zip(counts, levels, strict=True)
    ]
    plot = forest(
        [each.label for each in counts],
        [Estimates(levels, levels, levels)],
        words.titled(level, endpoint.heading),
    )
    if level.reach[0] == 0:
        plot["layout"]["xaxis"]["rangemode"] = "tozero"
    mixed = (
        " They mix different trials' patients, so they do not compare the arms."
        if len(fit.record.groups) > 1 and not fit.study.has_centres
        else ""
    )
    crude = f"{level.name} {endpoint.phrase}".strip() if endpoint.is_event else ""
    return Panel(
        f"Observed outcome: {name}",
        text=[f"Crude {fit.family.words.level}s, adjusted for nothing.{mixed}"],
        figure=plot,
        table=[(name, *headings, words.titled(level, crude)), *rows],
        notes=[
            "The counts are of all follow-up. The risk is by the time named, and allows for censoring."
        ]
        if endpoint.is_event and endpoint.outcome.time
        else [],
    )


def _with_round_ends(bands: tuple[OutcomeCount, ...]) -> tuple[OutcomeCount, ...]:
    """Such as "up to 46.1" for "up to 46.063", unless two bands' ends would then look alike."""
    ends = {end for each in bands for end in _DECIMAL.findall(each.label)}
    short = {end: words.significant(float(end)) if len(end) > 5 else end for end in ends}
    if len(set(short.values())) < len(ends):
        return bands
    return tuple(
        each.model_copy(update={"label": _DECIMAL.sub(lambda end: short[end[0]], each.label)})
        for each in bands
    )


def covariate_panels(fit: StoredFit, settings: Settings) -> Panels:
    if not fit.study.covariates:
        return {}
    name = settings["covariate"]
    counts = fit.summaries.covariates[name].by_outcome
    if fit.study.covariates[name].is_numeric:
        counts = _with_round_ends(counts)
    panels = {"by_covariate": _by_outcome(fit, axis_title(fit, name), counts)}
    return panels if fit.study.dose else panels | {"effect_by_arm": _effect_by_arm(fit, name)}


def _effect_by_arm(fit: StoredFit, name: str) -> Panel:
    values, labels = sweep(fit, name)
    rows = rows_of(
        {other: seen.typical for other, seen in fit.summaries.covariates.items()}, {name: values}
    )
    endpoint, arms = fit.endpoint(), next(x for x in arm_sets(fit) if find_pair(fit)[0] in x)
    level, show = endpoint.measures.control, words.with_unit(endpoint.measures.control)
    series = [
        Series(
            level.factor * endpoint.level(predictor),
            arm_colour(fit, n),
            fit.study.arm_label(fit.record.arms[n]),
        )
        for n, predictor in zip(
            arms, fit.posterior(INTERACTION).under_arms(rows, arms), strict=True
        )
    ]
    title, risk = words.titled(level, endpoint.heading), level.name
    if labels:
        plot = forest(labels, [Estimates.of(each, PATIENT_INTERVAL) for each in series], title)
    else:
        traces = [trace for each in series for trace in banded(values, each, PATIENT_INTERVAL)]
        plot = figure(
            traces,
            axis(axis_title(fit, name)),
            axis(words.titled(level), rangemode="tozero" if level.reach[0] == 0 else "normal"),
            340,
        )
    unit = fit.study.covariates[name].unit or ""

    def told(risks: Floats) -> str:
        if not labels:
            return describe_shape(
                values, risks, lambda x: f"{words.significant(x, 2)} {unit}".strip(), show
            )
        low, high = (f"{show(risks[n])} ({labels[n]})" for n in risks.argsort()[[0, -1]])
        return f"ranges from {low} to {high}"

    return Panel(
        f"Modelled by arm, with {words.USUAL_INTERVAL}s, if the {fit.family.words.effect} varies: "
        + fit.study.covariate_label(name),
        text=[
            f"With {x.name}, the {risk.lower()} {told(np.median(x.draws, axis=1) / level.factor)}."
            for x in series
        ],
        figure=plot,
        notes=[f"An otherwise typical patient, under {model_phrases(fit)[INTERACTION]}."],
    )


def _departure(fit: StoredFit, _: Settings) -> Panels:
    if fit.study.dose:
        return {}
    typical = rows_of({name: seen.typical for name, seen in fit.summaries.covariates.items()})
    found = {}
    for pair in reported_pairs(fit.study, len(fit.record.arms), find_pair(fit)):
        comparison = Comparison(fit, pair)
        predictors = under_each(fit.posterior(CONSTANT), typical, pair)
        if not (panels := views_of(fit).departure(comparison, predictors, PATIENT_INTERVAL)):
            return {}
        found[f"{comparison.treated} against {comparison.control}"] = panels["departure"]
    drawn, panel = next(iter(found.items()))
    if len(found) > 1:
        text = [f"{words.opening(name)}. {' '.join(each.text)}" for name, each in found.items()]
        panel = replace(panel, subtitle=f"Drawn for {drawn}", text=text)
    return {"departure": panel}


def _interaction_contrasts(posterior: Posterior) -> dict[str, Floats]:
    """Against the reference arm and a category's first level: the data say nothing of one alone."""
    found: dict[str, Floats] = {}
    for term, span in zip(posterior.model.terms, posterior.model.spans, strict=True):
        if (
            term.role == "interaction"
            and isinstance(term.by, ByArm)
            and not getattr(term.prior, "per_level", False)
        ):
            names = np.reshape(term.coefficient_names, (-1, len(term.basis.names)))
            draws = posterior.coefficients[span].reshape(*names.shape, -1)
            if not term.by.first:
                names, draws = names[1:], draws[1:] - draws[0]
            own = getattr(term.basis, "basis", term.basis)
            if isinstance(own, Levels) and len(own.coding) == len(own.names):
                names, draws = names[:, 1:], draws[:, 1:] - draws[:, :1]
            found |= dict(zip(names.ravel().tolist(), np.concatenate(draws), strict=True))
    return found


def _interactions(fit: StoredFit, _: Settings) -> Panels:
    if INTERACTION not in fit.models:
        return {}
    posterior = fit.posterior(INTERACTION)
    every = _interaction_contrasts(posterior)
    lower, upper = band(np.array(list(every.values())), PATIENT_INTERVAL)[1:]
    text = f"{np.sum(lower * upper > 0)} of {len(every)} have an {words.USUAL_INTERVAL} that leaves out 0."
    clearest = np.sort(np.argsort(-np.abs(lower + upper) / (upper - lower))[:_MOST_RIDGES])
    names = [list(every)[position] for position in clearest]
    draws = np.array([every[name] for name in names])
    return {
        "ridgeline": Panel(
            f"Interaction coefficients, if the {fit.family.words.effect} varies",
            text=[
                text
                + (
                    f" The {len(names)} furthest from 0 are drawn."
                    if len(names) < len(every)
                    else ""
                )
            ],
            figure=ridgeline(
                names, draws, f"{words.opening(fit.family.words.link)}, per SD or by level"
            ),
            notes=[
                "Each is against the reference arm, and a level is against its category's first. "
                "A smooth's curved part varies by arm too; the plot of each covariate by arm shows it."
            ],
            draws=lambda: dict(zip(names, draws, strict=True)),
        )
    }


EVIDENCE = Page(
    "evidence",
    "Evidence",
    controls,
    (
        verdict,
        methods,
        _data,
        covariate_panels,
        model_checks.ladder,
        modification_tests,
        _departure,
        model_checks.family_checks,
        _interactions,
        model_checks.calibration,
        model_checks.predictive_checks,
        lambda fit, settings: prior_panels(fit.study, settings, fit.endpoint()),
        prior_check,
        sensitivity,
        sampling.diagnostics,
        sampling.chains,
    ),
    question,
)
