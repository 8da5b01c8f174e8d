"""The same weather and the same units through every front door."""

import math
from pathlib import Path

import numpy as np
import pytest

from navsim import Trip, open_episode
from planners import RouteOptions, TerrainRouter
from terrain import Terrain
from tests.service.conftest import EAST, NORTH

EXAMPLES = Path(__file__).parents[2] / "examples"
TOWN = EXAMPLES / "town"
WINTER = "--temperature", -10, "--wind", "8,250", "--road-state", "wet"


def heating_kj(time_s):
    """The default cabin at -10 °C: 28 K to make up, and the fan."""
    return 0.12 * (28 + 1.25) * time_s + 36 * 28 * (1 - math.exp(-time_s / 300))


@pytest.fixture
def town_route(navsim):
    def planned(*options, vehicle="ev-van"):
        trips = "--trips", TOWN / "deliveries.csv", "--vehicle", vehicle, "--objective", "distance"
        return navsim("route", TOWN / "town.net.xml", *trips, *options, "--json")["routes"][0]

    return planned


def test_a_road_route_in_winter_is_driven_as_planned(town_route, server):
    mild, cold = town_route(), town_route(*WINTER, "--drive", "full")
    assert mild["ledger"]["climate_kj"] == 0
    assert cold["ledger"]["climate_kj"] == pytest.approx(heating_kj(cold["time_s"]))
    assert cold["energy_kj"] > mild["energy_kj"] + cold["ledger"]["climate_kj"]
    assert cold["driven"]["energy_kj"] == pytest.approx(cold["energy_kj"], rel=0.03)
    assert cold["driven"]["ledger"]["drag_kj"] == pytest.approx(cold["ledger"]["drag_kj"], rel=0.05)
    assert cold["driven"]["energy_kwh"] == pytest.approx(cold["driven"]["energy_kj"] / 3600)
    assert (cold["co2_kg"], "fuel_l" in cold) == (0, False)
    assert town_route(*WINTER, "--drive", "full", "--server", server.address) == cold


def test_an_engines_route_has_litres_and_co2(town_route, server):
    route = town_route(vehicle="truck")
    assert route["fuel_l"] == pytest.approx(route["energy_kj"] / 35.8e3)
    assert route["co2_kg"] == pytest.approx(2.689 * route["fuel_l"])
    assert town_route("--server", server.address, vehicle="truck") == route


def test_off_road_routes_feel_the_wind():
    terrain = Terrain.from_array(np.zeros((60, 60)), 10.0)
    calm = TerrainRouter(terrain, "ev-van", RouteOptions())
    east, west = Trip((50, 300), (550, 300)), Trip((550, 300), (50, 300))
    helped, hindered = calm.with_options(wind=(12, 270)).routes([east, west])
    assert helped.ledger_kj["drag_kj"] == 0
    assert hindered.ledger_kj["drag_kj"] == pytest.approx(0.5 * 0.6 * 0.45 * 3.4 * 18**2, rel=0.05)


def check_matrix(router, points, tolerance):
    estimated = router.matrix(points, metrics=["energy"])
    pairs = [(0, 5), (5, 0), (1, 4), (4, 2), (3, 1), (2, 3)]
    routes = router.routes([Trip(points[i], points[j]) for i, j in pairs])
    found = [estimated.amounts["energy_kwh"][pair] for pair in pairs]
    assert found == pytest.approx([route.energy_kwh for route in routes], rel=tolerance)


def test_an_off_road_matrix_and_reach_foresee_wind_and_warming_up(monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_PLANNED_PAIRS", "1")
    options = RouteOptions(wind=(14, 250), temperature_c=-10)
    router = TerrainRouter(Terrain.from_array(np.zeros((100, 100)), 30.0), "ev-van", options)
    check_matrix(
        router, [tuple(p) for p in np.random.default_rng(1).uniform(99, 2900, (9, 2))], 0.05
    )
    west, _, east, _ = router.reach((1500, 1500), 1200).area.bounds
    assert east - 1500 > 1.2 * (1500 - west)
    for x in (west + 15, east - 15):
        assert router.route((1500, 1500), (x, 1500)).energy_kj == pytest.approx(1200, rel=0.1)


def test_a_crowd_warms_up_once_and_heats_at_its_stops(site, tmp_path):
    start, stop, goal = ([EAST + x, NORTH + 20] for x in (20, 100, 180))
    (tmp_path / "day.yaml").write_text(
        f"terrain: {site / 'hill.tif'}\ndt: 0.1\ntemperature_c: -10\nwind: [8, 90]\nfleet:\n"
        "- vehicle: ev-van\n  dwell_s: 90\n"
        f"  trips: [{{from: {start}, stops: [{stop}], to: {goal}}}]"
    )
    with open_episode(tmp_path / "day.yaml") as episode:
        stats = episode.run()
    assert stats["ledger"]["climate_kj"] == pytest.approx(heating_kj(stats["end_time_s"]), rel=0.01)
    assert stats["energy_kj"] == pytest.approx(stats["planned_energy_kj"], rel=0.03)
    assert stats["energy_kwh"] == pytest.approx(stats["energy_kj"] / 3600)
    assert "fuel_l" not in stats


@pytest.mark.parametrize(
    "episode",
    [
        ("run", TOWN / "town.sumocfg", "--duration", 90, "--set", "fleet=fleet.yaml"),
        ("cosim", TOWN / "town.sumocfg", "--duration", 90),
        ("run", EXAMPLES / "scenarios/braking.xosc"),
    ],
    ids=["traffic", "cosim", "scenario"],
)
def test_episodes_take_the_weather(navsim, episode, request):
    if episode[0] == "cosim":
        request.getfixturevalue("sumo_home")
    mild, cold = navsim(*episode, "--json"), navsim(*episode, *WINTER, "--json")
    assert cold["ledger"]["warm_up_kj"] > mild["ledger"]["climate_kj"] == 0
    assert cold["ledger"]["rolling_kj"] > 1.3 * mild["ledger"]["rolling_kj"]
    assert cold["ledger"]["drag_kj"] != pytest.approx(mild["ledger"]["drag_kj"], rel=0.02)
    assert mild["energy_kwh"] == pytest.approx(mild["energy_kj"] / 3600)
    assert 2.34 < mild["co2_kg"] / mild["fuel_l"] < 2.69


def test_the_weather_is_served_and_recorded(navsim, site, server, tmp_path):
    run = "run", site / "episode.yaml", "--duration", 5, *WINTER, "--json"
    here = navsim(*run, "--record", tmp_path / "cold.navrec")
    assert here["ledger"]["climate_kj"] > 0
    assert navsim(*run, "--server", server.address)["ledger"] == here["ledger"]
    assert navsim("replay", tmp_path / "cold.navrec", "--json")["matches"]
