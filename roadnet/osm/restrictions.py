"""Turn restrictions, as sequences of edges that some classes may not drive."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from roadnet.osm.extract import Restriction
from roadnet.osm.tags import ACCESS_KEYS, VEHICLES, Direction

_MAX_PATHS_TRIED = 1000


class Street(NamedTuple):
    """One edge, as it came from a way."""

    edge: int
    way: int
    piece: int
    start: int
    end: int
    """Node ids."""
    lanes: list[int]
    direction: Direction
    start_rad: float
    end_rad: float
    """Headings."""
    sign: str
    """The `highway` tag of a stop or give-way sign that stands before its end."""


class Streets:
    def __init__(self) -> None:
        self.of_way: dict[int, list[Street]] = defaultdict(list)
        self.leaving: dict[int, list[Street]] = defaultdict(list)
        self.arriving: dict[int, list[Street]] = defaultdict(list)

    def add(self, street: Street) -> None:
        self.of_way[street.way].append(street)
        self.leaving[street.start].append(street)
        self.arriving[street.end].append(street)


def forbidden_sequences(
    restrictions: list[Restriction], streets: Streets, skipped: Counter[str]
) -> dict[tuple[int, ...], int]:
    """By sequence of edges: the classes that it is forbidden to."""
    forbidden: dict[tuple[int, ...], int] = defaultdict(int)
    for restriction in restrictions:
        rules = list(_rules(restriction, skipped))
        paths = list(_paths(restriction, streets))
        if rules and not paths:
            skipped["turn restrictions whose members are missing or do not join"] += 1
        for rule, classes in rules:
            own = [path for path in paths if _fits(rule, path)]
            sequences = {tuple(street.edge for street in path) for path in own}
            if rule.startswith("only_"):
                begun = {
                    sequence[:size]
                    for sequence in sequences
                    for size in range(2, len(sequence) + 1)
                }
                sequences = {
                    (*(street.edge for street in path[:size]), other.edge)
                    for path in own
                    for size in range(1, len(path))
                    for other in streets.leaving[path[size - 1].end]
                } - begun
            for sequence in sequences:
                forbidden[sequence] |= classes
    return forbidden


def _rules(restriction: Restriction, skipped: Counter[str]) -> Iterator[tuple[str, int]]:
    """Such as ("no_left_turn", the classes that it binds)."""
    tags, exempt = restriction.tags, 0
    for name in tags.get("except", "").split(";"):
        exempt |= ACCESS_KEYS.get(name.strip(), 0)
    typed = ACCESS_KEYS.get(tags["type"].removeprefix("restriction:"), VEHICLES)
    for key in tags:
        stem, _, name = key.partition(":")
        classes = ACCESS_KEYS.get(name) if name else typed
        if stem != "restriction" or not classes:
            continue
        rule = tags[key]
        if rule.startswith(("no_", "only_")) and not rule.endswith("_on_red"):
            yield rule, classes & ~exempt
        else:
            skipped[f"{key}={rule}"] += 1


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
