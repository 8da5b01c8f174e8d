"""Lays the detectors of an adaptive signal as SUMO does, and finds those that prolong a phase."""

import math
from collections import defaultdict

from navcore.errors import warn
from navsim.traffic.rules.records import NONE, QUEUED_M
from navsim.traffic.setup.tracks import TrackNetwork
from roadnet.classes import class_mask
from roadnet.graph import LaneGraph
from roadnet.signals import ADAPTIVE_DEFAULTS, Phase, SignalProgram
from roadnet.tables import Turn

CYCLIST_QUEUED_M, CYCLIST_MPS = 2.1, 20 / 3.6
UNMOTORISED = class_mask("pedestrian bicycle")
GREEN = "Gg"


class Detectors:
    """One for each lane that leads to the signal. A detector is known by the track it lies on."""

    def __init__(
        self, graph: LaneGraph, roads: TrackNetwork, program: SignalProgram, passages: list[int]
    ) -> None:
        self._graph, self._tracks, self._program = graph, roads.tracks, program
        self._links: dict[int, list[int]] = defaultdict(list)
        """By lane: its links that the signal controls."""
        for passage in passages:
            link = int(roads.links[passage - len(graph.lanes)])
            self._links[int(graph.links["from_lane"][link])].append(link)
        self._places = {lane: self._lay(lane) for lane in self._links}

    @staticmethod
    def can_prolong(phase: Phase) -> bool:
        is_green = "g" in phase.state.lower() and "y" not in phase.state.lower()
        return is_green and phase.min_duration_s < phase.max_duration_s

    def of_phase(self, phase: Phase) -> tuple[list[int], list[int]]:
        """The detectors that prolong a phase, and those of the lanes that it keeps waiting."""
        if self._program.kind == "actuated":
            free = {lane for lane in self._links if self._flows(lane, phase)}
            served = [lane for lane in sorted(free) if self._next_lanes(lane) <= free]
            return [self._places[lane] for lane in served], []
        greens = {
            lane: [light in GREEN for light in self._lights(lane, phase)] for lane in self._links
        }
        served = [lane for lane, green in greens.items() if any(green)]
        return served, [lane for lane, green in greens.items() if not all(green)]

    def _lights(self, lane: int, phase: Phase) -> str:
        indices = self._graph.links["signal_index"][self._links[lane]]
        return "".join(phase.state[index] for index in indices)

    def _lay(self, lane: int) -> int:
        track = self._tracks[lane]
        if self._program.kind == "delay_based":
            back_m = parameter(self._program, "detectorRange")
            track["detector_from_m"] = max(track["length_m"] - back_m, 0.0)
            track["detector_to_m"] = track["length_m"]
            return lane
        pos_m = track["length_m"] - self._loop_distance_m(lane)
        while pos_m < 0 and (before := self._sole_predecessor(int(track["index"]))) != NONE:
            track = self._tracks[before]
            pos_m += track["length_m"]
        track["detector_from_m"] = track["detector_to_m"] = max(pos_m, 0.0)
        return int(track["index"])

    def _loop_distance_m(self, lane: int) -> float:
        """No further back than the queue that the shortest green clears, or cars are missed."""
        program, track = self._program, self._tracks[lane]
        greens_s = [
            phase.min_duration_s
            for phase in program.phases
            if phase.min_duration_s < phase.max_duration_s
            and "g" in self._lights(lane, phase).lower()
        ]
        is_cycleway = not track["allowed"] & ~UNMOTORISED
        speed_mps = CYCLIST_MPS if is_cycleway else track["speed_mps"]
        cleared = min(greens_s, default=0.0) / parameter(program, "passing-time") + 0.5
        queue_m = cleared * (CYCLIST_QUEUED_M if is_cycleway else QUEUED_M)
        return min(parameter(program, "detector-gap") * speed_mps, queue_m)

    def _sole_predecessor(self, index: int) -> int:
        """The track from which all traffic comes, unless it passes a signal."""
        track = self._tracks[index]
        if track["to_lane"] != NONE:
            return int(track["from_lane"])
        if (feeder := int(track["first_feeder"])) == NONE:
            return NONE
        is_sole = self._tracks["next_feeder"][feeder] == self._tracks["signal"][feeder] == NONE
        return feeder if is_sole else NONE

    def _flows(self, lane: int, phase: Phase) -> bool:
        """Whether nobody on a lane is likely to stand over its detector through the green."""
        lights, graph = self._lights(lane, phase), self._graph
        if set(lights) - set(GREEN):
            return False
        allowed = graph.lanes["allowed"][graph.edge_lanes(int(graph.lanes["edge"][lane]))]
        if (allowed & ~UNMOTORISED != 0).sum() == 1:
            return True
        return all(
            light == "G" or ("G" in lights and self._is_rare(link)) or self._is_alone(link, phase)
            for link, light in zip(self._links[lane], lights, strict=True)
        )

    def _is_rare(self, link: int) -> bool:
        """A U-turn, or a turn that no phase protects."""
        row = self._graph.links[link]
        is_protected = any(p.state[row["signal_index"]] == "G" for p in self._program.phases)
        return row["turn"] == Turn.U_TURN or not is_protected

    def _is_alone(self, link: int, phase: Phase) -> bool:
        """Whether no motor traffic from another road has green across a link."""
        graph, row = self._graph, self._graph.links[link]
        conflicts = graph.conflicts[row["first_conflict"] :][: row["conflict_count"]]
        edges = graph.lanes["edge"]
        return not any(
            foe["signal"] == row["signal"]
            and phase.state[foe["signal_index"]] in GREEN
            and foe["allowed"] & ~UNMOTORISED
            and edges[foe["from_lane"]] != edges[row["from_lane"]]
            for foe in graph.links[conflicts["link"][conflicts["crosses"]]]
        )

    def _next_lanes(self, lane: int) -> set[int]:
        """Those that follow a lane and end at the same signal, as in joined junctions."""
        links = self._graph.links[self._links[lane]]
        return self._links.keys() & links["to_lane"][links["turn"] != Turn.U_TURN].tolist()


def parameter(program: SignalProgram, name: str) -> float:
    try:
        value = float(program.params.get(name, ADAPTIVE_DEFAULTS[name]))
    except ValueError:
        value = 0.0
    if not 0 < value < math.inf:
        usual = ADAPTIVE_DEFAULTS[name]
        warn(f"signal program '{program.id}': {name} is not above 0, so it is {usual:g}")
        return usual
    return value
