"""Paired savings against SciPy, and against the coverage that they claim."""

import math

import numpy as np
import pytest
from scipy import stats

from navsim.studies.outcome import Outcome
from navsim.studies.savings import paired_saving


def run(energy_kj, completed=None, status="ok", km=1.0):
    count = len(energy_kj)
    trips = {
        "name": ["same"] * count,
        "completed": completed or [True] * count,
        "energy_kj": list(energy_kj),
        "distance_km": [km] * count,
        "time_s": [60.0] * count,
    }
    return Outcome(status, trips=trips)


def repeats(energies_kj):
    return [run([energy_kj]) for energy_kj in energies_kj]


def test_the_interval_is_that_of_a_paired_t_test():
    old, new = np.random.default_rng(1).uniform(3000, 9000, (2, 9))
    saving = paired_saving(repeats(old), repeats(new), True, 0.9)
    expected = stats.ttest_rel(old / 3600, new / 3600).confidence_interval(0.9)
    assert (saving["saving_kwh_low"], saving["saving_kwh_high"]) == pytest.approx(expected)
    assert saving["saving_percent"] == pytest.approx(100 * (1 - new.sum() / old.sum()))


def test_the_interval_in_per_cent_covers_the_truth_as_often_as_it_says():
    random, covered = np.random.default_rng(2), 0
    for _ in range(400):
        old = random.uniform(500, 5000, 20)
        saving = paired_saving(repeats(old), repeats(old * random.normal(0.8, 0.1, 20)), True, 0.95)
        covered += saving["saving_percent_low"] < 20 < saving["saving_percent_high"]
    assert 0.91 < covered / 400 < 0.98


def test_a_trip_that_one_side_did_not_complete_is_no_saving():
    old, new = run([100, 200, 900]), run([90, 180, None], [True, True, False])
    saving = paired_saving([old], [new], False, 0.95)
    assert (saving["pairs"], saving["saving_percent"]) == (2, pytest.approx(10))


@pytest.mark.parametrize(("count", "by_repeat"), [(1, False), (8, False), (8, True)])
def test_where_nothing_is_random_there_is_no_interval(count, by_repeat):
    old, new = run([100, 200, 300]), run([95, 170, 290])
    saving = paired_saving([old] * count, [new] * count, by_repeat, 0.95)
    assert saving["saving_percent"] == pytest.approx(7.5)
    assert all(math.isnan(saving[key]) for key in saving if key.endswith(("_low", "_high")))


def test_the_pairs_range_is_given():
    saving = paired_saving([run([100, 200, -50])], [run([95, 170, -60])], False, 0.95)
    assert (saving["least_pair_percent"], saving["most_pair_percent"]) == pytest.approx((5, 15))


def test_repeats_pair_as_wholes_and_a_failed_one_drops_its_partner():
    old = [run([100, 100]), run([200, 200]), run([900, 900])]
    new = [run([90, 90]), run([170, 170]), Outcome("timeout")]
    saving = paired_saving(old, new, True, 0.95)
    assert (saving["pairs"], saving["saving_kwh"]) == (2, pytest.approx(40 / 3600))


def test_a_detour_can_save_per_km_and_cost_in_total():
    saving = paired_saving([run([100])], [run([120], km=2.0)], False, 0.95)
    assert saving["saving_percent"] == pytest.approx(-20)
    assert saving["per_km_saving_percent"] == pytest.approx(40)
    assert math.isnan(saving["saving_percent_low"])


def test_without_pairs_there_is_no_figure():
    saving = paired_saving([Outcome("crashed")], [run([100])], False, 0.95)
    assert saving["pairs"] == 0
    assert math.isnan(saving["saving_percent"])
