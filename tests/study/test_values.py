"""What a covariate's values are taken to mean."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.false_alarms import false_alarms, many_covariates
from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.checks.suspect_values import far_values, missing_codes
from effectlens.study.coding.patients import code_patients
from effectlens.study.numbers import parse_numbers
from effectlens.study.reading.opening import read_table
from effectlens.study.spec import NOT_RECORDED, Study

RNG = np.random.default_rng(0)
AGES = RNG.normal(62, 10, 400).round().clip(25, 88)
CRP = RNG.lognormal(1.5, 1, 400).round(1) + 0.1
COUNTS = RNG.negative_binomial(1, 0.25, 400).astype(float)
COMMA, POINT = {",": "decimal", ".": "thousands"}, {".": "decimal", ",": "thousands"}


def study(covariates, outcome="y", event=1):
    outcome = {"column": outcome, "event": event, "harmful": True}
    return Study.model_validate(
        {"outcome": outcome, "treatment": {"column": "arm"}, "covariates": covariates}
    )


def opened(values, **entry):
    rng, n = np.random.default_rng(1), len(values)
    arm = rng.choice(["placebo", "drug"], n)
    frame = pd.DataFrame({"arm": arm, "y": rng.integers(2, size=n), "x": values})
    return open_study(study({"x": entry}), frame)


def offered(attempt):
    """The study file's lines that a refusal offers."""
    with pytest.raises(EffectLensError) as refusal:
        attempt()
    lines = re.findall(r"`(\w+ = .*?)`", str(refusal.value))
    return [tomllib.loads(f"entry = {{ {line} }}")["entry"] for line in lines]


@pytest.mark.parametrize(
    ("real", "codes"),
    [
        (AGES, [999]),
        (AGES, [99] * 12),
        (AGES, [-9] * 4),
        (AGES, [-1] * 6),
        (AGES, [-99, -99, 997, 998, 999]),
        (AGES / 2.3, [99.9] * 2),
        (AGES + 25, [99] * 150),
        (CRP, [9999] * 2),
        (CRP, [-1]),
        (COUNTS, [-1] * 9),
        (COUNTS, [77, 88, 88, 99]),
        (COUNTS % 4, [9] * 10),
        (COUNTS % 2, [9] * 3),
        (AGES - 62, [-999] * 200),
        (AGES + 70, [0] * 8),
        (AGES / 2.3 + 5, [0] * 40),
        (AGES, [200] * 40),
        (AGES, [1000] * 40),
    ],
)
def test_codes_for_missing_are_found(real, codes):
    assert missing_codes(np.r_[real, codes, np.nan]) == sorted(set(codes))


def test_labels_mark_codes_but_not_the_ends_of_a_scale():
    pain = np.r_[COUNTS % 11, 12]
    assert missing_codes(pain, {"0": "None", "10": "Worst", "12": "Refused"}) == [12]
    assert missing_codes(np.r_[AGES, 200], {"200": "ei tiedossa"}) == [200]
    assert missing_codes(AGES, {"25": "25 or under", "88": "88 or over"}) == []


@pytest.mark.parametrize(
    ("real", "far"), [(CRP, [1500, 13500]), (CRP, [5000]), (AGES, [650]), (AGES + 110, [1.6, 1.8])]
)
def test_far_values_are_found(real, far):
    assert far_values(np.r_[real, far]) == far
    assert far_values(real) == []


@given(st.lists(st.floats(-1e100, 1e100) | st.sampled_from([0, 1, 9, 999, -9, np.nan])))
def test_suspects_are_always_among_the_values(values):
    found = missing_codes(np.array(values, float)) + far_values(np.array(values, float))
    assert set(found) <= set(values)


@pytest.mark.parametrize(
    ("values", "entry", "lines"),
    [
        (np.r_[AGES, 999, 999, -99], {}, 2),
        (np.r_[AGES, 999, 999, -99], {"missing": [999]}, 2),
        (np.r_[CRP, 1500.5, 13500], {}, 3),
        (np.r_[COUNTS, 13500], {}, 2),
        (np.r_[AGES + 110, (AGES[:80] + 110) / 100], {}, 2),
        (np.r_[COUNTS % 4, [9] * 10], {"kind": "ordinal"}, 2),
        (["Y", "", ""] * 30, {}, 2),
        (["Y", "", ""] * 30, {"levels": ["N", "Y"]}, 2),
        ([1, None, None] * 30, {"kind": "linear"}, 1),
    ],
)
def test_each_line_offered_settles_the_doubt(values, entry, lines):
    found = offered(lambda: opened(values, **entry))
    assert len(found) == lines
    for line in found:
        opened(values, **entry | line)


def test_missing_and_blank_apply_to_the_trial_and_to_patients():
    trial = opened(["Y", "", "NA", "9", " "] * 20, blank="N", missing=[9])
    assert trial.study.covariates["x"].levels == ("N", "Y", NOT_RECORDED)
    assert np.bincount(trial.rows.covariates["x"].astype(int)).tolist() == [40, 20, 40]
    for cell, code in {"": 0, "y": 1, "NA": 2, "9.0": 2}.items():
        patients = read_table(pd.DataFrame({"x": [cell]}))
        assert code_patients(trial.study, patients, ()).covariates["x"].tolist() == [code]

    trial = opened(["1.5", "", "n.d.", "99.9", "3"] * 20, blank=0, missing=["N.D.", 99.9])
    patients = read_table(pd.DataFrame({"x": ["", "n.d.", "99.90", "2"]}))
    coded = code_patients(trial.study, patients, {"x"}).covariates["x"]
    np.testing.assert_array_equal(coded, [0, np.nan, np.nan, 2])
    assert np.isnan(trial.rows.covariates["x"]).sum() == 40


def test_a_logarithm_needs_positive_numbers():
    trial = opened(CRP, transform="log")
    np.testing.assert_array_equal(np.sort(trial.rows.covariates["x"]), np.sort(CRP))
    with pytest.raises(EffectLensError, match=r"row 2: a value must be above 0"):
        code_patients(trial.study, read_table(pd.DataFrame({"x": [1, 0]})), ())
    with pytest.raises(EffectLensError, match="must be above 0"):
        opened(COUNTS, transform="log")
    with pytest.raises(EffectLensError, match="`transform` is for numbers"):
        opened(["a", "b"] * 20, transform="log")


@pytest.mark.parametrize(
    ("cells", "marks", "whole", "values"),
    [
        (["12,000", "8,500"], COMMA, False, None),
        (["12,345", "950"], COMMA, False, None),
        (["12,000", "3,5"], COMMA, False, None),
        (["12,000", "250"], COMMA, True, None),
        (["12.000", "950"], POINT, False, None),
        (["12.000", "950"], POINT, True, None),
        (["12,000", "0,125"], COMMA, False, [12, 0.125]),
        (["19,027", "60,9"], COMMA, False, [19.027, 60.9]),
        (["12.000", "950"], COMMA, False, [12000, 950]),
        (["12,000", "950"], POINT, False, [12000, 950]),
        (["45.000", "61.000"], POINT, False, [45, 61]),
        (["1,234", "1,000", "950"], {}, True, [1234, 1000, 950]),
    ],
)
def test_a_mark_is_read_only_where_it_has_one_meaning(cells, marks, whole, values):
    parsed = parse_numbers(pd.Series(cells), marks, whole=whole)
    assert (None if parsed.ambiguous.any() else parsed.values.tolist()) == values


@pytest.mark.parametrize(
    ("file", "name", "outcome", "codes", "treated", "risks"),
    [
        ("missing_codes.csv", "age", ("death", 1), [-99, 999], 0, {45: 0.07, 80: 0.55}),
        ("labelled_missing.dta", "age", ("died", "Yes"), [999], 0.5, {45: 0.12, 80: 0.55}),
    ],
)
def test_awkward_files_stop_and_then_give_the_right_risks(
    shared, file, name, outcome, codes, treated, risks
):
    path, line = shared(f"inputs/meaning/{file}"), {"missing": codes}
    assert line in offered(lambda: open_study(study({name: {}}, *outcome), path))
    trial = open_study(study({name: line}, *outcome), path)
    known = ~np.isnan(trial.rows.covariates[name])
    x, y, arm = (
        v[known] for v in (trial.rows.covariates[name], trial.response.value, trial.rows.arm)
    )

    def deviance(b):
        return np.logaddexp(0, (1 - 2 * y) * (b[0] + b[1] * x + b[2] * arm)).sum()

    b = minimize(deviance, np.zeros(3)).x
    for value, risk in risks.items():
        assert expit(b @ [1, value, treated]) == pytest.approx(risk, abs=0.03)


def test_two_values_in_another_unit_stop_the_fit(shared):
    path = shared("inputs/meaning/two_outliers.csv")
    lines = offered(lambda: open_study(study({"crp": {}}, "death"), path))
    assert lines == [
        {"kind": "smooth", "missing": [1500, 13500]},
        {"transform": "log"},
        {"transform": "none"},
    ]


def test_sound_trials_pass_the_checks_of_values_and_of_baseline():
    assert false_alarms(100, kinds=[many_covariates]) == {}
