"""Factorial trials, from a table to a coded trial."""

import numpy as np
import pandas as pd
import pytest

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.drafting.draft import draft_study
from effectlens.study.drafting.roles import guess_roles
from effectlens.study.reading.opening import read_table
from effectlens.study.study_file import parse_study, study_to_toml
from tests.study.test_rows import read


def factorial(columns=("a", "b"), outcome=(), **keys):
    outcome = {"column": "y", "harmful": True, **dict(outcome)}
    return {"outcome": outcome, "treatment": {"columns": columns, **keys}}


@pytest.fixture
def data():
    """Two by three, with half of b on no."""
    y = np.random.default_rng(0).integers(2, size=240)
    b = np.resize(np.repeat(["no", "no", "low", "high"], 2), 240)
    return pd.DataFrame({"a": np.resize(["no", "yes"], 240), "b": b, "y": y})


def test_ist_by_aspirin_and_heparin(shared):
    path = shared("data/ist.csv")
    keys = {"factors": {"RXHEP": {"merge": {"H": "M"}}}, "labels": {"Y": "aspirin"}}
    trial = read(factorial(("RXASP", "RXHEP"), {"column": "ID14"}, **keys), path)
    assert trial.arms == ("N + N", "N + L", "N + M", "Y + N", "Y + L", "Y + M")
    raw = pd.read_csv(path)
    deaths = raw.groupby(raw.RXASP + " + " + raw.RXHEP.replace("H", "M")).ID14.sum()
    assert np.bincount(trial.rows.arm, trial.response.value).tolist() == [*deaths[[*trial.arms]]]
    treatment = trial.study.treatment
    assert (treatment.reference, treatment.compare) == ("N + N", ("Y", "N"))
    assert treatment.factors["RXHEP"].shares == (0.5, 0.25, 0.25)
    assert treatment.labels["Y + L"] == "aspirin + RXHEP L"
    assert len(set(treatment.labels.values())) == 6 + 5


@pytest.mark.parametrize(
    ("keys", "first_arms", "compare"),
    [
        ({}, ("no + no", "no + high"), ("yes", "no")),
        ({"reference": "low"}, ("no + low", "no + high"), ("yes", "no")),
        ({"reference": "yes"}, ("yes + no", "yes + high"), ("no", "yes")),
        ({"levels": ["no", "low", "high"]}, ("no + no", "no + low"), ("yes", "no")),
        ({"compare": ["low", "no"]}, ("no + no", "no + high"), ("low", "b=no")),
        ({"compare": ["yes+low", "no + no"]}, ("no + no", "no + high"), ("yes + low", "no + no")),
        (
            {
                "labels": {"no": "Nil"},
                "factors": {"b": {"labels": {"no": "Nil"}}},
                "compare": ["low", "b Nil"],
            },
            ("no + no", "no + high"),
            ("low", "b=no"),
        ),
        (
            {"factors": {"B": {"merge": {"low": "any", "high": "any"}, "labels": {"any": "Any"}}}},
            ("no + no", "no + any"),
            ("yes", "no"),
        ),
    ],
)
def test_keys_find_their_factor_and_survive_being_written_out(data, keys, first_arms, compare):
    trial = read(factorial(**keys), data)
    assert (trial.arms[:2], trial.study.treatment.compare) == (first_arms, compare)
    again = open_study(parse_study(study_to_toml(trial.study), "the fit's"), data)
    assert again.study == trial.study
    assert np.array_equal(again.rows.arm, trial.rows.arm)


def test_shares_follow_their_levels(data):
    own = {"levels": ["high", "low", "no"], "shares": [0.1, 0.2, 0.7]}
    factor = read(factorial(factors={"b": own}), data).study.treatment.factors["b"]
    assert (factor.levels, factor.shares) == (("no", "high", "low"), (0.7, 0.1, 0.2))


def test_a_table_of_counts_and_missing_outcomes(data):
    counts = data.groupby(["a", "b"], as_index=False).agg(y=("y", "sum"), n=("y", "size"))
    trial = read(factorial(outcome={"total": "n"}), counts)
    assert trial.patients.tolist() == [60, 30, 30] * 2
    assert trial.study.treatment.factors["b"].shares == (0.5, 0.25, 0.25)
    lost = data.assign(y=data.y.mask((data.a == "yes") & (data.b == "low") & (data.index < 48)))
    assert read(factorial(), lost).excluded == {"yes + low": 6}


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"compare": ["yes", "low"]}, "two levels of one factor"),
        ({"compare": ["yes", "no + no"]}, "two levels of one factor"),
        ({"compare": ["yes", "medium"]}, "treatment.compare: .*'medium'"),
        ({"reference": "medium"}, "treatment.reference: .*'medium'"),
        ({"labels": {"medium": "M"}}, "treatment.labels: .*'medium'"),
        ({"levels": ["yes", "low"]}, "no one factor has"),
        ({"factors": {"c": {}}}, "treatment.factors: .*'c'"),
        ({"factors": {"b": {"merge": {"lo": "high"}}}}, "treatment.factors.b.merge: .*'lo'"),
        ({"factors": {"b": {"shares": [0.5, 0.5]}}}, "one for each"),
        ({"factors": {"b": {"labels": {"low": "X", "high": "X"}}}}, "one name or label"),
    ],
)
def test_mistakes_are_named(data, keys, problem):
    with pytest.raises(EffectLensError, match=problem):
        read(factorial(**keys), data)


def test_factors_that_were_not_crossed_at_random(data):
    is_both = (data.a == "yes") & (data.b == "high")
    with pytest.raises(EffectLensError, match=r"nobody had 'a yes \+ b high'"):
        read(factorial(), data[~is_both])
    follows = data.assign(b=data.b.where(data.index < 48, np.where(data.a == "no", "no", "low")))
    with pytest.raises(EffectLensError, match="not randomised independently"):
        read(factorial(), follows)


def test_the_draft_takes_a_plain_factor_and_offers_a_doubtful_one(shared):
    path = shared("data/ist_outcomes.csv")
    text = draft_study(read_table(path), None)[0].replace("# harmful =", "harmful = true")
    assert len(open_study(parse_study(text, "draft"), path).arms) == 6
    text = draft_study(read_table(shared("data/ist.csv")), None)[0]
    assert '\ncolumn = "RXASP"\n# columns = ["RXASP", "RXHEP"]' in text


@pytest.mark.parametrize(
    ("name", "levels", "is_taken"),
    [
        ("vitamin", ["placebo", "vitamin D"], True),
        ("treatment_b", ["no", "yes"], True),
        ("above_median", ["no", "yes"], False),
        ("drug_use", ["no", "yes"], False),
        ("prior_therapy", ["none", "some"], False),
        ("oedema", ["none", "mild", "mild", "mild", "severe"], False),
    ],
)
def test_a_trait_is_not_drafted_as_a_factor(name, levels, is_taken):
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"arm": rng.choice(["placebo", "drug"], 4000)})
    data[name], data["died"] = np.resize(levels, 4000), rng.integers(2, size=4000)
    assert guess_roles(read_table(data)).factor == (name if is_taken else None)
