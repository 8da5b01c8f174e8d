"""`navsim fit`, here and on a server."""

import math

import grpc
import pytest

from navsim import load_vehicle
from service.grpc.generated import fitting_pb2 as pb
from service.grpc.generated import fitting_pb2_grpc, routing_pb2
from tests.navsim.logs import logbook


@pytest.fixture
def logs(tmp_path):
    return [logbook.write(tmp_path / f"{seed}.csv", logbook.trip(seed)) for seed in range(3)]


def test_the_fitted_file_extends_the_given_one(navsim, logs, tmp_path, server):
    (tmp_path / "car.yaml").write_text("extends: ev-hatch\nbattery: {capacity_kwh: 40}\n")
    out = tmp_path / "fitted/car.yaml"
    command = "fit", *logs, "--vehicle", tmp_path / "car.yaml", "--out", out
    fit = navsim(*command, "--json")
    assert "extends: ../car.yaml" in out.read_text()
    assert load_vehicle(out).battery.capacity_kwh == 40
    assert load_vehicle(out).drag_coefficient == fit["parameters"]["drag_coefficient"]
    assert (tmp_path / "fitted/car.fit.png").read_bytes().startswith(b"\x89PNG")
    cycle = navsim("cycle", logs[0], "--vehicle", out, "--json")
    assert cycle["energy_kj"] == pytest.approx(fit["trips"][0]["fitted_kj"])
    assert cycle["energy_kwh"] == pytest.approx(logbook.total_kwh(logbook.trip(0)), rel=0.02)
    assert navsim(*command, "--server", server.address, "--json") == fit
    assert "held out" in navsim("fit", *logs, "--vehicle", "ev-hatch").stdout


def test_a_fit_replaces_neither_its_vehicle_nor_a_picture_of_the_users(navsim, logs, tmp_path):
    (given := tmp_path / "car.yaml").write_text("extends: ev-hatch\n")
    navsim("fit", *logs, "--vehicle", given, "--out", given, status=2)
    assert given.read_text() == "extends: ev-hatch\n"
    assert not list(tmp_path.glob("*.png"))
    (tmp_path / "new.fit.png").write_text("mine")
    navsim("fit", *logs, "--vehicle", given, "--out", tmp_path / "new.yaml", status=2)
    assert (tmp_path / "new.fit.png").read_text() == "mine"


@pytest.mark.parametrize(
    ("trace", "trip", "message"),
    [
        ({}, {}, ""),
        ({"ambient_c": [5]}, {}, "ambient_c for each row"),
        ({"height_m": [0, math.nan]}, {}, "height_m for each row"),
        ({}, {"rows": [0, 2]}, "rising rows"),
        ({}, {"unit": "gal"}, "'kwh' or 'l'"),
        ({}, {"used": []}, "no measurement"),
        ({}, {"payload_kg": -5}, "payload_kg"),
    ],
)
def test_a_request_from_another_language(server, trace, trip, message):
    measured = {"trace": pb.SpeedTrace(time_s=[0, 600], speed_mps=[20, 20], **trace), "used": [2]}
    request = pb.FitRequest(
        vehicle=routing_pb2.Vehicle(preset="ev-hatch"), trips=[pb.MeasuredTrip(**measured | trip)]
    )
    with grpc.insecure_channel(server.address) as channel:
        call = fitting_pb2_grpc.FittingStub(channel).FitVehicle
        if not message:
            assert call(request).trips[0].fitted_kj == pytest.approx(7200, rel=0.03)
            return
        with pytest.raises(grpc.RpcError, match=message) as refused:
            call(request)
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_worse_fit_is_not_kept_here_and_on_a_server(navsim, shared_data, server):
    names = "A01", "B02", "B05", "B11"
    logs = [shared_data / f"vehicles/bmw_i3/Trip{name}.csv" for name in names]
    for where in ((), ("--server", server.address)):
        said = navsim("fit", *logs, "--vehicle", "ev-hatch", *where)
        assert "did worse on held-out trips, so no change is kept" in said.stdout
        assert "worse than ev-hatch as given" in said.stderr
