"""The Score page, as a clinician with a ward list would use it."""

import pandas as pd
from playwright.sync_api import expect

from tests.browser.acting import open_tab
from tests.browser.reading import downloaded, panel, serious_faults


def score(page, path):
    page.locator("#score-patients").set_input_files(path)
    expect(page.locator(".scoring input[readonly]")).to_have_value(path.name)
    expect(page.get_by_text("Upload complete")).to_be_visible()
    page.get_by_role("button", name="Score", exact=True).click()


def test_a_template_is_filled_in_refused_mended_and_scored(visit, bundled, tmp_path):
    page = visit(page="score")
    expect(page.locator(".needs tbody tr").first).to_contain_text("Age (years)from 20 to 100")
    sheet = downloaded(page, page.get_by_text("Download a template")).read_text("utf-8")
    sheet += "007,60,75,130,I,No,Inferior\n=<b>B,810,90,110,II,Yes,Anterior\n"
    (tmp_path / "slip.csv").write_text(sheet, "utf-8")
    score(page, tmp_path / "slip.csv")
    expect(page.locator(".scoring [role=alert]")).to_contain_text(
        "'Age (years)', line 4: a value must be from 20 to 100 years (found '810')"
    )

    (path := tmp_path / "list.csv").write_text(sheet.replace("810", "95"), "utf-8")
    page.get_by_label("A question to ask of each").fill("ARR > 2 points")
    page.locator("#score-control").select_option(label="SK+tPA")
    score(page, path)
    expected = bundled("gusto").predict(path, prob="ARR > 0.02", compare=("tPA", "SK+tPA"))
    medians = expected.pivot(index="row", columns="measure", values="median")
    rows = page.locator(".scores tbody tr")
    expect(rows.locator("th")).to_have_text(["3", "4"])
    _, name, control, treated, *_, unusual = rows.nth(1).locator("> *").all_inner_texts()
    assert name == "=<b>B" and unusual.startswith("Age outside the usual")
    assert int(control) == round(1000 * medians.loc[2, "risk_control"])
    assert int(control) - int(treated) == round(1000 * medians.loc[2, "ARR"])
    assert serious_faults(page) == []

    wide, long = (
        pd.read_csv(downloaded(page, page.get_by_text(text)))
        for text in ("Download a row for each patient", "Download the scores")
    )
    assert list(wide["sheet_row"]) == [3, 4] and list(wide.iloc[:, 1]) == ["007", "'=<b>B"]
    assert (wide["ARR_median"] - medians["ARR"].to_numpy()).abs().max() < 1e-12
    assert list(wide["Pr(ARR > 2 points)"]) == list(expected["mean"][5::6])
    pd.testing.assert_frame_equal(long[expected.columns[2:7]], expected.iloc[:, 2:7])
    for saved in (wide, long):
        asked = saved[["comparison asked", "model asked", "interval asked"]].drop_duplicates()
        assert asked.to_numpy().tolist() == [["tPA against SK+tPA", "Interactions", "89%"]]
        assert saved["study asked"].str.startswith("GUSTO").all()

    page.get_by_label("Columns to carry through").fill("Killip class")
    expect(page.get_by_text("Download the scores")).to_be_hidden()
    page.get_by_role("button", name="Score", exact=True).click()
    expect(rows.locator("td:nth-child(3)")).to_have_text(["I", "II"])


def test_a_question_takes_units_and_refuses_a_bound_out_of_reach(visit):
    page = visit()
    asked = panel(page, "question")
    box = asked.locator("input")
    box.fill("ARR > 2")
    expect(asked).to_contain_text("did you mean 2 points")
    answers = set()
    for text in ("ARR > 0.004", "ARR > 0.4 points", "ARR > 0.4 %", "ARR > 4 per 1000"):
        box.fill(text)
        expect(asked.locator(".lead")).to_contain_text(f"Pr({text}) =")
        answers.add(asked.locator(".lead").inner_text().split("=")[1])
    assert len(answers) == 1


def test_the_page_follows_the_study_while_it_is_out_of_sight(visit):
    page = visit(page="score")
    expect(page.locator(".needs")).to_contain_text("Killip class")
    open_tab(page, "Patient")
    page.get_by_label("Study", exact=True).select_option("ist")
    expect(page.locator(".needs")).to_contain_text("Consciousness")
    expect(page.locator("#score-treated :checked")).to_have_text("aspirin")
    expect(page.locator(".needs")).to_be_hidden()
