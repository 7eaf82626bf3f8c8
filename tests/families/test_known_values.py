"""Real trials against classical fits in R.

A median lies within half a standard error, or one for a point on a curve, and its sd within 25%.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import effectlens
from tests.support.outcomes import TRIALS


@pytest.fixture(scope="module")
def summary(shared):
    @cache
    def fitted(name):
        file, study = TRIALS[name]
        fit = effectlens.fit(study, shared(f"data/{file}"), quick=True)
        assert not fit.problems and not fit.warnings
        return fit

    def summary(name, treated, at=None):
        return (
            fitted(name).summary(at=at).set_index(["treated", "estimand", "measure"]).loc[treated]
        )

    return summary


def log_se(lower, upper):
    return np.log(upper / lower) / 3.92


@pytest.mark.parametrize(
    ("name", "treated", "measure", "known", "se"),
    [
        ("colon", "Lev+5FU", "HR", 0.690, log_se(0.546, 0.870)),
        ("pbc", "penicillamine", "HR", 1.06, log_se(0.75, 1.50)),
        ("actg175", "ZDV+ddI", "HR", 0.492, 0.12),
        ("actg175", "ZDV+ddC", "HR", 0.525, 0.12),
        ("actg175", "ddI", "HR", 0.586, 0.12),
        ("ist deaths", "Y", "HR", 0.958, log_se(0.903, 1.016)),
        ("ist levels", "Y", "OR", 0.944, log_se(0.897, 0.994)),
        ("strep", "Streptomycin", "OR", 5.44, log_se(2.61, 11.3)),
        ("cgd", "interferon", "rate_ratio", 0.357, log_se(0.193, 0.659)),
    ],
)
def test_ratios(summary, name, treated, measure, known, se):
    found = summary(name, treated).loc["model", measure]
    assert np.log(found["median"]) == pytest.approx(np.log(known), abs=se / 2)
    assert np.log(found["upper"] / found["lower"]) / (2 * 1.598) == pytest.approx(se, rel=0.25)


@pytest.mark.parametrize(
    ("name", "treated", "at", "stem", "known", "se"),
    [
        ("colon", "Lev+5FU", 1826, "risk", (0.366, 0.474), 0.028),
        ("colon", "Lev+5FU", 1826, "RMST", (1451, 1339), 33),
        ("recurrence", "Lev+5FU", 1826, "risk", (0.379, 0.544), 0.028),
        ("pbc", "penicillamine", 3000, "risk", (0.437, 0.383), 0.047),
        ("ist deaths", "Y", 180, "risk", (0.213, 0.223), 0.0042),
    ],
)
def test_points_on_each_arms_curve(summary, name, treated, at, stem, known, se):
    found = summary(name, treated, at).loc["average"].loc[[f"{stem}_treated", f"{stem}_control"]]
    np.testing.assert_allclose(found["median"], known, atol=se)
    np.testing.assert_allclose(found["sd"], se, rtol=0.25)


@pytest.mark.parametrize(
    ("treated", "known"), [("ZDV+ddI", 70.2), ("ZDV+ddC", 36.2), ("ddI", 42.3)]
)
def test_mean_differences(summary, treated, known):
    found = summary("cd4", treated).loc["model", "MD"]
    assert found["median"] == pytest.approx(known, abs=7.1 / 2)
    assert found["sd"] == pytest.approx(7.1, rel=0.25)


def test_streptomycins_chance_of_doing_better(summary):
    found = summary("strep", "Streptomycin").loc["average", "superiority"]
    assert found["median"] == pytest.approx(0.749, abs=found["sd"] / 2)


def test_a_fit_of_the_first_format_gives_its_stored_result():
    fit = effectlens.load(Path(__file__).parents[1] / "formats/v1/arms.nc")
    table = fit.summary()
    found = table.set_index(["estimand", "measure"])["median"]
    stored = fit.summaries.populations[fit.record.default_model].average.measures
    assert found["average", "ARR"] == stored["ARR"].median
    patients = Path(__file__).parents[1] / "formats/v1/patients.csv"
    assert "too old" in table.attrs["notes"][0]
    one = fit.predict(patients, model="constant").query("measure == 'OR'")
    assert found["model", "OR"] == pytest.approx(one["median"].iloc[0])
