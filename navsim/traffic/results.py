"""What a traffic simulation has come to: in total, by trip and by edge."""

from typing import Any

import numpy as np

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.io.tables.writer import Columns
from navsim.traffic.rules.records import NONE, Status, TrackTotals
from navsim.traffic.simulation import Traffic
from plant.energy.fuels import amount_columns, amount_totals
from plant.energy.setup import ledger_kj
from roadnet.classes import CLASS_BITS
from roadnet.tables import EdgeKind

_STATUS_NAMES = np.array([status.name.lower() for status in Status])


def totals(traffic: Traffic) -> dict[str, Any]:
    """Means are over the vehicles that have arrived, bicycles left out."""
    count, run = len(traffic.departures), traffic.sim.run[0]
    cars, trips = traffic.sim.cars[:count], traffic.tables.trips
    has_arrived = cars["status"] == Status.ARRIVED
    classes = traffic.sim.drivers["vehicle_class"][cars["driver"]]
    counted = has_arrived & (classes != CLASS_BITS["bicycle"])

    def mean(values: Floats) -> float | None:
        return float(values[counted].mean()) if counted.any() else None

    ledger = ledger_kj(traffic.tables.ledgers[cars["entity"] != NONE])
    return {
        "inserted": int(run["inserted"]),
        "arrived": int(has_arrived.sum()),
        "running": int(run["active_count"]),
        "waiting": int((cars["status"][traffic.state.queued] == Status.WAITING).sum()),
        "dropped": int((cars["status"] == Status.DROPPED).sum()),
        "ran_empty": int(ran_empty(traffic, np.arange(count)).sum()),
        "mean_duration_s": mean(trips["arrived_s"] - trips["departed_s"]),
        "mean_route_length_m": mean(cars["distance_m"] + trips["skipped_m"]),
        "mean_time_loss_s": mean(cars["lost_s"]),
        "mean_waiting_s": mean(cars["waiting_s"]),
        "mean_depart_delay_s": mean(trips["departed_s"] - trips["due_s"]),
        "teleports": int(run["teleports"]),
        "collisions": traffic.audit.collisions,
        "red_light_violations": traffic.audit.red_light_violations,
        "emergency_stops": int(run["emergency_stops"]),
        "lane_changes": int(run["lane_changes"]),
        "distance_km": float(cars["distance_m"].sum()) / 1000,
        "energy_kj": float(traffic.tables.ledgers["source_j"].sum()) / 1000,
        **amount_totals(amounts(traffic, np.flatnonzero(cars["entity"] != NONE))),
        "ledger": ledger,
    }


def ran_empty(traffic: Traffic, cars: Ints) -> Bools:
    """Whether each has used more than its battery or tank held. It drove on, as in SUMO."""
    is_empty = traffic.tables.trips["ran_empty"][cars] | (
        traffic.tables.ledgers["stored_j"][cars] < 0
    )
    return is_empty & ~traffic.sim.cars["has_plant"][cars]


def amounts(traffic: Traffic, cars: Ints) -> dict[str, Floats]:
    energy_kj = traffic.tables.ledgers["source_j"][cars] / 1000
    return amount_columns(traffic.state.carriers, traffic.sim.cars["driver"][cars], energy_kj)


def departed_cars(traffic: Traffic) -> Ints:
    """In the order of their departures."""
    entity = traffic.sim.cars["entity"][: len(traffic.departures)]
    cars = np.flatnonzero(entity != NONE)
    return cars[np.argsort(entity[cars])]


def trip_table(traffic: Traffic) -> Columns:
    """A row for each of `departed_cars`."""
    order = departed_cars(traffic)
    cars, trips = traffic.sim.cars[order], traffic.tables.trips[order]
    departures, ledgers = [traffic.departures[car] for car in order], traffic.tables.ledgers[order]
    has_arrived, lane_ids = cars["status"] == Status.ARRIVED, traffic.graph.lane_ids
    return {
        "name": [item.name for item in departures],
        "type": [item.type.name for item in departures],
        "plant": [item.journey.plant or "traffic" for item in departures],
        "status": _STATUS_NAMES[cars["status"]].tolist(),
        "arrived": has_arrived,
        "depart_s": trips["departed_s"],
        "depart_delay_s": trips["departed_s"] - trips["due_s"],
        "depart_lane": [lane_ids[lane] for lane in trips["depart_lane"]],
        "depart_pos_m": trips["depart_pos_m"],
        "depart_speed_mps": trips["depart_speed_mps"],
        "arrival_s": trips["arrived_s"],
        "arrival_lane": [
            lane_ids[lane] if is_there else None
            for lane, is_there in zip(trips["arrival_lane"], has_arrived, strict=True)
        ],
        "arrival_pos_m": np.where(
            has_arrived, np.minimum(cars["pos_m"], cars["arrival_m"]), np.nan
        ),
        "arrival_speed_mps": np.where(has_arrived, cars["speed_mps"], np.nan),
        "duration_s": np.nan_to_num(trips["arrived_s"], nan=traffic.time_s) - trips["departed_s"],
        "distance_m": cars["distance_m"],
        "route_length_m": cars["distance_m"] + trips["skipped_m"],
        "waiting_s": cars["waiting_s"],
        "halts": cars["halt_count"],
        "stop_s": trips["dwelt_s"],
        "time_loss_s": cars["lost_s"],
        "teleports": trips["teleports"],
        "reroutes": trips["reroutes"],
        "speed_factor": cars["speed_factor"],
        "energy_kj": ledgers["source_j"] / 1000,
        **amounts(traffic, order),
        "ran_empty": ran_empty(traffic, order),
        "recovered_kj": ledgers["recovered_j"] / 1000,
        "climb_kj": ledgers["climb_j"] / 1000,
    }


def edge_table(traffic: Traffic, others: Records | None = None) -> Columns:
    """A row for each edge. The way across a junction counts for the edge that leads into it.

    `others` are the `TrackTotals` of vehicles that something else drives.
    """
    graph, tracks = traffic.graph, traffic.sim.tracks
    track_totals = traffic.tables.track_totals.copy()
    if others is not None:
        for name in TrackTotals.__annotations__:
            track_totals[name] += others[name]
    roads = np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL)

    def total(values: Floats) -> Records:
        return np.bincount(tracks["edge"], values, len(graph.edges))[roads]

    seconds, metres = total(track_totals["seconds"]), total(track_totals["metres"])
    energy_kj = total(track_totals["energy_j"]) / 1000
    lanes = graph.lanes[graph.edges["first_lane"][roads]]
    z_m, first = graph.points["z_m"], lanes["first_point"]
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "edge": [graph.edge_ids[edge] for edge in roads.tolist()],
            "length_m": lanes["length_m"],
            "rise_m": z_m[first + lanes["point_count"] - 1] - z_m[first],
            "entered": total(track_totals["entered"] * (tracks["to_lane"] == NONE)).astype(
                np.int64
            ),
            "vehicle_seconds": seconds,
            "distance_km": metres / 1000,
            "mean_speed_mps": metres / seconds,
            "waiting_s": total(track_totals["waiting_s"]),
            "energy_kj": energy_kj,
            "energy_kj_per_km": np.where(metres > 0, energy_kj * 1000 / metres, np.nan),
        }
