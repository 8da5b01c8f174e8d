"""Applies the rules of `tags` once for each distinct set of tags and time zone, giving tables."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from navcore.arrays import Float32, Floats, Int8, Int32, Ints, Record, Records
from roadnet.osm.countries import zones_at
from roadnet.osm.tags import NodeTags, TagReader, WayTags
from roadnet.osm.values.modes import VEHICLES
from roadnet.rules import Rule

T = TypeVar("T")

NO_CONTROL, GIVE_WAY, STOP, ALL_WAY_STOP, SIGNAL = range(5)
"""Of two that bind the same approach, the later one counts."""
_CONTROLS = ("", "give_way", "stop", "all_way_stop", "traffic_signals")


class DirectionTraits(Record):
    """One direction of a `WayTags`."""

    allowed: int
    """0 if nobody may drive that way."""
    destination_only: int
    speed_mps: float
    duration_s: float
    incline: Float32
    """In this direction."""
    rule: Int32
    type: Int32
    """In `Traits.types`."""
    priority: Int8
    lane_count: Int8
    structure: Int8
    side: Int8
    """1 where traffic keeps left, -1 where it keeps right, and 0 if that is not known."""
    roundabout: bool


class NodeTraits(Record):
    """A `NodeTags`."""

    passing: int
    local: int
    rule: Int32
    control: Int8
    facing: Int8
    minor_only: bool
    may_turn: bool


class Traits:
    def __init__(self, tag_sets: list[dict[str, str]]) -> None:
        self.reader, self._tag_sets = TagReader(), tag_sets
        self.rules: dict[Rule | None, int] = {None: 0}
        self.types: dict[str, int] = {}
        self.zone = ""
        """Where most of the ways lie."""

    def of_ways(self, tags: Records, lonlat: Floats) -> tuple[Ints, Records]:
        """Each way's row in a table of `DirectionTraits`: a column forward, one backward."""
        zone, zones = zones_at(*lonlat.T)
        self.zone = zones[np.bincount(zone).argmax()] if zones else ""
        row, roads = self._distinct(self.reader.road, tags, zone, zones)
        rows = [self._direction(road, sense) for road in roads for sense in (1, -1)]
        return row, np.array(rows, DirectionTraits.dtype).reshape(-1, 2)

    def of_nodes(self, tags: Records, lonlat: Floats) -> tuple[Ints, Records]:
        """Each node's row in a table of `NodeTraits`, whose first row is for untagged nodes."""
        row, nodes = self._distinct(self.reader.node, tags, *zones_at(*lonlat.T))
        plain = NodeTags(VEHICLES, 0, None, "", minor_only=False, facing=0, may_turn=False)
        return row + 1, np.array([self._node(node) for node in (plain, *nodes)], NodeTraits.dtype)

    def _distinct(
        self, read: Callable[..., T], tags: Records, zone: Ints, zones: list[str]
    ) -> tuple[Ints, list[T]]:
        key = tags.astype(np.int64) * len(zones) + zone
        keys, row, counts = np.unique(key, return_inverse=True, return_counts=True)
        return row, [
            read(self._tag_sets[key // len(zones)], zones[key % len(zones)], count)
            for key, count in zip(keys.tolist(), counts.tolist(), strict=True)
        ]

    def _direction(self, road: WayTags | None, sense: int) -> tuple[float, ...]:
        if not (road and (own := road.forward if sense > 0 else road.backward)):
            return DirectionTraits.one().item()
        return (
            own.allowed,
            own.destination_only,
            own.speed_mps,
            road.duration_s,
            0.0 if math.isnan(road.incline) else sense * road.incline,
            self._rule(own.rule),
            self.types.setdefault(road.type, len(self.types)),
            road.priority,
            own.lanes,
            road.structure,
            {True: 1, False: -1, None: 0}[road.left_hand],
            road.roundabout,
        )

    def _node(self, node: NodeTags) -> tuple[int, ...]:
        control, rule = _CONTROLS.index(node.control), self._rule(node.rule)
        return node.passing, node.local, rule, control, node.facing, node.minor_only, node.may_turn

    def _rule(self, rule: Rule | None) -> int:
        return self.rules.setdefault(rule, len(self.rules))
