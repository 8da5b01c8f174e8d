import math

import pytest

from navcore.errors import InputError, NavsimWarning
from planners import Trip, read_trips
from planners.requests.trips import read_points

CLEAN = [Trip((1.5, 2.0), (1300.25, 4.0)), Trip((5.0, 6.0), (7.0, -8.0))]


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "trips.csv").write_bytes(text.encode(encoding))
        return tmp_path / "trips.csv"

    return write


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("from_x,from_y,to_x,to_y\n1.5,2,1300.25,4\n5,6,7,-8\n", "utf-8"),
        ("From X;From Y;To X;To Y\r\n1,5;2;1.300,25;4\r\n5;6;7;-8\r\n;;;\r\n", "utf-8-sig"),
        ("Monday\nto_y\tto_x\tfrom_y\tfrom_x\n4\t1,300.25\t2\t1.5\n-8\t7\t6\t5", "utf-16"),
        ("start_x,start_y,goal_x,goal_y,note\n1.5,2,1300.25,4,é\n\n5,6,7,-8,\n", "cp1252"),
    ],
)
def test_tables_as_people_save_them_give_the_same_trips(table, text, encoding):
    assert read_trips(table(text, encoding)) == CLEAN


def test_names_vias_and_headings(table):
    header = (
        "name,from_x,from_y,to_x,to_y,via1_x,via1_y,via2_x,via2_y,from_heading_rad,to_bearing_deg"
    )
    first, second = read_trips(table(f"{header}\n007,0,0,9,9,1,2,3,4,0.5,180\nb,0,0,9,9,,,,,,\n"))
    assert first == Trip((0, 0), (9, 9), ((1, 2), (3, 4)), 0.5, -math.pi / 2, "007")
    assert second == Trip((0, 0), (9, 9), name="b")


def test_columns_named_for_degrees_are_read_as_such(table):
    [trip] = read_trips(table("from_lat,from_lon,to_lat,to_lon\n46,14,47,15\n"), "latlon")
    assert trip == Trip((14, 46), (15, 47), coordinates="lonlat")
    assert read_points(table("name,lat,lon\na,46,14\n")) == ([(14, 46)], ["a"], "lonlat")
    assert read_points(table("x,y\n46,14\n"), "latlon") == ([(46, 14)], ["1"], "latlon")


def test_a_row_of_totals_is_not_a_trip(table):
    with pytest.warns(NavsimWarning, match="line 3: is a row of totals"):
        assert len(read_trips(table("name,from_x,from_y,to_x,to_y\na,1,2,3,4\nTotal,1,2,3,4"))) == 1


def test_a_heading_without_a_convention_is_not_guessed(table):
    with pytest.warns(NavsimWarning, match="from_bearing_deg"):
        [trip] = read_trips(table("from_x,from_y,to_x,to_y,from_heading\n0,0,1,1,90\n"))
    assert trip.start_heading_rad is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from_x,from_y,to_x\n1,2,3\n", "to_y"),
        ("from_x,from_y,to_x,to_y\n", "no trips"),
        ("from_x,from_y,to_x,to_y\n1,2,3,4\n1,2,east,4\n", "line 3, column 'to_x'"),
        ("from_x,from_y,to_lon,to_lat\n1,2,3,4\n", "mixes"),
        ("from_x,from_y,to_x,to_y,via1_x,via1_y\n1,2,3,4,5,\n", "line 2: via1 has only one"),
    ],
)
def test_bad_tables_are_explained(table, text, message):
    with pytest.raises(InputError, match=message):
        read_trips(table(text))
