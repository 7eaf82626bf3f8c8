"""What is read straight from the outcomes: cumulative incidence and the C index."""

import numpy as np
import pytest
from scipy import stats

from effectlens.examples.catalogue import open_study
from effectlens.families.endpoint import Endpoint
from effectlens.families.incidence import cumulative_incidence
from effectlens.families.registry import family_of
from effectlens.fitting.summaries.performance import concordance
from effectlens.study.response import CENSORED, COMPETING, EVENT, Response
from tests.support.simulated import OUTCOMES, arms_study, outcome_of, outcomes_data


def test_cumulative_incidence_matches_a_case_worked_by_hand():
    ended = np.array([EVENT, COMPETING, CENSORED, EVENT, EVENT, CENSORED])
    response = Response.of(ended, time=np.array([0.0, 2, 2, 2, 5, 6]))
    response = response.weighted(np.array([1.0, 2, 1, 1, 2, 3]))
    # 1 of 10 at time 0. At 2, 1 of 9, and 2 compete, which leaves 0.6 free. At 5, 2 of 5.
    risks, _ = cumulative_incidence(response, np.array([0, 1.9, 2, 5, 6, 6.1]))
    np.testing.assert_allclose(risks, [0.1, 0.1, 0.2, 0.44, 0.44, np.nan])


def test_with_no_competing_event_it_is_kaplan_and_meiers_with_greenwoods_variance():
    data, times = outcomes_data(200), np.array([100.0, 700, 1400])
    died, days = (data["ended"] == "death").to_numpy(), data["days"].to_numpy()
    risks, variances = cumulative_incidence(Response.of(1.0 * died, time=days), times)
    expected = stats.ecdf(stats.CensoredData.right_censored(days, ~died)).cdf
    np.testing.assert_allclose(risks, expected.evaluate(times))
    upper = expected.confidence_interval(stats.norm.cdf(1) - stats.norm.cdf(-1)).high
    np.testing.assert_allclose(np.sqrt(variances), upper.evaluate(times) - risks)


def test_with_no_censoring_its_variance_is_a_proportions():
    rng = np.random.default_rng(0)
    ended, days = rng.choice([EVENT, COMPETING], 300), 1.0 * rng.integers(0, 20, 300)
    (risk,), (variance,) = cumulative_incidence(Response.of(ended, time=days), np.array([12.0]))
    assert risk == pytest.approx(np.mean((ended == EVENT) & (days <= 12)))
    assert variance == pytest.approx(risk * (1 - risk) / 300)


@pytest.mark.parametrize("name", OUTCOMES)
def test_the_c_index_matches_counting_every_pair(name):
    data = outcomes_data(150).assign(days=lambda x: np.ceil(x["days"] / 50) * 50)
    trial, rng = open_study(arms_study(outcome=outcome_of(name)), data), np.random.default_rng(0)
    response = trial.response.weighted(1.0 * rng.integers(1, 4, 150))
    levels, value, time = trial.rows.covariates["marker"].round(1), response.value, response.time
    if trial.study.outcome.kind == "time":
        outlasts = (time[:, None] < time) | ((time[:, None] == time) & (value == CENSORED))
        is_higher = (value[:, None] == EVENT) & (outlasts | (value == COMPETING))
    else:
        amount = value if time is None else value / time
        is_higher = amount[:, None] > amount
    agrees = (1 + np.sign(levels[:, None] - levels)) / 2
    expected = np.average(agrees, weights=is_higher * np.outer(response.weight, response.weight))
    endpoint = Endpoint.of(family_of(trial), trial.study.outcome)
    assert concordance(levels, endpoint, response, np.arange(150)) == pytest.approx(expected)
