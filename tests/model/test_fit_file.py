import os
import re
from dataclasses import replace
from pathlib import Path

import arviz
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import effectlens
from effectlens import EffectLensError
from effectlens.model.fit_file import BUNDLED_FITS, FORMAT_VERSION, find_fit, read_cover
from effectlens.study.study_file import read_study
from tests.support.simulated import arms_data, arms_study

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def saved(small_fit, tmp_path):
    small_fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def test_a_patient_scores_alike_alone_in_a_batch_and_after_reloading(small_fit, saved):
    patients = arms_data(150, seed=5)
    batch = small_fit.predict(patients)
    pd.testing.assert_frame_equal(effectlens.load(saved).predict(patients), batch, check_exact=True)
    alone = small_fit.predict(patients.iloc[[100]]).drop(columns=["row", "sheet_row"])
    among = batch[batch["row"] == 101].drop(columns=["row", "sheet_row"]).reset_index(drop=True)
    pd.testing.assert_frame_equal(alone, among, rtol=1e-12)


def test_arviz_opens_a_fit_file(small_fit, saved):
    tree = xr.load_datatree(saved)
    xr.testing.assert_equal(tree["posterior"].dataset, small_fit.to_arviz()["posterior"].dataset)
    summary = arviz.summary(tree, round_to="none")
    assert summary.loc["beta[marker]", "mean"] == pytest.approx(0.4, abs=0.3)
    assert tree["sample_stats"]["diverging"].dtype == bool


def test_no_patient_is_in_a_fit_file(tmp_path):
    data, rng = arms_data(313), np.random.default_rng(1)
    data["age"] += rng.random(313).round(6)
    data["marker"] += rng.random(313).round(6) / 100
    data["name"] = [f"Person{n}" for n in range(313)]
    data.to_csv(tmp_path / "secret.csv", index=False)
    study = arms_study(data=str(tmp_path / "secret.csv"), models={"clusters": 2})
    effectlens.fit(study, out=tmp_path / "fit.nc")
    texts, shapes = [], []
    with h5py.File(tmp_path / "fit.nc") as file:

        def note(_, item):
            texts.extend(map(str, item.attrs.values()))
            shapes.extend(getattr(item, "shape", ()))

        note("", file)
        file.visititems(note)
    text = " ".join(texts)
    assert "Person" not in text and "secret" not in text and 313 not in shapes
    numbers = np.array(re.findall(r"-?\d+\.\d+", text), float)
    for name in ("age", "marker"):
        for values in (data[name], (data[name] - data[name].mean()) / data[name].std()):
            assert np.abs(numbers[:, None] - values.to_numpy()).min() > 1e-9
    counts = re.findall(r'"(?:events|others|patients)":(\d+)', text)
    assert counts and not {"1", "2", "3", "4"} & set(counts)


@pytest.mark.parametrize("name", BUNDLED_FITS)
def test_bundled_fits_are_small_and_well_converged(bundled, name):
    fit = bundled(name)
    assert not fit.problems and fit.study.credit
    assert find_fit(name).stat().st_size < 10e6
    for posterior in fit.models.values():
        found = posterior.diagnostics
        assert (found.draws, found.divergences) == (4000, 0)
        assert found.rhat <= 1.01 and min(found.ess_bulk, found.ess_tail) >= 1000


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, kept):
    os.truncate(saved, int(saved.stat().st_size * kept))
    with pytest.raises(EffectLensError, match="cut short"):
        effectlens.load(saved)


def test_damaged_draws_are_refused(saved):
    with h5py.File(saved) as file:
        start = file["posterior/beta"].id.get_chunk_info(0).byte_offset
    with saved.open("r+b") as file:
        file.seek(start + 500)
        file.write(b"oops")
    with pytest.raises(EffectLensError, match="damaged"):
        effectlens.load(saved)


@pytest.mark.parametrize(
    ("group", "name", "old", "new"),
    [
        ("/", "record", '"harmful":true', '"harmful":false'),
        ("/", "summaries", '"patients":400', '"patients":401'),
        ("/", "title", "Format", "Formal"),
        ("/", "models", "treatment,", ""),
        ("posterior", "model", "1", "2"),
        ("models/treatment/posterior", "model", "1", "2"),
        ("further/0/spared/convergence", "diagnostics", '"attempts":', '"attempts":1'),
        ("convergence", "diagnostics", '"rhat":1', '"rhat":0'),
    ],
)
def test_changed_text_is_refused(tmp_path, group, name, old, new):
    (path := tmp_path / "fit.nc").write_bytes((FORMATS / "v2/arms.nc").read_bytes())
    with h5py.File(path, "r+") as file:
        assert old in file[group].attrs[name]
        file[group].attrs[name] = file[group].attrs[name].replace(old, new, 1)
    with pytest.raises(EffectLensError, match="damaged"):
        effectlens.load(path)


@pytest.mark.parametrize("change", [{"effectlens_format": 1}, {}])
def test_the_checksum_cannot_be_lost_unnoticed(tmp_path, change):
    (path := tmp_path / "fit.nc").write_bytes((FORMATS / "v2/dose.nc").read_bytes())
    with h5py.File(path, "r+") as file:
        file.attrs.update(change)
        if not change:
            del file["posterior"].attrs["checksum"]
    with pytest.raises(EffectLensError, match="damaged"):
        effectlens.load(path)


@pytest.mark.parametrize("title", ["", "Étude 李", "1"])
def test_any_title_passes_its_checksum(tmp_path, title):
    fit = effectlens.load(FORMATS / "v2/dose.nc")
    record = fit.record.model_copy(update={"study": fit.study.model_copy(update={"title": title})})
    replace(fit, record=record).save(tmp_path / "fit.nc")
    assert read_cover(tmp_path / "fit.nc") == (title, True)


def test_foreign_and_newer_files_are_refused(saved, tmp_path):
    xr.Dataset({"x": ("n", [1.0])}).to_netcdf(tmp_path / "other.nc", engine="h5netcdf")
    with pytest.raises(EffectLensError, match="not a fit from EffectLens"):
        effectlens.load(tmp_path / "other.nc")
    with h5py.File(saved, "r+") as file:
        file.attrs["effectlens_format"] = FORMAT_VERSION + 1
    with pytest.raises(EffectLensError, match="newer EffectLens"):
        effectlens.load(saved)


def test_a_full_disk_leaves_the_old_file(small_fit, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "fit.nc").write_bytes(old := (FORMATS / "v1/dose.nc").read_bytes())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(EffectLensError, match=r"No space left.*Free some space"):
        small_fit.save(tmp_path / "fit.nc")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_still_opens_with_the_same_answers(version):
    folder = FORMATS / f"v{version}"
    arms, dose = (effectlens.load(folder / f"{name}.nc") for name in ("arms", "dose"))
    scores = [arms.predict(folder / "patients.csv", model=x, weights=[0.5]) for x in arms.models]
    scores = [each.drop(columns=["sheet_row", "unusual"]) for each in scores]
    curve = dose.curve([7, 25, 90])
    assert list(curve.pop("equivalent_dose")) == list(curve["dose"])
    answers = {"arms": pd.concat(scores, ignore_index=True), "dose": curve}
    for name, fit in (("arms", arms), ("dose", dose)):
        pd.testing.assert_frame_equal(
            answers[name], pd.read_csv(folder / f"{name}.csv", dtype={"dose": float}), rtol=1e-7
        )
        assert read_study(folder / f"{name}.toml").title == fit.study.title
        assert fit.tables("evidence")["table_one"].shape[0] > 3


@pytest.mark.parametrize("name", ["time", "continuous", "ordinal", "count"])
def test_every_outcome_and_design_of_format_2_opens_with_the_same_answers(name):
    folder = FORMATS / "v2"
    fit, stored = effectlens.load(folder / f"{name}.nc"), pd.read_csv(folder / f"{name}.csv")
    answers = [fit.summary(), fit.predict(folder / "patients.csv", model="interaction")]
    found = pd.concat(answers, ignore_index=True)[stored.columns]
    pd.testing.assert_frame_equal(found, stored, rtol=1e-7)
    assert read_study(folder / f"{name}.toml").title == fit.study.title
    assert fit.tables("population")["estimates"].shape[0] >= 3
