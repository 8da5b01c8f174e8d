"""A fleet on roads as an episode, whose figures are the fleet's."""

from typing import Any

import numpy as np

from navcore.io.tables.writer import Columns
from navsim.traffic.episode import TrafficEpisode
from navsim.traffic.results import amounts
from plant.energy.fuels import amount_totals
from plant.energy.setup import ledger_kj

_RENAMED = ("vehicles", "arrived", "distance_km", "energy_kj")
_OF_ALL = ("collisions", "red_light_violations", "teleports")


class RoadEpisode(TrafficEpisode):
    """It ends with the fleet's day, whatever other traffic is left."""

    def _finished(self) -> bool:
        return self.tours is None or self.tours.are_over

    def _totals(self) -> dict[str, Any]:
        """The figures of all the traffic are under `traffic`, if there is any other."""
        traffic, fleet = self._traffic_totals(), self._fleet_totals()
        cars = self.fleet.cars if self.fleet else np.zeros(0, np.int64)
        cars = cars[self.traffic.sim.cars["entity"][cars] >= 0]
        has_others = len(self.traffic.departures) > fleet.get("fleet_vehicles", 0)
        return {
            **{name: fleet.pop(f"fleet_{name}", 0) for name in _RENAMED},
            **amount_totals(amounts(self.traffic, cars)),
            **{name: traffic[name] for name in _OF_ALL},
            **{"rollovers": 0, "infeasible_ticks": 0, "planned_energy_kj": 0.0, "late_stops": 0},
            **fleet,
            "ledger": ledger_kj(self.traffic.tables.ledgers[cars]),
            **({"traffic": traffic} if has_others else {}),
        }

    def _vehicles(self) -> Columns:
        table = super()._vehicles()
        rows = [row for row, plant in enumerate(table["plant"]) if plant != "traffic"]
        return {
            name: column[rows] if isinstance(column, np.ndarray) else [column[row] for row in rows]
            for name, column in table.items()
        }
