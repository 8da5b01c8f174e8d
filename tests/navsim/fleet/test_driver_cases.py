"""Routes on which a driver at the vehicle's limits gave energies that no owner would believe."""

from pathlib import Path

import numpy as np
import pytest

from navsim import Query, open_map
from navsim.crowd import Crowd, Mission
from navsim.fleet.solo_drive import drive_routes
from planners import Trip, read_trips

DATA = Path(__file__).parent / "data"
DOWN_THE_VALLEY = Trip((1.667167, 42.5769444), (1.5212, 42.5069))
UP_THE_PASS = Trip((1.506, 42.4975), (1.7335, 42.5425))
DOWN_THE_RAMP = Trip((501450, 5000030), (500050, 5000030))
WEATHERS = {
    "mild": {},
    "winter": {"temperature_c": -7, "road_state": "snow"},
    "wind": {"wind": (10, 290)},
}

pytestmark = pytest.mark.filterwarnings("ignore:.*tags not used")


@pytest.fixture(scope="module")
def andorra(shared_data):
    folder = shared_data / "terrain"
    return open_map(folder / "andorra.osm.pbf", dem=folder / "N42E001.hgt")


def fastest(site, vehicle, **options):
    return site.router(Query(vehicle, objective="time", **options))


def routes_of_the_table(router):
    routes = router.routes(read_trips(DATA / "andorra_trips.csv"))
    assert sum(route.ok for route in routes) >= 18
    return [route for route in routes if route.ok]


def hard_share(route):
    """Of the time, in which the speed changes by more than 1.5 m/s²."""
    times_s, changes_mps = np.diff(route.path["time_s"]), np.diff(route.path["speed_mps"])
    return times_s[abs(changes_mps) > 1.5 * times_s].sum() / route.time_s


def test_a_van_uses_little_going_down_a_mountain(andorra):
    routers = [
        fastest(andorra, DATA / f"{v}.yaml", payload_kg=400) for v in ("sprinter", "esprinter")
    ]
    diesel, electric = (router.route(DOWN_THE_VALLEY) for router in routers)
    litres = routers[0].vehicle.fuel_l(100 * diesel.energy_kj_per_km)
    kwh = electric.energy_kj_per_km / 36
    print(f"per 100 km: {litres:.1f} L, {kwh:.1f} kWh; hard: {hard_share(diesel):.1%}")
    assert litres == pytest.approx(4.8, rel=0.2)
    assert kwh == pytest.approx(-11.8, rel=0.2)
    assert max(hard_share(diesel), hard_share(electric)) < 0.1


def test_more_mass_takes_less_than_its_share_of_energy(andorra):
    empty, laden = (
        routes_of_the_table(fastest(andorra, "ev-van", payload_kg=kg)) for kg in (0, 800)
    )
    more = sum(route.energy_kj for route in laden) / sum(route.energy_kj for route in empty) - 1
    print(f"29% more mass takes {more:.1%} more energy")
    assert 0.1 < more < 800 / 2722
    assert max(map(hard_share, laden)) < 0.1


def test_low_grip_hardly_changes_the_energy(andorra):
    dry, slippery = (
        fastest(andorra, "ev-van", payload_kg=600, grip=grip).route(UP_THE_PASS)
        for grip in (None, 0.3)
    )
    print(f"a grip of 0.3 changes the energy by {slippery.energy_kj / dry.energy_kj - 1:.1%}")
    assert slippery.energy_kj == pytest.approx(dry.energy_kj, rel=0.05)
    assert slippery.time_s > 1.1 * dry.time_s


def ramp_router(payload_kg):
    ramp = open_map(DATA / "ramp12.tif")
    return fastest(ramp, DATA / "haul.yaml", payload_kg=payload_kg, speed_mps=16)


def test_a_haul_truck_descends_at_a_steady_speed_that_is_lower_when_loaded():
    empty, laden = (ramp_router(kg).route(DOWN_THE_RAMP) for kg in (0, 100_000))
    middle = laden.path["speed_mps"][abs(laden.path["distance_m"] - 700) < 500]
    print(f"empty {3.6 * empty.path['speed_mps'].max():.0f}, laden {3.6 * middle.max():.0f} km/h")
    assert laden.length_m == pytest.approx(1400, rel=0.005)
    assert np.ptp(middle) < 0.1
    assert 3 < middle.max() < 0.5 * empty.path["speed_mps"].max() < 8
    braking_w = 168_000 * 9.81 * (0.12 - 0.025) * middle.max()
    assert braking_w < 1.2 * 700_000


@pytest.mark.parametrize("plant", ["kinematic", "full"])
def test_the_plants_hold_that_speed(plant):
    router = ramp_router(100_000)
    route = router.route(DOWN_THE_RAMP)
    [alone] = drive_routes(router, [route], plant)
    assert alone.arrived
    assert alone.time_s == pytest.approx(route.time_s, rel=0.03)
    # One that sets off at speed has its speeds worked out anew.
    mission = Mission(route, router.vehicle, plant, speed_mps=3.0)
    crowd, speeds = Crowd(router.terrain, [mission]), []
    assert crowd.run([lambda c: speeds.extend(c.state()["speed_mps"].tolist())])["arrived"] == 1
    assert max(speeds) == pytest.approx(route.path["speed_mps"].max(), rel=0.03)


def energy_errors(router, routes):
    drives = drive_routes(router, routes, "full")
    assert all(drive.arrived for drive in drives)
    return np.array([d.energy_kj / r.energy_kj - 1 for d, r in zip(drives, routes, strict=True)])


@pytest.mark.parametrize("weather", ["winter", "wind"])
def test_a_road_takes_its_planned_energy_in_any_weather(andorra, weather):
    router = fastest(andorra, "ev-van", **WEATHERS[weather])
    route = router.route(UP_THE_PASS.start, (1.5335, 42.5561))
    assert abs(energy_errors(router, [route])[0]) < 0.03


@pytest.mark.validate
@pytest.mark.parametrize("weather", WEATHERS)
@pytest.mark.parametrize(
    ("vehicle", "payload_kg"), [("ev-van", 400), ("ev-hatch", 0), ("sedan", 0), ("truck", 4000)]
)
def test_roads_take_their_planned_energy_on_the_full_plant(andorra, vehicle, payload_kg, weather):
    router = fastest(andorra, vehicle, payload_kg=payload_kg, **WEATHERS[weather])
    routes = [route for route in router.routes(read_trips(DATA / "andorra_trips.csv")) if route.ok]
    errors = energy_errors(router, routes)
    print(
        f"{vehicle}, {weather}, {len(routes)} trips: median {np.median(abs(errors)):.1%}, "
        f"bias {np.median(errors):+.1%}, worst {abs(errors).max():.1%}"
    )
    assert len(routes) >= 10
    assert np.median(abs(errors)) < 0.03
