"""With the line that a stop offers, an awkward file gives the right answer."""

import re
import tomllib

import pytest

import effectlens
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.spec import Study

DEATHS = {"outcome": {"column": "death", "harmful": True}, "treatment": {"column": "arm"}}


def doses(column="responders", total="n", drug="drug", dose="dose"):
    return {
        "outcome": {"column": column, "total": total, "harmful": False},
        "treatment": {"column": drug},
        "groups": {"column": "study"},
        "dose": {"column": dose},
    }


def first_line(study, path):
    with pytest.raises(EffectLensError) as stop:
        open_study(Study.model_validate(study), path)
    line = re.search(r"`(\w+ = [^`]+)`", str(stop.value))[1]
    return tomllib.loads(f"entry = {{ {line} }}")["entry"]


def fitted(study, path):
    return effectlens.fit(Study.model_validate(study), path, quick=True)


def odds_ratio(fit, dose):
    return fit.curve(dose).set_index("measure").loc["OR"]


@pytest.mark.parametrize(
    ("name", "study", "table", "dose", "right"),
    [
        ("percent_not_counts", doses("Response (%)"), "outcome", 20, 2.84),
        ("trials_unnamed", doses() | {"groups": None}, "groups", 40, 1.0),
        ("wide_arms", doses("r", drug="t"), None, 20, 2.8),
    ],
)
def test_tables_of_arms(shared, name, study, table, dose, right):
    path = shared(f"inputs/meaning/{name}.csv")
    if table:
        study = study | {table: (study[table] or {}) | first_line(study, path)}
    assert odds_ratio(fitted(study, path), dose)["median"] == pytest.approx(right, rel=0.1)


def test_two_trials_of_one_name(shared):
    """Apart, the one small comparison at 10 mg is about 1.3, and the curve borrows from higher doses."""
    study, path = doses(), shared("inputs/meaning/same_study_name.csv")
    study["groups"] |= first_line(study, path)
    found = odds_ratio(fitted(study, path), 10)
    assert 0.65 < found["lower"] < 1.3 < found["upper"]
    assert found["median"] == pytest.approx(1.3, abs=0.3)


@pytest.mark.parametrize(
    ("name", "column", "risks"),
    [("missing_codes", "age", {45: 0.07, 80: 0.55}), ("two_outliers", "crp", {1: 0.14})],
)
def test_suspect_values(shared, name, column, risks):
    path = shared(f"inputs/meaning/{name}.csv")
    entry = first_line(DEATHS | {"covariates": {column: {}}}, path)
    fit = fitted(DEATHS | {"covariates": {column: entry}}, path)
    found = fit.predict({column: list(risks)}).query("measure == 'risk_control'")["mean"]
    assert found.tolist() == pytest.approx(list(risks.values()), abs=0.03)


def test_a_disconnected_drug_has_no_curve_and_says_why(shared, command, tmp_path):
    fitted(doses(), shared("inputs/meaning/disconnected.csv")).save(tmp_path / "fit.nc")
    status, output, message = command("curve", tmp_path / "fit.nc", "--drug", "beta", "--dose", 10)
    assert (status, output) == (2, "")
    assert "no chain of trials" in message
