"""Doses in a drug's own units, and the absolute risks that go with them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import effectlens
from effectlens.effects.dose.drugs import named_drugs, usual_dose
from effectlens.effects.dose.response import dose_response
from effectlens.effects.dose.untreated import untreated_average
from effectlens.examples.antipsychotics import simulate
from effectlens.study.spec import Study
from effectlens.study.trial import Rows
from effectlens.views.pages import open_page, panels_of
from tests.effects.two_drugs import ARMS, unlike_drugs

STATISTICS = ["mean", "median", "sd", "lower", "upper"]


def test_a_named_drugs_dose_is_its_own_on_a_pooled_curve(bundled):
    fit = bundled("ssri")
    own, equivalent = fit.curve([10, 40], drug="Escitalopram"), fit.curve([22.2, 88.8])
    np.testing.assert_allclose(own[STATISTICS], equivalent[STATISTICS])
    assert set(own["drug"]) == {"escitalopram"} and own.columns[-1] == "equivalent_dose"
    assert list(own["dose"]) == [10, 10, 40, 40]
    assert list(own["equivalent_dose"]) == [22.2, 22.2, 88.8, 88.8]
    assert list(own["extrapolated"]) == [False, False, True, True]
    marks, everyones = fit.landmarks("sertraline"), fit.landmarks()
    np.testing.assert_allclose(marks["median"], everyones["median"] / [0.41, 0.41, 1])
    np.testing.assert_allclose(marks["equivalent_dose"][:2], everyones["median"][:2])


def test_a_named_drugs_dose_is_its_own_on_a_curve_of_its_own():
    study = unlike_drugs().study.model_dump(exclude_defaults=True)
    study["dose"] |= {"equivalents": {"beta": 0.1}, "common_scale": True}
    fit = effectlens.fit(Study.model_validate(study), ARMS)
    row = fit.curve(300, drug="beta").iloc[0]
    assert (row["equivalent_dose"], row["extrapolated"]) == (30, False)
    assert row["median"] == pytest.approx(700 / 2000 - 400 / 2000, abs=0.01)
    panels = panels_of(fit, "dose", {"drug": "beta", "dose": 100, "other_drug": "alpha"})
    assert "beta 100 mg against alpha 10 mg" in panels["between_drugs"].text[0]
    assert ("Equivalent dose", "10 mg on the study's common scale") in panels["answer"].facts
    assert [row[0] for row in panels["table_two"].table[1:]] == ["beta"]
    assert panels["check_dose"].figure["data"][2]["x"] == [100, 300]


def test_pooled_drugs_open_at_their_usual_doses(bundled):
    fit = bundled("ssri")
    usual = [usual_dose(fit, drug) for drug in named_drugs(fit).values()]
    assert usual == [20, 10, 20, 20, 100]
    assert "pooled drugs" not in str(panels_of(fit, "dose", {}))


def test_the_untreated_risk_is_the_samples_own(bundled):
    stats = panels_of(unlike_drugs(), "dose", {"drug": "alpha", "dose": 40})["answer"].stats
    assert [int(each.value.split()[0]) for each in stats] == pytest.approx([200, 400, 200], abs=6)
    fit = bundled("antipsychotics")
    patients = simulate().query("race == 'black'")
    values = {
        name: (patients[name].map(each.levels.index) if each.levels else patients[name]).to_numpy(
            float
        )
        for name, each in fit.study.covariates.items()
    }
    rows = replace(
        Rows.of(len(patients), values),
        doses=np.zeros((len(patients), 3)),
        group=patients["trial"].map(fit.record.groups.index).to_numpy(),
    )
    exact = (1 / (1 + np.exp(-fit.posterior().eta(rows)))).mean(axis=0)
    average = untreated_average(dose_response(fit).draws, fit.study.covariates, {"race": 1})
    risk = fit.endpoint().level(average)
    assert np.median(risk) == pytest.approx(np.median(exact), abs=0.002)


def test_remembered_curves_follow_every_setting_that_they_read(bundled):
    fit = bundled("antipsychotics")
    asked = [{"bmi": 20}, {"bmi": 40}, {"bmi": 40, "interval": 50}, {"bmi": 20, "dose": 300}]
    pages = [open_page(fit, "dose", each) for each in asked]
    bands = [page.panels["curve_1"].figure["data"][1]["y"] for page in pages]
    assert bands[0] == bands[3] != bands[1] != bands[2]
    assert "index 20" in pages[3].question("curve_1").patient
    assert not pages[3].question("averaged").patient


def test_the_template_is_written_but_never_over_a_filled_one(command, bundled, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert [command("template", "gusto", "--out", sheet)[0] for _ in range(2)] == [0, 0]
    headings = pd.read_csv(sheet, header=1).columns[1:]
    assert list(headings) == list(bundled("gusto").template()["heading"])
    sheet.write_bytes(filled := sheet.read_bytes() + b"Bed 4,60\n")
    assert command("template", "gusto", "--out", sheet)[0] == 2 and sheet.read_bytes() == filled
