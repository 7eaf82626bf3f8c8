"""Panels on which model predicts best, and how well."""

import numpy as np

from ...defaults import DOSE_INTERVAL
from ...effects.family_checks import family_warnings
from ...figures.intervals import Estimates, forest
from ...figures.theme import CONTRAST, INK, MUTED, axis, figure, line, markers, round_range
from ...model.dose_model import knots_name
from ...model.ladder import CONSTANT
from ...model.stored_fit import StoredFit
from ...model.summaries import ComparedModel, PredictiveCheck, PredictiveFit
from .. import words
from ..comparison import model_title
from ..controls import Settings
from ..panels import Panel, Panels

_CHECK_TITLES = {"overall": "overall", "drug": "by drug", "trial": "by trial"}


def model_name(fit: StoredFit, model: str) -> str:
    """As a model of the ladder."""
    if fit.study.dose:
        return "Straight line" if model == knots_name(0) else words.opening(model)
    if model == CONSTANT and any(each.kind == "smooth" for each in fit.study.covariates.values()):
        effect = (
            "named modifiers only"
            if fit.study.models.modifiers
            else f"one {fit.family.words.effect}"
        )
        return f"Plus smooths ({effect})"
    return model_title(fit, model)


def _gain(score: PredictiveFit) -> str:
    return f"{words.fixed(score.gain)} ± {words.fixed(score.gain_se)}"


def ladder(fit: StoredFit, _: Settings) -> Panels:
    ladder_steps = fit.summaries.ladder
    if not ladder_steps:
        return {}
    rows = [
        (
            model_name(fit, ladder_step.name),
            model_name(fit, ladder_step.extends) if ladder_step.extends else "",
            words.fixed(ladder_step.loo.elpd),
            _gain(ladder_step.loo) if ladder_step.extends else "",
            words.fixed(ladder_step.waic.elpd),
            _gain(ladder_step.waic) if ladder_step.extends else "",
            words.fixed(ladder_step.max_pareto_k, 2),
            f"{ladder_step.high_pareto_k}{', refitted' if ladder_step.refitted else ''}",
        )
        for ladder_step in ladder_steps
    ]
    steps = [ladder_step for ladder_step in ladder_steps if ladder_step.extends]
    sets = (
        [_gains(steps, "loo", CONTRAST, "LOO"), _gains(steps, "waic", INK, "WAIC")] if steps else []
    )
    better = [
        words.in_sentence(model_name(fit, ladder_step.name))
        for ladder_step in steps
        if ladder_step.improves
    ]
    found = (
        f"Clearly better than the model it extends: {'; '.join(better)}."
        if better
        else "No step clearly predicts better."
    )
    title = "Gain (in its standard errors)"
    headings = (
        "Model",
        "Extends",
        "LOO",
        "LOO gain ± SE",
        "WAIC",
        "WAIC gain ± SE",
        "Largest Pareto k",
        "k over 0.7",
    )
    return {
        "ladder": Panel(
            "How many knots?" if fit.study.dose else "The model ladder",
            text=[
                f"{found} The pages use: {words.in_sentence(model_name(fit, fit.record.default_model))}."
            ],
            figure=forest(
                [model_name(fit, x.name) for x in steps], sets, title, "← worse  ·  better →", 0
            )
            if sets
            else None,
            table=[headings, *rows],
            notes=[
                "Scores are expected log predictive densities: higher is better. Bars reach two standard "
                "errors, so one clear of 0 is a clear gain. No gain does not prove that the simpler model is true."
            ],
        )
    }


def _gains(steps: list[ComparedModel], method: str, colour: str, name: str) -> Estimates:
    scores: list[PredictiveFit] = [getattr(ladder_step, method) for ladder_step in steps]
    sizes = np.array([score.gain / (score.gain_se or np.inf) for score in scores])
    return Estimates(sizes, sizes - 2, sizes + 2, colour, name)


def calibration(fit: StoredFit, _: Settings) -> Panels:
    found = fit.summaries.performance
    if found is None:
        return {}
    endpoint = fit.endpoint()
    level, plot = endpoint.measures.control, None
    scores = {"C index": found.c_index, "Brier score": found.brier}
    text = (
        "; ".join(f"{name} {score:.3f}" for name, score in scores.items() if score is not None)
        + "."
    )
    predicted, observed = (
        np.array([getattr(b, x) for b in found.calibration]) for x in ("mean", "rate")
    )
    if found.calibration:
        both = level.factor * np.array([predicted, observed])
        ends = round_range(
            0 if level.reach[0] == 0 else both.min(), both.max() + 0.03 * np.ptp(both)
        )
        traces = [line(ends, ends, MUTED, width=1, dash="dot"), markers(both[0], both[1], CONTRAST)]
        x, y = (axis(words.titled(level, name), range=ends) for name in ("Predicted", "Observed"))
        plot, gap = (
            figure(traces, x, y),
            words.with_unit(endpoint.measures.difference)(np.abs(predicted - observed).max()),
        )
        text += f" Predicted and observed {fit.family.words.level}s differ by at most {gap}."
    if text == ".":
        return {}
    note = f"Each patient is predicted as if left out; a dot is a band of predicted {fit.family.words.level}."
    censoring = (
        " Observed risks and the C index (Harrell's) allow for censoring."
        if endpoint.is_event and endpoint.outcome.time
        else ""
    )
    subtitle = endpoint.heading if endpoint.phrase else ""
    return {
        "calibration": Panel(
            "Calibration, out of sample",
            subtitle,
            text=[text],
            figure=plot,
            notes=[note + censoring],
        )
    }


def family_checks(fit: StoredFit, _: Settings) -> Panels:
    if not (checks := fit.summaries.family_checks):
        return {}
    rows = [
        (
            x.label,
            words.fixed(x.observed, 2),
            words.with_interval(x.replicated, lambda value: words.fixed(value, 2)),
        )
        for x in checks
    ]
    warnings = family_warnings(fit)
    return {
        "family_checks": Panel(
            "Is this the right kind of model?",
            warnings=warnings,
            text=[]
            if warnings
            else ["Outcomes simulated from the model look like the trial's own."],
            table=[
                ("Feature", "Observed", f"Simulated ({words.interval_name(DOSE_INTERVAL)})"),
                *rows,
            ],
        )
    }


def predictive_checks(fit: StoredFit, _: Settings) -> Panels:
    checks = fit.summaries.dose.checks if fit.summaries.dose else ()
    by_kind = {kind: [each for each in checks if each.kind == kind] for kind in _CHECK_TITLES}
    return {f"check_{kind}": _check(fit, kind, found) for kind, found in by_kind.items() if found}


def _check(fit: StoredFit, kind: str, checks: list[PredictiveCheck]) -> Panel:
    endpoint = fit.endpoint()
    level = endpoint.measures.control
    noun = "rates" if endpoint.is_event else f"{fit.family.words.level}s"
    own_name = fit.family.tally_name(endpoint.outcome)
    title = own_name or ("Event rate (%)" if endpoint.is_event else words.titled(level))
    observed = [level.factor * each.observed for each in checks]
    sets = [
        Estimates.listed([x.replicated for x in checks], level.factor, CONTRAST, "Replicated"),
        Estimates(observed, observed, observed, INK, "Observed"),
    ]
    names = [
        f"Trial {x.label}" if kind == "trial" and x.label.isdecimal() else x.label for x in checks
    ]
    missed = [
        name
        for name, x in zip(names, checks, strict=True)
        if not x.replicated.lower <= x.observed <= x.replicated.upper
    ]
    return Panel(
        f"Does the model reproduce the {noun} {_CHECK_TITLES[kind]}?",
        endpoint.heading if endpoint.phrase and not own_name else "",
        text=[
            f"{len(checks) - len(missed)} of {len(checks)} observed {noun} lie inside the "
            f"{words.interval_name(DOSE_INTERVAL)} of data replicated from the model."
            + (f" Outside: {words.listed(missed)}." if missed else "")
        ],
        figure=forest(names, sets, title),
    )
