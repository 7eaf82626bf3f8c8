"""Factorial trials: each factor alone, their combinations, and their centres."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import effectlens
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.model.ladder import arms_model
from effectlens.views.pages import open_page
from effectlens.views.report.factors import factor_interactions
from tests.fitting.test_groups import assert_density_matches_plain_pymc, log_se, quick, result
from tests.support.outcomes import DESIGNS, with_dependency
from tests.support.simulated_trials import trials_study

PILL, DIET = -0.6, 0.9


def study(**changes):
    factors = {"pill": {"reference": "placebo"}, "diet": {"reference": "usual"}}
    content = {
        "outcome": {"column": "y", "harmful": True},
        "treatment": {"columns": ["pill", "diet"], "factors": factors},
        "covariates": {"age": {"kind": "linear"}},
        "groups": None,
    }
    return trials_study(**content | changes)


def patients(count, centres=6):
    """A quarter have the diet, so that the allocation matters to an average."""
    rng = np.random.default_rng(0)
    pill, diet = rng.random(count) < 0.5, np.arange(count) % 4 == 0
    age, centre = rng.normal(60, 10, count).round(), rng.integers(centres, size=count)
    baseline = 0.03 * (age - 60) + np.linspace(-0.5, 0.5, centres)[centre]
    return pd.DataFrame(
        {
            "pill": np.where(pill, "active", "placebo"),
            "diet": np.where(diet, "strict", "usual"),
            "age": age,
            "centre": [f"C{n}" for n in centre],
            "y": rng.binomial(1, expit(baseline + PILL * pill + DIET * diet)),
        }
    )


@pytest.fixture(scope="module")
def fit():
    return quick(study(groups={"column": "centre"}), patients(4000))


def test_both_factors_of_ist_match_their_known_values(shared):
    file, design = DESIGNS["factorial"]
    found = result(quick(design, with_dependency(pd.read_csv(shared(f"data/{file}")))))
    assert len(found) == 3
    for odds_ratio, se, (_, row) in zip(
        (0.948, 1.012, 0.991), (0.03, 0.037, 0.037), found.iterrows(), strict=True
    ):
        assert np.log(row["median"] / odds_ratio) == pytest.approx(0, abs=se / 2)
        assert log_se(row) == pytest.approx(se, rel=0.25)


def test_each_factor_is_recovered_among_centres(fit):
    found = result(fit)
    assert fit.study.has_centres and not fit.problems
    for arm, truth in (("active", PILL), ("strict", DIET)):
        assert found.loc[arm, "lower"] < np.exp(truth) < found.loc[arm, "upper"]
        assert log_se(found.loc[arm]) < 0.15


@pytest.mark.parametrize("trial", [None, "C2"])
def test_a_margins_risk_is_the_mean_of_its_combinations_as_allocated(fit, trial):
    def risks(*pair):
        found = fit.predict({"age": 70}, compare=pair, trial=trial).set_index("measure")["mean"]
        return found[["risk_treated", "risk_control", "ARR"]].to_numpy()

    usual, strict = (risks(f"active + {x}", f"placebo + {x}") for x in ("usual", "strict"))
    np.testing.assert_allclose(risks("active", "placebo"), 0.75 * usual + 0.25 * strict, atol=1e-5)
    assert strict[0] - usual[0] > 0.1


def test_a_listed_patient_is_scored_on_their_own_combination(fit):
    listed = pd.DataFrame({"age": [70, 55], "diet": ["strict", "usual"]})
    scores = fit.predict(listed, compare=("active", "placebo"))
    for row, (age, diet) in enumerate(listed.to_numpy(), 1):
        alone = fit.predict({"age": age}, compare=(f"active + {diet}", f"placebo + {diet}"))
        np.testing.assert_allclose(scores[scores["row"] == row]["mean"], alone["mean"])


def test_the_template_offers_the_other_factor(fit):
    assert fit.template()["column"].tolist() == ["age", "diet"]


def test_the_report_gives_one_factors_effect_at_each_level_of_the_other(fit):
    _, *rows = factor_interactions(fit)[0].table
    ratios = [float(row[1].split()[0]) for row in rows]
    for level, ratio in zip(fit.study.treatment.factors["diet"].levels, ratios, strict=True):
        arms = [f"{pill} + {level}" for pill in fit.study.treatment.factors["pill"].levels]
        own = fit.summary(compare=(arms[1], arms[0])).query(
            "estimand == 'model' and measure == 'OR'"
        )
        assert ratio == pytest.approx(own["median"].item(), abs=0.006)
    assert float(rows[1][2].split()[0]) == pytest.approx(ratios[1] / ratios[0], abs=0.05)


def test_levels_of_different_factors_cannot_be_compared(fit):
    with pytest.raises(EffectLensError, match="two levels of one factor"):
        fit.tables("trials", treated="active", control="usual")


def test_the_centres_page_answers_for_a_factor_or_for_combinations(fit):
    page = open_page(fit, "trials", {"treated": "strict", "control": "usual"})
    assert page.page.title == "Centres" and "network" not in page.panels
    _, _, _, *centres = page.panels["by_trial"].table
    observed = [float(row[2].split()[0]) for row in centres]
    assert sum(int(row[1]) for row in centres) == 4000
    assert np.log(observed).mean() == pytest.approx(DIET, abs=0.2)
    tables = fit.tables("trials", treated="active + usual", control="placebo + strict")
    assert len(tables["by_trial"]) == 8 and tables["league"].filter(like="lower").shape == (4, 4)
    assert tables["ranking"]["Arm"][0] == fit.study.arm_label("active + usual")


def test_a_saved_factorial_fit_gives_the_same_answers(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    pd.testing.assert_frame_equal(effectlens.load(tmp_path / "fit.nc").summary(), fit.summary())


@pytest.mark.parametrize("groups", [None, {"column": "centre"}])
def test_the_density_matches_plain_pymc(groups):
    trial = open_study(study(groups=groups), patients(160, centres=3))
    assert_density_matches_plain_pymc(arms_model(trial, interact=True), trial)
