from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from effectlens import EffectLensError
from effectlens.effects.dose.checks import dose_misfits
from effectlens.effects.dose.landmarks import landmarks_of
from effectlens.effects.dose.response import chances_of_extremes, dose_response, root_grid
from effectlens.views.pages import panels_of
from tests.effects.two_drugs import unlike_drugs

DOSES = root_grid(100, 81, 10)
SIZES = np.linspace(0.5, 1.5, 200)


def test_doses_below_the_lowest_studied_are_extrapolated():
    found = unlike_drugs().curve([0, 9.9, 10, 40, 41, 100]).query("measure == 'OR'")
    assert found.groupby("drug")["extrapolated"].agg(list).to_dict() == {
        "alpha": [False, True, False, False, True, True],
        "beta": [False, True, True, True, True, False],
    }


def test_each_subgroup_has_its_own_lowest_dose(bundled):
    fit = bundled("antipsychotics")
    everyone, _, black = fit.summaries.dose.exposures["olanzapine"].smallest_by_subgroup
    found = fit.curve((everyone + black) / 2, drug="olanzapine")
    assert set(found[found["extrapolated"]]["subgroup"]) == {"black"}


def test_risk_differences_near_dose_0_match_a_direct_calculation():
    response, doses = dose_response(unlike_drugs()), np.array([0.01, 0.03, 0.2, 5])
    baseline = response.draws.baseline({}).eta
    direct = expit(baseline + response.draws.contrast("alpha", doses, {})) - expit(baseline)
    found = response.difference("alpha", doses)
    np.testing.assert_allclose(found.mean(axis=1), direct.mean(axis=1), rtol=0.005)


def test_drugs_are_ranked_over_one_range_that_all_cover(bundled):
    fit = bundled("antipsychotics")
    response, olanzapine = dose_response(fit), fit.summaries.dose.exposures["olanzapine"]
    covered = olanzapine.smallest_by_subgroup[0], olanzapine.largest_by_subgroup[0]
    for asked, expected in [
        ((0, 3400), covered),
        ((2000, 3000), covered),
        ((300, 500), (300, 500)),
    ]:
        found = response.ranking(*asked)
        assert (found.low, found.high) == expected
        assert not fit.curve(found.doses).query("subgroup == 'all'")["extrapolated"].any()
        np.testing.assert_allclose([found.smallest.sum(axis=0), found.largest.sum(axis=0)], 1)


@pytest.mark.parametrize("common_scale", [False, True])
def test_drugs_that_share_no_doses_have_no_ranking_over_a_range(common_scale):
    with pytest.raises(EffectLensError, match="share no range"):
        dose_response(unlike_drugs(common_scale)).ranking(10, 300)


def test_drugs_that_tie_share_the_chance():
    smallest, largest = chances_of_extremes(np.array([[0.0, 1], [0, 2], [3, 0]]))
    assert list(smallest) == [0.25, 0.25, 0.5] and list(largest) == [0, 0.5, 0.5]


@pytest.mark.parametrize("sign", [1, -1])
def test_effective_doses_of_an_emax_curve_match_their_closed_form(sign):
    found = landmarks_of(DOSES, sign * np.outer(DOSES / (DOSES + 20), SIZES), 10)
    for name, share in (("ED50", 0.5 * 100 / 120), ("ED95", 0.95 * 100 / 120)):
        np.testing.assert_allclose(found.effective[name], 20 * share / (1 - share), rtol=1e-3)
    assert found.peak is None and found.falls is None


def test_a_peak_is_named_only_where_the_curve_probably_falls():
    hill, rise = np.outer(DOSES * (128 - DOSES), SIZES), np.outer(DOSES, SIZES)
    found = landmarks_of(DOSES, hill, 10)
    assert found.peak == pytest.approx(64) and found.falls == 1
    doubtful = landmarks_of(DOSES, np.hstack([hill, hill, hill, rise]), 10)
    assert doubtful.peak is None and doubtful.falls == 0.75


def test_an_effect_of_unclear_direction_has_no_effective_doses():
    assert landmarks_of(DOSES, np.outer(DOSES, SIZES - 0.6), 10).effective == {}


def test_landmarks_agree_with_the_curve(bundled, command):
    fit = bundled("ssri")
    found = fit.landmarks().set_index("measure")
    assert list(found.index) == ["ED50", "ED95", "tau"]
    doses = np.linspace(0, 82, 821)
    draws = dose_response(fit).draws.contrast("pooled", doses, {})
    half = doses[(draws >= draws[doses >= 5].max(axis=0) / 2).argmax(axis=0)]
    assert list(found.loc["ED50", ["lower", "median", "upper"]]) == pytest.approx(
        np.quantile(half, [0.025, 0.5, 0.975]), abs=0.15
    )
    notes = command("curve", "ssri", "--dose", 20)[2]
    assert f"50% of its largest effect at dose {np.median(half):.0f} (" in notes
    assert f"(τ) of {found.loc['tau', 'median']:.2f} (" in notes


def with_chance_of_higher(fit, chance):
    """The fit, as if replicates of its first studied dose were higher with this probability."""
    summary = fit.summaries.dose.model_copy(deep=True)
    first, *rest = summary.exposures["alpha"].studied
    studied = (first.model_copy(update={"probability_higher": chance}), *rest)
    summary.exposures["alpha"] = summary.exposures["alpha"].model_copy(update={"studied": studied})
    return replace(fit, summaries=fit.summaries.model_copy(update={"dose": summary}))


def test_a_misfit_allows_for_the_number_of_doses(command, tmp_path):
    # With four doses, each tail's limit is 0.05 / 4 / 2.
    assert dose_misfits(unlike_drugs()) == []
    assert dose_misfits(with_chance_of_higher(unlike_drugs(), 0.007)) == []
    for chance in (0.006, 0.994):
        fit = with_chance_of_higher(unlike_drugs(), chance)
        (warning,) = dose_misfits(fit)
        assert "alpha does not fit dose 10: the trials give an odds ratio of 1.71," in warning
    assert warning in fit.warnings and warning in panels_of(fit, "dose", {})["answer"].warnings
    fit.save(tmp_path / "fit.nc")
    assert warning in command("curve", tmp_path / "fit.nc", "--dose", 10)[2]
