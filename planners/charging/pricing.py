"""Exact prices of the legs that tours use, and how far the matrices were from them."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from navcore.errors import InputError
from planners.charging.legs import Leg, LegRequest, Pricer
from planners.charging.lookup import leg_key
from planners.charging.records import PricedLeg, Workspace
from planners.charging.tour import Tour


class LegPrices:
    def __init__(self, price: Pricer, places: int) -> None:
        self.legs: dict[LegRequest, Leg | None] = {}
        self._price, self._places = price, places
        self._errors: list[tuple[float, float]] = []
        """Of the matrices, as a share of the time and in kJ a metre."""
        self._margins = np.zeros(2)

    def add(self, tours: Iterable[Tour]) -> bool:
        """Price their legs. False if all were priced already."""
        expected = {
            LegRequest(tour.group, before.place, stop.place, before.load_kg): stop.leg
            for tour in tours
            for before, stop in pairwise(tour.stops)
            if before.place != stop.place
        }
        requests = [request for request in expected if request not in self.legs]
        for request, leg in zip(requests, self._price(requests) if requests else [], strict=True):
            if leg and not (all(map(math.isfinite, leg[:5])) and min(leg[:2]) >= 0):
                raise InputError(f"{request} was priced as {leg}; give finite numbers, or None")
            self.legs[request], guess = leg, expected[request]
            if leg and 0 < guess.time_s < math.inf and guess.length_m > 0:
                slower = leg.time_s / guess.time_s * (1 + self._margins[0]) - 1
                dearer = (leg.energy_kj - guess.energy_kj) / guess.length_m + self._margins[1]
                self._errors.append((slower, dearer))
        return bool(requests)

    def applied(self, work: Workspace, distrust: float | None) -> Workspace:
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
