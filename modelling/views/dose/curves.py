"""Panels of a typical patient's risk, mean or rate by dose, on each drug."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...effects.dose.drugs import NamedDrug
from ...effects.estimates import estimate, quantiles
from ...figures.curves import chosen_point, dose_figure, partly_studied
from ...figures.intervals import single_draws
from ...figures.theme import INK, MUTED, Trace, axis, markers, tint
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .answer import fit_warnings
from .choice import DoseChoice, amount, dose_axis, shape
from .scales import along_a_curve, axis_title, level_range

CURVE_DOSES = 25

_MOST_DRUG_PANELS = 4


class _Drawn(NamedTuple):
    doses: Floats
    levels: Floats
    traces: list[Trace]
    ends: tuple[float, float]
    """The lowest and highest that the axis should show."""
    shape: str


def drug_panels(curves: list[str]) -> int:
    """A panel for each of a few curves; with more, one for the chosen drug."""
    return len(curves) if len(curves) <= _MOST_DRUG_PANELS else 1


def _has_crude(choice: DoseChoice) -> bool:
    """The fit holds crude values only for everyone, at the study's own time or level."""
    return not choice.subgroup and choice.endpoint.at == choice.fit.family.at


def _observed(choice: DoseChoice, drug: NamedDrug) -> Trace:
    """Everyone's crude risks, means or rates."""
    summary = choice.response.summary
    bins = [*filter(None, [summary.untreated]), *summary.exposures[drug.curve].bins]
    most = max(each.patients for each in bins) if bins else 1
    sizes = [round(5 + 15 * (each.patients / most) ** 0.5) if choice.sized else 10 for each in bins]
    doses, heights = [drug.own(b.mean) for b in bins], [choice.level.factor * b.rate for b in bins]
    return markers(doses, heights, tint(INK, 0.35), size=sizes)


def _rug(choice: DoseChoice, drug: NamedDrug, height: float) -> Trace:
    """A tick for each twentieth of the takers."""
    ticks = [drug.own(dose) for dose in choice.response.summary.exposures[drug.curve].percentiles]
    rug = markers(ticks, np.full(len(ticks), height), MUTED, symbol="line-ns-open", size=14)
    return rug | {"hoverinfo": "skip"}


@remembered
def _drawn(fit: StoredFit, settings: Settings, drug: NamedDrug, end: float) -> _Drawn:
    choice = DoseChoice(fit, settings)
    subgroup = choice.subgroup
    doses = choice.grid([drug], end, [subgroup], CURVE_DOSES)
    level, levels = choice.level, choice.typical_levels(drug, doses, subgroup)
    series = choice.series(drug, level.factor * levels, named=False)
    curve = partly_studied(doses, series, choice.interval, choice.studied(drug, doses, subgroup))
    observed = [_observed(choice, drug)] if _has_crude(choice) else []
    (medians,) = quantiles(levels, 0.5)
    # A band that flares where the data thins out must not flatten every curve.
    flare = 2.5 * level.factor * medians.max() if level.reach[0] == 0 else np.inf
    heights = [*np.minimum(curve[0]["y"], flare), *(y for trace in observed for y in trace["y"])]
    traces = [single_draws(doses, series), *curve, *observed]
    within = doses <= choice.data_end(drug, subgroup) * (1 + 1e-9)
    described = shape(drug, doses[within], medians[within], along_a_curve(level))
    return _Drawn(doses, levels, traces, (min(heights), max(heights)), described)


def typical_curves(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    subgroup, drugs = choice.subgroup, choice.rivals
    drugs = drugs if len(drugs) <= _MOST_DRUG_PANELS else [choice.drug]
    doses = {drug: choice.matching_dose(drug) for drug in drugs}
    ends = {x: choice.plot_end(choice.data_end(x, subgroup), doses[x]) for x in drugs}
    plots = {drug: _drawn(fit, settings, drug, ends[drug]) for drug in drugs}
    level, name = choice.level, fit.family.words.level
    lows, highs = zip(*(each.ends for each in plots.values()), strict=True)
    y = axis(axis_title(level), range=level_range(level, min(lows), max(highs)))
    crude = "rates" if choice.endpoint.is_event else f"{name}s"
    has_rug = not subgroup and fit.study.outcome.counts_patients
    if _has_crude(choice):
        key = f"Circles are crude {crude}{choice.sized}."
    else:
        held = "everyone's" if subgroup else f"those for {fit.endpoint().heading}"
        key = f"Crude {crude} are not shown, since the fit holds only {held}."
    key += " Ticks mark each twentieth of the doses taken." if has_rug else ""

    def panel(drug: NamedDrug) -> Panel:
        dose, drawn = doses[drug], plots[drug]
        levels = choice.typical_level(drug, dose, subgroup)
        none, here = (estimate(each, choice.interval) for each in (drawn.levels[0], levels))
        rug = [_rug(choice, drug, y["range"][0])] if has_rug else []
        traces = [*drawn.traces, *rug, chosen_point(dose, level.factor * here.median)]
        return Panel(
            f"A typical patient on {drug.label}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"{choice.subtitle or fit.study.outcome.name}: {words.told(level, none)} with "
                f"{choice.control}, and {words.told(level, here)} at "
                f"{amount(dose, drug.unit)}. The curve {drawn.shape}."
            ],
            figure=dose_figure(traces, dose_axis(drug, ends[drug]), y, 290),
            notes=[f"From the mean coefficients; thin lines are single draws. {key}"],
            about={}
            if drug == choice.drug
            else {
                "comparison": f"{drug.label} against {choice.control}",
                "dose": amount(dose, drug.unit, in_full=True),
                "warnings": tuple(fit_warnings(fit)),
            },
            draws=lambda: {
                f"{name} at {x:g}{choice.mark(drug, x)}": row
                for x, row in ((dose, levels), *zip(drawn.doses, drawn.levels, strict=True))
            },
        )

    return {f"curve_{n}": panel(drug) for n, drug in enumerate(drugs)}
