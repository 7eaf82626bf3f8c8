"""What a model predicts under two arms, and which two a user means."""

from ..errors import EffectLensError, unknown
from ..families.endpoint import Endpoint, Predictors
from ..families.measures import Draws
from ..model.posterior import Posterior
from ..model.stored_fit import StoredFit
from ..model.summaries import AverageEffect
from ..study.trial import Rows
from .estimates import estimate

type Pair = tuple[int, int]
"""The treated arm, then the control."""


def under_each(posterior: Posterior, rows: Rows, pair: Pair) -> Predictors:
    treated, control = posterior.under_arms(rows, pair)
    return treated, control


def contrast(
    posterior: Posterior,
    rows: Rows,
    pair: Pair,
    endpoint: Endpoint,
    control_level: float | None = None,
) -> Draws:
    """Each measure, as rows by draws. Given the control's own risk, the model's effect is applied to it."""
    return endpoint.compare(endpoint.anchored(under_each(posterior, rows, pair), control_level))


def effect_of(draws: Draws, endpoint: Endpoint, interval: float) -> AverageEffect:
    """One row's draws of every measure, summed up."""
    control, treated = (
        draws[x.key] for x in (endpoint.measures.control, endpoint.measures.treated)
    )
    return AverageEffect(
        measures={key: estimate(values.ravel(), interval) for key, values in draws.items()},
        probability_lower=float((treated < control).mean()),
    )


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
