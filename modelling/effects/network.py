"""A network of trials: who was compared with whom, the arms' ranks, and whether the evidence agrees."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from math import erfc, sqrt

import numpy as np

from ..arrays import Floats
from ..disclosure import rounded
from ..model.stored_fit import StoredFit
from ..model.summaries import Measured, ObservedArm, SplitEvidence
from .contrasts import Pair, arm_sets
from .trial_result import model_difference

FALSE_ALARMS = 0.05
"""The chance that a consistent network is warned of, over all its comparisons."""

_NAMED = 3


def arms_by_group(arms: Iterable[ObservedArm]) -> dict[int, dict[int, ObservedArm]]:
    """Each trial's or centre's own arms, by their positions."""
    found: dict[int, dict[int, ObservedArm]] = defaultdict(dict)
    for each in arms:
        found[each.group][each.arm] = each
    return dict(found)


def head_to_head(arms: Iterable[ObservedArm]) -> Counter[Pair]:
    """How many trials gave each two arms. The later arm comes first."""
    given = (sorted(own, reverse=True) for own in arms_by_group(arms).values())
    return Counter(pair for own in given for pair in combinations(own, 2))


def observed_difference(treated: ObservedArm, control: ObservedArm) -> Measured | None:
    """Between two arms of one trial, where both have an estimate."""
    if treated.eta is None or control.eta is None:
        return None
    return Measured(
        treated.eta.value - control.eta.value, float(np.hypot(treated.eta.se, control.eta.se))
    )


def arm_effects(fit: StoredFit) -> Floats:
    """Each whole arm's linear predictor less the reference's, in the average trial: arms by draws."""
    return np.array([model_difference(fit, (arm, 0)) for arm in arm_sets(fit)[-1]])


def rank_chances(effects: Floats, harmful: bool) -> Floats:
    """Arms by ranks, the best first: the share of draws in which the arm has that rank."""
    ranks = (effects if harmful else -effects).argsort(axis=0).argsort(axis=0)
    return np.array([np.bincount(own, None, len(effects)) / len(own) for own in ranks])


def split_evidence(arms: Sequence[ObservedArm], taus: Floats) -> tuple[SplitEvidence, ...]:
    """Direct beside indirect evidence, for every comparison that has both.

    The direct is from the trials that gave both arms, and the indirect from all the others, so
    the two are independent. Each is averaged over `taus`, equally likely values of τ.
    """
    known = [each for each in arms if each.eta]
    shape = 1 + max(each.group for each in arms), 1 + max(each.arm for each in arms)
    values, variances = np.zeros(shape), np.full(shape, np.inf)
    for each in known:
        assert each.eta
        values[each.group, each.arm], variances[each.group, each.arm] = (
            each.eta.value,
            each.eta.se**2,
        )
    weights, found = 1 / (variances + taus[:, None, None] ** 2 / 2), []
    for pair, trials in sorted(head_to_head(known).items(), key=lambda item: item[0][::-1]):
        has_both = np.isfinite(variances[:, pair]).all(axis=1)[:, None]
        direct = _pooled(values, weights * has_both * np.isin(range(shape[1]), pair), pair)
        indirect = _pooled(values, weights * ~has_both, pair)
        if direct is None or indirect is None:
            continue
        gaps = (direct[0] - indirect[0]) / np.sqrt(direct[1] + indirect[1])
        tails = (np.mean([erfc(side * gap / sqrt(2)) for gap in gaps]) for side in (1, -1))
        found.append(
            SplitEvidence(
                pair=pair,
                trials=trials,
                direct=_over_taus(*direct),
                indirect=_over_taus(*indirect),
                p_value=rounded(float(min(tails))),
            )
        )
    return tuple(found)


def _pooled(values: Floats, weights: Floats, pair: Pair) -> tuple[Floats, Floats] | None:
    """For each τ, the pair's difference and its variance; None if no chain of trials links them.

    It is least squares on the arms with each trial's baseline taken out, so the contrasts of a
    trial with several arms are correlated as they should be. `weights` is τ by trials by arms.
    """
    shares = weights / np.maximum(weights.sum(axis=2, keepdims=True), 1e-300)
    identity = np.eye(values.shape[1])
    information = weights.sum(axis=1)[:, None] * identity - weights.mT @ shares
    scores = (weights * (values - (shares * values).sum(axis=2, keepdims=True))).sum(axis=1)
    contrast = identity[pair[0]] - identity[pair[1]]
    solved = np.linalg.pinv(information, rtol=1e-10, hermitian=True) @ contrast
    if not np.allclose(information[0] @ solved[0], contrast, atol=1e-4):
        return None
    return np.vecdot(solved, scores), solved @ contrast


def _over_taus(means: Floats, variances: Floats) -> Measured:
    return Measured(rounded(means.mean(), 4), rounded(sqrt(variances.mean() + means.var()), 4))


def disagreements(fit: StoredFit) -> list[SplitEvidence]:
    """Where the two differ beyond chance, by Bonferroni's rule; the clearest first."""
    splits = fit.summaries.splits
    found = (each for each in splits if each.p_value * len(splits) < FALSE_ALARMS)
    return sorted(found, key=lambda each: each.p_value)


def pair_name(fit: StoredFit, pair: Pair) -> str:
    return " against ".join(fit.study.arm_label(fit.record.arms[arm]) for arm in pair)


def network_warnings(fit: StoredFit) -> list[str]:
    """One warning, if the network is inconsistent."""
    if not (found := disagreements(fit)):
        return []
    names = [pair_name(fit, each.pair) for each in found[:_NAMED]]
    names += [f"{len(found) - _NAMED} more"] if len(found) > _NAMED else []
    return [
        f"Direct and indirect evidence disagree beyond chance for {'; '.join(names)}. The model "
        "takes them to agree, so its estimates may mislead. Look on the Trials page for trials "
        "that differ from the rest; `where` in the study file can leave them out."
    ]
