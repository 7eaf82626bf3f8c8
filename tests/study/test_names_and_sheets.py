"""What an outcome is called, which sheet is read, and the first guess at an order."""

import pandas as pd
import pyreadstat
import pytest

from effectlens.errors import EffectLensError
from effectlens.examples.catalogue import open_study
from effectlens.explorer.uploading.preview import preview
from effectlens.study.coding.level_order import order_by_name
from effectlens.study.spec import Study
from tests.support.simulated import arms_data


def study(sheet=None, **outcome):
    return Study(
        sheet=sheet,
        outcome={"column": "died", "harmful": True, **outcome},
        treatment={"column": "arm", "reference": "placebo"},
    )


@pytest.mark.parametrize(
    ("outcome", "about", "name"),
    [
        ({}, {}, "died"),
        ({"event": 0}, {}, "died = 0"),
        ({"event": 0, "label": "Survival"}, {"column_labels": {"died": "Death"}}, "Survival"),
        ({"event": 1}, {"column_labels": {"died": "Death"}}, "Death"),
        ({"event": 0}, {"column_labels": {"died": "Death"}}, "Death = 0"),
        ({"event": 1}, {"variable_value_labels": {"died": {0: "Yes", 1: "No"}}}, "died = No"),
        ({"event": 0}, {"variable_value_labels": {"died": {0: "Yes", 1: "No"}}}, "died"),
    ],
)
def test_an_outcomes_name_says_which_value_is_the_event(tmp_path, outcome, about, name):
    pyreadstat.write_sav(arms_data(100), tmp_path / "trial.sav", **about)
    assert open_study(study(**outcome), tmp_path / "trial.sav").study.outcome.name == name


def test_one_is_not_plainly_the_event_beside_two():
    data = arms_data(100).eval("died = died + 1")
    assert open_study(study(event=1), data).study.outcome.name == "died = 1"


def test_a_study_names_its_sheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        arms_data(150).to_excel(book, sheet_name="All", index=False)
        arms_data(100).to_excel(book, sheet_name="2024", index=False)
    assert open_study(study(sheet=2024), path).patients.sum() == 100
    with pytest.raises(EffectLensError, match='`sheet = "All"`'):
        open_study(study(), path)
    with pytest.raises(EffectLensError, match="unknown sheet 'Al'; did you mean 'All'"):
        open_study(study(sheet="Al"), path)


def test_a_study_names_its_data_frame_in_an_r_workspace(tmp_path):
    import rdata

    frames = {"all": arms_data(150), "some": arms_data(100)}
    plain = {name: each.astype({"arm": object, "stage": object}) for name, each in frames.items()}
    rdata.write_rda(tmp_path / "work.rda", plain)
    assert open_study(study(sheet="some"), tmp_path / "work.rda").patients.sum() == 100


@pytest.mark.parametrize(
    "order",
    [
        ["low", "medium", "high", "very high", "unknown"],
        ["None", "Mild", "Moderate", "Severe"],
        ["never smoked", "ex-smoker", "current smoker"],
        ["Stage I", "Stage IV", "Stage V", "Stage IX"],
        ["<50", "50-64", "65-79", "80+"],
        ["apple", "pear", "plum"],
    ],
)
def test_levels_are_ordered_by_what_their_names_say(order):
    assert order_by_name(sorted(order)) == order


def test_a_files_own_order_is_the_first_guess(tmp_path):
    data = arms_data(100).assign(stage=[1, 2, 3, 1] * 25)
    labels = {"stage": {1: "walks", 2: "chair", 3: "bed"}}
    pyreadstat.write_sav(data, tmp_path / "trial.sav", variable_value_labels=labels)
    assert preview(tmp_path / "trial.sav").orders["stage"] == ("walks", "chair", "bed")
