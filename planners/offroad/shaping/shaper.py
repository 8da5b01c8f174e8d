"""From a trip's stops to a drivable curve: A*, shortcuts, elastic band and Hybrid A*."""

import cmath
import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from navcore.arrays import Floats, Records
from navcore.errors import NoRouteError
from planners.offroad.costs import side_drag_kj
from planners.offroad.ends import End, Ends
from planners.offroad.passability.access import Access
from planners.offroad.passability.limits import CAREFUL, FIRM, with_margins
from planners.offroad.passability.obstacles import edge_between
from planners.offroad.search.graph import CellGraph, CellPath
from planners.offroad.search.rates import Rates
from planners.offroad.search.records import RowCol
from planners.offroad.shaping.curves import spline_poses
from planners.offroad.shaping.envelope import easy_slope, has_wide_cells, slope_envelope
from planners.offroad.shaping.manoeuvres.hybrid_astar import HybridAStar
from planners.offroad.shaping.manoeuvres.repair import KNOT_RADII, LegEnd, Repair, StuckError
from planners.offroad.shaping.scene import Body, PlanningScene, Pose, with_bumps
from planners.offroad.shaping.smoothing.chords import Terms, Weights
from planners.offroad.shaping.smoothing.elastic_band import relaxed
from planners.offroad.shaping.smoothing.lattice import refined
from planners.offroad.shaping.smoothing.straighten import Prices, straightened
from planners.offroad.shaping.smoothing.track_following import (
    along_tracks,
    followed,
    shunning_closed,
)
from planners.profile import Profiler
from plant.axles import axles_of
from terrain.surfaces.obstacle_shapes import Obstacle

LOCK_SHARE = 0.9
"""Of the tightest turn; the rest is the driver's, for corrections."""
WIDEST_EASY_RADII = 5.0
KNOTS_PER_CELL = 3
LATTICE_RADII = 0.9
"""The lattice's knots are at least this many turning radii apart."""
MARGIN_SPACINGS = 0.08
"""A cubic B-spline passes a knot a sixth of a spacing away for each radian that it turns there."""
SLOWING_WEIGHTS = {"time": 1.5, "energy": 1.0, "distance": 0.3, "climb": 0.3}
"""Time lost in a bend is more than its own length's, for the braking and the pulling away. The
objectives that do not count it mind it a little, so that they make no corner for nothing."""
END_GRID_M, END_GRID_SPACINGS, FADE_SPACINGS = 0.15, 0.02, 3.0
"""The grid that ends are rounded to, and the least length over which that is undone. The move
stays well within the margin that a curve keeps."""
CHECKS_PER_CELL = 15
REPLANS = 14
NODES_IN_VAIN = 700_000
"""For each leg: a few seconds of searches that fail, after which a trip is given up."""
CHEAP_DETOURS, CHEAP_SHARE = 4, 0.01
"""So many times a leg, a detour of up to this share is taken in place of a long search."""
VIA_HEADINGS = (None, *(turn * math.tau / 8 for turn in range(8)))
SAME_PLACE_M = 1e-3

Guide = Callable[[End, End, Sequence[RowCol]], CellPath | None]
"""Finds a path of cells between two ends that avoids some places."""


class ShapedLeg(NamedTuple):
    poses: Records
    guide: CellPath


class _Guides:
    """The guide paths of one leg, each round the places where those before it got stuck."""

    def __init__(
        self,
        find: Callable[[Sequence[RowCol]], CellPath | None],
        graph: CellGraph,
        cells_near: Callable[[CellPath, Records], list[RowCol]],
    ) -> None:
        self._find, self._graph, self._cells_near = find, graph, cells_near
        self._closed: list[RowCol] = []
        self.path = self._first = find(())
        self._tries_left = CHEAP_DETOURS

    def go_round(self, stuck: Records) -> None:
        self.path, self._closed = self._round(stuck)

    def go_round_cheaply(self, stuck: Records) -> bool:
        """Only if that costs next to nothing; says whether it did."""
        self._tries_left -= 1
        if self._tries_left < 0 or self._first is None:
            return False
        (path, closed), graph = self._round(stuck), self._graph
        least, level = graph.cost(self._first), graph.rates.level * graph.runs_m(self._first).sum()
        if path is None or graph.cost(path) > least + CHEAP_SHARE * max(abs(least), level):
            return False
        self.path, self._closed = path, closed
        return True

    def _round(self, stuck: Records) -> tuple[CellPath | None, list[RowCol]]:
        more = self._cells_near(self.path, stuck) if self.path else []
        return self._find(self._closed + more) if more else None, self._closed + more


class Shaper:
    """Holds nothing of any one trip, so threads may share it."""

    def __init__(
        self, access: Access, graph: CellGraph, rates: Rates, ends: Ends, terms: Terms
    ) -> None:
        self._graph, self._ends, self._grid = graph, ends, access.terrain.grid
        self._access, self._rates = access, rates
        self.scene = scene_for(access, shunning_closed(access, rates))
        # Only the firm limits count on momentum to carry a tall tyre over a short bump.
        self._careful, self._firm = (
            scene._replace(limits=with_margins(access.limits, access.vehicle, margins))
            for scene, margins in ((with_bumps(self.scene), CAREFUL), (self.scene, FIRM))
        )
        body = self.scene.body
        self._radius_m = 1 / float(body.max_curvature_per_m)
        self._prices = Prices(graph.kinds, graph.rates.table, terms, has_wide_cells(access))
        self._spacing_m = _knot_spacing_m(access, body)

    def legs(
        self, stops: list[End], headings: tuple[float | None, float | None], guide: Guide
    ) -> list[ShapedLeg]:
        """Each leg sets out as the one before arrives. If it cannot, that one arrives otherwise."""
        last = len(stops) - 1
        search = HybridAStar(last * NODES_IN_VAIN)

        def leg(index: int, before: list[ShapedLeg], arrival: float | None) -> ShapedLeg:
            start = self._leg_end(stops[index - 1], headings[0])
            if before:
                x_m, y_m, heading_rad, _ = before[-1].poses[-1].item()
                start = LegEnd(x_m, y_m, heading_rad, 0.0)
            goal = self._leg_end(stops[index], headings[1] if index == last else arrival)
            return self._leg(stops[index - 1], stops[index], (start, goal), guide, search)

        legs = [leg(1, [], None)]
        for index in range(2, last + 1):
            failure = None
            for arrival in VIA_HEADINGS:
                try:
                    earlier = (
                        legs
                        if arrival is None
                        else [*legs[:-1], leg(index - 1, legs[:-1], arrival)]
                    )
                    legs = [*earlier, leg(index, earlier, None)]
                    break
                except NoRouteError as error:
                    failure = failure or error
            else:
                raise NoRouteError(str(failure), "NO_ROOM_TO_TURN")
        return legs

    def draft(self, first: End, last: End, path: CellPath) -> Records:
        """The poses of a leg with free headings, before they are checked and repaired."""
        return self._curve(path, self._leg_end(first, None), self._leg_end(last, None))

    def _leg_end(self, end: End, heading_rad: float | None) -> LegEnd:
        return LegEnd(end.x_m, end.y_m, heading_rad, max(self._ends.snap_m - end.moved_m, 0.0))

    def _leg(
        self, first: End, last: End, ends: tuple[LegEnd, LegEnd], guide: Guide, search: HybridAStar
    ) -> ShapedLeg:
        guides = _Guides(partial(guide, first, last), self._graph, self._cells_near)
        places: list[tuple[float, float, float]] = []
        is_cut_off = partial(edge_between, self._access)
        for _ in range(REPLANS):
            if (path := guides.path) is None:
                break
            curve = self._curve(path, *ends)
            repair = Repair(
                self._careful, self._firm, curve, ends, search, guides.go_round_cheaply, is_cut_off
            )
            try:
                return ShapedLeg(repair.run(), path)
            except StuckError as stuck:
                places.append(stuck.poses[len(stuck.poses) // 2].item()[:3])
                if search.nodes_left <= 0:
                    break
                if guides.path is path:
                    guides.go_round(stuck.poses)
        opening = f"{last.label} cannot be reached from {first.label}"
        raise self._stuck(opening, places or [(ends[0].x_m, ends[0].y_m, 0.0)])

    def _stuck(self, opening: str, places: list[tuple[float, float, float]]) -> NoRouteError:
        """`places` are the poses at which it got stuck, on ever worse guides."""

        def edge_at(x_m: float, y_m: float, heading_rad: float) -> Obstacle | None:
            ahead_m = cmath.rect(2 * self._access.vehicle.length_m, heading_rad)
            line = ((x_m + way * ahead_m.real, y_m + way * ahead_m.imag) for way in (-1, 1))
            return edge_between(self._access, *line)

        obstacle = next(filter(None, itertools.starmap(edge_at, places)), None)
        return NoRouteError(
            f"{opening}: near {self._ends.named(*places[-1][:2])} the vehicle, which turns on a "
            f"radius of {self._radius_m:.1f} m and does not reverse, finds no way within its limits"
            + (f": on the way, {self._ends.placed(obstacle)}" if obstacle else ""),
            "NO_ROOM_TO_TURN",
        )

    def _curve(self, path: CellPath, start: LegEnd, goal: LegEnd) -> Records:
        inner = np.column_stack(self._grid.to_world(path.rows[1:-1], path.cols[1:-1]))
        line = np.vstack([start[:2], inner, goal[:2]])
        if len(line) == 2 and math.dist(*line) < SAME_PLACE_M:
            heading_rad = next((h for h in (start[2], goal[2]) if h is not None), 0.0)
            return np.array([(start.x_m, start.y_m, heading_rad, 0.0)], Pose.dtype)
        return spline_poses(self.scene.body, self._control_points(path, line))

    def _control_points(self, path: CellPath, line: Floats) -> Floats:
        access = self._access
        if not access.tracks:
            return self._smoothed(self.scene, line)
        across_country = partial(
            self._smoothed, self.scene._replace(blocked=access.blocked_off_track)
        )
        if not (follows := followed(access, path, self._rates)).any():
            return across_country(line)
        finest_m = KNOT_RADII * self._radius_m
        line = along_tracks(access, line, follows, finest_m, across_country)
        return relaxed(self.scene, line, finest_m)

    def _smoothed(self, scene: PlanningScene, line: Floats) -> Floats:
        """Between the ends rounded to a grid, and then drawn to the ends themselves.

        Knots are spread evenly, so the least move of an end would move them all, and tip the
        near ties anywhere along the line.
        """
        ends, fade_m = line[[0, -1]], FADE_SPACINGS * self._spacing_m
        if math.dist(*ends) > 2 * fade_m:
            step_m = END_GRID_SPACINGS * self._spacing_m + END_GRID_M
            first, last = np.round(ends / step_m) * step_m
            line = np.vstack([first, line[1:-1], last])
        if self._prices.has_wide_cells:
            scene = scene._replace(limits=self._careful.limits)
            line = straightened(scene, self._prices, line)
            knots = refined(scene, self._prices.terms, line, self._spacing_m)
        else:
            line = straightened(scene, self._prices, line)
            knots = relaxed(scene, line, self._spacing_m)
        for end, at, inward in zip(ends, (0, -1), (1, -1), strict=True):
            # Over the whole of the first straight, which thus stays straight.
            reach_m = max(math.dist(line[at], line[at + inward]), fade_m)
            along_m = np.cumsum(np.hypot(*np.diff(knots[::inward], axis=0, prepend=knots[[at]]).T))
            shares = np.maximum(1 - along_m / min(reach_m, max(along_m[-1], SAME_PLACE_M)), 0.0)
            knots += np.outer(shares[::inward], end - knots[at])
        return knots

    def _cells_near(self, path: CellPath, poses: Records) -> list[RowCol]:
        """The cells to keep the next guide out of, where this one could not be followed."""
        rows, cols = self._grid.to_cell(poses["x_m"], poses["y_m"])
        middle = len(poses) // 2
        inner = np.column_stack(path)[1:-1]
        if not len(inner):
            return []
        centre = inner[np.hypot(inner[:, 0] - rows[middle], inner[:, 1] - cols[middle]).argmin()]
        reach = int(0.4 * self._radius_m / float(self.scene.body.cell_m))
        square = centre + np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
        keep = ((square >= 0) & (square < self._grid.shape)).all(axis=1)
        for end in np.column_stack(path)[[0, -1]]:
            keep &= abs(square - end).max(axis=1) > reach
        return [(row, col) for row, col in square[keep].tolist()]


def terms_for(access: Access, rates: Rates, profiler: Profiler) -> Terms:
    """What the search and the lattice need to foresee the pose check and the speed profile."""
    scene, objective = scene_for(access, rates), access.options.objective
    careful = scene._replace(limits=with_margins(access.limits, access.vehicle, CAREFUL))
    envelope = slope_envelope(careful)
    weights = Weights.one(
        easy_slope=easy_slope(envelope),
        margin_m=MARGIN_SPACINGS * _knot_spacing_m(access, scene.body),
        side_drag=side_drag_kj(profiler) / rates.level if objective == "energy" else 0.0,
        slowing=SLOWING_WEIGHTS[objective],
        lateral_mps2=profiler.style["lateral_mps2"],
        usual_lateral_mps2=profiler.style["usual_lateral_mps2"],
        bend_mps=profiler.cruise_mps / profiler.style["wanted_share"],
    )
    return Terms(envelope, weights)


def _knot_spacing_m(access: Access, body: Body) -> float:
    radii = LATTICE_RADII if has_wide_cells(access) else KNOT_RADII
    return max(radii / float(body.max_curvature_per_m), float(body.cell_m) / KNOTS_PER_CELL)


def scene_for(access: Access, rates: Rates) -> PlanningScene:
    """`rates` are by surface class."""
    ground = access.terrain.ground(access.surface)
    rolled = ground._replace(heights_m=access.rolled_heights_m, classes=access.classes)
    body = _body(access, rates)
    bare_m = access.bridged_heights_m
    scene = PlanningScene(
        rolled, access.blocked, access.room, access.limits, rates.table, body, bare_m
    )
    return with_bumps(scene) if access.options.limits_slopes else scene


def _body(access: Access, rates: Rates) -> Body:
    vehicle, cell_m = access.vehicle, min(access.terrain.grid.cell_size_m)
    tightest = 1 / max(vehicle.turning_radius_m / LOCK_SHARE, access.options.min_radius_m or 0.0)
    easy = vehicle.driving.max_lateral_mps2 / vehicle.driving.cruise_speed_mps**2
    (down_run, down_rise), (level_run, level_rise) = rates.lines[:2].tolist()
    kink = max(level_rise - down_rise, 1e-9 * rates.level)
    # Short enough to put a wheel on every cell of a fine raster.
    fine_step_m = min(max(0.6 * cell_m, vehicle.wheelbase_m / 6), vehicle.wheelbase_m / 3)
    body = Body.one(
        axles=axles_of(vehicle),
        wheelbase_m=vehicle.wheelbase_m,
        half_track_m=vehicle.track_m / 2,
        centre_ahead_m=vehicle.centre_ahead_m,
        half_length_m=vehicle.length_m / 2,
        half_width_m=vehicle.width_m / 2,
        clearance_m=access.options.clearance_m,
        max_curvature_per_m=tightest,
        easy_curvature_per_m=min(max(easy, tightest / WIDEST_EASY_RADII), tightest / 2),
        steer_rate_rps=vehicle.max_steer_rate_rps,
        cell_m=cell_m,
        longest_step_m=min(max(fine_step_m, cell_m / CHECKS_PER_CELL), vehicle.length_m),
        per_level=1 / rates.level,
        coasting_grade=(down_run - level_run) / kink,
        kink=kink / (2 * rates.level),
    )
    return np.array([body], Body.dtype).view(np.recarray)[0]  # fields as attributes here too
