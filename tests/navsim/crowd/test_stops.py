"""Haul cycles, stations and the commands that change a day."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely
import yaml

from navcore import InputError, NoRouteError
from navsim import open_episode, run_study
from navsim.crowd import drive_routes
from navsim.recording.recorder import Recorder
from navsim.recording.replaying import replay
from planners.offroad.router import TerrainRouter
from planners.requests.options import RouteOptions
from terrain import Terrain
from terrain.raster.writer import write_terrain
from tests.navsim.crowd.scenes import Witness, flat

pytestmark = pytest.mark.filterwarnings("ignore:.*has no coordinate system")

MINE = Path(__file__).parent / "mine"
LOADER = {"name": "loader", "at": [60, 100]}
DUMP = {"name": "dump", "at": [260, 100], "bays": 2}


def opened(folder, fleet, stations=(), heights=None, **keys):
    heights = np.zeros((100, 160)) if heights is None else heights
    write_terrain(Terrain.from_array(heights, 2), folder / "ground.tif")
    file = {"terrain": "ground.tif", "dt": 0.1, "stations": list(stations), "fleet": fleet, **keys}
    (folder / "episode.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(file))))
    return open_episode(folder / "episode.yaml")


def haulage(folder, trucks, load_s=60, plant="kinematic", repeat=100, **keys):
    stops = [
        {"station": "loader", "dwell_s": load_s, "payload_kg": 4000},
        {"station": "dump", "dwell_s": 20, "payload_kg": 0},
    ]
    trip = {"from": [140, 30], "stops": stops, "repeat": repeat, "count": trucks}
    fleet = [{"vehicle": "truck", "plant": plant, "trips": [trip]}]
    return opened(folder, fleet, [LOADER, DUMP], **keys)


def run_safely(episode):
    stats = episode.run([witness := Witness(every=10)])
    faults = stats["collisions"], stats["rollovers"], stats["infeasible_ticks"], witness.contacts
    assert faults == (0, 0, 0, 0)
    assert not [event for event in episode.events if event.kind == "stuck"]
    return stats


def at(legs, stop, column):
    return legs[column][np.array(legs["stop"]) == stop]


@pytest.mark.parametrize("plant", ["kinematic", "full"])
def test_a_truck_hauls_as_planned(tmp_path, plant):
    episode = haulage(tmp_path, 1, load_s=10, plant=plant, repeat=2)
    stats, legs = run_safely(episode), episode.leg_stats()
    assert (stats["arrived"], stats["cycles"], stats["delivered_t"], stats["queue_s"]) == (
        1,
        2,
        8,
        0,
    )
    assert legs["payload_kg"].tolist() == [0, 4000, 0, 4000]
    assert legs["time_s"] == pytest.approx(legs["planned_time_s"], rel=0.05)
    assert legs["energy_kj"] == pytest.approx(legs["planned_energy_kj"], rel=0.05)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.03)
    per_m = legs["energy_kj"] / legs["length_m"]
    assert per_m[3] > 1.1 * per_m[2]
    assert stats["litres_per_tonne"] == pytest.approx(stats["fuel_l"] / 8)
    assert stats["loader_idle_s"] == pytest.approx(stats["end_time_s"] - 20, abs=0.3)


def test_trucks_queue_in_order_and_keep_the_loader_busy(tmp_path):
    episode = haulage(tmp_path, 6, duration=900)
    stats, legs = run_safely(episode), episode.leg_stats()
    arrive_s, start_s = (at(legs, "loader", name) for name in ("arrive_s", "start_s"))
    starts_s = start_s[np.argsort(arrive_s)]
    starts_s = starts_s[np.isfinite(starts_s)]
    assert len(starts_s) > 10
    assert 60 < np.diff(starts_s).min() <= np.diff(starts_s).mean() < 60 / 0.8
    assert stats["queue_s"] == pytest.approx(legs["queue_s"].sum())
    assert stats["stations"]["loader"]["queue_s"] > 1000


def test_each_bay_has_a_place_of_its_own(tmp_path):
    trip = {"from": [40, 100], "stops": [{"station": "dump", "dwell_s": 90}], "to": [300, 160]}
    episode = opened(tmp_path, [{"trips": [{**trip, "count": 4}]}], [{**DUMP, "bays": 3}])
    assert run_safely(episode)["arrived"] == 4
    first, second, third, fourth = np.sort(at(episode.leg_stats(), "dump", "start_s"))
    assert first < second < third < first + 40 < first + 90 < fourth < first + 120


def test_a_queue_waits_outside_a_dead_end(tmp_path):
    heights = np.zeros((100, 160))
    heights[:48, 120:] = heights[51:, 120:] = heights[:, 145:] = np.nan
    trip = {"from": [40, 100], "stops": [{"at": [276, 101], "dwell_s": 20}], "to": [40, 160]}
    episode = opened(tmp_path, [{"trips": [{**trip, "count": 4}]}], heights=heights)
    inside = []
    episode.run([lambda _: inside.append(np.sum(episode.state()["x_m"] > 250))])
    assert (episode.stats()["arrived"], episode.stats()["collisions"], max(inside)) == (4, 0, 1)


def test_a_van_waits_for_its_window_and_charges_for_the_way_on(tmp_path):
    stops = [
        {"at": [100, 100], "name": "shop", "earliest_s": 60, "dwell_s": 5},
        {"station": "plug", "charge_to": 0.02, "latest_s": 65},
    ]
    group = {"vehicle": {"extends": "ev-van", "charge": 0.002}, "at_stops": "Off"}
    group["trips"] = [{"from": [40, 100], "stops": stops, "to": [300, 100]}]
    episode = opened(tmp_path, [group], [{"name": "plug", "at": [140, 100], "power_kw": 50}])
    stats, legs = run_safely(episode), episode.leg_stats()
    assert (stats["arrived"], stats["late_stops"], legs["start_s"][0]) == (1, 1, 60)
    assert legs["standing_kj"][:2] == pytest.approx([0, 0], abs=0.5)
    assert legs["depart_charge"][1] == pytest.approx(0.02, rel=0.001)
    assert stats["mean_time_s"] == pytest.approx(stats["mean_planned_time_s"], rel=0.03)
    kinds = "departed arrived departed late arrived charging departed finished"
    assert [event.kind for event in episode.events] == kinds.split()


def test_stops_where_the_vehicle_already_is_are_served(tmp_path):
    stops = [{"at": point, "dwell_s": 3} for point in ([40, 100], [90, 100], [90, 100])]
    episode = opened(tmp_path, [{"trips": [{"from": [40, 100], "stops": stops, "to": [90, 100]}]}])
    stats = run_safely(episode)
    assert (stats["arrived"], episode.vehicle_stats()["stops"][0]) == (1, 3)
    assert stats["distance_km"] == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize(
    ("stop", "error", "words"),
    [
        ({"at": [290, 100], "dwell_s": 5, "name": "isle"}, NoRouteError, "'van'.*'isle'"),
        ({"at": [900, 100], "dwell_s": 5}, InputError, "'van'.*'stop 1'"),
        ({"at": [90, 100], "payload_kg": 9000}, InputError, "stop 1.*gross_mass_kg"),
        ({"station": "loder"}, InputError, "no station named 'loder'.*loader"),
        ({"station": "loader", "charge_to": 1}, InputError, "no charger"),
        ({"station": "pier"}, InputError, "'pier'.*room for 1 of its 2 bays"),
    ],
)
def test_a_stop_that_cannot_be_served_is_named_before_the_run(tmp_path, stop, error, words):
    heights = np.zeros((100, 160))
    heights[:, 120:130] = np.nan
    heights[:48, 70:120] = heights[51:, 70:120] = np.nan
    fleet = [{"trips": [{"name": "van", "from": [40, 100], "stops": [stop]}]}]
    stations = [LOADER, {"name": "pier", "at": [200, 101], "bays": 2}]
    with pytest.raises(error, match=words):
        opened(tmp_path, fleet, stations, heights).reset()


def test_commands_change_the_day_and_replay_exactly(tmp_path):
    episode = haulage(tmp_path, 3, load_s=15, repeat=1)
    with Recorder(episode, tmp_path / "day.navrec") as record:
        for tick in episode.ticks():
            record(episode)
            if tick == 100:
                episode.command("add_stop", entity="truck-3", at=[200, 160], name="gate", dwell_s=5)
                episode.command("cancel_stop", entity="truck-2", stop="dump")
            if tick == 250:
                assert episode.events[-1].time_s < episode.time_s
                episode.command("remove_vehicle", entity="truck-1")
                moment = episode.snapshot()
    stats, legs, events = episode.stats(), episode.leg_stats(), list(episode.events)
    assert list(zip(legs["name"], legs["stop"], strict=True)) == [
        ("truck-1", "loader"), ("truck-2", "loader"),
        ("truck-3", "gate"), ("truck-3", "loader"), ("truck-3", "dump"),
    ]  # fmt: skip
    assert (stats["arrived"], stats["delivered_t"], stats["collisions"]) == (2, 4, 0)
    assert episode.vehicle_stats()["reason"][0] == "it was removed at 25 s"
    assert replay(tmp_path / "day.navrec").matches
    episode.restore(moment)
    assert (episode.run(), episode.events) == (stats, events)


@pytest.mark.parametrize("plant", ["kinematic", "full"])
def test_a_shift_goes_back_to_any_moment_without_running_again(tmp_path, plant, monkeypatch):
    episode, moments = haulage(tmp_path, 3, load_s=20, plant=plant, duration=170), []
    while not episode.done:
        episode.step(450)
        moments.append(episode.snapshot())
    expected = episode.stats(), list(episode.events), str(episode.leg_stats())
    other = open_episode(tmp_path / "episode.yaml")
    monkeypatch.delattr("navsim.episode.Episode._rerun")
    for each, moment in [(episode, moments[2]), (other, moments[0]), (episode, moments[2])]:
        each.restore(moment)
        assert (each.run(), each.events, str(each.leg_stats())) == expected


def test_a_refused_command_changes_nothing(tmp_path):
    episode = haulage(tmp_path, 1, load_s=5, repeat=1)
    expected = episode.run()
    episode.reset()
    episode.step(50)
    for name, arguments, words in [
        ("add_stop", {"at": [900, 100]}, "outside|off the map"),
        ("add_stop", {"at": [90, 100], "payload_kg": 1e5}, "gross_mass_kg"),
        ("add_stop", {"station": "dump", "position": 3}, "from 0 to 2"),
        ("cancel_stop", {"stop": "dum"}, "dump"),
    ]:
        with pytest.raises(InputError, match=words):
            episode.command(name, entity="truck-1", **arguments)
    assert episode.run() == expected


@pytest.mark.parametrize("ticks", [0, 50, 400])
def test_a_plain_trip_takes_a_stop_before_during_and_after_it(tmp_path, ticks):
    trips = [{"name": "car", "from": [40, 100], "to": [140, 100], "depart_s": 1}]
    fleet = [{"stays": True, "trips": trips}, {"trips": [{**trips[0], "name": "late"}]}]
    fleet[1]["trips"][0] |= {"from": [40, 20], "to": [80, 20], "depart_s": 60}
    episode = opened(tmp_path, fleet)
    episode.step(ticks)
    episode.command("add_stop", entity="car", at=[120, 150], dwell_s=30, payload_kg=300)
    while "arrived" not in [event.kind for event in episode.events]:
        episode.step()
    episode.command("add_stop", entity="car", at=[200, 150], payload_kg=100)
    assert run_safely(episode)["delivered_t"] == pytest.approx(0.2)
    table = episode.vehicle_stats()
    assert (table["arrived"][0], table["stops"][0]) == (True, 2)
    assert table["x"][0] == pytest.approx(200 if ticks == 400 else 140, abs=1)


def test_a_study_sweeps_the_number_of_trucks(tmp_path):
    haulage(tmp_path, 1, load_s=120, duration=500)
    study = {"base": {"episode": "episode.yaml"}, "grid": {"fleet.0.trips.0.count": [1, 2, 3]}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    cases = run_study(tmp_path / "study.yaml", tmp_path / "out", jobs=1).summary()["cases"]
    one, two, three = cases
    assert one["tonnes_per_hour"] < two["tonnes_per_hour"] == three["tonnes_per_hour"]
    assert [case["best"] for case in cases] == [False, True, False]
    saving, per_tonne = three["saving"], three["litres_per_tonne"] / one["litres_per_tonne"]
    assert saving["saving_percent"] == pytest.approx(100 * (1 - per_tonne))
    output = three["delivered_t"] / one["delivered_t"]
    assert saving["extra_output_percent"] == pytest.approx(100 * (output - 1))
    assert 'id="haulage"' in (tmp_path / "out/report.html").read_text()


def test_a_speed_that_cannot_be_driven_is_refused(tmp_path):
    fleet = [{"trips": [{"from": [40, 100], "to": [43, 100]}]}]
    with pytest.raises(InputError, match=r"0\.2 m/s.*0\.3 m/s or more"):
        opened(tmp_path, fleet, vehicle={"driving": {"cruise_speed_mps": 0.2}}).reset()
    with pytest.raises(InputError, match=r"90 m/s.*top speed"):
        opened(tmp_path, fleet, vehicle={"driving": {"cruise_speed_mps": 90}}).reset()
    with pytest.raises(InputError, match=r"90 m/s.*top speed"):
        opened(tmp_path, [{"trips": [{**fleet[0]["trips"][0], "speed_mps": 90}]}]).reset()
    router = TerrainRouter(flat(), "hmmwv", RouteOptions(speed_mps=0.2))
    with pytest.raises(InputError, match=r"0\.3 m/s or more"):
        drive_routes(router, [router.route((40, 50), (50, 50))])


def in_the_pit(folder, trucks, duration_s, plant="kinematic"):
    stops = [
        {"at": [500340, 5000350], "name": "loader", "dwell_s": 120, "payload_kg": 100_000},
        {"at": [500640, 5000100], "dwell_s": 40, "payload_kg": 0},
    ]
    trip = {"from": [500660, 5000200], "stops": stops, "repeat": 100, "count": trucks}
    fleet = [{"vehicle": str(MINE / "haul.yaml"), "plant": plant, "trips": [trip]}]
    return opened(folder, fleet, terrain=str(MINE / "pit.tif"), duration=duration_s)


def test_trucks_meet_on_a_ramp_in_lanes_of_their_own(tmp_path):
    episode, alone = in_the_pit(tmp_path, 4, 900), in_the_pit(tmp_path, 1, 900)
    stats, legs = run_safely(episode), episode.leg_stats()
    assert stats["manoeuvres"] == 0
    table = episode.vehicle_stats()
    assert table["energy_kj"][0] == pytest.approx(table["planned_energy_kj"][0], rel=0.05)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.1)
    later = (legs["leg"] > 1) & np.isfinite(legs["energy_kj"])
    assert later.sum() >= 4
    assert legs["time_s"][later] == pytest.approx(legs["planned_time_s"][later], rel=0.01)
    assert legs["energy_kj"][later] == pytest.approx(legs["planned_energy_kj"][later], rel=0.02)
    for figure in ("time_s", "energy_kj"):
        in_lanes, best = (
            sum(getattr(leg, figure) for leg in each.routes[0][2:4]) for each in (episode, alone)
        )
        assert in_lanes == pytest.approx(best, rel=0.03)


@pytest.mark.parametrize("road_m", [6, 12, 200])
def test_lanes_are_laid_where_the_road_has_room_for_two(tmp_path, road_m):
    heights = np.zeros((100, 160))
    heights[: 50 - road_m // 4, 65:95] = heights[50 + (road_m + 2) // 4 :, 65:95] = np.nan
    episode = haulage(tmp_path, 3, load_s=30, repeat=2, heights=heights)
    there, back = (
        shapely.clip_by_rect(shapely.LineString(leg.geometry[:, :2]), 135, 0, 185, 200)
        for leg in episode.routes[0][2:4]
    )
    assert (there.distance(back) > episode.entities[0].width_m + 0.7) == (road_m > 6)
    assert run_safely(episode)["cycles"] == 6


def test_electric_shuttles_get_lanes_too_with_a_stop_where_they_already_are(tmp_path):
    stops = [{"at": at, "dwell_s": 5} for at in ([60, 100], [60, 100], [260, 100])]
    trips = [{"from": [60, 100], "stops": stops, "repeat": 3, "count": 2}]
    episode = opened(tmp_path, [{"vehicle": "ev-van", "interval_s": 40, "trips": trips}])
    stats = run_safely(episode)
    assert (stats["arrived"], stats["cycles"]) == (2, 6)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.01)


def test_trucks_with_slow_steering_keep_to_their_manoeuvres_on_a_ramp(tmp_path, monkeypatch):
    monkeypatch.setattr("navsim.crowd.episode.lay_lanes", lambda *_: None)
    episode, offsets_m = in_the_pit(tmp_path, 4, 900), []
    while not episode.done:
        episode.step(10)
        offsets_m.append(abs(episode._run.sim.world.agents["follower"]["offset_m"]).max())
    stats = episode.stats()
    assert (stats["collisions"], stats["infeasible_ticks"]) == (0, 0)
    assert stats["manoeuvres"] >= 3
    assert max(offsets_m) < 0.5


def loads_per_hour(legs, trucks):
    """Over whole rounds of the fleet; and what the plan's cycle allows one truck."""
    starts_s = np.sort(at(legs, "loader", "start_s"))
    starts_s = starts_s[np.isfinite(starts_s)]
    loads = (len(starts_s) - 1) // trucks * trucks
    cycle_s = (legs["planned_time_s"] + legs["depart_s"] - legs["start_s"])[2:4].sum()
    return 3600 * loads / (starts_s[-1] - starts_s[-1 - loads]), 3600 / cycle_s


def assert_output_as_planned(episode, trucks):
    """The loader takes 120 s. Near its limit, the seconds between two trucks begin to count."""
    run_safely(episode)
    rate, each = loads_per_hour(episode.leg_stats(), trucks)
    print(f"{trucks}: {rate / (trucks * each):.3f} of the plan, {rate / 30:.3f} of the loader")
    assert rate == pytest.approx(trucks * each, rel=0.1) if trucks * each < 30 else 24 < rate < 30


FLEETS = [("kinematic", trucks) for trucks in range(1, 13)] + [("full", 4), ("full", 12)]


@pytest.mark.validate
@pytest.mark.parametrize(("plant", "trucks"), FLEETS)
def test_output_rises_with_the_trucks_and_levels_off(tmp_path, plant, trucks):
    stops = [
        {"station": "loader", "dwell_s": 120, "payload_kg": 4000},
        {"station": "dump", "dwell_s": 30, "payload_kg": 0},
    ]
    trip = {"from": [400, 80], "stops": stops, "repeat": 100, "count": trucks}
    stations = [{**LOADER, "at": [200, 200]}, {**DUMP, "at": [800, 200]}]
    fleet, heights = [{"vehicle": "truck", "plant": plant, "trips": [trip]}], np.zeros((200, 500))
    episode = opened(tmp_path, fleet, stations, heights, duration=1000 + 130 * max(trucks, 5))
    assert_output_as_planned(episode, trucks)


@pytest.mark.validate
@pytest.mark.parametrize(("plant", "trucks"), FLEETS)
def test_a_pit_is_worked_as_planned(tmp_path, plant, trucks):
    assert_output_as_planned(in_the_pit(tmp_path, trucks, 3000, plant), trucks)
