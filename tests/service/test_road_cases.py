"""Small maps on which routes were once illegal or wrong, through the command."""

import json
from pathlib import Path

import pytest

approx = pytest.approx
MAPS = Path(__file__).parent / "fixtures" / "roads"
ITALY = "--objective distance --from 9.0002,45 --to 9.0175,45"
GERMANY = "--vehicle truck --from 8.0005,48 --to 8.0155,48"
AUSTRIA = "--from 10.000657,47 --to 10.01775,46.999999"
ANDORRA = "--vehicle ev-van --from 1.5005,42.5 --to 1.5115,42.5"


@pytest.fixture
def route(navsim, monkeypatch):
    monkeypatch.chdir(MAPS)

    def route(*texts):
        (found,) = navsim("route", *" ".join(map(str, texts)).split(), "--json")["routes"]
        return found

    return route


@pytest.fixture
def andorra(shared_data):
    return f"{shared_data}/terrain/andorra.osm.pbf --dem {shared_data}/terrain/N42E001.hgt"


def noted(found, words):
    return any(words in note for note in found.get("notes", ()))


@pytest.mark.parametrize("closure", ["--no-go closed.geojson", "--surface surface.geojson"])
def test_shapes_close_roads_with_a_raster_and_without(route, closure, shared_data):
    assert route("two.osm", ANDORRA)["length_m"] == approx(904, abs=1)
    for heights in ("", f"--dem {shared_data}/terrain/N42E001.hgt"):
        assert route("two.osm", ANDORRA, closure, heights)["length_m"] == approx(1352, abs=2)


@pytest.mark.parametrize(
    ("name", "car_m"),
    [
        ("control_maxweight", 1364),
        ("height_restrictor_node", 1364),
        ("maxweight_hgv", 1364),
        ("maxwidth", 2084),
        ("closed", 2084),
        ("node_access", 2084),
        ("two_versions", 2084),
    ],
)
def test_a_truck_goes_round_what_bars_it(route, name, car_m):
    assert route(f"{name}.osm --vehicle truck", ITALY)["length_m"] == approx(2084, abs=5)
    assert route(f"{name}.osm --vehicle sedan", ITALY)["length_m"] == approx(car_m, abs=5)


@pytest.mark.parametrize("name", ["pounds.osm", "multi.osm.bz2"])
def test_what_does_not_bar_a_truck(route, name):
    assert route(name, "--vehicle truck", ITALY)["length_m"] == approx(1364, abs=2)


def test_a_download_that_timed_out_is_refused(route, navsim):
    result = navsim("route", "overpass_timeout.osm", *ITALY.split(), status=2)
    assert "timed out" in result.stderr


def test_speeds_by_class_and_by_country(route, tmp_path):
    truck, car = (route("maxspeed_hgv.osm --vehicle", name, ITALY) for name in ("truck", "sedan"))
    assert truck["time_s"] > 1000 / (20 * 0.44704) > car["time_s"]
    posted = tmp_path / "posted.osm"
    posted.write_text((MAPS / "FR_rural.osm").read_text().replace("FR:rural", "80"))
    zone, sign = (route(name, GERMANY, "--vehicle sedan") for name in ("FR_rural.osm", posted))
    assert zone["time_s"] == sign["time_s"]
    # Nor does the lower limit for trucks count, of the country that the map lies in.
    assert route("FR_rural.osm", GERMANY)["time_s"] < route(posted, GERMANY)["time_s"] - 5


def test_a_weight_limit_by_the_hour(route):
    lengths_m = [
        route("weightcond.osm", GERMANY, depart)["length_m"]
        for depart in ("--depart 23:00", "", "--depart 12:00")
    ]
    assert lengths_m == approx([1119, 1830, 1830], abs=2)


@pytest.mark.parametrize(
    ("name", "twin", "trip"),
    [
        ("minor", "base", GERMANY),
        ("signal_away", "signal_none", f"--vehicle truck {AUSTRIA}"),
        ("signal_stop_lines", "signal_centre", "--vehicle truck --from 9.0002,45 --to 9.0098,45"),
    ],
)
def test_signs_and_signals_bind_only_whom_they_face_and_once(route, name, twin, trip):
    found, right = route(f"{name}.osm", trip), route(f"{twin}.osm", trip)
    for figure in ("time_s", "energy_kj"):
        assert found[figure] == approx(right[figure], rel=0.005)


@pytest.mark.parametrize("tag", ['<tag k="driving_side" v="left"/>', ""])
def test_england_keeps_left(route, tmp_path, tag):
    text = (MAPS / "left.osm").read_text().partition('<tag k="driving_side"')[0]
    (tmp_path / "left.osm").write_text(f"{text}{tag}</way></osm>")
    eastwards = "--vehicle ev-van --from -2.599,51.45 --to -2.591,51.45 --out"
    route(tmp_path / "left.osm", eastwards, tmp_path / "l.geojson")
    (line,) = json.loads((tmp_path / "l.geojson").read_text())["features"]
    assert all(point[1] > 51.45001 for point in line["geometry"]["coordinates"])


@pytest.mark.parametrize(
    ("command", "length_m"),
    [
        (f"impassable.osm --vehicle sedan {AUSTRIA}", 2020),
        (f"gate_customers.osm --vehicle sedan {AUSTRIA}", 2020),
        (f"sand.osm --vehicle truck {AUSTRIA}", 1344),
        ("crossover.osm --vehicle truck --from 10.001315,47 --to 10.001315,47.00027", 10_002),
        (
            "steep.osm --dem steep.tif --vehicle truck --grip 0.4 "
            "--from 10.000263,47 --to 10.039182,46.999993",
            4160,
        ),
    ],
)
def test_ways_that_are_no_short_cuts(route, command, length_m):
    assert route(command)["length_m"] == approx(length_m, abs=3)


def test_a_private_drive_serves_its_own_house(route):
    found = route("private_drive.osm --vehicle ev-van --from 10.000657,47 --to 10.013149,47.001753")
    assert found["length_m"] == approx(1145, abs=2)
    assert noted(found, "private")


def test_a_ferry_takes_its_time_and_no_energy(route, navsim):
    trip = "ferry.osm --vehicle ev-van --from 10.000657,47 --to 10.016041,47.000089"
    found = route(trip)
    (crossing,) = (step for step in found["steps"] if step["mode"] == "ferry")
    assert found["length_m"] == approx(1170, abs=2)
    assert (crossing["time_s"], crossing["energy_kj"]) == approx((300, 0), abs=5)
    assert noted(found, "ferry")
    navsim("route", *trip.split(), "--avoid", "ferry", "--snap", 50, status=3)


def test_a_round_trip_is_as_long_as_its_legs(route, andorra):
    home, stop = "1.506,42.4975", "1.4566808,42.4836288"
    van = f"{andorra} --vehicle ev-van --objective time"
    legs = [route(van, "--from", a, "--to", b) for a, b in ((home, stop), (stop, home))]
    trip = f"{van} --from {home} --via {stop} --to {home}"
    found, onwards = route(trip), route(trip, "--turn-round no")
    assert [leg["length_m"] for leg in found["legs"]] == approx([leg["length_m"] for leg in legs])
    assert noted(found, "turns round at via point 1")
    assert onwards["length_m"] > 1.5 * found["length_m"]
    assert noted(onwards, "--turn-round yes")


def test_a_goal_above_a_tunnel_is_on_the_road_above(route, andorra):
    found = route(andorra, "--vehicle sedan --from 1.5212,42.5069 --to 1.7009507,42.5458116")
    assert found["goal_snap_m"] < 50
    assert not noted(found, "level")


def test_a_route_without_heights_says_so(route):
    assert noted(route("two.osm", ANDORRA), "level")


def test_a_server_gives_the_same_closures_and_steps(route, server):
    asked = f"weightcond.osm {GERMANY} --via 8.001,48 --depart 23:00 --avoid 11 --avoid ferry"
    found = route(asked)
    assert found["length_m"] == approx(1830, abs=2)
    assert route(asked, "--server", server.address) == found


def test_a_refusal_names_the_users_own_limit_that_binds(navsim, route, andorra):
    def reason(*texts):
        refused = navsim("route", *" ".join(texts).split(), "--json", status=3)
        return json.loads(refused.stdout)["routes"][0]["reason"]

    trip = f"{andorra} --vehicle ev-van --from 1.506,42.4975 --to 1.7335,42.5425"
    _, advice = reason(trip, "--max-grade 0.08").split("--max-grade 0.08 binds: pass ")
    assert 0.08 < route(trip, advice)["max_grade"] <= float(advice.split()[1])
    assert "what --avoid closes is the only way" in reason(trip, "--avoid CG-2")
