import csv

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError, LimitError
from navcore.io.table_output import write_table
from navcore.io.tables import parse_table, read_table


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
