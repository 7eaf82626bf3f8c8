"""Panels that set a patient beside others."""

from dataclasses import replace

from ...effects.contrasts import under_each
from ...effects.estimates import estimate, quantiles
from ...errors import EffectLensError
from ...figures.distributions import Series
from ...figures.intervals import Estimates, banded, forest
from ...figures.theme import axis, figure, held_range, rule
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..covariates import axis_title, coded, rows_of, sweep, value_text
from ..panels import Panel, Panels
from ..shapes import describe_shape
from .choice import PatientChoice
from .question import question

_WHAT_IF_POINTS = 13


def what_if(fit: StoredFit, settings: Settings) -> Panels:
    if not fit.study.covariates:
        return {}
    choice, name = PatientChoice(fit, settings), settings["what_if"]
    values, labels = sweep(fit, name, _WHAT_IF_POINTS)
    held = coded(fit, settings, [other for other in fit.study.covariates if other != name])
    comparison, varied = choice.comparison, rows_of(held, {name: values})
    measure, predictors = (
        comparison.measures.difference,
        under_each(fit.posterior(settings["model"]), varied, comparison.pair, choice.trial),
    )
    differences, show = (
        comparison.endpoint.compare(predictors, [measure.key])[measure.key],
        words.shown(measure),
    )
    series, title = Series(measure.factor * differences), words.titled(measure)
    if labels:
        plot = forest(
            labels,
            [Estimates.of(series, choice.interval)],
            title,
            no_effect=0,
            is_held=True,
        )
        found = (words.with_interval(estimate(row, choice.interval), show) for row in differences)
        shape = "is " + words.listed(
            f"{x} for {label}" for x, label in zip(found, labels, strict=True)
        )
    else:
        traces = banded(values, series, choice.interval)
        x = axis(axis_title(fit, name), range=values[[0, -1]].tolist())
        plot = figure(traces, x, axis(title, range=held_range(traces)), shapes=[rule(y=0)])
        shape = describe_shape(
            values, quantiles(differences, 0.5)[0], lambda x: words.significant(x, 2), show
        )
    unit = (
        f" {measure.unit}"
        if measure.unit.startswith("per ")
        else (f" in {measure.unit}" if measure.unit else "")
    )
    return {
        "what_if": Panel(
            f"What if: {fit.study.covariate_label(name)}",
            text=[
                f"With all else as it is, the {words.short_name(measure)}{unit} {shape}. "
                f"Above 0 favours {comparison.favoured(measure)[1]}."
            ],
            figure=plot,
            notes=[
                f"It compares different patients, at the trial's own {fit.family.words.level}s. "
                "It does not say what changing this would do."
            ],
            draws=lambda: {
                f"{measure.key} at {x}": row
                for x, row in zip(labels or values, differences, strict=True)
            },
        )
    }


def side_by_side(fit: StoredFit, settings: Settings) -> Panels:
    """Each kept patient under the settings that they were kept with, whatever is chosen now."""
    title, kept, faults = "Patients side by side", {}, []
    for name, values in settings["kept"].items():
        try:
            if isinstance(values, str):
                raise EffectLensError(values)
            choice = PatientChoice(fit, values)
            kept[name] = choice, choice.result(), question(fit, values)
        except EffectLensError as error:
            faults.append(f"{name} cannot be shown: {error}")
    if not kept:
        return {
            "kept": Panel(
                title, warnings=faults, text=["Keep a patient to compare them with others."]
            )
        }
    choices, results, asked = zip(*kept.values(), strict=True)
    draws, effects = zip(*results, strict=True)
    first = choices[0].comparison
    is_one_pair = all(choice.comparison.pair == first.pair for choice in choices)
    named = first if is_one_pair else replace(first, is_unnamed=True)

    table = [("Patient", *kept)]
    for name in fit.study.covariates:
        table.append((axis_title(fit, name), *(value_text(fit, x.settings, name) for x in choices)))
    for label in ("Comparison", "Endpoint", "Setting", "Model", "Own risk", "Interval"):
        if any(said := [each.parts.get(label, "") for each in asked]):
            table.append((label, *said))
    found, difference = (
        {key: [x.measures[key] for x in effects] for key in named.measures},
        named.measures.difference,
    )
    for key, measure in named.measures.items():
        table.append(
            (
                named.row_label(measure),
                *(words.with_interval(x, words.shown(measure)) for x in found[key]),
            )
        )
    better = (words.chance(first.does_better(each)) for each in effects)
    table.append((f"Pr({named.treated} does better)", *better))
    return {
        "kept": Panel(
            title,
            warnings=[
                *faults,
                *(f"{n}: {x}" for n, q in zip(kept, asked, strict=True) for x in q.warnings),
            ],
            text=["Each as they were when kept: medians, with intervals."],
            figure=forest(
                list(kept),
                [Estimates.listed(found[difference.key], difference.factor)],
                words.titled(difference),
                named.sides(difference),
                0,
            ),
            table=table,
            draws=lambda: {
                f"{n}: {m}": one[m] for n, one in zip(kept, draws, strict=True) for m in one
            },
        )
    }
