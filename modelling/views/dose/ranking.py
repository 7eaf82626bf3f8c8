"""Which drug does best: over a range of doses that all share, or each at a dose of its own."""

import numpy as np

from ...effects.dose.drugs import whole_curve
from ...effects.dose.response import Ranking, chances_of_extremes, dose_response
from ...effects.estimates import estimate
from ...figures.curves import chosen_point
from ...figures.distributions import Series
from ...figures.intervals import Estimates, forest
from ...figures.theme import axis, figure, line
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, dose_text
from .scales import axis_title


def ranking(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    response = choice.response
    if len(response.drugs) < 2:
        return {}
    if not response.has_common_scale:
        why = (
            "The study states no common scale of dose, so each drug is taken at a dose of its own."
        )
        return {"ranking": _at_picked_doses(choice, why)}
    if response.common_range(choice.subgroup) is None:
        why = "No range of doses has data for every drug, so each is taken at a dose of its own."
        return {"ranking": _at_picked_doses(choice, why)}
    return {"ranking": _over_a_range(choice)}


def _title(choice: DoseChoice) -> str:
    return f"Which drug has the smallest or largest {words.in_sentence(choice.difference.name)}?"


def _best(choice: DoseChoice) -> str:
    return "smallest" if choice.fit.study.outcome.harmful else "largest"


def _question(choice: DoseChoice) -> str:
    outcome = words.in_sentence(choice.endpoint.heading)
    return f"On {outcome}, over {choice.sample}; the {_best(choice)} is best."


def _span(low: float, high: float) -> str:
    return f"doses {words.plain(low)} to {words.plain(high)}" if low < high else f"dose {low:g}"


@remembered
def _ranked(fit: StoredFit, settings: Settings, low: float, high: float, subgroup: int) -> Ranking:
    return dose_response(fit).ranking(low, high, subgroup, DoseChoice(fit, settings).endpoint.at)


def _over_a_range(choice: DoseChoice) -> Panel:
    low, high = sorted((choice.settings["rank_from"], choice.settings["rank_to"]))
    found = _ranked(choice.fit, choice.settings, low, high, choice.subgroup)
    drugs = [whole_curve(choice.fit, curve) for curve in found.drugs]
    dose, unit = choice.drug.equivalent(choice.dose), drugs[0].unit
    smallest, largest = chances_of_extremes(np.array([choice.averaged(x, dose) for x in drugs]))
    here = smallest if _best(choice) == "smallest" else largest
    span, traces, rows = _span(found.low, found.high), [], []
    best = found.smallest if _best(choice) == "smallest" else found.largest
    for n, drug in enumerate(drugs):
        series = choice.series(drug, 100 * best[n])
        traces.append(line(found.doses, series.draws, series.colour, series.name, dash=series.dash))
        chances = (words.chance(each[n].mean()) for each in (found.smallest, found.largest))
        rows.append((series.name, *chances))
    height = 280 + 10 * len(drugs)
    if found.low <= dose <= found.high:
        traces += [chosen_point(dose, 100 * each, named=not n) for n, each in enumerate(here)]
    said = "; ".join(f"{x.label} {words.chance(p)}" for x, p in zip(drugs, here, strict=True))
    beyond = dict.fromkeys(x for drug in drugs for x in choice.beyond(drug, dose))
    y = axis(f"Pr({_best(choice)}) (%)", range=[-2, 102])
    plot = figure(traces, axis(f"Dose ({unit})"), y, height)
    is_range, is_changed = (
        found.low < found.high,
        not np.allclose((low, high), (found.low, found.high)),
    )
    how = (
        f"The table averages the chance over {span}, where every drug has data: it is not the "
        "chance of leading throughout."
        if is_range
        else f"The table is for {span}, where every drug has data."
    )
    changed = f"Not every drug has data at {_span(low, high)}, so they are ranked at {span}."
    return Panel(
        _title(choice),
        warnings=[*([changed] if is_changed else []), *beyond],
        text=[
            f"{_question(choice)} {how}",
            f"At {amount(dose, unit, in_full=True)}, the chance of being best: {said}.",
        ],
        figure=plot if is_range else None,
        table=[("Drug", "Pr(smallest)", "Pr(largest)"), *rows],
    )


def _at_picked_doses(choice: DoseChoice, why: str) -> Panel:
    doses = {drug: choice.picked_dose(drug) for drug in choice.rivals}
    effects = np.array([choice.averaged(*each) for each in doses.items()])
    shown = {drug.label: dose_text(x) + choice.mark(drug, x) for drug, x in doses.items()}
    rows = [
        (
            name,
            dose,
            words.with_interval(estimate(draws, choice.interval), words.shown(choice.difference)),
            *map(words.chance, chances),
        )
        for (name, dose), draws, *chances in zip(
            shown.items(), effects, *chances_of_extremes(effects), strict=True
        )
    ]
    names = [f"{name} {dose}" for name, dose in shown.items()]
    estimates = Estimates.of(Series(choice.difference.factor * effects), choice.interval)
    return Panel(
        _title(choice),
        warnings=list(dict.fromkeys(x for each in doses.items() for x in choice.beyond(*each))),
        text=[f"{_question(choice)} {why}"],
        figure=forest(names, [estimates], axis_title(choice.difference), no_effect=0),
        table=[
            ("Drug", "Dose", axis_title(choice.difference), "Pr(smallest)", "Pr(largest)"),
            *rows,
        ],
        notes=[
            f"Against {choice.control}: medians and {words.interval_name(choice.interval)}s. Doses are in "
            f"{choice.drug.unit}: the chosen dose of {choice.drug.label}, and the others' as set here."
        ],
        draws=lambda: dict(zip(names, effects, strict=True)),
    )
