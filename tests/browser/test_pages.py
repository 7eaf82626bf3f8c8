import pytest
from playwright.sync_api import expect

from effectlens.views.pages import panels_of
from tests.browser.acting import retype
from tests.browser.reading import field, panel, plotted, serious_faults, shown

PAGES = [
    ("ist", "patient"),
    ("gusto", "population"),
    ("gusto", "evidence"),
    ("antipsychotics", "dose"),
    ("ssri", "evidence"),
]


def open_drawers(page):
    page.wait_for_selector(".answer:visible")
    for summary in page.locator("[data-page]:not([hidden]) .drawer > summary").all():
        summary.click()


@pytest.mark.also_in_firefox
def test_a_patients_answer_and_plot_follow_a_slider(visit, bundled):
    page, fit = visit(), bundled("gusto")
    field(page, "Start from").select_option("Mock patient 3")
    retype(field(page, "Age"), "70")
    for _ in range(3):
        field(page, "Age slider").press("ArrowRight")
    expected = fit.predict(fit.study.patients["Mock patient 3"] | {"age": 73}).set_index("measure")
    expect(panel(page, "answer").locator(".stats b").first).to_have_text(
        f"{1000 * expected.loc['risk_control', 'median']:.0f}"
    )
    expect(panel(page, "ARR")).to_contain_text(shown(expected.loc["ARR"]))
    assert plotted(page, "OR")[-1]["x"][1] == pytest.approx(expected.loc["OR", "median"], abs=1e-4)


@pytest.mark.also_in_firefox
def test_a_dose_is_answered_and_drawn(visit, bundled):
    page = visit("antipsychotics", "dose")
    field(page, "Drug").select_option("olanzapine")
    retype(field(page, "Dose"), "400")
    curve = bundled("antipsychotics").curve(400, drug="olanzapine")
    expected = curve.set_index(["subgroup", "measure"]).loc["all", "risk_difference"]
    expect(panel(page, "answer")).to_contain_text(shown(expected))
    assert any(400 in trace["x"] for trace in plotted(page, "averaged"))


@pytest.mark.parametrize(("study", "name"), PAGES)
def test_each_page_shows_every_panel_fits_a_phone_and_passes_axe(visit, bundled, study, name):
    page, expected = visit(study, name, width=375), panels_of(bundled(study), name, {})
    open_drawers(page)
    for key, each in expected.items():
        expect(panel(page, key)).to_contain_text(each.lead or each.title or "".join(each.text[:1]))
    figures = sum(bool(each.figure) for each in expected.values())
    expect(page.locator(".plot.js-plotly-plot")).to_have_count(figures)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert serious_faults(page) == []


def test_the_population_page_switches_model(visit, bundled):
    page = visit("gusto", "population")
    expect(panel(page, "average")).to_contain_text("11 fewer with tPA")
    field(page, "Model").select_option("constant")
    expect(panel(page, "OR")).to_contain_text("nearly all patients have 0.81")
    quarters = bundled("gusto").summaries.populations["constant"].quarters
    assert plotted(page, "quarters")[1]["x"] == pytest.approx(
        [100 * q.observed.mean for q in quarters], abs=1e-3
    )


def test_the_evidence_page_follows_its_controls(visit, bundled):
    page = visit("gusto", "evidence")
    expect(panel(page, "verdict")).to_contain_text("passed every check")
    expect(panel(page, "ladder").locator("tbody tr")).to_have_count(8)
    field(page, "Intercept's centre").fill("0")
    assert plotted(page, "prior_risks")[-1]["x"][1] == pytest.approx(50, abs=1)
    field(page, "Parameter").select_option("beta:0")
    first_chain = bundled("gusto").posterior().draws["beta"][0, :, 0]
    assert plotted(page, "trace")[0]["y"] == pytest.approx(first_chain, abs=1e-3)
    field(page, "Covariate").select_option("Killip")
    assert [trace["name"] for trace in plotted(page, "effect_by_arm")] == ["SK+tPA", "SK", "tPA"]
    expect(panel(page, "by_covariate").locator("tbody th")).to_have_text(["I", "II", "III", "IV"])


def test_a_report_draws_with_no_network(browser, bundled, tmp_path):
    bundled("gusto").report(tmp_path / "report.html")
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.locator(".plot.js-plotly-plot")).to_have_count(page.locator(".plot").count())
        text = page.locator("main").inner_text()
        record = bundled("gusto").record
        assert all(
            part in text
            for part in (record.data_hash, f"Seed {record.seed}", "nutpie", "Mock patient 4")
        )
        assert page.locator(".plot").count() > 25 and serious_faults(page) == []


STALE_PLOTS = """async () => {
    const drawing = plot => [...plot.querySelectorAll(".scatterlayer path, .xtick, .ytick")]
        .map(part => `${part.getAttribute("d")} ${part.getAttribute("transform")} ${part.textContent}`)
        .sort().join();
    const stale = [];
    for (const plot of document.querySelectorAll("[data-page]:not([hidden]) .js-plotly-plot")) {
        const {data, layout} = structuredClone(plot.figure);
        const fresh = document.body.appendChild(document.createElement("div"));
        await Plotly.newPlot(fresh, data, {...layout, width: plot.clientWidth});
        if (drawing(plot) !== drawing(fresh)) stale.push(plot.parentElement.dataset.slot);
        fresh.remove();
    }
    return stale;
}"""


@pytest.mark.parametrize(
    ("study", "name"), [("gusto", "patient"), ("colon", "patient"), ("antipsychotics", "dose")]
)
def test_plots_that_followed_a_slider_equal_ones_drawn_afresh(visit, study, name):
    page = visit(study, name)
    page.set_viewport_size({"width": 1400, "height": 4400})
    open_drawers(page)
    page.wait_for_selector(".js-plotly-plot")
    field(page, "Age slider").focus()
    for keys in (["ArrowRight"] * 6, ["End", "ArrowLeft", "Home", *["ArrowRight"] * 3]):
        for key in keys:
            page.keyboard.press(key, delay=40)
        page.wait_for_selector("form[aria-busy]", state="detached")
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 500)))")
        assert page.evaluate(STALE_PLOTS) == []
