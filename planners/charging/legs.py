"""What it takes to drive from one place to another: one leg, and the table of all of them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from navcore.errors import InputError

MOST_LOADS = 4
TIME, LENGTH, ENERGY, DIP, RISE = range(5)
"""A cell of `Legs.table`. The last three repeat for each further load."""
PER_LOAD = 3


class Leg(NamedTuple):
    """Its energies are those of a battery that always has room for what is recovered.

    A vehicle that leaves with `q` of a capacity `Q` arrives with `min(q, Q - rise) - energy`, and
    on the way has no less than `min(q, Q - rise) - dip`.
    """

    time_s: float
    length_m: float
    energy_kj: float
    dip_kj: float
    """The most that the charge falls below its value at the start, as on top of a pass."""
    rise_kj: float
    """The most that it climbs above that value, as at the foot of a descent."""
    drop_kj: float = math.inf
    """The most that it falls from any point to a later one, where that is known."""

    @classmethod
    def along(cls, time_s: float, length_m: float, used_kj: ArrayLike) -> "Leg":
        """From the energy used so far at each point of a route."""
        used = np.concatenate([[0.0], np.asarray(used_kj, float)])
        drop_kj = (used - np.minimum.accumulate(used)).max()
        return cls(time_s, length_m, *map(float, (used[-1], used.max(), -used.min(), drop_kj)))

    def after(self, time_s: float, length_m: float, energy_kj: float) -> "Leg":
        """With a manoeuvre before it that only spends, such as turning round."""
        dip_kj, rise_kj = self.dip_kj + energy_kj, max(self.rise_kj - energy_kj, 0.0)
        sums = self.time_s + time_s, self.length_m + length_m, self.energy_kj + energy_kj
        return Leg(*sums, dip_kj, rise_kj, max(self.drop_kj, dip_kj))


class LegRequest(NamedTuple):
    group: int
    origin: int
    destination: int
    load_kg: float


Pricer = Callable[[Sequence[LegRequest]], Sequence[Leg | None]]
"""LegPrices one tour's legs more exactly than a matrix does, by real routes; None where there is no
route. They come in order, so a leg's price may depend on the way that the vehicle came."""


class Legs:
    """One kind of vehicle's legs between all places, [origin, destination].

    `energy_kj`, `dip_kj` and `rise_kj` hold one matrix for each of `loads_kg`, and are linear in
    the load between and beyond them. Without `dip_kj` and `rise_kj`, energy is spent evenly along
    a leg. A leg that is infinite or NaN in any matrix cannot be driven. The matrices are copied,
    in single precision: 32 bytes a pair with two loads.
    """

    def __init__(
        self,
        time_s: ArrayLike,
        length_m: ArrayLike,
        energy_kj: Sequence[ArrayLike] = (),
        loads_kg: Sequence[float] = (0.0,),
        dip_kj: Sequence[ArrayLike] = (),
        rise_kj: Sequence[ArrayLike] = (),
    ) -> None:
        self._allocate(len(np.asarray(time_s)), loads_kg)
        self.set_rows(0, time_s, length_m, energy_kj, dip_kj, rise_kj)

    @classmethod
    def empty(cls, places: int, loads_kg: Sequence[float] = (0.0,)) -> "Legs":
        """For `set_rows` to fill, where whole matrices beside the table would take much memory."""
        legs = cls.__new__(cls)
        legs._allocate(places, loads_kg)
        return legs

    def _allocate(self, places: int, loads_kg: Sequence[float]) -> None:
        self.places, self.loads_kg = places, tuple(map(float, loads_kg))
        if not 1 <= len(loads_kg) <= MOST_LOADS or not (np.diff(self.loads_kg) > 0).all():
            raise InputError(f"loads_kg is {self.loads_kg}; give 1 to {MOST_LOADS} rising loads")
        self.table = np.zeros((places, places, ENERGY + PER_LOAD * len(loads_kg)), np.float32)
        self.table[..., TIME] = np.inf
        np.fill_diagonal(self.table[..., TIME], 0)

    def set_rows(
        self,
        first: int,
        time_s: ArrayLike,
        length_m: ArrayLike,
        energy_kj: Sequence[ArrayLike] = (),
        dip_kj: Sequence[ArrayLike] = (),
        rise_kj: Sequence[ArrayLike] = (),
    ) -> None:
        """The legs from the origins `first` onwards. Rows that are never set cannot be driven."""
        rows = self.table[first : first + len(np.asarray(time_s))]
        layers = [("time_s", TIME, time_s), ("length_m", LENGTH, length_m)]
        by_load = [
            ("energy_kj", ENERGY, energy_kj),
            ("dip_kj", DIP, dip_kj),
            ("rise_kj", RISE, rise_kj),
        ]
        for name, field, matrices in by_load:
            if len(matrices) not in (0, len(self.loads_kg)):
                raise InputError(f"{name} has {len(matrices)} matrices; give one for each load")
            layers += [(name, field + PER_LOAD * at, each) for at, each in enumerate(matrices)]
        for name, field, matrix in layers:
            if np.shape(matrix) != rows.shape[:2]:
                raise InputError(f"{name} has the shape {np.shape(matrix)}; give {rows.shape[:2]}")
            rows[..., field] = matrix
        # An infinite time alone marks a leg that cannot be driven, and staying put is free.
        for origin, row in enumerate(rows, first):
            if not np.isfinite(row).all():
                closed = ~np.isfinite(row).all(axis=1)
                row[closed] = 0
                row[closed, TIME] = np.inf
            row[origin] = 0
        if rows[..., :ENERGY].min(initial=0) < 0:
            raise InputError("a leg has a negative time or length; give values from 0")
