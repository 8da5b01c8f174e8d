"""Speed traces as people save them."""

import numpy as np
import pytest

from navcore import InputError
from navcore.errors import collect_warnings
from navsim.logs.reading import read_trace


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8", **options):
        path = tmp_path / "trace.csv"
        path.write_bytes(text.encode(encoding))
        return read_trace(path, **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "time_s,speed_mps,grade\n0,0,0\n1,2.5,0.02\n2,5,-0.015\n",
        "\ufeffTime (s);Speed (km/h);Grade (%)\r\n0;0;0\r\n1;9;2\r\n2;18;-1,5\r\n;;\r\n",
        "Trip 7\n\nt\tmps\tgrade\n0\t0\t0%\n1\t2.5\t2.0%\n2\t5\t-1.5%\n",
        "Date,2024-05-31\ntime,speed,grade\ns,km/h,%\n0,0,0\n1,9,2\n2,18,-1.5\n",
        "time_s,speed_kmh,grade\n[s],[km/h],[-]\n0,0,0\n1,9,.02\n2,18,-.015\n",
        "Test Time, secs\tTarget Speed, km/h\tgrade\n0\t0\t0\n1\t9\t.02\n2\t18\t-.015\n",
        "t,wind speed m/s,WLTC speed km/h,grade\n0,3,0,0\n1,3,9,.02\n2,3,18,-.015\n",
        "Device Time,Speed (OBD)(km/h),grade\n31-Jan-2024 23:59:59.0,0,0\n"
        "01-Feb-2024 00:00:00.0,9,.02\n01-Feb-2024 00:00:01.0,18,-.015\n",
        "cycSecs,cycMps,cycGrade\n0,0,0\n1,2.5,.02\n2,5,-.015\n",
        "TIME_MS,WindSpeed,SPEEDKMH,grade_pct\n0,9,0,0\n1000,9,9,2\n2000,9,18,-1.5\n",
        "Time[s],Dyno_Spd[mph],grade_deg\n0,0,0\n1,5.592341,1.145763\n2,11.184681,-0.859372\n",
        "time,speed_kmh,speed_mps,grade\n23:59:59,0,0,0\n0:00:00,9,2.5,.02\n0:00:01,18,5,-.015\n",
        "Date,Time,v in m/s,grade\n6/7/21,11:59:59 PM,0,0\n7/7/21,12:00:00 AM,2.5,.02\n"
        "7/7/21,12:00:01 AM,5,-.015\n",
        "timestamp,mps,grade\n2024-03-31T01:59:59+01:00,0,0\n2024-03-31T03:00:00+02:00,2.5,.02\n"
        "2024-03-31 01:00:01Z,5,-.015\n",
        "timestamp,mps,grade\n1717144970000,0,0\n1717144971000,2.5,.02\n1717144972000,5,-.015\n",
    ],
)
def test_every_spelling_gives_the_same_trace(read, text):
    with collect_warnings() as warnings:
        trace = read(text)
    assert trace.time_s.tolist() == pytest.approx([0, 1, 2])
    assert trace.speed_mps.tolist() == pytest.approx([0, 2.5, 5])
    assert trace.grade.tolist() == pytest.approx([0, 0.02, -0.015], abs=1e-7)
    spare = [name for name in ("wind speed m/s", "WindSpeed") if name in text]
    spare += ["speed_mps"] * ("speed_kmh,speed_mps" in text)
    assert [warning.partition("columns not used: ")[2] for warning in warnings] == spare


def test_a_speed_unit_is_never_guessed(read):
    text = "time_s,speed\n0,0\n1,36\n"
    with pytest.raises(InputError, match=r"'speed' does not name its unit; give --speed-unit"):
        read(text)
    assert read(text, speed_unit="kph").speed_mps[1] == pytest.approx(10)


def test_options_name_other_columns(read):
    text = "when,left_mph,right_mph,hill\n0,0,0,1\n1,5,10,2\n"
    names = {"time_column": "when", "speed_column": "right_mph", "grade_column": "hill"}
    trace = read(text, **names, grade_unit="%")
    assert (trace.speed_mps[1], trace.grade[1]) == pytest.approx((4.4704, 0.02))
    with pytest.raises(InputError, match="no column 'hil' for the grade; did you mean 'hill'"):
        read(text, **{**names, "grade_column": "hil"})


def test_a_grade_that_is_not_used_gets_a_warning(read):
    text = "time_s,speed_mps,hilly_grade\n0,5,0.1\n1,5,0.1\n"
    with collect_warnings() as warnings:
        assert not read(text).grade.any()
    assert "--grade-column 'hilly_grade'" in warnings[0]
    with collect_warnings() as warnings:
        assert read(text, grade_column="hilly_grade").grade[1] == 0.1
        assert not read(text, flat=True).grade.any()
    assert warnings == []


def test_heights_in_feet_become_grades(read):
    rows = [f"{t},10,{t * 0.5 / 0.3048}" for t in range(200)]
    trace = read("\n".join(["time_s,speed_mps,elevation_ft", *rows]))
    assert trace.grade[1:] == pytest.approx(np.tan(np.arcsin(0.05)), rel=1e-3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "has no rows"),
        ("0,1,0\n", "fewer than two"),
        ("0,1,0\n2,1,0\n1,1,0\n", "line 4: the time goes backwards"),
        ("0,1,0\n1,1,0\n1,2,0\n", "line 4: the time repeats"),
        ("0,1,0\n1,,0\n", "line 3: the speed is missing"),
        ("0,1,0\n1,-4,0\n", "line 3: the speed is -4"),
        ("0,1,0\n1,1e9,0\n", "check its unit"),
        ("0,1,0\n1,fast,0\n", "line 3, column 'speed_mps': 'fast' is not a number"),
        ("0,1,0\n1,1,6\n", "line 3, column 'grade'.*--grade-unit percent"),
        ("8:42,1,0\n8:43,1,0\n", "line 2: '8:42' is not a time"),
        ("0,1,0\n1e12,1,0\n", "past the limit"),
    ],
)
def test_bad_rows_are_named(read, rows, message):
    with pytest.raises(InputError, match=f"trace.csv.*{message}"):
        read("time_s,speed_mps,grade\n" + rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n0,1\n1,2\n", "--time-column"),
        ("time_s,rpm\n0,1\n1,2\n", "no column holds the speed among time_s, rpm"),
        ("time_s,speed_mps,Speed (m/s)\n0,1,1\n1,2,2\n", "more than one column holds the speed"),
        ("time,mps\n45000.50000,1\n45000.50001,2\n", "spreadsheet's days"),
    ],
)
def test_bad_headers_are_explained(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
