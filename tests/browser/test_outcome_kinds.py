"""The Fit page's form, for each kind of outcome."""

import pandas as pd
from playwright.sync_api import expect

from effectlens.examples.catalogue import open_study
from effectlens.study.study_file import parse_study
from tests.browser.reading import serious_faults
from tests.browser.test_own_trial import upload

HARM = "A harm, to be avoided"


def form_study(page, awaited):
    """The form's study, once its text has caught up with the last choice."""
    if not page.locator("details[open] #fit-study_shown").count():
        page.get_by_text("The study file", exact=True).click()
    expect(page.locator("pre")).to_contain_text(awaited)
    return parse_study(page.locator("pre").inner_text(), "the form")


def test_a_time_to_event_is_preselected_with_its_competing_value(visit, shared):
    page, path = visit(page="fit"), shared("data/pbc.csv")
    upload(page, path, harmful=HARM)
    expect(page.get_by_label("transplant", exact=True)).to_be_checked()
    outcome = open_study(form_study(page, "time_unit"), path).study.outcome
    assert (outcome.kind, outcome.event, outcome.competing) == ("time", "death", ("transplant",))
    assert (outcome.time, outcome.time_unit) == ("days", "days")
    assert serious_faults(page) == []

    upload(page, shared("data/cgd.csv"), harmful=HARM)
    outcome = form_study(page, '"count"').outcome
    assert (outcome.column, outcome.time, outcome.competing) == ("infections", "days", ())


def test_a_scale_asks_about_its_codes_and_can_be_reordered(visit, shared, tmp_path):
    page, path = visit(page="fit"), tmp_path / "ist.csv"
    pd.read_csv(shared("data/ist_outcomes.csv")).iloc[::4].to_csv(path, index=False)
    upload(page, path, outcome_kind="Ordered scale", outcome="OCCODE", harmful=HARM)
    expect(page.locator("#fit-unready")).to_contain_text("“Codes for no value: 0; 9”")
    page.locator("#fit-missing").fill("0; 9")
    page.locator("#fit-outcome_values").get_by_label("Move 4 up").click()
    study = form_study(page, '"4", "3"')
    assert open_study(study, path).study.outcome.levels == ("1", "2", "4", "3")
    assert study.outcome.time is None


def test_means_of_arms_are_preselected(visit, shared):
    page, path = visit(page="fit"), shared("data/aripiprazole.csv")
    upload(page, path, harmful="Wanted, such as recovery")
    page.get_by_label("Outcome's unit").fill("points")
    trial = open_study(form_study(page, "points"), path)
    assert (trial.study.outcome.sd, len(trial.rows), len(trial.groups)) == ("sd", 18, 5)
