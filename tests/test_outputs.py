"""No writer loses a file, and each kind of ending has its own exit status."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import effectlens
from effectlens import EffectLensError, api
from effectlens.fitting import arms_analysis
from effectlens.outputs import FIT, Output
from effectlens.study.study_file import study_to_toml
from tests.support.simulated import arms_data, arms_study

FORMATS = Path(__file__).parent / "formats"
WRITERS = {
    "fit": ("fit study.toml", "trial.csv"),
    "predict": ("predict arms.nc patients.csv", "patients.csv"),
    "report": ("report arms.nc", "arms.nc"),
    "init": ("init trial.csv", "trial.csv"),
    "exposure": ("exposure daily.csv people.csv", "people.csv"),
}
"""Each command, and one of its inputs."""
PRECIOUS = "patient,age,dose\nx,61,20\ny,48,0\n"


@pytest.fixture(autouse=True)
def sampled(tmp_path, monkeypatch):
    """Work in a folder of inputs. Sampling gives a stored fit, and is noted in the list returned."""
    monkeypatch.chdir(tmp_path)
    for name in ("arms.nc", "patients.csv"):
        shutil.copyfile(FORMATS / "v2" / name, name)
    arms_data(500).to_csv("trial.csv", index=False)
    Path("study.toml").write_text(study_to_toml(arms_study(data="trial.csv")))
    Path("daily.csv").write_text("patient,day,dose\na,1,10\na,2,10\nb,1,4\n")
    Path("people.csv").write_text("patient,age\na,50\nb,60\n")
    runs = []

    def analyse(*arguments):
        runs.append(arguments)
        return effectlens.load(FORMATS / "v2/arms.nc")

    monkeypatch.setattr(arms_analysis, "analyse_arms", analyse)
    return runs


def untrusted():
    fit = effectlens.load(FORMATS / "v2/arms.nc")
    models = {
        name: replace(each, diagnostics=each.diagnostics.model_copy(update={"rhat": 1.5}))
        for name, each in fit.models.items()
    }
    return replace(fit, models=models)


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("verb", WRITERS)
def test_a_command_replaces_only_its_own_kind_unless_forced(command, verb, sampled):
    write, out = (*WRITERS[verb][0].split(), "--out", "out"), Path("out")
    out.write_text(PRECIOUS)
    status, _, said = command(*write)
    assert (status, out.read_text(), sampled) == (2, PRECIOUS, []) and "--force" in said
    assert command(*write, "--force")[0] == 0 and out.read_bytes() != PRECIOUS.encode()
    assert command(*write)[0] == 0
    out.write_text("")
    assert command(*write)[0] == 0 and out.read_bytes()


@pytest.mark.parametrize("verb", WRITERS)
def test_force_spares_inputs_their_links_and_read_only_files(command, verb, sampled):
    line, given = WRITERS[verb]
    Path("soft").symlink_to(given)
    Path("hard").hardlink_to(given)
    Path("locked").touch(0o444)
    before = contents()
    for out, reason in {given: "input", "soft": "input", "hard": "input", "locked": "only"}.items():
        status, _, said = command(*line.split(), "--out", out, "--force")
        assert status == 2 and f"{reason}, and is never replaced" in said
    assert contents() == before and not sampled


@pytest.mark.parametrize("form", ["csv", "json", "table"])
def test_scores_and_exposures_are_known_in_every_form(command, form):
    predict = ("predict", "arms.nc", "patients.csv", "--out", "scores")
    assert command(*predict, "--format", form)[0] == command(*predict, "--interval", 0.5)[0] == 0
    exposure = ("exposure", "daily.csv", "people.csv", "--out", "doses")
    assert command(*exposure, "--format", form)[0] == 0
    Path("daily.csv").write_text("patient,day,dose\na,1,7\nb,1,4\n")
    Path("people.csv").write_text("patient,age\na,50\nb,60\nc,70\n")
    assert command(*exposure)[0] == 0
    assert Path("doses").read_text() == "patient,age,dose\na,50,7.0\nb,60,4.0\nc,70,0.0\n"


def test_data_with_the_headings_of_scores_is_not_scores(command):
    Path("lab.csv").write_text("row,measure,mean,median,sd,lower,upper\n1,hba1c,7,7,1,5,9\n")
    assert command("predict", "arms.nc", "patients.csv", "--out", "lab.csv")[0] == 2


def test_an_edited_draft_is_kept(command):
    command("init", "trial.csv", "--out", "draft.toml")
    Path("draft.toml").write_text(edited := Path("draft.toml").read_text() + "# my notes\n")
    assert command("init", "trial.csv", "--out", "draft.toml")[0] == 2
    assert Path("draft.toml").read_text() == edited


def test_old_and_damaged_fits_are_fits_and_other_netcdf_files_are_not():
    fit = effectlens.load("arms.nc")
    shutil.copyfile(FORMATS / "v1/dose.nc", "old.nc")
    Path("cut.nc").write_bytes(Path("arms.nc").read_bytes()[:5000])
    for name in ("old.nc", "cut.nc", "arms.nc"):
        fit.save(name)
        assert effectlens.load(name).study == fit.study
    fit.to_arviz().to_netcdf("other.nc", engine="h5netcdf")
    with pytest.raises(EffectLensError, match="not an EffectLens fit"):
        fit.save("other.nc")
    fit.save("other.nc", force=True)


def test_python_spares_its_inputs_too():
    fit, before = effectlens.fit("study.toml"), contents()
    for write in (
        lambda: effectlens.fit("study.toml", out="study.toml", force=True),
        lambda: effectlens.fit(arms_study(), "trial.csv", out="trial.csv", force=True),
        lambda: fit.save("trial.csv", force=True),
        lambda: fit.report("study.toml", force=True),
        lambda: effectlens.load("arms.nc").report("arms.nc", force=True),
    ):
        with pytest.raises(EffectLensError, match="is an input"):
            write()
    assert contents() == before


def test_a_file_that_appears_during_the_work_is_kept():
    output = Output(Path("new.nc"), FIT)
    output.check()
    with pytest.raises(EffectLensError, match="already exists"), output.open() as file:
        file.write(b"a fit")
        output.path.write_text(PRECIOUS)
    assert output.path.read_text() == PRECIOUS and not list(Path().glob("*.partial"))


def test_the_place_for_an_untrusted_fit_is_guarded(command, monkeypatch):
    monkeypatch.setattr(arms_analysis, "analyse_arms", lambda *_: untrusted())
    (aside := Path("arms.untrusted.nc")).write_text(PRECIOUS)
    before, fit = contents(), ("fit", "study.toml", "--out", "arms.nc")
    assert command(*fit)[0] == 2 and contents() == before
    aside.unlink()
    assert command(*fit)[0] == command(*fit)[0] == command("check", aside)[0] == 1
    assert Path("arms.nc").read_bytes() == before[Path("arms.nc")]


def test_an_untrusted_fit_is_never_bundled(command):
    untrusted().save("bad.nc")
    status, _, said = command("bundle", "arms.nc", "bad.nc", "--out", "staged", "--force")
    assert status == 2 and "bad.nc" in said and "R-hat" in said and not Path("staged").exists()


def test_a_bundle_replaces_an_earlier_one_and_nothing_of_the_users(command):
    assert command("bundle", FORMATS / "v2/dose.nc", "--out", "staged")[0] == 0
    Path("staged/rsconnect-python").mkdir()
    (record := Path("staged/rsconnect-python/staged.json")).write_text("{}")
    bundle = ("bundle", "arms.nc", "--out", "staged")
    assert command(*bundle)[0] == 0 and record.exists()
    assert [path.name for path in Path("staged/fits").iterdir()] == ["arms.nc"]
    assert "input" in command("bundle", "staged/fits/arms.nc", "--out", "staged", "--force")[2]
    for own in (Path("staged/app.py"), Path("staged/fits/trial.csv")):
        own.write_text(PRECIOUS)
        before = contents()
        assert command(*bundle)[0] == 2 and contents() == before
        assert command(*bundle, "--force")[0] == 0
    assert own.read_text() == PRECIOUS and own.name not in Path("staged/manifest.json").read_text()
    Path("staged/app.py").chmod(0o444)
    assert "read-only" in command(*bundle, "--force")[2]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (ValueError("Jane Doe"), "unexpected error (ValueError)"),
        (FileNotFoundError(2, "No such file", "Jane Doe"), "unexpected error"),
        (SystemExit(1), "unexpected error"),
        (BaseException("Jane Doe"), "unexpected error"),
        (MemoryError("Jane Doe"), "out of memory"),
    ],
)
def test_a_crash_exits_3_and_quotes_no_data(command, monkeypatch, error, message):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr(api, "exposure", crash)
    status, _, said = command("exposure", "daily.csv")
    assert status == 3 and message in said and "Jane" not in said and "Traceback" not in said
    monkeypatch.setenv("EFFECTLENS_TRACEBACK", "1")
    assert "Traceback" in command("exposure", "daily.csv")[2]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_and_messages_are_utf8_whatever_the_locale(encoding):
    Path("daily.csv").write_text("patient,day,dose,τ\nZoë 李,1,10,1\n", encoding="utf-8")
    line = [sys.executable, "-m", "effectlens", "exposure", "daily.csv"]
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": encoding}
    assert "Zoë 李".encode() in subprocess.check_output(line, env=env)
    refused = subprocess.run([*line, "--drug", "xyz"], env=env, capture_output=True)
    assert refused.returncode == 2 and "τ".encode() in refused.stderr
