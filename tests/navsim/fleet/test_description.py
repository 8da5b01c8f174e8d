"""One fleet description serves crowds, traffic and co-simulation."""

from pathlib import Path

import numpy as np
import pytest

from navcore import InputError, NavsimWarning, NoRouteError
from navsim import Query, Trip, open_episode, open_map
from navsim.fleet.reading import scheduled_trips
from navsim.fleet.schema import Group, Station
from navsim.fleet.stops.visits import Stations
from terrain import Terrain, write_terrain

ROOT = Path(__file__).parents[3]
TOWN = ROOT / "examples/town/town.net.xml"
TABLE = "Monday's round\n\nName;From X;From Y;Via X;Via Y;To X;To Y;Departure;Dwell\n"


@pytest.fixture(params=["crowd", "traffic", "cosim"])
def open_fleet(request, tmp_path):
    """Opens the same groups on a plain or on the town's roads, which share their coordinates."""
    if request.param == "cosim":
        request.getfixturevalue("sumo_home")
    write_terrain(Terrain.from_array(np.zeros((20, 140)), 5.0, (0, -50)), tmp_path / "plain.tif")
    network = f'<input><net-file value="{TOWN}"/></input>'
    (tmp_path / "empty.sumocfg").write_text(f"<configuration>{network}</configuration>")

    def opened(groups):
        if request.param == "crowd":
            text = f"terrain: {{file: plain.tif, crs: local}}\nfleet: {groups}"
            (tmp_path / "episode.yaml").write_text(text)
            return open_episode(tmp_path / "episode.yaml")
        (tmp_path / "fleet.yaml").write_text(f"fleet: {groups}")
        loader = "cosim" if request.param == "cosim" else None
        values = {"fleet": "fleet.yaml"}
        return open_episode(tmp_path / "empty.sumocfg", loader=loader, values=values)

    return opened


def motion(episode):
    """The first vehicle's times, x and speeds."""
    rows = []
    with episode:
        for _ in episode.ticks():
            rows += [(episode.time_s, s["x_m"], s["speed_mps"]) for s in episode.state()[:1]]
    return np.array(rows).T


def test_a_table_gives_the_departure_and_the_stay_at_a_stop(open_fleet, tmp_path):
    (tmp_path / "trips.csv").write_text(f"{TABLE}v;120;-1,6;190;-1,6;400;-1,6;12;45\n")
    time_s, x_m, speed_mps = motion(open_fleet("[{vehicle: ev-van, trips: trips.csv}]"))
    assert time_s[0] == pytest.approx(12, abs=1.5)
    stands = (speed_mps < 0.1) & (abs(x_m - 190) < 8)
    assert np.ptp(time_s[stands]) == pytest.approx(45, abs=3)
    assert x_m[-1] == pytest.approx(400, abs=15)


def test_a_table_has_all_the_keys_of_a_listed_trip(tmp_path):
    (tmp_path / "trips.csv").write_text(
        "Name;From X;From Y;To X;To Y;Count;Repeat;Stop1 Station;Stop1 Payload (t);"
        "Stop1 Dwell (min);Stop2 X;Stop2 Y;Stop2 Name;Stop2 Payload kg;Stop2 Earliest (s);"
        "Stop2 Latest (s);Stop2 Until (s);Stop2 Charge to (%);Stop2 Power kW;Stop2 AC;"
        "Stop2 Plug in (s);Dwell\n"
        "a;1;2;;;2;3;loader;1,5;2;50;60;tip;0;;;;;;;;30\n"
        "b;3;4;5;6;;;;;;7;8;;;0:10:00;900;1000;80;22;yes;15;\n"
    )
    loading = {"station": "loader", "payload_kg": 1500, "dwell_s": 120}
    tipping = {"at": [50, 60], "name": "tip", "payload_kg": 0, "dwell_s": 30}
    window = {"earliest_s": 600, "latest_s": 900, "until_s": 1000}
    plug = {"at": [7, 8], "charge_to": 0.8, "power_kw": 22, "ac": True, "plug_in_s": 15}
    listed = [
        {"name": "a", "from": [1, 2], "count": 2, "repeat": 3, "stops": [loading, tipping]},
        {"name": "b", "from": [3, 4], "to": [5, 6], "stops": [window | plug]},
    ]
    assert scheduled(tmp_path, "trips.csv") == scheduled(tmp_path, listed)
    assert [trip.depart_s for trip in scheduled(tmp_path, "trips.csv")] == [0, 10, 20]


def scheduled(folder, trips):
    stations = Stations([Station(name="loader", at=(9, 9))])
    group = Group.checked({"trips": trips, "interval_s": 10}, "the group")
    return scheduled_trips(group, folder, "truck", stations=stations)


@pytest.mark.parametrize(
    ("columns", "cells", "words"),
    [
        ("name", "a", "has no goal; give to_x and to_y, or stops"),
        ("to_x,to_y", "1,", "only one coordinate"),
        ("stop1_station", "loder", "no station named 'loder'.*loader"),
        ("stop1_station,stop1_x,stop1_y", "loader,1,2", "stop1.*either 'at' or 'station'"),
        ("to_x,to_y,stop1_station,stop1_dwell_s", "1,2,,60", "stop1 has no place"),
        ("stop1_station,stop1_payload_kg", "loader,-5", "stop1.*payload_kg"),
        ("stop1_station,stop1_charge_to", "loader,80", "stop1.*charge_to"),
        ("stop1_station,stop1_ac", "loader,maybe", "yes or no"),
        ("stop1_station,repeat", "loader,2", "repeat needs two stops"),
        ("stop1_station,count", "loader,1.5", "count must be a whole number"),
    ],
)
def test_a_bad_stop_in_a_table_is_named_with_its_line(tmp_path, columns, cells, words):
    (tmp_path / "trips.csv").write_text(f"from_x,from_y,{columns}\n0,0,{cells}\n")
    with pytest.raises(InputError, match=f"trips.csv, line 2.*{words}"):
        scheduled(tmp_path, "trips.csv")


def test_a_row_gives_its_vehicle_load_charge_and_stays(open_fleet, tmp_path):
    header = "name,from_x,from_y,stop1_x,stop1_y,to_x,to_y"
    trip = "v,120,-1.6,190,-1.6,400,-1.6"
    (tmp_path / "plain.csv").write_text(f"{header}\n{trip}\n")
    (tmp_path / "own.csv").write_text(
        f"{header},Vehicle,Payload (t),SOC %,stop1_dwell_min\n{trip},ev-van,0.6,50,0.25\n"
    )
    (tmp_path / "van.yaml").write_text("extends: ev-van\ncharge: 0.5\n")

    def outcome(group):
        with open_fleet(f"[{{{group}}}]") as episode:
            for _ in episode.ticks():
                pass
            return [episode.stats()[key] for key in ("end_time_s", "energy_kj")]

    expected = outcome("vehicle: van.yaml, payload_kg: 600, dwell_s: 15, trips: plain.csv")
    assert outcome("vehicle: truck, payload_kg: 4000, trips: own.csv") == expected


def test_an_unknown_column_is_named(open_fleet, tmp_path):
    (tmp_path / "trips.csv").write_text("from_x,from_y,to_x,to_y,trailer_t\n20,0,400,0,3\n")
    with pytest.warns(NavsimWarning, match="trips.csv.*trailer_t"):
        open_fleet("[{trips: trips.csv}]").close()


def test_an_unknown_key_is_refused(open_fleet):
    with pytest.raises(InputError, match=r"intervall_s: unknown key; did you mean 'interval_s'"):
        open_fleet("[{intervall_s: 3, trips: [{from: [20, 0], to: [400, 0]}]}]")


@pytest.mark.parametrize(
    ("open_fleet", "group", "message"),
    [
        ("crowd", "trips: [{from: farm-mill, to: [400, 0]}]", "'farm-mill' is not a point"),
        ("crowd", "route: {c_rr: 0.1}, random: {count: 1}", "route.c_rr cannot be set"),
        ("traffic", "direct: true, trips: [{from: [20, 0], to: [99, 0]}]", "roads need a route"),
    ],
    indirect=["open_fleet"],
)
def test_what_the_map_cannot_honour_is_refused(open_fleet, group, message):
    with pytest.raises(InputError, match=message):
        open_fleet(f"[{{{group}}}]")


@pytest.mark.parametrize("open_fleet", ["traffic"], indirect=True)
def test_a_stop_is_on_the_side_of_the_street_that_the_route_takes(open_fleet):
    """Out to one stop, round a block, and back past it to a stop across the street."""
    stops = "[{at: [190, -1.6], dwell_s: 20}, [400, -1.6], {at: [180, 1.6], dwell_s: 30}]"
    episode = open_fleet(f"[{{trips: [{{from: [120, -1.6], to: [130, 1.6], stops: {stops}}}]}}]")
    _, x_m, speed_mps = motion(episode)
    stands, is_back = speed_mps < 0.1, np.arange(len(x_m)) > x_m.argmax()
    assert (stands & ~is_back & (abs(x_m - 194) < 3)).sum() == pytest.approx(20, abs=3)
    assert (stands & is_back & (abs(x_m - 176) < 3)).sum() == pytest.approx(30, abs=3)


@pytest.mark.parametrize("open_fleet", ["traffic"], indirect=True)
@pytest.mark.parametrize(
    "stops_x_m", [[120], [620], [200, 200], [200, 201], *([x] for x in range(238, 264, 4))]
)
def test_stops_leave_the_way_as_it_is(open_fleet, stops_x_m):
    """At either end, twice in one place, and all across a junction."""

    def driven(dwell_s):
        stops = [[x, -1.6] for x in stops_x_m]
        trip = f"{{from: [120, -1.6], to: [620, -1.6], stops: {stops}}}"
        episode = open_fleet(f"[{{dwell_s: {dwell_s}, trips: [{trip}]}}]")
        episode.step(1)
        [path] = episode.scene().routes.values()
        return np.hypot(*np.diff(path[:, :2], axis=0).T), motion(episode)

    (plain_m, _), (steps_m, (_, x_m, speed_mps)) = driven(0), driven(30)
    assert steps_m.sum() == pytest.approx(plain_m.sum(), abs=0.5)
    assert x_m[-1] == pytest.approx(620, abs=15)
    stands = (speed_mps < 0.1) & (abs(x_m - stops_x_m[0]) < 15)
    assert stands.sum() >= 30 * len(stops_x_m) - 3


@pytest.mark.parametrize("open_fleet", ["traffic"], indirect=True)
def test_a_stop_behind_the_start_is_made_on_coming_round(open_fleet):
    trip = "{from: [400, -1.6], to: [620, -1.6], stops: [{at: [320, -1.6], dwell_s: 30}]}"
    _, x_m, speed_mps = motion(open_fleet(f"[{{trips: [{trip}]}}]"))
    assert ((speed_mps < 0.1) & (abs(x_m - 324) < 3)).sum() == pytest.approx(30, abs=3)


@pytest.mark.parametrize("open_fleet", ["traffic"], indirect=True)
def test_the_reserve_holds_for_the_whole_trip_with_its_stops(open_fleet):
    stops = [[x, -1.6] for x in range(300, 480, 30)]
    trip = Trip((120, -1.6), (620, -1.6))
    through = open_map(TOWN).route(Query("sedan"), trip)
    route = f"{{reserve: {through.lowest_charge - 1e-6:.9f}}}"
    trips = f"[{{from: [120, -1.6], to: [620, -1.6], stops: {stops}}}]"
    open_fleet(f"[{{route: {route}, trips: {trips}}}]").step(1)
    with pytest.raises(NoRouteError, match="with its stops the charge falls to"):
        open_fleet(f"[{{route: {route}, dwell_s: 5, trips: {trips}}}]").step(1)


def departures_s(fleet, **values):
    town = TOWN.with_name("town.sumocfg")
    episode = open_episode(town, values={"fleet": str(fleet), "scale": 0, **values}, duration_s=60)
    episode.run()
    return episode.vehicle_stats()["depart_s"].tolist()


@pytest.mark.parametrize("head", ["version: 1\n", ""])
def test_a_file_and_keys_of_version_1_are_migrated(tmp_path, head):
    trips = "[{from: farm-mill, to: church-summit}, {from: [400, -1.6], to: [620, -1.6]}]"
    (tmp_path / "old.yaml").write_text(f"{head}fleet: [{{every_s: 9, trips: {trips}}}]")
    assert departures_s(tmp_path / "old.yaml") == [0, 9]
    assert departures_s(tmp_path / "old.yaml", **{"fleet.0.every_s": 4}) == [0, 4]


def test_a_file_of_version_2(tmp_path):
    stored = ROOT / "tests/formats/version2/fleet.yaml"
    assert departures_s(stored) == [0, 7]
    (tmp_path / "mixed.yaml").write_text(stored.read_text().replace("interval_s", "every_s"))
    with pytest.raises(InputError, match="every_s: unknown key"):
        departures_s(tmp_path / "mixed.yaml")
