"""What scoring accepts, refuses and flags."""

import numpy as np
import pandas as pd
import pytest

from effectlens import EffectLensError
from effectlens.effects.limits import _beyond_usual, allowed_range
from effectlens.effects.template import IDENTIFIER, template, template_csv
from effectlens.model.summaries import CovariateSummary
from effectlens.study.coding.patients import headings
from effectlens.views.covariates import covariate_controls

ORDINARY = {"age": 60, "pulse": 75, "sysbp": 130, "Killip": "I", "pmi": "no", "miloc": "Inferior"}


def test_scoring_and_the_patient_page_refuse_the_same_values(bundled, small_fit):
    for fit in (bundled("gusto"), small_fit):
        controls = {k.removeprefix("patient."): c for k, c in covariate_controls(fit, {}).items()}
        patient = {name: control.default for name, control in controls.items()}
        ends = controls["age"].low, controls["age"].high
        assert len(fit.predict([patient | {"age": age} for age in ends])) == 10
        for age in (ends[0] - 0.5, ends[1] + 0.5, 810):
            with pytest.raises(EffectLensError, match=f"'age', row 2: .* from .*found '{age:g}'"):
                fit.predict([patient, patient | {"age": age}])


@pytest.mark.parametrize("patients", [40, 400, 40_000])
@pytest.mark.parametrize("kind", ["normal", "lognormal", "exponential", "uniform"])
def test_without_limits_nearly_all_of_a_trial_is_allowed(kind, patients):
    values = getattr(np.random.default_rng(1), kind)(size=patients)
    tail = max(0.005, 5 / patients)
    low, high = np.quantile(values, [tail, 1 - tail])
    seen = CovariateSummary(typical=values.mean(), low=low, high=high, by_outcome=())
    lowest, highest = _beyond_usual(seen, patients)
    refused = np.sum((values < lowest) | (values > highest))
    # The middle 30 of 40 patients say little of so long a tail.
    assert refused <= (2 if (kind, patients) == ("lognormal", 40) else patients / 2000)


def test_without_limits_an_age_stays_human(small_fit):
    low, high = allowed_range(small_fit, "age")
    assert 0 <= low <= 25 and 100 <= high <= 140


def test_a_filled_template_is_scored_flagged_and_numbered_as_its_sheet(bundled, tmp_path):
    fit, path = bundled("gusto"), tmp_path / "list.csv"
    assert template(fit)[0] == ("age", "Age (years)", "years", "from 20 to 100")
    filled = "007,60,75,130,I,No,Inferior\n,,,,,,\nB,99,75,130,I,No,Inferior\n"
    path.write_text(template_csv(fit) + filled + "C,40,130,75,IV,Yes,Other\n", encoding="utf-8")
    found = fit.predict(path).query("measure == 'ARR'")
    assert found[["row", "sheet_row", IDENTIFIER]].to_numpy().tolist() == [
        [1, 3, "007"],
        [2, 5, "B"],
        [3, 6, "C"],
    ]
    assert found["median"].iloc[0] == pytest.approx(fit.predict(ORDINARY)["median"][2])
    ordinary, old, rare = found.iloc[:, -1]
    assert not ordinary and old.startswith("Age outside") and rare.endswith("rare in the trial")
    path.write_text(template_csv(fit) + filled.replace("99", "810"), encoding="utf-8")
    with pytest.raises(EffectLensError, match=r"'Age \(years\)', line 5: .* 20 to 100 years"):
        fit.predict(path)


def test_labels_head_columns_but_never_in_another_unit(bundled):
    fit, given = bundled("gusto"), pd.DataFrame([ORDINARY])
    for heading in ("Heart rate", "heart rate (beats/min)", "pulse [beats/min]"):
        relabelled = given.rename(columns={"pulse": heading})
        pd.testing.assert_frame_equal(fit.predict(relabelled), fit.predict(given))
    with pytest.raises(EffectLensError, match=r"headed 'Age \(years\)'.*is 'Age \(months\)'"):
        fit.predict(given.rename(columns={"age": "Age (months)"}))
    with pytest.raises(EffectLensError, match="both stand for 'pulse'"):
        fit.predict(relabelled.assign(**{"Heart rate": 90}))


def test_a_label_that_two_covariates_share_heads_neither(bundled):
    study = bundled("gusto").study
    alike = {x: study.covariates[x].model_copy(update={"label": "Class"}) for x in ("pmi", "miloc")}
    assert headings(study.model_copy(update={"covariates": alike})) == {x: [x] for x in alike}
