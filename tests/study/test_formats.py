"""Real files from other programs, compressed files, and text set apart by spaces."""

import bz2
import gzip
import lzma
import zipfile
from dataclasses import replace
from datetime import date, datetime, time

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st
from rdata.conversion import convert_python_to_r_data, convert_python_to_r_object
from rdata.unparser import unparse_file

from effectlens.errors import EffectLensError
from effectlens.study.reading import unpacking
from effectlens.study.reading.opening import read_table

FRAME = pd.DataFrame({"site": ["Zürich", "Leeds"], "dose": [2.5, 10.0]})
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
    "rds": lambda frame, path: rdata.write_rds(path, frame.astype({"site": object})),
}


@pytest.fixture
def awkward(shared):
    return lambda name: read_table(shared(f"inputs/files/{name}"))


@pytest.fixture
def real(shared):
    return lambda name: read_table(shared(f"data/formats/{name}"))


def test_the_awkward_files_hold_the_same_patients(awkward, shared):
    expected = pd.read_csv(shared("inputs/files/gz.csv.gz"))
    for path in shared("inputs/files").iterdir():
        if path.name != "ws_glm.RData":
            frame = awkward(path.name).frame
            for name in ("age", "died"):
                assert frame[name].astype(float).tolist() == expected[name].tolist(), path.name
            if path.name in ("gz.csv.gz", "space.txt", "wlatin1.xpt"):
                assert frame["x"].tolist() == expected["x"].tolist()


def test_r_columns_of_special_classes(awkward):
    whole = awkward("int64.rds").frame["x"]
    assert whole[0] == 88 and whole.between(40, 90).all() and whole.dtype == "Int64"
    weights = awkward("from_sav_userna.rds").frame["x"]
    np.testing.assert_array_equal(weights, awkward("usermiss.sav").frame["x"])
    assert weights.mean() == pytest.approx(60.2, abs=0.05)
    assert awkward("labelled_chr.rds").value_labels["x"] == {"M": "Male", "F": "Female"}
    scaled = awkward("scale.rds").frame
    np.testing.assert_allclose(scaled["x"], (scaled["age"] - 60.385) / scaled["age"].std())
    survival = awkward("surv.rds").frame
    assert survival["x.time"][0] == pytest.approx(0.6285035)
    assert set(survival["x.status"]) == {0, 1}
    levels = awkward("addna_empty.rds").frame["x"]
    assert levels[:4].tolist() == ["", "", "a", "a"] and pd.isna(levels[4])


def test_a_workspace_that_only_r_can_read_is_not_called_damaged(awkward):
    with pytest.raises(EffectLensError, match="save the data frame alone") as caught:
        awkward("ws_glm.RData")
    assert "damaged" not in str(caught.value)


@pytest.mark.parametrize(
    ("cells", "attributes", "expected"),
    [
        (np.array([5, -(2**63), -7]).view(float), {"class": ["integer64"]}, [5, None, -7]),
        ([1.0, 97.0, -1.0], {"na_range": [90.0, 99.0], "na_values": [-1.0]}, [1, None, None]),
        (["a", "?", "b"], {"na_values": ["?"]}, ["a", None, "b"]),
        ([1.0, 2.0, 3.0], {"names": ["p", "q", "r"]}, [1, 2, 3]),
    ],
)
def test_r_attributes_that_change_values(tmp_path, cells, attributes, expected):
    saved = convert_python_to_r_data(pd.DataFrame({"x": [0.0, 0.0, 0.0]}))
    pairs = {name: np.array(values) for name, values in attributes.items()}
    column = convert_python_to_r_object(np.array(cells))
    saved.object.value[0] = replace(
        column,
        info=replace(column.info, attributes=True),
        attributes=convert_python_to_r_data(pairs, file_type="rda").object,
    )
    unparse_file(tmp_path / "d.rds", saved)
    found = read_table(tmp_path / "d.rds").frame["x"]
    assert [None if pd.isna(cell) else cell for cell in found] == expected


@pytest.mark.parametrize("name", ["sample.por", "sample.zsav", "sample_missing.sav"])
def test_spss_files(real, name):
    table = real(name)
    frame, coded = table.frame.rename(columns=str.lower), table.find("mylabl")[0]
    assert frame["mynum"][:5].tolist() == pytest.approx([1.1, 1.2, -1000.3, -1.4, 1000.3])
    assert frame["mydate"][0] == date(2018, 5, 6) and table.value_labels[coded]["2"] == "Female"
    assert set(frame["mylabl"].dropna()) == {1, 2}


def test_a_date_beyond_the_year_9999_stops_nothing(real):
    table = real("datetime.sav")
    assert table.frame["date"].diff()[1] == 86_400 and "read as numbers" in table.notes[0]


def test_sas_and_stata_files(real):
    first = real("datetime.sas7bdat").frame.iloc[0]
    assert first["VAR1"] == datetime(2015, 2, 2, 14, 42, 12) and first["VAR5"] == time(14, 42, 12)
    subjects, times = real("adsl.xpt"), real("adtte.xpt").frame
    assert sorted(subjects.frame["ARM"].value_counts()) == [84, 84, 86]
    assert subjects.labels["USUBJID"] == "Unique Subject Identifier"
    assert times["AGE"].tolist() == subjects.frame["AGE"].tolist()
    assert real("missing_test.dta").frame.iloc[0].dropna().to_dict() == {"var9": 1}


def test_workbooks(real):
    assert real("mtcars.xls").frame["wt"][:3].tolist() == ["2.62", "2.875", "2.32"]
    assert real("date.xlsb").frame.iloc[0].tolist() == ["2021-01-02", "16"]
    assert real("merged_cells.ods").frame.to_numpy().tolist() == [["A", "B", "C"], ["", "", "C"]]


def test_a_workbook_with_macros(tmp_path):
    FRAME.to_excel(tmp_path / "d.xlsm", index=False, engine="openpyxl")
    assert read_table(tmp_path / "d.xlsm").frame["dose"].tolist() == ["2.5", "10"]


def compressed(path, packing):
    packed = path.with_name(f"{path.name}.{packing}")
    if packing == "zip":
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(path, path.name)
            archive.writestr(f"__MACOSX/._{path.name}", "")
    else:
        packer = {"gz": gzip, "bz2": bz2, "xz": lzma}[packing]
        packed.write_bytes(packer.compress(path.read_bytes()))
    return packed


@pytest.mark.parametrize("packing", ["gz", "bz2", "xz", "zip"])
@pytest.mark.parametrize("form", WRITERS)
def test_any_format_may_be_compressed(tmp_path, form, packing):
    WRITERS[form](FRAME, path := tmp_path / f"d.{form}")
    packed = compressed(path, packing)
    assert read_table(packed).frame.astype({"dose": float}).to_dict() == FRAME.to_dict()
    packed.write_bytes(packed.read_bytes()[:-12])
    with pytest.raises(EffectLensError, match="cut short"):
        read_table(packed)


@pytest.mark.parametrize(
    "name", ["csv.gz", "csv.bz2", "csv.xz", "csv.zip", "rds", "xlsx", "parquet"]
)
def test_the_limit_on_size_holds_for_what_is_unpacked(tmp_path, monkeypatch, name):
    form, _, packing = name.partition(".")
    frame = pd.DataFrame({"site": [f"{'x' * 2000}{number}" for number in range(100)]})
    WRITERS[form](frame, path := tmp_path / f"d.{form}")
    path = compressed(path, packing) if packing else path
    monkeypatch.setattr(unpacking, "MAX_FILE_BYTES", 100_000)
    assert path.stat().st_size < 100_000
    with pytest.raises(EffectLensError, match="over the limit"):
        read_table(path)


CELLS = st.sampled_from(["1", "2.5", "2,5", "NA", "drug", '"New York"', '"a,  b"', '"x;y"'])


@given(
    rows=st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=8),
    width=st.sampled_from([0, 12]),
    expect=st.sampled_from([(), ("arm", "age")]),
)
def test_cells_set_apart_by_spaces(tmp_path_factory, rows, width, expect):
    lines = (" ".join(cell.rjust(width) for cell in row) for row in [["arm", "age", "x"], *rows])
    (path := tmp_path_factory.mktemp("spaced") / "d.txt").write_text("\n".join(lines))
    frame = read_table(path, expect=expect).frame
    assert list(frame) == ["arm", "age", "x"]
    assert frame.to_numpy().tolist() == [[cell.strip('"') for cell in row] for row in rows]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '"a" "b"\n"1" 5 "x"\n"2" 6 "y"\n',
            {"column 1": ["1", "2"], "a": ["5", "6"], "b": ["x", "y"]},
        ),
        ('"a"\t"b"\n"1"\t5\t"x"\n', {"column 1": ["1"], "a": ["5"], "b": ["x"]}),
        ("a b c\n1  3\n4 5 \n", {"a": ["1", "4"], "b": ["", "5"], "c": ["3", ""]}),
        ("day of birth,x\n1 Jan 2000,3\n", {"day of birth": ["1 Jan 2000"], "x": ["3"]}),
        ("Killip class\nI\nII\n", {"Killip class": ["I", "II"]}),
    ],
)
def test_row_names_empty_cells_and_spaces_within_cells(tmp_path, text, expected):
    (tmp_path / "d.txt").write_text(text)
    assert read_table(tmp_path / "d.txt").frame.to_dict("list") == expected


def test_a_gap_among_aligned_columns_is_not_guessed_at(tmp_path):
    (tmp_path / "d.txt").write_text(
        "arm  age  died\nA     50     1\nB            0\nA     61     0\n"
    )
    with pytest.raises(EffectLensError, match="line 3: fewer cells"):
        read_table(tmp_path / "d.txt")


def test_a_trial_saved_with_spaces(shared):
    path = shared("data/as-saved/ACTG175.txt")
    expected = pd.read_csv(path, sep=" ", dtype=str, keep_default_na=False)
    pd.testing.assert_frame_equal(read_table(path).frame, expected)
