"""Samples of what `python -m benchmarks dispatch` measures, stopped by iterations."""

import pytest

from benchmarks import dispatch_cases as cases
from planners.dispatch.solver import solve


def test_the_best_known_plans_of_schneiders_small_instances(shared_data):
    small = [case for case in cases.schneider(shared_data / "dispatch") if "_" not in case.name]
    matched = 0
    for case in small:
        plan = solve(case.problem, iterations=1500)
        assert not plan.unassigned
        # They are optimal or nearly, so a much better plan would have broken a rule.
        assert (len(plan.tours), plan.length_m) > (case.vehicles, 0.99 * case.distance)
        matched += case.is_matched(len(plan.tours), plan.length_m)
    assert (len(small), matched >= 33) == (36, True)


@pytest.mark.parametrize(
    ("read", "name"),
    [
        (cases.schneider, "r101_21"),
        (cases.uchoa, "X-n101-k25"),
        (cases.solomon, "R101"),
        (cases.li_lim, "lr101"),
        (cases.homberger, "C1_10_1"),
    ],
)
def test_a_short_search_comes_near_the_best_known_plan(shared_data, read, name):
    case = next(case for case in read(shared_data / "dispatch") if case.name == name)
    plan = solve(case.problem, iterations=15_000)
    assert not plan.unassigned
    assert len(plan.tours) <= (case.vehicles or len(plan.tours))
    assert plan.length_m == pytest.approx(case.distance, rel=0.03)
