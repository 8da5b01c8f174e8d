"""Small scenarios, written in a few lines each."""

from typing import NamedTuple

import numpy as np

from navsim.loading import open_episode
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X

LENGTH_M, WIDTH_M, CENTRE_M = 5.0, 2.0, 1.5


def box():
    size = X.Dimensions(length=LENGTH_M, width=WIDTH_M, height=1.5)
    return X.BoundingBox(X.Center(x=CENTRE_M, y=0, z=0.75), size)


def vehicle(*children, name="car", category="car", **attributes):
    return X.Vehicle(box(), *children, name=name, vehicleCategory=category, **attributes)


def on_lane(s, lane=-1, road=1, *children, **attributes):
    return X.Position(X.LanePosition(*children, roadId=road, laneId=lane, s=s, **attributes))


def world(x, y, **attributes):
    return X.Position(X.WorldPosition(x=x, y=y, **attributes))


def teleport(position):
    return X.PrivateAction(X.TeleportAction(position))


def dynamics(tag, shape, dimension, value):
    return tag(dynamicsShape=shape, dynamicsDimension=dimension, value=value)


def longitudinal(action):
    return X.PrivateAction(X.LongitudinalAction(action))


def lateral(action):
    return X.PrivateAction(X.LateralAction(action))


def routing(action):
    return X.PrivateAction(X.RoutingAction(action))


def speed(target, shape="step", dimension="time", value=0):
    goal = target if str(target).startswith("<") else X.AbsoluteTargetSpeed(value=target)
    how = dynamics(X.SpeedActionDynamics, shape, dimension, value)
    return longitudinal(X.SpeedAction(how, X.SpeedActionTarget(goal)))


def change_lane(lanes, shape="sinusoidal", dimension="time", value=3, of="A", **attributes):
    target = X.LaneChangeTarget(X.RelativeTargetLane(entityRef=of, value=lanes))
    how = dynamics(X.LaneChangeActionDynamics, shape, dimension, value)
    return lateral(X.LaneChangeAction(how, target, **attributes))


def follow(shape, timing=None, closed=False, mode="position", **attributes):
    path = X.TrajectoryRef(X.Trajectory(X.Shape(shape), name="t", closed=closed))
    reference = X.TimeReference(timing or "<None/>")
    how = X.TrajectoryFollowingMode(followingMode=mode)
    return routing(X.FollowTrajectoryAction(path, reference, how, **attributes))


def condition(test, edge="none", delay=0):
    """`test` is a value condition, or one that `of` has made."""
    kind = test if test.startswith("<ByEntity") else X.ByValueCondition(test)
    return X.Condition(kind, name="c", conditionEdge=edge, delay=delay)


def of(names, test, rule="any"):
    triggering = X.TriggeringEntities(*map(ref, names.split()), triggeringEntitiesRule=rule)
    return X.ByEntityCondition(triggering, X.EntityCondition(test))


def ref(name):
    return X.EntityRef(entityRef=name)


def after(time_s, rule="greaterOrEqual"):
    return X.SimulationTimeCondition(value=time_s, rule=rule)


def state_of(name, state, kind="event"):
    return X.StoryboardElementStateCondition(
        storyboardElementType=kind, storyboardElementRef=name, state=state
    )


def trigger(tag, when):
    """`when` is a time, a test, conditions that must all hold, or whole groups."""
    if when is None:
        return ""
    when = when if isinstance(when, str) else after(when)
    when = when if when.startswith("<Condition") else condition(when)
    return tag(when if when.startswith("<ConditionGroup") else X.ConditionGroup(when))


NOTHING = X.GlobalAction(X.SetMonitorAction(monitorRef="m", value=True))


def event(when, *actions, name="e", priority="parallel", runs=1):
    listed = (X.Action(action, name=f"{name}{n}") for n, action in enumerate(actions or [NOTHING]))
    start = trigger(X.StartTrigger, when)
    return X.Event(*listed, start, name=name, priority=priority, maximumExecutionCount=runs)


def group(*events, actors="A", runs=1):
    listed = X.Actors(*map(ref, actors.split()), selectTriggeringEntities=False)
    maneuver = X.Maneuver(*events, name="maneuver")
    return X.ManeuverGroup(listed, maneuver, name=actors, maximumExecutionCount=runs)


def act(*groups, start=None, stop=None, name="act"):
    return X.Act(*groups, trigger(X.StartTrigger, start), trigger(X.StopTrigger, stop), name=name)


def scenario(init, *story, stop=10, head="", entities=None, first="", signals="", minor=2):
    """`init` has each entity's first actions. `story` is events for A, or groups, or acts."""
    declared = {name: vehicle() for name in init} | (entities or {})
    objects = [
        body if body.startswith("<EntitySelection") else X.ScenarioObject(body, name=name)
        for name, body in declared.items()
    ]
    for level, wrap in (("<Event", group), ("<ManeuverGroup", act)):
        story = (wrap(*story),) if story and story[0].startswith(level) else story
    privates = (X.Private(actions, entityRef=name) for name, actions in init.items() if actions)
    return X.OpenSCENARIO(
        X.FileHeader(revMajor=1, revMinor=minor, description=""),
        head,
        X.RoadNetwork(X.LogicFile(filepath="map.xodr"), signals),
        X.Entities(*objects),
        X.Storyboard(
            X.Init(X.Actions(first, *privates)),
            X.Story(*story, name="story"),
            trigger(X.StopTrigger, stop),
        ),
    )


def at(s, speed_mps=0, lane=-1, road=1):
    """The first actions of an entity that drives along a lane."""
    return teleport(on_lane(s, lane, road)) + speed(speed_mps)


def parameters(**values):
    listed = (
        X.ParameterDeclaration(name=n, parameterType="string", value=v) for n, v in values.items()
    )
    return X.ParameterDeclarations(*listed)


def save(folder, text, road_map=None):
    (folder / "map.xodr").write_text(road_map or maps.straight(), encoding="utf-8")
    (folder / "test.xosc").write_text(text, encoding="utf-8")
    return folder / "test.xosc"


class Run(NamedTuple):
    episode: object
    frames: list
    report: dict

    def track(self, name="A"):
        """An entity's states, for every tick in which it is in the scene."""
        row = [entity.name for entity in self.episode.entities].index(name)
        states = np.concatenate(self.frames)
        return states[states["id"] == row]

    def place(self, name="A", time_s=None):
        state = self.track(name)[-1 if time_s is None else round(time_s / self.episode.dt_s)]
        return state["x_m"], state["y_m"]

    def times(self, name="e", transition="start"):
        return [
            entry["time_s"]
            for entry in self.report["timeline"]
            if (entry["name"], entry["transition"]) == (name, transition)
        ]


def run_file(path, **options):
    episode, frames = open_episode(path, **options), []
    episode.run([lambda each: frames.append(each.state().copy())])
    return Run(episode, frames, episode.report())
