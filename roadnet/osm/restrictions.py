"""Turn restrictions, as sequences of edges that some classes may not drive."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from roadnet.graph import ForbiddenPath
from roadnet.osm.countries import place_of
from roadnet.osm.extract import Restriction
from roadnet.osm.values.conditions import conditionals, parse_key
from roadnet.osm.values.modes import MODES, VEHICLES

_MAX_PATHS_TRIED = 1000


class Street(NamedTuple):
    """One edge, as it came from a way."""

    edge: int
    way: int
    piece: int
    start: int
    end: int
    """Node ids."""


class Streets:
    def __init__(self) -> None:
        self.of_way: dict[int, list[Street]] = defaultdict(list)
        self.leaving: dict[int, list[Street]] = defaultdict(list)

    def add(self, street: Street) -> None:
        self.of_way[street.way].append(street)
        self.leaving[street.start].append(street)


def forbidden_sequences(
    restrictions: list[Restriction], streets: Streets, skipped: Counter[str]
) -> dict[tuple[int, ...], int]:
    """By sequence of edges: the classes that it is always forbidden to."""
    forbidden: dict[tuple[int, ...], int] = defaultdict(int)
    for restriction in restrictions:
        for text, classes in _keys(restriction, is_conditional=False):
            for sequence in _sequences(text, restriction, streets, skipped):
                forbidden[sequence] |= classes
    return forbidden


def conditional_paths(
    restrictions: list[Restriction], streets: Streets, skipped: Counter[str], zone: str
) -> list[ForbiddenPath]:
    """Those that are forbidden only at some times, or to some sizes."""
    return [
        ForbiddenPath(sequence, classes & some, when)
        for restriction in restrictions
        for text, classes in _keys(restriction, is_conditional=True)
        for rule, some, when in conditionals(text, place_of(zone))
        for sequence in sorted(_sequences(rule, restriction, streets, skipped))
    ]


def _keys(restriction: Restriction, is_conditional: bool) -> Iterator[tuple[str, int]]:
    """Each value, such as "no_left_turn", with the classes that it binds."""
    tags, exempt = restriction.tags, 0
    for name in tags.get("except", "").split(";"):
        exempt |= MODES.get(name.strip(), 0)
    typed = MODES.get(tags["type"].removeprefix("restriction:"), VEHICLES)
    for name in tags:
        key = parse_key(name)
        if key and key.topic == "restriction" and key.is_conditional == is_conditional:
            yield tags[name], (typed if key.mode == "access" else MODES[key.mode]) & ~exempt


def _sequences(
    rule: str, restriction: Restriction, streets: Streets, skipped: Counter[str]
) -> set[tuple[int, ...]]:
    """The sequences of edges that one rule forbids."""
    if not rule.startswith(("no_", "only_")) or rule.endswith("_on_red"):
        skipped[f"restriction={rule}"] += 1
        return set()
    paths = list(_paths(restriction, streets))
    if not paths:
        skipped["turn restrictions whose members are missing or do not join"] += 1
    own = [path for path in paths if _fits(rule, path)]
    sequences = {tuple(street.edge for street in path) for path in own}
    if rule.startswith("no_"):
        return sequences
    begun = {sequence[:size] for sequence in sequences for size in range(2, len(sequence) + 1)}
    return {
        (*(street.edge for street in path[:size]), other.edge)
        for path in own
        for size in range(1, len(path))
        for other in streets.leaving[path[size - 1].end]
    } - begun


def _fits(rule: str, path: list[Street]) -> bool:
    """Where one way is both `from` and `to`, only the rule tells a U-turn from going on."""
    if len(path) > 2 or path[0].way != path[1].way:
        return True
    return (path[0].piece == path[1].piece) == rule.endswith("u_turn")


def _paths(restriction: Restriction, streets: Streets) -> Iterator[list[Street]]:
    def members(role: str, kind: str) -> set[int]:
        return {id for *key, id in restriction.members if key == [role, kind]}

    via_nodes, via_ways, to_ways = members("via", "n"), members("via", "w"), members("to", "w")
    paths = [[street] for way in sorted(members("from", "w")) for street in streets.of_way[way]]
    for _ in range(_MAX_PATHS_TRIED):
        if not paths:
            return
        path = paths.pop()
        through = {street.way for street in path[1:]} == via_ways
        for onward in streets.leaving[path[-1].end]:
            if onward.way in to_ways and through and (via_ways or path[-1].end in via_nodes):
                yield [*path, onward]
            elif onward.way in via_ways and all(onward.piece != street.piece for street in path):
                paths.append([*path, onward])
