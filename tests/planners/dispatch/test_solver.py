import math
import signal
import threading
from dataclasses import replace
from itertools import count, pairwise, permutations

import numpy as np
import pytest

from navcore.errors import InputError, LimitError
from navcore.jobs import Job as Request
from planners.charging.equipment import Battery, Charger
from planners.charging.legs import Leg, Legs
from planners.charging.tour import Break, Rates, ServiceVisit
from planners.dispatch.problem import Depot, Group, Job, Problem
from planners.dispatch.solver import solve
from tests.planners.charging.test_fixed_route import FLAT, road
from tests.planners.dispatch.random_days import Country, random_day


def planned(groups, jobs, *more, objective="distance", **options):
    return solve(Problem(groups, jobs, *more, objective=objective), iterations=300, **options)


def places(tour):
    return [stop.place for stop in tour.stops]


def jobs_at(*spots, **details):
    return [Job(f"job {place}", ServiceVisit(place), **details) for place in spots]


def test_the_least_energy_with_load_is_that_of_the_best_of_all_orders():
    rng = np.random.default_rng(3)
    country, loads_kg = Country(rng, 7), rng.uniform(20, 600, 7)

    def energy_kj(order):
        legs = enumerate(pairwise([0, *order, 0]))
        return sum(
            country.used_kj(2500 + loads_kg[list(order[at:])].sum(), leg)[1] for at, leg in legs
        )

    jobs = [Job("", ServiceVisit(place), loads_kg[place]) for place in range(1, 7)]
    plan = planned([Group(["van"], country.legs(), 0, 0)], jobs, objective="energy")
    assert plan.energy_kj == pytest.approx(min(map(energy_kj, permutations(range(1, 7)))))
    assert plan.baseline.length_m <= plan.length_m + 0.1
    assert plan.baseline.energy_kj > plan.energy_kj


def test_each_depot_serves_its_side_and_a_tour_may_end_elsewhere():
    legs = road(0, 10, 90, 100, 80)
    plan = planned([Group(["west"], legs, 0, 0), Group(["east"], legs, 3, 4)], jobs_at(1, 2))
    assert [places(tour) for tour in plan.tours] == [[0, 1, 0], [3, 2, 4]]


def test_money_picks_the_vehicle_that_is_cheaper_for_the_whole_tour():
    legs = road(0, 10, 20, 30)
    dear_day = Group(["electric"], legs, 0, 0, rates=Rates(per_day=50, per_m=0.1))
    dear_km = Group(["diesel"], legs, 0, 0, rates=Rates(per_day=10, per_m=1))
    for jobs, name, cost in [(jobs_at(1), "diesel", 30), (jobs_at(1, 2, 3), "electric", 56)]:
        plan = planned([dear_day, dear_km], jobs, objective="cost")
        assert ([tour.name for tour in plan.tours], plan.cost) == ([name], pytest.approx(cost))


def test_a_vehicle_reloads_when_it_is_full():
    van = Group(["van"], road(0, 10, 11), 0, 0, capacity_kg=100, reload_places=[0], reload_s=7)
    plan = planned([van], jobs_at(1, 2, delivery_kg=80))
    stops = plan.tours[0].stops
    assert [stop.kind for stop in stops] == ["start", "job", "reload", "job", "end"]
    assert ([stop.load_kg for stop in stops], plan.time_s) == ([80, 0, 80, 0, 0], 49)


def test_shipments_that_do_not_fit_together_go_one_after_the_other():
    van = Group(["van"], road(0, 10, 50), 0, 0, capacity_kg=100)
    for load_kg, expected in [(50, [0, 1, 1, 2, 2, 0]), (60, [0, 1, 2, 1, 2, 0])]:
        plan = planned([van], jobs_at(1, 1, pickup_kg=load_kg, dropoff=ServiceVisit(2)))
        assert places(plan.tours[0]) == expected


def test_a_tour_leaves_late_rather_than_wait_with_the_heating_on():
    van = Group(["van"], road(0, 10, 20), 0, 0, battery=Battery(100), standing_kw=1)
    jobs = [Job("a", ServiceVisit(1, 5, 0, 2000)), Job("b", ServiceVisit(2, 5, 1000, 1000))]
    (tour,) = planned([van], jobs, objective="energy").tours
    assert (tour.time_s, tour.energy_kj) == pytest.approx((50, 50))


def test_a_break_is_taken_only_by_a_tour_that_spans_it():
    van = Group(["van"], road(0, 10, 100), 0, 0, breaks=[Break(30, 50, 150)])
    short, long = ([Job("", ServiceVisit(place, latest_s=100))] for place in (1, 2))
    assert planned([van], short).tours[0].rests == ()
    assert planned([van], long).tours[0].rests == ((1, 100, 130),)


@pytest.mark.parametrize(("plugs", "shift_s", "served"), [(2, 270, 2), (1, 270, 1), (1, 330, 2)])
def test_vehicles_take_turns_at_a_plug(plugs, shift_s, served):
    """Each must charge for 100 s, at 50 s on its way out or on its way back."""
    legs, battery = road(0, 50, 75), Battery(100, 1, 0, FLAT)
    vans = Group(["a", "b"], legs, 0, 0, 100, (0, shift_s), battery)
    plan = planned([vans], jobs_at(2, 2, delivery_kg=100), [Charger("", 1, 0.5, plugs)])
    assert len(plan.tours) == served


def test_what_the_depot_cannot_give_overnight_is_charged_by_day():
    vans = Group(["a", "b"], road(0, 30), 0, 0, 100, (0, 1000), Battery(100, 1, 0, FLAT))
    jobs, depots = jobs_at(1, 1, delivery_kg=100), [Depot("yard", 0, (2000, 2100), power_kw=0.9)]
    assert [each.cause for each in planned([vans], jobs, [], depots).unassigned] == ["no_room"]
    plan = planned([vans], jobs, [Charger("", 1, 1)], depots)
    assert not plan.unassigned
    assert sum(each.power_kw for each in plan.overnight) == pytest.approx(0.9)


def test_pinned_rounds_are_priced_as_they_stand_and_at_once():
    jobs = [
        Job("", ServiceVisit(place, order=at), vehicle="b") for at, place in enumerate([3, 1, 2])
    ]
    problem = Problem([Group(["a", "b"], road(0, 10, 20, 30), 0, 0)], jobs, objective="distance")
    ticks = count()
    (tour,) = solve(problem, time_limit_s=1000, clock=lambda: next(ticks)).tours
    assert (tour.name, places(tour), tour.length_m) == ("b", [0, 3, 1, 2, 0], 80)
    assert next(ticks) < 10


def test_a_pinned_job_comes_before_two_free_ones():
    van = Group(["van"], road(0, 10), 0, 0, capacity_kg=100)
    jobs = [*jobs_at(1, 1, delivery_kg=50), *jobs_at(1, delivery_kg=100, vehicle="van")]
    assert [each.job for each in planned([van], jobs).unassigned] == [0, 1]


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (Job("near", ServiceVisit(1, 0, 0, 120, 2), vehicle="van"), "'near' is reached at 00:19"),
        (
            Job("near", ServiceVisit(1, order=2), 60, vehicle="van"),
            "110 kg is more than the 100 kg",
        ),
    ],
)
def test_the_job_that_breaks_a_pinned_round_is_left_out_and_says_why(second, words):
    jobs = [second, Job("far", ServiceVisit(2, order=1), 50, vehicle="van")]
    (left,) = planned([Group(["van"], road(0, 60, 600), 0, 0, 100)], jobs).unassigned
    assert left.job == 0
    assert words in left.reason


@pytest.mark.parametrize(
    ("job", "cause", "words"),
    [
        (Job("", ServiceVisit(3)), "unreachable", "no route"),
        (Job("", ServiceVisit(1), delivery_kg=120), "capacity", "120 kg is more than the 100 kg"),
        (
            Job("", ServiceVisit(1, 0, 600, 300)),
            "window",
            "closes at 00:05, before it opens at 00:10",
        ),
        (Job("", ServiceVisit(1, latest_s=5)), "window", "reached at 00:00:10"),
        (Job("", ServiceVisit(1, 2000)), "window", "the shift ends at 00:20"),
        (Job("", ServiceVisit(1, 500, 400, 400)), "window", "break"),
        (Job("", ServiceVisit(2)), "range", "below the reserve"),
        (Job("", ServiceVisit(4)), "overnight", "overnight"),
    ],
)
def test_a_job_that_cannot_be_served_says_why(job, cause, words):
    legs, battery = road(0, 10, 60, math.nan, 40), Battery(100, 1, 0, FLAT)
    van = Group(["van"], legs, 0, 0, 100, (0, 1200), battery, [Break(60, 600, 700)])
    plan = planned([van], [job, *jobs_at(1)], [], [Depot("", 0, (2000, 2050), power_kw=1)])
    ((index, found, reason),) = plan.unassigned
    assert (index, found) == (0, cause)
    assert words in reason


def test_a_job_that_is_late_by_real_routes_moves_to_another_vehicle():
    def price(requests):
        lengths = [10.0 * abs(each.origin - each.destination) for each in requests]
        return [Leg.along(1.5 * length, length, [length]) for length in lengths]

    vans = Group(["a", "b"], road(0, 10, 20), 0, 0)
    jobs = [Job("", ServiceVisit(place, 10, latest_s=32)) for place in (1, 2)]
    problem = Problem([vans], jobs, objective="distance")
    plan = solve(problem, iterations=100)
    priced = solve(problem, iterations=100, price=price)
    assert (len(plan.tours), len(priced.tours), priced.unassigned) == (1, 2, ())
    assert priced.time_s == pytest.approx(1.5 * 60 + 20)


def test_a_job_that_only_the_matrix_makes_late_is_served():
    def price(requests):
        lengths = [10.0 * abs(each.origin - each.destination) for each in requests]
        return [Leg.along(0.8 * length, length, [length]) for length in lengths]

    vans = Group(["a", "b"], road(0, 10, 20), 0, 0)
    jobs = [Job("", ServiceVisit(2, latest_s=latest_s)) for latest_s in (17, 15)]
    plan = solve(Problem([vans], jobs, objective="distance"), iterations=10, price=price)
    assert [stop.arrive_s for stop in plan.tours[0].stops] == [0, 16, 32]
    [left] = plan.unassigned
    assert (left.job, "at 00:00:16 at the earliest" in left.reason) == (1, True)


@pytest.mark.parametrize("by", ["cancel", "ctrl-c"])
def test_an_interrupted_search_returns_its_best_plan(by):
    shares = []

    def on_progress(label, done, total):
        shares.append(done / total)
        if len(shares) == 4 and by == "cancel":
            request.cancel()
        elif len(shares) == 4:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    request = Request(on_progress)
    with request.active():
        plan = solve(random_day(2, jobs=20), iterations=100_000)
    assert plan.interrupted
    assert plan.tours
    assert shares == sorted(shares)
    assert shares[-1] < 0.5


def test_the_search_ends_by_its_clock():
    ticks = count()
    plan = solve(random_day(2, jobs=20), time_limit_s=300, clock=lambda: next(ticks))
    assert 300 <= next(ticks) < 320
    assert not plan.interrupted


def test_five_thousand_jobs_are_planned_and_one_more_is_refused():
    lengths = Country(np.random.default_rng(0), 400).length_m
    vans = Group([str(number) for number in range(260)], Legs(lengths, lengths), 0, 0, 20)
    jobs = [Job("", ServiceVisit(1 + number % 399), 1) for number in range(5000)]
    jobs[0] = replace(jobs[0], vehicle="0")
    assert solve(Problem([vans], jobs, objective="distance"), iterations=100).unassigned == ()
    with pytest.raises(LimitError, match="5,001 jobs"):
        Problem([vans], [*jobs, jobs[1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"objective": "money"}, "choose from energy"),
        ({"jobs": jobs_at(1, vehicle="vann")}, "did you mean 'van'"),
        ({"jobs": jobs_at(2)}, "'job 2' is at place 2"),
        ({"groups": [Group(["van"], road(0, 1), 0, 0)] * 2}, "two vehicles are named 'van'"),
        ({"depots": [Depot("yard", 0, (100, 200))]}, "only during the shift of 'van'"),
    ],
)
def test_a_bad_problem_is_named(change, message):
    van = Group(["van"], road(0, 1), 0, 0, battery=Battery(9, curve_kw=FLAT))
    with pytest.raises(InputError, match=message):
        Problem(**{"groups": [van], "jobs": []} | change)
