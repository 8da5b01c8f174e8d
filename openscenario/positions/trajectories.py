"""Trajectories of every shape. Each is laid out as a dense polyline when it is used."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Records
from navcore.limits import Limit
from openscenario.kernels.records import TrajectoryPoint
from openscenario.positions.base import (
    Position,
    PositionReader,
    ResolvedPosition,
    WorldPoint,
    WorldView,
    read_orientation,
    resolve_world,
)
from openscenario.positions.polylines import (
    SampledCurve,
    bearings,
    lengths,
    with_steady_accelerations,
    with_turns,
)
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node
from roadnet.opendrive.curves import clothoid

MAX_NURBS_ORDER = Limit("nurbs_order", 20, "as the order of a NURBS")

_SPACING_M = 0.25
_MOST_SAMPLES = 50_000


class Vertex(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    heading_rad: float


Layout = Callable[[WorldView, Vertex, float | None], SampledCurve]
"""Takes where the entity is, for a shape that starts from there, and with followingMode="follow"
its speed, which must then change smoothly."""


@dataclass(frozen=True)
class Trajectory:
    layout: Layout
    closed: bool
    timed: bool
    oriented: bool
    """The headings are the entity's own, rather than the direction of the curve."""

    def points(self, view: WorldView, origin: Vertex, start_mps: float | None = None) -> Records:
        curve = self.layout(view, origin, start_mps)
        points = TrajectoryPoint.zeros(len(curve.s_m))
        points["s_m"], points["time_s"], points["z_m"] = curve.s_m, curve.time_s, curve.z_m
        points["x_m"], points["y_m"] = curve.point.real, curve.point.imag
        points["heading_rad"] = np.unwrap(curve.heading_rad)
        points["bearing_rad"] = points["heading_rad"]
        if self.oriented:
            points["bearing_rad"] = bearings(curve.point, curve.heading_rad[0])
        return points


def read_trajectory(holder: Node, context: Context, read_position: PositionReader) -> Trajectory:
    with context.catalogs.inline_or_entry(
        holder.find("TrajectoryRef") or holder, "Trajectory"
    ) as node:
        shape = node.one("Shape").one(*_SHAPES)
        trajectory = _SHAPES[shape.tag](shape, read_position, node.flag("closed", False))
    return trajectory


def trajectory_position(node: Node, context: Context, read_position: PositionReader) -> Position:
    trajectory, orientation = (
        read_trajectory(node, context, read_position),
        read_orientation(node, context),
    )
    s_m, t_m = node.number("s"), node.number("t", 0.0)

    def resolve(view: WorldView, any_lane: bool) -> ResolvedPosition:
        points = trajectory.points(view, Vertex(0.0, 0.0, math.nan, 0.0))
        x, y, z, heading = (
            float(np.interp(s_m, points["s_m"], points[name])) for name in Vertex._fields
        )
        row = np.clip(points["s_m"].searchsorted(s_m, "right") - 1, 0, len(points) - 2)
        bearing = points["bearing_rad"][row] if trajectory.oriented else heading
        x, y = x - t_m * math.sin(bearing), y + t_m * math.cos(bearing)
        heading = orientation.heading_rad + (0.0 if orientation.absolute else heading)
        return resolve_world(context.road_manager, x, y, z, heading, any_lane)

    return Position(resolve, orientation.stated)


def _vertex(position: Position, view: WorldView) -> Vertex:
    if isinstance(point := position.resolve, WorldPoint):
        return Vertex(point.x_m, point.y_m, point.z_m, point.heading_rad)
    pose, z_m = position.resolve(view, False)
    return Vertex(pose["x_m"], pose["y_m"], z_m, pose["heading_rad"])


def _times(stamps: list[float]) -> tuple[Floats, bool]:
    """The times, and whether any passes. Those left out between others are spread evenly."""
    times = np.array(stamps)
    times[0] = np.nan_to_num(times[0])
    known = np.flatnonzero(~np.isnan(times))
    if times[known[-1]] == times[0]:
        return np.zeros(len(times)), False
    return np.interp(np.arange(len(times)), known, times[known]), True


def _polyline(shape: Node, read_position: PositionReader, closed: bool) -> Trajectory:
    nodes = shape.all("Vertex")
    if not nodes:
        raise shape.error("has no <Vertex>; give it two or more")
    positions = [read_position(node) for node in nodes]
    times, timed = _times([node.number("time", math.nan) for node in nodes])
    oriented = np.array([position.oriented for position in positions])
    order = list(range(len(nodes))) + [0] * ((closed and not timed) or len(nodes) == 1)

    def layout(view: WorldView, origin: Vertex, start_mps: float | None) -> SampledCurve:
        x, y, z, heading = np.array([_vertex(position, view) for position in positions])[order].T
        point = x + 1j * y
        heading = np.unwrap(np.where(oriented[order], heading, bearings(point, origin.heading_rad)))
        corners = SampledCurve(lengths(point), times[order], point, z, heading)
        is_gradual = oriented.any() and start_mps is not None
        curve = corners if is_gradual else with_turns(corners)
        if start_mps is None or not timed:
            return curve
        steady = with_steady_accelerations(corners, start_mps)
        if is_gradual:
            return steady
        return steady._replace(heading_rad=np.interp(steady.s_m, curve.s_m, curve.heading_rad))

    return Trajectory(layout, closed, timed, bool(oriented.any()))


class _Segment(NamedTuple):
    where: str
    start: Position | None
    turn_rad: float
    length_m: float
    curvatures: tuple[float, float]


def _clothoid(shape: Node, read_position: PositionReader, closed: bool) -> Trajectory:
    length_m, curvature = shape.magnitude("length"), shape.number("curvature")
    rate = shape.number("curvaturePrime", shape.number("curvatureDot", 0.0))
    curvatures = (curvature, curvature + rate * length_m)
    segment = _Segment(shape.where, read_position(shape), 0.0, length_m, curvatures)
    stamps = [shape.number(name, math.nan) for name in ("startTime", "stopTime")]
    return _of_segments([segment], *_times(stamps), closed)


def _clothoid_spline(shape: Node, read_position: PositionReader, closed: bool) -> Trajectory:
    segments, stamps, curvatures = [], [], (0.0, 0.0)
    for node in shape.some("ClothoidSplineSegment"):
        start = node.find("PositionStart", "Position")
        first = node.number("curvatureStart", curvatures[1])
        curvatures = (first, node.number("curvatureEnd", first))
        position = read_position(start) if start else None
        turn_rad, length_m = node.number("hOffset", 0.0), node.magnitude("length")
        segments.append(_Segment(node.where, position, turn_rad, length_m, curvatures))
        stamps.append(node.number("timeStart", math.nan))
    return _of_segments(segments, *_times([*stamps, shape.number("timeEnd", math.nan)]), closed)


def _of_segments(segments: list[_Segment], times: Floats, timed: bool, closed: bool) -> Trajectory:
    shapes = []
    for segment in segments:
        count = math.ceil(segment.length_m / _SPACING_M) if any(segment.curvatures) else 1
        length_m, count = max(segment.length_m, 1e-9), min(max(count, 1), _MOST_SAMPLES)
        shapes.append(clothoid(length_m, *segment.curvatures, segment.where, count))

    def layout(view: WorldView, origin: Vertex, start_mps: float | None) -> SampledCurve:
        parts, done_m = [], 0.0
        for number, (segment, knots) in enumerate(zip(segments, shapes, strict=True)):
            origin = _vertex(segment.start, view) if segment.start else origin
            turn = cmath.exp(1j * (origin.heading_rad + segment.turn_rad))
            point = complex(origin.x_m, origin.y_m) + turn * knots.point
            heading = np.angle(turn * knots.tangent)
            time_s = np.linspace(times[number], times[number + 1], len(point))
            parts.append(
                (done_m + knots.s_m, time_s, point, np.full(len(point), origin.z_m), heading)
            )
            origin = Vertex(point[-1].real, point[-1].imag, origin.z_m, heading[-1])
            done_m += segment.length_m
        return SampledCurve(*map(np.concatenate, zip(*parts, strict=True)))

    return Trajectory(layout, closed, timed, False)


def _nurbs(shape: Node, read_position: PositionReader, closed: bool) -> Trajectory:
    nodes, order = shape.all("ControlPoint"), shape.integer("order")
    knots = np.array([knot.number("value") for knot in shape.all("Knot")])
    weights = np.array([node.number("weight", 1.0) for node in nodes])
    MAX_NURBS_ORDER.check(order, shape.where)
    if not (2 <= order <= len(nodes) and len(knots) == len(nodes) + order):
        raise shape.error(
            f"has order {order}, {len(nodes)} control points and {len(knots)} knots; give an "
            "order of 2 or more, at least as many points, and as many knots as both together"
        )
    if (np.diff(knots) < 0).any() or knots[order - 1] == knots[-order] or (weights <= 0).any():
        raise shape.error("its knots must rise and its weights be positive; correct them")
    positions = [read_position(node) for node in nodes]
    times, timed = _times([node.number("time", math.nan) for node in nodes])
    oriented = all(position.oriented for position in positions)

    def layout(view: WorldView, origin: Vertex, start_mps: float | None) -> SampledCurve:
        from scipy.interpolate import BSpline

        x, y, z, heading = np.array([_vertex(position, view) for position in positions]).T
        columns = np.column_stack([np.ones(len(x)), x, y, z, np.unwrap(heading)])
        count = int(np.clip(lengths(x + 1j * y)[-1] / _SPACING_M, 16 * len(x), _MOST_SAMPLES))
        along = np.linspace(knots[order - 1], knots[-order], count)
        weighted = BSpline(knots, columns * weights[:, None], order - 1)(along)
        x, y, z, heading = (weighted[:, 1:] / weighted[:, :1]).T
        # A control point's time holds where its basis function peaks.
        peaks = BSpline.design_matrix(along, knots, order - 1).argmax(axis=0)
        time_s = np.interp(along, along[np.ravel(peaks)], times)
        point = x + 1j * y
        heading = heading if oriented else np.angle(np.gradient(point))
        return SampledCurve(lengths(point), time_s, point, z, heading)

    return Trajectory(layout, closed, timed, oriented)


_SHAPES = {
    "Polyline": _polyline,
    "Clothoid": _clothoid,
    "ClothoidSpline": _clothoid_spline,
    "Nurbs": _nurbs,
}
