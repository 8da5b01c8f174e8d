"""The stop logic by itself, on plants that never move."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from navcore import InputError
from navsim.fleet.schema import Station
from navsim.fleet.stops import stop_results
from navsim.fleet.stops.commands import with_stop, without_stop
from navsim.fleet.stops.servicing import change_vehicle
from navsim.fleet.stops.stop_keeper import PlannedLeg, StopKeeper
from navsim.fleet.stops.visits import Stations, Visit, check_visits, day_of
from plant.plants import Plants
from plant.vehicle import load_vehicle

HERE = (0.0, 0.0)


def kept(vehicle, days, arrivals_s, until_s, bays=1, at_stops="off"):
    """Each leg takes no time but the first, which ends at the vehicle's arrival."""
    plants, events = Plants(), []
    plants.add(vehicle, x_m=[0.0] * len(days))
    keeper = StopKeeper(
        Stations([Station(name="dock", at=HERE, bays=bays)]),
        lambda i: (plants, i),
        lambda i, kg: change_vehicle(plants, i, vehicle.with_payload(kg)),
        events.append,
    )
    for i, visits in enumerate(days):
        keeper.enrol(i, f"v{i}", visits, 0.0, at_stops)
        keeper.set_off(i, 0.0, PlannedLeg(arrivals_s[i], 0.0, 0.0))
    for now_s in range(until_s + 1):
        for i in keeper.advance(now_s):
            if keeper.next_visit(i):
                keeper.set_off(i, now_s, PlannedLeg(0.0, 0.0, 0.0))
                keeper.arrive(i, now_s)
        for i in range(len(days)):
            if arrivals_s[i] == now_s:
                keeper.arrive(i, now_s)
    return keeper, stop_results.leg_table(keeper, until_s), events


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(1, 15)), min_size=1, max_size=6),
    st.integers(1, 3),
)
def test_bays_serve_as_a_queue_with_several_servers_does(customers, bays):
    days = [[Visit(HERE, station="dock", dwell_s=dwell_s)] for _, dwell_s in customers]
    arrivals_s = [arrive_s for arrive_s, _ in customers]
    _, legs, _ = kept(load_vehicle("truck"), days, arrivals_s, 150, bays)
    free_s = [0] * bays
    for i in sorted(range(len(days)), key=arrivals_s.__getitem__):
        start_s = max(arrivals_s[i], min(free_s))
        free_s[free_s.index(min(free_s))] = start_s + customers[i][1]
        assert (legs["start_s"][i], legs["queue_s"][i]) == (start_s, start_s - arrivals_s[i])


def test_windows_loads_and_the_figures_of_a_haul():
    stops = [
        Visit(HERE, "dock", station="dock", dwell_s=20, payload_kg=3000, earliest_s=30),
        Visit(HERE, "tip", dwell_s=10, payload_kg=500, latest_s=55),
    ]
    keeper, legs, events = kept(load_vehicle("truck"), [day_of(stops, None, 2)], [10], 100)
    assert legs["start_s"].tolist() == [30, 50, 60, 80]
    assert legs["late_s"].tolist() == [0, 0, 0, 25]
    assert legs["depart_payload_kg"].tolist() == [3000, 500, 3000, 500]
    totals = stop_results.totals(keeper, 100, {"energy_kwh": 20.0, "fuel_l": 2.0})
    expected = {"late_stops": 1, "delivered_t": 5, "cycles": 2, "queue_s": 0, "loader_idle_s": 60}
    expected |= {"tonnes_per_hour": 180, "litres_per_tonne": 0.4}
    assert {name: totals[name] for name in expected} == pytest.approx(expected)
    told = [(e.time_s, e.kind, e.place) for e in events if e.kind in ("late", "finished")]
    assert told == [(60 + 20, "late", "tip"), (90, "finished", "tip")]


def test_charging_takes_what_the_socket_and_the_battery_allow():
    van = load_vehicle("ev-van").with_values({"charge": 0.2})
    days = [
        [Visit(HERE, power_kw=20, charge_to=0.3, plug_in_s=60)],
        [Visit(HERE, power_kw=20, dwell_s=600)],
        [Visit(HERE, power_kw=5000, charge_to=0.3)],
    ]
    _, legs, events = kept(van, days, [0, 0, 0], 2500)
    tenth_kj, kw = van.capacity_j / 10_000, 20 * van.battery.charger_efficiency
    assert legs["depart_s"][:2] == pytest.approx([60 + tenth_kj / kw, 600], abs=1)
    assert legs["depart_charge"] == pytest.approx([0.3, 0.2 + 60 * kw / tenth_kj, 0.3])
    assert legs["charged_kwh"][1] == pytest.approx(20 / 6)
    assert legs["depart_s"][2] > 5 * tenth_kj / 5000
    assert sum(event.kind == "charging" for event in events) == 3


def test_what_a_vehicle_cannot_do_is_named():
    truck = load_vehicle("truck")
    with pytest.raises(InputError, match=r"stop 'pit'.*gross_mass_kg"):
        check_visits(truck, [Visit(HERE, "pit", payload_kg=1e5)])
    with pytest.raises(InputError, match=r"stop 'plug'.*no battery"):
        check_visits(truck, [Visit(HERE, "plug", power_kw=50)])


def test_points_without_a_halt_are_driven_through_in_every_round():
    stops = [Visit((1, 0), "a", dwell_s=1), Visit((2, 0), "b", dwell_s=1), Visit((3, 0))]
    day = day_of(stops, (4, 0), 2)
    assert [(visit.name, visit.vias) for visit in day] == [
        ("a", ()), ("b", ()), ("a", ((3, 0),)), ("b", ()), ("goal", ((3, 0),)),
    ]  # fmt: skip
    assert without_stop(day[1:], "a")[1].vias == ((3, 0),)
    assert with_stop(day, stops[0], 4)[-1].is_goal
    with pytest.raises(InputError, match="from 0 to 4"):
        with_stop(day, stops[0], 5)
