"""Validating a fit of a binary outcome: its numbers, its verdict, its input and its files."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from scipy.stats import binom, mannwhitneyu

import effectlens
from effectlens import EffectLensError
from effectlens.study.spec import Study
from effectlens.study.trial import Rows
from tests.support.simulated import arms_study

Z = 1.959964
COVARIATES = {"age": {"kind": "linear"}, "marker": {"kind": "linear"}}


def patients(count, seed, *, shift=0.0, steepness=1.0, bend=0.0, effect=-0.7):
    """Simulated. The defaults are the truth that the fit was made from."""
    rng = np.random.default_rng(seed)
    age, marker = rng.normal(60, 10, count).round(2), rng.normal(size=count).round(3)
    score, treated = 0.07 * (age - 60) + 0.6 * marker, rng.random(count) < 0.5
    odds = -1.2 + shift + steepness * score + bend * (score**2 - 0.85) + effect * treated
    died = (rng.random(count) < expit(odds)).astype(int)
    arm = np.where(treated, "drug", "placebo")
    return pd.DataFrame({"arm": arm, "age": age, "marker": marker, "died": died})


@pytest.fixture(scope="module")
def fit():
    study = arms_study(covariates=COVARIATES, models={"default": "constant"})
    return effectlens.fit(study, patients(5000, 0), quick=True)


@pytest.fixture(scope="module")
def files(fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("validation")
    fit.save(folder / "fit.nc")
    patients(1500, 1).to_csv(folder / "new.csv", index=False)
    return folder / "fit.nc", folder / "new.csv"


@pytest.fixture(scope="module")
def scored(fit):
    """New patients, with the posterior means that `predict` gives them."""
    data = patients(1600, 1)
    means = fit.predict(data).pivot(index="row", columns="measure", values="mean")
    own = np.where(data["arm"] == "drug", means["risk_treated"], means["risk_control"])
    return data.assign(risk=own, gain=means["ARR"].to_numpy())


def overall(found):
    return found.overall.set_index("measure")


def crude_benefit(data):
    control, treated = (data.loc[data["arm"] == arm, "died"] for arm in ("placebo", "drug"))
    return control.mean() - treated.mean(), np.hypot(control.sem(), treated.sem())


def test_calibration_and_the_c_index_match_plain_calculations(fit, scored):
    found, died, odds = fit.validate(scored), scored["died"], logit(scored["risk"])
    table = overall(found)

    def deviance(eta):
        return np.logaddexp(0, eta).sum() - died @ eta

    intercept = minimize(lambda a: deviance(a + odds), [0]).x[0]
    line = minimize(lambda b: deviance(b[0] + b[1] * odds), [0, 1]).x
    design, fitted = np.column_stack([odds * 0 + 1, odds]), expit(line[0] + line[1] * odds)
    error = np.linalg.inv(design.T * (fitted * (1 - fitted)).to_numpy() @ design)[1, 1] ** 0.5
    assert table.loc["level", "observed"] == pytest.approx(died.mean())
    assert table.loc["ratio", "observed"] == pytest.approx(died.sum() / scored["risk"].sum())
    assert table.loc["intercept", "observed"] == pytest.approx(intercept, abs=1e-5)
    assert table.loc["slope", "observed"] == pytest.approx(line[1], abs=1e-4)
    assert table.loc["slope", "upper"] - line[1] == pytest.approx(Z * error, rel=0.05)

    cases, others = (scored.loc[died == n, "risk"].to_numpy() for n in (1, 0))
    area = mannwhitneyu(cases, others).statistic / len(cases) / len(others)
    wins = cases[:, None] > others
    delong = np.sqrt(wins.mean(1).var() / len(cases) + wins.mean(0).var() / len(others))
    assert table.loc["c_index", "observed"] == pytest.approx(area)
    width = table.loc["c_index", "upper"] - table.loc["c_index", "lower"]
    assert width == pytest.approx(2 * Z * delong, rel=0.01)

    ends = found.calibration["patients"].cumsum()
    bands = scored.sort_values("risk").groupby(np.searchsorted(ends, np.arange(1600), "right"))
    np.testing.assert_allclose(found.calibration["observed"], bands["died"].mean())
    np.testing.assert_allclose(found.calibration["expected"], bands["risk"].mean())
    assert len(ends) >= 9 and bands["died"].sum().min() >= 5


def test_benefit_and_the_decision_curve_match_plain_calculations(fit, scored):
    found = fit.validate(scored)
    quarters = [part for _, part in scored.groupby(pd.qcut(scored["gain"], 4))]
    for part, row in zip(quarters, found.benefit.itertuples(), strict=True):
        benefit, error = crude_benefit(part)
        assert (row.patients, row.observed) == (400, pytest.approx(benefit))
        assert row.upper - row.observed == pytest.approx(Z * error)
        assert row.expected == pytest.approx(part["gain"].mean(), rel=0.002)
    by_model = found.decision.query("measure == 'treat_by_model'")
    assert len(by_model) > 12 and by_model["threshold"].iloc[0] == 0
    assert (-by_model["patients"].diff()).min() >= 20
    for row in found.decision.itertuples():
        treated = scored.nlargest(row.patients, "gain")
        net = len(treated) / len(scored) * (crude_benefit(treated)[0] - row.threshold)
        assert row.observed == pytest.approx(net)
    for row in by_model.iloc[1:].itertuples():
        edge = scored["gain"].nlargest(row.patients + 1).iloc[-2:].mean()
        assert row.threshold == pytest.approx(edge, rel=0.005)


@pytest.mark.parametrize(
    ("planted", "check", "said"),
    [
        ({"shift": 0.4}, "intercept", "The predicted risks are too low"),
        ({"steepness": 0.6}, "slope", "risks differ less than predicted"),
        ({"bend": 0.3}, "bend", "too low at both ends"),
        ({"effect": 0.0, "shift": -0.35}, "benefit", "benefit of drug is smaller than predicted"),
    ],
)
def test_a_planted_miscalibration_is_found_out(fit, planted, check, said):
    found = fit.validate(patients(4000, 2, **planted))
    assert overall(found).loc[check, "result"] == "fails"
    assert not found.holds and found.verdict.startswith("No.") and said in found.verdict


def test_sound_fits_fail_no_more_often_than_stated_however_many_patients_test_them(fit):
    """Each truth is a posterior draw, and the new patients know more than the fit did."""
    data, rng, posterior = patients(8000, 3), np.random.default_rng(0), fit.posterior()
    rows = Rows.of(len(data), {name: data[name].to_numpy() for name in COVARIATES})
    own = expit(posterior.eta(rows.in_arm(data["arm"].map(fit.record.arms.index)))[:, ::50])
    found = [fit.validate(data.assign(died=1 * (rng.random(8000) < x))) for x in own.T[:40]]
    assert sum(not each.holds for each in found) <= binom.ppf(0.95, 40, 0.05)
    assert sum(each.verdict.startswith("Yes.") for each in found) >= 34
    checks = pd.concat(each.overall for each in found).dropna(subset="result")
    misses = (
        2.576
        * (checks["observed"] - checks["expected"])
        / (checks["sound_upper"] - checks["expected"])
    )
    assert 0.85 < misses.std() < 1.15


def test_few_patients_give_no_false_comfort(fit):
    assert fit.validate(patients(80, 4)).verdict.startswith("Too soon to say")
    with pytest.raises(EffectLensError, match="at least 30 patients"):
        fit.validate(patients(20, 4))
    with pytest.raises(EffectLensError, match="under 5 patients differ"):
        fit.validate(patients(200, 4).assign(died=[1] * 4 + [0] * 196))


def test_patients_with_no_arm_or_one_are_predicted_under_that(fit, scored):
    given = scored.query("arm == 'drug'")
    for data, options in ((given, {}), (given.drop(columns="arm"), {"arm": "Drug"})):
        found = fit.validate(data, **options)
        assert overall(found).loc["level", "expected"] == pytest.approx(given["risk"].mean())
        assert found.benefit.empty and "benefit was not checked" in found.verdict
    found = fit.validate(given.drop(columns="arm"))
    expected = (given["risk"] + given["gain"]).mean()
    assert overall(found).loc["level", "expected"] == pytest.approx(expected)
    assert "taken to have had placebo, since no column is headed 'arm'" in found.warnings[0]
    with pytest.raises(EffectLensError, match="gives each patient's arm"):
        fit.validate(scored, arm="drug")


def test_benefit_is_refused_where_the_sicker_were_treated(fit):
    data = patients(3000, 5)
    chosen = data[(data["arm"] == "placebo") | (data["age"] > 58)]
    found = fit.validate(chosen)
    assert "the arms differ in age by more than randomisation allows" in found.warnings[0]
    assert found.benefit.empty and found.decision.empty and list(found.figures()) == ["calibration"]
    assert found.holds


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x.drop(columns="died"), "died"),
        (lambda x: x.assign(died=x["died"].map({0: "no", 1: "yes"})), "event '1'"),
        (lambda x: x.replace({"arm": {"drug": "other"}}), "level 'other'"),
        (lambda x: x.assign(age=12 * x["age"]), "'age'.*must be from"),
        (lambda x: x.assign(died=np.nan), "no row has an outcome"),
    ],
)
def test_data_coded_otherwise_is_refused(fit, change, message):
    with pytest.raises(EffectLensError, match=message):
        fit.validate(change(patients(300, 6)))


def test_missing_outcomes_are_counted_and_a_slip_does_not_decide(fit):
    data = patients(1000, 6).astype({"died": float})
    data.loc[:11, ["died", "age"]] = np.nan
    data.loc[20, ["died", "age"]] = 0, 810
    found = fit.validate(data)
    assert overall(found).loc["level", "patients"] == 988 and found.holds
    assert "Left out for a missing outcome: 12 patients." in found.notes
    assert "for under 5 patients" in found.notes[-1] and "810" not in str(found.notes)


def test_the_command_prints_and_writes_what_python_gives(fit, files, command, tmp_path):
    found = fit.validate(files[1])
    status, printed, said = command("validate", *files)
    assert status == 0 and printed.startswith(found.verdict) and "Simulated data" in said
    table = pd.read_csv(io.StringIO(command("validate", *files, "--format=csv")[1]))
    np.testing.assert_allclose(table["observed"], found.table["observed"])
    assert table["patients"].min() >= 5
    for name in 2 * ("found.html", "found.csv", "found.json"):
        assert command("validate", *files, "--out", tmp_path / name)[0] == 0
    assert len(json.loads((tmp_path / "found.json").read_text())) == len(table)
    page = (tmp_path / "found.html").read_text("utf-8")
    assert page.count('<div class="plot"') == 3 and "simulated data" in page
    (tmp_path / "mine.html").write_text("<!doctype html><p>Mine")
    for kept in (tmp_path / "mine.html", files[1]):
        assert command("validate", *files, "--out", kept)[0] == 2


def test_validating_needs_no_sampler(files):
    code = (
        "import sys; from effectlens import cli; assert cli.run(sys.argv[1:]) == 0; "
        "assert not {'effectlens.fitting', 'numba', 'pymc', 'joblib'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", code, "validate", *files], check=True, capture_output=True
    )


def test_gusto_fitted_on_some_regions_holds_in_the_rest(shared):
    data = pd.read_csv(shared("data/gusto.csv"))
    study = {
        "outcome": {"column": "day30", "harmful": True},
        "treatment": {"column": "tx", "compare": ["tPA", "SK"]},
        "covariates": {"age": {"kind": "linear"}, "Killip": {}, "miloc": {}},
        "where": {"region": list(range(1, 9))},
    }
    rest = data.query("region > 8")
    found = effectlens.fit(Study.model_validate(study), data, quick=True).validate(rest)
    table, deaths = overall(found), rest.groupby("tx")["day30"].mean()
    assert found.holds and table.loc["level", "patients"] == len(rest)
    assert table.loc["level", "observed"] == pytest.approx(rest["day30"].mean())
    assert table.loc["benefit", "observed"] == pytest.approx(deaths["SK"] - deaths["tPA"])
    assert 0.75 < table.loc["c_index", "observed"] < 0.82 and len(found.benefit) == 4
