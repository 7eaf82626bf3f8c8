"""Panels of differences from dose 0, averaged over the sample."""

import re

import numpy as np

from ...arrays import Floats
from ...effects.dose.drugs import NamedDrug, is_pooled, usual_dose, whole_curve
from ...effects.dose.response import lowest_dose_reaching
from ...effects.estimates import estimate, quantiles
from ...errors import EffectLensError
from ...figures.curves import chosen_point, dose_figure, partly_studied, split_line
from ...figures.distributions import Tail, densities
from ...figures.theme import Trace, axis, held_range, rule
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings, tail_of
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_axis, dose_text, shape, taking
from .scales import along_a_curve, axis_title

_MOST_BANDS = 4
_MOST_TABLE_DOSES = 12
_USUAL_TABLE_DOSES = 6
_FINE_DOSES = 81


def _target(choice: DoseChoice, tail: Tail) -> str:
    measure = choice.difference
    return words.tail_question(words.in_sentence(measure.name), tail, words.suffix(measure))


def density(fit: StoredFit, settings: Settings) -> Panels:
    choice, tail = DoseChoice(fit, settings), tail_of(settings, "effect")
    drug, dose, interval = choice.drug, choice.dose, choice.interval
    draws = choice.averaged(drug, dose)
    own = choice.effect.values(choice.contrast(drug, dose, choice.subgroup))
    saved = {choice.difference.key: draws}
    saved.setdefault(choice.effect.measure.key, own)
    summary, question = (
        words.told(choice.difference, estimate(draws, interval)),
        _target(choice, tail),
    )
    plot = densities(
        [choice.series(drug, choice.difference.factor * draws, named=False)],
        axis_title(choice.difference),
        interval=interval,
        sides=choice.sides,
        no_effect=0,
        tail=tail,
    )
    return {
        "density": Panel(
            f"Average effect of {taking(drug, dose)}",
            choice.subtitle,
            warnings=choice.beyond(drug, dose),
            text=[
                f"Median and {words.interval_name(interval)}: {summary}.",
                f"{question} {words.equals(float(tail.probability(choice.difference.factor * draws)))}",
            ],
            figure=plot,
            draws=lambda: {
                f"{name}{choice.mark(drug, dose)}": values for name, values in saved.items()
            },
        ),
    }


def _doubt(draws: Floats, medians: Floats) -> str:
    """How likely it is that a curve truly turns back from its largest effect."""
    top = np.abs(medians[:-1]).argmax()
    turns_back = np.sign(medians[top]) * (draws[top] - draws[-1]) > 0
    return f" (the chance that it truly turns back is {words.chance(float(turns_back.mean()))})"


@remembered
def _curve(
    fit: StoredFit, settings: Settings, drug: NamedDrug, end: float
) -> tuple[list[Trace], str]:
    """A drug's differences up to a dose: their traces, and their shape in words."""
    choice = DoseChoice(fit, settings)
    doses = choice.grid([drug], end, [choice.subgroup])
    draws = choice.differences(drug, doses, choice.subgroup)
    studied = choice.studied(drug, doses, choice.subgroup)
    traces = partly_studied(
        doses, choice.series(drug, choice.difference.factor * draws), choice.interval, studied
    )
    within = doses <= choice.data_end(drug, choice.subgroup) * (1 + 1e-9)
    (medians,) = quantiles(draws[within], 0.5)
    described = shape(drug, doses[within], medians, along_a_curve(choice.difference))
    return traces, described + _doubt(draws[within], medians) * (", then " in described)


def averaged_curve(fit: StoredFit, settings: Settings) -> Panels:
    """The page's main curve: the chosen drug's, on its own range."""
    choice = DoseChoice(fit, settings)
    drug, dose = choice.drug, choice.dose
    end = choice.plot_end(choice.data_end(drug, choice.subgroup), dose)
    traces, described = _curve(fit, settings, drug, end)
    median = float(np.median(choice.averaged(drug, dose)))
    y = axis(axis_title(choice.difference), range=held_range(traces))
    marked = [*traces, chosen_point(dose, choice.difference.factor * median)]
    key = "A point is 10 in 1,000. " if choice.endpoint.is_event else ""
    return {
        "averaged": Panel(
            f"How the effect changes with the dose of {drug.label}",
            choice.subtitle,
            warnings=choice.beyond(drug, dose),
            text=[
                f"Against {choice.control}, the estimate {described}. "
                f"At {amount(dose, drug.unit)} it is {words.with_unit(choice.difference)(median)}."
            ],
            figure=dose_figure(marked, dose_axis(drug, end), y, 380, shapes=[rule(y=0)]),
            notes=[
                f"{key}The median and {words.interval_name(choice.interval)}, "
                f"averaged over {choice.sample}; dotted outside the doses that they took."
            ],
        )
    }


def all_drugs(fit: StoredFit, settings: Settings) -> Panels:
    """Every drug's curve on one axis, where their doses compare. Each stops with its own data."""
    choice = DoseChoice(fit, settings)
    response = choice.response
    if len(response.drugs) < 2 or not response.has_common_scale:
        return {}
    drugs = [whole_curve(fit, curve) for curve in response.drugs]
    dose, ends = (
        choice.drug.equivalent(choice.dose),
        [choice.data_end(x, choice.subgroup) for x in drugs],
    )
    traces, marks, said = [], list[Trace](), []
    for drug, end in zip(drugs, ends, strict=True):
        is_chosen = drug.curve == choice.drug.curve
        parts, _ = _curve(fit, settings, drug, end)
        traces += parts if len(drugs) <= _MOST_BANDS or is_chosen else parts[2:]
        median = float(np.median(choice.averaged(drug, dose)))
        said.append(
            f"{words.with_unit(choice.difference)(median)} for {drug.label}{choice.mark(drug, dose)}"
        )
        if dose <= end:
            marks.append(chosen_point(dose, choice.difference.factor * median, named=not marks))
    height, y = (
        340 if len(drugs) <= _MOST_BANDS else 480,
        axis(axis_title(choice.difference), range=held_range(traces)),
    )
    x = dose_axis(drugs[0], max(ends))
    return {
        "all_drugs": Panel(
            "Every drug, at equivalent doses",
            choice.subtitle,
            text=[
                f"Against {choice.control}, over {choice.sample}, at "
                f"{amount(dose, drugs[0].unit, in_full=True)}: {'; '.join(said)}."
            ],
            figure=dose_figure([*traces, *marks], x, y, height, shapes=[rule(y=0)]),
            notes=[
                f"Medians and {words.interval_name(choice.interval)}s. Each curve stops where its data ends."
            ],
            about={"comparison": f"Every drug against {choice.control}"},
        )
    }


@remembered
def _target_chances(fit: StoredFit, settings: Settings, end: float) -> tuple[Floats, Floats]:
    """Doses, and at each the percentage chance of passing the threshold."""
    choice = DoseChoice(fit, settings)
    drug, subgroup = choice.drug, choice.subgroup
    doses = choice.grid([drug], end, [subgroup], _FINE_DOSES)
    draws = choice.difference.factor * choice.differences(drug, doses, subgroup)
    return doses, 100 * tail_of(settings, "effect").probability(draws)


def targets(fit: StoredFit, settings: Settings) -> Panels:
    choice, tail = DoseChoice(fit, settings), tail_of(settings, "effect")
    drug, dose, certainty = choice.drug, choice.dose, settings["certainty"]
    data_end = choice.data_end(drug, choice.subgroup)
    lowest = lowest_dose_reaching(*_target_chances(fit, settings, data_end), certainty)
    reached = (
        "at no dose within the data"
        if lowest is None
        else f"first at {amount(float(f'{lowest:.3g}'), drug.unit)}{choice.mark(drug, lowest)}"
    )
    end = choice.plot_end(data_end, dose)
    doses, chances = _target_chances(fit, settings, end)
    here = float(tail.probability(choice.difference.factor * choice.averaged(drug, dose)))
    series = choice.series(drug, chances, named=False)
    traces = split_line(doses, series, choice.studied(drug, doses, choice.subgroup))
    traces.append(chosen_point(dose, 100 * here))
    question = _target(choice, tail)
    x, y = dose_axis(drug, end), axis("Probability (%)", range=[-2, 102])
    return {
        "targets": Panel(
            f"Reaching a target with {drug.label}",
            choice.subtitle,
            warnings=choice.beyond(drug, dose),
            text=[
                f"At {amount(dose, drug.unit)}, {question} {words.equals(here)}. "
                f"It reaches {certainty:g}% {reached}."
            ],
            figure=dose_figure(traces, x, y, 260, shapes=[rule(y=certainty, dash="dash")]),
        )
    }


def _tabled_doses(choice: DoseChoice) -> list[float]:
    """Those typed or, in an empty box, the chosen dose among the drug's most studied."""
    drug = choice.drug
    if not (typed := choice.settings["doses"].strip()):
        studied = choice.response.summary.exposures[drug.curve].studied
        commonest = sorted((x for x in studied if not x.is_band), key=lambda x: -x.patients)
        usual = [float(f"{drug.own(x.dose):.6g}") for x in commonest[:_USUAL_TABLE_DOSES]]
        if is_pooled(choice.fit) or not usual:
            middle, end = usual_dose(choice.fit, drug), choice.data_end(drug, 0)
            usual = [x for x in (middle / 2, middle, 2 * middle) if x <= end]
        return sorted({*usual, choice.dose})
    try:
        doses = [float(part) for part in re.split(r"[;\s]+|,\s+", typed)]
    except ValueError:
        raise EffectLensError("Type doses with spaces between them, such as 2.5 10 40.") from None
    choice.response.check_doses(np.array(doses), drug.factor)
    return doses


@remembered
def _column(
    fit: StoredFit, settings: Settings, drugs: tuple[NamedDrug, ...], dose: float
) -> list[str]:
    """The table's cells at one dose: for each drug, each subgroup's."""
    choice, cells = DoseChoice(fit, settings), []
    for drug in drugs:
        for n in range(len(choice.response.summary.subgroups)):
            draws = choice.differences(drug, np.array([dose]), n)
            cell = words.with_interval(
                estimate(draws[0], choice.interval), words.shown(choice.difference)
            )
            cells.append(cell + (" extrapolated" if choice.beyond(drug, dose, n) else ""))
    return cells


def table_two(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    named = f"{words.in_sentence(choice.difference.name)}s at chosen doses"
    title = words.opening(named) if named.startswith("mean") else f"Average {named}"
    try:
        asked = _tabled_doses(choice)
    except EffectLensError as error:
        return {"table_two": Panel(title, warnings=[str(error)])}
    doses, chosen, response = asked[:_MOST_TABLE_DOSES], choice.drug, choice.response
    # A column's dose must be each row's own, so only drugs that are dosed alike share the table.
    alike = tuple(x for x in choice.rivals if x.factor == chosen.factor)
    drugs = alike if response.has_common_scale else (chosen,)
    names = [(drug.label, each.label) for drug in drugs for each in response.summary.subgroups]
    columns = [_column(fit, settings, drugs, dose) for dose in doses]
    rows = [(*name, *cells) for name, *cells in zip(names, *columns, strict=True)]
    name = (
        "Percentage points"
        if choice.endpoint.is_event
        else axis_title(choice.difference, "Differences")
    )
    return {
        "table_two": Panel(
            title,
            choice.subtitle,
            warnings=[f"Only the first {len(doses)} doses are shown."]
            if len(asked) > len(doses)
            else [],
            table=[("Drug", "Subgroup", *(f"Dose {dose_text(dose)}" for dose in doses)), *rows],
            notes=[
                f"{name} against {choice.control}: medians and "
                f"{words.interval_name(choice.interval)}s. Doses are in {chosen.unit}. Leave the "
                "box empty for the chosen dose and the usual ones."
            ],
        )
    }
