"""Arms in several trials or centres, from a table to a coded trial."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.false_alarms import centres, false_alarms, network
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.drafting.draft import draft_study
from effectlens.study.drafting.roles import guess_roles
from effectlens.study.reading.opening import read_table
from effectlens.study.study_file import parse_study, study_to_toml
from tests.study.test_rows import arms, read, settled

BY_TRIAL = {"column": "trial"}
COUNTS = arms("r", outcome={"total": "n"}, groups=BY_TRIAL)


def table(**trials):
    """A row for each arm, from each trial's arms as words."""
    rows = [(trial, arm) for trial, names in trials.items() for arm in names.split()]
    data = pd.DataFrame(rows, columns=["trial", "arm"])
    return data.assign(r=data.index + 3, n=100 + 7 * data.index)


def patients(sizes, name="trial"):
    """Two arms in turn within each group."""
    group = np.repeat([f"G{n}" for n in range(len(sizes))], sizes)
    arm = np.concatenate([np.resize(["placebo", "drug"], size) for size in sizes])
    y = np.random.default_rng(1).integers(2, size=len(arm))
    return pd.DataFrame({name: group, "arm": arm, "y": y})


def with_treatment(study, **keys):
    return study | {"treatment": study["treatment"] | keys}


def cells(trial):
    """Each trial's arm, with its events and patients."""
    rows = zip(trial.rows.group, trial.rows.arm, trial.response.value, trial.patients, strict=True)
    return {(trial.groups[g], trial.arms[a]): (r, n) for g, a, r, n in rows}


@pytest.mark.parametrize(
    ("name", "outcome", "arm", "reference"),
    [
        ("blocker", "deaths", "arm", "Control"),
        ("smoking", "quit", "arm", "No intervention"),
        ("antipsychotic_weight_gain", "weight_gain", "drug", "placebo"),
    ],
)
def test_real_tables_keep_every_count(shared, name, outcome, arm, reference):
    data = pd.read_csv(shared(f"data/{name}.csv"))
    trial = read(arms(outcome, arm, {"total": "n"}, groups=BY_TRIAL), data)
    assert cells(trial) == {(str(x.trial), x[arm]): (x[outcome], x.n) for _, x in data.iterrows()}
    assert (trial.arms[0], trial.study.groups.intercepts) == (reference, "independent")
    assert (trial.rows.trial_arm == -1).all()


@pytest.mark.parametrize(
    ("outcome", "of_arms"),
    [
        ({"kind": "time", "column": "y", "time": "days"}, False),
        ({"kind": "ordinal", "column": "grade"}, False),
        ({"kind": "continuous", "column": "score"}, False),
        ({"kind": "count", "column": "grade", "time": "days"}, False),
        ({"kind": "continuous", "column": "score", "se": "se"}, True),
        ({"kind": "continuous", "column": "score", "sd": "sd", "total": "n"}, True),
        ({"kind": "count", "column": "r", "time": "days", "total": "n"}, True),
    ],
)
def test_every_kind_of_outcome_has_trials(outcome, of_arms):
    data = table(G0="placebo drug", G1="placebo drug") if of_arms else patients([60, 80])
    rng, n = np.random.default_rng(2), len(data)
    data = data.assign(days=rng.uniform(9, 99, n), grade=rng.integers(4, size=n), se=0.5)
    data = data.assign(score=rng.normal(size=n), sd=2.0)
    used = [outcome[key] for key in outcome.keys() - {"kind"}]
    trial = read(arms("", outcome=outcome, groups=BY_TRIAL), data[["trial", "arm", *used]])
    assert trial.groups == ("G0", "G1")
    assert np.bincount(trial.rows.group).tolist() == ([2, 2] if of_arms else [60, 80])


def test_other_layouts_give_the_same_trial():
    long = table(A="placebo x", B="placebo y", C="x y")
    first_only = long.assign(trial=long.trial.mask(long.trial.duplicated(), ""))
    wide = long.assign(k=[1, 2] * 3).pivot(index="trial", columns="k")
    wide = wide.set_axis([f"{stem}{k}" for stem, k in wide.columns], axis=1).reset_index()
    for data in (first_only, wide):
        assert cells(read(COUNTS, data)) == cells(read(COUNTS, long))
        assert guess_roles(read_table(data)).groups == "trial"
    twice = table(A="placebo x", B="placebo x").assign(trial="A", year=[2001, 2001, 2005, 2005])
    assert settled(COUNTS, twice, "split_by", "groups").groups == ("A (2001)", "A (2005)")


@pytest.mark.parametrize(
    ("name", "sizes", "intercepts"),
    [
        ("HOSPNUM", [200] * 3, "pooled"),
        ("study_site", [200] * 3, "pooled"),
        ("unit", [20] * 20, "pooled"),
        ("unit", [20] * 19, "independent"),
        ("unit", [100] * 20, "independent"),
        ("STUDYID", [20] * 20, "independent"),
    ],
)
def test_centres_are_told_from_trials(name, sizes, intercepts):
    trial = read(arms("y", groups={"column": name}), patients(sizes, name))
    assert trial.study.groups.intercepts == intercepts
    assert ("read as centres" if intercepts == "pooled" else "as separate trials") in trial.notes[0]


def test_what_compares_nothing_is_left_out_and_named():
    data = table(A="placebo x", B="x y", C="a b", D="placebo", E="z")
    study = with_treatment(COUNTS, labels={"a": "Alpha", "x": "Ex"})
    trial = read(study, data)
    assert (trial.arms, trial.groups) == (("placebo", "x", "y"), ("A", "B"))
    assert trial.unconnected == ("a", "b", "z")
    treatment = trial.study.treatment
    assert (treatment.levels, treatment.compare) == (trial.arms, ("x", "placebo"))
    assert treatment.labels == {"x": "Ex"}
    assert any("one arm" in note and "'D', 'E'" in note for note in trial.notes)
    again = open_study(parse_study(study_to_toml(trial.study), "the fit's"), data)
    assert (again.study, cells(again)) == (trial.study, cells(trial))
    assert read(with_treatment(COUNTS, compare=["b", "a"]), data).arms == ("a", "b")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"reference": "placebo", "compare": ["a", "x"]}, "no chain of trials compares 'a'"),
        ({"reference": "z"}, "no trial compares 'z'"),
        ({"levels": ["placebo", "x"]}, "column 'arm'.*'y'"),
    ],
)
def test_a_study_cannot_ask_for_what_its_trials_lack(keys, problem):
    with pytest.raises(EffectLensError, match=problem):
        read(with_treatment(COUNTS, **keys), table(A="placebo x", B="x y", C="a b", E="z"))


def test_with_no_control_the_reference_is_the_arm_in_most_trials():
    assert read(COUNTS, table(A="a c", B="b c", C="a", D="a", E="placebo")).arms == ("c", "a", "b")


def test_small_centres_are_merged_and_small_trials_are_left_out_unnamed():
    by_site = arms("y", groups={"column": "site"})
    for sizes, merged in (([40, 30, 1, 4], [40, 30, 5]), ([40, 30, 1, 2], [40, 33])):
        trial = read(by_site, patients(sizes, "site"))
        assert np.bincount(trial.rows.group).tolist() == merged
        assert trial.groups == (*("G0", "G1")[: len(merged) - 1], "Other centres")
    trial = read(arms("y", groups=BY_TRIAL), patients([40, 30, 1, 4]))
    assert (trial.groups, len(trial.rows)) == (("G0", "G1"), 70)
    assert not any("G2" in note or "G3" in note for note in trial.notes)


@pytest.mark.parametrize("name", ["site", "village"])
@pytest.mark.parametrize("mixed", [0, 2])
def test_a_cluster_trial_is_refused(name, mixed):
    data = patients([20] * 12, name)
    by_place = np.where(data.index // 20 % 2, "drug", "placebo")
    data["arm"] = data.arm.where(data.index < 20 * mixed, by_place)
    with pytest.raises(EffectLensError, match="cluster-randomised"):
        read(arms("y", groups={"column": name}), data)


def test_baselines_are_checked_within_trials():
    rng, late = np.random.default_rng(3), np.repeat([0, 1], 400)
    treated = rng.random(800) < 0.2 + 0.6 * late
    data = pd.DataFrame({"trial": late, "arm": treated, "year": 1990 + 20 * late})
    data["y"] = rng.random(800) < 0.02 + 0.96 * late
    assert read(arms("y", groups=BY_TRIAL, covariates={"year": {}}), data)
    data["pulse"] = rng.normal(70 + 10 * treated, 10).round()
    with pytest.raises(EffectLensError, match=r"'pulse'.*differs between arms"):
        read(arms("y", groups=BY_TRIAL, covariates={"pulse": {}}), data)


def test_trials_are_no_category_and_do_not_hide_behind_centres():
    data, category = patients([60, 80, 100]), {"kind": "category", "baseline": True}
    with pytest.raises(EffectLensError, match=r"out of \[covariates\].*under \[groups\]"):
        read(arms("y", covariates={"trial": category}), data)
    for name in ("centre", "country", "region"):
        assert read(arms("y", covariates={name: category}), data.rename(columns={"trial": name}))
    by_site, data = arms("y", groups={"column": "site"}), data.assign(site=data.index // 2 % 4)
    assert settled(by_site, data, "column", "groups").groups == ("G0", "G1", "G2")


def test_centres_are_offered_by_the_draft_and_work_once_turned_on(shared):
    path = shared("data/cgd.csv")
    text = draft_study(read_table(path), None)[0].replace("# harmful =", "harmful = true")
    assert parse_study(text, "draft").groups is None
    text = text.replace("# [groups]", "[groups]").replace('# column = "c', 'column = "c')
    assert open_study(parse_study(text, "draft"), path).study.has_centres


def test_sound_networks_and_centres_are_not_stopped():
    assert false_alarms(20, 5, (network, centres)) == {}


@settings(max_examples=15)
@given(st.integers(0, 10_000), st.sampled_from([network, centres]))
def test_the_order_of_rows_and_trials_changes_nothing(seed, make):
    rng = np.random.default_rng(seed)
    study, data = make(rng)
    data = data.head(400)
    found = []
    for rows in (data, data.iloc[::-1], data.iloc[rng.permutation(len(data))]):
        try:
            trial = read(study, rows.reset_index(drop=True))
        except EffectLensError:
            found.append(None)
            continue
        coded = (trial.rows.group, trial.rows.arm, *trial.rows.covariates.values())
        numbers = np.column_stack([*coded, *trial.response.columns]).tobytes()
        found.append((trial.study, trial.groups, trial.arms, trial.notes, numbers))
    assert found[0] == found[1] == found[2]
