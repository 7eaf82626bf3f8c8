from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from effectlens.errors import EffectLensError
from effectlens.examples.antipsychotics import simulate, true_log_odds_ratio
from effectlens.examples.catalogue import load_study, open_study


@pytest.mark.parametrize(("name", "other"), [("gusto", "gusto.rda"), ("ssri", "as-saved/ssri.rda")])
def test_r_and_csv_files_give_the_same_trial(shared, name, other):
    first, second = (open_study(name, shared(f"data/{file}")) for file in (f"{name}.csv", other))
    assert first.study == second.study
    np.testing.assert_array_equal(first.response.value, second.response.value)
    np.testing.assert_array_equal(first.response.total, second.response.total)
    for part in ("arms", "groups", "notes"):
        np.testing.assert_array_equal(getattr(first, part), getattr(second, part))
    np.testing.assert_equal(asdict(first.rows), asdict(second.rows))


def test_ist_matches_the_published_counts(shared):
    trial = open_study("ist", shared("data/ist.csv"))
    by_aspirin = np.bincount(trial.rows.arm, trial.response.value).reshape(2, 3).sum(axis=1)
    assert by_aspirin.tolist() == [6125, 6000]
    lost = np.reshape([trial.excluded[arm] for arm in trial.arms], (2, 3)).sum(axis=1)
    assert lost.tolist() == [9715 - 9646, 9720 - 9639]


def test_mock_patients_are_the_reference_ones(shared):
    expected = pd.read_csv(shared("reference/gusto_patients.csv"))[:4].to_dict("records")
    assert list(load_study("gusto").patients.values()) == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [("ssri", "MBNMAdose.*--data"), ("ist", "Sandercock.*--data"), ("gsuto", "mean 'gusto'")],
)
def test_says_where_to_get_what_is_absent(name, message):
    with pytest.raises(EffectLensError, match=message):
        open_study(name, None)


def test_the_simulated_study_opens_with_no_data():
    trial = open_study("antipsychotics", None)
    assert trial.study.simulated
    assert np.bincount(trial.rows.arm).tolist() == [1368, 533, 3482, 540]
    assert len(trial.groups) == 14


def test_the_simulator_is_seeded_and_shaped_like_table_1():
    assert simulate(1).equals(simulate(1))
    by_drug = pd.concat(map(simulate, range(10))).groupby("drug")
    assert by_drug.groups.keys() == {"olanzapine", "paliperidone", "placebo", "risperidone"}
    assert by_drug["trial"].nunique().tolist() == [4, 13, 12, 2]
    np.testing.assert_allclose(by_drug["dose"].median(), [420, 640, 0, 260], rtol=0.05)
    np.testing.assert_allclose(
        by_drug["weight_gain"].mean(), [0.171, 0.104, 0.048, 0.113], rtol=0.2
    )


def test_the_true_curves_are_shaped_like_table_2():
    for drug, difference in {
        "olanzapine": 0.156,
        "paliperidone": 0.032,
        "risperidone": 0.149,
    }.items():
        assert true_log_odds_ratio(drug, 0, True) == 0
        risks = expit(-3 + true_log_odds_ratio(drug, [0, 500], False))
        assert risks[1] - risks[0] == pytest.approx(difference, rel=0.3)
