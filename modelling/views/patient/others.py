"""Panels that set a patient beside others."""

from dataclasses import replace

from ...effects.contrasts import MEASURES
from ...effects.estimates import estimate, quantiles
from ...errors import EffectLensError
from ...figures.distributions import Series
from ...figures.intervals import Estimates, banded, forest
from ...figures.theme import axis, figure, held_range, rule
from ...model.stored_fit import StoredFit
from .. import bedside, words
from ..comparison import SCALES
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
    arr = choice.contrast(rows_of(held, {name: values}))["ARR"]
    series, scale, favoured = Series(100 * arr), SCALES["ARR"], choice.comparison.favoured("ARR")[1]
    if labels:
        rows = [Estimates.of(series, choice.interval)]
        plot = forest(labels, rows, scale.axis, choice.comparison.sides("ARR"), no_effect=0)
    else:
        traces = banded(values, series, choice.interval)
        x = axis(axis_title(fit, name), range=values[[0, -1]].tolist())
        plot = figure(traces, x, axis(scale.axis, range=held_range(traces)), shapes=[rule(y=0)])
    if labels:
        found = (words.with_interval(estimate(row, choice.interval), words.points) for row in arr)
        shape = "is " + words.listed(
            f"{x} at {label}" for x, label in zip(found, labels, strict=True)
        )
    else:
        shape = describe_shape(
            values, quantiles(arr, 0.5)[0], lambda x: words.significant(x, 2), words.points
        )
    return {
        "what_if": Panel(
            f"What if: {fit.study.covariate_label(name)}",
            text=[
                f"With all else as it is, the ARR in points {shape}. Above 0 favours {favoured}."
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


def side_by_side(fit: StoredFit, settings: Settings) -> Panels:
    """Each kept patient under the settings that they were kept with, whatever is chosen now."""
    title, kept, faults = "Patients side by side", {}, []
    for name, values in settings["kept"].items():
        try:
            if isinstance(values, str):
                raise EffectLensError(values)
            choice = PatientChoice(fit, values)
            kept[name] = choice, choice.draws(), question(fit, values)
        except EffectLensError as error:
            faults.append(f"{name} cannot be shown: {error}")
    if not kept:
        return {
            "kept": Panel(
                title, warnings=faults, text=["Keep a patient to compare them with others."]
            )
        }
    choices, draws, asked = zip(*kept.values(), strict=True)
    first = choices[0].comparison
    is_one_pair = all(choice.comparison.pair == first.pair for choice in choices)
    named = first if is_one_pair else replace(first, is_unnamed=True)

    table = [("Patient", *kept)]
    for name in fit.study.covariates:
        table.append((axis_title(fit, name), *(value_text(fit, x.settings, name) for x in choices)))
    for label in ("Comparison", "Model", "Own risk", "Interval"):
        if any(said := [each.parts.get(label, "") for each in asked]):
            table.append((label, *said))
    found = {
        m: [estimate(d[m], c.interval) for c, d in zip(choices, draws, strict=True)]
        for m in MEASURES
    }
    for measure, label, show in named.measure_rows():
        table.append((label, *(words.with_interval(each, show) for each in found[measure])))
    better = (words.chance(bedside.certainty(first, one)) for one in draws)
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
                [Estimates.listed(found["ARR"], 100)],
                SCALES["ARR"].axis,
                named.sides("ARR"),
                0,
            ),
            table=table,
            draws=lambda: {
                f"{n}: {m}": one[m] for n, one in zip(kept, draws, strict=True) for m in MEASURES
            },
        )
    }
