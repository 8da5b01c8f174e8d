"""The episode that a plan is saved with drives that plan."""

import numpy as np
import pytest

import navsim
from navsim.days.reading.clock import written
from terrain.heights import Terrain
from terrain.raster.writer import write_terrain


def driven(plan, folder, map_=None, **options):
    navsim.save_plan(plan, folder, map_)
    episode = navsim.open_episode(folder / "episode.yaml", **options)
    return episode.run(), episode.leg_stats()


def test_loads_windows_a_break_and_charging_are_driven_as_planned(write_day, pass_map, tmp_path):
    jobs = [
        {"km": 4, "delivery_kg": 500, "service_s": 120, "earliest": "08:30", "latest": "08:40"},
        {"km": 20, "pickup_kg": 700, "service_s": 60},
    ]
    group = {"charge": 0.2, "breaks": {"begins": ["08:30", "08:45"], "duration_s": 300}}
    day = write_day(jobs, [{"km": 9, "power_kw": 50}], group, temperature_c=0)
    plan = navsim.dispatch(day, pass_map, iterations=200)
    [tour] = plan.tours
    assert (len(tour.breaks), "charge" in [stop.kind for stop in tour.stops]) == (1, True)
    stats, legs = driven(plan, tmp_path / "out", pass_map)
    stops = tour.stops[1:]
    assert (stats["arrived"], stats["late_stops"], stats["delivered_t"]) == (1, 0, 0.5)
    assert stats["energy_kj"] == pytest.approx(tour.energy_kj, rel=0.02)
    assert stats["lowest_charge"] == pytest.approx(tour.lowest_charge, abs=0.005)
    assert stats["lowest_charge"] >= 0.1
    assert legs["payload_kg"].tolist() == [stop.load_kg for stop in tour.stops[:-1]]
    assert legs["arrive_s"] == pytest.approx([stop.arrive_s for stop in stops], abs=45)
    assert legs["arrive_charge"] == pytest.approx([s.arrive_charge for s in stops], abs=0.005)


def test_the_plan_has_the_time_and_energy_to_turn_round(write_day, pass_map, tmp_path):
    """To and fro over a few hundred metres, so that the turns are a large part of the day."""
    kms = 0.2, 0.1, 0.3, 0.4
    jobs = [{"km": km, "service_s": 10, "vehicle": 1, "order": n} for n, km in enumerate(kms)]
    plan = navsim.dispatch(write_day(jobs, group={"payload_kg": 900}), pass_map, iterations=20)
    stats, legs = driven(plan, tmp_path / "out", pass_map, values={"dt": 0.2})
    [tour] = plan.tours
    assert [stop.turning_s > 10 for stop in tour.stops[1:]] == [False, True, True, False, True]
    assert [stop.turning_kj > 1 for stop in tour.stops[1:]] == [False, True, True, False, True]
    assert stats["turns_in_road"] == 3
    assert (legs["depart_s"] - legs["start_s"])[:-1] == pytest.approx(10, abs=0.3)
    assert legs["arrive_s"] == pytest.approx([stop.arrive_s for stop in tour.stops[1:]], abs=6)
    assert stats["energy_kj"] == pytest.approx(tour.energy_kj, rel=0.04)


def test_a_window_that_the_turn_would_miss_is_not_promised(write_day, pass_map):
    def planned(**window):
        jobs = [{"km": 0.4, "vehicle": 1, "order": 1}, {"km": 0.2, "vehicle": 1, "order": 2}]
        day = write_day([jobs[0], jobs[1] | window])
        return navsim.dispatch(day, pass_map, iterations=20)

    stop = planned().tours[0].stops[2]
    too_soon_s = round(stop.arrive_s - stop.turning_s / 2)
    assert len(planned(latest=written(too_soon_s, with_seconds=True)).unassigned) == 1


def test_leaving_late_to_spare_a_wait_makes_no_stop_late(write_day, pass_map, tmp_path):
    jobs = [{"km": 0.6, "latest": "08:10"}, {"km": 0.3, "earliest": "08:15"}]
    plan = navsim.dispatch(write_day(jobs), pass_map, iterations=20)
    assert written(plan.tours[0].stops[1].start_s) == "08:08"
    assert driven(plan, tmp_path / "out", pass_map)[0]["late_stops"] == 0


def test_congestion_is_driven(write_day, pass_map, tmp_path):
    jobs = [{"km": 4, "service_s": 120}, {"km": 9, "service_s": 60}]
    day = write_day(jobs, congestion=1.6, temperature_c=-10)
    plan = navsim.dispatch(day, pass_map, iterations=50)
    [tour] = plan.tours
    stats, legs = driven(plan, tmp_path / "out", pass_map)
    assert legs["arrive_s"] == pytest.approx([stop.arrive_s for stop in tour.stops[1:]], abs=45)
    assert legs["time_s"] == pytest.approx(legs["planned_time_s"], rel=0.02)
    assert stats["energy_kj"] == pytest.approx(tour.energy_kj, rel=0.02)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.02)
    free = navsim.open_episode(tmp_path / "out/episode.yaml", values={"congestion": 1}).run()
    assert free["energy_kj"] < 0.95 * stats["energy_kj"]


def test_a_day_on_a_raster(tmp_path):
    east_m = np.arange(60) * 5.0
    write_terrain(Terrain.from_array(np.tile(0.04 * east_m, (30, 1)), 5.0), tmp_path / "hill.tif")
    (tmp_path / "jobs.csv").write_text(
        "name,x,y,delivery_kg,service_s\na,150,100,200,20\nb,250,50,100,20\n"
    )
    group = "{vehicle: ugv, start: [30, 60], charge: 0.8, shift: ['08:00', '12:00']}"
    (tmp_path / "day.yaml").write_text(
        f"map: hill.tif\nterrain: {{crs: local}}\njobs: jobs.csv\nfleet: [{group}]\n"
    )
    plan = navsim.dispatch(tmp_path / "day.yaml", iterations=50)
    stats, legs = driven(plan, tmp_path / "out")
    [tour] = plan.tours
    assert (stats["arrived"], stats["delivered_t"]) == (1, pytest.approx(0.3))
    assert stats["energy_kj"] == pytest.approx(tour.energy_kj, rel=0.03)
    assert legs["arrive_charge"][-1] == pytest.approx(tour.stops[-1].arrive_charge, abs=0.01)


@pytest.mark.validate
@pytest.mark.filterwarnings("ignore::navcore.errors.NavsimWarning")
@pytest.mark.parametrize(("plant", "share"), [("kinematic", 0.02), ("full", 0.03)])
@pytest.mark.parametrize("values", [{}, {"temperature_c": -5, "fleet.0.charge": 0.45}])
def test_a_day_in_andorra(shared_data, tmp_path, plant, share, values):
    from benchmarks.bench_days import write_day

    data = shared_data / "terrain"
    map_ = navsim.open_map(data / "andorra.osm.pbf", dem=data / "N42E001.hgt")
    plan = navsim.dispatch(write_day(tmp_path, map_, 200, 1), map_, values=values, iterations=5000)
    stats, _ = driven(plan, tmp_path / "out", map_, plant=plant)
    planned_kj = plan.totals()["energy_kj"]
    print(f"\n{plant}, {values}: {stats['energy_kj'] / planned_kj - 1:.1%} more energy", end=", ")
    print({key: stats[key] for key in ("vehicles", "late_stops", "lowest_charge", "turns_in_road")})
    assert (stats["arrived"], stats["collisions"], stats["teleports"]) == (len(plan.tours), 0, 0)
    assert stats["lowest_charge"] >= 0.1
    assert stats["late_stops"] <= 1
    assert stats["energy_kj"] == pytest.approx(planned_kj, rel=share)
