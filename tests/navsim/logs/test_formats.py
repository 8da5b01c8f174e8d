"""One drive gives one result, however it was written down, and whatever went wrong with a row."""

import gzip
import io
import random
import zipfile
from datetime import timedelta

import numpy as np
import openpyxl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from navcore import InputError, LimitError
from navcore.errors import collect_warnings
from navsim import Trace, drive_trace, read_trace
from navsim.logs.fit.reading import read_measured_trips
from tests.navsim.logs import devices
from tests.navsim.logs.devices import START, drive, gpx, plain

FIXES = drive()
HOUR = timedelta(hours=1)
ELSEWHERE = drive(start=START + HOUR, origin=(-71.0, -28.3))


def figures(trace):
    found = drive_trace(trace, "ev-van", air_density_kgpm3=1.2).figures()
    return np.array([found[name] for name in ("distance_km", "energy_kj", "climb_m", "time_s")])


@pytest.fixture(scope="module")
def truth():
    return figures(Trace.from_arrays(range(len(FIXES)), [fix.mps for fix in FIXES], 0.02))


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="log.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with collect_warnings() as warnings:
            return read_trace(tmp_path / name, **options), warnings

    return read_content


def zipped(**files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name.replace("_", "."), content)
    return data.getvalue()


def workbook(fixes):
    book = openpyxl.Workbook()
    book.active.append(["Date", "Time", "Lat", "Lon", "Alt", "Speed (m/s)"])
    for f in fixes:
        book.active.append([f.at.date(), f.at.time(), f.lat, f.lon, f.height_m, f.mps])
    book.save(data := io.BytesIO())
    return data.getvalue()


WITH_SPEEDS = {
    **devices.TABLES,
    "plain": plain,
    "workbook": workbook,
    "gpx": lambda fixes: gpx([fixes]),
    "gpx in parts": lambda fixes: gpx([fixes[90:]], [fixes[:40], fixes[40:90]]),
    "gpx in utf-16": lambda fixes: gpx([fixes]).replace("UTF-8", "UTF-16").encode("utf-16"),
    "tcx": devices.tcx,
    "tcx.gz": lambda fixes: gzip.compress(devices.tcx(fixes).encode()),
    "fit": devices.fit,
    "fit in a zip": lambda fixes: zipped(a_fit=devices.fit(fixes), readme_txt="Your data"),
    "nmea": devices.nmea,
    "nmea without dates": lambda fixes: devices.nmea(fixes, ("GGA", "VTG"), "GN"),
    "nmea with stamps": lambda fixes: devices.nmea(fixes).replace("$", "NMEA,$"),
}
WITHOUT_SPEEDS = {
    "kml track": devices.kml_track,
    "kml points": devices.kml_points,
    "kmz": lambda fixes: zipped(doc_kml=devices.kml_track(fixes)),
    "nmea of positions": lambda fixes: devices.nmea(fixes, ("GGA",)),
}


@pytest.mark.parametrize("way", [*WITH_SPEEDS, *WITHOUT_SPEEDS])
def test_every_format_gives_the_same_drive(read, truth, way):
    trace, warnings = read({**WITH_SPEEDS, **WITHOUT_SPEEDS}[way](FIXES))
    assert figures(trace) == pytest.approx(truth, rel=0.002 if way in WITH_SPEEDS else 0.01)
    assert trace.position[0] == pytest.approx([-71.1, -28.5], abs=1e-6)
    assert warnings == []


def test_a_logger_that_pads_its_cells_and_names_no_unit(read, truth):
    trace, (warning,) = read(devices.columbus(FIXES))
    assert figures(trace) == pytest.approx(truth, rel=0.02)
    assert trace.position[0] == pytest.approx([-71.1, -28.5])
    assert "give --speed-unit" in warning


def changed(rows, **values):
    def new(fix):
        return fix._replace(**{k: v(fix) if callable(v) else v for k, v in values.items()})

    return [new(fix) if row in rows else fix for row, fix in enumerate(FIXES)]


FAULTS = {
    "speed": [
        changed({40}, mps=255 / 3.6),
        changed({40, 41, 42}, mps=0.0),
        changed({0, 150}, mps=70.0),
        changed(range(60, 100), mps=-1.0),
    ],
    "height": [
        changed(range(10), height_m=0.0),
        changed(range(40, 100), height_m=0.0),
        changed({70, 71}, height_m=900.0),
        changed(range(80, 151), height_m=lambda fix: fix.height_m + 60),
    ],
    "position": [changed({30}, lat=0.0, lon=0.0), changed({50}, lat=lambda fix: fix.lat + 4e-4)],
    "time": [
        changed({60}, at=lambda fix: fix.at - 24 * HOUR),
        changed({50}, at=lambda fix: fix.at + HOUR),
        changed({0}, at=START.replace(year=1980)),
        [*FIXES[:30], FIXES[31], FIXES[30], *FIXES[32:]],
        [*FIXES[:30], *FIXES[25:]],
    ],
}


@pytest.mark.parametrize("write", [plain, lambda fixes: gpx([fixes])], ids=["table", "gpx"])
@pytest.mark.parametrize(("kind", "case"), [(k, n) for k in FAULTS for n in range(len(FAULTS[k]))])
def test_what_contradicts_its_neighbours_is_left_out(read, truth, write, kind, case):
    trace, (warning,) = read(write(FAULTS[kind][case]))
    # The first ten heights are of 2% of the way, which is then taken as level.
    assert figures(trace) == pytest.approx(truth, rel=0.025 if kind == "height" else 0.015)
    assert kind in warning


def test_all_faults_share_one_warning(read):
    fixes = changed({40, 90}, mps=70.0)
    fixes[20], fixes[70] = fixes[20]._replace(height_m=0.0), fixes[70]._replace(lat=3.0)
    (warning,) = read(plain(fixes))[1]
    assert warning.partition(", ")[2] == (
        "line 72: an impossible position is left out; line 42: a missing or impossible speed is "
        "replaced, and 1 more; line 22: an impossible height is left out"
    )


def test_a_frozen_receiver_is_no_stop_and_dash(read, truth):
    fixes = changed(range(30, 60), lon=FIXES[30].lon, lat=FIXES[30].lat)
    assert figures(read(devices.kml_track(fixes))[0]) == pytest.approx(truth, rel=0.02)


def test_hard_driving_is_not_taken_for_faults(read):
    speeds = np.interp(range(40), [0, 8, 12, 16, 17, 25, 39], [0, 40, 40, 0, 0, 40, 40])
    rows = [f"{1.7e9 + t},{speed}" for t, speed in enumerate(speeds)]
    trace, warnings = read("\n".join(["time,mps", *rows]))
    assert (trace.speed_mps.tolist(), warnings) == (speeds.tolist(), [])


def test_rows_in_any_order_are_sorted(read, truth):
    shuffled = random.Random(1).sample(FIXES, len(FIXES))
    for fixes in (shuffled, FIXES[100:] + FIXES[:100], FIXES[:20] + FIXES[30:] + FIXES[20:30]):
        assert figures(read(plain(fixes))[0]) == pytest.approx(truth, rel=0.002)


def test_a_local_clock_is_put_back_when_summer_time_ends(read, truth):
    fixes = changed(range(80, 151), at=lambda fix: fix.at - HOUR)
    assert figures(read(plain(fixes).replace("Z", ""))[0]) == pytest.approx(truth, rel=0.002)


@pytest.mark.parametrize(
    "content",
    [
        gpx([FIXES], [ELSEWHERE]),
        gpx([ELSEWHERE], [FIXES]),
        gpx([FIXES, ELSEWHERE]),
        devices.tcx(FIXES + ELSEWHERE),
        devices.fit(FIXES) + devices.fit(ELSEWHERE),
        plain(FIXES + ELSEWHERE),
    ],
    ids=range(6),
)
def test_a_gap_between_tracks_is_not_driven(read, truth, content):
    trace, (warning,) = read(content)
    assert figures(trace) == pytest.approx(2 * truth, rel=0.003)
    assert "a gap of 22.7 km is not driven" in warning


def test_a_leap_within_a_track_is_not_driven(read, truth):
    later = drive(start=FIXES[-1].at + timedelta(seconds=1), origin=(-71.0, -28.3))
    trace, warnings = read(devices.kml_track(FIXES + later))
    assert figures(trace) == pytest.approx(2 * truth, rel=0.01)
    assert "a jump to another place is not driven" in warnings[0]


def fleet(column="Unit"):
    other = drive(start=START + timedelta(seconds=0.5), origin=(-71.0, -28.3), top_mps=7.5)
    rows = [
        f"{name},{f.at.isoformat()},{f.lat},{f.lon},{f.height_m},{f.mps},{kw}"
        for pair in zip(FIXES, other, strict=True)
        for name, f, kw in zip(("Van 1", "12"), pair, (24, 12), strict=True)
    ]
    return "\n".join([f"{column},time,lat,lon,alt,mps,battery_kw", *rows])


def test_of_several_vehicles_one_is_chosen(read, truth):
    with pytest.raises(InputError, match=r"2 vehicles \(Van 1, 12\); .* --track 'Van 1'"):
        read(fleet())
    assert figures(read(fleet(), track="van 1")[0]) == pytest.approx(truth, rel=0.002)
    assert figures(read(fleet(), track=12)[0])[0] == pytest.approx(truth[0] / 2)
    with pytest.raises(InputError, match="no track 'Van 2'; did you mean 'Van 1'"):
        read(fleet(), track="Van 2")
    with pytest.raises(InputError, match=r"overlap in time.*--track"):
        read(gpx([FIXES], [drive(origin=(-71.0, -28.3))]))
    assert figures(read(gpx([FIXES], [ELSEWHERE]), track="2")[0]) == pytest.approx(truth, rel=0.003)


def test_vehicles_in_a_column_of_another_name_are_not_mixed(read, truth):
    with pytest.raises(InputError, match=r"several vehicles.*--track-column"):
        read(fleet("Kennzeichen"))
    trace, _ = read(fleet("Kennzeichen"), track_column="Kennzeichen", track="Van 1")
    assert figures(trace) == pytest.approx(truth, rel=0.002)


def test_a_fit_takes_each_vehicle_as_a_trip(tmp_path):
    (tmp_path / "fleet.csv").write_text(fleet())
    trips = read_measured_trips([tmp_path / "fleet.csv"])
    assert [trip.trace.name.rpartition("#")[2] for trip in trips] == ["Van 1", "12"]
    assert [np.nansum(trip.used) for trip in trips] == pytest.approx([1.0, 0.5])


def test_trips_that_each_count_their_own_time(read, truth):
    rows = [f"8,{n},{1000 * t},{f.mps},0.02" for n in (706, 707) for t, f in enumerate(FIXES)]
    trace, _ = read("\n".join(["VehId,Trip,Timestamp(ms),mps,grade", *rows]))
    assert figures(trace) == pytest.approx(2 * truth)


def test_rows_without_a_fix_and_a_last_row_cut_short(read, truth):
    header, *rows = devices.qstarz(drive(start=START - timedelta(seconds=5))[:5] + FIXES).split(
        "\n"
    )
    rows[:5] = [row.replace("SPS", "No fix").replace("28.5", "28.4") for row in rows[:5]]
    trace, (warning,) = read("\n".join([header, *rows]) + "1,T,2025/03/01,00:0")
    assert figures(trace) == pytest.approx(truth, rel=0.002)
    assert "cut short" in warning
    assert "without a fix is left out, and 4 more" in warning


def test_damaged_sentences_and_a_file_that_ends_early(read, truth):
    cold = devices.sentence("GPRMC,235958.00,V,,,,,,,280225,,,N") + "3.1,W*6A\r\n"
    trace, (warning,) = read(cold + devices.nmea(FIXES).replace("235930.00,28", "235930.00,29"))
    assert figures(trace) == pytest.approx(truth, rel=0.002)
    assert "a damaged sentence" in warning
    trace, (warning,) = read(devices.fit(FIXES)[:-30])
    assert figures(trace) == pytest.approx(truth, rel=0.02)
    assert "cut short" in warning
    with pytest.raises(InputError, match="is damaged"):
        read(devices.fit(FIXES).replace(b"Z\0", b"[\0", 1))


def test_nothing_is_used_while_the_ignition_is_off(read, truth):
    parked = [FIXES[-1]._replace(at=FIXES[-1].at + timedelta(seconds=30 * n)) for n in range(1, 9)]

    def row(f):
        return f"{f.at},{f.lat},{f.lon},{f.height_m},{f.mps},{int(f.at < FIXES[-1].at)}"

    trace, _ = read(devices.table("time,lat,lon,alt,mps,ignition", row)(FIXES + parked))
    assert figures(trace) == pytest.approx(truth, rel=0.002)


def test_sparse_logs_cost_by_their_rows(read):
    parked = [FIXES[0]._replace(at=START + n * HOUR) for n in range(25)]
    assert figures(read(devices.kml_track(parked))[0]).tolist() == [0, 0, 0, 0]
    trace, _ = read(devices.kml_track([f._replace(lon=f.lon + n) for n, f in enumerate(parked)]))
    assert figures(trace)[0] == pytest.approx(24 * 97.9, rel=0.002)
    assert len(trace.time_s) < 100 * len(parked)


@pytest.mark.parametrize(
    ("times", "steps_s"),
    [
        ("0 20 100 120 200", [20, 80, 20, 80]),
        ("102058 102059 102100 102101", [1, 1, 1]),
        ("105800 105900 110000 110100", [60, 60, 60]),
        ("36058 36059 36060 36061", [1, 1, 1]),
        ("59:59.5 00:00.0 00:00.5", [0.5, 0.5]),
        ("2025-03-01T08:00 2025-03-01T08:01 2025-03-01T08:02", [60, 60]),
        ("2024-05-06T23:59:59 2024-05-07T00:00:00", [1]),
    ],
)
def test_clocks_and_counted_seconds_are_told_apart(read, times, steps_s):
    trace, _ = read("time,mps\n" + "".join(f"{time},5\n" for time in times.split()))
    assert np.diff(trace.time_s).tolist() == steps_s


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ("101000 101100 101200", "time_s or time_hhmmss"),
        ("2025-03-01T08:00 2025-03-01T08:00 2025-03-01T08:01 2025-03-01T08:01", "seconds shown"),
        ("2025-03-01T08:00:00 2025-13-41T08:00:01", "line 3: '2025-13-41' is not a date"),
    ],
)
def test_times_that_cannot_be_told_are_refused(read, times, message):
    with pytest.raises(InputError, match=message):
        read("time,mps\n" + "".join(f"{time},5\n" for time in times.split()))


@settings(max_examples=25, deadline=None, derandomize=True, phases=[Phase.generate])
@given(st.sets(st.integers(0, 14), max_size=3), st.floats(60, 140), st.floats(100, 3000))
def test_a_few_wild_rows_anywhere_change_little(tmp_path_factory, truth, places, mps, rise_m):
    path = tmp_path_factory.getbasetemp() / "wild.csv"
    rows = {3 + 10 * place for place in places}
    path.write_text(plain(changed(rows, mps=mps, height_m=lambda fix: fix.height_m + rise_m)))
    with collect_warnings() as warnings:
        assert figures(read_trace(path)) == pytest.approx(truth, rel=0.005)
    assert len(warnings) == bool(rows)


def test_limits_and_other_files(read, monkeypatch):
    with pytest.raises(LimitError, match="per compressed byte"):
        read(gzip.compress(bytes(20 << 20), 6))
    with pytest.raises(InputError, match="holds 2 files"):
        read(zipped(a_gpx=gpx([FIXES]), b_gpx=gpx([FIXES])))
    with pytest.raises(InputError, match="not GPX, TCX or KML"):
        read('<?xml version="1.0"?><osm/>')
    monkeypatch.setenv("NAVSIM_MAX_TABLE_ROWS", "40")
    for write in (plain, devices.tcx, devices.fit, devices.nmea, devices.kml_track):
        with pytest.raises(LimitError, match="rows in a table or a log"):
            read(write(FIXES))
