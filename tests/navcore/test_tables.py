import csv
import re
import zipfile
from datetime import time, timedelta

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError, LimitError
from navcore.errors import collect_warnings
from navcore.io.tables.reader import parse_table, read_table
from navcore.io.tables.writer import write_table


@pytest.mark.parametrize(
    "data",
    [
        b"from_x,from_y\n1234.5,-2\n3,4.25\n",
        b"\xef\xbb\xbfFROM_X;From Y\r\n1234,5;-2\r\n;\r\n3;4,25\r\n",
        b"sep=;\nTrips: from_x and from_y, in m\n\nfrom_x;from_y;\n1.234,5;-2;\n3;4,25;\n",
        b'note,from_y,from_x\n"a, b",-2,"1,234.5"\n# checked\n\xe9,4.25,3',
        "from_x\tfrom_y\r1\u00a0234,5\t\u22122\r3\t4,25".encode("utf-16"),
        b"from_x   from_y\n 1234.5  -2\n 3  425e-2\n",
        b'A 12" wheel, "new\nfrom_x,from_y,note\n1234.5,-2,"two\nlines"\n3,"4.25" ,5" rim\n',
        b"from_x|from_y\n1234.5|-2\nfrom_x|from_y\n3|4.25\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    table = read_table(tmp_path / "t.csv", ["from_x", "from_y"])
    assert table.numbers("from_x").tolist() == [1234.5, 3]
    assert table.numbers("from_y").tolist() == [-2, 4.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x,y\n"1,234",2\n', "line 2, column 'x': '1,234' may be 1234 or 1.234"),
        ("x;y\n1.234;2\n", "may be 1234 or 1.234"),
        ("x;y\n1.234;2,5\n", "may be 1234 or 1.234"),
        ('x,y\n"1,234",2.5\n', "may be 1234 or 1.234"),
        ('x,y,name\n1,2,a\n3,4,"b\n5,6,c\n', "line 3: a quote is not closed"),
        ('x,y,name\n1,2,"a', "line 2: a quote is not closed"),
        ('x,y,name\n1,2,"a\n3,4\n5,6,"c"\n', "line 2: a quote is not closed"),
        ('x,y,name\n1,2,a\n3,4,"\n5,6,"\n', "line 3: a quote is not closed"),
        ("x,y\n1,5,2,5\n", "line 2: 4 values under 2"),
        ("x,y\n\n1,2\nnan,2\n", "line 4.*not a number"),
        ("x,y\n1e999,2\n", "too large"),
        ("x,y\n,2\n", "missing"),
        ("x,z\n1,2\n", "no header row with the column y"),
        ("x,X,y\n1,2,3\n", "more than one column"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(text, message):
    with pytest.raises(InputError, match=message):
        parse_table(text, "t.csv", ["x", "y"]).numbers("x")


def test_another_column_can_show_that_a_mark_is_decimal():
    for text in ("x;y\n1,234;2,5\n", "x;y\n1.234;2.5\n"):
        assert parse_table(text, "t.csv", ["x", "y"]).numbers("x").tolist() == [1.234]


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=9), st.sampled_from([",.", ";,", "\t,"]))
def test_numbers_survive_any_convention(values, convention):
    separator, mark = convention
    rows = [f"{value!r}{separator}0.5".replace(".", mark) for value in values]
    table = parse_table("\n".join([f"x{separator}y", *rows]), "t", ["x", "y"])
    assert table.numbers("x").tolist() == values


def test_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_TABLE_BYTES", "5")
    (tmp_path / "t.csv").write_text("x\n1\n2\n3\n")
    with pytest.raises(LimitError, match="raise NAVSIM_MAX_TABLE_BYTES"):
        read_table(tmp_path / "t.csv", ["x"])


def test_written_text_is_never_a_formula_and_absent_values_are_empty(tmp_path):
    columns = {"name": ["=1+1", "van"], "value": [-1.5, float("nan")]}
    write_table(tmp_path / "t.csv", columns)
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["name", "value"], ["'=1+1", "-1.5"], ["van", ""]]
    write_table(tmp_path / "t.parquet", columns)
    stored = pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pydict()
    assert stored == {"name": ["=1+1", "van"], "value": [-1.5, None]}


JOBS = ["name", "x", "y", "load_kg", "service_s", "charge"]


def jobs_in(table):
    return [table.texts("name"), *(table.numbers(name).round(6).tolist() for name in JOBS[1:])]


EXPECTED = [["#1", "b"], [-1.5, 2.25], [42.5, -3], [1500, 0], [300, 90], [0.8, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,load_kg,service_s,charge,note\n"
        "#1,-1.5,42.5,1500,300,.8\n# ok,,\nb,2.25,-3,0,90,1",
        "Name,X (deg),Y (deg),Load (t),service_min,Charge %\n"
        "#1,-1.5,42.5,1.5,5,80\nb,2.25,-3,0,1.5,100",
        "name;x;y;load;service;charge\n;°;°;[t];min;%\n#1;-1,5;42,5;1,5;5;80\nb;2,25;-3;0;1,5;100",
        "name,x,y,load,service,charge\n"
        "#1,1°30'W,42°30'00\"N,1.5 t,0:05:00,80%\nb,E2 15,3S,0,90 s,1",
        "name,x,E/W,y,N/S,load_kg,service_s,charge\n"
        "#1,1.5,W,42.5,N,1.5t,5 min,.8\nb,2.25,E,-3,S,0,90,1",
    ],
)
def test_units_and_degrees_in_any_table(text):
    table = parse_table(text, "t.csv", JOBS[:3])
    assert jobs_in(table) == EXPECTED
    with collect_warnings() as warnings:
        table.warn_of_unused()
    assert warnings == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,load\n1,5\n", "line 2, column 'load': .* not clear; call the column load_kg"),
        ("x,load_tons\n1,5\n", "not clear; call the column load_kg"),
        ("x,load_kg\nm,t\n1,5\n", "the unit 't' does not fit the column 'load_kg'"),
        ("x,load_kg\nm,stone\n1,5\n", "the unit 'stone' does not fit"),
        ("x,load_t,load_lb\n1,5,5\n", "more than one column"),
        ("x,loadd_kg\n1,5\n", "did you mean 'load_kg'"),
        ("x\n48°12'N\n", "a longitude is E or W, not 'N'"),
        ("x\n48°72'E\n", "is not a longitude"),
        ("x,y\n#N/A,2\n", "is not a number"),
    ],
)
def test_near_misses_are_refused_with_the_right_name(text, message):
    def read():
        table = parse_table(text, "t.csv", ["x"])
        table.numbers("x")
        if "load_kg" in table:
            table.numbers("load_kg")
        table.warn_of_unused()

    with pytest.raises(InputError, match=message):
        read()


@given(st.integers(-180 * 360_000, 180 * 360_000), st.sampled_from(["°'\"", "dms", ":: ", "   "]))
def test_degrees_minutes_and_seconds_survive(hundredths, marks):
    minutes, seconds = divmod(abs(hundredths), 6000)
    parts = zip((minutes // 60, minutes % 60, seconds / 100), marks, strict=True)
    text = "".join(f"{value}{mark}" for value, mark in parts) + "EW"[hundredths < 0]
    found = parse_table(f"n;lon\n1;{text}", "t", ["lon"])
    assert found.numbers("lon")[0] == pytest.approx(hundredths / 360_000, abs=1e-12)


def book_of(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    rows = [["Monday"], [], JOBS, ["#1", -1.5, "42°30'N", 1500, timedelta(minutes=5), 0.8]]
    book = book_of(path := tmp_path / "t.xlsx", Jobs=[*rows, ["b", 2.25, -3, 0, time(0, 1, 30), 1]])
    book["Jobs"]["F4"].number_format = "0%"
    book["Jobs"]["XFD900"].number_format = "0%"
    book.save(path)
    table = read_table(path, JOBS[:3])
    assert jobs_in(table) == EXPECTED
    assert table.where(1) == f"{path}#Jobs, line 5"


def test_a_workbook_leaves_nothing_to_guess(tmp_path):
    book_of(path := tmp_path / "t.xlsx", A=[["x", "y"], [1.234, "2,5"]], B=[["x"], ["=1+1"]])
    with pytest.raises(InputError, match=r"sheets A, B each .*t.xlsx#A"):
        read_table(path, ["x"])
    assert read_table(f"{path}#a", ["x"]).numbers("x").tolist() == [1.234]
    with pytest.raises(InputError, match=r"'=1\+1' is not a number"):
        read_table(f"{path}#B", ["x"]).numbers("x", blank=0)
    with pytest.raises(InputError, match="has no sheet 'C'"):
        read_table(f"{path}#C", ["x"])
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "u.xlsx", "w") as computed:
        for name in source.namelist():
            computed.writestr(
                name, re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>2</v>", source.read(name))
            )
    assert read_table(f"{tmp_path}/u.xlsx#B", ["x"]).numbers("x").tolist() == [2]


def test_a_hemisphere_is_found_wherever_its_column_stands():
    table = parse_table("E/W,lon,N/S,lat\nW,71,S,28\n```\n", "t.csv", ["lon", "lat"])
    assert [*table.numbers("lon"), *table.numbers("lat")] == [-71, -28]


def test_a_column_of_words_is_no_near_miss():
    assert "service_s" not in parse_table("x,service\n1,express\n", "t.csv", ["x"])


def test_columns_are_limited():
    with pytest.raises(LimitError, match="columns in a table"):
        parse_table("x" + "," * 20_000 + "\n1\n", "t.csv", ["x"])


@pytest.mark.parametrize(
    ("last", "rows"),
    [("Total,1.6,42.6", 3), ("Total,,", 2), ("Total,3.1,85", 2), (",Total,", 2)],
)
@pytest.mark.filterwarnings("ignore:.*is a row of totals")
def test_a_place_may_be_called_total(last, rows):
    assert len(parse_table(f"name,x,y\na,1.5,42.4\nb,1.6,42.6\n{last}", "t", ["x", "y"])) == rows


def test_a_typed_comma_among_a_workbooks_numbers_is_not_taken_for_thousands(tmp_path):
    rows = [["x", "y"], [42.51, 1.25], ["42,536", "1,5"], [42.125, "1,536"]]
    book_of(path := tmp_path / "t.xlsx", Jobs=rows)
    table = read_table(path, ["x"])
    assert table.numbers("y").tolist() == [1.25, 1.5, 1.536]
    with pytest.raises(InputError, match=r"may be 42536 or 42\.536"):
        table.numbers("x")


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path):
    rows = [["x", "payload", "van"], [None, "t"], [1, 2, "A"], [2, 3], [3, 4], [4, 5, "B"]]
    book = book_of(path := tmp_path / "t.xlsx", Jobs=rows)
    for cells in ("A1:A2", "C1:C2", "C3:C4", "C6:C99"):
        book["Jobs"].merge_cells(cells)
    book.save(path)
    table = read_table(path, ["x"])
    assert table.texts("van") == ["A", "A", "", "B"]
    assert table.numbers("payload_kg").tolist() == [2000, 3000, 4000, 5000]
