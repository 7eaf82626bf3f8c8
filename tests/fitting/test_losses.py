import pytest

import effectlens
from effectlens.views.pages import panels_of
from tests.support.simulated import arms_data, arms_study


def test_outcomes_lost_in_one_arm_stand_beside_the_answer(shared, command, tmp_path):
    study = arms_study(
        outcome={"column": "death", "harmful": True}, treatment={"column": "arm"}, covariates={}
    )
    fit = effectlens.fit(
        study, shared("inputs/meaning/outcomes_missing_in_one_arm.csv"), quick=True
    )
    for page, name in (("patient", "answer"), ("population", "average")):
        panel = panels_of(fit, page, {})[name]
        assert "41 on drug, none on control" in " ".join([*panel.text, *panel.notes])
        assert "0.61 in the worst" in panel.warnings[0]
    swapped = panels_of(fit, "patient", {"treated": "control", "control": "drug"})["answer"]
    assert "1.6 in the best case for control" in swapped.warnings[0]
    assert "0.61 in the worst" in " ".join(fit.predict({"age": 1}).attrs["notes"])
    assert "0.61 in the worst" in " ".join(fit.warnings)


@pytest.mark.parametrize(("lost", "said"), [(0, None), (3, "under 5 on drug, none on placebo")])
def test_a_small_loss_is_stated_without_its_count_or_an_alarm(lost, said):
    data = arms_data(1500).astype({"died": float})
    data.loc[data.index[data["arm"] == "drug"][:lost], "died"] = None
    fit = effectlens.fit(arms_study(covariates={}), data, quick=True)
    panel = panels_of(fit, "patient", {})["answer"]
    assert not panel.warnings and fit.record.excluded == ({"drug": None} if lost else {})
    assert [x.split(": ")[1] for x in panel.notes if "left out" in x] == [f"{said}."] * bool(lost)
