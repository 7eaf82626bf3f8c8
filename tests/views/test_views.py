from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectlens import EffectLensError
from effectlens.model.fit_file import BUNDLED_FITS
from effectlens.model.summaries import Estimate
from effectlens.spreadsheets import to_csv
from effectlens.views import bedside
from effectlens.views.controls import Choice, Number, read_settings
from effectlens.views.page import OpenPage
from effectlens.views.pages import pages_of, panels_of
from effectlens.views.panels import Icons


def gain(median, lower, upper):
    return Estimate(mean=median, median=median, lower=lower, upper=upper)


@pytest.mark.parametrize(
    ("estimate", "needed", "change"),
    [
        (
            gain(0.05, 0.02, 0.1),
            "treat: 20 (89% interval: 10 to 50)",
            "50 fewer (89% interval: 20 to 100 fewer)",
        ),
        (
            gain(-0.05, -0.1, -0.02),
            "harm: 20 (89% interval: 10 to 50)",
            "50 more (89% interval: 20 to 100 more)",
        ),
        (
            gain(0.01, -0.02, 0.04),
            "treat: 100 (89% interval: from 25 to help one, through infinity (no effect), to 50 to harm one)",
            "10 fewer (89% interval: 20 more to 40 fewer)",
        ),
    ],
)
def test_the_wording_follows_the_interval(estimate, needed, change):
    assert bedside.number_needed(estimate, 0.89) == f"Number needed to {needed}."
    assert bedside.change_with_interval(estimate, 0.89) == change


def test_a_wanted_event_turns_the_wording_round(bundled):
    fit = bundled("gusto")
    study = fit.study.model_copy(
        update={"outcome": fit.study.outcome.model_copy(update={"harmful": False})}
    )
    wanted = replace(fit, record=fit.record.model_copy(update={"study": study}))
    harm, cure = (panels_of(each, "patient", {}) for each in (fit, wanted))
    assert "to treat" in harm["answer"].text[1] and "to harm" in cure["answer"].text[1]
    assert "favours tPA →" in str(harm["ARR"].figure) and "favours SK →" in str(cure["ARR"].figure)
    assert [panels["icons"].icons.runs[1][1] for panels in (harm, cure)] == ["helped", "harmed"]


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
                try:
                    panels = opened.update(read_settings(opened.controls, {key: value}))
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
