"""Reading times, measurements, scales and counts."""

import re
import tomllib
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.spec import Study
from effectlens.study.study_file import parse_study, study_to_toml

TIME = {"kind": "time", "time": "days"}
NUMBER, SCALE, COUNT = ({"kind": kind} for kind in ("continuous", "ordinal", "count"))
DOSES = {"dose": {"column": "dose"}, "groups": {"column": "author"}, "arm": None}


def study_of(column, outcome, arm="arm", **parts):
    outcome = {"column": column, "harmful": True, **outcome}
    treatment = {"column": arm} if arm else None
    return Study.model_validate({"outcome": outcome, "treatment": treatment, **parts})


def read(data, column, outcome, **parts):
    return open_study(study_of(column, outcome, **parts), data)


def stop(data, column, outcome, **parts):
    with pytest.raises(EffectLensError) as stopped:
        read(data, column, outcome, **parts)
    return str(stopped.value)


def lines(message, *keys):
    """The first line for each key that a message offers."""
    return tomllib.loads("\n".join(re.search(rf"`({key} = [^`]+)`", message)[1] for key in keys))


@pytest.fixture
def real(shared):
    return lambda name: pd.read_csv(shared(f"data/{name}.csv"))


def test_competing_events_are_pooled_and_the_rest_censored(real):
    pbc = real("pbc")
    trial = read(pbc, "status", TIME | {"event": "death", "competing": ["transplant"], "at": 3000})
    assert np.bincount(trial.response.value.astype(int)).tolist() == [168, 125, 19]
    assert trial.response.time.sum() == pbc["days"].sum()
    assert (trial.study.outcome.time_unit, trial.study.outcome.at) == ("days", 3000)
    unlisted = read(pbc, "status", TIME | {"event": "death"})
    assert "counts as censored: 'alive', 'transplant'" in " ".join(unlisted.notes)


def test_a_death_that_may_compete_stops_until_settled(real):
    colon, outcome = real("colon"), {"kind": "time", "time": "first_days", "event": "recurrence"}
    line = lines(stop(colon, "first_event", outcome, arm="rx"), "competing")
    assert read(colon, "first_event", outcome | line, arm="rx").response.value.max() == 2
    vouched = study_of("first_event", outcome | {"competing": []}, "rx")
    assert open_study(parse_study(study_to_toml(vouched), ""), colon).response.value.max() == 1


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("days", -1, "row 4: a time is negative"),
        ("days", np.nan, "row 4: a time is missing"),
        ("days", 99999, "row 4: 99999 looks like a code"),
        ("status", "daeth", "row 4: 'daeth' .* spelling of 'death'"),
        ("status", "**death**", "row 4: .* would count as censored"),
        ("status", "death without relapse", 'row 4: .*`competing = ."transplant", "death with'),
        ("status", "died", "row 4: 'died' .* spelling of 'death'"),
    ],
)
def test_a_bad_time_or_status_is_named_with_its_row(real, column, cell, message):
    pbc = real("pbc").astype({"days": float})
    pbc.loc[3, column] = cell
    outcome = TIME | {"event": "death", "competing": ["transplant"]}
    assert re.search(message, stop(pbc, "status", outcome))


@pytest.mark.parametrize("other", ["no relapse", "relapse-free", "alive", "not dead"])
def test_a_denial_of_the_event_is_censoring(real, other):
    colon = real("colon").assign(end=lambda data: np.where(data["died"], "relapse", other))
    assert read(colon, "end", TIME | {"event": "relapse"}, arm="rx").response.value.sum() == 452


def test_only_a_negligible_share_may_have_neither_an_event_nor_a_time(real):
    ist, outcome = real("ist_outcomes"), {"kind": "time", "time": "TD"}
    assert read(ist, "DIED", outcome, arm="RXASP").excluded == {"N": 1, "Y": 1}
    assert "a time is missing" in stop(ist[11_000:12_000], "DIED", outcome, arm="RXASP")
    assert "a time is missing" in stop(
        ist.assign(DIED=1 - ist["DIED"]), "DIED", outcome, arm="RXASP"
    )


def test_what_a_time_to_event_study_may_not_ask(real):
    colon = real("colon").rename(columns={"rx": "arm"})
    assert "beyond the follow-up" in stop(colon, "died", TIME | {"at": 4000})
    assert "above 0" in stop(colon, "died", TIME | {"at": 0})
    assert "is the event?" in stop(colon.assign(died=colon["died"] + 1), "died", TIME)
    again = colon.assign(x=colon["days"] / 365)
    assert "cannot be a covariate" in stop(again, "died", TIME, covariates={"x": {}})
    late = colon.assign(start=colon["days"] // 2, stop=colon["days"])
    assert "Delayed entry" in stop(late, "died", {"kind": "time", "time": "stop"})


def test_cdisc_counts_zero_as_the_event_and_each_reason_as_censoring(shared):
    adtte = pd.read_sas(shared("data/formats/adtte.xpt"), encoding="ascii").round()
    adtte["CNSR"] *= 1 + np.arange(len(adtte)) % 3
    outcome = {"kind": "time", "time": "AVAL"}
    trial = read(adtte, "CNSR", outcome, arm="TRTP")
    assert np.bincount(trial.response.value.astype(int)).tolist() == [102, 152]
    assert trial.study.outcome.name == "Time to First Dermatologic Event"
    both = pd.concat([adtte.assign(PARAMCD="OS", AVAL=adtte["AVAL"] + 1), adtte])
    assert "where = { PARAM" in stop(both, "CNSR", outcome, arm="TRTP")


def test_a_baseline_value_may_predict_a_measurement_but_a_later_one_stops(real):
    actg = real("actg175")
    actg["before"] = actg["cd420"] - actg.groupby("arm")["cd420"].transform("mean")
    trial = read(actg, "cd420", NUMBER, covariates={"before": {}})
    assert trial.response.value.sum() == actg["cd420"].sum() and trial.response.se is None
    assert "differs between arms" in stop(actg, "cd80", NUMBER, covariates={"cd420": {}})


def test_codes_in_a_measurement_stop_until_settled(real):
    actg = real("actg175")
    actg.loc[:19, "cd420"] = -99
    line = lines(stop(actg, "cd420", NUMBER), "missing")
    assert sum(read(actg, "cd420", NUMBER | line).excluded.values()) == 20
    assert read(actg, "cd420", NUMBER | {"missing": []}).response.value.min() == -99


@pytest.mark.parametrize("seed", range(10))
def test_skewed_outcomes_are_sound(seed):
    rng = np.random.default_rng(seed)
    columns = {"y": rng.lognormal(3, 1.2, 400), "k": rng.negative_binomial(0.4, 0.05, 400)}
    frame = pd.DataFrame(columns | {"arm": rng.choice(["placebo", "drug"], 400)})
    assert len(read(frame, "y", NUMBER).rows) == len(read(frame, "k", COUNT).rows) == 400


def test_means_of_arms(real):
    arms, outcome = real("aripiprazole"), NUMBER | {"sd": "sd", "total": "n"}
    response = read(arms, "y", outcome, **DOSES).response
    assert sorted(response.se) == pytest.approx(sorted(arms["sd"] / arms["n"] ** 0.5))
    assert response.total.sum() == arms["n"].sum()
    assert lines(stop(arms, "y", NUMBER, **DOSES), "sd") == {"sd": "sd"}
    assert 'kind = "continuous"' in stop(arms, "y", {"total": "n"}, **DOSES)
    arms.loc[2, "sd"] = 0
    assert "row 3: a standard deviation must be above 0" in stop(arms, "y", outcome, **DOSES)


def test_means_with_standard_errors_alone_get_nominal_sizes(real):
    arms = real("alogliptin").rename(columns={"studyID": "author"})
    response = read(arms, "y", NUMBER | {"se": "se"}, **DOSES).response
    assert response.total == pytest.approx(100 * (arms["se"].median() / response.se) ** 2, abs=0.5)


def test_a_row_that_sums_up_the_means_stops():
    arms = pd.DataFrame({"arm": ["placebo", "drug", "Total"], "y": [1, 3, 2], "n": [41, 41, 82]})
    for outcome in ({"se": "se"}, {"se": "se", "total": "n"}):
        assert "count twice" in stop(arms.assign(se=0.5), "y", NUMBER | outcome)
    larger = arms.assign(se=0.5, arm=["placebo", "low", "high"], y=[1, 3, 4])
    assert len(read(larger, "y", NUMBER | {"se": "se", "total": "n"}).arms) == 3


def test_a_scales_codes_for_missing_are_never_guessed(real):
    ist = real("ist_outcomes").rename(columns={"RXASP": "arm"})
    settled = lines(stop(ist, "OCCODE", SCALE), "missing", "levels")
    assert settled == {"missing": [0, 9], "levels": [1, 2, 3, 4]}
    assert "0 could be a code" in stop(ist, "OCCODE", SCALE | {"missing": [9]})
    assert "`missing = [0, 9]`" in stop(ist, "OCCODE", SCALE | {"levels": [1, 2, 3, 4]})
    trial = read(ist, "OCCODE", SCALE | settled | {"at": 3})
    assert (len(trial.rows), trial.study.outcome.at) == (9639 + 9646, "3")
    assert (trial.response.value < 2).sum() == 6000 + 6125


def test_a_table_of_levels_reads_as_its_patients(real):
    tb, outcome = real("strep_tb"), SCALE | {"levels": [7, 6, 5, 4, 3, 2, 1]}
    table = tb.groupby(["arm", "rad_num"]).size().rename("count").reset_index()
    line = lines(stop(table, "rad_num", outcome), "frequency")
    each, tabled = read(tb, "rad_num", outcome), read(table, "rad_num", outcome | line)
    assert np.array_equal(each.response.value, tabled.response.value)
    assert tabled.response.value.sum() == (7 - tb["rad_num"]).sum()
    assert set(tabled.response.weight) == {1}


def test_a_files_labels_name_the_levels(real, tmp_path):
    tb, labels = real("strep_tb"), {1: "Dead", 6: "Much better"}
    tb.to_stata(tmp_path / "tb.dta", value_labels={"rad_num": labels}, write_index=False)
    outcome = read(tmp_path / "tb.dta", "rad_num", SCALE | {"at": "much better"}).study.outcome
    assert (outcome.levels, outcome.at) == (tuple("123456"), "6")
    assert outcome.labels == {"1": "Dead", "6": "Much better"}
    assert "choose a later one" in stop(tb, "rad_num", SCALE | {"at": 1})
    assert '`levels = ["1_Good", "2_Fair", "3_Poor"]`' in stop(tb, "baseline_condition", SCALE)


def test_counts_over_person_time(real):
    cgd, outcome = real("cgd"), COUNT | {"time": "days"}
    arms = cgd.groupby("arm").agg({"infections": "sum", "days": "sum", "id": "size"}).reset_index()
    for trial in (
        read(cgd, "infections", outcome),
        read(arms, "infections", outcome | {"total": "id"}),
    ):
        assert np.bincount(trial.rows.arm, trial.response.value).tolist() == [56, 20]
        assert (trial.response.time.sum(), trial.patients.sum()) == (cgd["days"].sum(), 128)
    for column, cell in (("infections", -1), ("infections", 1.5), ("days", 0)):
        spoiled = cgd.astype({column: float})
        spoiled.loc[3, column] = cell
        assert f"{column!r}, row 4: " in stop(spoiled, "infections", outcome)


@pytest.mark.parametrize(
    ("name", "column", "outcome", "kind"),
    [
        ("actg175", "cd420", {}, "continuous"),
        ("actg175", "wtkg", SCALE, "continuous"),
        ("actg175", "wtkg", COUNT, "continuous"),
        ("actg175", "cd420", TIME, "continuous"),
        ("actg175", "days", {}, "time"),
        ("actg175", "offtrt", NUMBER, "binary"),
        ("actg175", "offtrt", COUNT, "binary"),
        ("actg175", "cens", {"event": 1}, "time"),
        ("pbc", "status", {}, "time"),
        ("strep_tb", "rad_num", {}, "ordinal"),
        ("strep_tb", "baseline_condition", NUMBER, "ordinal"),
    ],
)
def test_the_wrong_kind_is_told_the_right_one(real, name, column, outcome, kind):
    message = stop(real(name), column, outcome)
    assert lines(message, "kind") == {"kind": kind} and "different values" not in message


def test_the_follow_up_stop_gives_the_lines_for_a_time_to_event(real):
    colon = real("colon")
    outcome = lines(stop(colon, "died", {}, arm="rx"), "kind", "time")
    further = [{"column": "obstruct", "harmful": True}]
    trial = read(colon, "died", outcome, arm="rx", further_outcomes=further)
    assert (trial.response.value.sum(), trial.further[0].value.sum()) == (452, 180)


@given(
    st.sampled_from(
        [
            *(TIME, NUMBER, SCALE, COUNT, COUNT | {"time": "days", "total": "n"}),
            *(NUMBER | {"se": "days"}, NUMBER | {"sd": "days", "total": "n"}),
        ]
    ),
    st.lists(
        st.tuples(*[st.sampled_from(["", "0", "1", "1", "7", "2.5", "-1", "a", "inf"])] * 3),
        min_size=2,
        max_size=6,
    ),
)
def test_any_table_gives_a_message_or_a_finite_response(outcome, rows):
    frame = pd.DataFrame(rows, columns=["y", "days", "n"]).assign(arm=np.arange(len(rows)) % 2)
    with suppress(EffectLensError):
        assert np.isfinite(read(frame, "y", outcome).response.columns).all()


def test_means_side_by_side_are_read_as_arms():
    columns = {"author": ["A", "B"], "dose1": 0, "dose2": [10, 20], "mean1": [1.5, 2.5]}
    wide = pd.DataFrame(columns | {"mean2": [3.5, 6.5], "se1": [0.5, 0.6], "se2": [0.7, 0.8]})
    response = read(wide, "mean", NUMBER | {"se": "se"}, **DOSES).response
    assert response.value.tolist() == [1.5, 3.5, 2.5, 6.5]
    assert response.se.tolist() == [0.5, 0.7, 0.6, 0.8]


def test_times_and_tables_of_levels_go_with_doses_and_trials(real):
    colon = real("colon")
    colon["dose"] = colon["rx"].map({"Obs": 0, "Lev": 10, "Lev+5FU": 20})
    colon["author"] = np.where(colon["id"] % 2, "A", "B")
    timed = read(colon, "died", TIME, **DOSES)
    assert timed.response.time @ timed.rows.doses[:, 0] == colon["days"] @ colon["dose"]
    table = colon.groupby(["author", "dose", "nodes"]).size().reset_index(name="count")
    table = table[table["nodes"] < 8]
    scaled = read(table, "nodes", SCALE | {"frequency": "count"}, **DOSES)
    assert scaled.response.value.sum() == table["nodes"] @ table["count"]
    assert timed.groups == scaled.groups == ("A", "B")
