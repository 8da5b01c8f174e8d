"""Many plain trips at once, with only the work per trip that its figures need."""

import itertools
from collections.abc import Sequence
from dataclasses import MISSING, fields
from functools import cached_property
from typing import Any

import numpy as np

from navcore.arrays import Floats, Ints, Records
from planners.road.costing.traversal import LEDGER_FIELDS
from planners.road.engine import Engine, RoadModel
from planners.road.path.smoothing import rounded
from planners.road.path.waypoints import Course, course_edges
from planners.route import Route
from planners.trips import Coordinates
from terrain.frame import Frame

_LEDGER = {
    name.removesuffix("_j") + "_kj": column
    for column, name in enumerate(LEDGER_FIELDS)
    if name != "damper_j"
}


def world_points(frame: Frame, points: Any, coordinates: Coordinates) -> Floats:
    """Rows of x, y in the world frame, for users' points."""
    a, b = np.array(points, np.float64).reshape(-1, 2).T
    with np.errstate(all="ignore"):
        if coordinates != "map" or frame.in_degrees:  # also brings longitudes to the map's side
            a, b = frame.crs_to_map(*((b, a) if coordinates == "latlon" else (a, b)))
        return np.column_stack(frame.to_world(a, b))


class Batch:
    """The ways of trips between world points; one that has none costs infinity."""

    def __init__(self, engine: Engine, starts_m: Floats, goals_m: Floats, within_m: float) -> None:
        self.model: RoadModel = engine.model
        starts, goals = (
            engine.spots(starts_m, True, within_m),
            engine.spots(goals_m, False, within_m),
        )
        self.ways, self.turns = engine.ways(starts, goals)
        self.starts, self.goals = starts.spots, goals.spots

    def course(self, row: int) -> Course:
        _, start, goal, first, count = self.ways[row].item()
        return Course(self.starts[start], self.turns[first : first + count], self.goals[goal])

    def edges(self) -> list[Ints | None]:
        """Each way's edges."""
        found = np.isfinite(self.ways["cost"])
        first = self.ways["first_turn"][found]
        after = self.model.roads.turns["after"][self.turns]
        edges = np.insert(after, first, self.starts["edge"][self.ways["start"][found]])
        cuts = np.append(first + np.arange(len(first)), len(edges)).tolist()
        runs = (edges[start:stop] for start, stop in itertools.pairwise(cuts))
        return [next(runs) if is_found else None for is_found in found.tolist()]

    def routes(self, names: Sequence[str]) -> list[Route | None]:
        routes: list[Route | None] = [None] * len(self.ways)
        rows = np.flatnonzero(np.isfinite(self.ways["cost"]))
        if not len(rows):
            return routes
        ways, model = self.ways[rows], self.model.profiler.model
        totals = self.model.totals(self.starts, self.goals, ways, self.turns)
        ledger = dict(zip(LEDGER_FIELDS, totals["ledger"].T, strict=True))
        ledger["stored_j"] += model.start_j
        figures = {
            "cost": ways["cost"],
            **{
                name: totals[name]
                for name in ("length_m", "climb_m", "descent_m", "max_grade", "time_s")
            },
            "energy_kj": ledger["source_j"] / 1000,
            "recovered_kj": ledger["recovered_j"] / 1000,
            "lowest_charge": (model.start_j - totals["deepest_j"]) / model.train.capacity_j,
            "final_charge": ledger["stored_j"] / model.train.capacity_j,
            "start_snap_m": self.starts["snap_m"][ways["start"]],
            "goal_snap_m": self.goals["snap_m"][ways["goal"]],
        }
        frame, ledgers_j = self.model.graph.frame, totals["ledger"]
        table = np.column_stack(list(figures.values())).tolist()
        for row, values, ledger_j in zip(rows.tolist(), table, ledgers_j, strict=True):
            routes[row] = route = object.__new__(BatchRoute)
            vars(route).update(
                zip(figures, values, strict=True),
                name=names[row],
                frame=frame,
                _origin=(self, row, ledger_j),
            )
        return routes


class BatchRoute(Route):
    """A route whose path, edge ids and ledger are put together when they are first asked for."""

    _origin: tuple[Batch, int, Floats]

    @cached_property
    def path(self) -> Records:
        batch, row, _ = self._origin
        points = batch.model.waypoints(batch.course(row))
        points["point_limit_mps"][[0, -1]] = 0.0
        return rounded(
            batch.model.profiler.route(points, self.frame).path,
            batch.model.vehicle.turning_radius_m,
        )

    @cached_property
    def ways(self) -> tuple[str, ...]:
        batch, row, _ = self._origin
        return tuple(batch.model.edge_ids[course_edges(batch.model.roads, batch.course(row))])

    @cached_property
    def ledger_kj(self) -> dict[str, float]:
        values_kj = (self._origin[2] / 1000).tolist()
        return {name: values_kj[column] for name, column in _LEDGER.items()}

    def __getattr__(self, name: str) -> Any:
        """The remaining fields of `Route` that have no plain default begin empty."""
        field = self.__dataclass_fields__.get(name)
        if field is None or field.default_factory is MISSING:
            raise AttributeError(name)
        return vars(self).setdefault(name, field.default_factory())

    def __reduce__(self) -> tuple[Any, ...]:
        return Route, tuple(getattr(self, field.name) for field in fields(self))
