"""Two arms, trial by trial: what each showed, beside what the model makes of it."""

from dataclasses import replace
from typing import NamedTuple

from ...effects.contrasts import find_pair
from ...effects.estimates import estimate
from ...effects.network import arms_by_group, observed_difference
from ...effects.trial_result import between_trials, model_difference
from ...effects.trials import AVERAGE, NEW
from ...figures.intervals import Estimates
from ...figures.network import effects_forest, with_summary_rows
from ...figures.theme import CONTRAST, INK, series_colour
from ...model.group_terms import BASELINE_SPREAD
from ...model.ladder import CONSTANT
from ...model.stored_fit import StoredFit
from ...model.summaries import Estimate
from ...study.limits import SMALLEST_COUNT
from ...study.spec import OTHER_CENTRES
from .. import words
from ..comparison import Comparison
from ..controls import Settings
from ..panels import Panel, Panels
from .effect import Effect
from .question import fit_warnings
from .spread import spread_panel

MOST_DRAWN = 25

_OBSERVED = series_colour(1)


class _Row(NamedTuple):
    name: str
    patients: int | None
    observed: Estimate | None
    modelled: Estimate


def _chosen(fit: StoredFit, settings: Settings) -> Comparison:
    return Comparison(fit, find_pair(fit, (settings["treated"], settings["control"])))


def answer(fit: StoredFit, settings: Settings) -> Panels:
    comparison, effect = _chosen(fit, settings), Effect.asked(fit, settings)
    pair, posterior = comparison.pair, fit.posterior(CONSTANT)
    mean, new = (fit.family.effect(model_difference(fit, pair, x)) for x in (AVERAGE, NEW))
    tau = between_trials(fit, pair)
    panel = spread_panel(effect, comparison.treated, comparison.control, mean, new, tau)
    facts, notes = list(panel.facts), list(panel.notes)
    if BASELINE_SPREAD in (scales := posterior.names["sigma"]):
        draws = fit.family.link_unit * posterior.pooled("sigma")[scales.index(BASELINE_SPREAD)]
        found = words.with_interval(estimate(draws, effect.interval), effect.show_spread)
        facts.append((words.opening(BASELINE_SPREAD), f"{found} {effect.spread_unit}"))
    if fit.study.has_centres and OTHER_CENTRES in fit.record.groups:
        notes.append(f"The smallest centres count as one, “{OTHER_CENTRES}”.")
    if left_out := fit.record.unconnected:
        notes.append(
            f"There is no estimate for {words.listed(map(fit.study.arm_label, left_out))}: arms are "
            "compared only within trials, and no chain of trials leads from there to "
            f"{fit.study.arm_label(fit.record.arms[0])}."
        )
    return {"answer": replace(panel, warnings=fit_warnings(fit, pair), facts=facts, notes=notes)}


def _rows(comparison: Comparison, effect: Effect) -> list[_Row]:
    """The groups that gave both arms, the largest first; by precision, where sizes are unknown."""
    fit, pair, found = comparison.fit, comparison.pair, []
    for group, arms in arms_by_group(fit.summaries.observed_arms).items():
        if not arms.keys() >= set(pair):
            continue
        treated, control = (arms[arm] for arm in pair)
        seen, name = observed_difference(treated, control), fit.record.groups[group]
        patients = treated.patients and control.patients and treated.patients + control.patients
        row = _Row(
            f"{fit.study.group_word.capitalize()} {name}" if name.isdigit() else name,
            patients,
            effect.measured(seen) if seen else None,
            effect.modelled(model_difference(fit, pair, group)),
        )
        found.append(((-(patients or 0), not seen, seen.se if seen else 0, group), row))
    return [row for _, row in sorted(found)]


def trial_by_trial(fit: StoredFit, settings: Settings) -> Panels:
    comparison, effect = _chosen(fit, settings), Effect.asked(fit, settings)
    word, rows = fit.study.group_word, _rows(comparison, effect)
    kinds = {f"Average {word}": AVERAGE}
    kinds |= {f"A new {word}": NEW} if between_trials(fit, comparison.pair) is not None else {}
    overall = {
        name: effect.modelled(model_difference(fit, comparison.pair, trial))
        for name, trial in kinds.items()
    }
    drawn = sorted(rows[:MOST_DRAWN], key=lambda row: (row.observed or row.modelled).median)
    gaps, beneath = [None] * len(overall), [*[None] * len(drawn), *overall.values()]
    sets = [
        Estimates.listed([*(x.observed for x in drawn), *gaps], 1, _OBSERVED, "Observed"),
        Estimates.listed([*(x.modelled for x in drawn), *gaps], 1, CONTRAST, "Modelled"),
    ]
    plot = effects_forest(
        [*(row.name for row in drawn), *overall],
        [*(sets if drawn else []), Estimates.listed(beneath, 1, INK)],
        effect.title,
        effect.sides(comparison.treated, comparison.control),
        effect.none,
    )
    cells = [
        (x.name, f"{x.patients:,}" if x.patients else "–", *map(effect.told, x[2:])) for x in rows
    ]
    headings = word.capitalize(), "Patients", f"Observed {effect.name}", f"Modelled {effect.name}"
    return {
        "forest": Panel(
            f"{word.capitalize()} by {word}",
            text=[_in_words(comparison, effect, rows)],
            figure=with_summary_rows(plot, len(drawn), overall[f"Average {word}"].median),
            notes=[_note(effect, rows)],
        ),
        "by_trial": Panel(
            f"Every {word}, in numbers",
            f"{words.opening(comparison.treated)} against {comparison.control}",
            table=[headings, *((x, "", "", effect.told(y)) for x, y in overall.items()), *cells],
            notes=[f"With {effect.intervals}. The largest come first."],
        ),
    }


def _in_words(comparison: Comparison, effect: Effect, rows: list[_Row]) -> str:
    word, both = comparison.fit.study.group_word, f"{comparison.treated} and {comparison.control}"
    if not comparison.fit.summaries.observed_arms:
        return f"This fit is too old to hold each {word}'s own result. Fit it again to see them."
    if not rows:
        return f"No {word} gave both {both}, so all the evidence is indirect."
    medians = [row.modelled.median for row in rows]
    ends = " to ".join(dict.fromkeys(map(effect.show, (min(medians), max(medians)))))
    said = f"{len(rows):,} {word}{'s' if len(rows) > 1 else ''} gave both {both}. "
    said += (
        f"Their modelled {effect.name}s run from {ends}."
        if " to " in ends
        else f"Modelled {effect.name}: {ends}."
    )
    if len(rows) > MOST_DRAWN:
        said += f" The {MOST_DRAWN} largest are drawn, and the table lists them all."
    return said


def _note(effect: Effect, rows: list[_Row]) -> str:
    study, word = effect.fit.study, effect.fit.study.group_word
    said = (
        f"With {effect.intervals}. Observed is the {word}'s own result; the model draws it towards "
        "the average, the more so the less it can tell alone."
    )
    if study.covariates:
        said += " Both are adjusted for the covariates"
        said += ", with the named modifiers at their average." if study.models.modifiers else "."
    if not study.outcome.is_aggregate:
        why = (
            f"it would describe under {SMALLEST_COUNT} patients or events, "
            "or give away one that does"
        )
    else:
        why = "no arm had any events, or every arm had nothing else"
        said += (
            " Where an arm has no events, half an event is added to each." if effect.none else ""
        )
    if missing := sum(row.observed is None for row in rows):
        said += f" For {missing:,} of the {word}s no observed result is shown: {why}."
    return said
