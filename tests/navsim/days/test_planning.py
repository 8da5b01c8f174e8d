"""Days on a road over a pass, held against single routes and against closed forms."""

import csv
import json
from itertools import pairwise

import numpy as np
import pytest
from lxml import etree, html

import navsim
from navcore.errors import InputError, LimitError, collect_warnings
from navcore.jobs import Job
from navsim import Query, Trip
from navsim.days.legs import LegPlanner
from navsim.days.matrices import leg_table
from planners.charging.legs import DIP, RISE
from planners.requests.options import RouteOptions
from terrain import Terrain
from terrain.raster.writer import write_terrain
from tests.navsim.days.mountain import at, table

HOUR = 3600
SMALL = {"extends": "ev-van", "name": "small", "battery": {"capacity_kwh": 14}}


@pytest.fixture
def plan(write_day, pass_map):
    def planned(*tables, **keys):
        return navsim.dispatch(write_day(*tables, **keys), pass_map, iterations=60)

    return planned


def single(map_, a, b, vehicle="ev-van", **options):
    query = Query(vehicle, payload_kg=a.load_kg, charge=a.depart_charge, **options)
    return map_.route(query, Trip((a.x, a.y), (b.x, b.y)))


def names(tour):
    return [stop.name for stop in tour.stops[1:-1]]


@pytest.mark.parametrize("vehicle", ["ev-van", "truck"])
def test_a_tour_is_its_legs_routed_singly(plan, pass_map, vehicle):
    """It starts full on the pass, so the first descent has nowhere to go."""
    jobs = [{"km": km, "delivery_kg": 400, "service_s": 600} for km in (3, 12, 29)]
    [tour] = plan(jobs, group={"vehicle": vehicle, "start": at(18), "charge": 1.0}).tours
    routes = [single(pass_map, a, b, vehicle) for a, b in pairwise(tour.stops)]
    assert [stop.load_kg for stop in tour.stops] == [1200, 800, 400, 0, 0]
    driving_kj = sum(route.energy_kj for route in routes) + sum(s.turning_kj for s in tour.stops)
    assert tour.energy_kj == pytest.approx(driving_kj, rel=0.01)
    driving_s = sum(route.time_s for route in routes) + sum(s.turning_s for s in tour.stops)
    assert tour.time_s == pytest.approx(driving_s + 1800, rel=0.002)
    assert tour.lowest_charge == pytest.approx(min(r.lowest_charge for r in routes), abs=0.002)
    assert tour.track["charge"].min() == pytest.approx(tour.lowest_charge, abs=1e-4)
    assert tour.track["charge"].max() <= 1


def test_the_matrix_knows_the_pass(pass_map):
    points = [tuple(at(km)) for km in (0, 9, 14, 22, 27, 30)]
    planner = LegPlanner(pass_map, navsim.load_vehicle("ev-van"), RouteOptions(), points)
    legs = leg_table(planner, 1000.0)
    keys = [(a, b, 0.0) for a in range(6) for b in range(6) if a != b]
    true = np.array([driven.leg[2:5] for driven in planner.drive(keys)])
    foreseen = np.array([legs.table[a, b, [DIP, RISE]] for a, b, _ in keys])
    assert (true[:, 1] - true[:, 0].clip(0)).max() > 7000  # kJ that no sum shows
    assert abs(foreseen - true[:, 1:]).max() < 700


def test_the_reserve_holds_on_the_pass(plan, pass_map):
    """Beyond the pass there would be charge to spare, but not on top of it."""
    group = {"vehicle": SMALL, "end": at(27), "charge": 0.9, "reserve": 0.1}
    query = Query(
        navsim.load_vehicle("ev-van").with_values({"battery.capacity_kwh": 14}), charge=1.0
    )
    route = pass_map.route(query, Trip(tuple(at(0)), tuple(at(27))))
    group["charge"] = round(1.1 - route.lowest_charge - 0.05, 3)
    assert group["charge"] - (1 - route.final_charge) > 0.15
    [left] = plan([{"km": 26}], group=group).unassigned
    assert left.cause == "range"
    [tour] = plan([{"km": 26}], [{"km": 5, "power_kw": 50}], group=group).tours
    assert names(tour) == ["km 5", "km 26"]
    assert 0.1 - 1e-9 <= tour.lowest_charge < 0.11


@pytest.mark.parametrize(
    ("charger", "keys", "battery_kw"),
    [
        ({"power_kw": 50}, {}, 45),
        ({"power_kw": 22}, {}, 11 * 0.9),  # the on-board charger
        ({"power_kw": 22, "current": "DC"}, {}, 22 * 0.9),
        ({"power_kw": 150}, {"temperature_c": -10}, 15),
    ],
)
def test_charging_takes_as_long_as_its_weakest_link(plan, charger, keys, battery_kw):
    group = {"charge": 0.15, "at_stops": "off", "end": at(29)}
    day = plan([{"km": 28}], [{"km": 1, **charger}], group=group, **keys)
    stop, capacity_kwh = day.tours[0].stops[1], day.day.groups[0].vehicle.capacity_j / 3.6e6
    gained_kwh = (stop.depart_charge - stop.arrive_charge) * capacity_kwh
    assert gained_kwh > 3
    assert stop.depart_s - stop.arrive_s == pytest.approx(60 + HOUR * gained_kwh / battery_kw)
    assert stop.charged_kwh == pytest.approx(gained_kwh / 0.9)


def test_heating_runs_at_stops_and_the_cabin_is_warmed_once(plan, pass_map):
    jobs = [{"km": 2, "service_s": 1800, "latest": "08:10"}, {"km": 4, "earliest": "10:00"}]
    [tour] = plan(jobs, temperature_c=-10).tours
    routes = [single(pass_map, a, b, temperature_c=-10) for a, b in pairwise(tour.stops)]
    driving_kj = sum(route.energy_kj - route.ledger_kj["warm_up_kj"] for route in routes)
    # The cabin is held at 21 °C, of which 3 K are free; the fan takes as much as 1.25 K.
    cabin = navsim.load_vehicle("ev-van").climate
    heating_kw, warm_up_kj = cabin.heat_loss_w_per_k * 29.25e-3, cabin.heat_capacity_j_per_k * 28e-3
    halted_s = tour.time_s - sum(route.time_s for route in routes)
    assert halted_s > 1.6 * HOUR
    assert tour.standing_kj == pytest.approx(heating_kw * halted_s, rel=0.01)
    assert tour.energy_kj == pytest.approx(driving_kj + warm_up_kj + tour.standing_kj, rel=0.005)
    assert tour.energy_kj == pytest.approx(sum(s.energy_kj for s in tour.stops) + tour.standing_kj)
    spent = tour.stops[0].depart_charge - tour.stops[-1].depart_charge
    assert spent * 67 * 0.88 * HOUR == pytest.approx(tour.energy_kj)


def test_congestion_slows_every_leg_and_keeps_the_accessories_running(plan):
    [free], [slow] = (plan([{"km": 8}], congestion=factor).tours for factor in (1, 1.5))
    turning_s = free.stops[-1].turning_s
    assert slow.time_s - turning_s == pytest.approx(1.5 * (free.time_s - turning_s))
    assert slow.energy_kj - free.energy_kj == pytest.approx(0.6 * 0.5 * free.time_s, rel=0.03)


def test_each_job_that_cannot_be_served_says_why(plan):
    jobs = table(
        [
            {"km": 1, "name": "fine", "delivery_kg": 5, "earliest": "9:00", "latest": "09.30"},
            {"km": 2, "name": "heavy", "delivery_kg": 5000},
            {"km": 3, "name": "backwards", "earliest": "12:00", "latest": "11:00"},
            {"km": 29, "name": "early", "latest": "08:05"},
        ]
    )
    day = plan(jobs + "swapped,45,10.05,,,\nfield,10.05,45.005,,,\nblank,,,,,\n")
    found = {job.name: (job.cause, job.reason) for job in day.unassigned}
    for name, cause, words in [
        ("heavy", "capacity", "1528 kg"),
        ("backwards", "window", "before it opens"),
        ("early", "window", "closes at 08:05"),
        ("swapped", "off_map", "look swapped"),
        ("field", "off_map", "m from the nearest road"),
        ("blank", "off_map", "has no position"),
    ]:
        assert found.pop(name)[0] == cause
        assert words in next(job.reason for job in day.unassigned if job.name == name)
    assert (found, names(day.tours[0])) == ({}, ["fine"])
    assert day.tours[0].stops[1].start_s == 9 * HOUR


def test_a_depot_off_the_map_is_bad_input_and_a_charger_a_warning(plan):
    with pytest.raises(InputError, match=r"day.yaml: 'depot' of ev-van-1: .*off the map"):
        plan([{"km": 1}], group={"start": [11, 46]})
    with collect_warnings() as warnings:
        plan([{"km": 1}], "name,x,y,power_kw\nabroad,11,46,50\n")
    assert warnings == ["chargers.csv: off the map or out of reach, and so not used: abroad"]


def test_todays_rounds_are_priced_as_they_stand(plan):
    rounds = [("north", 2, 3), ("north", 8, 1), ("north", 1, 2), ("south", 5, 1)]
    jobs = [{"km": km, "vehicle": van, "order": order} for van, km, order in rounds]
    day = plan(jobs, group={"count": 3})
    assert {tour.name: names(tour) for tour in day.tours} == {
        "north": ["km 8", "km 1", "km 2"],
        "south": ["km 5"],
    }
    assert day.totals()["length_m"] == pytest.approx(28_000 + 4 * 16, rel=0.002)  # it turns round


def test_shipments_reloads_and_breaks(plan):
    jobs = [{"km": km, "delivery_kg": 900, "service_s": 2 * HOUR} for km in (2, 3)]
    jobs += [
        {"km": 4, "delivery_kg": 50, "shipment": "s"},
        {"km": 7, "pickup_kg": 50, "shipment": "s"},
    ]
    group = {"reload": True, "breaks": {"begins": "10:00-11:00", "duration_s": 1200}}
    [tour] = plan(jobs, group=group).tours
    assert names(tour).index("km 7") < names(tour).index("km 4")
    assert [stop.kind for stop in tour.stops].count("reload") == 1
    [(_, start_s, finish_s)] = tour.breaks
    assert (10 * HOUR <= start_s <= 11 * HOUR, finish_s - start_s) == (True, 1200)


def test_the_depot_must_refill_its_vans_overnight(plan):
    def depot(limit_kw):
        night = {"window": ["01:00", "03:00"], "plug_kw": 22, "limit_kw": limit_kw}
        return [{"name": "yard", "at": at(0), "overnight": night}]

    jobs = [{"km": 5}, {"km": 29}]
    day = plan(jobs, depots=depot(30))
    [night] = day.overnight
    assert (night.start_s, night.finish_s, day.unassigned) == (25 * HOUR, 27 * HOUR, ())
    assert night.energy_kwh == pytest.approx(day.totals()["grid_kwh"])
    day = plan(jobs, depots=depot(3))
    assert [(job.name, job.cause) for job in day.unassigned] == [("km 29", "overnight")]


def test_cost_and_co2_follow_from_the_prices(plan):
    cost = {"per_day": 40, "per_hour": 20, "per_km": 0.1}
    fleet = [{"vehicle": kind, "start": at(0), "cost": cost} for kind in ("ev-van", "truck")]
    prices = {"kwh": 0.3, "litre": 1.5, "co2_kg_per_kwh": 0.2}
    day = plan([{"km": 9, "vehicle": 1}, {"km": 9, "vehicle": 2}], fleet=fleet, prices=prices)
    (van, truck), totals = day.tours, day.summary()
    socket_kwh, litres = van.energy_kj / HOUR / 0.9, truck.energy_kj / 35_800
    running = 80 + 20 * totals["time_s"] / HOUR + 0.1 * totals["length_m"] / 1000
    assert totals["cost"] == pytest.approx(running + 0.3 * socket_kwh + 1.5 * litres)
    assert totals["co2_kg"] == pytest.approx(0.2 * socket_kwh + 2.689 * litres)


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(n, marks=pytest.mark.validate) for n in range(3, 40))]
)
def test_a_random_day_can_be_driven_as_it_is_written(plan, pass_map, seed):
    """From the answer and single routes alone, with none of the solver's figures."""
    random = np.random.default_rng(seed)
    opens = random.integers(8, 14, 10)
    jobs = [
        {
            "km": round(random.uniform(0, 30), 2),
            random.choice(["delivery_kg", "pickup_kg"]): random.integers(0, 700),
            "service_s": 600,
            **({"earliest": hour, "latest": hour + 2} if hour % 2 else {}),
        }
        for hour in opens
    ]
    chargers = [{"km": km, "power_kw": random.choice([11, 50, 150])} for km in (4, 17, 27)]
    health, congestion = random.uniform(0.2, 0.5), random.uniform(1, 1.3)
    group = {
        "count": 3,
        "start": at(18 * (seed % 3 == 1)),
        "charge": 1.0,
        "reload": seed % 2 == 0,
    }
    day = plan(jobs, chargers, group=group, battery_health=health, congestion=congestion)
    assert sum(tour.jobs for tour in day.tours) + len(day.unassigned) == 10
    assert len(day.unassigned) < 5
    for tour in day.tours:
        assert 8 * HOUR <= tour.stops[0].depart_s < tour.stops[-1].arrive_s <= 18 * HOUR + 1e-3
        for a, b in pairwise(tour.stops):
            route = single(pass_map, a, b, battery_health=health)
            queueing = 0.6 * (congestion - 1) * route.time_s / (67 * health * HOUR)
            assert route.lowest_charge > 0.1 - 0.003
            assert b.arrive_charge == pytest.approx(route.final_charge, abs=0.005 + queueing)
            driving_s = b.arrive_s - a.depart_s - b.turning_s
            assert driving_s == pytest.approx(congestion * route.time_s, abs=2)
            assert (b.earliest_s or 0) <= b.start_s <= (b.latest_s or np.inf) + 1e-3
    plugged = sorted(
        (s.name, s.start_s, s.finish_s) for t in day.tours for s in t.stops if s.kind == "charge"
    )
    assert all(a[0] != b[0] or a[2] <= b[1] + 1e-3 for a, b in pairwise(plugged))


def test_a_cancelled_search_gives_its_best_plan(write_day, pass_map):
    job = Job(lambda label, done, total: label.lower().startswith("planning the") and job.cancel())
    with job.active():
        day = navsim.dispatch(
            write_day([{"km": km} for km in range(1, 9)]), pass_map, time_limit_s=600
        )
    assert (day.interrupted, day.tours[0].jobs) == (True, 8)


def test_a_day_off_road(tmp_path):
    north_m, east_m = np.ogrid[-60:60, -60:60]
    hill = Terrain.from_array(5 * np.exp(-(east_m**2 + north_m**2) / 900), 1, (0, 0))
    write_terrain(hill, tmp_path / "hill.tif")
    (tmp_path / "jobs.csv").write_text(
        "name,x,y,delivery_kg\na,100,60,90\nb,60,100,0\nout,500,0,0\n"
    )
    (tmp_path / "day.yaml").write_text(
        "map: hill.tif\njobs: jobs.csv\nfleet: [{vehicle: ugv, start: [20, 60]}]\n"
    )
    with collect_warnings():
        day = navsim.dispatch(tmp_path / "day.yaml", iterations=20)
        map_ = navsim.open_map(tmp_path / "hill.tif")
        written = navsim.save_plan(day, tmp_path / "out", map_)
    [tour] = day.tours
    legs_kj, heading_rad = 0.0, None
    for a, b in pairwise(tour.stops):
        trip = Trip((a.x, a.y), (b.x, b.y), start_heading_rad=heading_rad)
        route = map_.route(Query("ugv", payload_kg=a.load_kg), trip)
        legs_kj, heading_rad = legs_kj + route.energy_kj, route.path["heading_rad"][-1]
    assert tour.energy_kj == pytest.approx(legs_kj, rel=0.005)
    assert [(job.name, job.cause) for job in day.unassigned] == [("out", "off_map")]
    assert ("tours.geojson" in written, "tours.gpx" in written) == (True, False)


def test_the_files_hold_the_plan_and_names_stay_text(plan, pass_map, tmp_path):
    name = "=cmd|<script>x</script>"
    day = plan([{"km": 4, "name": name, "service_s": 90}, {"km": 99, "name": name}], name=name)
    navsim.save_plan(day, tmp_path / "out", pass_map)
    [tour] = day.tours
    with (tmp_path / "out/stops.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["kind"] for row in rows] == ["start", "job", "end", "unassigned"]
    assert (rows[0]["depart"], rows[1]["name"]) == ("08:00:00", "'" + name)
    line, *points = json.loads((tmp_path / "out/tours.geojson").read_text())["features"]
    east = np.array(line["geometry"]["coordinates"])[:, 0]
    assert (east.min(), east.max(), len(points)) == pytest.approx((10, at(4)[0], 3), abs=1e-4)
    gpx = etree.parse(tmp_path / "out/tours.gpx")
    assert gpx.findall("{*}wpt/{*}name")[1].text == name
    assert len(gpx.findall("{*}trk/{*}trkseg")) == 2
    page = html.parse(str(tmp_path / "out/report.html")).getroot()
    assert (page.findtext(".//h1"), page.findall(".//script")) == (name, [])
    assert f"{tour.length_m / 1000:.1f}" in page.get_element_by_id("vehicles").text_content()
    assert all(source.startswith(("data:", "#")) for *_, source, _ in page.iterlinks())


def test_a_day_on_which_nothing_can_be_served_has_a_report(plan, pass_map, tmp_path):
    day = plan("name,x,y\nlost,,\n")
    navsim.save_plan(day, tmp_path / "out", pass_map)
    assert (day.summary()["tours"], day.summary()["energy_kj"]) == ([], 0)
    assert "has no position" in (tmp_path / "out/report.html").read_text()


class TestLongTrips:
    TRIP = Trip(tuple(at(0)), tuple(at(30)))

    @pytest.fixture
    def charged(self, tmp_path, pass_map):
        def route(chargers, trip=self.TRIP, **options):
            (tmp_path / "chargers.csv").write_text(table(chargers))
            query = Query("ev-van", **{"reserve": 0.1, "objective": "time", **options})
            return navsim.route_with_charging(pass_map, query, [trip], tmp_path / "chargers.csv")[0]

        return route

    def test_the_fast_charger_is_taken_for_just_what_the_pass_needs(self, charged, pass_map):
        chargers = [
            {"km": 2, "power_kw": 11},
            {"km": 6, "power_kw": 50},
            {"km": 25, "power_kw": 350},
        ]
        route = charged(chargers, charge=0.16, payload_kg=800)
        _, stop, _ = route.stops
        onwards = pass_map.route(
            Query("ev-van", charge=stop.depart_charge, payload_kg=800, objective="time"),
            Trip(tuple(at(6)), self.TRIP.goal),
        )
        assert (stop.kind, stop.name) == ("charge", "km 6")
        assert route.lowest_charge == pytest.approx(0.1, abs=1e-6)
        assert onwards.lowest_charge == pytest.approx(0.1, abs=1e-3)
        assert route.time_s == pytest.approx(stop.depart_s + onwards.time_s, abs=1)
        assert route.path["charge"].min() == pytest.approx(0.1, abs=1e-4)
        assert route.path[-1][["time_s", "energy_kj"]].item() == pytest.approx(
            (route.time_s, route.energy_kj)
        )
        assert sum(leg["energy_kj"] for leg in route.legs) == pytest.approx(route.energy_kj)

    def test_in_the_cold_the_ledger_adds_up(self, charged):
        route = charged([{"km": 3, "power_kw": 50}], charge=0.2, temperature_c=-5)
        parts = [
            "rolling",
            "drag",
            "climb",
            "kinetic",
            "braking",
            "slip",
            "powertrain",
            "accessories",
        ]
        ledger, stop = route.ledger_kj, route.stops[1]
        assert sum(ledger[f"{part}_kj"] for part in parts) == pytest.approx(route.energy_kj)
        capacity_kj = 67 * 0.91 * HOUR
        assert (route.final_charge - 0.2) * capacity_kj == pytest.approx(
            stop.charged_kwh * 0.9 * HOUR - route.energy_kj
        )

    def test_a_trip_in_range_is_the_plain_route(self, charged, pass_map):
        route = charged([{"km": 6, "power_kw": 50}], charge=0.9)
        plain = pass_map.route(Query("ev-van", charge=0.9, objective="time"), self.TRIP)
        assert [stop.kind for stop in route.stops] == ["start", "end"]
        assert (route.energy_kj, route.stops[1].arrive_s) == pytest.approx(
            (plain.energy_kj, plain.time_s)
        )

    def test_a_charger_beyond_the_pass_is_no_help(self, charged):
        route = charged([{"km": 25, "power_kw": 350}], charge=0.16)
        assert (route.status, route.reason_code) == ("unreachable", "LOW_CHARGE")
        assert "no chargers bridge it" in route.reason

    def test_chargers_that_are_all_off_the_map_are_blamed(self, charged):
        route = charged([{"km": 500, "power_kw": 350}], charge=0.16)
        assert "no route leads to any charger" in route.reason


def test_a_saving_is_given_only_against_a_search_as_long(write_day, pass_map):
    """Both ways round are as long, and the one that sheds the load first takes less energy."""
    jobs = [{"km": km, "delivery_kg": kg} for km, kg in ((3, 900), (14, 10), (18, 300))]
    day = write_day(jobs)
    assert "shortest" not in navsim.dispatch(day, pass_map, iterations=60).summary()
    plan = navsim.dispatch(day, pass_map, iterations=60, compare=True).summary()
    values = {"objective": "distance", "route.objective": "energy"}
    rival = navsim.dispatch(day, pass_map, values=values, iterations=60).totals()
    shortest = plan["shortest"]
    assert shortest["length_m"] == pytest.approx(rival["length_m"])
    assert shortest["energy_kj"] == pytest.approx(rival["energy_kj"])
    assert shortest["saved_energy_kj"] == pytest.approx(rival["energy_kj"] - plan["energy_kj"])
    assert shortest["saved_energy_share"] >= 0
    with pytest.raises(InputError, match="set the objective to energy"):
        navsim.dispatch(day, pass_map, values=values, compare=True)
    with collect_warnings() as warnings:
        assert not navsim.dispatch(day, pass_map, within_s=0, compare=True).shortest
    assert "no saving is given" in str(warnings)


def test_many_kinds_of_vehicle_on_a_large_day_are_refused_unmeasured(plan):
    fleet = [{"vehicle": "ev-van", "start": at(0), "payload_kg": kg} for kg in range(7)]
    with pytest.raises(LimitError, match="NAVSIM_MAX_DISPATCH_LEGS"):
        plan([{"km": n / 200} for n in range(5000)], fleet=fleet)


def test_a_night_that_lies_within_the_shift_is_refused_with_its_file(plan):
    depots = [{"name": "yard", "at": at(0), "overnight": {}}]
    with pytest.raises(InputError, match=r"day.yaml: depot 'yard' charges only during the shift"):
        plan([{"km": 1}], group={"shift": ["00:00", "24:00"]}, depots=depots)


def test_a_window_that_only_the_fastest_roads_keep_says_so(tmp_path, shared_data):
    files = {"map": "andorra.osm.pbf", "dem": "N42E001.hgt"}
    files = {key: str(shared_data / "terrain" / name) for key, name in files.items()}
    with collect_warnings():
        andorra = navsim.open_map(files["map"], dem=files["dem"])
    trip = Trip((1.506, 42.4975), (1.7335, 42.5425))
    times_s = [andorra.route(Query("ev-van", objective=o), trip).time_s for o in ("energy", "time")]
    rows = [f"1.7335,42.5425,{latest_s}" for latest_s in (np.mean(times_s), 600)]
    (tmp_path / "jobs.csv").write_text("\n".join(["x,y,latest_s", *rows]))
    day = files | {"fleet": {"vehicle": "ev-van", "start": trip.start}, "jobs": "jobs.csv"}
    (path := tmp_path / "day.yaml").write_text(json.dumps(day))
    near, hopeless = navsim.dispatch(path, andorra, iterations=5).unassigned
    assert ("route.objective=time" in near.reason, "fastest" in hopeless.reason) == (True, False)
    followed = navsim.dispatch(path, andorra, values={"route.objective": "time"}, iterations=5)
    assert [job.name for job in followed.unassigned] == [hopeless.name]


def test_kwh_and_litres_stand_beside_every_energy(write_day, pass_map):
    day = write_day([{"km": 3}], group={"vehicle": "truck"})
    plan = navsim.dispatch(day, pass_map, iterations=5, compare=True).summary()
    for each in (plan["shortest"], *plan["tours"][0]["stops"]):
        assert each["energy_kwh"] == pytest.approx(each["energy_kj"] / HOUR)
        assert each["fuel_l"] == pytest.approx(
            each["energy_kj"] * plan["fuel_l"] / plan["energy_kj"]
        )
