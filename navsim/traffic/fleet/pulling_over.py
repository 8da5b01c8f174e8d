"""Finds where a vehicle under way can halt, to take another route from there."""

from navcore.arrays import Bools
from navsim.traffic.rules.records import NONE
from navsim.traffic.simulation import Traffic
from roadnet.classes import admits

EASY_BRAKING_MPS2 = 1.5
CLEAR_OF_LINE_M = 1.0


def halting_place(traffic: Traffic, car: int, is_closed: Bools) -> tuple[int, int, float]:
    """How many edges ahead it is, the lane, and how far along that.

    A driver brakes gently, but harder to stay out of a closed road. One who is on such a road
    already, or cannot stop short of it, halts beyond it.
    """
    sim, edges = traffic.sim, traffic.routes.edges_left(car)
    row = sim.cars[car]
    track, visit, place = sim.tracks[row["track"]], int(row["visit"]), 0
    start_m = row["odometer_m"] - row["pos_m"]
    least_m = max(row["reach_m"], row["odometer_m"])
    easy_m = max(least_m, row["odometer_m"] + row["speed_mps"] ** 2 / (2 * EASY_BRAKING_MPS2))
    while place + 1 < len(edges):
        end_m = start_m + track["length_m"] - CLEAR_OF_LINE_M
        wanted_m = least_m if is_closed[edges[place + 1]] else easy_m
        if track["to_lane"] == NONE and wanted_m <= end_m and not is_closed[edges[place]]:
            break
        place += 1
        if visit == NONE:  # beyond the way that it has planned
            lanes = traffic.graph.edge_lanes(edges[place])
            allowed = traffic.graph.lanes["allowed"][lanes]
            lane = lanes[int(admits(allowed, traffic.departures[car].type.vehicle_class).argmax())]
            start_m += track["length_m"]
        else:
            passage = sim.tracks[sim.visits["passage"][visit]]
            lane, start_m = passage["to_lane"], sim.visits["line_m"][visit] + passage["length_m"]
            visit = int(sim.visits["next"][visit])
        track = sim.tracks[lane]
    last_m = row["arrival_m"] if place + 1 == len(edges) else track["length_m"] - CLEAR_OF_LINE_M
    at_m = min(max(easy_m - start_m, row["length_m"]), max(last_m, 0.5 * min(track["length_m"], 1)))
    return place, int(track["index"]), float(at_m)
