"""A lane graph as things to draw: a ribbon for each lane, and a bar for each light."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from navcore.arrays import Bytes, Floats, Ints
from navsim.pictures.lines import Lines
from roadnet.classes import MOTOR_VEHICLES, class_mask
from roadnet.graph import LaneGraph
from roadnet.runs import gather_runs, run_rows
from roadnet.tables import NONE, EdgeKind, Structure, Turn

LANE_COLOURS = {
    "tunnel": "#b9bcc6",
    "footway": "#c9c2b4",
    "rail": "#8a7a6c",
    "junction": "#7b8089",
    "road": "#7b8089",
}
"""By style, in the order of drawing."""
LIGHT_COLOURS = ("#4a4f57", "#14c34f", "#ffc400", "#f0281e")
"""Off or unknown, green, yellow and red."""

_LETTERS = ("", "Gg", "Yyuo", "rs")
_LIGHT_OF_LETTER = {letter: light for light, group in enumerate(_LETTERS) for letter in group}
_RAIL = class_mask("tram rail_urban rail rail_electric rail_fast subway")
_RIGHT_TO_LEFT = (Turn.RIGHT, Turn.SLIGHT_RIGHT, Turn.STRAIGHT, Turn.SLIGHT_LEFT, Turn.LEFT)


@dataclass(frozen=True)
class Ribbons:
    lines: Lines
    """The lanes' centre lines, in the world frame."""
    banks: Floats
    """For each point, the rise per metre towards the left."""
    widths_m: Floats
    styles: Ints
    """For each lane, its place in `LANE_COLOURS`."""


def lane_ribbons(graph: LaneGraph) -> Ribbons:
    """In the order of drawing."""
    styles = _lane_styles(graph)
    drawn = np.flatnonzero(~np.isin(graph.lane_kinds, [EdgeKind.CONNECTOR, EdgeKind.WALKINGAREA]))
    drawn = drawn[np.argsort(styles[drawn], kind="stable")]
    lanes = graph.lanes[drawn]
    points = graph.points[gather_runs(lanes["first_point"], lanes["point_count"])[1]]
    xyz_m = np.column_stack([points["x_m"], points["y_m"], points["z_m"]])
    lines = Lines(xyz_m, lanes["point_count"].astype(np.int64))
    return Ribbons(lines, points["bank"].astype(float), lanes["width_m"], styles[drawn])


def _lane_styles(graph: LaneGraph) -> Ints:
    allowed, style = graph.lanes["allowed"], list(LANE_COLOURS).index
    closed_to_cars = (allowed & MOTOR_VEHICLES) == 0
    rules = {
        "tunnel": graph.edges["structure"][graph.lanes["edge"]] == Structure.TUNNEL,
        "rail": closed_to_cars & (allowed & _RAIL != 0),
        "footway": closed_to_cars,
        "junction": graph.lane_kinds == EdgeKind.INTERNAL,
    }
    return np.select(list(rules.values()), [style(name) for name in rules], style("road"))


@dataclass(frozen=True)
class SignalBars:
    """A bar across the end of a lane for each way out of it that a signal controls."""

    centres_m: Floats
    """[bars, 3] in the world frame."""
    headings_rad: Floats
    """Of the lane."""
    widths_m: Floats
    letters: Sequence[tuple[int, int]]
    """Each bar's signal, and its place in that signal's state."""

    def shown(self, states: Sequence[str]) -> Bytes:
        """Each bar's place in `LIGHT_COLOURS`, given the state of each signal."""
        letters = (
            states[signal][place : place + 1] if signal < len(states) else ""
            for signal, place in self.letters
        )
        return np.array([_LIGHT_OF_LETTER.get(letter, 0) for letter in letters], np.uint8)


def signal_lights(graph: LaneGraph) -> SignalBars:
    links = graph.links[(graph.links["signal"] != NONE) & (graph.links["signal_index"] >= 0)]
    links = links[graph.lane_kinds[links["from_lane"]] == EdgeKind.NORMAL]
    u_turn_rank = -1 if graph.left_hand else len(_RIGHT_TO_LEFT)
    ranks = np.select(
        [links["turn"] == turn for turn in _RIGHT_TO_LEFT], range(len(_RIGHT_TO_LEFT)), u_turn_rank
    )
    links = links[np.lexsort((ranks, links["from_lane"]))]
    lanes = graph.lanes[links["from_lane"]]
    counts = np.unique(links["from_lane"], return_counts=True)[1]
    lane, place = run_rows(counts)

    last = lanes["first_point"] + lanes["point_count"] - 1
    ends, headings = graph.points[last], graph.points["heading_rad"][last - 1]
    widths_m = lanes["width_m"] / counts[lane]
    left_m = (place + 0.5) * widths_m - lanes["width_m"] / 2
    x_m, y_m = ends["x_m"] - left_m * np.sin(headings), ends["y_m"] + left_m * np.cos(headings)
    letters = list(zip(links["signal"].tolist(), links["signal_index"].tolist(), strict=True))
    return SignalBars(np.column_stack([x_m, y_m, ends["z_m"]]), headings, widths_m, letters)
