"""The model's coefficients as contrasts that a reader can use, whatever coding they were fitted in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ...defaults import PATIENT_INTERVAL
from ...effects.contrasts import find_pair
from ...effects.trial_result import model_difference
from ...figures.distributions import Series
from ...figures.intervals import banded
from ...figures.theme import CONTRAST, axis, figure, ratio_axis, rule
from ...model.bases import Linear, ThinPlate
from ...model.ladder import CONSTANT, INTERACTION
from ...model.posterior import Posterior
from ...model.stored_fit import StoredFit
from ...study.spec import NOT_RECORDED
from .. import words
from ..comparison import model_phrases
from ..covariates import axis_title, rows_of, sweep
from ..panels import Panel
from .effect_scale import EffectScale
from .primary import against, comparisons


def _main(fit: StoredFit) -> Posterior:
    return fit.posterior(None if fit.study.dose else CONSTANT)


def shifts(
    fit: StoredFit, posterior: Posterior, name: str, values: Sequence[float], arm: int
) -> Floats:
    """The linear predictor at each later value of a covariate, less that at the first: values by draws."""
    typical = {other: seen.typical for other, seen in fit.summaries.covariates.items()}
    rows = rows_of(typical, {name: np.array(values, float)})
    rows = replace(rows, doses=np.zeros((len(rows), len(fit.record.drugs))))
    mix = posterior.model.mix(arm)
    eta = np.sum([weight * posterior.eta(rows.in_arm(n)) for n, weight in mix.items()], axis=0)
    return np.asarray(eta[1:] - eta[0])


def _control(fit: StoredFit) -> int:
    return 0 if fit.study.dose else find_pair(fit)[1]


def _bases[T](fit: StoredFit, name: str, kind: type[T]) -> list[T]:
    terms = (term for term in _main(fit).model.terms if term.covariate == name)
    return [term.basis for term in terms if isinstance(term.basis, kind)]


def _steps(fit: StoredFit, name: str) -> Iterator[tuple[str, tuple[float, float] | None]]:
    """Each contrast's name, and the values that it goes from and to. A curve has none."""
    covariate, seen = fit.study.covariates[name], fit.summaries.covariates[name]
    label, unit = fit.study.covariate_label(name), f" {covariate.unit}" if covariate.unit else ""
    if not covariate.is_numeric:
        levels = sweep(fit, name)[1]
        for n, level in enumerate(levels[1:], 1):
            yield f"{label}: {level} against {levels[0]}", (0, n)
        return
    for line in _bases(fit, name, Linear)[:1]:
        if _bases(fit, name, ThinPlate):
            yield label, None
        elif line.is_logged:
            yield f"{label}, per doubling", (seen.typical, 2 * seen.typical)
        else:
            step = f"{label}, per {words.plain(line.scale)}{unit} (1 SD)"
            yield step, (seen.typical, seen.typical + line.scale)
    if seen.has_missing:
        against_typical = f"{NOT_RECORDED.lower()} against {words.plain(seen.typical)}{unit}"
        yield f"{label}: {against_typical}", (seen.typical, np.nan)


def _covariate_rows(fit: StoredFit, name: str) -> Iterator[tuple[str, ...]]:
    scale, varies = EffectScale(fit), INTERACTION in fit.models
    for label, values in _steps(fit, name):
        if values is None:
            yield label, "a curve: see its figure", *[""] * varies
            continue
        cells = [scale.cell(shifts(fit, _main(fit), name, values, _control(fit))[0])]
        if varies:
            treated, control = (
                shifts(fit, fit.posterior(INTERACTION), name, values, x)[0] for x in find_pair(fit)
            )
            cells.append("" if np.isnan(values[1]) else scale.cell(treated - control))
        yield label, *cells


def _curve(fit: StoredFit, name: str) -> Panel:
    scale, values, typical = (
        EffectScale(fit),
        sweep(fit, name)[0],
        fit.summaries.covariates[name].typical,
    )
    draws = fit.family.effect(shifts(fit, _main(fit), name, [typical, *values], _control(fit)))
    traces = banded(values, Series(draws, CONTRAST, ""), PATIENT_INTERVAL)
    y = ratio_axis(scale.title, traces) if scale.is_ratio else axis(scale.title)
    reference = f"{words.plain(typical)} {fit.study.covariates[name].unit or ''}".strip()
    return Panel(
        f"{fit.study.covariate_label(name)} and the outcome",
        text=[
            f"The {fit.family.words.effect} against {reference}, with its {words.USUAL_INTERVAL}, "
            "other covariates being equal."
        ],
        figure=figure(
            traces, axis(axis_title(fit, name)), y, 250, shapes=[rule(y=scale.measure.null)]
        ),
    )


def coefficients(fit: StoredFit) -> list[Panel]:
    """The table, and a figure for each smooth. With no covariates it would repeat the primary result."""
    study, scale = fit.study, EffectScale(fit)
    if not study.covariates:
        return []
    rows = [row for name in study.covariates for row in _covariate_rows(fit, name)]
    headings = ["Term", f"{scale.title} ({words.USUAL_INTERVAL})"]
    notes = ["Each is for patients who take no drug, other covariates being equal."]
    if not study.dose:
        pairs = comparisons(fit)
        headings.append(f"Interaction with {pairs[0].treated}")
        arms = [
            (words.opening(against(x)), scale.cell(model_difference(fit, x.pair)), "")
            for x in pairs
        ]
        rows = [("Treatment",), *arms, ("Covariates",), *rows]
        how = "ratio" if scale.is_ratio else "difference"
        notes = [
            f"The first column is from {model_phrases(fit)[CONSTANT]}, with covariates' effects as "
            f"they are under {pairs[0].control}. An interaction is the {how} between the same contrast "
            f"under {pairs[0].treated} and under {pairs[0].control}, in {model_phrases(fit)[INTERACTION]}."
        ]
    notes.append("Covariates were not randomised, so their coefficients are associations.")
    smooths = [name for name in study.covariates if _bases(fit, name, ThinPlate)]
    table = Panel("The model's coefficients", table=[headings, *rows], notes=notes)
    return [table, *(_curve(fit, name) for name in smooths)]
