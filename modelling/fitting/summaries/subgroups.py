"""The effect in each covariate's levels or thirds, and its spread over all the patients."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Codes, Floats, Mask
from ...defaults import PATIENT_INTERVAL
from ...disclosure import SMALLEST_COUNT, hidden_rows, rounded
from ...effects.contrasts import Pair
from ...effects.estimates import estimate
from ...effects.resemblance import bands
from ...families.base import Predictor
from ...families.endpoint import Endpoint
from ...model.posterior import Posterior
from ...model.summaries import Estimate, Heterogeneity, Observed, SubgroupEffect
from ...study.spec import NOT_RECORDED
from ...study.trial import Rows, Trial
from .counts import counts_by
from .observed import Sides, compared_rows, observe, shape
from .sample import band_labels, outcome_cuts

_FEWEST_DRAWS, _MOST_DRAWS = 400, 2000
"""The end of an interval from this many draws is within 0.1, or 0.05, of a posterior sd."""
_WORK = 4_000_000


class _Split(NamedTuple):
    """The patients, divided by one covariate."""

    covariate: str | None
    labels: list[str]
    codes: Codes
    hidden: Mask
    """The parts whose own outcomes may not be stored."""


def heterogeneity(
    posterior: Posterior, trial: Trial, pair: Pair, endpoint: Endpoint, everyone: list[Predictor]
) -> Heterogeneity:
    """`everyone` has the whole trial as one patient in each arm."""
    sides, family = [list(posterior.model.mix(arm)) for arm in pair], endpoint.family
    splits = [_Split(None, ["All patients"], np.zeros(len(trial.rows), np.intp), np.zeros(1, bool))]
    splits += [_split(trial, endpoint, sides, name) for name in trial.study.covariates]
    means, sds = _means_and_sds(posterior, trial, pair, endpoint, splits)
    parts = [(split, n) for split in splits for n in range(len(split.labels))]
    auxiliary, found = shape(everyone, pair), []
    for (split, n), effect, difference in zip(parts, *means, strict=True):
        own = split.codes == n
        if trial.patients[own].sum() < SMALLEST_COUNT:
            continue
        # The crude comparison of all patients is stored with those of the other arms.
        is_stored = split.covariate is not None and not split.hidden[n]
        seen = observe(trial.take(own), sides, endpoint, auxiliary) if is_stored else Observed()
        found.append(
            SubgroupEffect(
                covariate=split.covariate,
                label=split.labels[n],
                observed=seen,
                effect=_coarse(family.effect(effect)),
                difference=_coarse(difference),
            )
        )
    return Heterogeneity(
        subgroups=tuple(found),
        effect_sd=_coarse(family.link_unit * sds[0]),
        difference_sd=_coarse(sds[1]),
    )


def _coarse(draws: Floats) -> Estimate:
    exact = estimate(draws, PATIENT_INTERVAL).model_dump()
    return Estimate(**{key: rounded(value) for key, value in exact.items()})


def _split(trial: Trial, endpoint: Endpoint, sides: Sides, name: str) -> _Split:
    """A number's thirds are runs of the bands that the fit already stores, and what is hidden there
    stays hidden. So no subtraction of one table from the other sets a few patients apart.
    """
    covariate, values = trial.study.covariates[name], trial.rows.covariates[name]
    if covariate.is_numeric:
        stored = outcome_cuts(trial, endpoint, name)
        fine = bands(covariate, values, stored)
        sizes = np.bincount(fine, trial.patients, len(stored) + 2)[:-1]
        below = (sizes.cumsum() / sizes.sum())[:-1]
        cuts = sorted({stored[np.abs(below - x).argmin()] for x in (1 / 3, 2 / 3) if stored})
        short = [rounded(cut) if cut % 1 else cut for cut in cuts]
        named = short if len(set(short)) == len(cuts) else cuts
        labels, codes = [*band_labels(named), NOT_RECORDED], bands(covariate, values, cuts)
    else:
        labels = [covariate.labels.get(level, level) for level in covariate.levels]
        fine = codes = values.astype(np.intp)
    elsewhere = counts_by(
        trial, endpoint.family, fine, int(fine.max()) + 1, by_arm=not covariate.is_numeric
    ).hidden
    treated, control = compared_rows(trial, sides)
    cells = [
        np.bincount(codes, counts * side, len(labels))
        for side in (treated, control, ~(treated | control))
        for counts in endpoint.family.classes(trial.response).T
    ]
    hidden = hidden_rows(np.column_stack(cells))
    hidden[codes[elsewhere[fine]]] = True
    return _Split(name, labels, codes, hidden)


def _means_and_sds(
    posterior: Posterior, trial: Trial, pair: Pair, endpoint: Endpoint, splits: list[_Split]
) -> tuple[Floats, Floats]:
    """Of each patient's difference in the linear predictor, and in their risk, mean or rate.

    The means are those two by the splits' parts by draws, and the sds over everyone are those two by
    draws. One pass over the patients serves every covariate.
    """
    work = len(trial.rows) * (1 + endpoint.family.slots)
    wanted = int(np.clip(_WORK // work, _FEWEST_DRAWS, _MOST_DRAWS))
    every = max(posterior.diagnostics.draws // wanted, 1)
    starts = np.cumsum([0, *(len(split.labels) for split in splits)])
    parts = np.array([split.codes for split in splits]) + starts[:-1, None]
    mixes, departures = [posterior.model.mix(x) for x in pair], _departures(posterior, trial, pair)
    arms = [arm for mix in mixes for arm in mix]
    patients, departures = trial.patients, departures[:, ::every]
    sums = np.zeros((2, starts[-1], departures.shape[1]))
    squares = np.zeros((2, departures.shape[1]))
    passes = (posterior.predictors(trial.rows.in_arm(arm), every) for arm in arms)
    for found in zip(*passes, strict=True):
        chunk, under = found[0][0], {arm: each for arm, (_, each) in zip(arms, found, strict=True)}
        etas, levels = (
            [np.asarray(sum(w * value(under[arm]) for arm, w in mix.items())) for mix in mixes]
            for value in (lambda each: each.eta, endpoint.level)
        )
        effects = etas[0] - etas[1] - departures[trial.rows.group[chunk]]
        members = np.zeros((starts[-1], len(effects)))
        members[parts[:, chunk], np.arange(len(effects))] = patients[chunk]
        for n, values in enumerate((effects, endpoint.measures.difference_of(*levels))):
            sums[n] += members @ values
            squares[n] += patients[chunk] @ values**2
    sizes = np.bincount(parts.ravel(), np.tile(patients, len(splits)), starts[-1])
    means = sums / np.maximum(sizes, 1)[:, None]
    return means, np.sqrt(np.maximum(squares / sizes[0] - means[:, 0] ** 2, 0))


def _departures(posterior: Posterior, trial: Trial, pair: Pair) -> Floats:
    """Groups by draws, and then the average group: the part of an effect that τ describes."""
    groups = np.append(np.arange(len(trial.groups)), -1)
    found = np.zeros((len(groups), posterior.coefficients.shape[1]))
    if between := posterior.model.between_groups:
        rows = replace(Rows.of(len(groups), {}), group=groups)
        for side, sign in zip(pair, (1, -1), strict=True):
            for arm, weight in posterior.model.mix(side).items():
                values, places = posterior.model.entries(rows.in_arm(arm), [between[0]])
                own = posterior.coefficients[places]
                found += sign * weight * np.einsum("gc,gcd->gd", values * (places >= 0), own)
    return found
