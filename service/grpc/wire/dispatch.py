"""A planned day on the wire."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

from navsim.days.plan import (
    DayPlan,
    DayTour,
    LeftJob,
    NightCharge,
    TakenBreak,
    TourStop,
    TrackPoint,
)
from navsim.days.reading.day import Day
from service.grpc.generated import dispatch_pb2 as pb
from service.grpc.wire.common import frame_message, read_frame

_COLUMNS = TrackPoint.dtype.names or ()
_OF_A_TOUR = [f.name for f in fields(DayTour) if f.name not in ("stops", "breaks", "track")]
_OF_A_STOP = [f.name for f in fields(TourStop) if f.name != "notes"]


def tour_message(tour: DayTour, with_track: bool) -> pb.DayTour:
    track = {name: tour.track[name].tolist() for name in _COLUMNS}
    return pb.DayTour(
        **{name: getattr(tour, name) for name in _OF_A_TOUR},
        stops=[pb.TourStop(**asdict(stop)) for stop in tour.stops],
        breaks=[pb.TakenBreak(**taken._asdict()) for taken in tour.breaks],
        track=pb.TourTrack(**track) if with_track else None,
    )


def result_message(plan: DayPlan) -> pb.DayResult:
    return pb.DayResult(
        frame=frame_message(plan.frame),
        totals=plan.totals(),
        unassigned=[pb.LeftJob(**job._asdict()) for job in plan.unassigned],
        overnight=[pb.NightCharge(**night._asdict()) for night in plan.overnight],
        shortest=plan.shortest,
        interrupted=plan.interrupted,
    )


def read_plan(day: Day, tours: Sequence[pb.DayTour], result: pb.DayResult) -> DayPlan:
    return DayPlan(
        day,
        read_frame(result.frame),
        tuple(map(_read_tour, tours)),
        tuple(LeftJob(**_values(job, LeftJob._fields)) for job in result.unassigned),
        tuple(NightCharge(**_values(night, NightCharge._fields)) for night in result.overnight),
        dict(result.shortest),
        result.interrupted,
    )


def _read_tour(message: pb.DayTour) -> DayTour:
    track = TrackPoint.zeros(len(message.track.x_m))
    for name in _COLUMNS:
        track[name] = getattr(message.track, name)
    return DayTour(
        **_values(message, _OF_A_TOUR),
        stops=tuple(
            TourStop(**_values(s, _OF_A_STOP), notes=tuple(s.notes)) for s in message.stops
        ),
        breaks=tuple(TakenBreak(**_values(b, TakenBreak._fields)) for b in message.breaks),
        track=track,
    )


def _values(message: Any, names: Iterable[str]) -> dict[str, Any]:
    """None for an optional field that is not set."""
    known = message.DESCRIPTOR.fields_by_name
    return {
        name: None
        if known[name].has_presence and not message.HasField(name)
        else getattr(message, name)
        for name in names
    }
