"""The day file and its tables, as people write them."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from navcore.errors import InputError, LimitError, collect_warnings
from navsim import Environment, load_vehicle, read_day
from navsim.days.reading.clock import parse_time, written
from plant.energy.charging import charging_steps

HOUR = 3600
HEAD = "name,x,y,delivery_kg,earliest,latest\n"


def rows(day):
    return [row for job in day.jobs for row in job]


def test_a_day_file_of_version_1_is_read():
    with collect_warnings() as warnings:
        day = read_day(Path(__file__).parent / "version1/day.yaml")
    vans, truck = day.groups
    assert warnings == []
    assert (vans.names, truck.names) == (("van-1", "van-2"), ("truck-1",))
    assert vans.vehicle.capacity_j / 3.6e6 == pytest.approx(67 * 0.9 * 0.91)
    assert (vans.vehicle.payload_kg, vans.capacity_kg, vans.vehicle.charge) == (100, 900, 1)
    assert vans.settings.breaks_s == [(12 * HOUR, 13 * HOUR, 1800)]
    assert [site.name for site in vans.reloads] == ["yard", "store"]
    assert (truck.start.name, truck.end.name) == ("store", "yard")
    assert (truck.options.avoid, truck.options.snap_m, truck.options.wind) == (
        ("toll",),
        400,
        (4, 270),
    )
    # A second costs 18 / 3600 and a fifth more, and a kJ 0.27 / 3600 and the charger's loss.
    assert vans.options.time_weight_kw == pytest.approx(18 * 1.2 / (0.27 / 0.9))
    (bakery,), (mill, shop), (bar,) = day.jobs
    assert (bakery.vehicle, bakery.order, bakery.service_s, mill.service_s) == (
        "van-2",
        1,
        300,
        120,
    )
    assert (mill.pickup_kg, shop.latest_s) == (200, 12 * HOUR)
    assert (bar.earliest_s, bar.latest_s) == (23.5 * HOUR, 25 * HOUR)
    assert [(c.power_kw, c.plugs, c.is_ac) for c in day.chargers] == [(22, 2, True), (20, 1, False)]


@pytest.mark.parametrize(
    "text",
    ["8:30", "08:30", "08.30", "8,30", "8h30", "0830", "830", "08:30:00", "8:30 AM", "8.30 Uhr",
     "8:30am", "0.354166667", " 08:30 h"],
)  # fmt: skip
def test_half_past_eight(text):
    assert parse_time(text) == 8.5 * HOUR


@pytest.mark.parametrize(
    ("text", "hours"),
    [("8", 8), ("8.0", 8), ("12 am", 0), ("12:00 PM", 12), ("2 p.m.", 14), ("25:30", 25.5)],
)
def test_other_times(text, hours):
    assert parse_time(text) == hours * HOUR


@pytest.mark.parametrize(
    "text", ["8.5", "8.3", "8:75", "28800", "3600", "30", "13 pm", "noon", "-8:00"]
)
def test_what_is_unclear_is_refused(text):
    with pytest.raises(ValueError, match="write"):
        parse_time(text)


@given(st.integers(0, 48 * HOUR))
def test_a_written_time_is_read_back(time_s):
    assert parse_time(written(time_s, with_seconds=True)) == time_s


@pytest.mark.parametrize(
    "text",
    [
        "Monday\n\nName;Lon;Lat;Delivery (kg);Earliest;Latest\nA;10,1;45,0;1200,5;06.00;8.30\n",
        "name,latitude,longitude,delivery_t,window\nA,45,10.1,1.2005,6:00 - 8:30\n",
        "job,x,y,weight_kg,earliest_s,latest_s\nA,10.1,45,1200.5,21600,30600\n",
        HEAD + "A,10.1,45,1200.5,2026-03-02T06:00:00.000+01:00,2026-03-02T08:30:00+01:00\n",
        "name,x,y,delivery_kg,Earliest (HH:MM),Latest arrival\nA,10.1,45,1200.5,6:00,8:30\n",
        HEAD + "A,10.1,45,1200.5,6,8.3\n",
        HEAD + "A,10.1,45,1200.5,0.25,0.354166667\n",
        HEAD + "A,10.1,45,1200.5,2026-03-02 06:00:00,2026-03-02 08:30:00\nTotal,,,1200.5,,\n",
    ],
)
def test_a_jobs_table_as_people_save_it(write_day, text):
    with collect_warnings():
        [row] = rows(read_day(write_day(text)))
    assert (row.site.name, row.site.point) == ("A", (10.1, 45))
    assert (row.earliest_s, row.latest_s) == (6 * HOUR, 8.5 * HOUR)
    assert row.delivery_kg == pytest.approx(1200.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "A,10.1,45,5,8.5,\n", r"jobs.csv, line 2, column 'earliest': .* 8:50 or 8:30"),
        (HEAD + "A,10.1,45,-5,,\n", "line 2: delivery_kg is -5"),
        (HEAD + "A,10,45,5,2026-03-02 08:00,2026-03-03 09:00\n", "several dates"),
        (HEAD + "A,10,45,5,2026-03-02T08:00Z,2026-03-02T09:00-05\n", "several time zones"),
        (HEAD + "A,10.1,45,5,8.3,9.5\n", "'8.3' may mean"),
        (HEAD + "A,10.1,45,5,8.3,9.75\n", "'8.3' may mean"),
        (HEAD + "A,10.1,45,#N/A,,\n", "line 2: delivery_kg is #N/A"),
        ("x,y,lastest\n10,45,9:00\n", "did you mean 'latest'"),
        (HEAD, "has no jobs"),
        ("x,y,service\n10,45,5\n", "service_s"),
        ("x,y,vehicle,order\n10,45,1,1\n10,45,,2\n", "line 3: has an order but no vehicle"),
        ("x,y,vehicle\n10,45,ev-van-1\n10,45,ev-van-7\n", "line 3: the fleet has no vehicle"),
        ("x,y,vehicle\n10,45,A\n10,45,B\n", "pinned to 2 vehicles, and the fleet has 1"),
        ("x,y,pickup_kg,delivery_kg,shipment\n10,45,5,,s\n10,45,,6,s\n", "deliver what it picks"),
        ("x,y,shipment\n10,45,s\n10,45,s\n10,45,t\n", "line 4: the shipment 't' has 1 row;"),
    ],
)
def test_a_bad_table_is_explained(write_day, text, message):
    with pytest.raises(InputError, match=message):
        read_day(write_day(text))


@pytest.mark.parametrize(
    ("group", "keys", "message"),
    [
        ({"shift": [8.3, 17]}, {}, r"day.yaml, line \d+: fleet.0.shift: '8.3' may mean 8:30 or"),
        ({"capacity_kg": 2000}, {}, "fleet.0: capacity_kg is 2000, .* leaves 1528 kg"),
        ({"charge": 0.05}, {}, "starts below the reserve"),
        ({"start": "yrd"}, {"depots": [{"name": "yard", "at": [10, 45]}]}, "did you mean 'yard'"),
        ({"breaks": {"begins": "19:00-20:00", "duration_s": 60}}, {}, "outside the shift"),
        ({"route": {"payload_kg": 5}}, {}, "the jobs set the load"),
        ({"count": 0}, {}, "there are no vehicles"),
        ({"count": 10**9}, {}, "past the limit"),
        ({}, {"objective": "cost"}, "needs 'prices'"),
        ({}, {"version": 2}, "upgrade navsim"),
    ],
)
def test_a_bad_day_file_is_explained(write_day, group, keys, message):
    with pytest.raises(InputError, match=message):
        read_day(write_day([{"km": 1}], group=group, **keys))


def test_a_shipment_is_paired_however_its_label_is_typed(write_day):
    jobs = [
        {"km": 1, "delivery_kg": 5, "shipment": "Cafe\u0301 7."},
        {"km": 2, "pickup_kg": 5, "shipment": "caf\u00e97"},
    ]
    [shipment] = read_day(write_day(jobs)).jobs
    assert [row.site.name for row in shipment] == ["km 2", "km 1"]


def test_the_limit_on_jobs_is_5000(write_day):
    assert len(read_day(write_day("x,y\n" + "10,45\n" * 5000)).jobs) == 5000
    with pytest.raises(LimitError, match="5,001 jobs"):
        read_day(write_day("x,y\n" + "10,45\n" * 5001))


@pytest.mark.parametrize(
    ("pins", "pinned", "names"),
    [
        (["EV van 2", "1.0"], ["ev-van-2", "ev-van-1"], ("ev-van-1", "ev-van-2", "ev-van-3")),
        (["K-17", "k 17", "0"], ["k 17", "k 17", "0"], ("k 17", "0", "ev-van-3")),
    ],
)
def test_a_pin_is_a_name_a_number_or_the_users_own(write_day, pins, pinned, names):
    day = read_day(write_day([{"km": 1, "vehicle": pin} for pin in pins], group={"count": 3}))
    assert ([row.vehicle for row in rows(day)], day.groups[0].names) == (pinned, names)


def test_what_changes_nothing_is_named(write_day):
    depots = [{"name": "spare", "at": [10.2, 45]}]
    with collect_warnings() as warnings:
        day = read_day(write_day([{"km": 1, "order": 4711}], depots=depots, prices={"litre": 2}))
    assert rows(day)[0].order is None
    named = "order", "'spare'", "prices.kwh", "prices.co2_kg_per_kwh"
    assert all(word in " ".join(warnings) for word in named)


def test_windows_in_utc_are_taken_as_written_and_named(write_day):
    with collect_warnings() as warnings:
        [row] = rows(read_day(write_day(HEAD + "A,10,45,5,2026-03-02T08:00:00Z,\n")))
    assert (row.earliest_s, "in UTC" in warnings[0]) == (8 * HOUR, True)


def test_a_window_that_ends_before_it_begins_wraps_only_on_a_night_shift(write_day):
    jobs = [
        {"km": 1, "earliest": a, "latest": b}
        for a, b in [("23:00", "1:00"), ("2:00", "3:00"), ("9:00", "")]
    ]
    for shift, hours in [
        (["08:00", "18:00"], [(23, 1), (2, 3), (9, math.inf)]),
        (["22:00", "06:00"], [(23, 25), (26, 27), (9, math.inf)]),
    ]:
        day = read_day(write_day(jobs, group={"shift": shift}))
        assert [(row.earliest_s / HOUR, row.latest_s / HOUR) for row in rows(day)] == hours


@pytest.mark.parametrize(("temperature_c", "share"), [(20, 1), (0, 0.4), (-10, 0.15)])
def test_the_steps_of_charging_take_as_long_as_the_curve(temperature_c, share):
    van = load_vehicle("ev-van").with_environment(Environment(temperature_c=temperature_c))
    charges, powers_kw = np.transpose(charging_steps(van, 12))

    def hours_a_kwh(charge):
        return 1 / (100 * share * np.interp(charge, [0.4, 0.8, 1], [1, 0.5, 0.1]))

    assert len(charges) <= 12
    assert (np.diff(powers_kw) < 0).all()
    exact = [quad(hours_a_kwh, 0, charge)[0] for charge in charges]
    assert np.cumsum(np.diff(charges, prepend=0) / powers_kw) == pytest.approx(exact, rel=1e-4)


def test_nothing_charges_a_tank_or_a_frozen_battery():
    frozen = load_vehicle("ev-van").with_environment(Environment(temperature_c=-35))
    assert charging_steps(frozen, 12) == charging_steps(load_vehicle("truck"), 12) == ()
