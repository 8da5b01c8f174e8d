"""The check must fail: a right plan is held against harder problems, and is falsified."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest

from planners.charging.equipment import Battery, Charger
from planners.charging.tour import Break, ServiceVisit
from planners.dispatch import checker
from planners.dispatch.checker import check
from planners.dispatch.problem import Depot, Group, Job, Problem
from planners.dispatch.solver import solve
from tests.planners.charging.test_fixed_route import FLAT, road

BATTERY = Battery(100, 1, 0.1, FLAT)


@pytest.fixture(scope="module")
def day():
    """Two like tours, each with a charge and a break."""
    vans = Group(["a", "b"], road(0, 50, 70), 0, 0, 100, (0, 400), BATTERY, [Break(20, 60, 120)])
    jobs = [Job(name, ServiceVisit(2, 10, 0, 75), 100, vehicle=name) for name in "ab"]
    depot = Depot("yard", 0, (1000, 1100), 2)
    problem = Problem([vans], jobs, [Charger("c", 1, 1, 2)], [depot], "time")
    plan = solve(problem, iterations=20)
    assert (len(plan.tours), check(problem, plan)) == (2, [])
    return problem, plan


def faults(problem, plan):
    return "\n".join(check(problem, plan))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"capacity_kg": 99}, "above its capacity"),
        ({"shift_s": (0, 150)}, "outside its shift"),
        ({"battery": replace(BATTERY, reserve=0.11)}, "below the reserve"),
        ({"battery": replace(BATTERY, charge=0.99)}, "does not begin with its charge"),
        ({"battery": replace(BATTERY, curve_kw=((0.3, 0.9), (1, 9)))}, "too short for its charge"),
        ({"battery": replace(BATTERY, curve_kw=())}, "no such charge"),
        ({"breaks": [Break(200, 60, 120)]}, "misses the break"),
        ({"legs": road(0, 50, 71)}, "does not reach stop"),
        ({"legs": road(0, 50, 70, dip_kj=[[[0, 0, 95], [0] * 3, [0] * 3]])}, "below the reserve"),
        ({"end": 1}, "from its start to its end"),
        ({"standing_kw": 0.1}, "kJ at stop"),
        ({"warm_up_kj": 1}, "kJ at stop 0"),
        ({"overnight_kw": 0.5}, "more power overnight"),
    ],
)
def test_a_lesser_vehicle(day, change, words):
    problem, plan = day
    assert words in faults(replace(problem, groups=[replace(problem.groups[0], **change)]), plan)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"visit": ServiceVisit(2, 10, 0, 60)}, "outside its window"),
        ({"visit": ServiceVisit(2, 11)}, "shorter than its service"),
        ({"vehicle": "b"}, "not served once by its vehicle"),
        ({"pickup_kg": 5}, "with 5 kg"),
        ({"dropoff": ServiceVisit(1)}, "not served once"),
    ],
)
def test_another_job(day, change, words):
    problem, plan = day
    jobs = [replace(problem.jobs[0], **change), problem.jobs[1]]
    assert words in faults(replace(problem, jobs=jobs), plan)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"chargers": [Charger("c", 1, 1, 1)]}, "2 vehicles charge at 'c'"),
        ({"chargers": [Charger("c", 1, 1, setup_s=5)]}, "too short for its charge"),
        ({"depots": [Depot("yard", 0, (1000, 1100), 1)]}, "above its limit"),
        ({"depots": [Depot("yard", 0, (1000, 1050))]}, "outside the depot's window"),
        ({"full_charges": True}, "cannot charge to"),
        ({"objective": "distance"}, "the plan costs"),
    ],
)
def test_a_harder_day(day, change, words):
    assert words in faults(replace(day[0], **change), day[1])


def test_a_plan_with_a_part_left_out_or_doubled(day):
    problem, plan = day
    assert "not served" in faults(problem, replace(plan, tours=plan.tours[:1]))
    assert "two tours" in faults(problem, replace(plan, tours=plan.tours[:1] * 2))
    assert "by the morning" in faults(problem, replace(plan, overnight=()))
    restless = tuple(replace(tour, rests=()) for tour in plan.tours)
    assert "misses the break" in faults(problem, replace(plan, tours=restless))


@pytest.mark.parametrize(
    "field",
    [
        "arrive_s",
        "depart_s",
        "load_kg",
        "arrive_charge",
        "depart_charge",
        "energy_kj",
        "lowest_charge",
    ],
)
@pytest.mark.parametrize("error", [-0.05, 0.05, float("nan")])
def test_any_false_figure_of_a_stop(day, field, error):
    problem, plan = day
    tour = plan.tours[0]
    for at, stop in enumerate(tour.stops[1:-1], 1):
        false = replace(stop, **{field: getattr(stop, field) + error})
        tours = (
            replace(tour, stops=(*tour.stops[:at], false, *tour.stops[at + 1 :])),
            plan.tours[1],
        )
        assert check(problem, replace(plan, tours=tours))


def test_it_imports_only_the_types_of_problems_and_plans():
    tree = ast.parse(Path(checker.__file__).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    names = [name.name for node in imports if "planners" in node.module for name in node.names]
    assert set(names) <= {
        *("Battery", "Charger", "Leg", "LegRequest", "TimedStop", "Tour", "ServiceVisit"),
        *("DispatchPlan", "Group", "Problem"),
    }
