"""What would open the way for a refused trip, found by planning it again and by bisection.

Only a value with which the trip has been planned is ever named, so advice works when followed.
"""

from collections.abc import Callable, Iterable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import islice
from typing import Any

import numpy as np

from planners.requests.options import RouteOptions
from planners.requests.trips import Trip
from planners.route import Route

Trial = Callable[[Trip, dict[str, Any]], Route]
"""Plans a trip with some options changed."""

CURABLE = {"NO_ROUTE", "NO_ROAD", "TOO_STEEP", "TOO_NARROW", "NO_ROOM_TO_TURN", "END_BLOCKED"}
MOST_ADVISED = 5
"""Of the refused trips in a batch, since each is planned again a dozen times."""
MOST_REMEDIES = 2
BISECTIONS = 4
UNADVISED = "plan this trip alone to learn what would open the way"
_OWN_LIMITS = "max_grade", "max_side_slope", "min_radius_m"
_LEAST_OWN = 0.1
"""The least `min_radius_m`."""


def advice(remedies: Iterable[str]) -> str:
    """The first few, of which only those are worked out."""
    found = list(islice(remedies, MOST_REMEDIES))
    return ", or ".join(found) or "no one option opens the way, so take another vehicle or trip"


def own_limits(options: RouteOptions, trip: Trip, trial: Trial) -> Iterator[str]:
    """The user's limits that bind: each that does so alone, or else all together."""
    given = {name: value for name in _OWN_LIMITS if (value := getattr(options, name))}
    if not given or not (free := trial(trip, dict.fromkeys(given))).ok:
        return
    needed = _kept_by(free)
    broken = {
        name: needed[name]
        for name, value in given.items()
        if (needed[name] < value if name == "min_radius_m" else needed[name] > value)
    }
    singly = [nearest_opening(given, {name: broken[name]}, trip, trial) for name in broken]
    together = (nearest_opening(given, broken, trip, trial) for _ in range(len(broken) > 1))
    openings = [*filter(None, singly)] or [*filter(None, together)]
    for changes in openings:
        verb = "binds" if len(changes) == 1 else "bind"
        yield f"{flags({name: given[name] for name in changes})} {verb}: pass {flags(changes)}"
    if not openings:
        yield f"leave out {' and '.join(map(_flag, given))}"


def _kept_by(route: Route) -> dict[str, float]:
    """The tightest limits that a route keeps. A radius is a wish, which any may fall short of."""
    steepest = np.minimum([route.max_grade, route.max_side_slope], 2.0).tolist()
    return dict(zip(_OWN_LIMITS, [*steepest, _LEAST_OWN], strict=True))


def nearest_opening(
    now: dict[str, float], loosest: dict[str, float], trip: Trip, trial: Trial
) -> dict[str, float] | None:
    """Values between these that give a route, close to `now`; None if the loosest give none."""

    def at(share: float) -> dict[str, float]:
        return {
            name: rounded(far + (1 - share) * (now[name] - far), upwards=far > now[name])
            for name, far in loosest.items()
        }

    low, high = 0.0, 1.0
    if not trial(trip, at(high)).ok:
        return None
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if at(middle) == at(high) or trial(trip, at(middle)).ok:
            high = middle
        else:
            low = middle
    return at(high)


def rounded(value: float, upwards: bool) -> float:
    """To two digits, as a person would type it."""
    context = Context(prec=2, rounding=ROUND_CEILING if upwards else ROUND_FLOOR)
    return float(context.create_decimal(f"{value:.9g}"))


def flags(changes: dict[str, float]) -> str:
    return " ".join(f"{_flag(name)} {value:g}" for name, value in changes.items())


def _flag(name: str) -> str:
    return "--" + name.removesuffix("_m").removesuffix("_kg").replace("_", "-")
