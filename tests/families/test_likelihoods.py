"""Each family's likelihood against closed forms, plain PyMC and numerical derivatives."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

from effectlens.families.base import Predictor
from effectlens.families.binary import Binary
from effectlens.families.continuous import Continuous
from effectlens.families.count import Count
from effectlens.families.ordinal import Ordinal
from effectlens.families.time_to_event import TimeToEvent
from effectlens.fitting.kernels.families.registry import KERNELS
from effectlens.fitting.kernels.likelihood import of_rows
from effectlens.study.response import Response

ONES = np.ones(8)
SIZES = np.array([1.0, 1, 3, 40, 1, 250, 2, 1])
WEIGHTS = np.array([1.0, 3, 1, 1, 2, 1, 7, 1])
TIMES = np.array([0, 0, 2, 2, 2, 3.5, 5, 11])
VALUES = np.array([-3.0, 8, 12.5, 10, 10, 31, 9, 4])

TIME = TimeToEvent(cuts=(2, 5, 7), horizon=9, rate=0.2)
ORDINAL = Ordinal(weights=(0.1, 0.4, 0.3, 0.2))
COUNT = Count(rate=1.5)


def column(*values):
    return np.array(values, float)


def survival_density(eta, auxiliary, value, total, time):
    """An exponential wait in each interval that was entered."""
    starts, ends, density = (0, *TIME.cuts), (*TIME.cuts, np.inf), 0.0
    for start, end, log_hazard in zip(starts, ends, auxiliary, strict=True):
        wait = stats.expon(start, np.exp(-eta - log_hazard) / TIME.rate)
        if time <= end:
            return density + (wait.logpdf(time) if value == 1 else wait.logsf(time))
        density += wait.logsf(end)


def level_density(eta, auxiliary, value, total):
    cuts = np.append(0, np.cumsum(np.exp(auxiliary)))
    below = stats.logistic.cdf([-np.inf, *(cuts - cuts @ ORDINAL.weights), np.inf], eta)
    return np.log(np.diff(below)[int(value)])


def count_density(eta, auxiliary, value, total, time=None):
    mean, size = COUNT.rate * (time or total) * np.exp(eta), total * np.exp(-auxiliary[0])
    return stats.nbinom.logpmf(value, size, size / (size + mean))


CASES = {
    "binomial": (
        Binary(),
        Response.of(column(0, 1, 3, 12, 0, 100, 0, 1), SIZES),
        lambda eta, _, value, total: stats.binom.logpmf(value, total, expit(eta)),
    ),
    "time 0, ties on a cut, censoring and a competing event": (
        TIME,
        Response.of(column(1, 0, 1, 1, 0, 2, 1, 1), time=TIMES),
        survival_density,
    ),
    "measurements": (
        Continuous(centre=10, scale=4),
        Response.of(VALUES),
        lambda eta, own, value, _: stats.norm.logpdf(value, 10 + 4 * eta, 4 * np.exp(own[0])),
    ),
    "arms' means": (
        Continuous(centre=10, scale=4, of_means=True),
        Response.of(VALUES, SIZES, se=5 / np.sqrt(SIZES)),
        lambda eta, _, value, total, se: stats.norm.logpdf(value, 10 + 4 * eta, se),
    ),
    "an empty level": (ORDINAL, Response.of(column(0, 4, 1, 1, 3, 4, 0, 3)), level_density),
    "empty end levels": (ORDINAL, Response.of(column(1, 2, 1, 1, 3, 2, 2, 3)), level_density),
    "large counts": (
        COUNT,
        Response.of(
            column(0, 1, 19, 20, 21, 5000, 137, 2), time=column(1, 2, 9, 9, 30, 2500, 60, 0.1)
        ),
        count_density,
    ),
    "arms' counts": (COUNT, Response.of(column(0, 1, 4, 70, 2, 300, 0, 3), SIZES), count_density),
}
EACH_CASE = pytest.mark.parametrize(("family", "response", "exact"), CASES.values(), ids=CASES)


def point_of(family):
    """Linear predictors, two cells' auxiliary parameters and each row's cell. Counts have one cell."""
    rng, cells = np.random.default_rng(0), 2 if any(x.by_treatment for x in family.profiles) else 1
    return rng.normal(size=8), rng.normal(0, 0.7, (cells, family.slots)), np.arange(8) % cells


def closed_form(exact, response, eta, auxiliary, cell):
    return np.array(
        [exact(*row) for row in zip(eta, auxiliary[cell], *response.columns, strict=True)]
    )


def slopes(function, point, step=1e-5):
    moves = step * np.eye(len(point))
    return np.array([function(point + x) - function(point - x) for x in moves]) / (2 * step)


def compiled(family, response, eta, auxiliary, cell):
    outcomes, order = KERNELS[family.kind].lay_out(family, response, cell)
    by_eta, by_auxiliary = np.zeros(len(eta)), np.zeros(auxiliary.shape)
    value = of_rows(outcomes, eta[order], auxiliary, by_eta, by_auxiliary)
    return value, np.append(by_eta[np.argsort(order)], by_auxiliary)


@EACH_CASE
def test_log_densities_equal_their_closed_forms(family, response, exact):
    eta, auxiliary, cell = point_of(family)
    by_row = family.log_density(Predictor(eta[:, None], auxiliary[cell].T[:, :, None]), response)
    np.testing.assert_allclose(by_row[:, 0], closed_form(exact, response, eta, auxiliary, cell))
    shared = family.log_density(Predictor(eta[:, None], auxiliary[0][:, None, None]), response)
    np.testing.assert_allclose(shared[:, 0], closed_form(exact, response, eta, auxiliary, 0 * cell))


@EACH_CASE
def test_kernels_follow_the_closed_forms_with_weights(family, response, exact):
    eta, auxiliary, cell = point_of(family)

    def expected(point):
        return WEIGHTS @ closed_form(
            exact, response, point[:8], point[8:].reshape(auxiliary.shape), cell
        )

    weighted = response.weighted(WEIGHTS)
    value, gradient = compiled(family, weighted, eta, auxiliary, cell)
    point, other = (
        np.append(eta, auxiliary),
        compiled(family, weighted, -eta, auxiliary / 2, cell)[0],
    )
    assert other - value == pytest.approx(
        expected(np.append(-eta, auxiliary / 2)) - expected(point)
    )
    np.testing.assert_allclose(gradient, slopes(expected, point), rtol=1e-6, atol=1e-4)


@pytest.mark.parametrize("log_dispersion", [-16, -40])
def test_the_count_kernel_becomes_the_poissons(log_dispersion):
    response, (eta, _, cell) = CASES["large counts"][1], point_of(COUNT)
    eta = eta / 10
    gradient = compiled(COUNT, response, eta, np.array([[float(log_dispersion)]]), cell)[1]
    residuals = response.value - COUNT.rate * response.time * np.exp(eta)
    np.testing.assert_allclose(gradient[:8], residuals, rtol=1e-3)
    # The score for the dispersion at 0 (Dean and Lawless).
    score = np.exp(log_dispersion) * np.sum(residuals**2 - response.value) / 2
    assert gradient[8] == pytest.approx(score, rel=1e-2, abs=1e-9)


def one_row_information(family, response, eta, auxiliary):
    """Minus the Hessian in the linear predictor and the auxiliary parameters, and the row's density."""

    def density(point):
        return family.log_density(Predictor(point[:1, None], point[1:, None, None]), response)[0, 0]

    point = np.append(eta, auxiliary)
    return -slopes(lambda x: slopes(density, x, 1e-3), point, 1e-3), np.exp(density(point))


@pytest.mark.parametrize(
    ("case", "row", "outcomes"),
    [
        ("binomial", 3, None),
        ("time 0, ties on a cut, censoring and a competing event", 7, None),
        ("arms' means", 3, None),
        ("measurements", 0, np.arange(-40.0, 60)),
        ("an empty level", 0, np.arange(5.0)),
        ("large counts", 1, np.arange(120.0)),
    ],
)
def test_curvature_is_the_second_derivative_or_its_expectation(case, row, outcomes):
    family, response, _ = CASES[case]
    response, auxiliary = response.take([row]), point_of(family)[1][0]
    if outcomes is None:
        expected = one_row_information(family, response, 0.3, auxiliary)[0]
    else:
        each = (replace(response, value=column(value)) for value in outcomes)
        expected = sum(np.multiply(*one_row_information(family, x, 0.3, auxiliary)) for x in each)
    found = family.curvature(column(0.3), auxiliary, response.weighted(column(3)))
    np.testing.assert_allclose(np.append(found.eta, found.cross), 3 * expected[0], atol=1e-4)
    # A dispersion's information has no closed form, and only guides the sampler's coordinates.
    slack = 0.5 if family is COUNT else 0
    np.testing.assert_allclose(found.auxiliary, 3 * expected[1:, 1:], rtol=slack, atol=1e-4)


@pytest.mark.parametrize("competes", [False, True])
@pytest.mark.parametrize("at", [0.5, 2, 6.2, 9])
def test_risk_and_mean_time_match_numerical_integration(competes, at):
    own, other = np.random.default_rng(1).normal(0, 0.7, (2, 4))
    rival = Predictor(np.array([[-0.4]]), other[:, None, None]) if competes else None
    found = TIME.expected(Predictor(np.array([[0.3]]), own[:, None, None], rival), at)

    def change(time, state):
        slot, free = np.searchsorted(TIME.cuts, time), 1 - state[0] - state[1]
        hazard = TIME.rate * np.exp(0.3 + own[slot])
        return hazard * free, competes * TIME.rate * np.exp(other[slot] - 0.4) * free, free, hazard

    risk, competing, mean_time, hazard = integrate.solve_ivp(
        change, (0, at), np.zeros(4), rtol=1e-10, atol=1e-12
    ).y[:, -1]
    ours = found.level, found.odds, found.course.competing, found.course.mean_time, found.hazard
    expected = risk, risk / (1 - risk), competing, mean_time, hazard
    np.testing.assert_allclose(np.ravel(ours), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("family", "competes", "at", "level"),
    [
        (Binary(), False, 0, 0.2),
        (TIME, False, 6, 0.2),
        (TIME, True, 6, 0.001),
        (TIME, True, 6, 0.2),
        (TIME, True, 9, 0.97),
        (CASES["measurements"][0], False, 0, -7),
        (ORDINAL, False, 3, 0.2),
        (COUNT, False, 2.5, 12),
    ],
)
def test_a_shift_gives_the_level_asked_for(family, competes, at, level):
    rng = np.random.default_rng(2)
    own, rival = (
        Predictor(rng.normal(size=(3, 50)), rng.normal(0, 0.7, (family.slots, 1, 50))) for _ in "ab"
    )
    predictor = own._replace(rival=rival if competes else None)
    moved = predictor.shifted(family.shift_to(predictor, level, at))
    np.testing.assert_allclose(family.expected(moved, at).level, level, rtol=1e-5)
