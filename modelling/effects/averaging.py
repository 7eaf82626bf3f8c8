"""Averaging expected outcomes over many patients, without working each one out.

Within a draw, a patient's outcome depends on them only through their linear predictor. So patients
with about the same one are taken together: a few points with their mean and variance stand in for
them (Gauss-Hermite quadrature), which is right to about one part in ten thousand.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..families.base import Predictor
from ..model.posterior import Posterior
from ..study.trial import Rows

_EXACT_UP_TO = 2500
"""Rows times the family's slots."""
_BAND, _RIVAL_BAND = 0.15, 0.6
_DESIGN_ROWS, _WIDE_DESIGN_ROWS = 4096, 512
_WIDE = 250
_REACH = np.sqrt(3)


def stand_ins(
    posterior: Posterior,
    rows: Rows,
    patients: Floats,
    band_width: float = _BAND,
    exact_up_to: int = _EXACT_UP_TO,
) -> Iterator[tuple[Floats, Predictor]]:
    """Weights that add up to `patients`, and the predictors that they go with, a few at a time."""
    if len(rows) * (posterior.model.family.slots + 1) <= exact_up_to:
        yield from ((patients[chunk], each) for chunk, each in posterior.predictors(rows))
        return
    causes = [posterior, *([posterior.rival] if posterior.rival else [])]
    keys = [
        np.floor(cause.mean_eta(rows) / width)
        for cause, width in zip(causes, (band_width, max(band_width, _RIVAL_BAND)), strict=False)
    ]
    keys += list(posterior.model.carriers(rows).T)
    order = np.lexsort(keys)
    ends = np.flatnonzero(np.diff(np.array(keys)[:, order]).any(axis=0)) + 1
    step = _DESIGN_ROWS if posterior.model.size <= _WIDE else _WIDE_DESIGN_ROWS
    for start in range(0, len(rows), step):
        some = order[start : start + step]
        designs = [cause.model.design(rows.take(some)) for cause in causes]
        carriers = posterior.model.carriers(rows.take(some))
        coefficients = [
            cause.coefficients[used] for cause, (_, used) in zip(causes, designs, strict=True)
        ]
        inner = ends[(ends > start) & (ends < start + len(some))] - start
        for band in np.split(np.arange(len(some)), inner):
            weights, etas = _points(
                [x[band] for x, _ in designs], coefficients, patients[some[band]]
            )
            main, *rival = (
                Predictor(eta, cause.auxiliary(carriers[band[:1]]))
                for eta, cause in zip(etas, causes, strict=True)
            )
            yield weights, main._replace(rival=rival[0] if rival else None)


def _times(design: Floats, coefficients: Floats) -> Floats:
    """With many centres, nearly all of a design is 0."""
    if design.shape[1] <= _WIDE:
        return design @ coefficients
    from scipy import sparse  # Slow to import, and few pages need it.

    return np.asarray(sparse.csr_array(design) @ coefficients)


def _mean_and_spread(
    designs: list[Floats], coefficients: list[Floats], shares: Floats
) -> list[Floats]:
    """For each cause: the mean predictor, above rows whose sums of products are the covariances."""

    def centred(values: Floats) -> Floats:
        centre = shares @ values
        return np.vstack([centre, (values - centre) * np.sqrt(shares)[:, None]])

    width = sum(design.shape[1] for design in designs)
    if len(shares) <= 2 * width or width > _WIDE:
        return [centred(_times(x, beta)) for x, beta in zip(designs, coefficients, strict=True)]
    joined = centred(np.hstack(designs))
    fewer = np.vstack([joined[0], np.linalg.qr(joined[1:], mode="r")])  # The same sums of products.
    parts = np.split(fewer, [designs[0].shape[1]][: len(designs) - 1], axis=1)
    return [part @ beta for part, beta in zip(parts, coefficients, strict=True)]


def _points(
    designs: list[Floats], coefficients: list[Floats], patients: Floats
) -> tuple[Floats, list[Floats]]:
    """Three points, or five with a competing event: their weights, and each cause's predictor there."""
    if len(patients) <= 1 + 2 * len(designs):
        return patients, list(map(_times, designs, coefficients, strict=True))
    first, *others = _mean_and_spread(designs, coefficients, patients / patients.sum())
    sd = np.sqrt(np.einsum("rd,rd->d", first[1:], first[1:]))
    if not others:
        return patients.sum() * np.array([4, 1, 1]) / 6, [
            first[0] + _REACH * np.outer([0, 1, -1], sd)
        ]
    (second,) = others
    along = np.einsum("rd,rd->d", first[1:], second[1:]) / np.maximum(sd, 1e-12)
    across = np.sqrt(np.maximum(np.einsum("rd,rd->d", second[1:], second[1:]) - along**2, 0))
    one, other = _REACH * np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])[:, :, None]
    etas = [first[0] + one * sd, second[0] + one * along + other * across]
    return patients.sum() * np.array([2, 1, 1, 1, 1]) / 6, etas


def summed_moments(posterior: Posterior, rows: Rows, patients: Floats) -> Floats:
    """The family's moments, added up over these patients: moments by 1 by draws."""
    moments = posterior.model.family.moments
    total = sum(weights @ moments(each) for weights, each in stand_ins(posterior, rows, patients))
    return np.asarray(total)[:, None]


def average_patient(posterior: Posterior, rows: Rows, patients: Floats) -> Predictor:
    """One predictor whose expected outcomes are the average of these patients'."""
    moments = summed_moments(posterior, rows, patients) / patients.sum()
    return posterior.model.family.from_moments(moments)
