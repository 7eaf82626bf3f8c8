import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import effectlens

DOCS = Path(__file__).parents[1] / "docs"


def follow(tutorial, folder):
    """Run its blocks in order, as a reader would."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (DOCS / tutorial).read_text(), re.S):
        if language == "toml":
            (folder / "study.toml").write_text(block)
            continue
        command = ["bash", "-ec", block] if language == "sh" else [sys.executable, "-c", block]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_the_arms_tutorial_recovers_its_simulated_effect(tmp_path):
    follow("tutorial-arms.md", tmp_path)
    found = effectlens.load(tmp_path / "trial.nc").predict(tmp_path / "patients.csv").iloc[-1]
    assert found["lower"] < 0.55 < found["upper"] < 1 and (tmp_path / "report.html").exists()


def test_the_dose_tutorial_gives_a_curve_that_levels_off(tmp_path):
    follow("tutorial-dose.md", tmp_path)
    low, high = (
        effectlens.load(tmp_path / "doses.nc").curve([30, 60]).query("measure == 'OR'")["median"]
    )
    assert low == pytest.approx(2.6, abs=0.4) and high < 1.3 * low


@pytest.mark.parametrize(
    ("name", "counts"), [("indo_rct.csv", (52, 307)), ("as-saved/indo_rct_pep.dta", (52, 307))]
)
def test_a_draft_needs_only_harmful_to_fit_a_real_trial(shared, command, tmp_path, name, counts):
    study = tmp_path / "study.toml"
    assert command("init", shared(f"data/{name}"), "--out", study)[0] == 0
    assert "harmful" in command("fit", study, "--out", tmp_path / "fit.nc")[2]
    study.write_text(study.read_text().replace("# harmful =", "harmful = true"))
    assert command("fit", study, "--out", tmp_path / "fit.nc", "--quick")[0] == 0
    found = effectlens.load(tmp_path / "fit.nc").summaries
    assert (found.by_arm[0].events, found.by_arm[0].events + found.by_arm[0].others) == counts
    assert found.populations["constant"].average.measures["ARR"].mean == pytest.approx(
        52 / 307 - 27 / 295, abs=0.01
    )


def test_the_time_tutorial_gives_the_figures_that_it_quotes(shared, tmp_path):
    (tmp_path / "colon.csv").write_bytes(shared("data/colon.csv").read_bytes())
    follow("tutorial-time.md", tmp_path)
    found = effectlens.load(tmp_path / "colon.nc").summary(compare=("Lev+5FU", "Obs"), at=1826)
    medians = found.drop_duplicates("measure", keep="last").set_index("measure")["median"]
    quoted = {"risk_control": 0.47, "risk_treated": 0.36, "RMST_difference": 120, "HR": 0.68}
    assert medians[list(quoted)].tolist() == pytest.approx(list(quoted.values()), rel=0.06)
