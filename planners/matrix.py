"""An origin-destination matrix: least costs, and what else their paths take."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from plant.energy.fuels import Carrier

Metric = Literal["time", "energy", "distance"]
METRIC_FIELDS: dict[Metric, str] = {"time": "time_s", "energy": "energy_kj", "distance": "length_m"}


@dataclass(frozen=True, eq=False)
class Matrix:
    """The search's optimum from each origin to each destination.

    Every table is [origins, destinations]: infinite where unreachable, NaN where an end is invalid.
    """

    cost: Floats
    unit: str
    problems: tuple[str, ...] = ()
    """Why each invalid end is so."""
    time_s: Floats | None = None
    energy_kj: Floats | None = None
    length_m: Floats | None = None
    """The metrics that were asked for, along the paths of `cost`."""
    energy_by_payload_kj: dict[float, Floats] = field(default_factory=dict)
    """The energy of the same paths with each payload that was asked for, in kg."""
    carrier: Carrier = field(default=Carrier(), repr=False)

    @property
    def metrics(self) -> dict[str, Floats]:
        """Those that it has, by the names of their fields."""
        tables = {name: getattr(self, name) for name in METRIC_FIELDS.values()}
        return {name: table for name, table in tables.items() if table is not None}

    @property
    def amounts(self) -> dict[str, Floats]:
        """Beside `energy_kj`, if it has that: `energy_kwh`, `co2_kg` and an engine's `fuel_l`."""
        with np.errstate(invalid="ignore"):
            return {} if self.energy_kj is None else self.carrier.amounts(self.energy_kj)

    def energy_at(self, payload_kg: float) -> Floats:
        """The energy with any payload, linear between those that were asked for."""
        loads_kg = sorted(self.energy_by_payload_kj)
        if not loads_kg or not loads_kg[0] <= payload_kg <= loads_kg[-1]:
            raise InputError(
                f"the matrix has no energy at {payload_kg:g} kg; ask for payloads on either side"
            )
        if payload_kg in self.energy_by_payload_kj:
            return self.energy_by_payload_kj[payload_kg]
        above = int(np.searchsorted(loads_kg, payload_kg))
        low_kg, high_kg = loads_kg[above - 1 : above + 1]
        share = (payload_kg - low_kg) / (high_kg - low_kg)
        low_kj, high_kj = (self.energy_by_payload_kj[kg] for kg in (low_kg, high_kg))
        return (1 - share) * low_kj + share * high_kj

    def summary(self) -> dict[str, Any]:
        """Ready for JSON; a pair without a route has no values."""
        loads = [
            {"payload_kg": kg, "energy_kj": _rows(table)}
            for kg, table in self.energy_by_payload_kj.items()
        ]
        return {
            "unit": self.unit,
            "cost": _rows(self.cost),
            **{name: _rows(table) for name, table in (self.metrics | self.amounts).items()},
            **({"payloads": loads} if loads else {}),
            "unreachable": int(np.isinf(self.cost).sum()),
            "invalid": int(np.isnan(self.cost).sum()),
            "problems": list(self.problems),
        }


def checked_metrics(names: Iterable[str]) -> tuple[Metric, ...]:
    """Each once. One string may list several, with commas between."""
    names = [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]
    for name in names:
        if name not in METRIC_FIELDS:
            raise InputError(f"metrics: '{name}' is unknown; use {', '.join(METRIC_FIELDS)}")
    return cast(tuple[Metric, ...], tuple(dict.fromkeys(names)))


def _rows(table: Floats) -> list[list[float | None]]:
    return [[value if math.isfinite(value) else None for value in row] for row in table.tolist()]
