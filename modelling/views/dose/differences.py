"""Panels that set one drug's effect against another's, or one subgroup's against another's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...effects.dose.drugs import NamedDrug
from ...effects.estimates import estimate, quantiles
from ...figures.curves import Mask, chosen_point, dose_figure, partly_studied
from ...figures.distributions import Series, Tail, densities
from ...figures.intervals import single_draws
from ...figures.theme import CONTRAST, INK, Trace, axis, held_range, rule
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings, tail_of
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_axis, shape, taking
from .curves import CURVE_DOSES
from .scales import axis_title, in_unit, level_range


class _Side(NamedTuple):
    """One of the two things compared."""

    drug: NamedDrug
    subgroup: int


class _Drawn(NamedTuple):
    doses: Floats
    """The first side's own."""
    studied: Mask
    draws: Floats
    traces: list[Trace]
    shape: str


type _Pair = tuple[_Side, _Side]


def _is_level(choice: DoseChoice) -> bool:
    """Whether the chosen scale is the risk, mean or rate, and not the model's own."""
    return bool(choice.settings["scale"] == choice.fit.family.words.level)


def _unit(choice: DoseChoice) -> str:
    return choice.difference.unit if _is_level(choice) else choice.fit.family.words.link


def _number(choice: DoseChoice, difference: float) -> str:
    if not _is_level(choice):
        return words.fixed(difference, 2)
    measure = choice.difference
    return words.fixed(difference) if measure.scale == "share" else in_unit(measure)(difference)


def _as_saved(choice: DoseChoice, draws: Floats) -> Floats:
    """Downloads give risks as probabilities, and rates for one patient."""
    return draws / choice.difference.factor if _is_level(choice) else draws


def _effects(choice: DoseChoice, drug: NamedDrug, doses: Floats, subgroup: int) -> Floats:
    """A typical patient's effect against no drug, on the chosen scale: doses by draws."""
    if not _is_level(choice):
        if len(doses) == 1:
            return choice.contrast(drug, float(doses[0]), subgroup)[None]
        return choice.response.contrast(drug.curve, drug.equivalent(doses), subgroup)
    untreated = choice.typical_level(drug, 0.0, subgroup)
    return choice.difference.factor * (choice.typical_levels(drug, doses, subgroup) - untreated)


def _grid(choice: DoseChoice, pair: _Pair, end: float) -> Floats:
    drugs, subgroups = [side.drug for side in pair], [side.subgroup for side in pair]
    return choice.grid(drugs, end, subgroups, CURVE_DOSES)


@remembered
def _difference_curve(fit: StoredFit, settings: Settings, pair: _Pair, end: float) -> _Drawn:
    choice, drug = DoseChoice(fit, settings), pair[0].drug
    doses = _grid(choice, pair, end)
    equivalents = drug.equivalent(doses)
    first, second = (_effects(choice, x, x.own(equivalents), n) for x, n in pair)
    studied = np.logical_and(*(choice.studied(x, x.own(equivalents), n) for x, n in pair))
    series = Series(first - second)
    traces = [single_draws(doses, series), *partly_studied(doses, series, choice.interval, studied)]
    medians = np.where(studied, quantiles(series.draws, 0.5)[0], np.nan)
    described = shape(
        drug, doses, medians, lambda x: f"{_number(choice, x)} {_unit(choice)}".strip()
    )
    return _Drawn(doses, studied, series.draws, traces, described)


def _compared(
    choice: DoseChoice, pair: _Pair, doses: tuple[float, float], tail: Tail, end: float | None
) -> Panel:
    """The difference at these doses, with no title yet: marked on its curve, if that has an end."""
    taken = [(drug, dose, subgroup) for (drug, subgroup), dose in zip(pair, doses, strict=True)]
    first, second = (_effects(choice, x, np.array([dose]), n)[0] for x, dose, n in taken)
    draws, unit, drug = first - second, _unit(choice), pair[0].drug
    found, title = (
        estimate(draws, choice.interval),
        f"Difference ({unit})" if unit else "Difference",
    )
    after = f" {unit}" if unit else ""
    warnings = list(dict.fromkeys(x for each in taken for x in choice.beyond(*each)))
    who = " against ".join(dict.fromkeys(taking(x, dose) for x, dose, _ in taken))
    text = [
        f"For a typical patient, {who}: {words.with_interval(found, lambda x: _number(choice, x))}{after}.",
        f"{words.tail_question('difference', tail, after)} {words.equals(float(tail.probability(draws)))}",
    ]
    saved = {"difference (extrapolated)" if warnings else "difference": draws}
    if end is None:
        plot = densities([Series(draws)], title, interval=choice.interval, no_effect=0, tail=tail)
        notes = []
    else:
        drawn = _difference_curve(choice.fit, choice.settings, pair, end)
        traces = [*drawn.traces, chosen_point(doses[0], found.median)]
        y = axis(title, range=held_range(drawn.traces))
        plot = dose_figure(traces, dose_axis(drug, end), y, 290, shapes=[rule(y=0)])
        notes = [f"Where both have data, the difference {drawn.shape}."]
        saved |= {
            f"difference at {x:g}{'' if known or not x else ' (extrapolated)'}": row
            for x, known, row in zip(drawn.doses, drawn.studied, drawn.draws, strict=True)
        }
    return Panel(
        subtitle=choice.subtitle if _is_level(choice) else "",
        warnings=warnings,
        text=text,
        figure=plot,
        notes=notes,
        draws=lambda: {name: _as_saved(choice, row) for name, row in saved.items()},
    )


def between_drugs(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    if len(choice.response.drugs) < 2:
        return {}
    drug, other, subgroup = choice.drug, choice.drugs[settings["other_drug"]], choice.subgroup
    if drug == other:
        return {
            "between_drugs": Panel("Between drugs", text=["Choose another drug to compare with."])
        }
    if common := choice.response.common_range(subgroup, (drug.curve, other.curve)):
        doses = choice.dose, choice.matching_dose(other)
        end = choice.plot_end(drug.own(common[1]), choice.dose)
    else:
        doses, end = (choice.picked_dose(drug), choice.picked_dose(other)), None
    pair = _Side(drug, subgroup), _Side(other, subgroup)
    panel = _compared(choice, pair, doses, tail_of(settings, "drugs"), end)
    note = f"Above 0 favours {(other if fit.study.outcome.harmful else drug).label}."
    title = f"Effect of {drug.label} minus that of {other.label}"
    return {"between_drugs": replace(panel, title=title, notes=[*panel.notes, note])}


@remembered
def _subgroup_curves(fit: StoredFit, settings: Settings, pair: _Pair, end: float) -> list[Trace]:
    choice, traces = DoseChoice(fit, settings), []
    doses = _grid(choice, pair, end)
    for (drug, n), colour, dash in zip(pair, (CONTRAST, INK), ("solid", "longdash"), strict=True):
        levels = choice.level.factor * choice.typical_levels(drug, doses, n)
        name = choice.response.summary.subgroups[n].label
        series = Series(levels, colour, name, dash)
        traces += partly_studied(doses, series, choice.interval, choice.studied(drug, doses, n))
    return traces


def between_subgroups(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    if len(choice.response.summary.subgroups) < 2:
        return {}
    drug, dose = choice.drug, choice.dose
    names = settings["first_subgroup"], settings["second_subgroup"]
    first, second = map(choice.response.subgroup, names)
    pair = _Side(drug, first), _Side(drug, second)
    end = choice.plot_end(choice.data_end(drug, first, second), dose)
    difference = _compared(choice, pair, (dose, dose), tail_of(settings, "subgroups"), end)
    curves = _subgroup_curves(fit, settings, pair, end)
    level, scales = choice.level, fit.family.words
    found = [
        estimate(choice.typical_level(drug, dose, n), choice.interval) for n in (first, second)
    ]
    marks = [chosen_point(dose, level.factor * x.median, named=not n) for n, x in enumerate(found)]
    said = (f"{name} {words.told(level, x)}" for name, x in zip(names, found, strict=True))
    heights = [height for trace in curves for height in trace["y"] if height is not None]
    y = axis(axis_title(level), range=level_range(level, min(heights), max(heights)))
    note = f"Above 0, the drug adds more in “{names[0]}”."
    if choice.effect.is_ratio:
        note += (
            f" On the {scales.level} scale the curve also leaves 0 when subgroups merely differ in "
            f"baseline {scales.level}; on the {scales.link} scale it does not."
        )
    return {
        "subgroups": Panel(
            f"Subgroups on {drug.label}",
            choice.subtitle,
            warnings=difference.warnings,
            text=[f"For a typical patient at {amount(dose, drug.unit)}: {'; '.join(said)}."],
            figure=dose_figure([*curves, *marks], dose_axis(drug, end), y, 290),
        ),
        "between_subgroups": replace(
            difference,
            title=f"Effect in “{names[0]}” minus that in “{names[1]}”",
            notes=[*difference.notes, note],
        ),
    }
