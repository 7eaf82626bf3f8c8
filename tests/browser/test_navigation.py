"""Back, Forward, links and saved views."""

import json
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.acting import open_tab, retype
from tests.browser.reading import field, panel, serious_faults, shown
from tests.support.browsing import serving


def is_at(page, study, name):
    expect(
        page.locator(f"[data-study={study}] [data-page={name}] .panel:visible").first
    ).to_be_visible()
    expect(page.locator("[data-role=study]")).to_have_value(study)
    assert page.evaluate("location.hash") == f"#study={study}&page={name}"


def paste(page, fragment):
    page.evaluate("hash => { location.hash = hash }", fragment)


@pytest.mark.also_in_firefox
def test_back_and_forward_retrace_pages_and_studies_and_a_pasted_link_is_followed(visit):
    page = visit()
    retype(field(page, "Age"), "77")
    open_tab(page, "Population")
    page.get_by_label("Study", exact=True).select_option("ssri")
    is_at(page, "ssri", "dose")
    paste(page, "study=ist&page=population")
    steps = [("gusto", "patient"), ("gusto", "population"), ("ssri", "dose"), ("ist", "population")]
    is_at(page, *steps[-1])
    for step in reversed(steps[:-1]):
        page.evaluate("history.back()")
        is_at(page, *step)
    expect(field(page, "Age")).to_have_value("77")
    for step in steps[1:]:
        page.evaluate("history.forward()")
        is_at(page, *step)


def test_a_study_that_is_left_and_chosen_again_names_the_same_patient(visit):
    page = visit()
    studies, example = page.get_by_label("Study", exact=True), field(page, "Start from")
    for name in ("A typical patient", "Mock patient 2", "Your own patient"):
        example.select_option(name)
        if name == "Your own patient":
            retype(field(page, "Age"), "77")
        studies.select_option("smoking")
        is_at(page, "smoking", "patient")
        studies.select_option("gusto")
        is_at(page, "gusto", "patient")
        expect(example.locator(":checked")).to_have_text(name)


def test_of_studies_chosen_in_a_rush_the_last_is_shown(visit):
    page = visit()
    for study in ("antipsychotics", "ist", "ssri", "ist"):
        page.get_by_label("Study", exact=True).select_option(study)
    is_at(page, "ist", "patient")
    expect(panel(page, "answer")).to_contain_text("aspirin")


def test_the_address_does_not_grow_under_the_base_that_posit_connect_adds(visit):
    uvicorn = sys.executable, "-m", "uvicorn", "connect_mock:app", "--log-level=warning"
    with serving(command=uvicorn, cwd=Path(__file__).parent) as server:
        address = f"{server.address}/content/trial"
        page = visit(address=address)
        for title in ("Population", "Patient"):
            open_tab(page, title)
            page.reload()
            is_at(page, "gusto", title.lower())
            assert page.evaluate("document.baseURI") == f"{address}/_w_5eed/"
            assert page.url == f"{address}/#study=gusto&page={title.lower()}"


def test_a_link_to_a_study_that_is_not_here_says_so_and_shows_no_other(visit):
    page = visit("<b>absent", "population", width=375)
    expect(page.get_by_role("alert")).to_contain_text("asks for “<b>absent”")
    expect(page.get_by_label("Study", exact=True)).to_have_value("")
    expect(page.locator("[data-study] [data-slot]")).to_have_count(0)
    assert "absent" in page.url and serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    page.locator(".absent").get_by_role("button", name="GUSTO").click()
    is_at(page, "gusto", "population")
    paste(page, "study=yours&page=patient")
    expect(page.get_by_role("alert")).to_contain_text("That fit is not here")
    expect(page.locator("[data-study] [data-slot]")).to_have_count(0)


def test_a_copied_link_names_the_study_and_page_and_no_patient(visit, server):
    page = visit("ist")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    field(page, "Age").fill("77")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#said")).to_contain_text("Copied")
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == f"{server.address}/#study=ist&page=patient"


def test_a_view_whose_kept_patients_hold_only_covariates_is_restored(visit, bundled, tmp_path):
    fit = bundled("gusto")
    patient, kept = (fit.study.patients[f"Mock patient {n}"] for n in (2, 4))

    def as_settings(values):
        return {f"patient.{name}": value for name, value in values.items()}

    settings = as_settings(patient) | {"kept": {"Patient 1": as_settings(kept)}}
    view = {"effectlens_view": 1, "study": "gusto", "title": fit.study.title, "page": "patient"}
    (tmp_path / "view.json").write_text(json.dumps(view | {"pages": {"patient": settings}}))
    for start in ("gusto", "ssri"):
        page = visit(start, "evidence")
        page.locator("[data-role=view]").set_input_files(tmp_path / "view.json")
        is_at(page, "gusto", "patient")
        for name, values in (("ARR", patient), ("kept", kept)):
            expected = fit.predict(values).set_index("measure").loc["ARR"]
            expect(panel(page, name)).to_contain_text(shown(expected))
