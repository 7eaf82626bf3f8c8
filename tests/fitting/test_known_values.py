"""Real trials against the reference fits and the published values."""

import numpy as np
import pandas as pd
import pytest

import effectlens
from effectlens.effects.dose.response import dose_response
from tests.support.simulated import dose_study

SOURCES = pytest.mark.parametrize("source", ["bundled", "refitted"])


@pytest.fixture
def fit_of(shared, bundled, source):
    """The fit that ships, or a new one, so that a fault in the sampler shows too."""

    def fit_of(name, data, **options):
        fit = (
            bundled(name) if source == "bundled" else effectlens.fit(name, shared(data), **options)
        )
        assert not fit.problems and not fit.warnings
        return fit

    return fit_of


def network(shared, name, **dose):
    outcome = {"column": "r", "total": "n", "harmful": False}
    columns = {"treatment": {"column": "agent"}, "groups": {"column": "studyID"}}
    study = dose_study(dose, outcome=outcome, simulated=False, **columns)
    return effectlens.fit(study, shared(f"data/{name}.csv"))


@SOURCES
def test_gusto_agrees_with_the_reference(shared, fit_of):
    fit = fit_of("gusto", "data/gusto.rda")
    check_gustos_population_and_ladder(fit.summaries)
    for model, published in (("treatment", 0.853), ("constant", 0.812)):
        scores = fit.predict(fit.study.patients["Mock patient 1"], model=model).set_index("measure")
        assert scores.loc["OR", "median"] == pytest.approx(published, abs=0.005)
    reference = pd.read_csv(shared("reference/gusto_effects.csv")).set_index(["row", "measure"])
    ours = fit.predict(shared("reference/gusto_patients.csv"), prob="ARR>0").set_index(
        ["row", "measure"]
    )
    assert list(ours.index) == list(reference.index)
    assert ((ours["median"] - reference["median"]).abs() / reference["sd"]).max() < 0.4
    assert (ours["sd"] / reference["sd"]).dropna().between(0.8, 1.25).all()
    assert (ours["mean"] - reference["mean"]).xs("ARR>0", level=1).abs().max() < 0.12


def check_gustos_population_and_ladder(summaries):
    found = summaries.populations["interaction"]
    average = found.average.measures["ARR"]
    assert (average.mean, average.lower, average.upper) == pytest.approx(
        (0.0113, 0.0066, 0.0158), abs=0.0004
    )
    assert found.spreads["ARR"].percentiles == pytest.approx((0.0014, 0.0071, 0.0355), abs=0.001)
    assert found.spreads["RR"].percentiles == pytest.approx((0.70, 0.80, 0.92), abs=0.03)
    by_quarter = [quarter.modelled.mean for quarter in found.quarters]
    assert by_quarter == pytest.approx([0.0025, 0.0057, 0.0116, 0.0254], rel=0.1)
    assert summaries.performance.c_index == pytest.approx(0.820, abs=0.002)
    assert summaries.performance.brier == pytest.approx(0.055, abs=0.0005)
    assert [rung.name for rung in summaries.ladder if rung.improves] == [
        "categories",
        "linear",
        "constant",
    ]
    assert len(summaries.ladder) == 8


def test_the_dose_response_model_agrees_with_the_reference(shared):
    fit = effectlens.fit("antipsychotics", shared("data/simulated_antipsychotics.csv"))
    keys = ["drug", "dose", "subgroup", "measure"]
    reference = pd.read_csv(shared("reference/simulated_antipsychotics_effects.csv")).set_index(
        keys
    )
    ours = fit.curve([100, 500]).set_index(keys).loc[reference.index]
    assert ((ours["median"] - reference["median"]).abs() / reference["sd"]).max() < 0.25
    widths = (ours["upper"] - ours["lower"]) / (reference["upper"] - reference["lower"])
    assert widths.between(0.75, 1.25).all()
    response, doses = dose_response(fit), 500 * (np.arange(40) + 0.5) / 40
    gains = np.array([response.difference(drug, doses) for drug in response.drugs])
    least = [(gains.argmin(axis=0) == n).mean() for n in range(3)]
    assert least == pytest.approx([0.04, 0.82, 0.14], abs=0.03)


@SOURCES
def test_ssri_response_peaks_near_30_to_40_mg_and_does_not_rise_after(fit_of):
    fit = fit_of("ssri", "data/ssri.csv", careful=True)
    found = fit.curve(np.arange(0, 81, 5)).query("measure == 'OR'").set_index("dose")
    assert 30 <= found["median"].idxmax() <= 40
    assert found["median"].loc[40:].is_monotonic_decreasing
    published = pd.Series({10: 1.23, 20: 1.47, 30: 1.60, 40: 1.60, 60: 1.46, 80: 1.31})
    np.testing.assert_allclose(found["median"][published.index], published, atol=0.1)


@pytest.mark.parametrize("name", ["triptans", "psoriasis75"])
def test_dose_networks_follow_each_studied_dose(shared, name):
    fit, reference = network(shared, name), pd.read_csv(shared(f"reference/{name}_by_dose.csv"))
    assert not fit.problems and not fit.warnings
    medians = [fit.curve(x.dose, drug=x.drug)["median"][1] for x in reference.itertuples()]
    errors = (np.log(medians) - reference["log_OR"]).abs() / reference["se"]
    assert (errors < 2).mean() >= 0.85 and errors.max() < 3.5
    exposures = fit.summaries.dose.exposures
    own = {
        (drug, x.dose): (x.contrast, x.se) for drug in exposures for x in exposures[drug].studied
    }
    ours = [own[x.drug, x.dose] for x in reference.itertuples()]
    np.testing.assert_allclose(ours, reference[["log_OR", "se"]], atol=0.001)
    if name == "psoriasis75":
        rising = fit.curve(np.arange(20, 41), drug="Ixekizumab").query("measure == 'OR'")
        assert rising["median"].is_monotonic_increasing


def test_the_checks_catch_the_false_peak_that_a_spline_gives_ixekizumab(shared):
    warnings = " ".join(network(shared, "psoriasis75", knots=1).warnings)
    assert "Ixekizumab does not fit dose 30" in warnings and "The prior “dose”" in warnings


@SOURCES
def test_ist_matches_its_counts(fit_of):
    fit = fit_of("ist", "data/ist.csv", quick=True)
    counts = np.array([(x.events, x.events + x.others) for x in fit.summaries.by_arm])
    assert counts.reshape(2, 3, 2).sum(axis=1).tolist() == [[6125, 9646], [6000, 9639]]
    average = fit.summaries.populations["constant"].average.measures["ARR"]
    assert average.lower < 6125 / 9646 - 6000 / 9639 < average.upper
    bleeding = fit.further[0][0]
    beta = dict(zip(bleeding.names["beta"], bleeding.coefficients, strict=True))
    shares = {"no heparin": 0.5, "low-dose heparin": 0.25, "medium-dose heparin": 0.25}
    without, with_aspirin = (
        beta[arm] + sum(share * beta[f"{arm} × {heparin}"] for heparin, share in shares.items())
        for arm in ("no aspirin", "aspirin")
    )
    assert np.exp(np.median(with_aspirin - without)) == pytest.approx(192 / 129, rel=0.1)


def test_brexpiprazole_holds_the_published_odds_ratios(shared):
    outcome = {"column": "n_responders", "total": "n_arm", "harmful": False}
    study = dose_study(
        outcome=outcome,
        treatment=None,
        groups={"column": "study_id"},
        simulated=False,
    )
    fit = effectlens.fit(study, shared("data/brexpiprazole.csv"))
    found = fit.curve([2, 3]).query("measure == 'OR'")
    assert not fit.warnings
    for ours, (centre, lower, upper) in zip(
        found.itertuples(), [(1.52, 1.12, 2.06), (1.40, 0.95, 2.08)], strict=True
    ):
        assert ours.lower < centre < ours.upper
        assert np.log(ours.upper / ours.lower) <= 2 * np.log(upper / lower)


def test_fourteen_antipsychotics_converge_with_olanzapine_well_above(shared):
    outcome = {"column": "weight_gain", "total": "n", "harmful": True}
    study = dose_study({"column": "olanzapine_mg_per_day"}, outcome=outcome, simulated=False)
    fit = effectlens.fit(study, shared("data/antipsychotic_weight_gain.csv"))
    found = fit.curve(15).query("measure == 'OR'").set_index("drug")
    assert len(found) == 14 and not fit.problems and not fit.warnings
    assert (
        found.loc["olanzapine", "lower"]
        > 1.3 * found.loc[["paliperidone", "lurasidone"], "median"].max()
    )
    assert found.loc["olanzapine", "lower"] < 7.16 < found.loc["olanzapine", "upper"]
    assert {"ranking", "curve_0"} <= set(fit.figures("dose"))
