"""Test rigs that the plant tests share."""

import math

import numpy as np

from plant import Plants, load_vehicle
from plant.energy.setup import ledger_kj
from terrain.heights import Terrain

KINDS = ("kinematic", "bicycle", "planar", "full")
DYNAMIC = KINDS[1:]
G = 9.81
SINKS = "rolling drag climb kinetic braking slip damper powertrain accessories"


def slope(grade, size_m=4000.0):
    """A plane that rises to the east; the world's origin is its south-west corner."""
    return Terrain.from_array(np.array([[0.0, 1.0], [0.0, 1.0]]) * grade * size_m, size_m).ground()


def on_slope(vehicle, kind, grade, heading_rad=0.0, speed_mps=0.0, **options):
    plants = Plants(slope(grade), **options)
    plants.add(vehicle, kind, 4000.0, 4000.0, heading_rad, speed_mps)
    return plants


def hills(amplitude_m=3.0):
    y, x = np.mgrid[:600, :600]
    heights = amplitude_m * (np.sin(x / 23) * np.cos(y / 31) + 0.02 * np.sin(x / 1.7 + y / 2.3))
    return Terrain.from_array(heights).ground()


def run(plants, seconds, dt_s=0.05, **command):
    """Step with this command, and give the first vehicle's state."""
    for name, value in command.items():
        plants.commands[name] = value
    for _ in range(round(seconds / dt_s)):
        plants.step(dt_s)
    return plants.states[0].copy()


def tour(plants, seconds=40.0, dt_s=0.05):
    """Weave about, speeding up and slowing down."""
    for tick in range(round(seconds / dt_s)):
        time_s = tick * dt_s
        wanted_mps = 4 + 2 * math.sin(time_s / 3)
        plants.commands["accel_mps2"] = np.clip(wanted_mps - plants.states["speed_mps"], -2, 2)
        plants.commands["steer_rad"] = 0.15 * math.sin(time_s / 2)
        plants.step(dt_s)


def imbalance(ledger):
    """What the entries leave of the source's energy, as a share of it."""
    entries = ledger_kj(ledger)
    return 1 - sum(entries.get(f"{name}_kj", 0.0) for name in SINKS.split()) / entries["source_kj"]


def car(**values):
    """The sedan with other values; `__` in a name stands for the dot."""
    return load_vehicle("sedan").with_values({k.replace("__", "."): v for k, v in values.items()})


def on_flat_track(plants, ahead_mps, left_mps, seconds, dt_s=0.005):
    """Hold the first body at this velocity, as a tyre rig would, and give its wheels by step."""
    log = []
    for _ in range(round(seconds / dt_s)):
        body = plants.dynamics.bodies[0]
        body["velocity_mps"][:2], body["spin_rps"] = (ahead_mps, left_mps), 0.0
        plants.step(dt_s)
        log.append(plants.wheels(0))
    return np.array(log)


def understeer_deg_per_g(vehicle, kind, steer_rad=0.004, speed_mps=20.0):
    """The steering beyond the geometric angle, for each g in a steady turn."""
    plants = on_slope(vehicle, kind, 0.0, speed_mps=speed_mps, grip=0.9)
    state = run(plants, 8, 1.0, steer_rad=steer_rad)
    geometric = vehicle.wheelbase_m * state["yaw_rate_rps"] / state["speed_mps"]
    return math.degrees(steer_rad - geometric) * G / (state["speed_mps"] * state["yaw_rate_rps"])


def command_wildly(plants, random):
    """Any level of command, with values that may be far beyond the first vehicle's limits."""
    vehicle = plants.vehicles[0]
    torques_nm = random.uniform(-0.3, 0.3, (2, 4)) * vehicle.weight_n * vehicle.tyres.radius_m
    levels = random.random(3) < (0.4, 0.4, 0.3)
    plants.commands[0] = (*random.uniform(-1, 1, 4) * (1, 12, 2, 1), *levels, *torques_nm)
