"""The Fit page never shows old work as new, or loses it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.study.study_file import parse_study
from tests.browser.reading import downloaded, serious_faults
from tests.browser.test_own_trial import FIT_MS, press, stopped, study_shows, upload
from tests.support.simulated import arms_data

HARM = "A harm, to be avoided"
MAY_LEAVE = "dispatchEvent(new Event('beforeunload', {cancelable: true}))"


@pytest.fixture
def saved(tmp_path):
    def saved(data, name="trial.csv"):
        data.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return saved


def shown_study(page, text):
    study_shows(page, text)
    return parse_study(page.locator("pre").inner_text(), "the form")


def test_a_finished_fit_outlasts_refits_that_do_not_finish_as_the_earlier_one(visit, saved):
    data = arms_data(400).astype({"died": "Int64"})
    data.loc[:119, "died"] = pd.NA
    page = visit(page="fit")
    upload(page, saved(data), harmful="Wanted, such as recovery", event="0")
    study_shows(page, 'event = "0"')
    page.get_by_label("Quick").check()
    page.locator("#fit-start").click()
    card = page.locator(".finished")
    expect(card).to_contain_text("The fit passed its checks.", timeout=FIT_MS)
    expect(card).to_contain_text("The lost outcomes could change this answer")
    expect(card).to_contain_text("trial · died = 0 · from trial.csv")
    assert page.evaluate(MAY_LEAVE)

    page.locator("#fit-start").click()
    expect(card).to_contain_text("It stays here until the new fit has finished")
    assert not page.evaluate(MAY_LEAVE)
    press(page, "Cancel")
    expect(card).to_contain_text("A later attempt did not finish")

    upload(page, saved(data.assign(died=0), "corrected.csv"))
    expect(card).to_contain_text("The data has changed since the fit")
    expect(stopped(page)).to_contain_text("every patient has the event")
    expect(card).to_contain_text("The earlier fit passed its checks.")
    fit = effectlens.load(downloaded(page, page.get_by_text("Download the earlier fit")))
    assert sum(arm.events for arm in fit.summaries.by_arm) == (data["died"] == 0).sum()
    assert fit.study.outcome.name == "died = 0"
    assert serious_faults(page) == []


def test_choices_and_the_order_of_levels_follow_their_columns_to_a_new_upload(visit, saved):
    data = arms_data(200).assign(stage=["high", "low", "medium", "low"] * 50)
    page = visit(page="fit")
    upload(page, saved(data), harmful=HARM, event="0", kind2="Leave out", kind3="Ordered")
    page.get_by_label("The outcome in words").fill("Survival")
    expect(page.locator(".ordering span:visible")).to_have_text(["low", "medium", "high"])
    press(page, "Move high up")
    before = shown_study(page, '"high",\n    "medium"')
    assert before.covariates["stage"].levels == ("low", "high", "medium")

    upload(page, saved(data[data.columns[::-1]], "corrected.csv"))
    expect(page.get_by_text("Your earlier choices are kept")).to_be_visible()
    expect(page.locator("#fit-outcome")).to_have_value("0")
    expect(page.locator("#fit-event")).to_have_value("0")
    study_shows(page, "corrected")
    expect(page.locator("pre")).to_contain_text('event = "0"')
    assert shown_study(page, "Survival") == before.model_copy(update={"title": "corrected"})

    upload(page, saved(data.rename(columns={"died": "cured"}), "other.csv"))
    expect(page.get_by_text("It is never guessed")).to_be_visible()


def test_a_study_file_takes_the_forms_place_and_outlasts_uploads(visit, saved, tmp_path):
    text = '[outcome]\ncolumn = "died"\nharmful = true\n[treatment]\ncolumn = "arm"\n'
    (tmp_path / "study.toml").write_text(text)
    (tmp_path / "wrong.toml").write_bytes(b"\xff\xfe\x00")
    page = visit(page="fit")
    page.locator("#fit-study_upload").set_input_files(tmp_path / "study.toml")
    upload(page, saved(arms_data(100)))
    editor = page.get_by_label("Its text")
    expect(editor).to_have_value(text)
    expect(page.get_by_text("The form is out of use")).to_be_visible()
    expect(page.locator("#fit-outcome")).to_be_hidden()

    editor.fill(text := f"{text}# my note\n")
    page.locator("#fit-study_upload").set_input_files(tmp_path / "wrong.toml")
    expect(page.get_by_role("alert")).to_contain_text("wrong.toml is not a study file")
    upload(page, saved(arms_data(120), "corrected.csv"))
    page.get_by_label("Edit it by hand").uncheck()
    page.locator("#fit-harmful").select_option("false")
    study_shows(page, "harmful = false")
    page.get_by_label("Edit it by hand").check()
    expect(editor).to_have_value(text)


def test_the_chosen_sheet_is_in_a_study_file_that_works_elsewhere(visit, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        arms_data(300).to_excel(book, sheet_name="Screened", index=False)
        arms_data(200).to_excel(book, sheet_name="Randomised", index=False)
    page = visit(page="fit")
    upload(page, tmp_path / "book.xlsx", harmful=HARM, sheet="Randomised")
    expect(page.get_by_text("200 rows")).to_be_visible()
    study = shown_study(page, 'sheet = "Randomised"')
    assert open_study(study, tmp_path / "book.xlsx").patients.sum() == 200


def test_errors_use_the_forms_words_and_clear_when_mended(visit, saved):
    page = visit(page="fit")
    upload(page, saved(arms_data(100).replace({"died": {0: None}})), harmful=HARM)
    stop = stopped(page)
    expect(stop).to_contain_text("use “An empty cell means: 0”")
    assert "blank =" not in stop.inner_text()
    page.get_by_text("More about the outcome", exact=True).click()
    page.locator("#fit-blank").fill("0")
    expect(page.get_by_role("alert")).to_have_count(0)

    page.locator("#fit-treated").select_option(label="placebo")
    expect(page.get_by_text("“Treated arm” must differ from “Control arm”")).to_be_visible()
    expect(page.locator("#fit-start")).to_be_disabled()
    page.locator("#fit-treated").select_option(label="drug")
    expect(page.locator(".stop:visible")).to_have_count(0)
