import pandas as pd
import pytest

import effectlens
from effectlens.study.study_file import study_to_toml
from effectlens.views.pages import panels_of
from tests.support.simulated import arms_data, arms_study, dose_data, dose_study
from tests.support.studies import INDO

TIGHT = {"family": "normal", "scale": 0.01}
TIGHT_SCALE = {"family": "exponential", "scale": 0.002}


def named(fit):
    return {conflict.prior for conflict in fit.summaries.prior_conflicts}


@pytest.mark.parametrize(
    ("priors", "more"),
    [
        ({}, {}),
        ({"treatment": TIGHT}, {}),
        ({"covariate": TIGHT}, {}),
        ({"interaction": TIGHT}, {}),
        ({"modifier": TIGHT}, {"models": {"modifiers": ["marker"]}}),
        ({"interaction_spread": TIGHT_SCALE}, {}),
        ({"smooth_scale": TIGHT_SCALE}, {}),
    ],
)
def test_just_the_prior_that_overrules_a_trial_is_named(priors, more):
    fit = effectlens.fit(
        arms_study(priors=priors, **more),
        arms_data(3000, interaction=0 if "treatment" in priors else 0.6),
        quick=True,
    )
    assert named(fit) == set(priors)


def test_a_by_arm_smooth_held_flat_is_named():
    data = arms_data(6000)
    data.loc[
        (data["arm"] == "drug") & ((data["age"] - 60).abs() > 12) & (data.index % 4 > 0), "died"
    ] = 0
    priors = {"interaction_scale": TIGHT_SCALE}
    assert named(effectlens.fit(arms_study(priors=priors), data, quick=True)) == set(priors)


@pytest.mark.parametrize(
    "priors",
    [
        {},
        {"dose": TIGHT},
        {"curve_scale": TIGHT_SCALE},
        {"group_scale": TIGHT_SCALE},
        {"intercept": {"centre": 1, "scale": 0.05}},
    ],
)
def test_the_prior_that_overrules_a_meta_analysis_is_named(priors):
    data = dose_data(30, curve=lambda dose: 3 * dose / (dose + 2))
    found = named(effectlens.fit(dose_study(priors=priors), data))
    assert found >= set(priors) and bool(found) == bool(priors)


def test_a_tight_prior_that_agrees_with_the_data_is_not_named():
    priors = {
        "coding": "reference",
        "treatment": {"centre": -0.5, "scale": 0.02},
        "interaction": TIGHT,
    }
    assert not named(effectlens.fit(arms_study(priors=priors), arms_data(3000), quick=True))


def test_the_command_and_the_pages_say_which(command, tmp_path):
    arms_data(1500).to_csv(tmp_path / "trial.csv")
    study = arms_study(data="trial.csv", priors={"treatment": {"scale": 0.03}})
    (tmp_path / "study.toml").write_text(study_to_toml(study))
    said = "The prior “treatment” is holding the odds ratio of drug against placebo"
    status, _, message = command(
        "fit", tmp_path / "study.toml", "--quick", "--out", tmp_path / "x.nc"
    )
    assert status == 0 and said in message and "every check passed" not in message
    assert said in command("check", tmp_path / "x.nc")[2]
    fit = effectlens.load(tmp_path / "x.nc")
    for page, panel in (
        ("patient", "answer"),
        ("population", "average"),
        ("evidence", "prior_check"),
    ):
        assert said in " ".join(
            panels_of(fit, page, {"model": "constant"} if page != "evidence" else {})[
                panel
            ].warnings
        )


def test_default_priors_suit_a_small_real_trial(shared):
    assert not effectlens.fit(INDO, shared("data/indo_rct.csv"), quick=True).warnings


def test_methods_names_the_priors_that_the_model_has():
    def methods(study, data):
        return panels_of(effectlens.fit(study, data, quick=True), "evidence", {})["methods"].text[0]

    dose = methods(dose_study(priors={"intercept": {"family": "flat"}}), dose_data(4))
    assert "Normal(0, 10) for each trial's intercept" in dose and "flat" not in dose
    assert "half-t(3; 0.4) for the scale of each curve" in dose and "half-t(4; 0.3)" in dose
    arms = methods(arms_study(models={"default": "interaction"}), arms_data(200))
    assert "half-t(2; 0.3) for the standard deviation of each covariate's" in arms


@pytest.mark.parametrize("least", [2, 4, 5])
def test_default_priors_suit_streptomycin(shared, least):
    data = pd.read_csv(shared("data/strep_tb.csv")).assign(died=lambda d: d["rad_num"] < least)
    covariates = {"gender": {}, "baseline_condition": {}}
    study = arms_study(treatment={"column": "arm"}, covariates=covariates)
    assert not effectlens.fit(study, data, quick=True).warnings


def test_interactions_do_not_undo_a_sceptical_prior_on_the_treatment():
    data = arms_data(3000).assign(side=lambda d: d["marker"] > 0)
    study = arms_study(covariates={"side": {}}, priors={"treatment": TIGHT})
    average = effectlens.fit(study, data, quick=True).summaries.populations["interaction"].average
    assert average.measures["OR"].median == pytest.approx(1, abs=0.04)
