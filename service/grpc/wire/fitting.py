"""Speed traces, cycles and fits on the wire."""

import json
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from navcore.errors import InputError
from navsim.logs.conditioning import trace_of_log
from navsim.logs.cycle.driving import CycleResult, Miss
from navsim.logs.cycle.weather import cycle_rows
from navsim.logs.fit.result import Estimate, FitResult, TripFit
from navsim.logs.fit.trips import MeasuredTrip
from navsim.logs.log import Log
from navsim.logs.options import TraceOptions
from navsim.logs.trace import Trace
from plant.environment import COLDEST_C, HOTTEST_C
from plant.vehicle import Vehicle
from service.grpc.generated import fitting_pb2 as pb
from service.grpc.generated import routing_pb2
from service.grpc.wire.routing import read_vehicle

_SURROUNDINGS = {
    "ambient_c": (COLDEST_C, HOTTEST_C),
    "height_m": (-1e5, 1e5),
    "heading_rad": (-1e6, 1e6),
}
_COLUMNS = ("time_s", "speed_mps", "grade", "paused", *_SURROUNDINGS)
_TOTALS = ("distance_m", "height_m", "energy_j", "stored_j", "reached_mps")


def trace_message(trace: Trace) -> pb.SpeedTrace:
    columns = {name: getattr(trace, name) for name in _COLUMNS}
    given = {name: values.tolist() for name, values in columns.items() if values is not None}
    return pb.SpeedTrace(name=trace.name, **given)


def trip_message(trip: MeasuredTrip) -> pb.MeasuredTrip:
    return pb.MeasuredTrip(
        trace=trace_message(trip.trace),
        used=trip.used.tolist(),
        rows=trip.rows.tolist(),
        unit=trip.unit,
        payload_kg=trip.payload_kg,
    )


def read_trip(message: pb.MeasuredTrip) -> MeasuredTrip:
    trace, used = read_speed_trace(message.trace), np.array(message.used)
    last = len(trace.time_s) - 1
    rows = np.array(message.rows or ([0, last] if len(used) == 1 else range(last + 1)))
    unit: Any = message.unit or "kwh"
    payload_kg = message.payload_kg if message.HasField("payload_kg") else None
    return MeasuredTrip(trace, rows, used, unit, payload_kg)


def read_speed_trace(message: pb.SpeedTrace) -> Trace:
    name = message.name or "trace"
    trace = Trace.from_arrays(
        message.time_s, message.speed_mps, message.grade or 0.0, name, message.paused or False
    )
    given: dict[str, Any] = {}
    for column, (low, high) in _SURROUNDINGS.items():
        if len(values := np.array(getattr(message, column))):
            if len(values) != len(trace.time_s) or not low <= values.min() <= values.max() <= high:
                raise InputError(f"{name}: give {column} for each row, from {low:g} to {high:g}")
            given[column] = values
    trace = replace(trace, **given)
    return trace if message.grade or trace.height_m is None else _graded_by_heights(trace)


def _graded_by_heights(trace: Trace) -> Trace:
    rows, outing = np.arange(len(trace.time_s)), np.cumsum(trace.paused, dtype=np.int64)
    log = Log(trace.name, rows, trace.time_s, trace.speed_mps, None, trace.height_m)
    graded = trace_of_log(replace(log, outing=outing, line_word="row"), None, TraceOptions())
    return replace(trace, grade=np.interp(trace.time_s, graded.time_s, graded.grade))


def cycle_message(result: CycleResult) -> pb.DriveTraceReply:
    return pb.DriveTraceReply(
        summary_json=json.dumps(result.summary()),
        vehicle=routing_pb2.Vehicle(description=result.vehicle.model_dump_json()),
        misses=[pb.TraceMiss(**asdict(miss)) for miss in result.misses],
        **{name: result.rows[name].tolist() for name in _TOTALS},
    )


def read_cycle(message: pb.DriveTraceReply, trace: Trace) -> CycleResult:
    rows = cycle_rows(trace)
    for name in _TOTALS:
        rows[name] = getattr(message, name)
    vehicle = read_vehicle("", message.vehicle.description)
    misses = [_as(Miss, miss) for miss in message.misses]
    return CycleResult(vehicle, json.loads(message.summary_json)["ledger"], misses, rows)


def fit_message(fit: FitResult) -> pb.FitReply:
    return pb.FitReply(
        vehicle=routing_pb2.Vehicle(description=fit.vehicle.model_dump_json()),
        changes_json=json.dumps(fit.changes),
        estimates=[pb.Estimate(key=key, **asdict(each)) for key, each in fit.estimates.items()],
        confounded=[pb.ConfoundedPair(first=a, second=b) for a, b in fit.confounded],
        trips=[pb.TripFit(**asdict(trip)) for trip in fit.trips],
        kept_share=fit.kept_share,
        median_error=fit.median_error,
        median_error_before=fit.median_error_before,
    )


def read_fit(message: pb.FitReply, given: Vehicle) -> FitResult:
    trips = [
        _as(TripFit, trip, **{} if trip.HasField("held_out_kj") else {"held_out_kj": None})
        for trip in message.trips
    ]
    estimates = {each.key: _as(Estimate, each) for each in message.estimates}
    confounded = [(pair.first, pair.second) for pair in message.confounded]
    changes = json.loads(message.changes_json)
    return FitResult(given, changes, estimates, confounded, trips, message.kept_share)


def _as(kind: Any, message: Any, **others: Any) -> Any:
    return kind(**{each.name: getattr(message, each.name) for each in fields(kind)} | others)
