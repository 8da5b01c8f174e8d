"""Kernels for callers outside the traffic: read the cars' states, and lift or return a car."""

import math

from navcore.arrays import Records
from navcore.kernels.intrinsics import prefetch_fields
from navcore.kernels.linked_jit import kernel
from navsim.traffic.rules.places import locate
from navsim.traffic.rules.prefetch import FAR, should_prefetch
from navsim.traffic.rules.records import Sim, Status, TripTables
from navsim.traffic.rules.ways import draw_tickets, forget_way, look_as_far_as, put_on, take_off
from plant.trig import arctan


@kernel
def fill_states(sim: Sim, tables: TripTables, states: Records) -> int:
    """Write an `EntityState` for each car in the scene, and return how many there are."""
    count = 0
    for row in range(sim.run[0].active_count):
        if should_prefetch(sim, row):
            prefetch_fields(tables.ledgers, sim.active[row + FAR], "source_j", "source_j")
            prefetch_fields(sim.cars, sim.active[row + FAR], "speed_mps", "status")
            prefetch_fields(sim.cars, sim.active[row + FAR], "x_m", "entity")
        car = sim.cars[sim.active[row]]
        if car.status == Status.TELEPORTING:
            continue
        state = states[count]
        state.id, state.x_m, state.y_m, state.z_m = car.entity, car.x_m, car.y_m, car.z_m
        state.heading_rad, state.speed_mps = car.heading_rad, car.speed_mps
        state.energy_kj = tables.ledgers[car.index].source_j / 1000.0
        state.pitch_rad = -arctan(car.grade) if car.grade != 0.0 else 0.0
        state.roll_rad = state.steer_rad = state.tire_use = state.load_transfer = math.nan
        if car.status == Status.PARKED:
            aside_m = sim.run[0].kerb_side * sim.tracks[car.track].width_m
            state.x_m -= aside_m * math.sin(car.heading_rad)
            state.y_m += aside_m * math.cos(car.heading_rad)
        count += 1
    return count


@kernel
def renew_way(sim: Sim, index: int) -> None:
    """Call it once a driving car has been given another route."""
    car = sim.cars[index]
    forget_way(sim, car)
    look_as_far_as(sim, car, car.reach_m - car.odometer_m + car.length_m)
    draw_tickets(sim, car)


@kernel
def lift_car(sim: Sim, index: int) -> None:
    take_off(sim, sim.cars[index])


@kernel
def return_car(sim: Sim, tables: TripTables, index: int, lane: int, pos_m: float) -> None:
    """Put a car that has a route again onto its first edge, whether or not there is room."""
    car = sim.cars[index]
    car.pos_m, car.status, car.standing_s = pos_m, Status.DRIVING, 0.0
    put_on(sim, car, sim.tracks[lane])
    locate(sim, tables, car)
