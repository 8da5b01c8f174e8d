"""What is posted on a road or at a junction, and what that means for one vehicle.

A network keeps each distinct `Rule` once, so a vehicle is judged against a short table and not
against every edge. A condition may be neither true nor false, as when the time of the trip is not
known (Kleene's three-valued logic); the stricter of the two readings then counts.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from roadnet.hours import Hours, Period, holds

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt, "<=": operator.le, "=": math.isclose, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip


class Access(IntEnum):
    """From the strictest to the freest."""

    CLOSED = 0
    PRIVATE = 1
    """As `LOCAL`, with the owner's leave."""
    LOCAL = 2
    """Only for trips that begin or end there."""
    OPEN = 3


class Traits(NamedTuple):
    """All that signs ask about a vehicle."""

    vehicle_class: int
    off_road: bool
    height_m: float
    width_m: float
    length_m: float
    rating_kg: float
    """The most that it may weigh."""
    weight_kg: float
    axle_load_kg: float
    """On its heaviest axle."""
    road_state: str = "dry"


class Bound(NamedTuple):
    """Such as ("weight_kg", ">", 7500)."""

    trait: str
    comparison: str
    amount: float


class Condition(NamedTuple):
    """It holds if all its parts do."""

    bounds: tuple[Bound, ...] = ()
    hours: tuple[Hours, ...] = ()
    at_destination: bool = False
    """The trip begins or ends there."""
    is_unknown: bool = False
    """It has a part that cannot be judged."""
    road_states: tuple[str, ...] = ()
    """The road is in one of these, if any are named."""

    def holds(self, traits: Traits, period: Period | None, is_local: bool = False) -> bool | None:
        """None if it may or may not."""
        if self.at_destination and not is_local:
            return False
        if self.road_states and traits.road_state not in self.road_states:
            return False
        for trait, comparison, amount in self.bounds:
            if not _COMPARISONS[comparison](getattr(traits, trait), amount):
                return False
        parts = [holds(hours, period) for hours in self.hours]
        return False if False in parts else None if self.is_unknown or None in parts else True


ALWAYS = Condition()


class Clause(NamedTuple):
    """One value for some classes. Of several in a row, a later one overrides an earlier one."""

    classes: int
    value: float
    """An `Access`, or an amount in SI units. Less is stricter."""
    when: Condition = ALWAYS


Clauses = tuple[Clause, ...]


class Rule(NamedTuple):
    """What a lane's `allowed` and `speed_mps`, and an edge's `destination_only`, cannot say."""

    access: tuple[Clauses, ...] = ()
    """Conditional access and one-way rules. Each must admit the vehicle."""
    limits: tuple[tuple[str, Clauses], ...] = ()
    """A field of `Traits`, and the most that it may be."""
    speeds: Clauses = ()
    """Limits that stand in for the lanes' own."""
    top_speed_mps: float = math.inf
    """What the surface allows."""
    rolling: float = 0.0
    """The surface's rolling coefficient, which counts if it is above the vehicle's own."""
    grip: float = math.inf
    """The surface's friction coefficient, which counts if it is below that of the request."""
    is_unpaved: bool = False
    needs_off_road: bool = False
    track: int = 0
    """The classes that are `destination_only` just because it is a track, unless `off_road`."""
    private: int = 0
    toll: int = 0
    """Classes."""

    def admits(self, traits: Traits, period: Period | None) -> Access:
        """`CLOSED`, `LOCAL` or `OPEN`."""
        if self.needs_off_road and not traits.off_road:
            return Access.CLOSED
        if self._access(traits, period, is_local=False) == Access.OPEN:
            return Access.OPEN
        return Access.LOCAL if self._access(traits, period, is_local=True) else Access.CLOSED

    def speed_mps(self, traits: Traits, period: Period | None) -> float:
        """NaN if the lanes' own limit stands."""
        if not self.speeds:
            return math.nan
        # Speed signs that name a weight mostly mean the rating, and a load then changes no speed.
        full = traits._replace(weight_kg=traits.rating_kg, axle_load_kg=traits.rating_kg)
        return min(_value(self.speeds, full, period, False, math.inf), self.top_speed_mps)

    @property
    def is_timed(self) -> bool:
        """Whether `admits` depends on the period."""
        return any(clause.when.hours for clause in self._on_access())

    def thresholds(self) -> Iterator[tuple[str, float]]:
        """Each trait and amount at which `admits` or `speed_mps` may change."""
        for trait, clauses in self.limits:
            yield from ((trait, clause.value) for clause in clauses)
        for clause in (*self._on_access(), *self.speeds):
            yield from ((bound.trait, bound.amount) for bound in clause.when.bounds)

    def _on_access(self) -> Iterator[Clause]:
        for clauses in (*self.access, *(clauses for _, clauses in self.limits)):
            yield from clauses

    def _access(self, traits: Traits, period: Period | None, is_local: bool) -> float:
        for trait, clauses in self.limits:
            if getattr(traits, trait) > _value(clauses, traits, period, is_local, math.inf):
                return Access.CLOSED
        levels = (_value(each, traits, period, is_local, Access.OPEN) for each in self.access)
        return min(levels, default=Access.OPEN)


NO_RULE = Rule()


def _value(
    clauses: Clauses, traits: Traits, period: Period | None, is_local: bool, value: float
) -> float:
    for classes, own, when in clauses:
        if classes & traits.vehicle_class:
            applies = when is ALWAYS or when.holds(traits, period, is_local)
            value = own if applies else value if applies is False else min(value, own)
    return value


def ever_granted(clauses: Sequence[Clause], level: Access) -> int:
    """The classes that have at least this access, at some time or with some load."""
    granted = 0
    for classes, value, when in clauses:
        if value >= level:
            granted |= classes
        elif when == ALWAYS:
            granted &= ~classes
    return granted
