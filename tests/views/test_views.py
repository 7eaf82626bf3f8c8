from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from effectlens import EffectLensError
from effectlens.effects.estimates import estimate
from effectlens.model.fit_file import BUNDLED_FITS
from effectlens.model.summaries import Estimate
from effectlens.spreadsheets import to_csv
from effectlens.views import bedside, words
from effectlens.views.controls import Choice, Number, read_settings
from effectlens.views.downloads import as_csv
from effectlens.views.page import OpenPage
from effectlens.views.pages import open_page, pages_of, panels_of
from effectlens.views.panels import Icons, Panel
from effectlens.views.question import Question


def gain(median, lower, upper):
    return Estimate(mean=median, median=median, lower=lower, upper=upper)


@pytest.mark.parametrize(
    ("estimate", "needed", "change"),
    [
        (
            gain(0.05, 0.02, 0.1),
            "treat: 20 (probably 10 to 50)",
            "50 fewer (89% interval: 20 to 100 fewer)",
        ),
        (
            gain(-0.05, -0.1, -0.02),
            "harm: 20 (probably 10 to 50)",
            "50 more (89% interval: 20 to 100 more)",
        ),
        (
            gain(0.01, -0.02, 0.04),
            "treat: 100 (from 25 to help one, through no effect, to 50 to harm one)",
            "10 fewer (89% interval: 20 more to 40 fewer)",
        ),
    ],
)
def test_the_wording_follows_the_interval(estimate, needed, change):
    assert ": ".join(bedside.number_needed(estimate)) == f"Number needed to {needed}"
    assert bedside.change_with_interval(estimate, 0.89) == change


def test_a_wanted_event_turns_the_wording_round(bundled):
    fit = bundled("gusto")
    study = fit.study.model_copy(
        update={"outcome": fit.study.outcome.model_copy(update={"harmful": False})}
    )
    wanted = replace(fit, record=fit.record.model_copy(update={"study": study}))
    harm, cure = (panels_of(each, "patient", {}) for each in (fit, wanted))
    assert "to treat" in harm["answer"].facts[1][0] and "to harm" in cure["answer"].facts[1][0]
    assert "favours tPA →" in str(harm["ARR"].figure) and "favours SK →" in str(cure["ARR"].figure)
    assert [panels["answer"].icons.runs[1][1] for panels in (harm, cure)] == ["helped", "harmed"]


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_the_icon_array_has_a_dot_for_each_patient(first, second):
    counts = np.diff([0, *sorted((first, second)), 1000])
    paths = Icons([(int(count), "", "") for count in counts]).paths
    dots = [
        sum((int(row.split("h")[1]) + 9) // 10 for row in path.split("M")[1:]) for path in paths
    ]
    assert dots == list(counts)


def test_text_that_a_spreadsheet_would_run_is_defused():
    assert (
        to_csv([["=1+1", "-2+3", "@x", " +A1", "-0.5", -1.5]])
        == "'=1+1,'-2+3,'@x,' +A1,-0.5,-1.5\n"
    )


@pytest.mark.parametrize("name", BUNDLED_FITS)
def test_every_figure_is_valid_plotly_with_a_text_equivalent(bundled, name):
    fit = bundled(name)
    for page in pages_of(fit):
        figures, panels = fit.figures(page), panels_of(fit, page, {})
        assert figures and all(panels[key].text for key in figures)
        assert all(
            ("simulated" in x.layout.title.text) == fit.study.simulated for x in figures.values()
        )


@pytest.mark.parametrize("name", BUNDLED_FITS)
def test_every_control_works_at_both_ends(bundled, name):
    fit = bundled(name)
    for page in pages_of(fit).values():
        opened = OpenPage(page, fit, fit.study)
        for key, control in opened.controls.items():
            values = [control.low, control.high] if isinstance(control, Number) else []
            values += (
                [*control.options][:: len(control.options) - 1 or 1]
                if isinstance(control, Choice)
                else []
            )
            for value in values:
                asked = {key: value}
                if sets := getattr(control, "sets", None):  # As the page does, keep to one factor.
                    other = "control" if key == "treated" else "treated"
                    if sets[opened.controls[other].default] != sets[value]:
                        asked[other] = next(
                            x for x in sets if sets[x] == sets[value] and x != value
                        )
                try:
                    panels = opened.update(read_settings(opened.controls, asked))
                except EffectLensError as error:
                    assert key in ("treated", "control") and "two different arms" in str(error)
                else:
                    assert not any(" nan" in str(panel.html()) for panel in panels.values())


@pytest.mark.parametrize("value", [1e300, -1, float("nan"), None, "60", [60]])
def test_a_value_out_of_range_gets_a_message(bundled, value):
    with pytest.raises(EffectLensError, match="Age must be a number from 20 to 100"):
        panels_of(bundled("gusto"), "patient", {"age": value})


def test_only_what_changed_is_rebuilt(bundled):
    fit = bundled("gusto")
    opened = OpenPage(pages_of(fit)["patient"], fit, fit.study)
    assert "what_if" in opened.update(read_settings(opened.controls, {}))
    assert set(opened.update(read_settings(opened.controls, {"what_if": "pulse"}))) == {"what_if"}


@given(st.floats(-6, 3), st.floats(-2, 2), st.floats(0.05, 1.5))
def test_the_large_figures_agree_however_skewed_the_draws(bundled, baseline, effect, spread):
    noise = np.random.default_rng(0).normal(0, spread, (2, 400))
    control, treated = expit(baseline + noise[0]), expit(baseline + noise[0] + effect + noise[1])
    level, difference = estimate(control, 0.89), estimate(control - treated, 0.89)
    stats = bedside.headline(bundled("gusto").endpoint(), "a", "b", level, difference)
    fewer = int(stats[0].value) - int(stats[1].value)
    assert fewer == round(1000 * np.median(control - treated)) or stats[1].value in ("0", "1000")
    assert stats[2].value == bedside.change(np.median(control - treated)).replace(
        "no change", "About none"
    )


@pytest.mark.parametrize(
    ("value", "shown"), [(0, "0"), (2e-9, "2.0e−09"), (0.00123, "0.00123"), (12.34, "12.3")]
)
def test_small_numbers_keep_their_digits(value, shown):
    assert words.significant(value) == shown


def test_a_name_with_its_own_case_keeps_it():
    assert [words.opening(x) for x in ("tPA arm", "no aspirin")] == ["tPA arm", "No aspirin"]


def test_a_table_is_saved_with_a_cell_for_each_number():
    table = [
        ("Row", "Effect", "Count"),
        ("=a", "−4.2 (−7.1 to 8.8) (extrapolated)", "1,052 (16.9%)"),
        ("b", "over 99.9%", "hidden"),
    ]
    text = as_csv(
        Panel(table=table), Question("A trial", dose="5 mg", warnings=("Mind.",)), "table", False
    )
    saved = pd.read_csv(StringIO(text))
    assert list(saved["Row"]) == ["'=a", "b"] and list(saved["Effect"]) == [-4.2, 99.9]
    assert list(
        saved.loc[0, ["Effect, lower", "Effect, upper", "Count", "Count, in brackets"]]
    ) == [-7.1, 8.8, 1052, 16.9]
    assert (
        list(saved["Effect, note"]) == ["extrapolated", "over %"]
        and saved["Count, note"][1] == "hidden"
    )
    assert set(saved["dose asked"]) == {"5 mg"} and set(saved["warnings"]) == {"Mind."}


def test_a_panels_question_holds_just_what_it_depends_on(bundled):
    opened = open_page(bundled("gusto"), "patient", {"age": 95, "control_risk": 10})
    asked, varied = opened.question("ARR"), opened.question("what_if")
    assert "Age: 95 years" in asked.patient and asked.own_risk == "10% with SK" and asked.warnings
    assert "Age" not in varied.patient and "Heart rate" in varied.patient and not varied.own_risk
    assert "95" not in asked.file_name("ARR") and "tpa-against-sk" in asked.file_name("ARR")


@pytest.mark.parametrize(
    ("study", "page", "moved"),
    [
        ("gusto", "patient", {"patient.age": 80}),
        ("colon", "patient", {"at": 700, "control_risk": 30}),
        ("ssri", "dose", {"dose": 35}),
    ],
)
def test_unseen_panels_wait_and_then_catch_up(bundled, study, page, moved):
    fit = bundled(study)
    opened = OpenPage(pages_of(fit)[page], fit, fit.study)
    unseen = opened.update(read_settings(opened.controls, {})).keys() - {"answer"}
    settings = read_settings(opened.controls, moved)
    assert opened.update(settings, unseen).keys() == {"answer", "brief"}
    assert "answer" not in opened.update(settings)
    for name, fresh in OpenPage(opened.page, fit, fit.study).update(settings).items():
        assert replace(opened.panels[name], draws=None) == replace(fresh, draws=None), name


def test_the_hazard_ratio_over_time_is_not_redrawn_for_another_time(bundled):
    fit = bundled("colon")
    opened = OpenPage(pages_of(fit)["patient"], fit, fit.study)
    assert "departure" in opened.update(read_settings(opened.controls, {}))
    changed = opened.update(read_settings(opened.controls, {"at": 730.5}))
    assert "departure" not in changed
    assert changed["picture"].figure["data"][-1]["x"] == [2, 2]


@pytest.mark.parametrize("moved", [{"at": 700}, {"treated": "Lev"}])
def test_the_population_page_warns_of_panels_that_cannot_follow_its_controls(bundled, moved):
    fit = bundled("colon")
    assert not panels_of(fit, "population", {})["fixed"].warnings
    (warning,) = panels_of(fit, "population", moved)["fixed"].warnings
    assert "by 5 years" in warning


def test_the_evidence_on_change_with_time_covers_every_arm(bundled):
    fit = bundled("colon")
    lines = panels_of(fit, "evidence", {})["departure"].text
    for arm in fit.record.arms[1:]:
        (said,) = panels_of(fit, "patient", {"treated": arm, "model": "constant"})["departure"].text
        assert sum(line.endswith(said) for line in lines) == 1


def test_a_ratio_that_all_patients_share_is_drawn_as_one_visible_bar(bundled):
    fit = bundled("colon")
    (bar,) = panels_of(fit, "population", {"model": "constant"})["HR"].figure["data"]
    assert bar["y"] == [fit.summaries.patients] and bar["width"] > (1 - bar["x"][0]) / 50
