"""From trips to routes, one or many at a time: locate, split into legs, search, and build.

A leg is a run of a trip's stops that one path on the roads joins. A trip is a single leg, unless a
via point lies away from the roads: one leg then ends there, and the next begins.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast, get_args

import numpy as np

from navcore.arrays import Ints
from navcore.errors import InputError, NoRouteError
from planners.requests.trips import Coordinates, Point, Trip
from planners.road.graph.turn_paths import TurnPaths
from planners.road.path.routes import LazyDetail, RouteBuilder, RoutePart
from planners.road.search.pathfinder import PathFinder
from planners.road.snapping.locations import Locations, Locator, SnapRule
from planners.route import Route
from roadnet.runs import gather_runs

_COORDINATES = get_args(Coordinates)


class EdgePath(NamedTuple):
    cost: float
    edges: Ints
    """Indices into the graph's edges."""


class _Found(NamedTuple):
    """The legs that one snapping rule found paths for."""

    legs: Ints
    paths: TurnPaths
    notes: tuple[str, ...]
    rule: SnapRule
    rivals: list[TurnPaths]
    """Those legs' paths for other objectives."""


class Pipeline:
    """Plans one batch of trips."""

    def __init__(self, locator: Locator, trips: Sequence[Trip]) -> None:
        self._locator, self._trips = locator, trips
        self._refusals: dict[int, InputError | NoRouteError] = {}
        """By trip."""
        self._no_road: dict[int, NoRouteError] = {}
        """By leg. Its two ends may yet be joined across the terrain."""
        self._stops, self._trip_of = self._locate()
        is_last = np.diff(self._trip_of, append=-1) != 0
        is_first, is_away = np.roll(is_last, 1), self._stops.is_away
        self._first = np.flatnonzero(is_first | (is_away & ~is_last))
        self._last = np.flatnonzero(is_last | (is_away & ~is_first))
        self._trip = self._trip_of[self._first]
        """For each leg: its first and last stops, and its trip."""

    def edge_paths(self) -> list[EdgePath | None]:
        """For a locator that keeps to the roads."""
        result: list[EdgePath | None] = [None] * len(self._trips)
        turn_to = self._locator.finder.topology.turns.turn_to
        for legs, paths, *_ in self._search():
            sets_off = np.append(True, paths.halts)
            first = sets_off[:-1].nonzero()[0]
            edges = turn_to[paths.turns].astype(np.int64)
            edges = np.insert(edges, paths.first_turn[first], paths.starts["edge"][first])
            cuts = (paths.first_turn + sets_off.cumsum() - 1)[paths.first_hop].tolist()
            found = zip(self._trip[legs].tolist(), paths.costs.tolist(), strict=True)
            for row, (trip, cost) in enumerate(found):
                result[trip] = EdgePath(cost, edges[cuts[row] : cuts[row + 1]])
        return result

    def routes(
        self, builder: RouteBuilder, alternatives: int = 0, rivals: Sequence[PathFinder] = ()
    ) -> list[Route]:
        """`rivals` search the same roads for other objectives."""
        routes: dict[int, Route] = {}
        leaves_road = self._stops.is_away[self._first] | self._stops.is_away[self._last]
        on_roads: dict[int, tuple[_Found, int]] = {}
        for found in self._search(rivals):
            trips = self._trip[found.legs].tolist()
            names = [self._trips[trip].name for trip in trips]
            built = builder.on_roads(found.paths, names, found.notes, found.rivals)
            routes.update(zip(trips, built, strict=True))
            for leg, trip in zip(found.legs.tolist(), trips, strict=True) if alternatives else ():
                if self._last[leg] - self._first[leg] == 1 and not leaves_road[leg]:
                    others = self._alternatives(builder, leg, found, routes[trip], alternatives)
                    routes[trip] = replace(routes[trip], alternatives=others)
            for row in np.flatnonzero(leaves_road[found.legs]).tolist():
                on_roads[int(found.legs[row])] = found, row
        for leg, error in self._no_road.items():
            if not leaves_road[leg]:
                self._refusals.setdefault(int(self._trip[leg]), error)
        for trip in set(self._trip[leaves_road].tolist()) - self._refusals.keys():
            try:
                routes[trip] = self._partly_off_road(builder, trip, on_roads)
            except (InputError, NoRouteError) as error:
                self._refusals[trip] = error.with_traceback(None)
        for stop, note in self._stops.notes().items():
            route = routes.get(trip := int(self._trip_of[stop]))
            if route and SnapRule.CONNECTED_ROAD.value not in route.notes:
                routes[trip] = replace(route, notes=(note, *route.notes))
        frame = builder.topology.graph.frame
        for trip, refusal in self._refusals.items():
            routes[trip] = Route.refused(refusal, self._trips[trip].name, frame, builder.request)
        return [routes[trip] for trip in range(len(self._trips))]

    def _locate(self) -> tuple[Locations, Ints]:
        """The stops of all well-formed trips, end to end, and the trip of each."""
        trips = self._trips
        points: list[Point] = []
        kinds: list[Coordinates] = []
        owners: list[int] = []
        headings_rad: list[float | None] = []
        for index, trip in enumerate(trips):
            own, headings = (
                (trip.start, *trip.vias, trip.goal),
                (trip.start_heading_rad, trip.goal_heading_rad),
            )
            try:
                # Locating checks the points, all at once; only the rest needs a check of its own.
                if trip.vias or headings != (None, None) or trip.coordinates not in _COORDINATES:
                    trip.check()
            except InputError as error:
                self._refusals[index] = error.with_traceback(None)
                continue
            points += own
            kinds += [trip.coordinates] * len(own)
            owners += [index] * len(own)
            headings_rad += headings[0], *[None] * len(trip.vias), headings[1]

        def label(stop: int) -> str:
            return trips[owners[stop]].stops()[stop - owners.index(owners[stop])][0]

        stops = self._locator.locate(points, kinds, label, np.array(headings_rad, float))
        return stops, np.array(owners, np.int64)

    def _search(self, rivals: Sequence[PathFinder] = ()) -> Iterator[_Found]:
        """Search for all legs, and again under each looser rule for those that have no path."""
        locator, stops = self._locator, self._stops
        legs = self._without_bad_stops(np.arange(len(self._first)))
        for rule in SnapRule:
            if not len(legs):
                return
            first, counts = self._first[legs], (self._last - self._first)[legs]
            starts = locator.candidates(stops, first, True, rule)
            later = locator.candidates(stops, gather_runs(first + 1, counts)[1], False, rule)
            paths, reached = locator.finder.paths(starts, later, counts)
            is_found = reached == counts
            others = [rival.paths(starts, later, counts)[0] for rival in rivals if is_found.any()]
            yield _Found(legs[is_found], paths, (rule.value,) if rule.value else (), rule, others)
            last_reached = dict(zip(legs[~is_found], (first + reached)[~is_found], strict=True))
            legs = self._without_bad_stops(legs[~is_found])
        for leg in legs.tolist():
            before, after = stops.label(last_reached[leg]), stops.label(last_reached[leg] + 1)
            self._no_road[leg] = NoRouteError(
                f"no roads that '{locator.vehicle.name}' may use lead from {before} to {after}: "
                "one-way streets, access rules, limits, closures or grades are in the way; move "
                "one of them, or choose another vehicle",
                "NO_ROAD",
            )

    def _alternatives(
        self, builder: RouteBuilder, leg: int, found: _Found, taken: Route, most: int
    ) -> tuple[Route, ...]:
        from planners.road.search.alternatives import alternative_paths

        starts, goals = (
            self._locator.candidates(self._stops, stops[[leg]], is_start, found.rule).rows
            for stops, is_start in ((self._first, True), (self._last, False))
        )
        edges = cast(LazyDetail, taken.detail).edges
        paths = alternative_paths(self._locator.finder, starts, goals, edges, most)
        names = [self._trips[self._trip[leg]].name] * len(paths.costs)
        return tuple(builder.on_roads(paths, names, found.notes))

    def _without_bad_stops(self, legs: Ints) -> Ints:
        """Leave out, with the reason, the legs that have a stop with no candidates."""
        errors, kept = self._stops.errors, np.ones(len(legs), bool)
        for row, leg in enumerate(legs.tolist() if errors else ()):
            for stop in range(self._first[leg], self._last[leg] + 1):
                if isinstance(error := errors.get(stop), InputError):
                    self._refusals.setdefault(int(self._trip[leg]), error)
                elif error:
                    self._no_road.setdefault(leg, error)
                kept[row] &= error is None
        return legs[kept]

    def _partly_off_road(
        self, builder: RouteBuilder, trip: int, on_roads: dict[int, tuple[_Found, int]]
    ) -> Route:
        """Off the roads nothing is memoised, so the figures come from the whole path."""
        stretches: list[RoutePart] = []
        cost = 0.0
        notes: tuple[str, ...] = ()
        for leg in np.flatnonzero(self._trip == trip).tolist():
            found, row = on_roads.get(leg, (None, 0))
            direct = self._direct_cost(leg)
            if found and found.paths.costs[row] < direct:
                stretches += self._stretches(leg, builder.stretch(found.paths, row))
                cost += float(found.paths.costs[row])
                notes += (*found.notes, *builder.notes(found.paths).get(row, ()))
            elif direct < math.inf:
                stretches += self._stretches(leg, None)
                cost += direct
            else:
                raise self._no_road[leg]
        route, name = builder.joined(stretches), self._trips[trip].name
        return replace(route, name=name, cost=cost, notes=notes, approximate=True)

    def _direct_cost(self, leg: int) -> float:
        """Without any road, which only a leg between two points away from the roads may take."""
        stops, first, last = self._stops, self._first[leg], self._last[leg]
        if not stops.is_away[first : last + 1].all():
            return math.inf
        off_road = self._locator.off_road
        return float(off_road.costs_between(stops.xy_m[[first]], stops.xy_m[[last]])[0, 0])

    def _stretches(self, leg: int, road: RoutePart | None) -> list[RoutePart]:
        """The leg's stretch on roads, if it has one, and those that join its ends to that."""
        stops, first, last = self._stops, self._first[leg], self._last[leg]
        leaving, arriving = (
            None if math.isnan(h) else h for h in stops.headings_rad[[first, last]]
        )
        across = partial(self._locator.off_road.stretch, headings_rad=(leaving, arriving))
        stretches = [road or across(stops.xy_m[first], stops.xy_m[last])]
        if road and stops.is_away[first]:
            stretches.insert(0, across(stops.xy_m[first], road.points[0]))
        if road and stops.is_away[last]:
            stretches.append(across(road.points[-1], stops.xy_m[last]))
        end = stretches.pop()
        return [
            *stretches,
            end._replace(stops_m=(*end.stops_m, float(end.points["distance_m"][-1]))),
        ]
