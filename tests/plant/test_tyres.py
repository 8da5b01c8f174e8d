import math
import re
from pathlib import Path

import numpy as np
import pytest

from navcore.errors import InputError
from plant import Tyre, Vehicle, load_vehicle
from plant.tyres.magic_formula import cornering_stiffness_n
from tests.plant.rigs import DYNAMIC, G, imbalance, on_slope, run

SMALL = Path(__file__).parents[2] / "examples" / "tyre.tir"


def written(tmp_path, *changes):
    text = SMALL.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    path = tmp_path / "tyre.tir"
    path.write_text(text)
    return path


def with_tyre(name, path):
    return load_vehicle(Vehicle(extends=name, tyres={"file": str(path)}), ".")


def test_forces_match_the_reference_tables(shared_data):
    tables = sorted((shared_data / "vehicles/tyres").glob("*.forces.csv"))
    assert len(tables) == 7
    for table in tables:
        rows = np.genfromtxt(table, delimiter=",", names=True)
        tyre = Tyre.read(str(table).replace(".forces.csv", ".tir"))
        forces = tyre.forces(rows["Fz_N"], rows["kappa"], rows["alpha_rad"])
        columns = [name for name in rows.dtype.names if name in forces]
        worst = max(np.abs(forces[c] - rows[c]).max() / np.abs(rows[c]).max() for c in columns)
        print(f"{table.name}: {worst:.1e} of peak in {len(columns)} columns")
        assert worst < 0.01


def test_forces_match_the_formula_written_out():
    def curve(b, c, e, x):
        return c * math.atan(b * x - e * (b * x - math.atan(b * x)))

    load, kappa, slip = 6000.0, 0.07, math.tan(0.1)
    along = 1.05 * load * math.sin(curve(22 / (1.6 * 1.05), 1.6, 0.3, kappa))
    stiffness = -18 * 4000 * math.sin(2 * math.atan(load / (1.8 * 4000)))
    across = (
        0.925 * load * math.sin(curve(stiffness / (1.3 * 0.925 * load), 1.3, -0.5, slip + 0.002))
    )
    left_x = math.cos(curve(12 * math.cos(math.atan(10 * kappa)), 1.1, 0, slip))
    left_y = math.cos(curve(8 * math.cos(math.atan(7 * slip)), 1.05, 0, kappa))
    forces = Tyre.read(SMALL).forces(load, kappa, 0.1)
    assert list(forces.values()) == pytest.approx([along, across, along * left_x, across * left_y])


def test_mf6_files_use_their_pressure_and_pky4(tmp_path):
    path = written(
        tmp_path,
        ("[SHAPE]", "FITTYP = 62\n[OPERATING_CONDITIONS]\nINFLPRES = 3e5\nNOMPRES = 2e5\n[SHAPE]"),
        ("PKY2 = 1.8", "PKY2 = 1.8\nPKY4 = 1.6\nPPY1 = 0.4\nPPY2 = 1\nPPY3 = -0.2\nPPY4 = -0.2"),
    )
    tyre = Tyre.read(path)
    expected = -18 * 4000 * 1.2 * math.sin(1.6 * math.atan(1 / (1.8 * 1.5)))
    assert cornering_stiffness_n(tyre.formula, 4000.0) == pytest.approx(expected)
    peak = np.abs(tyre.forces(4000, 0, np.linspace(0, 0.6, 999))["Fy0_N"]).max()
    assert peak == pytest.approx(4000 * (1 - 0.1 - 0.05), rel=1e-4)


def test_a_lifted_wheel_has_no_force():
    assert not np.any(list(Tyre.read(SMALL).forces([0, -100], 0.1, 0.1).values()))


@pytest.mark.parametrize(
    "changes",
    [
        [("\n", "\r\n")],
        [("PCX1 = 1.6", "pcx1\t=\t1,6"), ("[VERTICAL]", "[vertical]")],
        [("'newton'", "'knewton'"), ("4000", "4")],
        [("2.0e-003", "2.0D-03")],
        [("PDX1 = 1.1", "PDX1 = 1.1 ! measured\nPDX1 = 1.10")],
    ],
)
def test_files_as_people_save_them(tmp_path, changes):
    assert Tyre.read(written(tmp_path, *changes)).coefficients == Tyre.read(SMALL).coefficients


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PDX1 = 1.1", "PDX1 = abc", "line 22: [LONGITUDINAL_COEFFICIENTS] PDX1: 'abc' is not a"),
        ("PDX1 = 1.1", "PDX1 = nan", "[LONGITUDINAL_COEFFICIENTS] PDX1: 'nan' is not a number"),
        ("PDX2 = -0.1", "PDX2 -0.1", "[LONGITUDINAL_COEFFICIENTS] PDX2 has no '='"),
        ("PDX2 = -0.1", "PDX2 =", "[LONGITUDINAL_COEFFICIENTS] PDX2: the value is missing"),
        ("PKY1 = -18", "", "[LATERAL_COEFFICIENTS] PKY1 is missing"),
        ("FNOMIN = 4000", "FNOMIN = 0", "[VERTICAL] FNOMIN is 0"),
        ("PCY1 = 1.3", "PCY1 = 1.3\nPCY1 = 1.4", "PCY1 is given twice"),
        ("'PAC2002'", "'PAC89'", "[MODEL] PROPERTY_FILE_FORMAT is 'PAC89'"),
        ("[SHAPE]", "FITTYP = 70\n[SHAPE]", "[MODEL] FITTYP is 70"),
        ("'newton'", "'stone'", "[UNITS] FORCE is 'stone'"),
        ("[", "", "has no [SECTION]"),
    ],
)
def test_a_broken_file_names_the_section_and_key(tmp_path, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Tyre.read(written(tmp_path, (old, new)))


@pytest.mark.parametrize(
    ("point", "message"),
    [((4000, 0, 12), "alpha_rad is 12; it is in radians"), ((math.nan, 0, 0), "Fz_N is nan")],
)
def test_impossible_points_are_refused(point, message):
    with pytest.raises(InputError, match=message):
        Tyre.read(SMALL).forces(*point)


def test_a_vehicle_keeps_its_tyre_file_within_it(tmp_path):
    tyre = written(tmp_path)
    (tmp_path / "car.yaml").write_text("extends: sedan\ntyres:\n  file: tyre.tir\n")
    sent = load_vehicle(tmp_path / "car.yaml").model_dump_json()
    tyre.unlink()
    received = load_vehicle(Vehicle.model_validate_json(sent))
    assert received.tyres.coefficients == Tyre.read(SMALL).coefficients
    with pytest.raises(InputError, match="has not been read"):
        load_vehicle(Vehicle(extends="sedan", tyres={"file": str(SMALL)}))


SIGNS_AND_TERMS = {
    "as it is": [],
    "other signs": [("PDY1 = 1.0", "PDY1 = -1.0"), ("-0.15", "0.15"), ("-18", "18")],
    "no combined slip": [("RBX1 = 12", ""), ("RBY1 = 8", "")],
}


@pytest.mark.parametrize("kind", DYNAMIC)
@pytest.mark.parametrize("changes", SIGNS_AND_TERMS)
def test_a_plant_drives_on_a_tyre_file(tmp_path, kind, changes):
    vehicle = with_tyre("sedan", written(tmp_path, *SIGNS_AND_TERMS[changes]))
    plants = on_slope(vehicle, kind, 0.0, speed_mps=20.0, grip=0.6)
    assert run(plants, 3)["y_m"] == pytest.approx(4000, abs=1e-6)

    def stiffness(share):
        load = share * vehicle.weight_n / 2
        return 18 * 4000 * math.sin(2 * math.atan(load / 7200)) / load

    rear = vehicle.rear_load_share
    understeer = (1 / stiffness(1 - rear) - 1 / stiffness(rear)) / G
    expected = 20 * 0.005 / (vehicle.wheelbase_m + understeer * 20**2)
    assert run(plants, 4, steer_rad=0.005)["yaw_rate_rps"] == pytest.approx(expected, rel=0.03)

    most = 0.0
    for _ in range(40):
        run(plants, 0.05, steer_rad=0.2, pedals=True, brake=1.0)
        wheels = plants.wheels(0)
        most = max(most, np.hypot(wheels["force_x_n"], wheels["force_y_n"]).sum())
    assert 0.85 < most / (0.6 * vehicle.weight_n) < 1.12


def test_every_shared_tyre_drives_and_parks(shared_data):
    for path in sorted((shared_data / "vehicles/tyres").glob("*.tir")):
        nominal_n = Tyre.read(path).formula.nominal_n
        name = min(
            ("ugv", "sedan", "hmmwv", "truck"),
            key=lambda n: abs(load_vehicle(n).weight_n / 4 - nominal_n),
        )
        plants = on_slope(with_tyre(name, path), "full", 0.15, 0.7)
        assert run(plants, 5, accel_mps2=0.6, steer_rad=0.05)["speed_mps"] == pytest.approx(
            3, abs=0.3
        )
        parked = run(plants, 12, accel_mps2=-1.0)
        assert run(plants, 10)["x_m"] == pytest.approx(parked["x_m"], abs=1e-3)
        assert abs(imbalance(plants.ledgers[0])) < 0.01


def test_other_tools_names_and_comments_are_understood(tmp_path):
    text = SMALL.read_text().replace("LFZO = 1", "LFZ0 = 0.9 % scaled")
    (tmp_path / "t.tir").write_text(text + "[TIRE_CONDITIONS]\nIP = 3e5 // now\nIP_NOM = 2e5\n")
    read = Tyre.read(tmp_path / "t.tir").coefficients
    assert (read["LFZO"], read["INFLPRES"], read["NOMPRES"]) == (0.9, 3e5, 2e5)
