"""In a factorial trial, whether one factor's effect depends on the others."""

from ...effects.contrasts import find_pair
from ...effects.other_factors import given_others, other_factors
from ...effects.trial_result import model_difference
from ...model.stored_fit import StoredFit
from .. import words
from ..comparison import Comparison
from ..panels import Panel
from .effect_scale import EffectScale
from .primary import against


def factor_interactions(fit: StoredFit) -> list[Panel]:
    """The study's own comparison at each level of the other factors; nothing if there are none."""
    pair, scale = find_pair(fit), EffectScale(fit)
    if not (others := other_factors(fit, pair)):
        return []
    assert fit.study.treatment
    factors = {name: fit.study.treatment.factors[name] for name in others}
    references = {name: factor.levels[0] for name, factor in factors.items()}
    first = model_difference(fit, given_others(fit, pair, references))
    rows = []
    for name, factor in factors.items():
        for level in factor.levels:
            effect = model_difference(fit, given_others(fit, pair, references | {name: level}))
            change = "reference" if level == references[name] else scale.cell(effect - first)
            rows.append(
                (f"With {factor.labels.get(level, f'{name} {level}')}", scale.cell(effect), change)
            )
    note = (
        f"An interaction is the {'ratio' if scale.is_ratio else 'difference'} between a row's "
        f"{fit.family.words.effect} and the reference row's. It is shrunk toward none."
    )
    if len(others) > 1:
        note += " The remaining factors are at their references."
    headings = (f"{x} ({words.USUAL_INTERVAL})" for x in (scale.title, "Interaction"))
    title = f"{words.opening(against(Comparison(fit, pair)))}, by the other treatment given"
    return [Panel(title, table=[("Patients", *headings), *rows], notes=[note])]
