"""Panels that set a patient beside others."""

import numpy as np

from ..effects.contrasts import MEASURES
from ..effects.estimates import estimate
from ..figures.distributions import Series
from ..figures.intervals import Estimates, banded, forest
from ..figures.theme import axis, figure, held_range, rule
from ..model.fitted import Fitted
from . import bedside, words
from .comparison import SCALES
from .controls import (
    Settings,
)
from .covariates import axis_title, coded, rows_of, sweep, value_text
from .panels import Panel, Panels
from .patient_choice import PatientChoice

_WHAT_IF_POINTS = 13


def what_if(fit: Fitted, settings: Settings) -> Panels:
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
    ends = [
        f"{words.with_interval(estimate(arr[end], choice.interval), words.points)} at "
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


def side_by_side(fit: Fitted, settings: Settings) -> Panels:
    title, kept = "Patients side by side", settings["kept"]
    if not kept:
        return {"kept": Panel(title, text=["Keep a patient to compare them with others."])}
    choice, scale = PatientChoice(fit, settings), SCALES["ARR"]
    each = [choice.contrast(rows_of(coded(fit, values))) for values in kept.values()]
    draws = {measure: np.vstack([one[measure] for one in each]) for measure in MEASURES}
    table = [("Patient", *kept)]
    for name in fit.study.covariates:
        table.append((axis_title(fit, name), *(value_text(fit, x, name) for x in kept.values())))
    for measure, label, show in choice.comparison.measure_rows():
        cells = (
            words.with_interval(estimate(row, choice.interval), show) for row in draws[measure]
        )
        table.append((label, *cells))
    better = (words.chance(bedside.certainty(choice.comparison, one)) for one in each)
    table.append((f"Pr({choice.comparison.treated} does better)", *better))
    rows = [Estimates.of(Series(100 * draws["ARR"]), choice.interval)]
    return {
        "kept": Panel(
            title,
            text=[
                f"Medians and {words.interval_name(choice.interval)}s, at the trial's own risks."
            ],
            figure=forest(
                list(kept), rows, scale.axis, choice.comparison.sides("ARR"), no_effect=0
            ),
            table=table,
            draws=lambda: {
                f"{n}: {m}": draws[m][row] for row, n in enumerate(kept) for m in MEASURES
            },
        )
    }
