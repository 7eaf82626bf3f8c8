"""What the trials say of each studied dose without a curve, and whether the model agrees."""

from dataclasses import replace

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from ..defaults import DOSE_INTERVAL
from ..effects.curves import CurveDraws
from ..effects.estimates import estimate
from ..model.bases import Drug
from ..model.disclosure import SMALLEST_COUNT
from ..model.summaries import StudiedDose, Subgroup, TrialArm
from ..study.trial import Codes, Floats, Trial
from .binning import quantile_bins, rounded
from .lookup import distinct

_MOST_DOSES = 30
_BANDS = 8
# So wide that it moves no estimate. It only keeps those that the data cannot give finite.
_RIDGE_SD = 100.0
_LARGEST_SE = 2.5
_NEWTON_STEPS = 40
_CHUNK_ROWS = 2048


def dose_levels(doses: Floats, patients: Floats) -> tuple[Codes, bool]:
    """Number fixed doses or else, with True, bands of patients' own doses."""
    codes = np.unique(doses.round(9), return_inverse=True)[1]
    sizes = np.bincount(codes, patients)
    if len(sizes) <= _MOST_DOSES and sizes.min() >= SMALLEST_COUNT:
        return codes, False
    return quantile_bins(doses, patients, _BANDS), True


def studied_doses(draws: CurveDraws, trial: Trial, seed: int) -> dict[str, tuple[StudiedDose, ...]]:
    """By curve. Each dose has a coefficient, beside the trials' intercepts and the covariates."""
    found = [each for curve in draws.curves.values() for each in _levels_of(curve, trial)]
    takers = [rows for _, _, rows in found]
    columns = sparse.hstack(
        [_indicators(takers, len(trial.rows)), _adjustment(draws, trial)]
    ).tocsr()
    fitted, covariance, weights = _maximum_likelihood(columns, trial)
    count, rng = len(found), np.random.default_rng(seed)
    errors = np.sqrt(np.diag(covariance))

    # To first order, the estimates from other data are this map of its log-odds, plus noise.
    model, moments = draws.posterior.model, np.zeros((columns.shape[1], draws.posterior.model.size))
    for start in range(0, len(trial.rows), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        design, used = model.design(trial.rows.take(chunk))
        moments[:, used] += columns[chunk].T @ (weights[chunk, None] * design)
    replicated = covariance[:count] @ moments @ _in_new_trials(draws, seed)
    replicated += errors[:count, None] * rng.standard_normal(replicated.shape)

    studied: dict[str, list[StudiedDose]] = {name: [] for name in draws.curves}
    for n, (curve, dose, _) in enumerate(found):
        if errors[n] < _LARGEST_SE:
            checked = {
                "log_odds_ratio": fitted[n],
                "se": errors[n],
                "replicated": estimate(replicated[n], DOSE_INTERVAL),
                "probability_higher": float(np.mean(replicated[n] > fitted[n])),
            }
            dose = StudiedDose(**dose.model_dump() | checked)
        studied[curve].append(dose)
    return {name: tuple(doses) for name, doses in studied.items()}


def _levels_of(curve: Drug, trial: Trial) -> list[tuple[str, StudiedDose, Codes]]:
    """Each of a curve's doses, with the rows that took it."""
    doses = curve.dose(trial.rows)
    takers = np.flatnonzero(doses)
    codes, is_band = dose_levels(doses[takers], trial.totals[takers])
    levels = []
    for rows in (takers[codes == code] for code in range(codes.max() + 1)):
        mean = float(np.average(doses[rows], weights=trial.totals[rows]))
        dose = StudiedDose(
            dose=rounded(mean, 2 if is_band else 9),
            is_band=is_band,
            patients=int(trial.totals[rows].sum()),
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


def _maximum_likelihood(columns: sparse.csr_array, trial: Trial) -> tuple[Floats, Floats, Floats]:
    """A logistic regression's coefficients, their covariance, and each row's weight in it."""
    fitted, ridge = np.zeros(columns.shape[1]), np.eye(columns.shape[1]) / _RIDGE_SD**2
    for _ in range(_NEWTON_STEPS):
        risks = expit(columns @ fitted)
        weights = trial.totals * risks * (1 - risks)
        root = linalg.cho_factor((columns.T @ (columns * weights[:, None])).toarray() + ridge)
        uphill = columns.T @ (trial.events - trial.totals * risks) - ridge @ fitted
        step = linalg.cho_solve(root, uphill)
        fitted += step / max(np.abs(step).max() / 3, 1)
        if uphill @ step < 1e-8:
            break
    return fitted, linalg.cho_solve(root, np.eye(len(fitted))), weights


def _in_new_trials(draws: CurveDraws, seed: int) -> Floats:
    """The coefficients with every trial's departures drawn afresh: their own would hide a misfit."""
    model, coefficients = draws.posterior.model, draws.posterior.coefficients.copy()
    if term := draws.varying:
        own, (trials, columns) = coefficients[model.spans[model.terms.index(term)]], term.cells
        for number in np.unique(trials):
            fresh = draws.departures(seed + 1 + int(number))
            own[trials == number] = fresh[columns[trials == number]]
    return coefficients


def trial_arms(draws: CurveDraws, trial: Trial) -> tuple[TrialArm, ...]:
    """Each arm of one drug against its trial's control arm or, with none, against the mean's dose 0."""
    if draws.tau is None:
        return ()
    rows, model = trial.rows, draws.posterior.model
    assert draws.varying
    number = model.terms.index(draws.varying)
    cells, examples = distinct(len(rows), [rows.group, rows.trial_arm, rows.arm])
    # A pooled intercept is the same in both arms, and cancels.
    own = rows.take(examples)
    has_control = np.isin(own.group, rows.group[~rows.doses.any(axis=1)])
    control = replace(own, trial_arm=np.where(has_control, 0, -1))
    departures = []
    for each in (own, control):
        values, positions = model.entries(each, [number])
        departures.append(np.einsum("rc,rcd->rd", values, draws.posterior.coefficients[positions]))
    arms = []
    for cell in np.lexsort((own.trial_arm, own.group)):
        members = trial.take(cells == cell)
        taken = {name: curve.dose(members.rows) for name, curve in draws.curves.items()}
        taken = {name: doses for name, doses in taken.items() if doses.any()}
        if len(taken) != 1 or members.totals.sum() < SMALLEST_COUNT:
            continue
        ((name, doses),) = taken.items()
        dose = rounded(np.average(doses, weights=members.totals), 2 if np.ptp(doses) else 9)
        mean = draws.plotted_log_odds_ratio(name, (dose,), Subgroup(label="all"))[0]
        arms.append(
            TrialArm(
                trial=trial.groups[own.group[cell]],
                curve=name,
                dose=dose,
                patients=int(members.totals.sum()),
                log_odds_ratio=estimate(
                    mean + departures[0][cell] - departures[1][cell], DOSE_INTERVAL
                ),
            )
        )
    return tuple(arms)
