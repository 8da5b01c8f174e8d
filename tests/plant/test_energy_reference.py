"""The energy model against FASTSim, over standard drive cycles."""

import csv
import math

import numpy as np
import pytest

from plant import Environment
from plant.energy.model import spend
from plant.energy.setup import energy_model, new_ledger
from plant.vehicle import load_vehicle

PRESET = {"2022_Renault_Zoe_ZE50_R135": "ev-hatch", "2012_Ford_Fusion": "sedan"}
REFERENCE_AIR_DENSITY = 1.1728


def drive_cycle(vehicle, path, hilly):
    times, speeds, grades = np.loadtxt(path, delimiter=",", skiprows=1).T
    model = energy_model(
        vehicle.with_environment(Environment(air_density_kgpm3=REFERENCE_AIR_DENSITY))
    )
    ledger = new_ledger(model)
    steps = zip(np.diff(times), speeds[:-1], speeds[1:], grades[1:] * hilly, strict=True)
    for dt, before, after, grade in steps:
        run = (before + after) / 2 * dt / math.hypot(1, grade)
        spend(model, ledger, dt, run, run * grade, before, after)
    return ledger


@pytest.mark.parametrize("row_number", range(10))
def test_cycles_match_fastsim(shared_data, row_number):
    with (shared_data / "vehicles/energy/fastsim_reference.csv").open() as file:
        row = list(csv.DictReader(file))[row_number]
    vehicle = load_vehicle(PRESET[row["vehicle"]])
    cycle = shared_data / f"vehicles/cycles/{row['cycle']}.csv"
    ledger = drive_cycle(vehicle, cycle, row["profile"] == "hilly")

    def error(joules, column):
        return joules / 1000 / float(row["km"]) / float(row[column]) - 1

    positive = error(ledger.wheel_positive_j, "wheel_pos_kJ_per_km")
    negative = error(ledger.wheel_negative_j, "wheel_neg_kJ_per_km")
    source = error(ledger.source_j, "source_kJ_per_km")
    print(
        vehicle.name, row["cycle"], row["profile"], f"{positive=:.2%} {negative=:.2%} {source=:.2%}"
    )
    assert abs(positive) < 0.01
    assert abs(negative) < 0.01
    assert abs(source) < (0.03 if vehicle.is_electric else 0.05)
