from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import effectlens
from effectlens.effects.dose.response import dose_response
from effectlens.examples import antipsychotics
from effectlens.examples.catalogue import open_study
from effectlens.views.report import report_html
from tests.support.simulated import dose_data, dose_study, true_curve


def odds_ratios(fit, doses, **options):
    return fit.curve(doses, **options).query("measure == 'OR' and subgroup == 'all'")


@pytest.mark.parametrize("dose", [37.0, 333.0, 1000.0])
def test_stored_averages_match_averaging_over_every_patient(bundled, dose):
    fit, trial = bundled("antipsychotics"), open_study("antipsychotics")
    response, posterior = dose_response(fit), fit.posterior()

    def risks(doses):
        rows = replace(trial.rows, doses=np.tile(doses, (len(trial.rows), 1)))
        return np.vstack([expit(x.eta) for _, x in posterior.predictors(rows, 20)])

    none = risks(np.zeros(3))
    for position, drug in enumerate(trial.drugs):
        differences = risks(dose * np.eye(3)[position]) - none
        for subgroup, who in enumerate(
            [slice(None), *(trial.rows.covariates["race"] == n for n in (0, 1))]
        ):
            exact = differences[who].mean(axis=0)
            stored = response.difference(drug, np.array([dose]), subgroup)[0, ::20]
            assert np.sqrt(np.mean((stored - exact) ** 2)) < 0.02 * exact.std()


def test_the_simulated_truth_lies_in_the_bundled_bands(bundled):
    found = (
        bundled("antipsychotics")
        .curve([100, 300, 500])
        .query("measure == 'OR' and subgroup != 'all'")
    )
    truth = [
        antipsychotics.true_log_odds_ratio(x.drug, x.dose, x.subgroup == "black")
        for x in found.itertuples()
    ]
    assert np.mean((found["lower"] < np.exp(truth)) & (np.exp(truth) < found["upper"])) > 0.85
    assert found["estimand"].str.contains("simulated").all()


def test_the_knot_search_finds_a_bend_and_stops_when_loo_worsens():
    data = dose_data(10).assign(n=lambda d: d["n"] * 10)
    data["events"] = np.random.default_rng(0).binomial(
        data["n"], expit(true_curve(data["dose"].to_numpy()) - 1)
    )
    fit = effectlens.fit(dose_study({"knots": "auto"}), data)
    table = fit.compare()
    assert list(table["model"][:2]) == ["linear", "1 knot"]
    assert (table["loo_gain"][1:-1] > 0).all() and table["loo_gain"][1] > 10
    assert fit.record.default_model == table["model"][table["loo_elpd"].idxmax()]
    assert (table["refitted"] == table["high_pareto_k"]).all() and table["refitted"].any()
    np.testing.assert_allclose(
        np.log(odds_ratios(fit, [10, 40])["median"]), true_curve(np.array([10, 40])), atol=0.1
    )


def test_drugs_taken_together_add_and_several_moderators_work():
    rng, size = np.random.default_rng(0), 6000
    data = pd.DataFrame({x: rng.choice([0, 0, 1, 2, 3], size) for x in "ab"})
    data = data.assign(sex=rng.choice(["no", "yes"], size), site=rng.choice(["no", "x", "y"], size))
    slope = 0.2 + 0.4 * (data["site"] == "y")
    data["y"] = rng.random(size) < expit(-1 + slope * data["a"] - 0.3 * data["b"])
    dose = {
        "column": None,
        "columns": {"A": "a", "B": "b"},
        "knots": 0,
        "moderators": ["sex", "site"],
    }
    study = dose_study(dose, outcome={"column": "y", "harmful": True}, treatment=None, groups=None)
    fit = effectlens.fit(study, data)
    found = fit.curve(1, interval=0.99).query("measure == 'OR'").set_index(["drug", "subgroup"])
    assert list(found.loc["A"].index) == ["all", "sex=no", "yes", "site=no", "x", "y"]
    for key, truth in {
        ("A", "x"): 0.2,
        ("A", "y"): 0.6,
        ("A", "all"): 1 / 3,
        ("B", "all"): -0.3,
    }.items():
        assert found.loc[key, "lower"] < np.exp(truth) < found.loc[key, "upper"]
    assert "Subgroups on" in report_html(fit)


@pytest.mark.parametrize("knots", [0, "smooth"])
def test_a_drug_can_be_pooled_across_trials_and_drugs_into_one_curve(knots):
    data = dose_data(6, drugs=("alpha", "beta"))
    fit = effectlens.fit(dose_study({"knots": knots, "pool_across_trials": ["beta"]}), data)
    draws, dose = dose_response(fit).draws, np.array([20.0])
    assert not draws.new_trial_departure("beta", dose).any()
    assert draws.new_trial_departure("alpha", dose).std() > 0.01
    data.loc[data["drug"] == "beta", "dose"] *= 4
    pooled = effectlens.fit(dose_study({"pool_drugs": True, "equivalents": {"beta": 0.25}}), data)
    found = odds_ratios(pooled, 20).iloc[0]
    assert found["drug"] == "pooled" and found["lower"] < np.exp(true_curve(20)) < found["upper"]
    assert odds_ratios(pooled, 80, drug="beta")["median"].iloc[0] == found["median"]


def test_one_drug_in_one_trial_works():
    data = dose_data(1).assign(events=[20, 40, 80], n=200, dose=[0, 10, 20])
    fit = effectlens.fit(dose_study(treatment=None, groups=None), data)
    assert odds_ratios(fit, 20)["median"].iloc[0] == pytest.approx(6, rel=0.15)
    assert "A typical patient on the drug" in report_html(fit)


def test_effects_with_no_data_behind_them_are_marked():
    data = dose_data(4).assign(dose=[0, 10, 40] * 2 + [0, 5, 10] * 2, site=["a"] * 6 + ["b"] * 6)
    study = dose_study({"knots": 0, "moderators": ["site"], "equivalents": {"alpha": 1.18}})
    found = effectlens.fit(study, data).curve(47.2).query("measure == 'OR'")
    assert dict(zip(found["subgroup"], found["extrapolated"], strict=True)) == {
        "all": False,
        "a": False,
        "b": True,
    }
    no_placebo = effectlens.fit(dose_study({"knots": 0}, treatment=None), data[data["dose"] > 0])
    assert no_placebo.curve(10)["extrapolated"].all()


def test_a_drug_with_one_dose_has_a_wide_marked_band_below_it():
    data = (
        dose_data(8).query("dose == 0 or index % 3 == 1").assign(dose=lambda d: 30 * (d.dose > 0))
    )
    found = odds_ratios(effectlens.fit(dose_study(), data), [10, 30])
    third, whole = np.log(found["upper"] / found["lower"])
    assert third > 3 * whole and list(found["extrapolated"]) == [True, False]


def test_patients_of_fixed_dose_trials_give_the_curve_of_their_counts():
    counts = dose_data(5)
    patients = counts.loc[counts.index.repeat(counts["n"])]
    patients["event"] = patients.groupby(level=0).cumcount() < patients["events"]
    by_row = effectlens.fit(dose_study(outcome={"column": "event", "harmful": True}), patients)
    by_count = effectlens.fit(dose_study(), counts)
    pd.testing.assert_frame_equal(by_row.curve([7, 30]), by_count.curve([7, 30]), rtol=1e-3)


def test_a_smooth_follows_patients_own_doses_and_a_moderator():
    rng, size = np.random.default_rng(0), 8000
    data = pd.DataFrame(
        {"trial": rng.choice(list("ABCD"), size), "sex": rng.choice(["f", "m"], size)}
    )
    data["dose"] = rng.uniform(1, 60, size) * (rng.random(size) < 0.7)
    effect = true_curve(data["dose"].to_numpy()) * np.where(data["sex"] == "m", 2, 1)
    data["y"] = rng.random(size) < expit(effect - 1)
    study = dose_study(
        {"moderators": ["sex"]}, outcome={"column": "y", "harmful": True}, treatment=None
    )
    fit = effectlens.fit(study, data)
    found = fit.curve([10, 40], interval=0.99).query("measure == 'OR' and subgroup != 'all'")
    truth = np.exp(true_curve(found["dose"].to_numpy()) * np.where(found["subgroup"] == "m", 2, 1))
    assert ((found["lower"] < truth) & (truth < found["upper"])).all() and not fit.warnings
    assert sum("arm" in name for name in fit.posterior().names["beta"]) == 2 * 4


def test_the_check_by_dose_catches_a_curve_too_stiff_for_an_early_plateau():
    data = dose_data(12, curve=lambda dose: dose / (dose + 3)).assign(n=1000)
    data["events"] = (1000 * expit(data["dose"] / (data["dose"] + 3) - 1)).round()
    stiff, smooth = (effectlens.fit(dose_study({"knots": x}), data) for x in (1, "smooth"))
    assert "does not fit dose 5" in stiff.warnings[0] and not smooth.warnings


class TestAwkwardInputs:
    @pytest.fixture
    def fit(self, shared):
        def fit(name, change=lambda data: data):
            data = pd.read_csv(shared(f"inputs/{name}.csv"), keep_default_na=False)
            return effectlens.fit(shared("inputs/study.toml"), change(data))

        return fit

    def test_two_doses(self, fit):
        found = fit("two_doses")
        assert np.all(np.diff(odds_ratios(found, [0, 5, 10, 15, 20])["median"]) > 0)

    def test_two_doses_under_a_spline(self, shared):
        found = effectlens.fit(dose_study({"knots": "auto"}), shared("inputs/two_doses.csv"))
        assert "at most 2 basis functions" in " ".join(found.record.notes)
        assert np.all(np.diff(odds_ratios(found, [0, 5, 10, 15, 20])["median"]) > 0)

    def test_early_plateau(self, fit):
        found, doses = fit("meaning/early_plateau"), np.array([5, 10, 20, 30, 40, 60])
        ratios, truth = odds_ratios(found, doses), np.exp(doses / (doses + 3))
        assert ((ratios["lower"] < truth) & (truth < ratios["upper"])).all()
        np.testing.assert_allclose(ratios["median"], truth, rtol=0.06)
        assert not found.problems and not found.warnings

    def test_zero_events(self, fit):
        found, swapped = (
            fit("zero_events"),
            fit("zero_events", lambda d: d.assign(events=d["n"] - d["events"])),
        )
        assert found.summaries.patients == 1310
        ratios = [odds_ratios(each, 20)["median"].iloc[0] for each in (found, swapped)]
        assert ratios[0] > 2 and ratios[0] * ratios[1] == pytest.approx(1, abs=0.03)

    def test_one_arm_trial(self, fit):
        found, without = fit("one_arm_trial"), fit("one_arm_trial", lambda d: d[d["trial"] != "C"])
        assert "'C'" in found.record.notes[0]
        pd.testing.assert_frame_equal(found.curve([10, 20]), without.curve([10, 20]))

    def test_trial_without_placebo(self, fit):
        found = fit("trial_without_placebo")
        assert found.summaries.patients == 1060 and found.summaries.dose.untreated.patients == 350
        at_20 = odds_ratios(found, 20).iloc[0]
        through_10 = (31 / 169) / (20 / 180) * (39 / 141) / (28 / 152)
        se = np.sqrt(sum(1 / count for count in (31, 169, 20, 180, 39, 141, 28, 152)))
        assert abs(np.log(at_20["median"] / through_10)) < se / 2 and not at_20["extrapolated"]

    def test_trial_without_placebo_under_a_spline(self, shared):
        fit = effectlens.fit(
            dose_study({"knots": "auto"}), shared("inputs/trial_without_placebo.csv")
        )
        assert odds_ratios(fit, 20)["lower"].iloc[0] > 1

    def test_awkward_names(self, fit, command, tmp_path):
        fit("awkward_names").save(tmp_path / "fit.nc")
        found = effectlens.load(tmp_path / "fit.nc")
        assert set(found.record.groups) == {"A/2019", "Müller 2021", "NA"}
        assert set(found.curve(10)["drug"]) == {"=gamma", "alpha/beta <XR>"}
        assert (
            "\n'=gamma,"
            in command("curve", tmp_path / "fit.nc", "--dose", 10, "--format", "csv")[1]
        )
        assert "<XR>" not in report_html(found) and "alpha/beta &lt;XR&gt;" in report_html(found)

    def test_impossible_rows(self, shared, command, tmp_path):
        (out := tmp_path / "fit.nc").write_text("the old fit")
        data = shared("inputs/impossible_rows.csv")
        status, _, message = command(
            "fit", shared("inputs/study.toml"), "--data", data, "--out", out, "--force"
        )
        assert status == 2 and all(f"line {n}" in message for n in (3, 4, 5))
        assert "Sampling" not in message and out.read_text() == "the old fit"


def test_a_curve_follows_doses_that_span_a_thousandfold():
    doses = np.array([0, 0.1, 0.3, 1, 3, 10, 30, 100])
    truth = -1.5 * doses / (doses + 0.3)
    data = pd.DataFrame({"dose": doses, "n": 2000, "events": (2000 * expit(truth - 2)).round()})
    fit = effectlens.fit(dose_study(treatment=None, groups=None), data)
    found = np.log(odds_ratios(fit, doses[1:])[["lower", "upper"]])
    assert ((found["lower"] < truth[1:]) & (truth[1:] < found["upper"])).all()
    half = fit.landmarks().set_index("measure").loc["ED50"]
    assert half["lower"] < 0.3 < half["upper"] < 1.5
