import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from benchmarks.dispatch_cases import fixed_routes
from navcore.errors import CancelledError, InputError
from navcore.jobs import Job as Request
from planners.charging.equipment import Battery, Charger
from planners.charging.fixed_route import plan_charging
from planners.charging.legs import Leg, Legs
from planners.charging.tour import Break, Rates, ServiceVisit

FLAT = ((1.0, 1000.0),)


def road(*positions, **more):
    """Places along a line, where a unit takes a second, a metre and a kJ."""
    lengths = abs(np.subtract.outer(positions, positions))
    return Legs(lengths, lengths, [lengths], **more)


def charges(tour, capacity_kj=100):
    stops = [stop for stop in tour.stops if stop.kind == "charge"]
    levels = [(stop.arrive_charge, stop.depart_charge) for stop in stops]
    return [stop.index for stop in stops], np.round(capacity_kj * np.array(levels), 3).tolist()


def test_all_optima_of_frvcpy(shared_data):
    ours_h, known_h = np.array(list(fixed_routes(shared_data / "dispatch"))).T
    assert len(ours_h) == 133
    assert ours_h == pytest.approx(known_h, abs=1e-5)


def test_it_takes_just_what_it_needs_above_the_reserve():
    battery = Battery(100, reserve=0.1, curve_kw=FLAT)
    tour = plan_charging(
        road(0, 80, 150), battery, [Charger("", 1, 2)], [ServiceVisit(0), ServiceVisit(2)]
    )
    assert charges(tour) == ([0], [[20, 80]])
    assert (tour.time_s, tour.lowest_charge) == pytest.approx((150 + 60 / 2, 0.1))


def test_it_moves_on_where_the_curve_tapers():
    battery = Battery(100, curve_kw=((0.6, 4), (1, 0.5)))
    chargers = [Charger("quick", 1, 10), Charger("slow", 2, 1)]
    tour = plan_charging(
        road(0, 90, 130, 190), battery, chargers, [ServiceVisit(0), ServiceVisit(3)]
    )
    assert charges(tour) == ([0, 1], [[10, 60], [20, 60]])
    assert tour.time_s == pytest.approx(190 + 50 / 4 + 40 / 1)


def test_an_ac_socket_gives_what_the_on_board_charger_takes_less_the_heating():
    battery = Battery(100, curve_kw=FLAT, efficiency=0.5, ac_kw=3)
    trip = (
        road(0, 80, 150),
        battery,
        [Charger("", 1, 22, is_ac=True)],
        [ServiceVisit(0), ServiceVisit(2)],
    )
    tour = plan_charging(*trip, standing_kw=0.5, warm_up_kj=10)
    assert tour.time_s == pytest.approx(150 + 60 / (3 * 0.5 - 0.5))
    assert tour.energy_kj == pytest.approx(150 + 10 + 60 * 0.5)
    assert plan_charging(*trip, standing_kw=1.5) is None


def test_the_reserve_holds_on_top_of_a_pass():
    legs = road(0, 10, 30, dip_kj=[[[0, 10, 80], [10, 0, 70], [80, 70, 0]]])
    battery, visits = Battery(100, 0.5, 0.1, FLAT), [ServiceVisit(0), ServiceVisit(2)]
    assert plan_charging(legs, battery, [], visits) is None
    tour = plan_charging(legs, battery, [Charger("", 1, 1)], visits)
    assert charges(tour) == ([0], [[40, 80]])
    assert (tour.lowest_charge, tour.stops[-1].arrive_charge) == pytest.approx((0.1, 0.6))


def test_a_full_battery_recovers_nothing_on_a_descent():
    ones = np.ones((3, 3))
    legs = Legs(ones, ones, [[[0, -30, 99], [99, 0, 95], [99, 99, 0]]])
    visits = [ServiceVisit(0), ServiceVisit(1), ServiceVisit(2)]
    tour = plan_charging(legs, Battery(100, 0.9), [], visits)
    assert [stop.arrive_charge for stop in tour.stops] == pytest.approx([0.9, 1, 0.05])
    assert tour.energy_kj == pytest.approx(85)
    assert plan_charging(legs, Battery(100, 0.9, reserve=0.1), [], visits) is None


def test_a_wait_for_a_window_is_spent_at_the_slow_charger_before_it():
    chargers = [Charger("slow", 1, 0.1), Charger("quick", 3, 1, setup_s=20)]
    visits = [ServiceVisit(0, latest_s=0), ServiceVisit(2, earliest_s=700), ServiceVisit(4)]
    tour = plan_charging(road(0, 60, 70, 80, 150), Battery(100, 1, 0, FLAT), chargers, visits)
    assert charges(tour) == ([0], [[40, 90]])
    assert tour.stops[-1].arrive_s == pytest.approx(780)


def test_the_break_is_taken_while_charging():
    trip = (road(0, 80, 150), Battery(100, 1, 0, FLAT), [Charger("", 1, 1)])
    tour = plan_charging(
        *trip, [ServiceVisit(0, latest_s=0), ServiceVisit(2)], breaks=[Break(45, 60, 120)]
    )
    assert (tour.time_s, tour.rests) == (pytest.approx(200), ((1, 80, 125),))


def test_a_hundred_chargers_in_a_row():
    positions = np.arange(102) * 30.0
    chargers = [Charger("", place, 1 + place % 3, setup_s=5) for place in range(1, 101)]
    trip = (
        road(*positions),
        Battery(100, 1, 0, FLAT),
        chargers,
        [ServiceVisit(0), ServiceVisit(101)],
    )
    tour = plan_charging(*trip, rates=Rates(per_s=1, per_kj=0.2))
    # Each third one is the quickest, and within reach of the last.
    assert {chargers[index].power_kw for index in charges(tour)[0]} == {3}
    assert tour.time_s == pytest.approx(3030 + 2930 / 3 + 33 * 5)
    request = Request()
    request.cancel()
    with request.active(), pytest.raises(CancelledError):
        plan_charging(*trip)


def test_exact_prices_can_call_for_a_charge():
    def price(requests):
        lengths = [
            abs([0, 50, 95][each.origin] - [0, 50, 95][each.destination]) for each in requests
        ]
        return [Leg.along(length, length, [1.2 * length]) for length in lengths]

    trip = (
        road(0, 50, 95),
        Battery(100, 1, 0, FLAT),
        [Charger("", 1, 1)],
        [ServiceVisit(0), ServiceVisit(2)],
    )
    assert charges(plan_charging(*trip))[0] == []
    assert charges(plan_charging(*trip, price=price)) == ([0], [[40, 54]])


def test_the_slower_road_by_a_charger_may_need_no_charge():
    times, energies = (
        [[0, 50, 80], [50, 0, 50], [80, 50, 0]],
        [[0, 45, 120], [45, 0, 45], [120, 45, 0]],
    )
    trip = (Legs(times, times, [energies]), Battery(100, 1, 0, FLAT), [Charger("", 1, 1)])
    assert plan_charging(*trip, [ServiceVisit(0), ServiceVisit(2)]).time_s == 100


def earliest_end_on_a_grid(lengths, paces, windows, reserve):
    """Over every whole charge at every place. `paces` gives each charger's seconds for each kJ."""
    full = len(next(iter(paces.values())))

    def drive(times, origin, destination):
        used, moved = int(lengths[origin, destination]), np.full(full + 1, math.inf)
        moved[reserve : max(full + 1 - used, reserve)] = times[reserve + used :] + used
        return moved

    times = np.append(np.full(full, math.inf), 0)
    for here, there in pairwise(range(len(windows))):
        plugged = {place: drive(times, here, place) for place in paces}
        for _ in range(2 * len(paces)):
            for place, pace in paces.items():
                best = np.min([drive(plugged[other], other, place) for other in paces], axis=0)
                total = np.append(0, np.cumsum(pace))
                plugged[place] = np.minimum.accumulate(best - total) + total
        ways = [drive(times, here, there), *(drive(plugged[at], at, there) for at in paces)]
        times = np.maximum(np.min(ways, axis=0), windows[there][0])
        times[times > windows[there][1]] = math.inf
    return times.min()


def test_random_tours_against_a_search_over_all_whole_charges():
    """The curves need not be concave. Only a wait can make a fraction of a kJ worth taking."""
    feasible = 0
    for seed in range(120):
        rng = np.random.default_rng(seed)
        lengths = cdist(*[rng.integers(0, 32, (10, 2))] * 2, "cityblock")
        steps = {place: rng.choice([0.25, 0.5, 1, 2, 4], 4) for place in range(6, 10)}
        windows = [(0, math.inf)] * 6
        if seed % 2:
            opens = np.cumsum(rng.integers(20, 90, 5))
            windows[1:] = zip(opens, opens + rng.integers(5, 120, 5), strict=True)
        paces = {place: np.repeat(1 / power, 15) for place, power in steps.items()}
        best = earliest_end_on_a_grid(lengths, paces, windows, reserve=6)
        chargers = [
            Charger("", place, 1, taper=tuple(zip([0.25, 0.5, 0.75, 1], power, strict=True)))
            for place, power in steps.items()
        ]
        visits = [ServiceVisit(place, 0, *window) for place, window in enumerate(windows)]
        legs = Legs(lengths, lengths, [lengths])
        tour = plan_charging(legs, Battery(60, 1, 0.1, FLAT), chargers, visits)
        end_s = tour.stops[-1].start_s if tour else math.inf
        if seed % 2:
            assert end_s <= best + 1e-4, seed
        else:
            assert end_s == pytest.approx(best, abs=1e-4), seed
        if tour:
            feasible += 1
            starts = [stop.start_s for stop in tour.stops if stop.kind != "charge"]
            assert all(a - 1e-4 <= s <= b + 1e-4 for s, (a, b) in zip(starts, windows, strict=True))
            assert tour.lowest_charge >= 0.1 - 1e-6
    assert feasible > 60


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Battery(0), "positive capacity"),
        (lambda: Battery(1, charge=80), "shares"),
        (lambda: Battery(1, curve_kw=((0.8, 50),)), "rise to 1"),
        (lambda: Charger("a", 0, math.nan), "'a' gives nan kW"),
        (lambda: Charger("a", 0, 11, plugs=0), "0 plugs"),
        (lambda: ServiceVisit(0, service_s=-1), "service_s from 0"),
        (lambda: Break(60, 100, 50), "window in order"),
        (lambda: Legs([[0, -1], [1, 0]], np.ones((2, 2))), "negative time"),
        (lambda: Legs(np.ones((2, 2)), np.ones((2, 3))), "length_m has the shape"),
        (lambda: road(0, 1, loads_kg=(0, 100)), "one for each load"),
        (
            lambda: plan_charging(road(0, 1), None, [], [ServiceVisit(0), ServiceVisit(2)]),
            "at no place",
        ),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
