import json
import subprocess
import sys
from io import StringIO

import pandas as pd
import pytest

from effectlens import extras

PATIENTS = (
    "id;AGE;pulse;sysbp;killip;pmi;miloc\n007;70;80;120;II;no;Other\n=A1;99;60;140;i;yes;Anterior\n"
)


@pytest.fixture
def patients(tmp_path):
    (tmp_path / "patients.csv").write_text(PATIENTS)
    return tmp_path / "patients.csv"


def test_predict_prints_what_python_returns(command, bundled, patients):
    options = [
        "--prob",
        "ARR>0.01",
        "--compare",
        "SK",
        "tPA",
        "--interval",
        0.5,
        "--model",
        "constant",
    ]
    status, out, notes = command("predict", "gusto", patients, *options, "--format", "csv")
    expected = bundled("gusto").predict(
        patients, prob="ARR>0.01", compare=("SK", "tPA"), interval=0.5, model="constant"
    )
    head = "row,measure,mean,median,sd,lower,upper,sheet_row,unusual\n1,risk_control,"
    assert status == 0 and out.startswith(head)
    pd.testing.assert_frame_equal(pd.read_csv(StringIO(out)).fillna({"unusual": ""}), expected)
    assert "Age is outside the trial's usual range" in notes and "line 3" in notes
    as_json = json.loads(command("predict", "gusto", patients, *options, "--format", "json")[1])
    assert as_json[5]["measure"] == "ARR>0.01" and as_json[5]["median"] is None


def test_carried_columns_stay_as_typed_and_as_text(command, patients, tmp_path):
    command("predict", "gusto", patients, "--keep", "id", "--out", tmp_path / "scores.csv")
    assert list(pd.read_csv(tmp_path / "scores.csv", dtype=str)["id"].unique()) == ["007", "'=A1"]


def test_an_output_keeps_its_permissions_and_its_link(command, patients, tmp_path):
    (tmp_path / "real.json").touch(0o600)
    (tmp_path / "link.json").symlink_to("real.json")
    command("predict", "gusto", patients, "--out", tmp_path / "link.json")
    assert len(json.loads((tmp_path / "real.json").read_text())) == 10
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o600


def test_a_long_list_is_scored_in_batches_with_progress(command, tmp_path):
    (tmp_path / "many.csv").write_text(PATIENTS + PATIENTS.split("\n", 1)[1] * 1100)
    _, out, notes = command("predict", "gusto", tmp_path / "many.csv", "--format", "json")
    rows = json.loads(out)
    assert len(rows) == 2202 * 5 and rows[-1]["row"] == 2202 and "Scoring: 100% done" in notes
    assert rows[-1]["mean"] == pytest.approx(rows[9]["mean"])


def test_curve_has_its_columns_and_says_simulated(command):
    status, out, notes = command(
        "curve",
        "antipsychotics",
        "--dose",
        100,
        "--dose",
        500,
        "--drug",
        "olanzapine",
        "--format",
        "csv",
    )
    assert out.startswith(
        "drug,dose,subgroup,measure,mean,median,sd,lower,upper,estimand,extrapolated,equivalent_dose\n"
    )
    assert (status, len(out.splitlines())) == (0, 13) and "Simulated data" in notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check gustoo", "did you mean 'gusto'"),
        ("check nothing.nc", "There is no file nothing.nc"),
        ("curve gusto --dose 1", "use `predict`"),
        ("curve ssri --dose -1", "A dose must lie from 0"),
        ("curve ssri --dose nan", "A dose must lie from 0"),
        ("curve ssri --dose 1 --interval 95", "between 0 and 1"),
        ("curve ssri --dose ten", "ten"),
        ("predict ssri PATIENTS", "use `curve`"),
        ("predict gusto PATIENTS --compare tPA aspirin", "unknown arm 'aspirin'"),
        ("predict gusto PATIENTS --model best", "unknown model"),
        ("predict gusto PATIENTS --prob ARR", "Cannot read the question"),
        ("predict gusto PATIENTS --control-risk 8", "between 0 and 1"),
        ("predict gusto PATIENTS --out PATIENTS", "is an input"),
        ("fit antipsychotics --out missing/fit.nc", "Cannot write"),
        ("init PATIENTS --out PATIENTS", "is an input"),
    ],
)
def test_a_mistake_exits_2_with_a_message(command, patients, arguments, message):
    status, out, said = command(*arguments.replace("PATIENTS", str(patients)).split())
    assert (status, out) == (2, "") and message in said and patients.read_text() == PATIENTS


def test_without_the_extra_fit_says_how_to_get_it(command, monkeypatch, tmp_path):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    status, _, said = command("fit", "antipsychotics", "--out", tmp_path / "fit.nc")
    assert status == 2 and '".[fit]"' in said


def test_exposure_adds_up_daily_doses(command, tmp_path):
    (tmp_path / "daily.csv").write_text("patient,day,dose,took\na,1,10,1\na,2,10,0.5\nb,1,4,1\n")
    _, out, _ = command(
        "exposure", tmp_path / "daily.csv", "--adherence", "took", "--format", "csv"
    )
    assert list(pd.read_csv(StringIO(out))["dose"]) == [15, 4]


def test_serving_imports_neither_the_sampler_nor_pandas():
    script = (
        "import sys; from effectlens.explorer.app import create_app; create_app();"
        "print({'pymc', 'numba', 'nutpie', 'pandas', 'effectlens.fitting'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
