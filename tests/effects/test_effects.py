import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit

from effectlens.effects.densities import density
from effectlens.effects.dose.response import dose_response, lowest_dose_reaching
from effectlens.effects.estimates import summarise
from effectlens.effects.prior import prior_measures
from effectlens.families.binary import Binary
from effectlens.families.endpoint import Endpoint
from effectlens.study.spec import Outcome, Prior

DEATH = Endpoint.of(Binary(), Outcome(column="died", harmful=True))
PATIENT = {"age": 70, "pulse": 80, "sysbp": 120, "Killip": "II", "pmi": "no", "miloc": "Other"}


@given(st.integers(2, 300), st.floats(0.01, 0.99))
def test_summaries_match_numpy(count, interval):
    draws = np.random.default_rng(count).normal(size=count)
    ends = np.quantile(draws, [(1 - interval) / 2, (1 + interval) / 2])
    expected = [draws.mean(), np.median(draws), draws.std(ddof=1), *ends]
    np.testing.assert_allclose(summarise(draws, interval), expected, atol=1e-12)


def test_a_density_is_close_to_the_true_one():
    values, heights = density(stats.norm.ppf((np.arange(4000) + 0.5) / 4000, 3, 2))
    np.testing.assert_allclose(heights, stats.norm.pdf(values, 3, 2), atol=0.006)


def test_swapping_the_arms_mirrors_every_contrast(bundled):
    one, other = (
        bundled("gusto").predict(PATIENT, compare=pair).set_index("measure")
        for pair in (("tPA", "SK+tPA"), ("sk+tpa", "TPA"))
    )
    assert one.loc["ARR", "lower"] == pytest.approx(-other.loc["ARR", "upper"])
    assert one.loc["OR", "median"] == pytest.approx(1 / other.loc["OR", "median"])
    assert one.loc["risk_control", "mean"] == other.loc["risk_treated", "mean"]


def test_an_own_control_risk_takes_the_posterior_odds_ratio(bundled):
    trial, own = (
        bundled("gusto").predict(PATIENT, control_risk=x).set_index("measure") for x in (None, 0.2)
    )
    odds = 0.25 * trial.loc["OR", "median"]
    assert own.loc["risk_control", "mean"] == pytest.approx(0.2)
    assert own.loc["risk_treated", "median"] == pytest.approx(odds / (1 + odds))


def test_prior_predictions_match_their_closed_form():
    intercept, effect = Prior(centre=-2.5, scale=0.75), Prior(scale=0.5)
    draws = prior_measures(DEATH, intercept, effect, False, (1, 0))
    assert np.quantile(draws["risk_control"], 0.8413) == pytest.approx(expit(-1.75), rel=0.03)
    for symmetric, pair, sd in ((False, (1, 0), 0.5), (False, (1, 2), 0.707), (True, (1, 2), 0.5)):
        draws = prior_measures(DEATH, intercept, effect, symmetric, pair)
        log_odds_ratio = logit(draws["risk_treated"]) - logit(draws["risk_control"])
        assert log_odds_ratio.std() == pytest.approx(sd, rel=0.03)


def test_a_dose_beyond_a_drugs_data_is_marked(bundled):
    found = bundled("antipsychotics").curve([0, 2000])
    marked = set(found.loc[found["extrapolated"], ["drug", "subgroup"]].itertuples(index=False))
    olanzapine = {("olanzapine", subgroup) for subgroup in ("all", "black", "non-black")}
    # Black patients' doses of risperidone end near 1,300 mg, and the others' at 2,000 or more.
    assert marked == olanzapine | {("risperidone", "black")}
    at_zero = found[found["dose"] == 0]
    assert (at_zero["upper"] == (at_zero["measure"] == "OR")).all()


def test_a_new_trial_departs_by_the_between_trial_covariance(bundled):
    posterior, draws = (
        bundled("antipsychotics").posterior(),
        dose_response(bundled("antipsychotics")).draws,
    )
    columns = draws.curve("paliperidone").at(np.array([500.0]))[0]
    correlation = np.tile(np.eye(13), (4000, 1, 1))
    below = np.tril_indices(13, -1)
    correlation[:, *below] = correlation[:, *below[::-1]] = posterior.pooled("rho").T
    loadings = posterior.pooled("sigma").T[:, 5:9] * columns
    sd = np.sqrt(np.einsum("di,dij,dj->d", loadings, correlation[:, 5:9, 5:9], loadings))
    assert (
        stats.kstest(
            draws.new_trial_departure("paliperidone", np.array([500.0]))[0] / sd, "norm"
        ).pvalue
        > 0.01
    )


def test_targets_on_a_known_curve():
    doses = np.linspace(0, 10, 11)
    assert lowest_dose_reaching(doses, doses / 10, 0.85) == pytest.approx(8.5)
    assert lowest_dose_reaching(doses, doses / 20, 0.85) is None
