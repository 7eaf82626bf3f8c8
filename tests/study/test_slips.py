"""Codes among doses and totals, arms that are none, and percentages that pass for counts."""

import numpy as np
import pandas as pd
import pytest

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.study.checks.slips import is_slip_apart
from effectlens.study.spec import Study
from tests.support.simulated import arms_data, arms_study

TABLE = pd.DataFrame(
    {
        "study": list("AAABBBCC"),
        "drug": ["placebo", "x", "x", "placebo", "x", "x", "placebo", "x"],
        "dose": [0, 10, 20, 0, 20, 40, 0, 10],
        "r": [11, 19, 26, 41, 70, 93, 110, 161],
        "n": [52, 55, 51, 160, 158, 163, 410, 405],
    }
)


def read(table, **keys):
    study = {
        "outcome": {"column": "r", "total": "n", "harmful": False},
        "treatment": {"column": "drug"},
        "groups": {"column": "study"},
        "dose": {"column": "dose"},
    }
    return open_study(Study.model_validate(study | keys), table)


def changed(rows, **values):
    table = TABLE.copy()
    table.loc[rows, list(values)] = list(values.values())
    return table


@pytest.mark.parametrize(
    ("table", "column"),
    [
        (changed([2], dose=999), "dose"),
        (changed([2, 5], dose=9999), "dose"),
        (changed([1], n=999), "n"),
        (changed([6, 7], r=999, n=999), "n"),
    ],
)
def test_a_code_in_a_dose_or_total_stops_until_vouched_for(table, column):
    with pytest.raises(
        EffectLensError, match=f"column '{column}', row.*code for missing.*as_written"
    ):
        read(table)
    assert read(table, as_written=True).patients.sum() == table.n.sum()


@pytest.mark.parametrize(
    "table", [TABLE, changed([0, 1, 2], n=99), changed([7], n=999), changed([5], dose=1000)]
)
def test_plausible_doses_and_totals_pass(table):
    assert read(table).patients.sum() == table.n.sum()


@pytest.mark.parametrize("name", ["plcebo", "Placbeo", "placeboo", "Screen Failure", "999"])
def test_an_arm_that_is_a_slip_stops_however_many_have_it(name):
    data = arms_data(400)
    data.loc[data.index[data.arm == "placebo"][:30], "arm"] = name
    with pytest.raises(EffectLensError, match=f"column 'arm', rows .*'{name}'.*as_written"):
        open_study(arms_study(), data)
    assert name in open_study(arms_study(as_written=True), data).arms
    listed = {"column": "arm", "levels": ["placebo", "drug", name]}
    assert name in open_study(arms_study(treatment=listed), data).arms


@pytest.mark.parametrize(
    ("first", "second", "is_slip"),
    [
        ("sertraline", "sertralin", True),
        ("usual care", "usual-care", True),
        ("aspirin 75 mg", "aspirin 75mg", True),
        ("aspirin 75 mg", "asperin 75 mg", True),
        ("aspirin 75 mg", "aspirin 750 mg", False),
        ("citalopram", "escitalopram", False),
        ("prednisone", "prednisolone", False),
        ("typical", "atypical", False),
        ("groupa", "groupb", False),
        ("regimen a", "regimen b", False),
        ("chop", "chop-r", False),
        ("1-2", "12", False),
        ("-1", "1", False),
        ("her2+", "her2-", False),
    ],
)
def test_which_names_are_a_slip_apart(first, second, is_slip):
    assert is_slip_apart(first, second) == is_slip_apart(second, first) == is_slip


@pytest.mark.parametrize(
    "totals", [[52, 55, 51, 160, 158, 163, 410, 405], [43, 47, 41, 39, 44, 46, 45, 42]]
)
def test_whole_percentages_in_a_short_table_stop_and_its_counts_do_not(totals):
    counts = np.round(np.multiply(totals, [0.21, 0.27, 0.31, 0.26, 0.30, 0.33, 0.25, 0.29]))
    table = TABLE.assign(n=totals, r=counts)
    assert read(table).response.value.sum() == counts.sum()
    with pytest.raises(EffectLensError, match="may hold percentages"):
        read(table.assign(r=np.round(100 * counts / totals)))


@pytest.mark.parametrize(("cell", "problem"), [(999, "code for missing"), (None, "is missing")])
def test_a_bad_cell_of_a_two_by_two_table_is_named_by_its_own_heading(cell, problem):
    cells = {"study": list("ABC"), "ai": 13, "bi": [80, cell, 95], "ci": [25, 20, 31], "di": 74}
    outcome = {"column": "events", "total": "n", "harmful": True}
    study = arms_study(outcome=outcome, treatment={"column": "arm"}, covariates={})
    with pytest.raises(EffectLensError, match=f"column 'bi', row .*{problem}"):
        open_study(study, pd.DataFrame(cells))


def test_percentages_above_small_totals_are_drafted_with_their_total(tmp_path, command):
    table = TABLE.assign(n=[21, 24, 19, 30, 28, 33, 17, 20], r=[24, 42, 53, 20, 39, 55, 29, 45])
    table.rename(columns={"r": "events"}).to_csv(tmp_path / "arms.csv", index=False)
    draft = command("init", tmp_path / "arms.csv")[1]
    assert 'total = "n"' in draft and 'kind = "count"' not in draft


def test_a_two_by_two_table_has_thousands_marks_and_rows_left_out(tmp_path):
    rows = 'A,62,"12,000",248,"11,000"\nB,30,,61,"8,000"\n'
    (path := tmp_path / "cells.csv").write_text(f"study,ai,bi,ci,di\n{rows}")
    outcome = {"column": "events", "total": "n", "harmful": True}
    study = arms_study(
        outcome=outcome, treatment={"column": "arm"}, covariates={}, where={"study": "A"}
    )
    assert open_study(study, path).patients.tolist() == [11_248, 12_062]


@pytest.mark.parametrize("cell", ["#DIV/0!", "14 (est.)"])
def test_text_in_a_two_by_two_table_is_named_by_its_cell(tmp_path, cell):
    (path := tmp_path / "cells.csv").write_text(
        f"study,ai,bi,ci,di\nA,9,90,20,80\nB,{cell},90,30,70\n"
    )
    outcome = {"column": "events", "total": "n", "harmful": True}
    study = arms_study(outcome=outcome, treatment={"column": "arm"}, covariates={})
    with pytest.raises(EffectLensError, match="column 'ai', line 3"):
        open_study(study, path)
