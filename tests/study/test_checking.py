from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.coding.building import build_trial
from effectlens.study.coding.patients import code_patients
from effectlens.study.reading.opening import read_table
from effectlens.study.reading.table import from_frame
from effectlens.study.spec import NOT_RECORDED, Study

PATIENTS = pd.DataFrame(
    {
        "y": [1, 0, 0, 1, None, 0],
        "arm": ["drug", "Placebo", "drug", "Placebo", "drug", " DRUG"],
        "age": [50, 60, None, 70, 80, 55],
        "stage": ["T10", "T2", "T2", None, "T3", "T10"],
    }
)
ARMS = pd.DataFrame(
    {
        "trial": ["T10", "T10", "T2", "T2", "T3"],
        "drug": ["placebo", "b", "placebo", "a", "c"],
        "dose": [0, 10, 0, 5, 7],
        "n": [50, 60, 70, 80, 90],
        "r": [0, 0, 7, 8, 9],
    }
)


def study(outcome=(), **parts):
    outcome = {"column": "y", "harmful": True, **dict(outcome)}
    return Study.model_validate({"outcome": outcome, "treatment": {"column": "arm"}, **parts})


def build(frame=PATIENTS, **parts):
    return build_trial(study(**parts), read_table(frame))


def build_doses(frame=ARMS, dose=(), **parts):
    parts = {"treatment": {"column": "drug"}, "groups": {"column": "trial"}, **parts}
    dose = {"column": "dose", **dict(dose)}
    return build(frame, outcome={"column": "r", "total": "n"}, dose=dose, **parts)


def test_defaults_and_missing_values():
    trial = build(covariates={"age": {}, "stage": {}})
    assert trial.arms == ("Placebo", "drug")
    assert trial.study.treatment.compare == ("drug", "Placebo")
    assert trial.study.covariates["age"].kind == "linear"
    assert trial.study.covariates["stage"].levels == ("T2", "T10", NOT_RECORDED)
    assert trial.excluded == {"drug": 1}
    assert trial.rows.arm.tolist() == [0, 0, 1, 1, 1]
    assert trial.response.value.tolist() == [0, 1, 1, 0, 0]
    np.testing.assert_array_equal(trial.rows.covariates["age"], [60, 70, 50, 55, np.nan])
    assert trial.rows.covariates["stage"].tolist() == [0, 2, 1, 1, 0]
    assert sum("missing for under 5 patients," in note for note in trial.notes) == 2
    assert build_trial(trial.study, read_table(PATIENTS)).study == trial.study


@given(st.permutations(range(6)), st.permutations(range(5)))
def test_row_order_changes_nothing(patients, arms):
    parts = {"covariates": {"age": {}, "stage": {}}}
    np.testing.assert_equal(asdict(build(PATIENTS.iloc[patients], **parts)), asdict(build(**parts)))
    np.testing.assert_equal(asdict(build_doses(ARMS.iloc[arms])), asdict(build_doses()))


def test_one_message_lists_every_problem():
    frame = PATIENTS.assign(
        y=[1, 2, 1, 2, 1, 2], age=["50", "old", "inf", "7", "8", "9"], same=1, secret="hidden"
    )
    frame.loc[0, "arm"] = None
    covariates = {"age": {}, "same": {}, "stgae": {}, "stage": {"levels": ["T2", "T10"]}}
    with pytest.raises(EffectLensError) as caught:
        build(frame, covariates=covariates, models={"ordinal": ["stag"]})
    for part in (
        "8 problems",
        "which of '1', '2' is the event",
        "'arm', row 1: the arm is missing",
        "'age', row 2: text among numbers",
        "'age', row 3: a value is infinite",
        "'same': it is the same for every patient",
        "unknown column 'stgae'; did you mean 'stage'",
        "'stage', row 5: unknown level 'T3'",
        "models.ordinal: unknown covariate 'stag'",
    ):
        assert part in str(caught.value)
    assert "hidden" not in str(caught.value)


@pytest.mark.parametrize(
    ("columns", "parts", "message"),
    [
        ({}, {"missing_outcome": "error"}, "row 5: the outcome is missing"),
        ({"y": [0, 1, 0, 1, 9, 0]}, {}, "row 5: a binary outcome takes two values"),
        ({"y": 0}, {}, "no patient has the event"),
        ({"y": None}, {}, "has no patients with an outcome"),
        ({"y": list("ababab")}, {"outcome": {"event": "c"}}, "unknown event 'c'"),
        ({"arm": "a"}, {}, "at least two arms"),
        ({"arm": list("ababca")}, {}, "the arm 'c' has no patients"),
        ({}, {"treatment": {"column": "arm", "compare": ["drg", "placebo"]}}, "mean 'drug'"),
        ({}, {"covariates": {"ARM": {}}}, "both the treatment and a covariate"),
        ({"x": list("abcabc")}, {"covariates": {"x": {"kind": "ordinal"}}}, "needs `levels`"),
        ({}, {"covariates": {"stage": {}}, "patients": {"P": {"stage": "T9"}}}, "P.stage: unk"),
        ({}, {"covariates": {"age": {}}, "models": {"subgroups": {"age": []}}}, "cut points"),
        ({}, {"covariates": {"stage": {}}, "models": {"subgroups": {"stage": [["T2"]]}}}, "set"),
    ],
)
def test_refusals(columns, parts, message):
    with pytest.raises(EffectLensError, match=message):
        build(PATIENTS.assign(**columns), **parts)


def test_measurements_with_units_do_not_become_a_category():
    frame = pd.DataFrame({"y": [0, 1] * 30, "arm": list("aabb") * 15})
    with pytest.raises(EffectLensError, match="look like measurements"):
        build(frame.assign(w=[f"{60 + i % 15} kg" for i in range(60)]), covariates={"w": {}})


def test_signs_and_none_are_levels_and_na_is_one_if_listed():
    frame = PATIENTS.assign(er=list("+-+-+-"), area=["NA", "None"] * 3)
    trial = build(frame, covariates={"er": {}, "area": {"levels": ["NA", "None", "EU"]}})
    assert [c.levels for c in trial.study.covariates.values()] == [("+", "-"), ("NA", "None", "EU")]
    assert any("No patient has 'area' of 'EU'" in note for note in trial.notes)


@pytest.mark.parametrize("event", [1, "Dead"])
def test_a_labelled_event_is_named_by_code_or_label(event):
    frame = pd.DataFrame({"y": [1, 2, 2, 2], "arm": [1, 1, 2, 2], "pain": [3, 1, 2, 1]})
    codes = {
        "y": {1: "dead", 2: "alive"},
        "arm": {1: "active", 2: "control"},
        "pain": {1: "none", 2: "mild", 3: "bad"},
    }
    table = from_frame(frame, "d", {"pain": "Pain at entry"}, codes)
    trial = build_trial(study({"event": event}, covariates={"pain": {"kind": "ordinal"}}), table)
    assert trial.arms == ("control", "active")
    assert trial.response.value.tolist() == [0, 0, 0, 1]
    pain = trial.study.covariates["pain"]
    assert (pain.label, pain.levels) == ("Pain at entry", ("none", "mild", "bad"))
    assert code_patients(trial.study, table, ()).covariates["pain"].tolist() == [2, 0, 1, 0]


def test_further_outcomes_keep_their_gaps():
    frame = PATIENTS.assign(bleed=["TRUE", "false", "", "FALSE", "true", "false"])
    trial = build(frame, further_outcomes=[{"column": "bleed", "harmful": True}])
    np.testing.assert_array_equal(trial.further[0].value, [0, 0, 0, np.nan, 1])


def test_doses_are_on_the_equivalent_scale_and_a_lone_arm_is_left_out():
    trial = build_doses(dose={"equivalents": {"b": 2, "c": 3}, "scale": 10})
    assert (trial.arms, trial.groups) == (("placebo", "a", "b"), ("T2", "T10"))
    assert trial.rows.doses.tolist() == [[0, 0], [5, 0], [0, 0], [0, 20]]
    assert trial.patients.tolist() == [70, 80, 50, 60]
    assert trial.study.dose.equivalents == {"b": 2}
    assert "'T3'" in trial.notes[0]


def test_pooled_intercepts_keep_a_lone_arm():
    trial = build_doses(groups={"column": "trial", "intercepts": "pooled"})
    assert trial.groups == ("T2", "T3", "T10")
    assert "'T3'" in trial.notes[0]


def test_one_drug_one_trial_and_no_placebo():
    trial = build_doses(ARMS[ARMS.dose > 0], treatment=None, groups=None)
    assert (trial.arms, trial.drugs, trial.groups) == (("no dose", "drug"), ("drug",), ("all",))
    assert trial.rows.doses.ravel().tolist() == [5, 7, 10]


def test_a_column_per_drug():
    frame = ARMS.assign(x=[0, 1, 0, 2, 0], z=[0, 0, 3, 4, 0])
    dose = {"column": None, "columns": {"b": "z", "a": "x"}}
    trial = build_doses(frame, dose, treatment=None, groups=None, id=False)
    assert trial.arms == ("no dose", "a", "b", "a + b")
    assert trial.rows.arm.tolist() == [0, 0, 1, 2, 3]
    assert trial.rows.doses.tolist() == [[0, 0], [0, 0], [1, 0], [0, 3], [2, 4]]


@pytest.mark.parametrize(
    ("columns", "dose", "message"),
    [
        ({"r": [1, 2.5, 3, -4, 5]}, {}, "rows 2, 4: a count must be a whole number"),
        ({"r": [51, 1, 1, 1, 1]}, {}, "row 1: more events than patients"),
        ({"n": [50, None, 70, 80, 90]}, {}, "'n', row 2: a value is missing"),
        ({"dose": [1, 10, 1, 5, 7]}, {}, "rows 1, 3: the reference 'placebo' has a dose"),
        ({"trial": ["a", "a", "", "b", "b"]}, {}, "row 3: the group is missing"),
        ({"trial": list("abcde")}, {}, "no trial compares two different doses"),
        ({}, {"equivalents": {"d": 2}}, "dose.equivalents: unknown name 'd'"),
        ({}, {"pool_across_trials": ["d"]}, "pool_across_trials: unknown name 'd'"),
        ({"age": range(5)}, {"moderators": ["age"]}, "a moderator must be a category"),
    ],
)
def test_dose_refusals(columns, dose, message):
    with pytest.raises(EffectLensError, match=message):
        build_doses(ARMS.assign(**columns), dose)


def test_patients_are_coded_like_the_trial():
    covariates = {"age": {"limits": [40, 90]}, "stage": {"labels": {"T2": "Early"}}}
    resolved = build(covariates=covariates).study
    frame = pd.DataFrame({"Stage": ["early", "t10", "", "not recorded"], "AGE": [1, None, 3, 4]})
    rows = code_patients(resolved, read_table(frame), {"age"})
    assert rows.covariates["stage"].tolist() == [0, 1, 2, 2]
    np.testing.assert_array_equal(rows.covariates["age"], [1, np.nan, 3, 4])
    with pytest.raises(EffectLensError, match=r"(?s)row 2: a value is missing.*unknown level 'T3'"):
        code_patients(resolved, read_table(frame.assign(Stage="T3")), ())
    assert len(code_patients(study(), read_table(frame), ())) == 4


@pytest.mark.parametrize(
    ("name", "rows", "groups"),
    [
        ("two_doses", 9, ("A", "B", "C", "D")),
        ("zero_events", 10, ("A", "B", "C", "D")),
        ("one_arm_trial", 6, ("A", "B")),
        ("trial_without_placebo", 6, ("A", "B", "C")),
        ("awkward_names", 8, ("A/2019", "Müller 2021", "NA")),
    ],
)
def test_awkward_inputs(shared, name, rows, groups):
    trial = open_study(shared("inputs/study.toml"), shared(f"inputs/{name}.csv"))
    assert (len(trial.rows), trial.groups) == (rows, groups)


def test_impossible_rows(shared):
    with pytest.raises(EffectLensError) as caught:
        open_study(shared("inputs/study.toml"), shared("inputs/impossible_rows.csv"))
    assert all(f"line {line}:" in str(caught.value) for line in (3, 4, 5))
