"""Against FASTSim, the EPA's measurements, a dynamometer and real logs. Run with -s for figures."""

import csv
from collections import defaultdict

import numpy as np
import pytest

from navcore.errors import collect_warnings
from navsim.logs.cycle.driving import drive_trace
from navsim.logs.reading import read_trace
from plant.vehicle import Vehicle

PRESETS = {"2022_Renault_Zoe_ZE50_R135": "ev-hatch", "2012_Ford_Fusion": "sedan"}
KM_PER_MILE, LITRES_PER_GALLON, KWH_PER_GALLON = 1.609344, 3.785412, 33.705
EPA_TESTS = {
    ("Electricity", "81"): ("electric", "udds"),
    ("Electricity", "84"): ("electric", "hwfet"),
    ("Tier 2 Cert Gasoline", "21"): ("petrol", "udds"),
    ("Tier 2 Cert Gasoline", "31"): ("petrol", "udds"),
    ("Tier 2 Cert Gasoline", "3"): ("petrol", "hwfet"),
    ("Tier 2 Cert Gasoline", "90"): ("petrol", "us06"),
}

EPA_BOUNDS = {
    ("electric", "udds"): (0.10, 0.10),
    ("electric", "hwfet"): (0.062, 0.079),
    ("petrol", "udds"): (0.093, 0.086),
    ("petrol", "hwfet"): (0.102, 0.096),
    ("petrol", "us06"): (0.073, 0.078),
}
"""On the median error of all makers, and of those that were held out."""


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_fastsim_flat_and_hilly(shared_data):
    for row in rows_of(shared_data / "vehicles/energy/fastsim_reference.csv"):
        relief = {"grade_column": "hilly_grade"} if row["profile"] == "hilly" else {"flat": True}
        trace = read_trace(shared_data / f"vehicles/cycles/{row['cycle']}.csv", **relief)
        result = drive_trace(trace, PRESETS[row["vehicle"]], air_density_kgpm3=1.1728)
        ours = result.figures()
        positive, negative, source = (
            ours[f"{key}_kj"] / ours["distance_km"] / float(row[f"{column}_kJ_per_km"]) - 1
            for key, column in [
                ("wheel_positive", "wheel_pos"),
                ("wheel_negative", "wheel_neg"),
                ("energy", "source"),
            ]
        )
        print(
            *list(row.values())[:3], f"wheel {positive:+.2%} {negative:+.2%} source {source:+.2%}"
        )
        assert ours["distance_km"] == pytest.approx(float(row["km"]), abs=1e-4)
        assert max(abs(positive), abs(negative)) < 0.01
        assert abs(source) < (0.03 if result.vehicle.is_electric else 0.05)
        assert not result.misses


def epa_vehicle(row, kind):
    return Vehicle(
        road_load={
            "a_lbf": row["Target Coef A (lbf)"],
            "b_lbf_per_mph": row["Target Coef B (lbf/mph)"],
            "c_lbf_per_mph2": row["Target Coef C (lbf/mph**2)"],
            "test_weight_lb": row["Equivalent Test Weight (lbs.)"],
        },
        driveline={"drive": {"F": "front", "R": "rear"}.get(row["Drive System Code"], "all")},
        **{
            "motor" if kind == "electric" else "engine": {
                "power_w": 745.7 * float(row["Rated Horsepower"])
            }
        },
    )


def epa_error(row, kind, trace):
    ours, listed = drive_trace(trace, epa_vehicle(row, kind)).figures(), float(row["RND_ADJ_FE"])
    miles = ours["distance_km"] / KM_PER_MILE
    if kind == "petrol":
        return ours["fuel_l"] / (miles / listed * LITRES_PER_GALLON) - 1
    # All say MPG, but those under 50 are kWh per 100 miles. Both are measured at the socket.
    kwh_per_mile = listed / 100 if listed < 50 else KWH_PER_GALLON / listed
    return ours["socket_kwh"] / (miles * kwh_per_mile) - 1


@pytest.mark.parametrize("every", [7, pytest.param(1, marks=pytest.mark.validate)])
def test_epa_city_and_highway(shared_data, every):
    folder = shared_data / "vehicles"
    traces = {n: read_trace(folder / f"cycles/{n}.csv", flat=True) for _, n in EPA_TESTS.values()}
    tests = defaultdict(list)
    for row in rows_of(folder / "energy/epa_test_cars_2022.csv"):
        test = EPA_TESTS.get((row["Test Fuel Type Description"], row["Test Procedure Cd"]))
        if test and float(row["RND_ADJ_FE"] or 0) > 0:
            tests[test].append(row)
    makers = sorted(
        {
            r["Vehicle Manufacturer Name"].lower()
            for t in tests.values()
            for r in t
            if r["Test Procedure Cd"] != "90"
        }
    )
    for (kind, cycle), rows in sorted(tests.items()):
        rows = rows[::every]
        errors = np.array([epa_error(row, kind, traces[cycle]) for row in rows])
        # The defaults were chosen on every other maker, in alphabetical order.
        unseen = np.array([r["Vehicle Manufacturer Name"].lower() not in makers[::2] for r in rows])
        print(
            f"{kind} {cycle}: {len(rows)} tests, median error {np.median(abs(errors)):.1%}, "
            f"bias {np.median(errors):+.1%}, 90th percentile {np.quantile(abs(errors), 0.9):.1%}; "
            f"{unseen.sum()} of other makers, {np.median(abs(errors[unseen])):.1%}"
        )
        assert np.median(abs(errors)) <= 0.12
        if every == 1:
            overall, held_out = EPA_BOUNDS[kind, cycle]
            assert np.median(abs(errors)) <= overall
            assert np.median(abs(errors[unseen])) <= held_out


@pytest.mark.parametrize("test", [61811011, 61811012, 61811013])
def test_camry_on_the_dynamometer(shared_data, test):
    path = shared_data / f"vehicles/energy/dyno_{test}.csv"
    road_load = {"a_lbf": 25.587, "b_lbf_per_mph": 0.19688, "c_lbf_per_mph2": 0.016371}
    camry = Vehicle(
        road_load={**road_load, "test_weight_lb": 3625},
        engine={"power_w": 151e3, "fuel_j_per_l": 0.743 * 42.6e6},
        driveline={"drive": "front"},
    )
    result = drive_trace(read_trace(path), camry)
    time_s, flow_ccps, _ = np.loadtxt(path, delimiter=",", skiprows=1).T
    measured_l, ours_l = np.trapezoid(flow_ccps, time_s) / 1000, result.figures()["fuel_l"]
    print(f"{test}: {result.distance_km:.1f} km, {ours_l:.3f} L for {measured_l:.3f} L measured")
    assert ours_l == pytest.approx(measured_l, rel=0.15)


@pytest.mark.parametrize("name", ["T3_04_22_2021_1", "T3_05_25_2021_1", "T3_06_07_2021"])
def test_twizy_logs_load_as_they_are(shared_data, name):
    path = shared_data / f"vehicles/trips_twizy/{name}.csv"
    rows = rows_of(path)
    twizy = Vehicle(
        curb_mass_kg=550, drag_coefficient=0.64, frontal_area_m2=1.5, motor={"power_w": 13e3}
    )
    with collect_warnings():
        traces = read_trace(path, speed_unit="km/h"), read_trace(path)
    by_speed, by_position = (drive_trace(trace, twizy).figures() for trace in traces)
    for found in (by_speed, by_position):
        print(name, {key: round(found[key], 2) for key in ("distance_km", "climb_m", "energy_kwh")})
        rise_m = float(rows[-1]["ALT"]) - float(rows[0]["ALT"])
        # One log reads 143 m and 164 m within its first 50 m.
        assert found["climb_m"] - found["descent_m"] == pytest.approx(rise_m, abs=21)
        assert found["climb_m"] < 250
    assert by_speed["distance_km"] == pytest.approx(
        sum(float(r["Speed"]) for r in rows) / 3600, rel=1e-3
    )
    # The logs' own two instruments differ by up to 6.4%.
    assert by_position["distance_km"] == pytest.approx(by_speed["distance_km"], rel=0.07)
    assert by_position["energy_kj"] == pytest.approx(by_speed["energy_kj"], rel=0.2)
    assert max(np.abs(trace.grade).max() for trace in traces) < 0.15


def test_a_trip_with_its_unit_as_the_column_name(shared_data):
    path = shared_data / "vehicles/cycles/tsdc_trip_42648.csv"
    trace, columns = read_trace(path), np.loadtxt(path, delimiter=",", skiprows=1).T
    assert np.array_equal([trace.time_s, trace.speed_mps, trace.grade], columns)
