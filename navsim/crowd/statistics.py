"""The figures of a crowd, for each vehicle and for the episode."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.io.tables.writer import Columns
from navsim.crowd.kernels.records import (
    BREAKDOWNS,
    CLEARANCE_RANGE_M,
    CONTROLLED,
    DWELLING,
    NOBODY,
    WAITING,
)
from navsim.crowd.navigation.roster import VehicleInfo
from navsim.crowd.simulation import Simulation
from plant.energy.fuels import amount_columns, amount_totals
from plant.energy.model import Ledger
from plant.energy.setup import ledger_kj
from plant.records import DIVERGED, EMPTY, GROUNDED, OK, ROLLED_OVER


def totals(sim: Simulation, plans: Mapping[str, Floats]) -> dict[str, Any]:
    vehicle_stats, states = sim.world.vehicle_stats, sim.fleet.states
    ledger = ledger_kj(sim.fleet.ledgers)
    arrived = vehicle_stats[vehicle_stats["arrived"]]
    obstacle_contacts = int(vehicle_stats["obstacle_contacts"].sum())
    return {
        "vehicles": len(vehicle_stats),
        "routed": int(np.count_nonzero(~np.isnan(vehicle_stats["planned_time_s"]))),
        "arrived": len(arrived),
        "collisions": int(vehicle_stats["contacts"].sum()) // 2 + obstacle_contacts,
        "obstacle_collisions": obstacle_contacts,
        "rollovers": int(np.count_nonzero(states["status"] == ROLLED_OVER)),
        "grounded": int(np.count_nonzero(states["status"] == GROUNDED)),
        "empty": int(np.count_nonzero(states["status"] == EMPTY)),
        "diverged": int(np.count_nonzero(states["status"] == DIVERGED)),
        "infeasible_ticks": int(vehicle_stats["infeasible_ticks"].sum()),
        "distance_km": float(states["distance_m"].sum()) / 1000,
        "climb_m": float(vehicle_stats["climb_m"].sum()),
        "energy_kj": ledger["source_kj"],
        **amount_totals(_amounts(sim)),
        "planned_energy_kj": float(np.nansum(plans["planned_energy_kj"])),
        "mean_time_s": _mean(arrived["end_s"] - arrived["start_s"]),
        "mean_planned_time_s": _mean(arrived["planned_time_s"]),
        "least_clearance_m": _extreme(np.fmin, _clearances_m(sim)),
        "worst_tire_use": _extreme(np.fmax, vehicle_stats["tire_use"]),
        "worst_load_transfer": _extreme(np.fmax, vehicle_stats["load_transfer"]),
        "manoeuvres": int(vehicle_stats["manoeuvres"].sum()),
        "replans": int(vehicle_stats["replans"].sum()),
        "ledger": ledger,
    }


def vehicle_table(
    sim: Simulation, members: Sequence[VehicleInfo], plans: Mapping[str, Floats]
) -> Columns:
    """`plans` has each vehicle's `planned_time_s` and `planned_energy_kj`."""
    agents, vehicle_stats, states = sim.world.agents, sim.world.vehicle_stats, sim.fleet.states
    ledgers, frame, types = sim.fleet.ledgers, sim.costmaps.terrain.frame, sim.plants.vehicles
    from_x, from_y = frame.to_map(vehicle_stats["from_x_m"], vehicle_stats["from_y_m"])
    to_x, to_y = frame.to_map(agents["goal_x_m"], agents["goal_y_m"])
    placed = np.where(np.isnan(vehicle_stats["planned_time_s"]), math.nan, 1.0)
    x, y = frame.to_map(states["x_m"] * placed, states["y_m"] * placed)
    capacity_j = np.array([vehicle.capacity_j for vehicle in types])
    energy_kj, distance_m = ledgers["source_j"] / 1000, states["distance_m"].copy()
    entries = [name for name in Ledger.dtype.names or () if name not in ("source_j", "stored_j")]
    return {
        "name": [member.name for member in members],
        "vehicle": [member.vehicle.name for member in members],
        "plant": [member.plant for member in members],
        "arrived": vehicle_stats["arrived"].copy(),
        "reason": [_reason(sim, members, i) for i in range(len(members))],
        **{"from_x": from_x, "from_y": from_y, "to_x": to_x, "to_y": to_y, "x": x, "y": y},
        "start_s": vehicle_stats["start_s"].copy(),
        "time_s": np.nan_to_num(vehicle_stats["end_s"], nan=sim.time_s) - vehicle_stats["start_s"],
        "planned_time_s": plans["planned_time_s"],
        "distance_m": distance_m,
        "climb_m": vehicle_stats["climb_m"].copy(),
        "energy_kj": energy_kj,
        "planned_energy_kj": plans["planned_energy_kj"],
        "energy_kj_per_km": energy_kj / np.where(distance_m > 0, distance_m / 1000, math.nan),
        **_amounts(sim),
        "charge": ledgers["stored_j"] / capacity_j[states["vehicle"]],
        **{name.removesuffix("_j") + "_kj": ledgers[name] / 1000 for name in entries},
        "least_clearance_m": _clearances_m(sim),
        "contacts": vehicle_stats["contacts"] + vehicle_stats["obstacle_contacts"],
        "infeasible_ticks": vehicle_stats["infeasible_ticks"].copy(),
        "worst_grade_cost": vehicle_stats["grade_cost"].copy(),
        "worst_tire_use": vehicle_stats["tire_use"].copy(),
        "worst_load_transfer": vehicle_stats["load_transfer"].copy(),
        **{name: vehicle_stats[name].copy() for name in ("stops", "manoeuvres", "replans")},
    }


def _amounts(sim: Simulation) -> dict[str, Floats]:
    carriers, fleet = [vehicle.carrier for vehicle in sim.plants.vehicles], sim.fleet
    return amount_columns(carriers, fleet.states["vehicle"], fleet.ledgers["source_j"] / 1000)


def _reason(sim: Simulation, members: Sequence[VehicleInfo], i: int) -> str:
    if sim.world.vehicle_stats["arrived"][i]:
        return ""
    agent, status = sim.world.agents[i], sim.fleet.states["status"][i]
    blocker = sim.table.reservations["waits_for"][i]
    if status != OK:
        return BREAKDOWNS[status]
    if agent["phase"] == WAITING:
        taken = blocker != NOBODY
        return f"its start is taken by {members[blocker].name}" if taken else "it has not departed"
    if agent["phase"] > CONTROLLED:
        return members[i].reason
    doing = "is under way"
    if agent["phase"] in (DWELLING, CONTROLLED):
        doing = "is at a stop" if agent["phase"] == DWELLING else "is under outside control"
    elif agent["wall_m"] < math.inf:
        doing = "has its way blocked"
    elif agent["hold_m"] > 0:
        doing = "is waiting its turn"
    elif blocker != NOBODY:
        doing = f"is held up by {members[blocker].name}"
    return f"it {doing}, with {agent['end_m'] - agent['follower']['s_m']:.0f} m to go"


def _clearances_m(sim: Simulation) -> Floats:
    """NaN for one that nothing came near."""
    least_m = sim.world.vehicle_stats["least_clearance_m"]
    return np.where(least_m < CLEARANCE_RANGE_M, least_m, math.nan)


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if len(values) else None


def _extreme(pick: np.ufunc, values: Floats) -> float | None:
    value = float(pick.reduce(values, initial=math.nan))
    return None if math.isnan(value) else value
