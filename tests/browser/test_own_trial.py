"""The Fit page, as an analyst with a trial export would use it."""

import os
import signal
import time

import numpy as np
import pytest
from playwright.sync_api import expect

import effectlens
from effectlens.examples.catalogue import open_study
from effectlens.study.study_file import parse_study, read_study
from tests.browser.reading import downloaded, field, panel, plotted, serious_faults
from tests.support.browsing import serving
from tests.support.simulated import arms_data

FIT_MS = 240_000


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").last.click()


def upload(page, path, **choices):
    page.locator("#fit-data").set_input_files(path)
    expect(page.get_by_text(f"{path.name}: ")).to_be_visible(timeout=FIT_MS)
    for name, label in choices.items():
        page.locator(f"#fit-{name}").select_option(label=label)


def open_priors(page):
    """They are drawn from the study, so they show that the form's choices have reached it."""
    if not page.locator("#fit-priors").is_visible():
        page.get_by_text("What the priors imply").click()
    expect(panel(page, "prior_risks")).to_be_visible()


def fit_and_explore(page):
    open_priors(page)
    if page.get_by_label("Quick").is_visible():
        page.get_by_label("Quick").check()
    page.locator("#fit-start").click()
    expect(page.get_by_text("The fit passed its checks.")).to_be_visible(timeout=FIT_MS)
    files = [downloaded(page, page.get_by_text(f"Download the {x}")) for x in ("study file", "fit")]
    press(page, "Explore the result")
    expect(panel(page, "answer")).to_be_visible()
    return read_study(files[0]), effectlens.load(files[1])


def test_a_trial_with_awkward_labels_reaches_a_private_explorer_and_is_then_deleted(
    visit, tmp_path
):
    data = arms_data(400).rename(columns={"age": "<i>age</i>"})
    data["arm"] = data["arm"].replace("drug", "<img src=x>")
    data.to_csv(tmp_path / "simulated.csv", index=False)
    (private := tmp_path / "server").mkdir()
    with serving(env=os.environ | {"TMPDIR": str(private)}) as server:
        page = visit(page="fit", address=server.address)
        upload(page, tmp_path / "simulated.csv")
        expect(page.get_by_text("It is never guessed")).to_be_visible()
        page.locator("#fit-harmful").select_option("true")
        open_priors(page)
        assert plotted(page, "prior_difference") and serious_faults(page) == []
        page.locator("#fit-start").click()
        press(page, "Cancel")
        expect(page.get_by_text("Cancelled.")).to_be_visible()

        study, fit = fit_and_explore(page)
        assert study.outcome.harmful and fit.summaries.patients == 400
        expect(panel(page, "answer")).to_contain_text("with <img src=x>")
        expect(panel(page, "risks").locator(".legendtext")).to_have_text(["placebo", "<img src=x>"])
        assert page.locator("main img, main i").count() == 0
        other = visit("yours", address=server.address)
        expect(other.get_by_role("alert")).to_contain_text("That fit is not here")
        expect(other.get_by_label("Study", exact=True)).not_to_contain_text("Your fit")

        assert list(private.rglob("*.csv")) and list(private.rglob("*.nc"))
        page.close()
        other.close()
        deadline = time.monotonic() + 30
        while any(private.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.1)
        assert not list(private.iterdir())


def test_problems_in_the_data_are_listed_with_their_lines(visit, tmp_path):
    arms_data(100).astype(str).replace({"age": {"60.0": "sixty"}}).to_csv(
        tmp_path / "t.csv", index=False
    )
    page = visit(page="fit")
    upload(page, tmp_path / "t.csv", harmful="A harm, to be avoided", kind1="Number, straight line")
    page.locator("#fit-start").click()
    expect(page.get_by_role("alert")).to_contain_text("'sixty'")
    assert "/" not in page.get_by_role("alert").inner_text()


def stopped(page):
    page.locator("#fit-start").click()
    expect(page.get_by_role("alert")).to_be_visible(timeout=FIT_MS)
    return page.get_by_role("alert")


def study_shows(page, text):
    """Wait for the form's last change to reach the study file."""
    if not page.locator("pre").is_visible():
        page.get_by_text("The study file", exact=True).click()
    expect(page.locator("pre")).to_contain_text(text)


def test_a_stop_names_the_field_that_leads_to_the_right_result(visit, shared):
    page = visit(page="fit")
    upload(page, shared("inputs/meaning/flag_or_blank.xpt"), harmful="A harm, to be avoided")
    expect(stopped(page)).to_contain_text("“An empty cell means”, under More about the outcome")
    page.get_by_text("More about the outcome", exact=True).click()
    page.locator("#fit-blank").fill("N")
    study_shows(page, 'blank = "N"')
    page.get_by_label("Quick").check()
    page.locator("#fit-start").click()
    expect(page.locator(".understood")).to_contain_text("Read 400 patients", timeout=FIT_MS)
    expect(page.locator(".running")).to_be_visible()
    expect(page.get_by_text("The fit passed its checks.")).to_be_visible(timeout=FIT_MS)
    expect(page.locator(".understood li")).to_have_count(2)
    fit = effectlens.load(downloaded(page, page.get_by_text("Download the fit")))
    assert sum(arm.events for arm in fit.summaries.by_arm) == 111
    odds_ratio = fit.summaries.populations["constant"].average.measures["OR"]
    assert odds_ratio.median == pytest.approx(0.66, abs=0.06)
    assert serious_faults(page) == []


def test_visits_are_settled_by_keeping_some_rows(visit, shared):
    page = visit(page="fit")
    upload(page, shared("inputs/meaning/repeated_subjects.xpt"), harmful="A harm, to be avoided")
    expect(stopped(page)).to_contain_text("“Keep only rows by”, under Patients and rows")
    page.get_by_text("Patients and rows", exact=True).click()
    page.get_by_label("Keep only rows by").select_option(label="AVISIT")
    page.get_by_label("Week 8", exact=True).check()
    study_shows(page, "Week 8")
    page.locator("#fit-start").click()
    expect(page.locator(".understood")).to_contain_text("Read 400 patients", timeout=FIT_MS)
    press(page, "Cancel")


def test_the_folded_fields_reach_the_study_file(visit, shared):
    page = visit(page="fit")
    upload(page, shared("inputs/meaning/missing_codes.csv"), harmful="A harm, to be avoided")
    expect(stopped(page)).to_contain_text("“Codes for no value”, under")
    for fold in page.locator("summary:visible").all()[:3]:
        fold.click()
    page.get_by_label("Patient id").select_option(label="Repeats are no mistake")
    page.get_by_label("Ignore differences in follow-up").check()
    page.locator("#fit-missing1").fill("999; -99")
    page.locator("#fit-transform1").select_option("log")
    page.locator("#fit-baseline1").check()
    page.locator("#fit-modifiers1").check()
    study_shows(page, "modifiers")
    study_shows(page, "999")
    study = parse_study(page.locator("pre").inner_text(), "the form")
    age = study.covariates["age"]
    assert (age.missing, age.transform, age.baseline) == (("999", "-99"), "log", True)
    assert (study.id, study.outcome.kind, study.models.modifiers) == (False, "binary", ("age",))


@pytest.mark.parametrize(
    ("name", "choices", "counts"),
    [
        ("indo_rct.csv", {}, [(52, 307), (27, 295)]),
        (
            "ist.csv",
            {"outcome": "dead_or_dependent", "treatment": "RXASP"},
            [(6125, 9646), (6000, 9639)],
        ),
    ],
)
def test_real_trials_reach_the_explorer(visit, shared, name, choices, counts):
    page = visit(page="fit")
    upload(page, shared(f"data/{name}"), **choices, harmful="A harm, to be avoided")
    _, fit = fit_and_explore(page)
    assert [(arm.events, arm.events + arm.others) for arm in fit.summaries.by_arm] == counts


def test_the_form_reads_a_stata_file_as_the_same_trial(visit, shared):
    page, path = visit(page="fit"), shared("data/as-saved/indo_rct_pep.dta")
    upload(page, path, harmful="A harm, to be avoided")
    study_shows(page, "harmful = true")
    expect(page.locator("#fit-start")).to_be_enabled()
    trial = open_study(parse_study(page.locator("pre").inner_text(), "the form"), path)
    counts = [
        list(np.bincount(trial.rows.arm, x)) for x in (trial.response.value, trial.response.total)
    ]
    assert counts == [[52, 27], [307, 295]]


def test_a_real_meta_analysis_reaches_the_explorer(visit, shared):
    page = visit(page="fit")
    upload(page, shared("data/as-saved/ssri.rda"), harmful="Wanted, such as recovery")
    page.get_by_label("Dose equivalents").fill(
        "escitalopram = 2.22; paroxetine = 1.18; sertraline = 0.41"
    )
    page.get_by_label("One curve for all the drugs").check()
    _, fit = fit_and_explore(page)
    found = fit.curve(range(0, 81, 5)).query("measure == 'OR'").set_index("dose")
    assert 30 <= found["median"].idxmax() <= 40


def test_a_saved_fit_opens_and_a_damaged_one_is_refused(visit, small_fit, tmp_path):
    small_fit.save(tmp_path / "fit.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "fit.nc").read_bytes()[:50_000])
    page = visit(page="fit")
    page.locator("#fit-saved").set_input_files(tmp_path / "cut.nc")
    expect(page.get_by_role("alert")).to_contain_text("cut.nc is not a whole EffectLens fit")
    page.locator("#fit-saved").set_input_files(tmp_path / "fit.nc")
    expect(panel(page, "answer")).to_contain_text("1,000 simulated patients")
    expect(field(page, "stage")).to_have_value("early")


def test_a_study_edited_by_hand_is_the_one_fitted_and_hanging_up_deletes_it(visit, tmp_path):
    arms_data(200).to_csv(tmp_path / "simulated.csv", index=False)
    (private := tmp_path / "server").mkdir()
    with serving(
        env=os.environ | {"TMPDIR": str(private)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as server:
        page = visit(page="fit", address=server.address)
        upload(page, tmp_path / "simulated.csv", harmful="A harm, to be avoided")
        page.get_by_text("The study file", exact=True).click()
        expect(page.locator("pre")).to_contain_text("harmful = true")
        page.get_by_label("Edit it by hand").check()
        editor = page.get_by_label("Its text")
        editor.fill(editor.input_value().replace("harmful = true", "harmful = false"))
        assert not fit_and_explore(page)[1].study.outcome.harmful
        page.locator("nav").get_by_text("Fit").click()
        page.get_by_label("Edit it by hand").uncheck()
        expect(page.get_by_text("The study has changed since the fit")).to_be_visible()
        server.process.send_signal(signal.SIGHUP)
        server.process.wait()
    assert not list(private.iterdir())


def test_an_untrusted_fit_is_flagged_on_every_page(visit, small_fit, tmp_path):
    rung = small_fit.summaries.ladder[0]
    failed = rung.model_copy(
        update={"name": "linear", "diagnostics": rung.diagnostics.model_copy(update={"rhat": 1.4})}
    )
    summaries = small_fit.summaries.model_copy(
        update={"ladder": (failed, *small_fit.summaries.ladder)}
    )
    effectlens.Fit(small_fit.record, summaries, small_fit.models).save(tmp_path / "bad.nc")
    with serving(tmp_path / "bad.nc", "--no-uploads") as server:
        page = visit("bad", address=server.address)
        expect(page.locator("nav button")).to_have_text(["Patient", "Population", "Evidence"])
        for name in ("Patient", "Population", "Evidence"):
            press(page, name)
            expect(page.get_by_text("not to be trusted: linear: R-hat is 1.400")).to_be_visible()
