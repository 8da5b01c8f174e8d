"""Exact prices of the legs that tours use, and how far the matrices were from them."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from navcore.errors import InputError
from navcore.jobs import current_job
from planners.charging.legs import Leg, LegRequest, Pricer
from planners.charging.lookup import leg_key
from planners.charging.records import ChargingWorkspace, PricedLeg
from planners.charging.tour import Tour


class LegPrices:
    def __init__(self, price: Pricer, places: int) -> None:
        self.legs: dict[LegRequest, Leg | None] = {}
        self._price, self._places = price, places
        self._errors: list[tuple[float, float]] = []
        """Of the matrices, as a share of the time and in kJ a metre."""
        self._margins = np.zeros(2)

    def add(self, tours: Sequence[Tour], may_fall: bool = False) -> bool:
        """Price their legs. False if all had these prices already.

        A leg with more than one price gets the slowest. Unless prices `may_fall`, that includes
        its earlier one, so that plans and prices cannot go on changing each other.
        """
        found: dict[LegRequest, Leg | None] = {}
        for done, tour in enumerate(tours):
            current_job().progress("Routing legs", done, len(tours))
            for request, leg in self._priced(tour):
                found[request] = max(found.get(request, leg), leg, key=_time_s)
        changes = {
            request: leg
            for request, leg in found.items()
            if request not in self.legs
            or _time_s(leg) > _time_s(self.legs[request])
            or (may_fall and leg != self.legs[request])
        }
        self.legs |= changes
        return bool(changes)

    def add_trial(self, requests: Sequence[LegRequest]) -> None:
        """Price the legs of a tour that is not in the plan."""
        self.legs |= dict(self._asked(requests))

    def _priced(self, tour: Tour) -> Iterator[tuple[LegRequest, Leg | None]]:
        moves = [(a, b) for a, b in pairwise(tour.stops) if a.place != b.place]
        requests = [LegRequest(tour.group, a.place, b.place, a.load_kg) for a, b in moves]
        for (_, stop), (request, leg) in zip(moves, self._asked(requests), strict=True):
            if leg and request not in self.legs:
                self._note_error(stop.leg, leg)
            yield request, leg

    def _asked(self, requests: Sequence[LegRequest]) -> Iterator[tuple[LegRequest, Leg | None]]:
        for request, leg in zip(requests, self._price(requests), strict=True):
            if leg and not (all(map(math.isfinite, leg[:5])) and min(leg[:2]) >= 0):
                raise InputError(f"{request} was priced as {leg}; give finite numbers, or None")
            yield request, leg

    def _note_error(self, guess: Leg, leg: Leg) -> None:
        if 0 < guess.time_s < math.inf and guess.length_m > 0:
            slower = leg.time_s / guess.time_s * (1 + self._margins[0]) - 1
            dearer = (leg.energy_kj - guess.energy_kj) / guess.length_m + self._margins[1]
            self._errors.append((slower, dearer))

    def applied(self, work: ChargingWorkspace, distrust: float | None) -> ChargingWorkspace:
        """With these prices. Other legs get the quantile `distrust` of the errors as a margin,
        or else each would look better than a priced one until it is priced too."""
        rows = PricedLeg.zeros(len(self.legs))
        for row, (request, leg) in enumerate(self.legs.items()):
            key = leg_key(request.group, self._places, request.origin, request.destination)
            rows[row] = (key, request.load_kg, leg[:5] if leg else (math.inf, 0, 0, 0, 0))
        self._margins = np.zeros(2)
        if distrust is not None and self._errors:
            self._margins = np.quantile(self._errors, distrust, axis=0).clip(0)
        work.control["time_margin"], work.control["margin_kj_per_m"] = self._margins
        work.shortlists["key"] = 0
        return work._replace(priced=rows[np.argsort(rows["key"], kind="stable")])


def _time_s(leg: Leg | None) -> float:
    return leg.time_s if leg else math.inf
