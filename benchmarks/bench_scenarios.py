"""Scenarios with 100 and 1,000 actors, each with events of its own.

esmini is not run here. It took about 1,000 and 80 steps a second on scenes of this kind.
"""

import cmath
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Figure
from navsim.loading import open_episode

DURATION_S = 30
ESMINI_STEPS_PER_S = {100: 1000, 1000: 80}
RUNS = {100: 27, 1000: 3}
LANES, SPACING_M, BEND_M = 4, 60, 500


def motorway(length_m: int) -> str:
    """A road that winds gently, so that no actor is on an easy straight."""
    bends, point, heading = [], 0j, -0.125
    for number in range(length_m // BEND_M + 1):
        curvature = (-1) ** number / 2000
        bends.append(
            f'<geometry s="{number * BEND_M}" x="{point.real}" y="{point.imag}" hdg="{heading}" '
            f'length="{BEND_M}"><arc curvature="{curvature}"/></geometry>'
        )
        turned = heading + curvature * BEND_M
        point += (cmath.exp(1j * turned) - cmath.exp(1j * heading)) / (1j * curvature)
        heading = turned
    lanes = "".join(
        f'<lane id="{-n}" type="driving"><width sOffset="0" a="3.5"/></lane>'
        for n in range(1, LANES + 1)
    )
    return (
        f'<OpenDRIVE><road id="1" length="{len(bends) * BEND_M}"><planView>{"".join(bends)}'
        '</planView><elevationProfile><elevation s="0" b="0.01"/></elevationProfile>'
        f'<lanes><laneSection s="0"><right>{lanes}</right></laneSection></lanes></road></OpenDRIVE>'
    )


def speed(value: float, shape: str, time_s: float) -> str:
    return (
        f'<PrivateAction><LongitudinalAction><SpeedAction><SpeedActionDynamics value="{time_s}" '
        f'dynamicsShape="{shape}" dynamicsDimension="time"/><SpeedActionTarget>'
        f'<AbsoluteTargetSpeed value="{value}"/></SpeedActionTarget></SpeedAction>'
        "</LongitudinalAction></PrivateAction>"
    )


def event(name: str, action: str, condition: str) -> str:
    return (
        f'<Event name="{name}" priority="parallel"><Action name="{name}">{action}</Action>'
        '<StartTrigger><ConditionGroup><Condition name="c" delay="0" conditionEdge="none">'
        f"{condition}</Condition></ConditionGroup></StartTrigger></Event>"
    )


def actor(number: int, count: int) -> tuple[str, str, str]:
    """Its entity, its Init and its maneuver group. Events wait on the time, on the distance
    travelled, on the headway to the one ahead, and on another event."""
    name, ahead, lane = f"car{number}", f"car{(number + LANES) % count}", -1 - number % LANES
    entity = (
        f'<ScenarioObject name="{name}"><Vehicle name="car" vehicleCategory="car"><BoundingBox>'
        '<Center x="1.4" y="0" z="0.7"/><Dimensions length="4.8" width="1.8" height="1.4"/>'
        "</BoundingBox></Vehicle></ScenarioObject>"
    )
    init = (
        f'<Private entityRef="{name}"><PrivateAction><TeleportAction><Position><LanePosition '
        f'roadId="1" laneId="{lane}" s="{number * SPACING_M / LANES}"/></Position>'
        f"</TeleportAction></PrivateAction>{speed(24 + number % 3, 'step', 0)}</Private>"
    )
    own = (
        '<ByEntityCondition><TriggeringEntities triggeringEntitiesRule="any">'
        f'<EntityRef entityRef="{name}"/></TriggeringEntities>'
        "<EntityCondition>{}</EntityCondition></ByEntityCondition>"
    )
    lane_change = (
        "<PrivateAction><LateralAction><LaneChangeAction><LaneChangeActionDynamics value='4' "
        "dynamicsShape='sinusoidal' dynamicsDimension='time'/><LaneChangeTarget>"
        f"<RelativeTargetLane entityRef='{name}' value='{1 if number % 2 else -1}'/>"
        "</LaneChangeTarget></LaneChangeAction></LateralAction></PrivateAction>"
    )
    at_time = f'<SimulationTimeCondition value="{1 + number % 20 / 4}" rule="greaterThan"/>'
    headway = (
        f'<TimeHeadwayCondition entityRef="{ahead}" value="1.8" rule="lessThan" freespace="true" '
        'coordinateSystem="road" relativeDistanceType="longitudinal"/>'
    )
    after = (
        f'<StoryboardElementStateCondition storyboardElementRef="change{number}" '
        'storyboardElementType="event" state="endTransition"/>'
    )
    travelled = f'<TraveledDistanceCondition value="{250 + 5 * (number % 40)}"/>'
    events = (
        event(
            f"go{number}", speed(28, "cubic", 5), f"<ByValueCondition>{at_time}</ByValueCondition>"
        )
        + event(f"change{number}", lane_change, own.format(travelled))
        + event(f"ease{number}", speed(24, "linear", 2), own.format(headway))
        + event(
            f"slow{number}", speed(25, "linear", 3), f"<ByValueCondition>{after}</ByValueCondition>"
        )
    )
    group = (
        f'<ManeuverGroup name="{name}"><Actors><EntityRef entityRef="{name}"/></Actors>'
        f'<Maneuver name="{name}">{events}</Maneuver></ManeuverGroup>'
    )
    return entity, init, group


def write_scene(folder: Path, count: int) -> Path:
    (folder / "road.xodr").write_text(motorway(count * SPACING_M // LANES + 40 * DURATION_S))
    parts = zip(*(actor(number, count) for number in range(count)), strict=True)
    entities, inits, groups = map("".join, parts)
    path = folder / "scene.xosc"
    path.write_text(
        '<OpenSCENARIO><FileHeader revMajor="1" revMinor="2"/><RoadNetwork><LogicFile '
        f'filepath="road.xodr"/></RoadNetwork><Entities>{entities}</Entities><Storyboard><Init>'
        f'<Actions>{inits}</Actions></Init><Story name="s"><Act name="a">{groups}</Act></Story>'
        "</Storyboard></OpenSCENARIO>"
    )
    return path


def run() -> Iterator[Figure]:
    cost_us = {}
    for count, peer in ESMINI_STEPS_PER_S.items():
        with tempfile.TemporaryDirectory() as folder:
            path = write_scene(Path(folder), count)
            open_episode(path, duration_s=DURATION_S).run()  # compiles
            start = time.process_time()
            episode = open_episode(path, duration_s=DURATION_S)
            episode.reset()
            load_s = time.process_time() - start
        hashes, times_s = set(), []
        for _ in range(RUNS[count]):
            episode.reset()
            start = time.process_time()
            hashes.add(episode.run()["hash"])
            times_s.append(time.process_time() - start)
        rate = episode.tick / statistics.median(times_s)
        cost_us[count] = 1e6 / rate / count
        timeline = episode.report()["timeline"]
        events = sum(e["type"] == "event" and e["transition"] == "start" for e in timeline)
        detail = f"{events:,} events, {cost_us[count]:.2f} us an actor, loaded in {load_s:.2f} s"
        name, runs = f"scenario, {count} actors", f"{len(times_s)} runs"
        yield Figure(f"{name}, median of {runs}", rate, "steps/s", detail, at_least=5 * peer)
        slowest = episode.tick / max(times_s)
        yield Figure(f"{name}, slowest of {runs}", slowest, "steps/s", at_least=5 * peer)
        yield Figure(f"{name}, {runs}", len(hashes), "hashes", at_most=1)
    ratio = cost_us[1000] / cost_us[100]
    yield Figure("scenario, cost per actor at 1,000 over that at 100", ratio, "times", at_most=1.5)
