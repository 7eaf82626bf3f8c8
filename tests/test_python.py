"""The Python interface, as it is met in a notebook."""

import doctest
import inspect
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import effectlens
from effectlens.examples.catalogue import load_study
from effectlens.study.study_file import study_to_toml
from tests.effects.two_drugs import unlike_drugs
from tests.support.simulated import arms_data, arms_study

STUDY = {
    "outcome": {"column": "died", "harmful": True},
    "treatment": {"column": "arm", "reference": "placebo"},
}
FUNCTIONS = {x: getattr(effectlens, x) for x in effectlens.__all__ if x.islower()}
METHODS = {
    f"Fit.{name}": each
    for name, each in vars(effectlens.Fit).items()
    if inspect.isfunction(each) and not name.startswith("_")
}
PUBLIC = FUNCTIONS | METHODS


@pytest.mark.parametrize("name", PUBLIC)
def test_help_explains_every_argument_with_an_example(name):
    text, signature = inspect.getdoc(PUBLIC[name]), inspect.signature(PUBLIC[name])
    assert set(re.findall(r"^    (\w+): ", text, re.M)) == signature.parameters.keys() - {"self"}
    assert "Example:\n    >>> " in text
    assert "Returns:" in text or signature.return_annotation is None


@pytest.mark.parametrize("name", [x for x in PUBLIC if ".csv" not in (PUBLIC[x].__doc__ or "")])
def test_the_examples_that_need_no_data_file_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *steps, last = doctest.DocTestParser().get_examples(inspect.getdoc(PUBLIC[name]))
    scope = {"effectlens": effectlens, "pandas": pd}
    for step in steps:
        exec(step.source, scope)
    found = eval(last.source, scope)
    assert any(tmp_path.iterdir()) if found is None else len(getattr(found, "data", found))


def test_a_study_may_be_a_dictionary_with_numpy_values():
    given = {
        "outcome": {"column": "died", "harmful": np.True_, "event": np.int64(1)},
        "treatment": {"column": "arm", "levels": np.arange(2), "labels": {1: "drug"}},
        "models": {"clusters": np.int64(3)},
    }
    study = load_study(given)
    assert study.outcome.event == "1" and study.arm_label("1") == "drug"
    assert study.treatment.levels == ("0", "1") and study.models.clusters == 3


def test_a_dictionary_s_mistakes_read_as_a_file_s(tmp_path):
    path = tmp_path / "study.toml"
    path.write_text('[outcome]\ncolumn = "died"\n[treatment]\ncolum = "arm"\n')
    messages = []
    for study in (path, {"outcome": {"column": "died"}, "treatment": {"colum": "arm"}}):
        with pytest.raises(effectlens.EffectLensError, match="2 problems") as raised:
            effectlens.fit(study, arms_data(100))
        messages.append(str(raised.value).partition(":")[2])
    assert messages[0] == messages[1]
    with pytest.raises(effectlens.EffectLensError, match="not a DataFrame"):
        effectlens.fit(arms_data(100))


def test_a_dictionary_and_a_numpy_seed_give_the_file_s_fit(tmp_path):
    path, data = tmp_path / "study.toml", arms_data(200)
    path.write_text(study_to_toml(load_study(STUDY)))
    first = effectlens.fit(STUDY, data, quick=True, seed=np.int64(7), jobs=np.int32(1))
    pd.testing.assert_frame_equal(
        first.summary(), effectlens.fit(path, data, quick=True, seed=7).summary()
    )
    with pytest.raises(effectlens.EffectLensError, match="seed must be a whole number"):
        effectlens.fit(STUDY, data, seed=1.5)


@pytest.mark.parametrize("kind", [np.int64, np.int16, np.float32])
def test_numpy_scalars_are_numbers(small_fit, kind):
    def answers(number):
        patient = {"age": number(70), "marker": number(1), "stage": "late"}
        yield small_fit.predict(patient)
        yield small_fit.tables("patient", interval=number(95), **patient)["estimates"]
        yield unlike_drugs().curve(number(10), drug="alpha")
        yield unlike_drugs().tables("dose", dose_alpha=number(40))["ranking"]

    for found, wanted in zip(answers(kind), answers(int), strict=True):
        pd.testing.assert_frame_equal(found, wanted)


def test_tables_hold_numbers(small_fit):
    quarters = small_fit.tables("population")["quarters"]
    stored = small_fit.summaries.populations[small_fit.record.default_model].quarters
    assert quarters["Patients"].sum() == 500
    assert list(quarters["Modelled ARR (points), lower"]) == pytest.approx(
        [100 * each.modelled.lower for each in stored], abs=0.051
    )


def test_a_notebook_shows_the_result_and_users_text_stays_text(small_fit):
    treatment = small_fit.study.treatment.model_copy(update={"labels": {"drug": "<img src=x>"}})
    study = small_fit.study.model_copy(update={"title": "<b>Mine</b>", "treatment": treatment})
    shown = replace(
        small_fit, record=small_fit.record.model_copy(update={"study": study})
    )._repr_html_()
    assert "<img" not in shown and "&lt;img src=x&gt;" in shown and "&lt;b&gt;Mine" in shown
    own = small_fit.summary().query("estimand == 'model'")["median"].item()
    assert f"<td>{own:.2f} (" in shown and "(simulated)" in shown
    assert all(
        x in repr(small_fit) for x in (arms_study().title, "Death", "500 patients", "placebo")
    )
