"""Patients counted twice, and other layouts that mean something other than they seem to."""

import io

import numpy as np
import pandas as pd
import pytest

from effectlens.errors import EffectLensError
from tests.study.test_rows import arms, as_binary, counts, doses, read, settled

TRIALS = doses("r")


def table(heading, rows):
    return pd.read_csv(io.StringIO("\n".join([heading, *rows.split(";")])), quoting=3)


def trials(rows):
    return table("study,drug,dose,n,r", rows)


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    arm, age = rng.permutation(["placebo", "drug"] * 200), rng.normal(64, 10, 400).round()
    return pd.DataFrame({"arm": arm, "age": age, "y": rng.integers(2, size=400)})


def test_rows_that_sum_others():
    study = arms("r", outcome={"total": "n"})
    data = table("arm,n,r", "placebo,200,60;drug,200,40;Overall,400,100")
    assert settled(study, data, "where").patients.sum() == 400
    assert read(study, table("arm,n,r", "a,100,20;b,100,20;placebo,200,40")).patients.sum() == 400

    sexes = "F,placebo,101,25;F,drug,99,15;M,placebo,120,35;M,drug,110,25;"
    ages = "young,placebo,91,20;young,drug,95,12;old,placebo,130,40;old,drug,114,28"
    for again in ("any,placebo,221,60;any,drug,209,40", ages):
        data = table("who,arm,n,r", sexes + again)
        assert settled(study | {"covariates": {"who": {}}}, data, "where").patients.sum() == 430

    data = trials(
        "A,placebo,0,100,25;A,x,10,100,36;B,placebo,0,150,30;B,x,10,150,55;"
        "Pooled,placebo,0,250,55;Pooled,x,10,250,91"
    )
    assert settled(TRIALS, data, "where").groups == ("A", "B")


@pytest.mark.parametrize(
    "again",
    ["Jones,placebo,0,103,25;Jones,x,10,101,36", "A high,placebo,0,103,25;A high,x,20,99,48"],
)
def test_one_trial_under_two_names(again):
    data = trials(f"A,placebo,0,103,25;A,x,10,101,36;B,placebo,0,150,30;B,x,20,150,55;{again}")
    assert len(settled(TRIALS, data, "id").groups) == 3


def test_every_patient_twice_with_no_id(patients):
    eyes = pd.concat([patients.assign(eye="L"), patients.assign(eye="R", y=patients.y[::-1].array)])
    study = arms("y", covariates={"age": {}})
    assert settled(study, eyes, "id").patients.sum() == 800
    assert read(study | {"where": {"eye": "L"}}, eyes).patients.sum() == 400
    assert settled(arms("y"), pd.concat([patients.assign(k=patients.index * 0.37)] * 3), "id")


@pytest.mark.parametrize("mark", ['"', "-", "idem"])
def test_ditto_marks(mark):
    data = trials("A,placebo,0,103,25;@,x,10,101,36;B,placebo,0,150,30;@,x,20,150,55")
    trial = read(TRIALS, data.replace("@", mark))
    assert (trial.groups, trial.patients.sum()) == (("A", "B"), 504)


def test_a_minus_in_a_stratum_is_no_ditto_mark():
    data = table("er,arm,n,r", "+,placebo,90,9;+,drug,91,7;-,placebo,50,9;-,drug,51,8")
    trial = read(arms("r", outcome={"total": "n"}, covariates={"er": {}}), data)
    assert set(trial.study.covariates["er"].levels) == {"+", "-"}


def test_one_dose_beside_wide_arms_is_not_the_controls():
    rows, study = "A,10,36,101,25,103;B,20,55,150,30,150", doses("event", drug=None)
    trial = read(study, table("study,dose,event.e,n.e,event.c,n.c", rows))
    assert counts(trial) == [[55, 91], [253, 251]]
    with pytest.raises(EffectLensError, match="its own column of doses"):
        read(study, table("study,dose,event1,n1,event2,n2", rows))


def test_places_that_decide_the_arm(patients):
    treated, place = patients.arm == "drug", patients.index % 8
    assert settled(arms("y"), patients.assign(Praxis=place + 8 * treated), "one_trial")
    unequal = patients.assign(Kohorte=np.where(place < 2 + 4 * treated, "Nord", "Sued"))
    assert settled(arms("y"), unequal, "column", "groups").groups == ("Nord", "Sued")
    assert read(arms("y"), patients.assign(site=place))


@pytest.mark.parametrize("layout", ["%d.%m.%Y", "%m/%d/%y", "%d%b%Y", "%Y/%m/%d"])
def test_follow_up_between_dates_however_written(patients, layout):
    rng = np.random.default_rng(1)
    event, last = rng.exponential(700, 400), rng.uniform(400, 1000, 400)
    start = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 700, 400), "D")
    end = start + pd.to_timedelta(np.minimum(event, last).round(), "D")
    data = patients.assign(y=event < last, a=start.strftime(layout), b=end.strftime(layout))
    assert as_binary(arms("y"), data)


def test_patients_named_in_the_study_file_are_not_kept(patients):
    data = patients.assign(k=[f"P{row}" for row in patients.index])
    data.loc[0, "age"] = 1700
    study = arms("y", covariates={"age": {"missing": [1700, 999]}}, where={"k": [*data.k[:300]]})
    kept = read(study, data).study
    assert (kept.where, kept.covariates["age"].missing) == ({"k": "(withheld)"}, ("999",))
