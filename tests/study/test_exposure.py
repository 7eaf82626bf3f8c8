import pandas as pd
import pytest

from effectlens.errors import EffectLensError
from effectlens.study.coding.exposure import cumulative_exposure
from effectlens.study.reading.opening import read_table

DAILY = pd.DataFrame(
    [
        ("007", 1, "a", 10),
        ("007", 2, "a", 20),
        ("007", 2, "b", 4),
        ("007", 3, "a", 20),
        ("8", 1, "b", 5),
        ("8", 3, "b", 5),
        ("9", 1, "placebo", 0),
    ],
    columns=["patient", "day", "drug", "dose"],
)
PEOPLE = pd.DataFrame(
    {"patient": ["9", "8", "007", "10"], "left": [None, None, 2, 1], "pills": [1, None, 0.5, 1]}
)


def exposure(daily=DAILY, people=PEOPLE, **columns):
    return cumulative_exposure(read_table(daily), read_table(people), drug="drug", **columns)


def test_dropout_and_adherence():
    result = exposure(adherence="pills", last_day="left")
    assert result["patient"].tolist() == ["9", "8", "007", "10"]
    assert result["dose_a"].tolist() == [0, 0, (10 + 20) * 0.5, 0]
    assert result["dose_b"].tolist() == [0, 5 + 5, 4 * 0.5, 0]
    assert result.attrs["columns"] == {"a": "dose_a", "b": "dose_b"}
    assert [note.endswith(": 1 patient.") for note in result.attrs["notes"]] == [True] * 4


def test_one_drug_with_daily_adherence_and_no_table_of_patients():
    daily = DAILY[DAILY.drug == "a"].assign(taken=[1, 0, 0.5])
    result = cumulative_exposure(read_table(daily), adherence="taken")
    assert result.to_dict("list") == {"patient": ["007"], "dose": [20]}


@pytest.mark.parametrize(
    ("daily", "people", "message"),
    [
        (pd.concat([DAILY, DAILY[:1]]), PEOPLE, "row 8: a second row"),
        (DAILY, PEOPLE[1:], "row 7: not in the table of patients"),
        (DAILY, pd.concat([PEOPLE, PEOPLE[:1]]), "row 5: a patient is listed twice"),
        (DAILY, PEOPLE.assign(pills=80), "not a percentage"),
        (DAILY.assign(dose=-1), PEOPLE, "a dose is negative"),
        (DAILY.drop(columns="patient"), PEOPLE, "unknown column 'patient'"),
    ],
)
def test_refusals(daily, people, message):
    with pytest.raises(EffectLensError, match=message):
        exposure(daily, people, adherence="pills")
