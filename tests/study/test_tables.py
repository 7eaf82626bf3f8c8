import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st

from effectlens.errors import EffectLensError
from effectlens.study.coding.columns import Reading
from effectlens.study.reading import table as table_module
from effectlens.study.reading import unpacking
from effectlens.study.reading.opening import read_table

CELLS = {"id": ["007", "NA"], "site": ["Zürich", "Leeds"], "dose": ["2.5", "10"]}
PLAIN = "id,site,dose\n007,Zürich,2.5\nNA,Leeds,10\n"


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, encoding="utf-8", **options):
        (tmp_path / "d.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "d.csv", **options)

    return save_and_read


def numbers(table, name, **options):
    reading = Reading(table)
    column = reading.column(name)
    values = column.numbers(**options) if column else None
    reading.finish()
    return values.tolist()


@pytest.mark.parametrize("expect", [(), ("ID", "Dose")])
@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (PLAIN, [2, 3]),
        (PLAIN.replace(",", ";").replace("\n", "\r\n"), [2, 3]),
        (PLAIN.replace(",", "\t").replace("\n", "\r"), [2, 3]),
        ("sep=;\n" + PLAIN.replace(",", ";"), [3, 4]),
        ("My trial, final\n\n" + PLAIN, [4, 5]),
        ("My trial,,\n,,\n" + PLAIN.replace("2.5\n", "2.5\n\n,,\n"), [4, 7]),
        ('"Two-line\ntitle"\n' + PLAIN, [4, 5]),
        (PLAIN.replace("\n", ",,\n"), [2, 3]),
        (PLAIN + "Total,,12.5\n\nSource: the trial office\n", [2, 3]),
    ],
)
def test_layouts_give_the_cells_as_typed_and_their_lines(read, text, lines, expect):
    table = read(text, expect=expect)
    assert table.frame.to_dict("list") == CELLS
    assert table.lines.tolist() == lines


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_that_spreadsheets_save(read, encoding):
    assert read(PLAIN, encoding).frame.to_dict("list") == CELLS


def test_a_level_called_total_is_a_patient(read):
    assert len(read("operation,age\ntotal,60\npartial,70\ntotal,80\n").frame) == 3


def test_short_rows_are_padded_with_a_note(read):
    table = read("a,b,c\n1,2\n3,4,5\n")
    assert table.frame["c"].tolist() == ["", "5"]
    assert "line 2" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a;x\n1;2,5\n2;1,234\n3;1.200,5", [2.5, 1.234, 1200.5]),
        ('a,x\n1,"1,234.5"\n2,"2,000"\n3, 1e3 ', [1234.5, 2000, 1000]),
        ("a;x\n0,5;1.234\n2;999", [1234, 999]),
        ("a,x\n1,1.234\n2,−2", [1.234, -2]),
        ("a;x\n1;1 234\n2;1'000", [1234, 1000]),
    ],
)
def test_decimal_and_thousands_marks(read, text, expected):
    assert numbers(read(text), "x") == expected


@pytest.mark.parametrize("text", ['a,x\n1,"1,234"\n2,7', "a;x\n1;1.234\n2;7"])
def test_an_ambiguous_mark_is_not_guessed_except_in_counts(read, text):
    with pytest.raises(EffectLensError, match="line 2: the mark could be"):
        numbers(read(text), "x")
    assert numbers(read(text), "x", whole=True) == [1234, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n1,2,5\n3,4\n", "line 3: more cells"),
        ('a,b\n1,2\n3,"x\n5,6\n', "line 3: a quotation mark is never closed"),
    ],
)
def test_broken_text_is_refused(read, text, message):
    with pytest.raises(EffectLensError, match=message):
        read(text, expect=["a", "b"])


def test_a_repeated_name_matters_only_when_needed(read):
    table = read("a,b,b\n1,2,3\n")
    assert numbers(table, "A") == [1]
    with pytest.raises(EffectLensError, match="several columns are called 'b'"):
        numbers(table, "b")


@pytest.mark.parametrize("suffix", [".xlsx", ".dta", ".sav", ".xpt", ".sas7bdat", ".rda", ".pq"])
def test_a_file_of_another_kind_is_refused_without_quoting_it(tmp_path, suffix):
    (tmp_path / f"d{suffix}").write_text(PLAIN)
    with pytest.raises(EffectLensError, match=rf"Cannot read d\{suffix} as") as caught:
        read_table(tmp_path / f"d{suffix}")
    assert "007" not in str(caught.value)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(table_module, "MAX_ROWS", 1)
    with pytest.raises(EffectLensError, match="2 rows; the limit is 1"):
        read(PLAIN)
    monkeypatch.setattr(unpacking, "MAX_FILE_BYTES", 10)
    with pytest.raises(EffectLensError, match="over the limit"):
        read(PLAIN)


def test_workbook_with_a_cover_sheet_a_title_and_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    book.active.append(["Doses are in mg"])
    sheet = book.create_sheet("Arms")
    for row in (["Arms"], [], ["trial", "dose"], ["007", 0], [None, 2.5]):
        sheet.append(row)
    sheet.merge_cells("A4:A5")
    book.save(tmp_path / "d.xlsx")
    table = read_table(tmp_path / "d.xlsx", expect=["dose"])
    assert table.frame.to_dict("list") == {"trial": ["007", "007"], "dose": ["0", "2.5"]}
    assert table.lines.tolist() == [4, 5]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "d.xlsx")
    with pytest.raises(EffectLensError, match="'Arms', 'Arms Copy' all have"):
        read_table(tmp_path / "d.xlsx", expect=["dose"])


@pytest.mark.parametrize("kind", ["dta", "sav", "xport"])
def test_labels_are_kept(tmp_path, kind):
    path = tmp_path / f"d.{kind.replace('xport', 'xpt')}"
    options = {} if kind == "xport" else {"variable_value_labels": {"sex": {1: "F", 2: "M"}}}
    frame = pd.DataFrame({"id": ["007", "8"], "sex": [2, 1]})
    getattr(pyreadstat, f"write_{kind}")(frame, path, column_labels=[None, "Sex"], **options)
    table = read_table(path)
    assert table.frame.to_dict("list") == frame.to_dict("list")
    assert table.labels == {"sex": "Sex"}
    assert table.value_labels == ({"sex": {"1": "F", "2": "M"}} if options else {})


@pytest.mark.parametrize("name", ["d.rds", "d.RData", "d.parquet"])
def test_typed_files_keep_factors_and_gaps(tmp_path, name):
    grade = pd.Categorical(["low", None, "high"], ["low", "high"])
    frame = pd.DataFrame({"grade": grade, "n": pd.array([1, None, 3], "Int32")})
    if name == "d.parquet":
        frame.to_parquet(tmp_path / name)
    elif name == "d.rds":
        rdata.write_rds(tmp_path / name, frame)
    else:
        rdata.write_rda(tmp_path / name, {"seed": np.array([1.0]), "trial": frame})
    table = read_table(tmp_path / name)
    assert table.frame["grade"].cat.codes.tolist() == [0, -1, 1]
    np.testing.assert_array_equal(numbers(table, "n"), [1, np.nan, 3])


def test_r_variable_labels(shared):
    assert read_table(shared("data/gusto.rda")).labels["dia"] == "Diabetes"


@given(
    st.lists(st.text('ab7 ,;"\n\té€Ж磅', max_size=8), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
)
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, cells, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("n", "text"), *enumerate(cells)])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_table(path, expect=["n", "text"]).frame["text"].tolist() == cells


def test_a_sheet_that_mixes_numbers_with_decimal_comma_text(tmp_path):
    frame = pd.DataFrame({"kg": ["70,5", 1.234], "count": ["3.504", 900]})
    frame.to_excel(tmp_path / "d.xlsx", index=False)
    table = read_table(tmp_path / "d.xlsx")
    assert (numbers(table, "kg"), numbers(table, "count")) == ([70.5, 1.234], [3504, 900])


def test_value_labels_from_haven(tmp_path):
    """The file is spelled out in R's text serialisation, as the writer here cannot label."""

    def text(value):
        return f"262153 {len(value)} {value}"

    def strings(*values):
        return f"16 {len(values)} " + " ".join(map(text, values))

    def attributes(*pairs):
        return " ".join(f"1026 1 {text(name)} {value}" for name, value in pairs) + " 254"

    labels = "526 2 1 2 " + attributes(("names", strings("yes", "no")))
    column = "782 3 2 NA 1 " + attributes(
        ("label", strings("Died")),
        ("labels", labels),
        ("class", strings("haven_labelled", "vctrs_vctr", "double")),
    )
    frame = f"787 1 {column} " + attributes(
        ("names", strings("y")), ("class", strings("data.frame")), ("row.names", "13 2 NA -3")
    )
    (tmp_path / "d.rds").write_text(f"A 2 262400 131840 {frame} ".replace(" ", "\n"))
    table = read_table(tmp_path / "d.rds")
    assert (table.labels, table.value_labels) == ({"y": "Died"}, {"y": {"1": "yes", "2": "no"}})
    levels = Reading(table).column("y").levels(2)
    assert (levels.names, levels.codes.tolist()) == (("no", "yes"), [0, -1, 1])
