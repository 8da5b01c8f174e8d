"""From a study file to its runs, and what is refused before any of them starts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError
from navcore.errors import collect_warnings
from navsim.studies.plan import run_seed
from navsim.studies.running import plan_study, run_study

CYCLE = {"cycle": "trace.csv", "vehicle": "sedan"}


def test_cases_times_grid_times_repeats(declare):
    cases = [{"name": "petrol"}, {"name": "electric", "vehicle": "ev-hatch"}]
    grid = {"vehicle": {"charge": {"from": 0.1, "to": 0.3, "step": 0.1}}, "trace.flat": True}
    plan = plan_study(declare(base=CYCLE, cases=cases, grid=grid, repeats=2, baseline="petrol"))
    assert [case.values["vehicle.charge"] for case in plan.cases] == [0.1, 0.2, 0.3] * 2
    assert [(run.case.index, run.repeat) for run in plan.runs[:3]] == [(0, 0), (0, 1), (1, 0)]
    assert plan.baselines == [0, 1, 2, 0, 1, 2]
    assert plan.label(plan.cases[4]) == "electric, charge 0.2, flat true"


def test_a_baseline_pairs_cases_that_agree_on_all_else(declare):
    grid = {"vehicle.payload_kg": [0, 100], "vehicle": ["sedan", "ev-hatch"]}
    path = declare(base=CYCLE, grid=grid, baseline={"vehicle.payload_kg": 100.0})
    assert plan_study(path).baselines == [2, 3, 2, 3]
    assert plan_study(declare(base=CYCLE, grid=grid)).baselines == [0, 0, 0, 0]


def test_a_swept_file_need_not_be_in_the_base(declare):
    plan = plan_study(declare(grid={"cycle": ["trace.csv"], "vehicle": ["sedan", "ugv"]}))
    assert (plan.study.base.kind, len(plan.runs)) == ("cycle", 2)


def test_seeds_follow_from_the_root_and_the_index(declare):
    study = {"base": CYCLE, "grid": {"vehicle.payload_kg": [0, 100]}, "repeats": 2, "seed": 7}
    seeds = [run_seed(7, index) for index in range(4)]
    assert [run.seed for run in plan_study(declare(**study)).runs] == seeds
    assert [run.seed for run in plan_study(declare(**study, common_seeds=True)).runs] == seeds[
        :2
    ] * 2
    assert run_seed(8, 0) not in seeds


@given(st.integers(0, 2**63 - 1))
def test_no_two_runs_share_a_seed(root):
    seeds = {run_seed(root, index) for index in range(500)}
    assert len(seeds) == 500
    assert all(0 <= seed < 2**31 for seed in seeds)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"grid": {"payload_kg": [1]}}, r"line 3: payload_kg: unknown key.*'vehicle.payload_kg'"),
        ({"grid": {"vehicle.paylod_kg": [1]}}, "line 3: .*did you mean 'payload_kg'"),
        ({"grid": {"conditions.gripp": [1]}}, "line 3: .*did you mean 'grip'"),
        ({"grid": {"route.objective": ["time"]}}, "route.objective: unknown key"),
        ({"grid": {"vehicle.payload_kg": [0, 10, -5]}}, "payload_kg.*not -5"),
        ({"grid": {"vehicle": ["sedan", "sedna"]}}, "did you mean 'sedan'"),
        ({"grid": {"cycle": ["trace.csv", "other.csv"]}}, "other.csv: no such"),
        ({"cases": [{"vehicle": "sedan"}, {"vehicel": "truck"}]}, "did you mean 'vehicle'"),
        ({"grid": {"vehicle": []}}, "vehicle has no values"),
        ({"grid": {"vehicle.payload_kg": [5, 5.0]}}, "is there twice"),
        ({"grid": {"vehicle.charge": {"from": 0, "to": 1, "step": 0}}}, "step"),
        ({"grid": {"vehicle.charge": {"from": 0, "to": 1, "step": 1e-12}}}, "past the limit"),
        ({"grid": {"seed": [1, 2]}}, "seeds are not swept"),
        ({"grid": {"vehicle": ["sedan"]}, "cases": [{"vehicle": "truck"}]}, "keep one"),
        ({"grid": {"vehicle": ["sedan"]}, "baseline": {"vehicle": "ugv"}}, "no case has"),
        ({"grid": {"vehicle": ["sedan"]}, "baseline": {"vehicl": "sedan"}}, "is not swept"),
        ({"repeats": 10**9}, "past the limit"),
        ({"version": 2}, "version"),
        ({"base": {"cycle": "trace.csv"}}, "'vehicle' is missing"),
        ({"base": {**CYCLE, "episode": "e.yaml"}}, "give one of"),
        ({"base": {**CYCLE, "drive": "full"}}, "'drive' does not go with 'cycle'"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(declare, tmp_path, keys, message):
    with pytest.raises(InputError, match=f"study.yaml.*{message}"):
        run_study(declare(**{"base": CYCLE, **keys}))
    assert not (tmp_path / "study-results").exists()


@pytest.mark.parametrize("file", ["town/town.sumocfg", "scenarios/braking.xosc"])
def test_an_episode_refuses_a_key_that_it_does_not_know(declare, examples, file):
    with pytest.raises(InputError, match=r"study.yaml, line 3: .*Frictoin"):
        plan_study(declare(base=str(examples / file), grid={"Frictoin": [0.5]}))


def test_values_that_only_clash_are_left_to_their_rows(declare):
    grid = {"vehicle": ["sedan", "truck"], "vehicle.payload_kg": [0, 900]}
    with collect_warnings() as warnings:
        plan_study(declare(base=CYCLE, grid=grid))
    assert "'sedan, payload_kg 900' cannot run" in warnings[0]
