"""Fixes and their match on the wire."""

from dataclasses import asdict, fields

import numpy as np

from navcore.errors import InputError
from planners.matching.fixes import Fixes
from planners.matching.match import Interruption, Match, MatchedPoint
from planners.matching.options import MatchOptions
from service.grpc.generated import routing_pb2 as pb
from service.grpc.wire.routing import coordinates_message, read_coordinates
from terrain.frames.frame import Frame

_PLAIN_COLUMNS = ("z_m", "distance_m", "on_road", "resumes")


def match_request(map_id: str, fixes: Fixes, options: MatchOptions | None) -> pb.MatchRequest:
    """Without the log's name, which may be a local path."""
    return pb.MatchRequest(
        map_id=map_id,
        x=fixes.points[:, 0].tolist(),
        y=fixes.points[:, 1].tolist(),
        time_s=None if fixes.time_s is None else fixes.time_s.tolist(),
        coordinates=coordinates_message(fixes.coordinates),
        resumes=fixes.resumes,
        noise_m=options.noise_m if options else None,
    )


def read_match_request(message: pb.MatchRequest) -> tuple[Fixes, MatchOptions]:
    if len(message.x) != len(message.y):
        raise InputError(f"there are {len(message.x)} x and {len(message.y)} y; give as many")
    fixes = Fixes(
        "the log",
        np.column_stack([message.x, message.y]),
        np.array(message.time_s) if message.time_s else None,
        read_coordinates(message.coordinates),
        tuple(message.resumes),
    )
    given = {"noise_m": message.noise_m} if message.HasField("noise_m") else {}
    return fixes, MatchOptions.checked(given, "options")


def match_message(match: Match) -> pb.Match:
    figures, (x, y, *_) = match.figures(), match.map_points().T
    return pb.Match(
        **{name: figures[name] for name in ("length_m", "climb_m", "descent_m", "noise_m")},
        ways=match.ways,
        interruptions=[pb.Interruption(**asdict(each)) for each in match.interruptions],
        fix_distances_m=match.fix_distances_m.tolist(),
        x=x.tolist(),
        y=y.tolist(),
        **{name: match.path[name].tolist() for name in _PLAIN_COLUMNS},
    )


def read_match(message: pb.Match, frame: Frame) -> Match:
    path = MatchedPoint.zeros(len(message.x))
    path["x_m"], path["y_m"] = frame.to_world(np.array(message.x), np.array(message.y))
    for name in _PLAIN_COLUMNS:
        path[name] = getattr(message, name)
    interruptions = tuple(
        Interruption(*(getattr(each, field.name) for field in fields(Interruption)))
        for each in message.interruptions
    )
    distances_m = np.array(message.fix_distances_m)
    return Match(path, distances_m, tuple(message.ways), interruptions, message.noise_m, frame)
