"""Deadlock resolution: who goes round, who backs out and who replans."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from navcore.jobs import current_job
from navsim.crowd.avoidance.deadlocks import QUEUE_SLACK_M
from navsim.crowd.avoidance.manoeuvring.planner import (
    QUICK,
    THOROUGH,
    ManoeuvrePlanner,
    PlannedManoeuvre,
)
from navsim.crowd.avoidance.records import (
    HEAD_ON,
    OFF_PATH,
    OVERTAKING,
    PASSING,
    STALLED,
    TIMED_OUT,
    UNBLOCKED,
    WALL_AHEAD,
)
from navsim.crowd.kernels.records import DRIVING, NOBODY, PARKED, STRANDED
from navsim.crowd.simulation import Simulation
from plant.tracking.knots import REFUGE
from plant.tracking.path_follower import ENDED_M, STANDING_MPS

SETTLE_S = 0.5
"""After a manoeuvre is found, before that vehicle may ask for another."""
RETRY_S = 1.0
MOST_BACKOFF = 8
CHEAP_RADII = 2.0
"""A detour that costs less than this is taken without asking what the other's would cost."""
MOST_CYCLE = 8
MOST_BERTHS = 6
QUEUE_PATIENCES = 3.0
"""Those behind a jam wait this much longer than those in it, before they go round."""
NEAR_PATH_RADII = 6.0
PASSING_LENGTHS = 4.0


class DeadlockResolver:
    """`replan` gives a vehicle a new route round the known obstacles and those vehicles, and
    says whether it could. `give_up` strands one, with the cause."""

    def __init__(
        self,
        simulation: Simulation,
        manoeuvres: ManoeuvrePlanner,
        replan: Callable[[int, Sequence[int]], bool],
        give_up: Callable[[int], None],
    ) -> None:
        self._sim, self._replan, self._give_up = simulation, replan, give_up
        self._manoeuvres = manoeuvres

    def resolve(self, blocked: Sequence[int]) -> None:
        reservations = self._sim.table.reservations
        remedies = {
            HEAD_ON: self._resolve_head_on,
            PASSING: self._pass,
            OVERTAKING: self._overtake,
            STALLED: self._break_jam,
            WALL_AHEAD: self._leave_wall,
            OFF_PATH: self._return,
        }
        for i in blocked:
            current_job().check()
            blockage, reservations["blockage"][i] = int(reservations["blockage"][i]), UNBLOCKED
            if blockage == TIMED_OUT:
                self._give_up(i)
            elif self._is_free(i) and not remedies[blockage](i, int(reservations["other"][i])):
                self._defer(i)

    def _is_free(self, i: int) -> bool:
        sim = self._sim
        return (
            sim.world.agents["phase"][i] == DRIVING
            and sim.table.reservations["retry_s"][i] <= sim.time_s
        )

    def _defer(self, i: int) -> None:
        reservation = self._sim.table.reservations[i]
        reservation["failures"] += 1
        reservation["retry_s"] = self._sim.time_s + RETRY_S * min(
            reservation["failures"], MOST_BACKOFF
        )

    def _take(self, *choices: PlannedManoeuvre | None) -> bool:
        """Carry out the cheapest, if there is one."""
        found = [choice for choice in choices if choice]
        if not found:
            return False
        best, sim = min(found, key=lambda choice: choice.cost_m), self._sim
        self._manoeuvres.carry_out(best)
        reservation = sim.table.reservations[best.vehicle]
        reservation["retry_s"], reservation["moved_s"] = sim.time_s + SETTLE_S, sim.time_s
        sim.world.vehicle_stats["manoeuvres"][best.vehicle] += 1
        return True

    def _resolve_head_on(self, i: int, j: int) -> bool:
        """Each is in the other's way. One goes round the other, or else makes way for it."""
        pairs = [(i, j), (j, i)]
        pairs = [pair for pair in pairs if not self._is_retreating(pair[0])] or pairs
        pairs = [pair for pair in pairs if self._sim.world.agents["phase"][pair[0]] == DRIVING]
        setting_off = [vehicle for vehicle in (i, j) if self._is_setting_off(vehicle)]
        queueing, detours = self._sim.table.reservations["queueing"], []
        if queueing[i] and queueing[j]:  # neither is held up until its turn comes
            return False
        for vehicle, rival in pairs:
            if queueing[vehicle] or vehicle in setting_off or self._has_tried_in_vain(vehicle):
                continue
            detours.append(found := self._manoeuvres.detour(vehicle, QUICK, rival))
            if found and found.cost_m < CHEAP_RADII * self._radius_m(vehicle):
                break
        if self._take(*detours):
            return True
        if setting_off or not self._are_opposed(i, j):
            return False
        pushing = len(pairs) == 1
        pairs = [pair for pair in pairs if not self._is_refused_refuge(pair[0])]
        return self._make_way(pairs, QUICK, pushing)

    def _make_way(self, pairs: Sequence[tuple[int, int]], budget: int, pushing: bool) -> bool:
        """The first of one pair gets out of the second's way; with `pushing`, even if that asks
        the same of those behind it."""
        return any(
            self._take(*(self._manoeuvres.refuge(i, rival, budget, push) for i, rival in pairs))
            for push in ((False, True) if pushing else (False,))
        )

    def _pass(self, i: int, standing: int) -> bool:
        agents, reservations = self._sim.world.agents, self._sim.table.reservations
        if agents["hold_m"][i] and agents["queue"][i] == agents["queue"][standing]:
            return True
        if self._is_yet_to_start(i):  # if it never may, that shows as a jam
            return True
        if self._take(self._manoeuvres.detour(i, QUICK, standing)):
            return True
        # Its queue may be waiting for this very vehicle.
        is_stopped = reservations["speed_mps"][i] < STANDING_MPS and reservations["failures"][i]
        if reservations["queueing"][standing] and is_stopped and not agents["hold_m"][i]:
            return self._take(self._manoeuvres.detour(i, THOROUGH, standing)) or self._make_way(
                [(standing, i)], QUICK, pushing=True
            )
        return self._will_never_move(standing) and self._replan(i, [standing])

    def _overtake(self, i: int, slower: int) -> bool:
        """Rejoin where it will have gained the length of both reservations, and some."""
        sim = self._sim
        mine, theirs = sim.table.reservations[i], sim.table.reservations[slower]
        cruise_mps = sim.world.agent_types["cruise_mps"][sim.fleet.states["vehicle"][i]]
        if self._are_opposed(i, slower) or sim.world.agents["route_from_m"][i] > mine["from_m"]:
            return False
        gain_m = theirs["held_m"] - theirs["from_m"] + mine["held_m"] - mine["from_m"]
        gain_m += PASSING_LENGTHS * (mine["half_length_m"] + theirs["half_length_m"])
        ahead_m = gain_m * cruise_mps / max(cruise_mps - theirs["speed_mps"], STANDING_MPS)
        agent = sim.world.agents[i]
        room_m = min(sim.world.knots["s_m"][agent["halt"]], agent["end_m"] - agent["entrance_m"])
        if mine["held_m"] + ahead_m >= room_m:
            return False
        found = self._manoeuvres.detour(
            i,
            QUICK,
            slower,
            beyond_m=mine["held_m"] + ahead_m,
            overtaking=True,
            rival_way_m=ahead_m,
        )
        return bool(found and found.cost_m < ahead_m and self._take(found))

    def _break_jam(self, i: int, blocker: int) -> bool:
        """Nothing that this vehicle waits for has moved for a while."""
        sim = self._sim
        cycle, reservation = self._cycle_through(i), sim.table.reservations[i]
        if blocker == NOBODY and reservation["held_m"] - reservation["from_m"] > ENDED_M:
            return self._back_out(i)
        if not cycle:
            return self._leave_queue(i, blocker)
        pairs = list(zip(cycle, [*cycle[1:], cycle[0]], strict=True))[:MOST_CYCLE]
        # Where going round has not helped, making way gets its turn first.
        reservation["jams"] += 1
        # The long searches are for one member at a time, each in its turn.
        chosen = pairs[reservation["jams"] % len(pairs)]
        fresh = [pair for pair in pairs if not self._has_tried_in_vain(pair[0])] or [chosen]
        steps = [
            lambda: self._take(*(self._manoeuvres.detour(member, QUICK) for member, _ in fresh)),
            lambda: self._make_way(fresh, QUICK, pushing=False),
        ]
        broken = (
            any(step() for step in (steps if reservation["jams"] % 3 else steps[::-1]))
            or (chosen in fresh and self._take(self._manoeuvres.detour(chosen[0], THOROUGH)))
            or self._make_way([chosen], THOROUGH, pushing=True)
        )
        for member in cycle:
            sim.table.reservations["retry_s"][member] = sim.time_s + RETRY_S
        return broken

    def _leave_queue(self, i: int, blocker: int) -> bool:
        """It waits for one that does not wait for it."""
        sim, reservation = self._sim, self._sim.table.reservations[i]
        moved_s = float(reservation["moved_s"])
        is_overdue = sim.time_s - moved_s >= QUEUE_PATIENCES * sim.tuning["patience_s"]
        is_stuck = blocker != NOBODY and self._stays_put(blocker) and self._has_tried_in_vain(i)
        # Those who wait behind it may have boxed it in.
        if is_stuck and (self._back_out(i) or (is_overdue and self._back_out(i, pushing=True))):
            return True
        if blocker != NOBODY and self._will_never_move(blocker):
            detour = self._manoeuvres.detour(i, THOROUGH, blocker)
            if (self._take(detour) or self._replan(i, [blocker])) and not is_stuck:
                return True
        elif is_overdue:
            self._take(self._manoeuvres.detour(i, QUICK))
        else:
            return True
        # It may not help, so the jam goes on counting as one, also for those behind.
        reservation["moved_s"] = moved_s
        return False

    def _back_out(self, i: int, pushing: bool = False) -> bool:
        """It cannot move although its way is free, or seems so to a search: back away, and pass
        the place wider each time."""
        sim = self._sim
        reservation = sim.table.reservations[i]
        reservation["jams"] += not pushing
        trap_m = reservation["half_width_m"] * (1 + reservation["jams"] % MOST_BERTHS)
        trap_m *= -1 if sim.path(i)["reverse"][0] else 1
        return self._take(self._manoeuvres.detour(i, THOROUGH, trap_m=trap_m, pushing=pushing))

    def _cycle_through(self, i: int) -> list[int]:
        """The shortest cycle of the wait-for graph that begins with this vehicle."""
        sim = self._sim
        graph = sim.table.obstructed[sim.clock["round"] & 1]
        driving = sim.world.agents["phase"] == DRIVING
        chains, frontier = {i: [i]}, [i]
        for vehicle in frontier:
            for other in graph["ids"][vehicle, : graph["count"][vehicle]].tolist():
                if other == i:
                    return chains[vehicle]
                if other not in chains and driving[other]:
                    chains[other] = [*chains[vehicle], other]
                    frontier.append(other)
        return []

    def _leave_wall(self, i: int, _: int) -> bool:
        """By a new route. Close to a wall that the new route touches too, by a detour."""
        sim = self._sim
        agent, reservation = sim.world.agents[i], sim.table.reservations[i]
        if (
            reservation["jams"] % 2
            and agent["wall_m"] < reservation["held_m"] + reservation["half_length_m"]
        ):
            beyond_m = agent["wall_m"] + sim.tuning["wall_gap_m"] + 2 * reservation["half_length_m"]
            if self._take(self._manoeuvres.detour(i, QUICK, beyond_m=beyond_m)):
                return True
        replanned = self._replan(i, [])
        reservation["jams"] += replanned and sim.world.agents["wall_m"][i] < math.inf
        return replanned

    def _return(self, i: int, _: int) -> bool:
        """To the nearest point of the route that is still ahead, or by a new route if it is far."""
        sim, manoeuvres = self._sim, self._manoeuvres
        kept = manoeuvres.kept(i)
        assert kept is not None
        route = manoeuvres.route_ahead(i, kept["s_m"][0])
        leg = route[: np.argmax(np.r_[route["halt"][:-1], 1] > 0) + 1]
        away_m = np.hypot(leg["x_m"] - kept["x_m"], leg["y_m"] - kept["y_m"])
        range_m = NEAR_PATH_RADII * self._radius_m(i)
        if away_m.min() > range_m and self._replan(i, []):
            return True
        # Of a route that loops, take the first part that comes close.
        nearest = int(np.argmax(away_m <= away_m.min() + sim.tuning["stray_m"]))
        return self._take(manoeuvres.onto(i, kept, route[nearest:])) or self._replan(i, [])

    def _has_tried_in_vain(self, i: int) -> bool:
        """Whether it may not drive the manoeuvre that it has. A search allows a little less room
        than a reservation does, and would only find the same one again."""
        agent, reservation = self._sim.world.agents[i], self._sim.table.reservations[i]
        return bool(
            agent["route_from_m"] > reservation["from_m"]
            and reservation["held_m"] - reservation["from_m"] < QUEUE_SLACK_M
            and reservation["speed_mps"] < STANDING_MPS
            and reservation["waits_for"] != NOBODY
        )

    def _is_yet_to_start(self, i: int) -> bool:
        """Whether it stands at the start of a manoeuvre, or at a cusp. A new one would take its
        reservation and hide how long it has stood, so one after another would hold it still."""
        agent, reservation = self._sim.world.agents[i], self._sim.table.reservations[i]
        start_m = self._sim.world.knots["s_m"][agent["follower"]["first"]]
        return bool(
            agent["route_from_m"] > reservation["from_m"]
            and reservation["from_m"] - start_m < QUEUE_SLACK_M
            and abs(self._sim.fleet.states["speed_mps"][i]) < STANDING_MPS
        )

    def _is_setting_off(self, i: int) -> bool:
        return self._is_yet_to_start(i) and not self._has_tried_in_vain(i)

    def _is_refused_refuge(self, i: int) -> bool:
        return self._is_retreating(i) and self._is_yet_to_start(i)

    def _stays_put(self, i: int) -> bool:
        """For now at least: it is parked, at a stop, or waits for its turn."""
        sim = self._sim
        return bool(
            sim.world.agents["phase"][i] != DRIVING or sim.table.reservations["queueing"][i]
        )

    def _is_retreating(self, i: int) -> bool:
        world = self._sim.world
        return world.knots["halt"][world.agents["halt"][i]] == REFUGE

    def _will_never_move(self, i: int) -> bool:
        return self._sim.world.agents["phase"][i] in (STRANDED, PARKED)

    def _are_opposed(self, i: int, j: int) -> bool:
        sim = self._sim
        ends = sim.world.knots[sim.table.reservations["held_piece"][[i, j]]]
        headings_rad = ends["heading_rad"] + math.pi * ends["reverse"]
        return math.cos(headings_rad[0] - headings_rad[1]) < 0

    def _radius_m(self, i: int) -> float:
        return self._sim.world.agent_types["turning_radius_m"][self._sim.fleet.states["vehicle"][i]]
