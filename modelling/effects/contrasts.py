"""What a model predicts under two arms, and which two a user means."""

from weakref import WeakKeyDictionary

from ..errors import EffectLensError, unknown
from ..families.endpoint import Endpoint, Predictors
from ..families.measures import Draws
from ..model.posterior import Posterior
from ..model.stored_fit import StoredFit
from ..model.summaries import AverageEffect
from ..study.factorial import find_arms, margins, mismatch
from ..study.names import level_key
from ..study.spec import Study
from ..study.trial import Rows
from .estimates import estimate
from .trials import AVERAGE, in_trial

type Pair = tuple[int, int]
"""The treated arm, then the control."""

# Every panel asks, and matching a factorial trial's names takes as long as predicting.
_PAIRS: WeakKeyDictionary[StoredFit, dict[tuple[str, ...], Pair]] = WeakKeyDictionary()


def under_each(posterior: Posterior, rows: Rows, pair: Pair, trial: int = AVERAGE) -> Predictors:
    treated, control = in_trial(posterior, rows, list(pair), trial)
    return treated, control


def contrast(
    posterior: Posterior,
    rows: Rows,
    pair: Pair,
    endpoint: Endpoint,
    control_level: float | None = None,
    trial: int = AVERAGE,
) -> Draws:
    """Each measure, as rows by draws. Given the control's own risk, the model's effect is applied to it."""
    return endpoint.compare(
        endpoint.anchored(under_each(posterior, rows, pair, trial), control_level)
    )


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
    if isinstance(compare, str):
        raise EffectLensError("Give two arms to compare: the treated, then the control.")
    found, names = _PAIRS.setdefault(fit, {}), tuple(map(str, compare or ()))
    if names not in found:
        found[names] = _named_pair(fit, names)
    return found[names]


def _named_pair(fit: StoredFit, compare: tuple[str, ...]) -> Pair:
    study, arms = fit.study, fit.record.arms
    if study.dose or not study.treatment or not study.treatment.compare:
        raise EffectLensError("This is a dose-response fit, with no arms to compare: use `curve`.")
    known = {study.arm_label(arm): n for n, arm in enumerate(arms)}
    known |= {arm: n for n, arm in enumerate(arms)}
    folded = {name.casefold(): n for name, n in known.items()}
    names = list(compare or study.treatment.compare)
    if study.treatment.columns:
        names = [
            found or name
            for found, name in zip(find_arms(study.treatment, names), names, strict=True)
        ]
    pair = []
    for name in names:
        if level_key(name) in map(level_key, fit.record.unconnected):
            raise EffectLensError(
                f"{name!r} has no estimate: no chain of trials compares it with {arms[0]!r}."
            )
        if name.casefold() not in folded:
            raise EffectLensError(unknown("arm", name, known))
        pair.append(known.get(name, folded[name.casefold()]))
    if len(pair) != 2 or pair[0] == pair[1]:
        raise EffectLensError("Choose two different arms to compare.")
    if reason := mismatch(study.treatment, arms[pair[0]], arms[pair[1]]):
        raise EffectLensError(reason)
    return pair[0], pair[1]


def arm_sets(fit: StoredFit) -> list[list[int]]:
    """The arms that may be compared with each other, each set's reference first.

    That is all of them or, in a factorial trial, each factor's levels and then the combinations.
    """
    return _arm_sets(fit.study, len(fit.record.arms))


def _arm_sets(study: Study, arms: int) -> list[list[int]]:
    own = margins(study.treatment)
    count, factors = arms - len(own), dict.fromkeys(margin.factor for margin in own)
    return [
        *([count + n for n, x in enumerate(own) if x.factor == factor] for factor in factors),
        list(range(count)),
    ]


def against_references(study: Study, arms: int) -> list[Pair]:
    """Each of so many arms against the reference or, in a factorial trial, each factor's levels."""
    sets = _arm_sets(study, arms)
    return [(arm, reference) for reference, *others in sets[:-1] or sets for arm in others]


def reported_pairs(study: Study, arms: int, own: Pair) -> list[Pair]:
    """The study's own comparison, and then the others against a reference."""
    return [own, *(pair for pair in against_references(study, arms) if set(pair) != set(own))]
