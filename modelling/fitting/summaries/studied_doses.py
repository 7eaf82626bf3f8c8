"""What the trials say of each studied dose without a curve, and whether the model agrees."""

from collections.abc import Callable
from itertools import compress
from statistics import NormalDist

import numpy as np
from scipy import linalg, sparse

from ...arrays import Codes, Floats
from ...defaults import DOSE_INTERVAL
from ...disclosure import SMALLEST_COUNT, coarse_dose, quantile_bins
from ...effects.dose.curves import CurveDraws
from ...model.bases import Drug
from ...model.posterior import Posterior
from ...model.summaries import Estimate, StudiedDose
from ...study.trial import Trial
from ..kernels.lookup import distinct
from ..sampling.stand_in import row_derivatives

_MOST_DOSES = 30
_BANDS = 8
# So wide that it moves no estimate. It only keeps those that the data cannot give finite.
_RIDGE_SD = 100.0
_LARGEST_SE = 2.5
# A curve passes almost through a drug's only dose; the check must not magnify what is left.
_LEAST_RESIDUAL = 0.4
_NEWTON_STEPS = 40
_CHUNK_ROWS = 2048

type _Scores = Callable[[Floats], tuple[Floats, Floats]]
"""From each row's linear predictor: its residual, and its weight."""


def dose_levels(doses: Floats, patients: Floats) -> tuple[Codes, bool]:
    """Number fixed doses or else, with True, bands of patients' own doses."""
    codes = np.unique(doses.round(9), return_inverse=True)[1]
    sizes = np.bincount(codes, patients)
    if len(sizes) <= _MOST_DOSES and sizes.min() >= SMALLEST_COUNT:
        return codes, False
    return quantile_bins(doses, patients, _BANDS), True


def studied_doses(draws: CurveDraws, trial: Trial) -> dict[str, tuple[StudiedDose, ...]]:
    """By curve. Each dose has a coefficient, beside the trials' intercepts and the covariates."""
    found = [each for curve in draws.curves.values() for each in _levels_of(curve, trial)]
    takers = [rows for _, _, rows in found]
    columns = sparse.hstack(
        [_indicators(takers, len(trial.rows)), _adjustment(draws, trial)]
    ).tocsr()
    scores = _scores(draws.posterior, trial, takers)
    fitted, covariance = _maximum_likelihood(columns, scores)
    residuals, weights = scores(columns @ fitted)
    known = np.flatnonzero(np.diag(covariance)[: len(found)] < _LARGEST_SE**2)
    noise = np.diag(covariance)[known]

    # To first order, the estimates from other data are this map of its linear predictor, plus that noise.
    model, moments = draws.posterior.model, np.zeros((columns.shape[1], draws.posterior.model.size))
    for start in range(0, len(trial.rows), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        design, used = model.design(trial.rows.take(chunk))
        moments[:, used] += columns[chunk].T @ (weights[chunk, None] * design)
    means = draws.posterior.coefficients.copy()
    if draws.varying:
        means[model.spans[model.terms.index(draws.varying)]] = 0
    scatter = _between_arms(columns, trial, residuals, covariance, weights)[known]
    predictions = _expected(noise + scatter, covariance[known] @ moments @ means)

    doses = [dose for _, dose, _ in found]
    for n, variance, predicted in zip(known, noise, predictions, strict=True):
        lower, upper = (predicted.inv_cdf((1 + side * DOSE_INTERVAL) / 2) for side in (-1, 1))
        middle = predicted.mean
        checked = {
            "contrast": float(fitted[n]),
            "se": float(np.sqrt(variance)),
            "replicated": Estimate(mean=middle, median=middle, lower=lower, upper=upper),
            "probability_higher": 1 - predicted.cdf(fitted[n]),
        }
        doses[n] = doses[n].model_copy(update=checked)
    curves = [curve for curve, _, _ in found]
    return {name: tuple(compress(doses, (x == name for x in curves))) for name in draws.curves}


def _expected(variances: Floats, curves: Floats) -> list[NormalDist]:
    """Where each estimate should lie if the curve, whose draws are `curves`, is right.

    `variances` are about the true curve. A fitted one is drawn toward the estimates, so they lie
    nearer to it by its posterior variance. Plain replicates would add that instead, and hide a misfit.
    A curve that is less sure than the estimate is allowed its excess.
    """
    left = np.maximum(abs(variances - curves.var(axis=1)), _LEAST_RESIDUAL * variances)
    return list(map(NormalDist, curves.mean(axis=1), np.sqrt(left), strict=True))


def _levels_of(curve: Drug, trial: Trial) -> list[tuple[str, StudiedDose, Codes]]:
    """Each of a curve's doses, with the rows that took it."""
    doses = curve.dose(trial.rows)
    takers = np.flatnonzero(doses)
    codes, is_band = dose_levels(doses[takers], trial.patients[takers])
    levels = []
    for rows in (takers[codes == code] for code in range(codes.max() + 1)):
        mean = float(
            np.average(np.minimum(doses[rows], curve.largest), weights=trial.patients[rows])
        )
        dose = StudiedDose(
            dose=coarse_dose(mean, doses[rows], trial.patients[rows]),
            is_band=is_band,
            patients=int(trial.patients[rows].sum()),
            trials=len(np.unique(trial.rows.group[rows])),
        )
        levels.append((curve.name, dose, rows))
    return levels


def _indicators(members: list[Codes], count: int) -> sparse.csr_array:
    columns = np.repeat(np.arange(len(members)), [len(rows) for rows in members])
    places = np.concatenate(members), columns
    return sparse.csr_array((np.ones(len(columns)), places), (count, len(members)))


def _adjustment(draws: CurveDraws, trial: Trial) -> sparse.csr_array:
    """An intercept for each trial, and the covariates' unpenalised columns."""
    groups = [np.flatnonzero(trial.rows.group == n) for n in range(len(trial.groups))]
    covariates = [
        sparse.csr_array(term.basis.columns(trial.rows))
        for term in draws.posterior.model.terms
        if term.role == "covariate" and term.prior.kind != "scaled"
    ]
    return sparse.csr_array(sparse.hstack([_indicators(groups, len(trial.rows)), *covariates]))


def _scores(posterior: Posterior, trial: Trial, takers: list[Codes]) -> _Scores:
    """With the family's own parameters held at their posterior mean, for each studied dose."""
    model, count = posterior.model, len(trial.rows)
    marks = np.zeros((len(takers), count), bool)
    for mark, rows in zip(marks, takers, strict=True):
        mark[rows] = True
    cell, examples = distinct(count, list(marks))
    carriers = model.carriers(trial.rows)
    means = np.array([carriers[cell == n].mean(axis=0) for n in range(len(examples))])
    design, used = model.auxiliary_design
    auxiliary = means @ (design @ posterior.coefficients[used].mean(axis=1))

    def scores(eta: Floats) -> tuple[Floats, Floats]:
        found = row_derivatives(model.family, trial.response, eta, auxiliary, cell)
        return found.by_eta, found.curvature.eta

    return scores


def _maximum_likelihood(columns: sparse.csr_array, scores: _Scores) -> tuple[Floats, Floats]:
    """A regression's coefficients, and their covariance."""
    fitted, ridge = np.zeros(columns.shape[1]), np.eye(columns.shape[1]) / _RIDGE_SD**2
    for _ in range(_NEWTON_STEPS):
        residuals, weights = scores(columns @ fitted)
        root = linalg.cho_factor((columns.T @ (columns * weights[:, None])).toarray() + ridge)
        uphill = columns.T @ residuals - ridge @ fitted
        step = linalg.cho_solve(root, uphill)
        fitted += step / max(np.abs(step).max() / 3, 1)
        if uphill @ step < 1e-8:
            break
    return fitted, linalg.cho_solve(root, np.eye(len(fitted)))


def _between_arms(
    columns: sparse.csr_array, trial: Trial, by_row: Floats, covariance: Floats, weights: Floats
) -> Floats:
    """What the arms' scatter adds to the estimates' variances, by DerSimonian and Laird's moments.

    The model's own spread between trials is not used, since it grows to cover a wrong curve.
    """
    cells, _ = distinct(len(trial.rows), [trial.rows.group, trial.rows.trial_arm])
    sums = sparse.csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))))
    residuals, sizes = sums @ by_row, sums @ weights
    moments = (sums @ (columns * weights[:, None])).toarray()
    loadings = covariance @ moments.T
    left_over = np.diag(sizes) - moments @ loadings
    degrees = np.sum(np.diag(left_over) / sizes)
    excess = max(np.sum(residuals**2 / sizes) - degrees, 0) if degrees > 0.5 else 0.0
    return np.asarray(
        (loadings**2).sum(axis=1) * (excess and excess / np.sum(left_over**2 / sizes))
    )
