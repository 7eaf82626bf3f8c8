"""Panels of a typical patient's risk by dose, on each drug."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...effects.dose.drugs import NamedDrug
from ...effects.estimates import estimate, quantiles
from ...families.binary import risk_of
from ...figures.curves import chosen_point, dose_figure, partly_studied
from ...figures.intervals import single_draws
from ...figures.theme import INK, MUTED, Trace, axis, markers, round_range, tint
from ...model.stored_fit import StoredFit
from .. import words
from ..controls import Settings
from ..panels import Panel, Panels
from ..remembering import remembered
from .choice import DoseChoice, amount, baseline, dose_axis, shape

CURVE_DOSES = 25

_MOST_DRUG_PANELS = 4


class _Drawn(NamedTuple):
    doses: Floats
    risks: Floats
    traces: list[Trace]
    top: float
    """The highest risk that the axis should show, as a percentage."""
    shape: str


def drug_panels(curves: list[str]) -> int:
    """A panel for each of a few curves; with more, one for the chosen drug."""
    return len(curves) if len(curves) <= _MOST_DRUG_PANELS else 1


def risk_title(fit: StoredFit) -> str:
    return f"{'Risk' if fit.study.outcome.harmful else 'Chance'} (%)"


def typical_risk(choice: DoseChoice, log_odds_ratios: Floats, subgroup: int) -> Floats:
    return risk_of(baseline(choice.fit, choice.settings, subgroup) + log_odds_ratios)


def _observed(choice: DoseChoice, drug: NamedDrug) -> list[Trace]:
    """Everyone's crude rates sized by patients, and a tick for each twentieth of the takers."""
    summary = choice.response.summary
    bins = [*filter(None, [summary.untreated]), *summary.exposures[drug.curve].bins]
    most = max(each.patients for each in bins) if bins else 1
    sizes = [round(5 + 15 * (each.patients / most) ** 0.5) for each in bins]
    rates = markers(
        [drug.own(b.mean) for b in bins], [100 * b.rate for b in bins], tint(INK, 0.35), size=sizes
    )
    ticks = [drug.own(dose) for dose in summary.exposures[drug.curve].percentiles]
    rug = markers(ticks, np.zeros(len(ticks)), MUTED, symbol="line-ns-open", size=14)
    return [rates, rug | {"hoverinfo": "skip"}]


@remembered
def _drawn(fit: StoredFit, settings: Settings, drug: NamedDrug, end: float) -> _Drawn:
    choice = DoseChoice(fit, settings)
    subgroup = choice.subgroup
    doses = choice.grid([drug], end, [subgroup], CURVE_DOSES)
    log_ratios = choice.response.log_odds_ratio(drug.curve, drug.equivalent(doses), subgroup)
    risks = typical_risk(choice, log_ratios, subgroup)
    series = choice.series(drug, 100 * risks, named=False)
    curve = partly_studied(doses, series, choice.interval, choice.studied(drug, doses, subgroup))
    observed = [] if subgroup else _observed(choice, drug)
    (medians,) = quantiles(risks, 0.5)
    # A band that flares where the data thins out must not flatten every curve.
    band_top = min(max(curve[0]["y"]), 250 * medians.max())
    top = max([band_top, *(y for trace in observed for y in trace["y"])])
    traces = [single_draws(doses, series), *curve, *observed]
    within = doses <= choice.data_end(drug, subgroup) * (1 + 1e-9)
    return _Drawn(
        doses, risks, traces, top, shape(drug, doses[within], medians[within], words.percent)
    )


def typical_curves(fit: StoredFit, settings: Settings) -> Panels:
    choice = DoseChoice(fit, settings)
    subgroup, drugs = choice.subgroup, choice.rivals
    drugs = drugs if len(drugs) <= _MOST_DRUG_PANELS else [choice.drug]
    doses = {drug: choice.matching_dose(drug) for drug in drugs}
    ends = {x: choice.plot_end(choice.data_end(x, subgroup), doses[x]) for x in drugs}
    plots = {drug: _drawn(fit, settings, drug, ends[drug]) for drug in drugs}
    top = round_range(0, max(each.top for each in plots.values()))[1]
    y = axis(risk_title(fit), range=[0, min(top, 100)])
    key = (
        "Crude rates are not shown, since the fit holds only everyone's."
        if subgroup
        else "Circles are crude rates, sized by patients. Ticks mark each twentieth of the doses taken."
    )

    def panel(drug: NamedDrug) -> Panel:
        dose, drawn = doses[drug], plots[drug]
        risks = typical_risk(choice, choice.log_odds_ratio(drug, dose, subgroup), subgroup)
        none, here = (estimate(each, choice.interval) for each in (drawn.risks[0], risks))
        traces = [*drawn.traces, chosen_point(dose, 100 * here.median)]
        return Panel(
            f"A typical patient on {drug.label}",
            warnings=choice.beyond(drug, dose),
            text=[
                f"{fit.study.outcome.name}: {words.with_interval(none, words.percent)} with "
                f"{choice.control}, and {words.with_interval(here, words.percent)} at "
                f"{amount(dose, drug.unit)}. The curve {drawn.shape}."
            ],
            figure=dose_figure(traces, dose_axis(drug, ends[drug]), y, 290),
            notes=[f"From the mean coefficients; thin lines are single draws. {key}"],
            draws=lambda: {
                f"risk at {x:g}{choice.mark(drug, x)}": row
                for x, row in ((dose, risks), *zip(drawn.doses, drawn.risks, strict=True))
            },
        )

    return {f"curve_{n}": panel(drug) for n, drug in enumerate(drugs)}
