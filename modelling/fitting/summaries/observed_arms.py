"""What each trial or centre shows by itself, with no strength borrowed from the others."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Codes, Floats, Mask
from ...disclosure import hidden_rows, rounded, stands_out
from ...effects.network import split_evidence
from ...families.endpoint import Endpoint
from ...model.group_terms import TAU, has_trials
from ...model.posterior import Posterior
from ...model.summaries import Measured, ObservedArm, SplitEvidence
from ...model.treatment_terms import randomised
from ...study.trial import Rows, Trial
from ..kernels.lookup import cells_of
from ..sampling.stand_in import row_derivatives

_FARTHEST = 25.0
_HALVINGS = 20
_STEP = 1e-3
_TAUS = 20
_CHUNK_ROWS = 8192


def observed_arms(
    posterior: Posterior, trial: Trial, endpoint: Endpoint
) -> tuple[ObservedArm, ...]:
    """Every arm of every group and, in a factorial trial, every margin.

    Covariates, other factors and the family's own parameters are held at their posterior means.
    """
    if len(trial.groups) < 2:
        return ()
    count, found, first = len(trial.arms), list[ObservedArm](), 0
    adjustment = _mean_part(posterior, trial.rows, "covariate", "interaction")
    by_arm = _mean_part(posterior, Rows.of(count, {}).in_arm(np.arange(count)), "treatment")
    factors = [np.array(each.level_of_arm) for each in randomised(trial) if each.name]
    for level_of_arm in (np.arange(count), *factors):
        mixes = [posterior.model.mix(first + level) for level in range(level_of_arm.max() + 1)]
        own = np.array([by_arm[list(mix)] @ list(mix.values()) for mix in mixes])
        offset = adjustment + (by_arm - own[level_of_arm])[trial.rows.arm]
        cells = trial.rows.group * len(mixes) + level_of_arm[trial.rows.arm]
        shape = len(trial.groups), len(mixes)
        eta, se = _own_estimates(posterior, trial, cells, shape, offset)
        patients = _by_cell(cells, trial.patients, shape)
        is_hidden = _hidden(trial, endpoint, cells, shape)
        for group, level in np.argwhere(patients).tolist():
            at = group, level
            is_counted = trial.study.outcome.counts_patients and not is_hidden[at]
            is_shown = np.isfinite(eta[at]) and not is_hidden[at]
            estimate = Measured(round(float(eta[at]), 4), rounded(se[at], 4)) if is_shown else None
            size = round(patients[at]) if is_counted else None
            found.append(ObservedArm(group, first + level, size, estimate))
        first += len(mixes)
    return tuple(found)


def network_splits(
    posterior: Posterior, trial: Trial, arms: tuple[ObservedArm, ...]
) -> tuple[SplitEvidence, ...]:
    """From the stored estimates alone, so that it gives no hidden one away."""
    if not has_trials(trial) or posterior.model.margins:
        return ()
    names, taus = posterior.names["sigma"], np.zeros(1)
    if TAU in names:
        levels = (np.arange(_TAUS) + 0.5) / _TAUS
        taus = np.quantile(posterior.pooled("sigma")[names.index(TAU)], levels)
    return split_evidence(arms, taus)


def _by_cell(cells: Codes, values: Floats, shape: tuple[int, int]) -> Floats:
    return np.asarray(np.bincount(cells, values, shape[0] * shape[1]), float).reshape(shape)


def _mean_part(posterior: Posterior, rows: Rows, *roles: str) -> Floats:
    """What the terms with these roles add to each row's linear predictor, at the posterior mean."""
    model, mean = posterior.model, np.append(posterior.coefficients.mean(axis=1), 0)
    terms = [n for n, term in enumerate(model.terms) if term.role in roles]
    if not terms:
        return np.zeros(len(rows))
    chunks = (rows.take(slice(n, n + _CHUNK_ROWS)) for n in range(0, len(rows), _CHUNK_ROWS))
    entries = (model.entries(chunk, terms) for chunk in chunks)
    return np.concatenate([np.vecdot(values, mean[positions]) for values, positions in entries])


def _own_estimates(
    posterior: Posterior, trial: Trial, cells: Codes, shape: tuple[int, int], offset: Floats
) -> tuple[Floats, Floats]:
    """Groups by arms: the linear predictor by maximum likelihood, and its standard error.

    Where an arm has no events, or nothing else, there is no maximum. Its group then takes Firth's
    penalty, which for counts adds half an event. NaN where that is so of the group's every arm.
    """
    model, (kind, carriers) = posterior.model, cells_of(posterior.model, trial.rows)
    profiles, own = model.auxiliary_design
    auxiliary = np.tensordot(carriers, profiles, 1) @ posterior.coefficients[own].mean(axis=1)

    def score_and_information(eta: Floats) -> tuple[Floats, Floats]:
        by_row = offset + eta.ravel()[cells]
        found = row_derivatives(model.family, trial.response, by_row, auxiliary, kind)
        information = np.maximum(_by_cell(cells, found.curvature.eta, shape), 1e-300)
        return _by_cell(cells, found.by_eta, shape), information

    low, high = np.full(shape, -_FARTHEST), np.full(shape, _FARTHEST)
    is_absent = _by_cell(cells, trial.patients, shape) == 0
    at_floor = score_and_information(low)[0] < _STEP
    at_ceiling = score_and_information(high)[0] > -_STEP
    is_penalised = ((at_floor | at_ceiling) & ~is_absent).any(axis=1, keepdims=True)
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        score, information = score_and_information(middle)
        if is_penalised.any():
            slope = np.log(score_and_information(middle + _STEP)[1] / information) / _STEP
            score += is_penalised * slope / 2
        low, high = np.where(score > 0, middle, low), np.where(score > 0, high, middle)
    is_silent = (at_floor.all(axis=1) | at_ceiling.all(axis=1))[:, None]
    return np.where(is_silent, np.nan, (low + high) / 2), information**-0.5


def _hidden(trial: Trial, endpoint: Endpoint, cells: Codes, shape: tuple[int, int]) -> Mask:
    """Groups by arms: where an estimate would describe a few patients, or give such a one away."""
    if trial.study.outcome.is_aggregate:
        return np.zeros(shape, bool)
    classes = endpoint.family.classes(trial.response).T
    counts = np.stack([_by_cell(cells, each, shape) for each in classes], axis=2)
    for cell, rows in [] if endpoint.is_event else _members(cells):
        if stands_out(trial.response.value[rows], trial.patients[rows]):
            counts[divmod(cell, shape[1])] = 1
    if randomised(trial)[0].name:
        # A margin less the combinations on show would leave a hidden one.
        return np.repeat(hidden_rows(counts.reshape(shape[0], -1))[:, None], shape[1], axis=1)
    return np.column_stack([hidden_rows(counts[:, arm]) for arm in range(shape[1])])


def _members(cells: Codes) -> Iterator[tuple[int, Codes]]:
    """Each cell that has any rows, with those rows."""
    order = np.argsort(cells)
    used, starts = np.unique(cells[order], return_index=True)
    return zip(used.tolist(), np.split(order, starts[1:]), strict=True)
