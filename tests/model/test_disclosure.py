"""No patient can be read from what is written."""

import itertools
import re

import h5py
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import effectlens
from effectlens.bundling import stage
from effectlens.disclosure import hidden_rows
from effectlens.examples.catalogue import open_study
from effectlens.families.endpoint import Endpoint
from effectlens.families.registry import family_of
from effectlens.fitting.summaries.sample import describe_sample
from effectlens.model.dose_model import dose_model
from effectlens.model.ladder import main_models
from tests.support.simulated import STAGES, arms_data, arms_study, dose_study

AS_THEY_ARE = {"transform": "none", "missing": [], "baseline": True}
COVARIATES = {
    "age": {"kind": "smooth", **AS_THEY_ARE},
    "marker": AS_THEY_ARE,
    "stage": {},
    "troponin": {"kind": "linear", **AS_THEY_ARE},
    "hiv": {"baseline": True},
}


def everything_written(fit, folder):
    """The text of a fit file, its report and its bundle, without the libraries' own."""
    fit.save(folder / "fit.nc")
    fit.report(folder / "report.html")
    stage([folder / "fit.nc"], folder / "staged")
    texts = [re.sub(r"<script>.*?</script>", "", (folder / "report.html").read_text(), flags=re.S)]
    for path in (folder / "fit.nc", folder / "staged/fits/fit.nc"):
        with h5py.File(path) as file:

            def note(_, item):
                texts.extend(map(str, item.attrs.values()))
                if getattr(item, "dtype", None) == "O":
                    texts.append(str(item[...].tolist()))

            note("", file)
            file.visititems(note)
    return " ".join(texts)


def near(text, value, within=0.002):
    numbers = np.array(re.findall(r"\d+\.\d+|\d+", text.replace(",", " ")), float)
    return numbers[np.abs(numbers / value - 1) < within]


def with_planted(size, seed, age=137.254, marker=71.913, troponin=8734.61, stage="ZANZIBAR"):
    data = arms_data(size, seed).assign(troponin=0.0, hiv="no")
    values = {"age": age, "marker": marker, "troponin": troponin, "stage": stage}
    data.loc[size] = {"arm": "drug", "died": 1, "hiv": "HIVPOSITIVE"} | values
    return data


def described(trial):
    return describe_sample(trial, Endpoint.of(family_of(trial), trial.study.outcome))


def stored(trial, models):
    return [described(trial).model_dump_json(), *(x.model_dump_json() for x in models)]


@given(st.integers(30, 400), st.integers(0, 99), st.floats(1.1, 50), st.text("XYZ", min_size=1))
def test_what_is_stored_does_not_depend_on_one_patients_own_values(size, seed, times, name):
    def of(data):
        trial = open_study(arms_study(covariates=COVARIATES), data)
        return stored(trial, main_models(trial).values())

    first = with_planted(size, seed, 500.0, 50.0)
    assert of(first) == of(with_planted(size, seed, 500 * times, 50 * times, times, name))


@given(st.integers(0, 99), st.floats(1.1, 50))
def test_a_curve_does_not_depend_on_the_largest_dose_that_one_patient_took(seed, times):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"trial": list("ABC") * 40, "y": rng.random(120) < 0.4})
    data["dose"] = rng.uniform(10, 900, 120).round(2) * (rng.random(120) < 0.7)
    study = dose_study(
        {"boundary": "trial_mean"}, outcome={"column": "y", "harmful": True}, treatment=None
    )

    def of(top):
        data.loc[0, "dose"] = top
        trial = open_study(study, data)
        return stored(trial, [dose_model(trial), dose_model(trial, 2)])

    assert of(1000.0) == of(1000 * times)


@pytest.mark.parametrize("size", [40, 600])
def test_a_planted_patient_is_nowhere_in_a_fit_report_or_bundle(size, tmp_path):
    models = {"subgroups": {"stage": [], "age": [130]}, "clusters": 2}
    data = with_planted(size, 1)
    text = everything_written(
        effectlens.fit(arms_study(covariates=COVARIATES, models=models), data), tmp_path
    )
    assert "ZANZIBAR" not in text and "HIVPOSITIVE" not in text and "130 or more," not in text
    for value in (
        137.254,
        71.913,
        8734.61,
        8734.61 / len(data),
        8734.61 / sum(data["arm"] == "drug"),
    ):
        assert not len(near(text, value, 1e-5))


def test_the_lone_patients_of_a_small_trial(shared, tmp_path):
    covariates = dict.fromkeys(("age", "creat", "troponin"), AS_THEY_ARE)
    covariates |= {name: {"baseline": True} for name in ("sex", "hiv", "comment")}
    covariates["troponin"] = AS_THEY_ARE | {"kind": "linear"}
    study = arms_study(
        outcome={"column": "death", "harmful": True},
        treatment={"column": "arm"},
        covariates=covariates,
    )
    fit = effectlens.fit(study, shared("inputs/meaning/lone_patients.csv"), quick=True)
    text = everything_written(fit, tmp_path)
    assert list(fit.study.covariates) == ["age", "creat", "sex"]
    assert "PRIVATE" not in text and not len(near(text, 873.4, 1e-5))


def test_lone_doses_and_a_subgroup_of_one(shared, tmp_path):
    data = pd.read_csv(shared("inputs/meaning/lone_doses.csv"))
    study = dose_study(
        {"moderators": ["sex"]},
        outcome={"column": "death", "harmful": True},
        covariates={"sex": {"baseline": True}},
    )
    fit = effectlens.fit(study, data)
    numbers = set(re.findall(r"\d+\.\d+", everything_written(fit, tmp_path)))
    assert not numbers & {f"{dose:g}" for dose in data["dose"] if round(dose * 100) % 10}
    assert list(fit.curve(500)["subgroup"].unique()) == ["all", "F", "M"]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=5))
def test_no_hidden_count_follows_from_the_totals(rows):
    table = np.array(rows)
    hidden, table = hidden_rows(table), table[:, table.any(axis=0)]
    shown = table[~hidden & table.any(axis=1)]
    assert shown.min(initial=5) >= 5
    if hidden.any() and len(shown):
        assert hidden.sum() >= 2 and table[hidden].sum(axis=0).min() >= 5


def test_a_named_rare_level_stays_but_its_counts_cannot_be_worked_out():
    covariates = {"stage": {"levels": [*STAGES, "ZANZIBAR"], "baseline": True}}
    summaries = described(open_study(arms_study(covariates=covariates), with_planted(400, 0)))
    by_outcome = {x.label for x in summaries.covariates["stage"].by_outcome if x.events is None}
    by_arm = {
        row[0].removeprefix("stage: ") for row in summaries.table_one if set(row[1:]) == {"hidden"}
    }
    assert by_outcome == by_arm == {"late", "ZANZIBAR"}
    assert set(summaries.neighbourhoods.crowds.values()) == {5}


def test_rare_levels_merge_into_other_or_into_a_neighbour():
    data = arms_data(300)
    data.loc[:7, "stage"] = list("ppqqrrss")
    data["grade"] = [0, *itertools.islice(itertools.cycle([1, 2, 3]), 297), 9, 9]
    trial = open_study(
        arms_study(covariates={"stage": {}, "grade": {"kind": "ordinal", "missing": []}}), data
    )
    assert trial.study.covariates["stage"].levels == ("early", "late", "middle", "Other")
    assert trial.study.covariates["grade"].levels == ("1", "2", "3")
    assert list(np.bincount(trial.rows.covariates["grade"].astype(int))) == [100, 99, 101]


def test_an_arm_of_one_patient_is_refused_unless_it_is_named():
    data = arms_data(100)
    data.loc[0, "arm"] = "durg"
    with pytest.raises(effectlens.EffectLensError, match="'durg' has under 5 patients"):
        open_study(arms_study(), data)
    named = {"column": "arm", "levels": ["placebo", "drug", "durg"]}
    assert len(open_study(arms_study(treatment=named), data).arms) == 3
