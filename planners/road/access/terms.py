"""The terms on which one vehicle drives a network: where, how fast, and on what surface.

They are those of the empty vehicle, so that every payload shares them and the costs built on them.
What a load or a request closes besides is in `closures`.
"""

import hashlib
import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Bools, Float32s, Floats, Records
from navcore.cache import Cache
from planners.requests.options import RouteOptions
from plant.vehicle import Vehicle
from roadnet.classes import admits, class_mask
from roadnet.graph import LaneGraph
from roadnet.hours import Period, parse_period
from roadnet.rules import ALWAYS, NO_RULE, Access, Rule, Traits
from roadnet.tables import Turn

_KEPT = 256
"""Sets of verdicts, each a few bytes for each rule."""


def traits_of(vehicle: Vehicle, is_laden: bool = True) -> Traits:
    mass_kg = vehicle.mass_kg if is_laden else vehicle.curb_mass_kg
    rear = vehicle.rear_load_share if is_laden else vehicle.cg_to_front_axle_m / vehicle.wheelbase_m
    return Traits(
        class_mask(vehicle.road_class),
        vehicle.off_road,
        vehicle.height_m,
        vehicle.width_m,
        vehicle.length_m,
        max(vehicle.gross_mass_kg or 0.0, mass_kg),
        mass_kg,
        mass_kg * max(1 - rear, rear / (vehicle.axles - 1)),
        vehicle.environment.road_state or "dry",
    )


def period_of(options: RouteOptions) -> Period | None:
    return parse_period(options.depart) if options.depart else None


class Verdicts(NamedTuple):
    """What a network's rules mean for one vehicle, load and period."""

    key: Hashable
    access: NDArray[np.int8]
    """For each rule: an `Access`."""
    speeds_mps: Floats
    """For each rule; NaN where the lanes' own limit stands."""
    forbidden: tuple[int, ...]
    """Those of the network's conditional `forbidden_paths` that bind."""


@dataclass(frozen=True, eq=False)
class AccessTerms:
    """The fields are small tables with a row for each rule. Arrays over the network are made from
    them only when they are read."""

    graph: LaneGraph
    vehicle_class: int
    is_closed: Bools
    is_local: Bools
    is_open_track: Bools
    is_private: Bools
    rule_speeds_mps: Floats
    rule_rolling: Float32s
    rule_grip: Float32s
    conditional_paths: tuple[int, ...]
    patches: Records
    """The `Patch`es of the user's surface areas."""

    @cached_property
    def access_key(self) -> str:
        """Equal for terms that open the same edges and turns."""
        masks = self.is_closed, self.is_local, self.is_open_track
        return _digest(self.vehicle_class, *masks, np.array(self.conditional_paths))

    @cached_property
    def key(self) -> str:
        """Equal for equal terms on one network."""
        patches = (self.patches[name] for name in self.patches.dtype.names or ())
        values = self.rule_speeds_mps, self.rule_rolling, self.rule_grip
        return self.access_key + _digest(self.vehicle_class, *values, *patches)

    @cached_property
    def has_ferries(self) -> bool:
        return any(kind.startswith("route.") for kind in self.graph.edge_types.values)

    @property
    def open(self) -> Bools:
        """For each edge. Its lanes must admit the class too."""
        return ~self.is_closed[self.graph.edges["rule"]]

    @property
    def local(self) -> Bools:
        """For each edge: whether it serves only trips that begin or end there."""
        edges = self.graph.edges
        by_class = edges["destination_only"] & self.vehicle_class != 0
        return by_class & ~self.is_open_track[edges["rule"]] | self.is_local[edges["rule"]]

    @property
    def link_open(self) -> Bools:
        """For each link. Nobody passes a barrier by turning round before it."""
        graph, links = self.graph, self.graph.links
        is_barred = (self.is_closed | self.is_local)[graph.junctions["rule"]][links["junction"]]
        is_barred &= links["turn"] != Turn.U_TURN
        return admits(links["allowed"], self.vehicle_class) & ~is_barred

    @property
    def forbidden(self) -> list[tuple[int, ...]]:
        """Sequences of edges that may not be driven in a row."""
        return [
            path.edges
            for row, path in enumerate(self.graph.forbidden_paths)
            if path.classes & self.vehicle_class
            and (path.when == ALWAYS or row in self.conditional_paths)
        ]

    @property
    def lane_speeds_mps(self) -> Floats:
        graph = self.graph
        posted_mps = self.rule_speeds_mps[graph.edges["rule"]][graph.lanes["edge"]]
        return np.where(np.isnan(posted_mps), graph.lane_speeds_mps(self.vehicle_class), posted_mps)

    @property
    def rolling(self) -> Float32s:
        """For each edge; NaN where the vehicle's own counts."""
        return self.rule_rolling[self.graph.edges["rule"]]

    @property
    def grip(self) -> Float32s:
        """For each edge; NaN where the request's counts."""
        return self.rule_grip[self.graph.edges["rule"]]


def _digest(number: int, *arrays: np.ndarray) -> str:
    digest = hashlib.sha256(str(number).encode())
    for array in arrays:
        digest.update(b"|" + array.tobytes())
    return digest.hexdigest()[:32]


class Rulebook:
    """Judges vehicles against one network's rules. Loads that lie between the same two posted
    weights get the same verdicts, so most requests judge nothing."""

    def __init__(self, graph: LaneGraph, patches: Records) -> None:
        self.graph, self._patches = graph, patches
        self.rules: list[Rule] = [rule or NO_RULE for rule in graph.rules]
        paths = enumerate(graph.forbidden_paths)
        self._paths = {row: path for row, path in paths if path.when != ALWAYS}
        limits = {limit for rule in self.rules for limit in rule.thresholds()}
        limits |= {(b.trait, b.amount) for path in self._paths.values() for b in path.when.bounds}
        self._weights_kg = sorted({amount for trait, amount in limits if trait.endswith("_kg")})
        self.is_timed = np.array([rule.is_timed for rule in self.rules])
        """For each rule."""
        conditions = [path.when for path in self._paths.values()]
        conditions += [speed.when for rule in self.rules for speed in rule.speeds]
        self.has_hours = self.is_timed.any() or any(when.hours for when in conditions)
        self._verdicts: Cache[Verdicts] = Cache(_KEPT)
        self._terms: Cache[AccessTerms] = Cache(_KEPT)

    def verdicts(self, traits: Traits, period: Period | None) -> Verdicts:
        period, weights_kg = period if self.has_hours else None, self._weights_kg
        loads_kg = traits.rating_kg, traits.weight_kg, traits.axle_load_kg
        bracket = [(bisect_left(weights_kg, kg), bisect_right(weights_kg, kg)) for kg in loads_kg]
        key = traits._replace(rating_kg=0, weight_kg=0, axle_load_kg=0), *bracket, period
        return self._verdicts.get(key, partial(self._judged, key, traits, period))

    def terms(self, vehicle: Vehicle, options: RouteOptions, grip: float) -> AccessTerms:
        period, traits = period_of(options), traits_of(vehicle)
        empty = self.verdicts(traits_of(vehicle, is_laden=False), period)
        laden = self.verdicts(traits, period)

        def build() -> AccessTerms:
            is_closed = (empty.access == Access.CLOSED) & (laden.access == Access.CLOSED)
            if period:  # what the hour closes is the request's, so that another builds nothing
                is_closed &= ~self.is_timed
            rolling, grips, tracks = (self.column(name) for name in ("rolling", "grip", "track"))
            return AccessTerms(
                self.graph,
                traits.vehicle_class,
                is_closed,
                laden.access == Access.LOCAL,
                (tracks & traits.vehicle_class != 0) & traits.off_road,
                self.column("private") & traits.vehicle_class != 0,
                laden.speeds_mps,
                np.where(rolling > vehicle.rolling_coefficient, rolling, math.nan).astype("f4"),
                np.where(grips < grip, grips, math.nan).astype("f4"),
                laden.forbidden,
                self._patches,
            )

        return self._terms.get((empty.key, laden.key, vehicle.rolling_coefficient, grip), build)

    def column(self, name: str) -> np.ndarray:
        """One field of `Rule`, for each rule."""
        return np.array([getattr(rule, name) for rule in self.rules])

    def _judged(self, key: Hashable, traits: Traits, period: Period | None) -> Verdicts:
        return Verdicts(
            key,
            np.array([rule.admits(traits, period) for rule in self.rules], np.int8),
            np.array([rule.speed_mps(traits, period) for rule in self.rules]),
            tuple(r for r, p in self._paths.items() if p.when.holds(traits, period) is not False),
        )
