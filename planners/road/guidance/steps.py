"""A route's directions, in English: a step for each manoeuvre and the road that follows it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from navcore.arrays import Floats, Records
from planners.road.graph.turns import TurnGraph
from planners.road.guidance.manoeuvres import Instruction, Junctions, RoadName, bearing_deg
from roadnet.graph import LaneGraph
from roadnet.tables import NONE

_COMPASS = (
    "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west",
)  # fmt: skip
_ORDINALS = {1: "1st", 2: "2nd", 3: "3rd"}
_CHANGES_OF_MODE = {"ferry": "Take the ferry", "off road": "Leave the road", "driving": "Drive on"}


def make_steps(
    graph: LaneGraph,
    turns: TurnGraph,
    passages: Records,
    totals_at: Callable[[Floats], Floats],
) -> list[dict[str, Any]]:
    """From a route's `Passage`s. `totals_at` gives two rows, its time and its energy up to
    ascending lengths, of which the last is its whole length."""
    junctions = Junctions(graph, turns, passages)
    manoeuvres = list(junctions.manoeuvres())
    kinds, row = np.array([m.type for m in manoeuvres]), np.array([m.row for m in manoeuvres])
    is_arrival, is_departure = kinds == "arrive", kinds == "depart"
    # A manoeuvre lies at the end of the passage before it, and a departure at its own start.
    before, after = passages[np.where(is_arrival, row, row - 1)], passages[row]
    from_m = np.where(is_departure & (row == 0), 0.0, before["end_m"])
    x_m, y_m = (
        np.where(is_departure, after[f"start_{c}"], before[f"end_{c}"]) for c in ("x_m", "y_m")
    )
    x, y = graph.frame.to_map(x_m, y_m)
    time_s, energy_kj = totals_at(from_m)
    columns = {
        "length_m": np.diff(from_m, append=from_m[-1]),
        "time_s": np.diff(time_s, append=time_s[-1]),
        "energy_kj": np.diff(energy_kj, append=energy_kj[-1]),
        "from_m": from_m,
        "leg": is_departure.cumsum(),
        "x": x,
        "y": y,
    }
    steps, figures = [], zip(*(column.tolist() for column in columns.values()), strict=True)
    for index, (manoeuvre, own) in enumerate(zip(manoeuvres, figures, strict=True)):
        road = junctions.roads[
            manoeuvre.row if manoeuvre.named_row == NONE else manoeuvre.named_row
        ]
        step: dict[str, Any] = {"name": road.name or road.ref, "ref": road.ref, "instruction": ""}
        step |= dict(zip(columns, own, strict=True))
        step |= {
            "type": manoeuvre.type,
            "modifier": manoeuvre.modifier,
            "exit": manoeuvre.exit,
            "mode": junctions.roads[manoeuvre.row].mode,
            "bearing_before_deg": 0
            if is_departure[index]
            else bearing_deg(before["end_rad"][index]),
            "bearing_after_deg": 0 if is_arrival[index] else bearing_deg(after["start_rad"][index]),
        }
        step["instruction"] = _instruction(manoeuvre, road, step, index == len(manoeuvres) - 1)
        steps.append(step)
    return steps


def _instruction(
    manoeuvre: Instruction, road: RoadName, step: dict[str, Any], is_last: bool
) -> str:
    label = f"{road.name} ({road.ref})" if road.name and road.ref else road.name or road.ref
    if manoeuvre.type == "arrive":
        return "Arrive at the goal" if is_last else f"Arrive at via point {step['leg']}"
    if manoeuvre.type == "depart":
        compass = _COMPASS[round(step["bearing_after_deg"] / 45) % 8]
        words, joint = f"{'Turn round and head' if manoeuvre.modifier else 'Head'} {compass}", "on"
    elif manoeuvre.type == "notification":
        words, joint = _CHANGES_OF_MODE[road.mode], "along" if road.mode == "driving" else "called"
    elif manoeuvre.type == "continue":
        words, joint = _turning(manoeuvre.modifier), "to stay on"
    else:
        words, joint = _at_junction(manoeuvre), "onto"
    return f"{words} {joint} {label}" if label else words


def _at_junction(manoeuvre: Instruction) -> str:
    side, exit = manoeuvre.modifier.rpartition(" ")[2], manoeuvre.exit
    where = f" on the {side}" if side in ("left", "right") else ""
    take_exit = f"At the roundabout take the {_ORDINALS.get(exit, f'{exit}th')} exit"
    return {
        "new name": "Continue",
        "merge": "Merge",
        "fork": f"Keep {side}",
        "on ramp": f"Take the slip road{where}",
        "off ramp": f"Take the exit{where}",
        "roundabout": take_exit if exit else "Enter the roundabout",
        "exit roundabout": "Leave the roundabout",
        "end of road": f"At the end of the road {_turning(manoeuvre.modifier).lower()}",
    }.get(manoeuvre.type, _turning(manoeuvre.modifier))


def _turning(modifier: str) -> str:
    plain = {"straight": "Go straight on", "uturn": "Turn round"}
    return plain.get(modifier, f"Turn {modifier}".replace("Turn slight", "Bear"))
