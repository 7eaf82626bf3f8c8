"""Risks under two arms and their contrasts, each within a draw."""

import numpy as np

from ..arrays import Floats
from ..errors import EffectLensError, unknown
from ..model.posterior import Posterior
from ..model.stored_fit import StoredFit
from ..study.trial import Rows

MEASURES = ("risk_control", "risk_treated", "ARR", "RR", "OR")

type Measures = dict[str, Floats]
type Pair = tuple[int, int]
"""The treated arm, then the control."""

_LARGEST_LOG_ODDS = 100.0


def odds_of(log_odds: Floats) -> Floats:
    held = np.clip(log_odds, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
    return np.exp(held, out=held)


def risk_of(log_odds: Floats) -> Floats:
    odds = odds_of(log_odds)
    return odds / (1 + odds)


def measures_from_odds(treated: Floats, control: Floats) -> Measures:
    risk_control, risk_treated = control / (1 + control), treated / (1 + treated)
    contrasts = risk_control - risk_treated, risk_treated / risk_control, treated / control
    return dict(zip(MEASURES, (risk_control, risk_treated, *contrasts), strict=True))


def contrast(
    posterior: Posterior, rows: Rows, pair: Pair, control_risk: float | None = None
) -> Measures:
    """Each measure, as rows by draws. Given a control risk, the posterior OR is applied to it."""
    twice = rows.take(np.tile(np.arange(len(rows)), 2))
    treated, control = np.split(
        odds_of(posterior.log_odds(twice.in_arm(np.repeat(pair, len(rows))))), 2
    )
    if control_risk is not None:
        if not 0 < control_risk < 1:
            raise EffectLensError("The control risk must lie between 0 and 1, such as 0.08.")
        own = control_risk / (1 - control_risk)
        treated, control = own * treated / control, np.full_like(control, own)
    return measures_from_odds(treated, control)


def find_pair(fit: StoredFit, compare: tuple[str, str] | None = None) -> Pair:
    """Arms by name or label, in any letter case; by default the study's own comparison."""
    study, arms = fit.study, fit.record.arms
    if study.dose or not study.treatment or not study.treatment.compare:
        raise EffectLensError("This is a dose-response fit, with no arms to compare: use `curve`.")
    known = {study.arm_label(arm): n for n, arm in enumerate(arms)}
    known |= {arm: n for n, arm in enumerate(arms)}
    folded = {name.casefold(): n for name, n in known.items()}
    if isinstance(compare, str):
        raise EffectLensError("Give two arms to compare: the treated, then the control.")
    pair = []
    for name in map(str, compare or study.treatment.compare):
        if name.casefold() not in folded:
            raise EffectLensError(unknown("arm", name, known))
        pair.append(known.get(name, folded[name.casefold()]))
    if len(pair) != 2 or pair[0] == pair[1]:
        raise EffectLensError("Choose two different arms to compare.")
    return pair[0], pair[1]
