"""The report reads as a paper's results, for every kind of fit."""

import re
from collections import Counter
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import effectlens
from effectlens.views.pages import panels_of
from effectlens.views.panels import Panel
from effectlens.views.report import report_html
from effectlens.views.report.coefficients import coefficients
from effectlens.views.report.document import lay_out
from effectlens.views.report.flow import flow
from effectlens.views.report.layout import Layout
from tests.effects.two_drugs import unlike_drugs
from tests.support.simulated import arms_data, arms_study

FORMATS = Path(__file__).parents[1] / "formats"


def text_of(fit):
    body = re.sub(r"<(script|style|pre)\b.*?</\1>", "", report_html(fit), flags=re.S)
    return unescape(re.sub(r"<[^>]+>", " ", body))


def reads_as_a_paper(fit):
    sections, text = lay_out(fit).sections, text_of(fit)
    assert [x.title for x in sections[:2]] == ["Primary result", "Patients"]
    assert sections[0].entries[0].table == "Table 1"
    notes = Counter(note for x in sections for entry in x.entries for note in entry.panel.notes)
    assert max(notes.values()) == 1
    assert not re.search(r"slider|the box|figures above|The pages|\bnan\b|[Cc]hoose", text)
    for kind in ("Table", "Figure"):
        found = [getattr(entry, kind.lower()) for x in sections for entry in x.entries]
        main = [each for each in found if each and " S" not in each]
        assert main == [f"{kind} {n + 1}" for n in range(len(main))]
    return text


def numbers(cell):
    return [float(x) for x in re.findall(r"-?[\d.]+", cell.replace("−", "-").replace(",", ""))]


def test_it_opens_on_the_result_that_summary_gives(small_fit):
    text = reads_as_a_paper(small_fit)
    rows = {row[0]: row[1:] for row in lay_out(small_fit).sections[0].entries[0].panel.table}
    own = small_fit.summary().query("estimand == 'model'").iloc[0]
    crude, adjusted = map(numbers, rows["Odds ratio"])
    assert adjusted == pytest.approx([own["median"], own["lower"], own["upper"]], abs=0.0051)
    risks = arms_data(500).groupby("arm")["died"].mean()
    odds = risks / (1 - risks)
    assert crude[0] == pytest.approx(odds["drug"] / odds["placebo"], abs=0.0051)
    assert all(
        x in text for x in ("Shrunken", "Effect modifiers named in advance", "The typical patient")
    )


@pytest.mark.parametrize(
    "path", sorted(FORMATS.glob("v*/*.nc")), ids=lambda x: f"{x.parent.name}-{x.stem}"
)
def test_every_format_gives_one(path):
    fit = effectlens.load(path)
    assert fit.record.data_hash in reads_as_a_paper(fit) and "<table>" in fit._repr_html_()


def test_every_drug_is_covered():
    text = reads_as_a_paper(unlike_drugs())
    assert "Alpha 10 mg" in text and "Beta 300 mg" in text
    assert all(f"dose of {drug}" in text for drug in ("alpha", "beta"))


def test_coefficients_are_contrasts_in_the_data_s_own_units():
    rng, data = np.random.default_rng(1), arms_data(6000)
    data["crp"] = rng.lognormal(2, 1, len(data)).round(2) + 0.01
    eta = (
        0.04 * (data["age"] - 60) + 0.3 * np.log2(data["crp"] / 8) + 0.7 * (data["stage"] == "late")
    )
    data["died"] = (rng.random(len(data)) < expit(eta - 1)).astype(int)
    covariates = {
        "age": {"kind": "linear", "unit": "years"},
        "stage": {"levels": ["early", "middle", "late"]},
    }
    covariates["crp"] = {"kind": "linear", "transform": "log"}
    fit = effectlens.fit(arms_study(covariates=covariates), data, quick=True)
    found = {row[0]: numbers(row[1])[0] for row in coefficients(fit)[0].table[1:] if row[1:]}
    columns = {
        "Drug against placebo": data["arm"] == "drug",
        "age, per 10 years (1 SD)": data["age"] / 10,
        "stage: middle against early": data["stage"] == "middle",
        "stage: late against early": data["stage"] == "late",
        "crp, per doubling": np.log2(data["crp"]),
    }
    design, likeliest = np.column_stack([*columns.values(), np.ones(len(data))]), np.zeros(6)
    for _ in range(10):
        risk = expit(design @ likeliest)
        likeliest += np.linalg.solve(
            design.T * risk * (1 - risk) @ design, design.T @ (data["died"] - risk)
        )
    assert found == pytest.approx(
        dict(zip(columns, np.exp(likeliest[:-1]), strict=True)), abs=0.015
    )


def test_the_flow_adds_up_and_gives_away_no_small_count():
    data = arms_data(300).astype({"died": float})
    for arm, lost in (("placebo", 12), ("drug", 2)):
        data.loc[data.index[data["arm"] == arm][:lost], "died"] = np.nan
    placebo, drug = data["arm"].value_counts()[["placebo", "drug"]]
    assert flow(effectlens.fit(arms_study(covariates={}), data, quick=True))[0].table[1:] == [
        ("placebo", str(placebo), "12", str(placebo - 12)),
        ("drug", f"over {drug - 2}", "under 5", str(drug - 2)),
        ("All", "over 298", "over 12", "286"),
    ]


def test_a_note_is_printed_once_and_none_is_about_the_screen():
    layout, table = Layout(once=set()), [("a", "b"), ("c", "1")]
    notes = ["Medians. Leave the box empty for more."], ["Medians. In mg."]
    layout.add("Results", [Panel(str(n), table=table, notes=x) for n, x in enumerate(notes)])
    assert [x.panel.notes for x in layout.sections[0].entries] == [["Medians."], ["In mg."]]


def test_a_categorys_interaction_is_the_same_in_the_table_and_the_figure(small_fit):
    drawn = panels_of(small_fit, "evidence", {})["ridgeline"].draws()
    first, *later = small_fit.study.covariates["stage"].levels
    table = {row[0].lower(): row[-1] for row in coefficients(small_fit)[0].table}
    assert later and f"stage: {first} | drug" not in drawn
    for level in later:
        expected = np.exp(np.quantile(drawn[f"stage: {level} | drug"], [0.5, 0.055, 0.945]))
        found = numbers(table[f"stage: {level} against {first}"])
        assert found == pytest.approx(expected, abs=0.006)


def test_figures_of_heterogeneity_name_their_model_and_the_methods_give_its_prior(small_fit):
    assert small_fit.record.default_model == "constant"
    (section,) = (x for x in lay_out(small_fit).sections if x.title == "Heterogeneity")
    models = {x.panel.title: x.panel.subtitle for x in section.entries if x.figure}
    assert "varies by patient" in models.pop("Odds ratio by baseline risk")
    assert models and all("for everyone" in each for each in models.values())
    assert "half-t(2; 0.3) for the standard deviation" in text_of(small_fit)
