"""What a tick puts out: the energy of scripted motion, and the episode's entity states."""

import math

from navcore.arrays import Int32s, Records
from navcore.kernels.jit import kernel
from openscenario.kernels.records import NOBODY, Entities
from plant.energy.model import air_at, spend


@kernel
def spend_energy(entities: Entities, model_rows: Int32s, models: Records, ledgers: Records) -> None:
    """For the move just made by each entity that has an energy model and no plant."""
    for row in range(len(model_rows)):
        actor = entities.actors[row]
        if model_rows[row] == NOBODY or not actor.present or actor.plant_driven or actor.jumped:
            continue
        pose, before = actor.pose, actor.before
        run_m = math.sqrt((pose.x_m - before.x_m) ** 2 + (pose.y_m - before.y_m) ** 2)
        rise_m = pose.z_m - before.z_m
        # Scripted speed is horizontal, and the model's is along the ground.
        slant = 1 / math.cos(actor.pitch_rad)
        from_mps, to_mps = slant * abs(before.speed_mps), slant * abs(actor.speed_mps)
        model = models[model_rows[row]]
        air = air_at(model, pose.z_m, pose.x_m - before.x_m, pose.y_m - before.y_m)
        spend(model, ledgers[row], entities.clock.dt_s, run_m, rise_m, from_mps, to_mps, air)


@kernel
def fill_states(entities: Entities, ledgers: Records, states: Records) -> int:
    """Write the `EntityState` of those in the scene, and return how many they are."""
    count = 0
    for row in range(len(ledgers)):
        actor, state = entities.actors[row], states[count]
        if not actor.present:
            continue
        pose = actor.pose
        state.id, state.x_m, state.y_m = row, pose.x_m, pose.y_m
        state.z_m, state.heading_rad = pose.z_m + actor.lift_m, pose.heading_rad
        state.speed_mps, state.energy_kj = actor.speed_mps, ledgers[row].source_j / 1000
        state.pitch_rad, state.roll_rad = actor.pitch_rad, actor.roll_rad
        state.steer_rad = state.tire_use = state.load_transfer = math.nan
        count += 1
    return count
