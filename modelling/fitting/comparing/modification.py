"""Testing, covariate by covariate, whether the odds ratio changes with it.

This is the score test at the model with one odds ratio. A shrunken posterior would ask for more
evidence in a small trial than in a large one, and LOO misses a lone interaction of four standard
errors.
"""

import numpy as np
from scipy import linalg
from scipy.special import chdtrc

from ...arrays import Codes, Floats
from ...model.posterior import Posterior
from ...model.summaries import Modification
from ...model.terms import Model
from ...study.trial import Trial
from ..kernels.lookup import collapse
from ..sampling.stand_in import local_quadratic, score_scatter

_FALSE_ALARMS = 0.025
"""The chance that any covariate is called strong where none changes the effect."""
# A contrast with less information rests on too few events for the test to hold.
_LEAST_INFORMATION = 0.5
# The best-known coefficient's information is about the number of events. With fewer, no test holds.
_FEWEST_EVENTS = 10
_WIDE_PRECISION = 1e-4


def modifications(
    constant: Posterior, varying: Posterior, trial: Trial
) -> tuple[Modification, ...]:
    """A test for each covariate that interacts in `varying` alone, the strongest first."""
    keys = [term.prior_key(trial.study) for term in varying.model.terms]
    is_added = (key in ("interaction", "interaction_spread") for key in keys)
    added = [n for n, is_own in enumerate(is_added) if is_own and varying.model.terms[n].covariate]
    if not added:
        return ()
    base = constant.model
    model = base.with_terms(*(varying.model.terms[n] for n in added))
    spans = zip(model.terms[-len(added) :], model.spans[-len(added) :], strict=True)
    columns: dict[str, Codes] = {}
    for term, span in spans:
        earlier = columns.get(str(term.covariate), np.empty(0, np.intp))
        columns[str(term.covariate)] = np.append(earlier, np.arange(span.start, span.stop))
    precision = np.pad(_between_groups_precision(base, varying), (0, model.size - base.size))
    trial, _ = collapse(model, trial)
    # Patients who vary more at one end of a covariate must not pass for an interaction.
    is_robust = model.family.has_free_variance and not trial.study.outcome.is_aggregate

    def tests(given: Codes, at: Floats, curvature: Floats, score: Floats) -> list[Modification]:
        """With the coefficients `given` estimated too, from the likelihood's quadratic about `at`."""
        score = score - precision * at
        own = curvature[np.ix_(given, given)] + np.diag(precision[given] + _WIDE_PRECISION)
        scatter = score_scatter(model, trial, at) + np.diag(precision) if is_robust else None
        root, found = linalg.cho_factor(own), []
        for name, tested in columns.items():
            cross = curvature[np.ix_(given, tested)]
            explained = linalg.cho_solve(root, cross).T
            information = curvature[np.ix_(tested, tested)] - explained @ cross
            efficient = score[tested] - explained @ score[given]
            results = [_test(name, efficient, information)]
            if scatter is not None:
                both, weights = (
                    np.append(given, tested),
                    np.hstack([-explained, np.eye(len(tested))]),
                )
                results.append(
                    _test(name, efficient, weights @ scatter[np.ix_(both, both)] @ weights.T)
                )
            found.append(max(results, key=lambda each: each.p_value))
        return sorted(found, key=lambda each: (each.p_value, -each.statistic))

    given, strong = np.arange(base.size), set()
    at = np.pad(constant.coefficients.mean(axis=1), (0, model.size - base.size))
    curvature, score = local_quadratic(model, trial, at)
    if np.diag(curvature)[given].max() < _FEWEST_EVENTS:
        return ()
    alone = remaining = tests(given, at, curvature, score)
    # A covariate that merely follows a stronger one is not named.
    while remaining and remaining[0].p_value < _FALSE_ALARMS / len(alone):
        strong.add(remaining[0].covariate)
        given = np.append(given, columns.pop(remaining[0].covariate))
        means = dict(zip(varying.names["beta"], varying.coefficients.mean(axis=1), strict=True))
        at[given] = [means[name] for name in np.array(model.coefficient_names)[given]]
        remaining = tests(given, at, *local_quadratic(model, trial, at))
    return tuple(each.model_copy(update={"is_strong": each.covariate in strong}) for each in alone)


def _between_groups_precision(model: Model, varying: Posterior) -> Floats:
    """Trials' departures are random effects: left free, they would soak up any covariate of whole trials.

    Their spread is taken from the model with interactions, since a real one inflates it in the other.
    """
    precision = np.zeros(model.size)
    if found := model.between_groups:
        number, term = found
        variances = dict(
            zip(varying.names["sigma"], (varying.pooled("sigma") ** 2).mean(axis=1), strict=True)
        )
        precision[model.spans[number]] = [1 / variances[name] for name in term.scale_names]
    return precision


def _test(name: str, score: Floats, information: Floats) -> Modification:
    amounts, directions = linalg.eigh(information)
    known = amounts > _LEAST_INFORMATION
    statistic, degrees = (
        float(np.sum((score @ directions)[known] ** 2 / amounts[known])),
        int(known.sum()),
    )
    p_value = float(chdtrc(degrees, statistic)) if degrees else 1.0
    return Modification(
        covariate=name, statistic=statistic, degrees=degrees, p_value=p_value, is_strong=False
    )
