"""A visitor's own fit: every page shows the latest, and a reload does not lose it."""

import os

import pytest
from playwright.sync_api import expect

import effectlens
from tests.browser.acting import open_tab
from tests.browser.reading import downloaded, panel
from tests.browser.test_own_trial import FIT_MS, study_shows, upload
from tests.support.browsing import serving
from tests.support.simulated import arms_data


@pytest.fixture(scope="module")
def fit_file(small_fit, tmp_path_factory):
    small_fit.save(path := tmp_path_factory.mktemp("own") / "own.nc")
    return path


def open_saved(page, path):
    open_tab(page, "Fit")
    page.locator("#fit-saved").set_input_files(path)
    expect(panel(page, "answer")).to_contain_text("With placebo")


def is_absent(page):
    expect(page.get_by_role("alert")).to_contain_text("That fit is not here")
    expect(page.locator("[data-study] [data-slot]")).to_have_count(0)


def test_every_page_shows_the_latest_fit_without_being_asked_to(visit, tmp_path):
    page, data = visit(page="fit"), arms_data(600)
    mislabelled = data.replace({"arm": {"drug": "placebo", "placebo": "drug"}})
    for name, rows, effect in (("first", mislabelled, "more"), ("corrected", data[:590], "fewer")):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
        open_tab(page, "Fit")
        upload(page, tmp_path / f"{name}.csv", harmful="A harm, to be avoided")
        study_shows(page, f'title = "{name}"')
        page.get_by_label("Quick").check()
        page.locator("#fit-start").click()
        expect(page.locator(".finished")).to_contain_text(f"from {name}.csv", timeout=FIT_MS)
        for title, slot, text in (
            ("Population", "average", f"all {len(rows)}"),
            ("Population", "average", f"{effect} with drug"),
            ("Patient", "answer", f"{effect} with drug"),
            ("Evidence", "verdict", str(len(rows))),
        ):
            open_tab(page, title)
            expect(panel(page, slot)).to_contain_text(text)
        open_tab(page, "Score a list")
        with page.expect_download() as template:
            page.locator("#score-template").click()
        assert template.value.suggested_filename.startswith(name)
    page.reload()
    open_tab(page, "Population")
    expect(panel(page, "average")).to_contain_text("all 590")


@pytest.mark.also_in_firefox
def test_a_reload_brings_the_fit_back_but_a_link_shares_nothing(visit, fit_file):
    page = visit()
    open_saved(page, fit_file)
    open_tab(page, "Population")
    expect(panel(page, "average")).to_contain_text("placebo")
    before = panel(page, "average").locator(".above").text_content()
    for _ in range(2):
        page.reload()
        expect(panel(page, "average").locator(".above")).to_have_text(before)
    expect(page.locator("[data-role=study] :checked")).to_have_text("Your fit: A simulated trial")
    assert page.url.endswith("/#study=yours&page=population")
    page.get_by_role("button", name="Copy link").click()
    expect(page.locator("#said")).to_contain_text("private to this tab")

    is_absent(visit("yours", "population"))
    page.evaluate("sessionStorage.setItem(Object.keys(sessionStorage)[0], 'expired')")
    page.reload()
    is_absent(page)


def test_only_the_fit_file_outlasts_a_reload_and_only_where_uploads_are_allowed(
    visit, fit_file, small_fit, tmp_path
):
    with serving(env=os.environ | {"TMPDIR": str(tmp_path)}) as server:
        page = visit(address=server.address)
        open_saved(page, fit_file)
        page.reload()
        saved = downloaded(page, page.get_by_role("link", name="Save its file"))
        assert effectlens.load(saved).record == small_fit.record
        assert [path.name for path in tmp_path.rglob("*.*")] == ["recovered.nc"]

        page.set_extra_http_headers({"X-Forwarded-For": "127.0.0.1"})
        page.reload()
        is_absent(page)
