import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.reading import downloaded, field, panel, plotted, shown

TYPICAL = {"age": 61, "pulse": 75, "sysbp": 130, "Killip": "I", "pmi": "no", "miloc": "Inferior"}


@pytest.fixture
def score(bundled):
    def score(changes=(), example=None, **options):
        fit = bundled("gusto")
        patient = fit.study.patients[example] if example else TYPICAL
        return fit.predict(patient | dict(changes), **options).set_index("measure")

    return score


def large_figures(page):
    return panel(page, "answer").locator(".stats b")


def keep(page, name=""):
    field(page, "Name").fill(name)
    page.get_by_role("button", name="Keep this patient").click()


def test_it_opens_on_an_ordinary_patient_whose_answer_fits_the_first_screen(visit, score):
    page = visit()
    control, fewer = (round(1000 * score().loc[x, "median"]) for x in ("risk_control", "ARR"))
    expect(large_figures(page)).to_have_text([str(control), str(control - fewer), f"{fewer} fewer"])
    expect(field(page, "Age")).to_have_value("61")
    expect(page.locator("[data-page=patient] .warning:visible")).to_have_count(0)
    expect(panel(page, "answer")).not_to_contain_text("either")
    for part in (".icons", "button[data-action=print]"):
        expect(panel(page, "answer").locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.body.scrollHeight") < 1500
    page.get_by_role("button", name="Swap arms").click()
    expect(large_figures(page).last).to_have_text(f"{fewer} more")


def test_plots_and_numbers_follow_a_slider_while_it_is_held(visit, score):
    page = visit()
    expect(panel(page, "ARR")).to_contain_text(shown(score().loc["ARR"]))
    box = field(page, "Age slider").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.62, box["y"] + box["height"] / 2, steps=10)
    age = float(field(page, "Age").input_value())
    expected = score({"age": age})
    assert age > 65
    expect(panel(page, "ARR")).to_contain_text(shown(expected.loc["ARR"]))
    expect(panel(page, "RR")).to_contain_text(shown(expected.loc["RR"], 1, 2))
    expect(large_figures(page).first).to_have_text(
        f"{1000 * expected.loc['risk_control', 'median']:.0f}"
    )
    assert plotted(page, "OR")[-1]["x"][1] == pytest.approx(expected.loc["OR", "median"], abs=1e-4)
    page.mouse.up()
    assert page.url.endswith("/#study=gusto&page=patient")


def test_thresholds_shade_either_tail_and_questions_combine(visit, score):
    page = visit()
    field(page, "Start from").select_option("Mock patient 1")
    asked = ["ARR > 0.05", "ARR < 0.05", "RR < 0.7 or ARR < 2%"]
    expected = score(example="Mock patient 1", prob=asked)["mean"]
    field(page, "ARR").fill("5")
    expect(panel(page, "ARR")).to_contain_text(f"Pr(ARR > 5 points) = {expected['ARR > 0.05']:.1%}")
    assert min(plotted(page, "ARR")[0]["x"]) == 5
    field(page, "ARR: direction").select_option("below")
    expect(panel(page, "ARR")).to_contain_text(f"Pr(ARR < 5 points) = {expected['ARR < 0.05']:.1%}")
    assert max(plotted(page, "ARR")[0]["x"]) == 5
    field(page, "Question").fill("RR < 0.7 or ARR < 2%")
    expect(panel(page, "question")).to_contain_text(f"= {expected.iloc[-1]:.1%}")
    field(page, "Question").fill("ARR > 5 points")
    expect(panel(page, "question")).to_contain_text(f"= {expected['ARR > 0.05']:.1%}")
    field(page, "Question").fill("ARR > 2")
    expect(panel(page, "question").locator(".warning")).to_contain_text("2 points")
    field(page, "Question").fill("RR < <b>")
    expect(panel(page, "question")).to_contain_text("Cannot read the question 'RR < <b>'")


def test_the_headline_says_when_the_models_disagree(visit, score):
    page = visit()
    expect(panel(page, "answer")).not_to_contain_text("disagree")
    field(page, "Start from").select_option("Mock patient 2")
    expect(panel(page, "answer").locator(".warning").first).to_contain_text(
        "one odds ratio for everyone favours tPA, and the data supports that one"
    )
    field(page, "Model").select_option("constant")
    field(page, "Compared with").select_option("SK+tPA")
    field(page, "Your own estimate of the control risk").fill("30")
    field(page, "Interval").fill("50")
    options = {
        "model": "constant",
        "compare": ("tPA", "SK+tPA"),
        "control_risk": 0.3,
        "interval": 0.5,
    }
    expected = score(example="Mock patient 2", **options)
    expect(panel(page, "OR")).to_contain_text(shown(expected.loc["OR"], 1, 2))
    expect(panel(page, "answer").locator(".stats .control")).to_contain_text("With SK+tPA300")


def test_an_own_risk_stays_with_its_patient_and_its_arm(visit):
    page = visit()
    own = field(page, "Your own estimate of the control risk")
    for change in (
        lambda: field(page, "Start from").select_option("Mock patient 3"),
        lambda: field(page, "Age").fill("70"),
        lambda: field(page, "Compared with").select_option("SK+tPA"),
        lambda: page.get_by_role("button", name="Swap arms").click(),
    ):
        own.fill("50")
        expect(large_figures(page).first).to_have_text("500")
        change()
        expect(own).to_have_value("")
        expect(page.get_by_text("Your own risk was cleared")).to_be_visible()
        expect(panel(page, "answer")).not_to_contain_text("your own risk")
    own.fill("10")
    expect(large_figures(page).first).to_have_text("100")
    (treated,) = (x for x in plotted(page, "risks") if x["name"] == "SK+tPA" and len(x["y"]) > 3)
    assert max(treated["y"]) == 1


def test_unusual_and_impossible_values(visit):
    page = visit()
    field(page, "Age").fill("95")
    expect(panel(page, "answer")).to_contain_text("Age is outside the trial's usual range")
    expect(page.locator(".is-unusual")).to_have_count(1)
    field(page, "Age").fill("1e12")
    expect(page.get_by_role("alert")).to_have_text("Age must be a number from 20 to 100.")
    expect(large_figures(page).first).to_be_hidden()
    field(page, "Age").fill("95")
    expect(large_figures(page).first).to_be_visible()


def test_kept_patients_and_what_if(visit, score):
    page = visit()
    panel(page, "kept").get_by_role("button", name="Keep the examples").click()
    field(page, "Killip class").select_option("IV")
    page.get_by_role("button", name="Keep this patient").click()
    page.get_by_role("button", name="Remove Mock patient 3").click()
    expect(panel(page, "kept").locator("thead th")).to_have_text(
        ["Patient", "Mock patient 1", "Mock patient 2", "Mock patient 4", "Patient 1"]
    )
    expect(panel(page, "kept")).to_contain_text(shown(score(example="Mock patient 4").loc["ARR"]))
    field(page, "Vary").select_option("Killip")
    expect(panel(page, "what_if")).to_contain_text(
        f"{shown(score({'Killip': 'IV'}).loc['ARR'])} for IV"
    )


def test_a_kept_patient_stays_as_they_were(visit, score):
    page = visit()
    field(page, "Start from").select_option("Mock patient 1")
    field(page, "Your own estimate of the control risk").fill("10")
    keep(page, "<Bed 4>")
    kept, expected = panel(page, "kept"), score(example="Mock patient 1", control_risk=0.1)
    expect(kept.locator("thead th").last).to_have_text("<Bed 4>")
    expect(kept).to_contain_text(shown(expected.loc["ARR"]))
    before = kept.locator("tbody td").all_inner_texts()
    field(page, "Model").select_option("constant")
    field(page, "Interval").fill("50")
    field(page, "Age").fill("500")
    keep(page)
    expect(kept).to_contain_text("Mend the value in error")
    field(page, "Age").fill("50")
    expect(panel(page, "answer")).to_contain_text("Ranges are 50% intervals")
    assert kept.locator("tbody td").all_inner_texts() == before and "10% with SK" in before


def test_net_benefit_follows_its_weight(visit, bundled):
    page, fit = visit("ist"), bundled("ist")
    field(page, "Weight of cerebral or other major bleed within 14 days").fill("1")
    name, patient = next(iter(fit.study.patients.items()))
    field(page, "Start from").select_option(name)
    expected = fit.predict(patient, weights=[1], prob="net_benefit > 0")
    expect(panel(page, "net")).to_contain_text(shown(expected.iloc[-2], 1000))
    expect(panel(page, "net")).to_contain_text(f"> 0) = {expected['mean'].iloc[-1]:.1%}")
    expect(panel(page, "outcomes").locator("tbody th")).to_have_text(
        ["Death or dependency at six months", "Cerebral or other major bleed within 14 days"]
    )


def test_downloads(visit, score):
    page = visit()

    def get(name, kind):
        return downloaded(page, panel(page, name).get_by_role("button", name=kind))

    picture = get("ARR", "SVG").read_text()
    assert all(x in picture for x in ("Absolute risk reduction", "tPA against SK", "Age: 61 years"))
    assert get("ARR", "PNG").read_bytes().startswith(b"\x89PNG")
    table = pd.read_csv(get("estimates", "Table CSV"))
    saved = table.loc[2, ["Interactions", "Interactions, lower", "Interactions, upper"]]
    assert list(saved) == pytest.approx(
        list(100 * score().loc["ARR", ["median", "lower", "upper"]]), abs=0.005
    )
    draws = pd.read_csv(get("estimates", "Draws CSV"))["interaction_ARR"]
    assert len(draws) == 4000 and draws.median() == pytest.approx(score().loc["ARR", "median"])


def test_a_saved_view_is_restored_and_visitors_stay_apart(visit, score):
    first, second = visit(), visit("ssri", "dose")
    field(first, "Age").fill("77")
    keep(first)
    view = downloaded(first, first.get_by_role("button", name="Save view"))
    assert json.loads(view.read_text())["pages"]["patient"]["patient.age"] == 77
    expect(panel(visit(), "ARR")).to_contain_text(shown(score().loc["ARR"]))
    second.locator("[data-role=view]").set_input_files(view)
    expect(panel(second, "ARR")).to_contain_text(shown(score({"age": 77}).loc["ARR"]))
    expect(panel(second, "kept")).to_contain_text("Patient 1")
    for study, text in (("ist", "aspirin"), ("gusto", shown(score({"age": 77}).loc["ARR"]))):
        second.get_by_label("Study", exact=True).select_option(study)
        expect(panel(second, "ARR")).to_contain_text(text)


def test_the_keyboard_alone_moves_a_slider(visit, score):
    page = visit()
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel") == "Age slider":
            break
    page.keyboard.press("ArrowRight")
    expect(panel(page, "ARR")).to_contain_text(shown(score({"age": 62}).loc["ARR"]))


@pytest.mark.parametrize(
    ("study", "age", "also"), [("gusto", "99", "tPA"), ("ist", "20", "Net benefit")]
)
def test_the_printout_is_one_page(visit, study, age, also):
    page = visit(study)
    field(page, "Age").fill(age)
    field(page, "Systolic blood pressure").fill("72" if study == "ist" else "220")
    expect(panel(page, "answer")).to_contain_text("Systolic blood pressure is outside")
    expect(panel(page, "estimates")).to_be_visible()
    page.emulate_media(media="print")
    text = page.locator("body").inner_text()
    parts = f"Age: {age} years", "Out of 1,000", "Age is outside", "Not in these numbers", also
    assert all(part in text for part in (*parts, "not a medical device"))
    for font in ("inherit", "'DejaVu Sans', Verdana", "monospace"):
        page.add_style_tag(content=f"body * {{ font-family: {font} !important }}")
        for paper, margin in (("A4", "1cm"), ("Letter", "1cm"), ("Letter", "2cm")):
            margins = dict.fromkeys(("top", "bottom", "left", "right"), margin)
            assert b"/Count 1\n" in page.pdf(format=paper, margin=margins), (font, paper, margin)


def test_a_dropped_connection_says_what_to_do(visit):
    page = visit()
    expect(panel(page, "answer")).to_be_visible()
    page.evaluate("Shiny.shinyapp.$socket.close()")
    expect(page.get_by_role("alert")).to_contain_text("then reload the page")
    assert (
        "patient.age" in downloaded(page, page.get_by_role("button", name="Save view")).read_text()
    )


def test_a_drawer_opened_after_a_change_never_shows_the_earlier_patient(visit, score):
    page = visit()
    arr = page.locator("[data-page=patient] [data-slot=ARR] .above")
    expect(arr).to_contain_text(shown(score().loc["ARR"]))
    field(page, "Age").fill("85")
    older = score({"age": 85})
    fewer = round(1000 * older.loc["ARR", "median"])
    expect(large_figures(page).last).to_have_text(f"{fewer} fewer")
    on_opening = (
        "text => (text.closest('details').open = true) && getComputedStyle(text).visibility"
    )
    assert arr.evaluate(on_opening) == "hidden"
    expect(arr).to_be_visible()
    assert shown(older.loc["ARR"]) in arr.inner_text()
