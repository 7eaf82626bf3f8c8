"""What a row is: each doubt stops, and the line that the message gives settles it."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.false_alarms import false_alarms
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.reading.opening import read_table
from effectlens.study.spec import Study

AGE = {"AGE": {}}


def arms(column, arm="arm", outcome=(), **parts):
    outcome = {"column": column, "harmful": True, **dict(outcome)}
    return {"outcome": outcome, "treatment": {"column": arm}, **parts}


def doses(column="responders", total="n", drug="drug", trial="study", dose="dose", **parts):
    study = arms(column, drug, {"total": total}, dose={"column": dose}, **parts)
    return {k: v for k, v in (study | {"groups": {"column": trial}}).items() if v.get("column", 1)}


def read(study, data):
    return open_study(Study.model_validate(study), data)


def settled(study, data, key, table=None):
    """The trial, once the line for `key` has been pasted from the message that stopped it."""
    with pytest.raises(EffectLensError) as stop:
        read(study, data)
    line = tomllib.loads(re.search(rf"`({key} = [^`]+)`", str(stop.value))[1])
    return read(study | ({table: study.get(table, {}) | line} if table else line), data)


def as_binary(study, data):
    """The trial, once a stop for follow-up has been settled in the second way that it offers."""
    with pytest.raises(EffectLensError, match=r'`kind = "time"`.*`kind = "binary"`'):
        read(study, data)
    return read(study | {"outcome": study["outcome"] | {"kind": "binary"}}, data)


def counts(trial):
    return [np.bincount(trial.rows.arm, x).tolist() for x in (trial.response.value, trial.patients)]


def odds_ratio(trial):
    """By maximum likelihood, given the covariates."""
    x = np.column_stack([trial.patients, trial.rows.arm, *trial.rows.covariates.values()])
    beta = np.zeros(x.shape[1])
    for _ in range(10):
        p = 1 / (1 + np.exp(-x @ beta))
        beta += np.linalg.solve(x.T * p * (1 - p) @ x, x.T @ (trial.response.value - p))
    return np.exp(beta[1])


@pytest.fixture
def meaning(shared):
    return lambda name: shared(f"inputs/meaning/{name}")


def anonymous(path, **names):
    return read_table(path).frame.rename(columns=names)


def test_visits(meaning):
    study, path = (
        arms("AVALC", "TRT01P", {"event": "Y"}, covariates=AGE),
        meaning("repeated_subjects.xpt"),
    )
    for data in (path, anonymous(path, USUBJID="k", AVISIT="v").sample(frac=1, random_state=0)):
        assert settled(study, data, "where").patients.sum() == 400
        assert settled(study, data, "id").patients.sum() == 400
        assert read(study | {"id": False}, data).patients.sum() == 1200
    assert odds_ratio(settled(study, path, "where")) == pytest.approx(0.66, abs=0.01)


@pytest.mark.parametrize("name", ["record_id", "dossier"])
def test_rows_that_never_disagree_are_one_patient(meaning, name):
    data = anonymous(meaning("redcap_events.csv"), record_id=name)
    trial = read(arms("died", "allocation", covariates={"age": {}, "history___1": {}}), data)
    assert trial.patients.sum() == data[name].nunique()
    assert odds_ratio(trial) == pytest.approx(0.62, abs=0.01)
    assert not trial.excluded


def test_where_on_a_baseline_row_keeps_the_outcome_row(meaning):
    data = pd.read_csv(meaning("redcap_events.csv"))
    trial = read(arms("died", "allocation", where={"history___1": 0}), data)
    assert trial.patients.sum() == (data.history___1 == 0).sum()


def test_a_mistyped_id_is_two_patients(shared):
    trial = read(arms("outcome", "group", {"event": 1}), shared("data/as-saved/indo_rct_pep.dta"))
    assert sorted(zip(*counts(trial), strict=True)) == [(27, 295), (52, 307)]


def test_a_few_rows_entered_twice_and_a_crossover():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"k": [f"P{i:03}" for i in range(90)], "y": rng.integers(2, size=90)})
    data = data.assign(arm=["a", "b"] * 45, age=rng.integers(40, 80, 90))
    assert read(arms("y"), pd.concat([data, data[:3]])).patients.sum() == 90
    both = pd.concat([data.assign(period=1), data.assign(period=2, arm=["b", "a"] * 45)])
    assert settled(arms("y", covariates={"age": {}}), both, "where").patients.sum() == 90


def test_where():
    data = pd.DataFrame({"y": [0, 1, 1] * 6, "arm": ["a", "b"] * 9, "s": np.repeat([1.0, 2, 3], 6)})
    assert read(arms("y", where={"s": [1, 3]}), data).patients.sum() == 12
    for where, word in (({"s": [1, 4]}, "'4'"), ({"z": 1}, "'z'")):
        with pytest.raises(EffectLensError, match=word):
            read(arms("y", where=where), data)


def test_censoring_flag(meaning):
    study, path = arms("CNSR", "TRT01P", covariates=AGE), meaning("censor_flag.xpt")
    assert odds_ratio(as_binary(study, path)) == pytest.approx(1 / 1.5, abs=0.02)
    with pytest.raises(EffectLensError, match="`event = 0`"):
        read(arms("CNSR", "TRT01P", {"kind": "binary", "event": 1}), path)
    with pytest.raises(EffectLensError, match="AVAL"):
        read(arms("CNSR", "TRT01P", {"kind": "binary"}, covariates={"AVAL": {}}), path)


@pytest.mark.parametrize(
    ("file", "arm", "time"),
    [
        ("colon", "rx", "days"),
        ("actg175", "arm", "days"),
        ("pbc", "arm", "days"),
        ("ist_outcomes", "RXASP", "TD"),
    ],
)
def test_follow_up_is_found_by_its_values(shared, file, arm, time):
    data = pd.read_csv(shared(f"data/{file}.csv"))
    ended = data.filter(["died", "cens", "status", "DIED"]).iloc[:, 0].isin([1, "death"])
    data = pd.DataFrame({"arm": data[arm], "y": ended, "x": data[time]})
    assert as_binary(arms("y"), data).response.value.sum() == ended.sum()
    start = pd.Timestamp("2001-01-01") + pd.to_timedelta(data.index % 700, "D")
    data = data.assign(a=start, x=start + pd.to_timedelta(data.x, "D"))
    assert as_binary(arms("y"), data).response.value.sum() == ended.sum()


def test_flag_or_blank(meaning):
    path = meaning("flag_or_blank.xpt")
    trial = settled(arms("DTHFL", "TRT01P", covariates=AGE), path, "blank", "outcome")
    assert (trial.response.value.sum(), trial.patients.sum()) == (111, 400)
    assert odds_ratio(trial) == pytest.approx(0.66, abs=0.01)
    further = [{"column": "DIABFL", "harmful": True, "blank": "N"}]
    trial = read(arms("DTHFL", "TRT01P", {"blank": "N"}, further_outcomes=further), path)
    assert trial.further[0].value.sum() == (read_table(path).frame.DIABFL == "Y").sum()


@pytest.mark.parametrize("name", ["count", "k"])
def test_frequencies(meaning, name):
    data = anonymous(meaning("frequency_weights.csv"), count=name)
    trial = settled(arms("died"), data, "frequency", "outcome")
    assert counts(trial) == [[140, 75], [400, 400]]
    with pytest.raises(EffectLensError, match=f'`frequency = "{name}"`'):
        read(arms("died", outcome={"total": name}, covariates={"sex": {}}), data)


@given(st.lists(st.integers(3, 30), min_size=6, max_size=6))
def test_frequencies_equal_the_patients_written_out(weights):
    data = pd.DataFrame({"arm": list("aaabbb"), "y": [0, 1, None] * 2, "w": weights})
    short = read(arms("y", outcome={"frequency": "w"}), data)
    full = read(arms("y"), data.loc[data.index.repeat(weights), ["arm", "y"]])
    assert short.response.value.tolist() == full.response.value.tolist()
    assert short.rows.arm.tolist() == full.rows.arm.tolist()
    assert short.excluded == full.excluded == {"a": weights[2], "b": weights[5]}


def test_a_size_is_no_total(meaning):
    path = meaning("size_is_no_total.csv")
    with pytest.raises(EffectLensError, match='remove `total = "tumour_size"`'):
        read(arms("recurrence", outcome={"total": "tumour_size"}, covariates={"age": {}}), path)
    events, totals = counts(read(arms("recurrence"), path))
    assert sum(totals) == 600
    assert np.divide(events, totals) == pytest.approx([0.41, 0.23], abs=0.01)


def test_percentages(meaning):
    study, path = doses("Response (%)"), meaning("percent_not_counts.csv")
    events = settled(study, path, "percent", "outcome").response.value
    assert events.tolist() == [25, 72, 96, 36, 111, 30, 104]
    study["outcome"]["percent"] = False
    assert read(study, path).response.value.tolist() == [25, 36, 48, 24, 37, 33, 58]


def test_trials_are_never_pooled_unasked(meaning):
    trial = settled(doses(), meaning("same_study_name.csv"), "split_by", "groups")
    assert trial.groups == ("Meadow", "Orchard (2011)", "Orchard (2016)")
    trial = settled(doses(trial=None), meaning("trials_unnamed.csv"), "column", "groups")
    assert len(trial.groups) == 4
    study, path = arms("deaths", outcome={"total": "n"}), meaning("trials_without_doses.csv")
    assert counts(settled(study, path, "where")) == [[30, 10], [300, 100]]
    assert settled(study, path, "column", "groups").groups == ("A", "B")


@pytest.mark.parametrize("name", ["trial", "k"])
def test_patients_of_several_trials(shared, name):
    data = pd.read_csv(shared("data/simulated_psoriasis.csv")).rename(columns={"trial": name})
    for key, table in (("column", "groups"), ("one_trial", None)):
        assert settled(arms("pasi75"), data, key, table).patients.sum() == data.pasi75.count()


def test_a_repeated_control_counts_once(meaning):
    path = meaning("shared_control.csv")
    assert read(doses(), path).patients.sum() == 440
    assert read(doses() | {"id": False}, path).patients.sum() == 660


def test_tables_as_papers_print_them(meaning):
    tidy = [[50, 72, 96, 36, 55, 60, 104], [200, 200, 200, 150, 150, 180, 180]]
    for name, study in (
        ("label_first_row", doses()),
        ("placebo_dose_blank", doses()),
        ("wide_arms", doses("r", "n", "t", where={"study": ["A", "B", "C"]})),
        ("wide_arms", doses("r1", "n1", "t1", dose="dose1", where={"study": ["A", "B", "C"]})),
    ):
        trial = read(study, meaning(f"{name}.csv"))
        assert [trial.response.value.tolist(), trial.patients.tolist()] == tidy
        assert trial.rows.doses[:, 0].tolist() == [0, 10, 20, 0, 10, 0, 20]
        assert trial.rows.group.tolist() == [0, 0, 0, 1, 1, 2, 2]


def test_arms_named_in_headings():
    data = pd.DataFrame({"r_control": [9], "n_control": [50], "r_drug": [4], "n_drug": [60]})
    assert counts(read(arms("r", outcome={"total": "n"}), data)) == [[9, 4], [50, 60]]


@pytest.mark.parametrize(
    "cells",
    [
        {"ai": 4, "bi": 56, "ci": 9, "di": 41},
        {"TPOS": 4, "TNEG": 56, "CPOS": 9, "CNEG": 41},
        {"ai": 4, "n1i": 60, "ci": 9, "n2i": 50},
    ],
)
def test_two_by_two_tables_under_metafors_headings(cells):
    trial = read(arms("events", outcome={"total": "n"}), pd.DataFrame([cells]))
    assert trial.arms == ("control", "treated") and counts(trial) == [[9, 4], [50, 60]]


def test_unconnected_drugs(meaning):
    trial = read(doses(), meaning("disconnected.csv"))
    assert (trial.drugs, trial.unconnected) == (("alpha",), ("beta", "gamma"))
    assert trial.groups == ("A", "B")


def test_a_chain_of_a_hundred_drugs():
    names = ["placebo", *(f"d{i}" for i in range(100))]
    rows = [(i, names[j], 10 * (j > 0), 50, 9 + j % 7) for i in range(100) for j in (i, i + 1)]
    trial = read(doses(), pd.DataFrame(rows, columns=["study", "drug", "dose", "n", "responders"]))
    assert (len(trial.drugs), trial.unconnected) == (100, ())


BINARY = {"kind": "binary", "event": 1}
BY_TRIAL = {"column": "trial"}
SOUND = {
    "gusto.csv": "gusto",
    "gusto.rda": "gusto",
    "ist.csv": "ist",
    "ssri.csv": "ssri",
    "as-saved/ssri.rda": "ssri",
    "simulated_antipsychotics.csv": "antipsychotics",
    "indo_rct.csv": arms("outcome", "rx", {"event": "1_yes"}, covariates={"age": {}, "risk": {}}),
    "brexpiprazole.csv": doses("n_responders", "n_arm", None, "study_id"),
    "antipsychotic_weight_gain.csv": doses(
        "weight_gain", trial="trial", dose="olanzapine_mg_per_day"
    ),
    "triptans.csv": doses("r", "n", "agent", "studyID"),
    "psoriasis75.csv": doses("r", "n", "agent", "studyID"),
    "blocker.csv": arms("deaths", outcome={"total": "n"}, groups=BY_TRIAL),
    "smoking.csv": arms("quit", outcome={"total": "n"}, groups=BY_TRIAL),
    "simulated_psoriasis.csv": arms("pasi75", groups=BY_TRIAL, covariates={"age": {}}),
    "colon.csv": arms("died", "rx", BINARY, covariates={"age": {}, "nodes": {}}),
    "as-saved/colon_long.csv": arms("status", "rx", BINARY, where={"etype": 2}),
    "actg175.csv": arms("cens", "arm", BINARY, covariates={"cd40": {}, "cd80": {}}),
    "as-saved/ACTG175.txt": arms("cens", "arms", BINARY),
    "ist_outcomes.csv": arms("DIED", "RXASP", BINARY, covariates={"AGE": {}, "RDELAY": {}}),
    "as-saved/strep_tb.rda": arms("improved"),
    "formats/adsl.xpt": arms("DSRAEFL", "TRT01P", {"blank": "N", "kind": "binary"}),
    "formats/adtte.xpt": arms("CNSR", "TRTP", {"kind": "binary"}, covariates={"AGE": {}}),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_files_pass(shared, name):
    study = SOUND[name]
    study = study if isinstance(study, str) else Study.model_validate(study)
    trial = open_study(study, shared(f"data/{name}"))
    assert not any("one patient" in note or "counted once" in note for note in trial.notes)


def test_simulated_sound_trials_are_rarely_stopped():
    assert len(false_alarms(150)) <= 1


def test_an_event_in_any_of_the_columns_counts():
    cases = [(a, b) for a in (0, 1, None) for b in (0, 1, None)]
    data = pd.DataFrame(cases * 10, columns=["stroke", "bleed"]).assign(arm=[*"AB"] * 45)
    study = arms("stroke", outcome={"or_columns": ["bleed"]}, id=False)
    study["treatment"]["reference"] = "A"
    trial = read(study, data)
    assert counts(trial) == [[25, 25], [30, 30]]
    assert trial.excluded == {"A": 15, "B": 15}
    assert trial.study.outcome.name == "stroke or bleed"
    for wrong, frame, message in (
        (study, data.drop(columns="bleed"), "column 'bleed'"),
        (study | {"covariates": {"bleed": {}}}, data, "both a covariate and part of an outcome"),
        (arms("stroke", outcome={"or_columns": ["bleed"], "total": "n"}), data, "row per patient"),
    ):
        with pytest.raises(EffectLensError, match=message):
            read(wrong, frame)


def test_ist_bleeds_of_both_kinds(shared):
    study = arms("TRAN14", "RXASP", {"or_columns": ["H14"]})
    study["treatment"]["reference"] = "N"
    assert counts(read(study, shared("data/ist.csv")))[0] == [129, 192]


def test_where_is_noted_only_if_it_leaves_rows_out():
    data = pd.DataFrame({"arm": ["placebo", "drug"] * 20, "y": [0, 0, 1, 1] * 10, "itt": "Y"})
    assert read(arms("y", where={"itt": "Y"}), data).notes == read(arms("y"), data).notes
