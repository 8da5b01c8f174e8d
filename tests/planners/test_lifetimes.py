"""What is built again when a request changes, and what a map holds."""

import gc
import pkgutil
import tracemalloc
import weakref
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import shapely

from navsim.maps.map import Map, Query
from planners import RoadRouter, TerrainRouter, Trip
from planners.caching.router_cache import RouterCache, held_bytes
from plant.vehicle import load_vehicle
from roadnet.classes import ALL_CLASSES
from roadnet.rules import Clause, Rule
from terrain import Terrain
from tests.roadnet.towns import town

BUILDERS = {
    "planners.road.preparation": "open_roads build_tables contracted_turns measure_losses priced",
    "planners.offroad.router": "touched_cells load_or_build",
    "planners.offroad.search_space": "Pricing",
    "planners.offroad.passability.access": "Access._find_impassable Access._measure_room",
    "planners.offroad.graphs": "CellGraph",
}
REQUESTS = [{"charge": 0.5}, {"reserve": 0.1}, {"snap_m": 7}, {"charge": 0.3, "snap_m": 9}]
STREET, ACROSS = Trip((10, 0), (790, 0)), Trip((20, 20), (280, 270))


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Gives how often each large thing was built since it was last called."""
    monkeypatch.setattr("planners.caching.index_cache.cache_folder", lambda name: tmp_path)
    monkeypatch.setattr("navcore.io.mapped_cache.cache_folder", lambda name: tmp_path)
    counts = Counter()

    def counted(name, build):
        return lambda *arguments: counts.update([name]) or build(*arguments)

    for module, names in BUILDERS.items():
        for name in names.split():
            build = pkgutil.resolve_name(f"{module}:{name}")
            monkeypatch.setattr(f"{module}.{name}", counted(name.rpartition(".")[2], build))

    def taken():
        found = dict(counts)
        counts.clear()
        return found

    return taken


def roads():
    """The direct street has a weight limit that a laden van breaks."""
    most = Clause(ALL_CLASSES, load_vehicle("ev-van").mass_kg + 500)
    limit = {"rule": Rule(limits=(("weight_kg", (most,)),))}
    streets = {"AB": {}, "BC": limit, "CD": {}, "BE": {}, "EC": {}}
    return town("    E\nA B   C D", streets, lambda x, y: 20 * np.sin(x / 200))


def hills(side=60):
    y, x = np.mgrid[:side, :side]
    return Terrain.from_array(8 * np.sin(x / 7) * np.cos(y / 9), 5.0)


def same(route, other):
    return (route.summary(), route.path.tolist()) == (other.summary(), other.path.tolist())


def test_on_roads_each_change_builds_only_what_depends_on_it(builds):
    site = Map(roads=roads())

    def built_for(vehicle="ev-van", **options):
        query = Query(vehicle, prepare=True, **options)
        route, built = site.route(query, STREET), builds()
        assert same(route, RoadRouter(site.roads, vehicle, query.options).route(STREET))
        builds()
        return built

    vehicle = {"measure_losses": 2, "priced": 4}  # empty and full, priced for energy and for time
    first = {"open_roads": 1, "build_tables": 1, "contracted_turns": 1, "priced": 5}  # and distance
    assert built_for() == vehicle | first
    loads = [{"payload_kg": kg} for kg in (300, 600, 700)]
    requests = [*REQUESTS, *loads, {"avoid": ["BC"]}, {"max_grade": 0.5}]
    assert [built_for(**request) for request in requests] == [{}] * len(requests)
    assert built_for(load_vehicle("ev-van").with_values({"charge": 0.2, "payload_kg": 50})) == {}
    assert "BC" in site.route(Query("ev-van", payload_kg=300), STREET).ways
    assert "BC" not in site.route(Query("ev-van", payload_kg=700), STREET).ways
    assert built_for(objective="time") == built_for(payload_kg=400, objective="distance") == {}
    assert built_for(objective="climb") == {"priced": 1}
    assert built_for(speed_mps=9) == vehicle
    assert built_for(temperature_c=-5) == vehicle
    assert built_for(compare=True) == {}


def test_on_rasters_each_change_builds_only_what_depends_on_it(builds):
    site = Map(hills(), obstacles=[shapely.box(140, 140, 160, 160)])

    def built_for(**options):
        query = Query("hmmwv", prepare=True, **options)
        route, built = site.route(query, ACROSS), builds()
        alone = TerrainRouter(site.terrain, "hmmwv", query.options, obstacles=site.obstacles)
        assert same(route, alone.route(ACROSS))
        builds()
        assert built.get("Pricing", 4) == 4  # each objective's, for the routes that are tried too
        assert {count for name, count in built.items() if name != "Pricing"} <= {1}
        return set(built)

    prices, cells = {"Pricing", "load_or_build"}, {"_measure_room", "CellGraph"}
    assert built_for() == {"touched_cells", "_find_impassable", *cells, *prices}
    assert [built_for(**request) for request in REQUESTS] == [set()] * len(REQUESTS)
    assert built_for(objective="time") == {"load_or_build"}
    assert built_for(clearance_m=1) == {*cells, "load_or_build"}
    assert built_for(tip_margin=0.3) == {"_find_impassable", *cells, *prices}
    # A load moves this slope limit, which is for tipping, and not the next, which is for grip.
    assert built_for(tip_margin=0.3, payload_kg=800) == {"_find_impassable", *cells, *prices}
    built_for(grip=0.5)
    assert built_for(grip=0.5, payload_kg=100) == prices


def test_many_requests_do_not_push_out_another_vehicle(builds):
    site = Map(roads=roads())
    for vehicle in ("sedan", "ev-van"):
        site.route(Query(vehicle), STREET)
    site.route(Query("ev-van", payload_kg=1), STREET)
    builds()
    for charge in np.linspace(0.3, 0.9, 20):
        site.route(Query("ev-van", charge=charge, payload_kg=1000 * charge), STREET)
    site.route(Query("sedan"), STREET)
    assert builds() == {}


def test_new_obstacles_stay_with_the_router_that_avoids_them():
    router = TerrainRouter(hills())
    plain, detour = router.route(ACROSS), router.avoiding([shapely.box(100, 100, 200, 200)])
    assert detour.blocked.sum() > router.blocked.sum()
    assert np.array_equal(detour.with_options(charge=0.5).blocked, detour.blocked)
    assert same(router.with_options(reserve=0.1).route(ACROSS), plain)


@pytest.mark.parametrize(
    ("layers", "trip"), [({"terrain": hills}, ACROSS), ({"roads": roads}, STREET)]
)
def test_what_a_map_built_is_freed_with_it_at_once(layers, trip):
    site = Map(**{name: make() for name, make in layers.items()})
    site.route(Query(compare=True), trip)  # loading kernels leaves garbage of its own
    gc.disable()
    try:
        site = replace(site, _routers=RouterCache())
        site.route(Query(compare=True), trip)
        parts = weakref.ref(site.router(Query(compare=True))._parts)
        del site
        assert parts() is None
    finally:
        gc.enable()


def test_a_map_stays_within_its_weight(monkeypatch, builds):
    monkeypatch.setattr("navsim.maps.map.LEAST_ROUTER_BYTES", 1 << 20)
    monkeypatch.setattr("planners.offroad.search.workspaces.FIRST_POOL_WORDS", 1 << 12)
    Map(hills()).route(Query(prepare=True), ACROSS)
    tracemalloc.start()
    try:
        site = Map(hills(200))
        for clearance_m in np.linspace(0.1, 2, 7):
            site.route(Query(clearance_m=clearance_m, prepare=True), ACROSS)
        gc.collect()
        measured, traces = tracemalloc.get_traced_memory()[0], tracemalloc.take_snapshot().traces
    finally:
        tracemalloc.stop()
    in_arrays = sum(each.size for each in traces if each.domain == np.lib.tracemalloc_domain)
    assert held_bytes(site) == pytest.approx(in_arrays, rel=0.05)
    assert measured < Map(site.terrain).weight_bytes()
    assert measured < 7 * held_bytes(site.router(Query(clearance_m=2.0))) * 0.9
