import numpy as np
import pandas as pd
import pytest

import effectlens
from effectlens.views.page import OpenPage
from effectlens.views.pages import pages_of, panels_of
from tests.support.simulated import STAGES, arms_data, arms_study

PATIENT = {"age": 65, "marker": 0.5, "stage": "late"}


def scores(fit, patient=PATIENT, **options):
    return fit.predict(patient, **options).set_index("measure")


def test_row_order_changes_nothing_and_level_order_only_noise(small_fit):
    shuffled = arms_data(500).sample(frac=1, random_state=1)
    again = effectlens.fit(arms_study(), shuffled, quick=True, jobs=1)
    pd.testing.assert_frame_equal(scores(again), scores(small_fit), check_exact=True)
    covariates = dict(arms_study().covariates, stage={"kind": "category", "levels": STAGES[::-1]})
    treatment = {"column": "arm", "reference": "drug", "compare": ["drug", "placebo"]}
    other = effectlens.fit(
        arms_study(covariates=covariates, treatment=treatment), shuffled, quick=True
    )
    for model in ("constant", "interaction"):
        ours, theirs = scores(small_fit, model=model), scores(other, model=model)
        assert (np.abs(ours["median"] - theirs["median"]) < 0.1 * ours["sd"]).all()


def test_a_small_trial_with_an_eventless_category_gives_sane_wide_intervals():
    data = arms_data(60, seed=2)
    data["died"] = data.index.isin(data[data["stage"] != "late"].groupby("arm").head(2).index)
    fit = effectlens.fit(arms_study(), data, quick=True)
    found = scores(fit)
    assert found.loc["OR", "lower"] < 0.5 and 2 < found.loc["OR", "upper"] < 20
    assert 1e-4 < found.loc["risk_control", "median"] < 0.1


def test_patients_with_missing_covariates_are_kept_and_can_be_scored():
    data = arms_data(400)
    data.loc[::7, "marker"] = data.loc[::9, "stage"] = data.loc[:9, "died"] = None
    covariates = {"marker": {}, "stage": {"kind": "ordinal", "levels": STAGES}}
    fit = effectlens.fit(arms_study(covariates=covariates), data, quick=True)
    assert fit.summaries.patients == 390 and sum(fit.record.excluded.values()) == 10
    assert 0.1 < scores(fit, {"marker": None, "stage": None}).loc["risk_control", "median"] < 0.6
    assert "what_if" in fit.figures("patient", marker=None, what_if="stage")


def test_counts_by_arm_give_the_same_answer_as_their_patients():
    data = arms_data(300)
    counts = data.groupby("arm", as_index=False).agg(died=("died", "sum"), n=("died", "size"))
    outcome = {"column": "died", "total": "n", "harmful": True}
    by_row = effectlens.fit(arms_study(covariates={}), data)
    by_count = effectlens.fit(arms_study(covariates={}, outcome=outcome), counts)
    pd.testing.assert_frame_equal(scores(by_count), scores(by_row), rtol=1e-3)
    pd.testing.assert_frame_equal(by_count.compare(), by_row.compare(), rtol=1e-2, atol=0.1)
    assert list(by_row.figures("population")) == ["picture"]  # Nothing varies between patients.
    assert "ARR" in by_row.figures("patient")


def test_net_benefit_counts_each_patient_once():
    # Per arm: died and bled, died only, bled only, neither.
    cells = {"placebo": (200, 1000, 40, 2760), "drug": (400, 400, 240, 2960)}
    rows = [
        (arm, died, bled)
        for arm, counts in cells.items()
        for (died, bled), count in zip([(1, 1), (1, 0), (0, 1), (0, 0)], counts, strict=True)
        for _ in range(count)
    ]
    study = arms_study(covariates={}, further_outcomes=[{"column": "bled", "harmful": True}])
    fit = effectlens.fit(study, pd.DataFrame(rows, columns=["arm", "died", "bled"]), quick=True)
    found = scores(fit, weights=[0.5], prob="net_benefit > 0")
    assert found.loc["net_benefit", "mean"] == pytest.approx((400 - 0.5 * 200) / 4000, abs=0.001)
    assert found.loc["net_benefit > 0", "mean"] == 1
    assert scores(fit, weights=[1]).loc["net_benefit", "mean"] == pytest.approx(0.05, abs=0.001)
    with pytest.raises(effectlens.EffectLensError, match="make that the main one"):
        scores(fit, weights=[2])
    bleeds = fit.tables("patient")["outcomes"].iloc[1]
    assert [int(bleeds[arm]) for arm in cells] == pytest.approx([60, 160], abs=1)


def test_the_population_summary_matches_scoring_every_patient(small_fit):
    found = small_fit.summaries.populations["interaction"]
    each = small_fit.predict(arms_data(500), model="interaction").query("measure == 'ARR'")
    assert found.average.measures["ARR"].mean == pytest.approx(each["mean"].mean())
    expected = each["median"].quantile([0.05, 0.5, 0.95])
    np.testing.assert_allclose(found.spreads["ARR"].percentiles, expected, atol=0.004)
    assert sum(quarter.patients for quarter in found.quarters) == 500


def test_a_rare_combination_of_common_values_is_named():
    data = arms_data(3000)
    data["marker"] = (data["age"] - 60) / 10 + data["marker"] / 4
    fit = effectlens.fit(arms_study(covariates={"age": {}, "marker": {}}), data, quick=True)

    def warnings(**patient):
        return panels_of(fit, "patient", patient)["answer"].warnings

    assert warnings(age=72, marker=1.2) == []
    (warning,) = warnings(age=72, marker=-1.2)
    assert "Few trial patients (under 5) resembled this one in age and marker" in warning


def test_few_levels_and_few_cells_give_honest_results():
    data = arms_data(600).assign(died=np.random.default_rng(1).random(600) < 0.3)
    data = data.assign(two=data["marker"] > 0, one=np.where(data["age"] > 60, "low", None))
    covariates = {
        "two": {"kind": "ordinal", "levels": ["false", "true"]},
        "one": {"kind": "ordinal", "levels": ["low"], "blank": "Not recorded"},
        "stage": {"levels": [*STAGES, "unseen"]},
    }
    fit = effectlens.fit(arms_study(covariates=covariates), data, quick=True)
    assert all(abs(each.rate - each.mean) < 0.15 for each in fit.summaries.performance.calibration)
    assert "under 5" in panels_of(fit, "patient", {"stage": "unseen"})["answer"].warnings[0]


def test_a_logged_covariate_gives_the_answer_of_its_logarithm():
    data = arms_data(800).assign(crp=lambda d: np.exp(d["marker"]))
    logged = effectlens.fit(arms_study(covariates={"crp": {"transform": "log"}}), data, quick=True)
    plain = effectlens.fit(arms_study(covariates={"marker": {}}), data, quick=True)
    ours, theirs = scores(logged, {"crp": np.exp(1.5)}), scores(plain, {"marker": 1.5})
    assert (np.abs(ours["median"] - theirs["median"]) < 0.1 * ours["sd"]).all()
    opened = OpenPage(pages_of(logged)["patient"], logged, logged.study)
    assert opened.controls["patient.crp"].low > 0
