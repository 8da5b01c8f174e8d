"""Hidden-Markov map matching (Newson and Krumm, 2009) on the lane graph."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from navcore.arrays import Bools, Floats, Ints, Records
from navcore.errors import InputError
from navcore.jobs import current_job
from navcore.kernels.heap import Entry
from planners.matching.candidates import MOST_CANDIDATES, FixCandidate, find_candidates
from planners.matching.fixes import Fixes
from planners.matching.match import Cause, Interruption, Match, MatchedEdge
from planners.matching.network import match_network
from planners.matching.options import MatchOptions
from planners.matching.path import visited_path
from planners.matching.screening import RADIUS_M, is_spike, search_radii_m, thinned
from planners.matching.transitions import TransitionLabel, TransitionSearch
from planners.matching.viterbi import MatchedPart, Model, choose_states, list_visits, score_states
from roadnet.graph import LaneGraph
from roadnet.tables import NONE, Structure

if TYPE_CHECKING:
    from terrain.heights import Terrain

LEAST_NOISE_M, MOST_NOISE_M = 8.0, 30.0
"""Of an estimate. A receiver is good to about 5 m, and so is a map."""
OFF_ROAD_M, OFF_ROAD_NOISES = 40.0, 3.5
"""That many metres or standard deviations, whichever is more."""
MOST_OUTLIERS_IN_A_ROW, LONGEST_OUTLIER_S = 2, 6.0
"""Fixes off the roads are the receiver's error if they are so few, or over so soon."""
GAP_S, GAP_STEPS, GAP_M = 20.0, 4.0, 200.0
"""A step is a gap in the fixes if it is past all three: seconds, usual steps and metres."""
_NOISE_SAMPLE = 400
_MEDIAN_PER_DEVIATION = 0.5
"""It would be 0.67 for one road alone, but the nearest of several lanes is nearer."""


class _Decoded(NamedTuple):
    fixes: Ints
    """Those that the model saw."""
    model: Model
    states: Records
    """The `FixCandidate` chosen for each."""


class Matcher:
    """Keep it for all logs on one map. It may be called from several threads at once."""

    def __init__(self, graph: LaneGraph, terrain: "Terrain | None" = None) -> None:
        self.graph, self.terrain, self._network = graph, terrain, match_network(graph)
        self._usable = self._network.edge_lane[graph.lanes["edge"]] != NONE

    def match(self, fixes: Fixes, options: MatchOptions | None = None) -> Match:
        xy_m = fixes.in_world(self.graph.frame)
        noise_m = (options or MatchOptions()).noise_m or self._noise_m(xy_m)
        time_s, parts = fixes.times(xy_m), []
        for first, stop in pairwise([0, *fixes.resumes, len(xy_m)]):
            parts.append(self._between_pauses(xy_m[first:stop], time_s[first:stop], noise_m))
        if not any(part.ways for part in parts):
            raise InputError(f"{fixes.name}: {self._how_it_misses(fixes, xy_m)}", "OFF_MAP")
        match = _joined(parts, [time_s[[row - 1, row]] for row in fixes.resumes])
        return _without_times(match) if fixes.time_s is None else match

    def _noise_m(self, xy_m: Floats) -> float:
        """From the median distance to the nearest road, of the fixes that are near one."""
        sample = xy_m[:: -(-len(xy_m) // _NOISE_SAMPLE)]
        lane, *_, off_m = self.graph.nearest_lanes(sample, self._usable, RADIUS_M).T
        usual_m = np.median(off_m[lane != NONE]) if (lane != NONE).any() else 0.0
        return float(np.clip(usual_m / _MEDIAN_PER_DEVIATION, LEAST_NOISE_M, MOST_NOISE_M))

    def _how_it_misses(self, fixes: Fixes, xy_m: Floats) -> str:
        graph, middle = self.graph, len(xy_m) // 2
        swapped = replace(fixes, points=fixes.points[:, ::-1]).in_world(graph.frame)
        (*_, off_m), (*_, swapped_m) = graph.nearest_lanes([xy_m[middle], swapped[middle]])
        remedy = "give a map that covers it"
        if swapped_m < min(off_m, 10 * RADIUS_M):
            remedy = "its two coordinates look swapped"
        problem = f"the log misses the roads of {graph.source}: none runs along it"
        return f"{problem}, and its middle lies {off_m / 1000:,.2f} km from the nearest; {remedy}"

    def _between_pauses(self, xy_m: Floats, time_s: Floats, noise_m: float) -> Match:
        used = ~is_spike(xy_m, time_s, noise_m)
        decoded = self._decode(xy_m, time_s, noise_m, used)
        if outliers := list(_outliers(decoded, time_s)):
            for rows in outliers:
                used[rows] = False
            decoded = self._decode(xy_m, time_s, noise_m, used)
        states, model = decoded.states, decoded.model
        visits, visit_of = self._visits(model, states)
        off_road = model.xy_m[states["edge"] == NONE]
        path, start_m = visited_path(self.graph, self._network.edge_lane, visits, off_road)
        if self.terrain and self.graph.has_heights and len(off_road):
            path["z_m"][~path["on_road"]] = self.terrain.heights_at(
                *self.terrain.frame.to_map(*off_road.T)
            )
        along_m = start_m[visit_of] + states["s_m"] - visits["from_m"][visit_of]
        along_m = isotonic_regression(along_m).x.clip(0, path["distance_m"][-1])
        interruptions = _interruptions(decoded, along_m, time_s)
        structures = self.graph.edges["structure"][visits["edge"]]
        ends_m = np.append(start_m, path["distance_m"][-1])
        for first, stop in _runs((visits["edge"] != NONE) & (structures == Structure.FERRY)):
            from_m, to_m = ends_m[[first, stop]].tolist()
            when_s = np.interp([from_m, to_m], along_m, model.time_s).tolist()
            interruptions.append(Interruption("ferry", when_s[0], when_s[1], from_m, to_m - from_m))
        edges = [edge for edge, _ in groupby(visits["edge"].tolist()) if edge != NONE]
        driven = MatchedEdge.zeros(len(visits))
        driven["edge"], driven["from_m"] = visits["edge"], visits["from_m"]
        lengths_m = self.graph.lanes["length_m"][self._network.edge_lane[visits["edge"]]]
        driven["to_m"], driven["start_m"] = np.minimum(visits["to_m"], lengths_m), start_m
        return Match(
            path,
            np.where(used, _fix_distances_m(xy_m, decoded.fixes, along_m), np.nan),
            tuple(self.graph.edge_ids[edge] for edge in edges),
            tuple(sorted(interruptions, key=lambda each: each.start_m)),
            noise_m,
            self.graph.frame,
            driven[visits["edge"] != NONE],
        )

    def _decode(self, xy_m: Floats, time_s: Floats, noise_m: float, used: Bools) -> _Decoded:
        fixes = np.flatnonzero(used)[thinned(xy_m[used], noise_m)]
        model = Model(
            xy_m[fixes],
            time_s[fixes],
            np.empty(len(fixes) * MOST_CANDIDATES, FixCandidate.dtype),
            np.empty(len(fixes) + 1, np.int64),
            noise_m,
            search_radii_m(xy_m[fixes], noise_m),
            max(OFF_ROAD_M, OFF_ROAD_NOISES * noise_m),
        )
        find_candidates(self._network, model.xy_m, model.radius_m, model.candidates, model.first)
        search, job = self._new_search(), current_job()
        score_states(self._network, model, search.labels, search.heap, job.flag)
        job.check()
        chosen = np.empty(len(fixes), np.int64)
        choose_states(model, chosen)
        return _Decoded(fixes, model, model.candidates[chosen])

    def _visits(self, model: Model, states: Records) -> tuple[Records, Ints]:
        """And the one in which each fix lies."""
        visit_of, count, room = np.empty(len(states), np.int64), NONE, 4 * len(states) + 1024
        while count == NONE:
            visits, room = MatchedPart.zeros(room), 4 * room
            count = list_visits(self._network, model, states, self._new_search(), visits, visit_of)
        return visits[:count], visit_of

    def _new_search(self) -> TransitionSearch:
        """Untouched memory costs nothing, so a short log on a large map is quick."""
        count = len(self.graph.edges)
        return TransitionSearch(TransitionLabel.zeros(count), np.empty(count, Entry.dtype), 0)


def _runs(marked: Bools) -> Iterator[tuple[int, int]]:
    """The first of each, and the one after its last."""
    ends = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return zip(ends[::2], ends[1::2], strict=True)


def _outliers(decoded: _Decoded, time_s: Floats) -> Iterator[slice]:
    fixes = decoded.fixes
    for first, stop in _runs(decoded.states["edge"] == NONE):
        rows = slice(fixes[first], fixes[stop] if stop < len(fixes) else len(time_s))
        count = rows.stop - rows.start
        is_inner = first > 0 and stop < len(fixes)
        is_brief = np.ptp(time_s[max(rows.start - 1, 0) : rows.stop + 1]) <= LONGEST_OUTLIER_S
        if (is_inner and count <= MOST_OUTLIERS_IN_A_ROW) or (
            is_brief and stop - first < len(fixes)
        ):
            yield rows


def _interruptions(decoded: _Decoded, along_m: Floats, time_s: Floats) -> list[Interruption]:
    states, fixes = decoded.states, decoded.fixes
    steps_s = np.diff(time_s, prepend=time_s[0])
    is_long = steps_s > max(GAP_S, GAP_STEPS * np.median(steps_s))
    is_far = np.diff(along_m, prepend=along_m[0]) > GAP_M
    on_road = states["edge"] != NONE
    breaks = np.flatnonzero(on_road[:-1] & on_road[1:] & ~states["by_road"][1:])
    bridged = np.flatnonzero(is_long[fixes] & is_far & states["by_road"])
    found: list[tuple[Cause, int, int]] = [("no_road", row, row + 1) for row in breaks.tolist()]
    found += [("no_fixes", row - 1, row) for row in bridged.tolist()]
    for first, stop in _runs(~on_road):
        found.append(("off_road", max(first - 1, 0), min(stop, len(fixes) - 1)))
    return [
        Interruption(
            cause,
            float(time_s[fixes[first]]),
            float(time_s[fixes[last]]),
            float(along_m[first]),
            float(along_m[last] - along_m[first]),
        )
        for cause, first, last in found
    ]


def _fix_distances_m(xy_m: Floats, seen: Ints, along_m: Floats) -> Floats:
    """A fix that was thinned out lies beyond the one before it by the distance between them."""
    before = (np.searchsorted(seen, np.arange(len(xy_m)), "right") - 1).clip(0)
    after = (before + 1).clip(max=len(seen) - 1)
    chord_m = xy_m[seen[after]] - xy_m[seen[before]]
    ahead_m = ((xy_m - xy_m[seen[before]]) * chord_m).sum(axis=1)
    ahead_m /= np.hypot(*chord_m.T).clip(1e-9)
    placed_m = (along_m[before] + ahead_m).clip(along_m[before], along_m[after])
    return isotonic_regression(placed_m).x


def _joined(parts: Sequence[Match], pauses_s: Sequence[Floats]) -> Match:
    done_m, interruptions = parts[0].length_m, list(parts[0].interruptions)
    for (before, part), (start_s, end_s) in zip(pairwise(parts), pauses_s, strict=True):
        end, start = before.path[-1], part.path[0]
        moved_m = float(np.hypot(start["x_m"] - end["x_m"], start["y_m"] - end["y_m"]))
        interruptions.append(Interruption("paused", float(start_s), float(end_s), done_m, moved_m))
        interruptions += [replace(i, start_m=i.start_m + done_m) for i in part.interruptions]
        part.path["distance_m"] += done_m
        part.edges["start_m"] += done_m
        part.path["resumes"][0] = True
        part.fix_distances_m[:] += done_m
        done_m = part.length_m
    return replace(
        parts[0],
        path=np.concatenate([part.path for part in parts]),
        fix_distances_m=np.concatenate([part.fix_distances_m for part in parts]),
        ways=tuple(way for way, _ in groupby(way for part in parts for way in part.ways)),
        interruptions=tuple(interruptions),
        edges=np.concatenate([part.edges for part in parts], dtype=MatchedEdge.dtype),
    )


def _without_times(match: Match) -> Match:
    """A drawn line has few points where it runs straight, which is no gap."""
    kept = (each for each in match.interruptions if each.cause != "no_fixes")
    untimed = tuple(replace(each, start_s=math.nan, end_s=math.nan) for each in kept)
    return replace(match, interruptions=untimed)
