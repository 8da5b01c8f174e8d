"""Joins the results of SUMO's vehicles and of ours."""

import math
from typing import Any

import numpy as np

from navcore.io.tables.writer import Columns
from navsim.traffic.rules.records import NONE, Status
from navsim.traffic.simulation import Traffic
from plant.energy.fuels import amount_totals
from plant.energy.setup import ledger_kj
from sumo_import.cosim.mirror import Mirror

_ONLY_NATIVE = (
    "waiting", "mean_time_loss_s", "mean_depart_delay_s", "emergency_stops",
    "lane_changes",
)  # fmt: skip
"""What SUMO does not report for its vehicles with each step."""


def totals(mirror: Mirror, traffic: Traffic, own: dict[str, Any]) -> dict[str, Any]:
    """`own` are the totals of the fleet."""
    is_known = mirror.tables.vehicles["is_known"]
    vehicles, ledgers = mirror.tables.vehicles[is_known], mirror.tables.ledgers[is_known]
    has_left = ~np.isnan(vehicles["arrived_s"])
    has_arrived = has_left & ~vehicles["is_removed"]
    counted = vehicles[has_arrived & ~vehicles["is_bicycle"]]
    cars = traffic.sim.cars[: len(traffic.departures)]
    own_count = int((cars["status"] == Status.ARRIVED).sum())
    sums = {
        "inserted": len(vehicles),
        "arrived": int(has_arrived.sum()),
        "running": int((~has_left).sum()),
        "dropped": int(vehicles["is_removed"].sum()),
        "teleports": int(vehicles["teleports"].sum()),
        "red_light_violations": mirror.red_light_violations,
        "distance_km": float(vehicles["distance_m"].sum()) / 1000,
        "energy_kj": float(ledgers["source_j"].sum()) / 1000,
    }
    means = {
        "mean_duration_s": counted["arrived_s"] - counted["departed_s"],
        "mean_route_length_m": counted["distance_m"] + counted["skipped_m"],
        "mean_waiting_s": counted["waiting_s"],
    }
    joined = {key: value + sums.get(key, 0) if key in sums else value for key, value in own.items()}
    for key, values in means.items():
        total, count = float(values.sum()) + (own[key] or 0.0) * own_count, len(values) + own_count
        joined[key] = total / count if count else None
    del joined["ledger"]  # it is listed last
    joined |= amount_totals(mirror.amounts(), own)
    own_ledgers = traffic.tables.ledgers[cars["entity"] != NONE]
    joined["ledger"] = ledger_kj(np.concatenate([ledgers, own_ledgers]))
    return {key: value for key, value in joined.items() if key not in _ONLY_NATIVE}


def trip_table(mirror: Mirror, own: Columns, time_s: float) -> Columns:
    """SUMO's vehicles, and then ours. The columns that only a fleet has are blank for SUMO's."""
    theirs = dict(mirror.table(time_s))
    for name in list(own)[list(own).index("reason") :] if "reason" in own else ():
        theirs[name] = ["" if name == "reason" else math.nan] * len(theirs["name"])
    return {
        name: [*np.asarray(values).tolist(), *np.asarray(own[name]).tolist()]
        for name, values in theirs.items()
    }
