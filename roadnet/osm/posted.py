"""Reads the tags of one way or node that speak of classes, directions and conditions."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping

from roadnet.hours import Jurisdiction
from roadnet.osm.values import amounts
from roadnet.osm.values.conditions import TRAITS, Key, conditionals, parse_key
from roadnet.osm.values.modes import MODES, VEHICLES, grants
from roadnet.osm.values.speeds import speed_mps
from roadnet.rules import ALWAYS, Access, Clause, Clauses, Condition

Tags = Mapping[str, str]

_ONE_WAY = {
    **dict.fromkeys(("yes", "true", "1"), (1,)),
    **dict.fromkeys(("-1", "reverse"), (-1,)),
    **dict.fromkeys(("no", "false", "0", "alternating"), (1, -1)),
    "reversible": (),  # by the time of day, so neither way can be counted on
}
"""The senses in which it may be driven."""
_WIDEST_VEHICLE_M = 10.0


class Posted:
    """Each method gives its clauses from the general to the particular, for driving forwards
    (`sense` 1) or backwards (-1). A value that is not understood goes into `unread`."""

    def __init__(self, tags: Tags, place: Jurisdiction) -> None:
        self.tags, self.place = tags, place
        self.unread: dict[str, str] = {}
        self._keys: defaultdict[str, list[tuple[Key, str]]] = defaultdict(list)
        for key, name in sorted((key, name) for name in tags if (key := parse_key(name))):
            self._keys[key.topic].append((key, name))

    def access(self, sense: int, by_default: int, is_barrier: bool = False) -> Clauses:
        """`by_default` are the classes that need no tag."""
        clauses = [Clause(VEHICLES, Access.CLOSED), Clause(by_default, Access.OPEN)]
        for name, text, classes, when in self._values("access", sense):
            # A general "yes" opens a barrier, but does not put bicycles on a motorway.
            is_general = name.split(":")[0] == "access" and classes == VEHICLES and not is_barrier
            granted = grants(text)
            if granted is None:
                self.unread[name] = text
                continue
            decided = 0
            # One clause for each class, as one that may or may not hold can only be stricter.
            for some, level in reversed(granted):
                if is_general and some == VEHICLES and level != Access.CLOSED:
                    some = by_default
                clauses.append(Clause(classes & some & ~decided, level, when))
                decided |= some
        return tuple(clause for clause in clauses if clause.classes)

    def untagged(self, sense: int) -> int:
        """The classes of which no plain access tag speaks."""
        classes = VEHICLES
        for _, text, some, when in self._values("access", sense):
            classes &= ~some if when == ALWAYS and grants(text) else VEHICLES
        return classes

    def one_way(self, sense: int, is_implied: bool) -> Clauses:
        clauses = [Clause(VEHICLES, Access.CLOSED if is_implied and sense < 0 else Access.OPEN)]
        return (*clauses, *self._clauses("oneway", sense, lambda text: _may_go(text, sense)))

    def speeds(self, sense: int) -> Clauses:
        def read(text: str) -> float | None:
            return math.nan if text in ("signals", "variable") else speed_mps(text, country)

        country = self.place.country
        return tuple(c for c in self._clauses("maxspeed", sense, read) if not math.isnan(c.value))

    def limits(self, sense: int, has_width: bool) -> tuple[tuple[str, Clauses], ...]:
        """The `width` of a roadway or a gate is a limit too, which no sign need post."""
        found = []
        for topic in self._keys:
            if trait := topic.startswith("max") and TRAITS.get(topic[3:].split(":")[0]):
                found.append((trait, self._limit(topic, trait, sense)))
        width = self._limit("width", "width_m", sense) if has_width else ()
        found.append(("width_m", tuple(c for c in width if c.value < _WIDEST_VEHICLE_M)))
        return tuple(
            (trait, clauses)
            for trait, clauses in found
            if any(clause.value < math.inf for clause in clauses)
        )

    def toll(self, sense: int) -> int:
        """The classes that may have to pay."""
        paying = 0
        for classes, value, when in self._clauses("toll", sense, {"yes": 1.0, "no": 0.0}.get):
            paying = paying | classes if value else paying & ~(classes if when == ALWAYS else 0)
        return paying

    def _limit(self, topic: str, trait: str, sense: int) -> Clauses:
        country = self.place.country
        return self._clauses(topic, sense, lambda text: amounts.limit(text, trait, country))

    def _clauses(self, topic: str, sense: int, read: Callable[[str], float | None]) -> Clauses:
        clauses = []
        for name, text, classes, when in self._values(topic, sense):
            if (value := read(text)) is None:
                self.unread[name] = text
            else:
                clauses.append(Clause(classes, value, when))
        return tuple(clauses)

    def _values(self, topic: str, sense: int) -> Iterator[tuple[str, str, int, Condition]]:
        """The key, the value, its classes and its condition."""
        for key, name in self._keys.get(topic, ()):
            text, classes = self.tags[name], MODES[key.mode]
            if key.sense * sense < 0:
                continue
            if key.is_by_lane:
                if freest := self._freest_lane(key, name):
                    yield name, freest, classes, ALWAYS
                continue
            if not key.is_conditional:
                yield name, text, classes, ALWAYS
                continue
            for value, some, when in conditionals(text, self.place):
                if when.is_unknown:
                    self.unread[name] = f"{text} (read strictly)"
                yield name, value, classes & some, when

    def _freest_lane(self, key: Key, name: str) -> str:
        """The value that binds the road as a whole. Nothing, if some lane is left open."""
        lanes = [lane.strip() for lane in self.tags[name].split("|")]
        if key.topic == "access" and set(lanes) == {"no"}:
            return "no"
        if key.topic != "access" and not key.is_conditional:
            most = {
                amounts.limit(t, TRAITS[key.topic[3:].split(":")[0]], self.place.country): t
                for t in lanes
            }
            if all(most):
                return most[max(filter(None, most))]
        self.unread[name] = self.tags[name]
        return ""


def _may_go(text: str, sense: int) -> float | None:
    senses = _ONE_WAY.get(text.lower())
    return None if senses is None else Access.OPEN if sense in senses else Access.CLOSED
