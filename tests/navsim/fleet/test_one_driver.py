"""A route takes its planned time and energy alone, as a crowd of one and in empty traffic."""

import numpy as np
import pytest
import rasterio
import yaml

from navsim import open_episode
from navsim.crowd import Crowd, Mission
from navsim.fleet.solo_drive import drive_routes
from planners import Trip
from planners.road.router import RoadRouter
from tests.navsim.traffic.town import STEADY, TOWN, trips

SHARE = 0.03
ORIGIN, DEGREES_PER_M = np.array([10.0, 45.0]), np.array([1 / 78_847, 1 / 111_132])
VAN, LOADED_TRUCK = ("ev-van", 0), ("truck", 4000)


def lonlat(x_m, y_m):
    return tuple((ORIGIN + DEGREES_PER_M * [x_m, y_m]).tolist())


START, GOAL = lonlat(20, 0), lonlat(1500, 780)


def write_valley_roads(path):
    """Bends, a hairpin, a lower limit, a stop sign and a turn that gives way, 3 km in all."""
    bends = [(x, 30 * np.sin(x / 70)) for x in range(0, 881, 22)]
    hairpin = [(900, 0), (910, 7), (900, 14), (800, 40), (600, 120), (450, 300)]
    ways = [
        (bends, {"highway": "secondary", "maxspeed": "80"}),
        ([bends[-1], *hairpin], {"highway": "secondary", "maxspeed": "50"}),
        ([(450, 300), (450, 490), (450, 500)], {"highway": "residential", "maxspeed": "30"}),
        ([(100, 500), (450, 500), (1000, 500), (1500, 500), (1700, 500)], {"highway": "primary"}),
        ([(1500, 300), (1500, 500), (1500, 800)], {"highway": "tertiary", "maxspeed": "50"}),
    ]
    ids = {place: n for n, place in enumerate({p: 0 for way, _ in ways for p in way}, start=1)}
    text = ""
    for place, n in ids.items():
        sign = '<tag k="highway" v="stop"/>' * (place == (450, 490))
        text += '<node id="{}" lon="{}" lat="{}">{}</node>'.format(n, *lonlat(*place), sign)
    for n, (way, tags) in enumerate(ways, start=1):
        text += f'<way id="{n}">' + "".join(f'<nd ref="{ids[place]}"/>' for place in way)
        text += "".join(f'<tag k="{k}" v="{v}"/>' for k, v in tags.items()) + "</way>"
    path.write_text(f'<osm version="0.6">{text}</osm>')


def write_hills(path):
    x_m, y_m = np.meshgrid(np.arange(-195, 1900, 10), np.arange(995, -200, -10))
    z_m = 500 + 0.03 * y_m + 9 * np.sin(x_m / 170)
    (west, north), (width, height) = lonlat(-200, 1000), 10 * DEGREES_PER_M
    transform = rasterio.Affine(width, 0, west, 0, -height, north)
    size = {"height": z_m.shape[0], "width": z_m.shape[1], "count": 1, "dtype": "float32"}
    with rasterio.open(path, "w", "GTiff", crs="EPSG:4326", transform=transform, **size) as raster:
        raster.write(z_m.astype("float32"), 1)


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    folder = tmp_path_factory.mktemp("valley")
    write_valley_roads(folder / "roads.osm")
    write_hills(folder / "hills.tif")
    return folder / "roads.osm", folder / "hills.tif"


@pytest.fixture
def andorra(shared_data):
    return shared_data / "terrain/andorra.osm.pbf", shared_data / "terrain/N42E001.hgt"


def empty_traffic(folder, files, trip, vehicle=VAN, plant="kinematic", driver=None, **changes):
    net, dem = files
    group = {"vehicle": vehicle[0], "payload_kg": vehicle[1], "plant": plant, "driver": driver}
    fleet = [{**group, "trips": [{"name": "v", **trip}]}]
    (folder / "fleet.yaml").write_text(yaml.safe_dump({"fleet": fleet}))
    (folder / "run.sumocfg").write_text(f'<configuration><net-file value="{net}"/></configuration>')
    changes |= {"dem": str(dem)} if dem else {}
    return open_episode(folder / "run.sumocfg", values={"fleet": "fleet.yaml"}, **changes)


def planned(episode, start, goal, vehicle=VAN):
    router = RoadRouter(episode.graph, vehicle[0]).with_options(payload_kg=vehicle[1])
    return router, router.route(Trip(start, goal)).check()


def speeds_mps(episode):
    found = []
    episode.run([lambda episode: found.extend(episode.state()["speed_mps"].tolist())])
    return np.array(found)


def check_promise(folder, files, start, goal, vehicle, plant, **changes):
    episode = empty_traffic(folder, files, {"from": start, "to": goal}, vehicle, plant, **changes)
    router, route = planned(episode, start, goal, vehicle)
    # Downhill an EV's net energy is a small difference, so the work at its wheels sets the scale.
    scale_kj = max(route.energy_kj, route.ledger_kj["wheel_positive_kj"])
    promise = (
        pytest.approx(route.time_s, rel=SHARE),
        pytest.approx(route.energy_kj, abs=SHARE * scale_kj),
    )
    [alone] = drive_routes(router, [route], plant)
    assert alone.arrived
    assert (alone.time_s, alone.energy_kj) == promise
    stats = episode.run()
    assert (stats["fleet_arrived"], stats["rollovers"]) == (1, 0)
    assert (episode.time_s, stats["fleet_energy_kj"]) == promise
    return episode, router, route


@pytest.mark.parametrize("vehicle", [VAN, LOADED_TRUCK])
@pytest.mark.parametrize("plant", ["kinematic", "bicycle", "full"])
def test_a_road_route_is_driven_as_planned_in_all_three_ways(tmp_path, valley, vehicle, plant):
    episode, router, route = check_promise(tmp_path, valley, START, GOAL, vehicle, plant)
    crowd = Crowd(episode.scene().terrain, [Mission(route, router.vehicle, plant, stays=True)])
    assert crowd.run()["arrived"] == 1
    energy_kj = crowd.vehicle_stats()["energy_kj"][0]
    assert (crowd.time_s, energy_kj) == pytest.approx((route.time_s, route.energy_kj), rel=SHARE)


@pytest.mark.parametrize("dt_s", [0.1, 0.5])
def test_the_tick_does_not_matter(tmp_path, valley, dt_s):
    check_promise(tmp_path, valley, GOAL, START, VAN, "kinematic", dt_s=dt_s)


@pytest.mark.parametrize("vehicle", [VAN, LOADED_TRUCK])
def test_on_a_sumo_network(tmp_path, vehicle):
    files = TOWN / "town.net.xml", None
    check_promise(tmp_path, files, (120, -1.6), (280, -1.6), vehicle, "kinematic", dt_s=0.2)


def test_a_stop_sign_is_obeyed_once(tmp_path, valley):
    speeds = speeds_mps(empty_traffic(tmp_path, valley, {"from": START, "to": GOAL}))[5:-5]
    assert speeds.min() < 0.1
    assert np.ptp(np.flatnonzero(speeds < 2)) <= 5


@pytest.mark.parametrize("driver", ["calm", "brisk"])
def test_a_fleet_has_its_own_driver(tmp_path, valley, driver):
    episode = empty_traffic(tmp_path, valley, {"from": START, "to": GOAL}, driver=driver)
    router, usual = planned(episode, START, GOAL)
    own = router.with_options(driver=driver).route(Trip(START, GOAL))
    stats = episode.run()
    promise = pytest.approx((own.time_s, own.energy_kj), rel=SHARE)
    assert (episode.time_s, stats["fleet_energy_kj"]) == promise
    assert usual.time_s != pytest.approx(own.time_s, rel=2 * SHARE)


def test_a_red_light_is_met_and_left_at_the_drivers_own_rates(tmp_path):
    trip = {"from": "church-market", "to": "market-mill"}
    speeds = speeds_mps(empty_traffic(tmp_path, (TOWN / "town.net.xml", None), trip))
    assert (speeds[5:-5] < 0.1).sum() > 5
    assert abs(np.diff(speeds)).max() < 1.8  # the rules alone would brake at 3


def test_a_stop_with_a_stay_keeps_to_the_plan(tmp_path, valley):
    stops = [{"at": lonlat(800, 500), "dwell_s": 60}]
    episode = empty_traffic(tmp_path, valley, {"from": START, "to": GOAL, "stops": stops})
    legs = [
        planned(episode, *ends)[1] for ends in ((START, stops[0]["at"]), (stops[0]["at"], GOAL))
    ]
    assert 60 <= (speeds_mps(episode) < 0.1).sum() <= 66
    assert episode.time_s == pytest.approx(60 + sum(leg.time_s for leg in legs), rel=SHARE)


@pytest.mark.parametrize("vehicle", [VAN, LOADED_TRUCK])
def test_the_plan_counts_what_is_drawn_while_standing(tmp_path, valley, vehicle):
    trip = {"from": START, "to": GOAL, "stops": [{"at": lonlat(800, 500), "dwell_s": 900}]}
    stats = empty_traffic(tmp_path, valley, trip, vehicle).run()
    assert stats["fleet_energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=SHARE)


def test_a_released_vehicle_takes_up_its_plan_and_its_stop_again(tmp_path, valley):
    trip = {"from": START, "to": GOAL, "stops": [{"at": lonlat(800, 500), "dwell_s": 60}]}
    free, held = (empty_traffic(tmp_path, valley, trip) for _ in range(2))
    free.run()
    held.command("control", entity="v", accel_mps2=-1)
    held.step(20)
    held.command("release", entity="v")
    held.run()
    assert held.time_s == pytest.approx(free.time_s + 20, abs=2)


def test_a_set_speed_overrides_the_plan_but_not_the_curves(tmp_path, valley):
    episode = empty_traffic(tmp_path, valley, {"from": START, "to": GOAL}, plant="bicycle")
    route = planned(episode, START, GOAL)[1]
    episode.command("set_speed", entity="v", speed_mps=30)
    lateral_mps2 = []

    def note(episode):
        [state] = episode.fleet.plants.states
        lateral_mps2.append(abs(state["speed_mps"] * state["yaw_rate_rps"]))

    assert episode.run([note])["fleet_arrived"] == 1
    assert episode.time_s < 0.97 * route.time_s
    assert max(lateral_mps2) < 5


def test_a_rerouted_vehicle_leaves_its_plan_behind(tmp_path, valley):
    episode = empty_traffic(tmp_path, valley, {"from": START, "to": lonlat(300, -27)})
    onward = planned(episode, START, GOAL)[1]
    episode.step(3)
    episode.command("set_route", entity="v", to=onward.ways[-1])
    assert episode.run()["fleet_arrived"] == 1
    assert episode.time_s == pytest.approx(onward.time_s, rel=0.15)


@pytest.mark.parametrize("depart_s", [70, 71, 72])
def test_a_planned_vehicle_gives_way_to_a_stream(tmp_path, valley, depart_s):
    trip = {"from": lonlat(1500, 320), "to": GOAL, "depart_s": depart_s}
    main = planned(empty_traffic(tmp_path, valley, trip), lonlat(1100, 500), lonlat(1690, 500))[1]
    flow = f'<flow id="f" end="90" period="2"><route edges="{" ".join(main.ways[-2:])}"/></flow>'
    (tmp_path / "main.rou.xml").write_text(f"<routes>{STEADY}{flow}</routes>")
    files = f'<net-file value="{valley[0]}"/><route-files value="main.rou.xml"/>'
    (tmp_path / "run.sumocfg").write_text(f"<configuration>{files}</configuration>")
    crossed = open_episode(tmp_path / "run.sumocfg", values={"fleet": "fleet.yaml"})
    undisturbed = open_episode(tmp_path / "run.sumocfg")
    assert crossed.run()["arrived"] == undisturbed.run()["arrived"] + 1
    assert [crossed.stats()[key] for key in ("collisions", "teleports", "pull_overs")] == [0, 0, 0]
    found = trips(crossed)
    assert found["v"]["waiting_s"] > 20
    for name, alone in trips(undisturbed).items():
        assert found[name]["duration_s"] == alone["duration_s"]


def test_a_mountain_road_in_andorra(tmp_path, andorra):
    check_promise(tmp_path, andorra, (1.506, 42.4975), (1.492, 42.4666), VAN, "kinematic")


@pytest.mark.validate
@pytest.mark.parametrize("goal", [(1.7333, 42.5425), (1.5335, 42.5561), (1.4844, 42.572)])
@pytest.mark.parametrize("vehicle", [VAN, LOADED_TRUCK])
@pytest.mark.parametrize("plant", ["kinematic", "bicycle", "planar", "full"])
def test_more_roads_in_andorra(tmp_path, andorra, goal, vehicle, plant):
    check_promise(tmp_path, andorra, (1.506, 42.4975), goal, vehicle, plant)
