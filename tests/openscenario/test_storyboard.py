"""When events start and end: conditions, edges, delays, priorities and repeats."""

import math

import pytest

from navcore.errors import NavsimWarning, collect_warnings
from navsim.loading import open_episode
from tests.openscenario.writing import (
    act,
    after,
    at,
    change_lane,
    condition,
    event,
    follow,
    group,
    of,
    on_lane,
    parameters,
    ref,
    save,
    scenario,
    speed,
    state_of,
    teleport,
    vehicle,
    world,
)
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X

# A drives at 20 m/s from x = 0, and B at 10 m/s from x = 100 one lane to the right. Boxes are
# 5 m by 2 m.
CHASE = {"A": at(0, 20), "B": at(100, 10, -2)}
AHEAD = {"relativeDistanceType": "longitudinal", "rule": "lessOrEqual"}
NEVER = None


def clear(**attributes):
    lanes = X.RelativeLaneRange(from_=-1, to=-1)
    return X.RelativeClearanceCondition(lanes, oppositeLanes=False, freeSpace=False, **attributes)


@pytest.mark.parametrize(
    ("when", "time_s"),
    [
        (after(1, "greaterThan"), 1.05),
        (after(1), 1),
        (after(1, "equalTo"), 1),
        (condition(after(1), delay=0.52), 1.55),
        (condition(after(1, "equalTo"), delay=2), 3),
        (condition(after(1, "lessThan"), "falling"), 1),
        (condition(after(1, "lessThan"), "risingOrFalling"), 1),
        (condition(after(2)) + condition(after(3)), 3),
        (X.ConditionGroup(condition(after(3))) + X.ConditionGroup(condition(after(2))), 2),
        (of("A", X.TraveledDistanceCondition(value=50)), 2.5),
        (of("A B", X.TraveledDistanceCondition(value=50), "all"), 5),
        (of("A", X.ReachPositionCondition(on_lane(50), tolerance=2.5)), 2.4),
        (of("A", X.DistanceCondition(world(50, -2), value=10, freespace=True, **AHEAD)), 1.8),
        (
            of(
                "A",
                X.DistanceCondition(
                    X.Position(X.RelativeObjectPosition(entityRef="B", dx=-30, dy=4)),
                    value=10,
                    freespace=False,
                    rule="lessOrEqual",
                ),
            ),
            6,
        ),
        (
            of("A", X.RelativeDistanceCondition(entityRef="B", value=40, freespace=False, **AHEAD)),
            6,
        ),
        (
            of(
                "B",
                X.RelativeDistanceCondition(
                    entityRef="A", value=40, freespace=True, coordinateSystem="road", **AHEAD
                ),
            ),
            5.5,
        ),
        (
            of(
                "A",
                X.RelativeDistanceCondition(
                    entityRef="B",
                    value=5,
                    freespace=False,
                    relativeDistanceType="cartesianDistance",
                    rule="lessOrEqual",
                ),
            ),
            9.7,
        ),
        (
            of(
                "A",
                X.RelativeDistanceCondition(
                    entityRef="B",
                    value=2,
                    freespace=True,
                    relativeDistanceType="lateral",
                    rule="equalTo",
                ),
            ),
            0,
        ),
        (of("A", X.TimeHeadwayCondition(entityRef="B", value=2, freespace=False, **AHEAD)), 6),
        (of("B", X.TimeHeadwayCondition(entityRef="A", value=99, freespace=False, **AHEAD)), NEVER),
        (
            of(
                "A",
                X.TimeToCollisionCondition(
                    X.TimeToCollisionConditionTarget(ref("B")), value=3, freespace=True, **AHEAD
                ),
            ),
            6.5,
        ),
        (
            of(
                "A",
                X.TimeToCollisionCondition(
                    X.TimeToCollisionConditionTarget(on_lane(100)),
                    value=3,
                    freespace=False,
                    **AHEAD,
                ),
            ),
            2,
        ),
        (of("A", X.RelativeSpeedCondition(entityRef="B", value=10, rule="equalTo")), 0),
        (of("A", X.CollisionCondition(ref("B"))), NEVER),
        (condition(of("A", clear(distanceForward=30, distanceBackward=0)), "falling"), 7),
        (
            of(
                "A",
                X.RelativeClearanceCondition(
                    X.RelativeLaneRange(from_=1, to=1), oppositeLanes=False, freeSpace=False
                ),
            ),
            NEVER,
        ),
    ],
)
def test_a_condition_first_holds_when_it_should(play, when, time_s):
    assert play(scenario(CHASE, event(when), stop=9.9)).times() == (
        [] if time_s is NEVER else [time_s]
    )


@pytest.mark.parametrize(
    ("action", "test", "time_s"),
    [
        (speed(0, "linear", "rate", 10), X.SpeedCondition(value=10, rule="lessOrEqual"), 2),
        (speed(0, "linear", "rate", 10), X.StandStillCondition(duration=2), 5),
        (speed(0, "linear", "rate", 10), X.AccelerationCondition(value=-9, rule="lessThan"), 1.05),
        (
            change_lane(-1, "linear"),
            X.SpeedCondition(value=0.001, rule="greaterThan", direction="vertical"),
            NEVER,
        ),
        (
            change_lane(-1, "linear"),
            X.AngleCondition(angleType="heading", angle=-0.067, angleTolerance=0.01),
            1.05,
        ),
        (
            change_lane(-1, "linear"),
            X.RelativeAngleCondition(
                entityRef="B", angleType="heading", angle=-0.067, angleTolerance=0.01
            ),
            1.05,
        ),
        (change_lane(-1), X.CollisionCondition(X.ByType(type="vehicle")), 9.55),
        (teleport(world(0, 13)), X.OffroadCondition(duration=1), 2.05),
        (teleport(on_lane(1960.5)), X.EndOfRoadCondition(duration=1), 4.05),
    ],
)
def test_conditions_on_an_entitys_own_motion(play, action, test, time_s):
    run = play(scenario(CHASE, event(1, action, name="cause"), event(of("A", test))))
    assert run.times() == ([] if time_s is NEVER else [time_s])


@pytest.mark.parametrize(
    ("frame", "gap_m"), [("road", 100), ("lane", 106), ("entity", 106 * math.sin(1))]
)
def test_coordinate_systems_differ_on_a_curve(play, frame, gap_m):
    def gap(rule, value):
        attributes = {
            "coordinateSystem": frame,
            "relativeDistanceType": "longitudinal",
            "freespace": False,
        }
        return condition(
            of(
                "A",
                X.RelativeDistanceCondition(entityRef="B", rule=rule, value=value, **attributes),
            )
        )

    between = gap("greaterThan", gap_m - 0.01) + gap("lessThan", gap_m + 0.01)
    text = scenario({"A": at(0, 0, -2), "B": at(100, 0, -2)}, event(between), stop=1)
    assert play(text, maps.ring(100)).times() == [0]


def test_a_rising_edge_that_cannot_fire_is_reported_at_load(tmp_path):
    dead = [
        scenario(CHASE, event(condition(after(0), "rising"))),
        scenario(CHASE, act(group(event(condition(after(2), "rising"))), start=3)),
        scenario(
            CHASE,
            event(
                condition(X.ParameterCondition(parameterRef="p", value=1, rule="equalTo"), "rising")
            ),
            head=parameters(p=1),
        ),
    ]
    for text in dead:
        with pytest.warns(
            NavsimWarning, match=r"test.xosc, line \d+, <Condition>: its rising edge can never"
        ):
            open_episode(save(tmp_path, text))
    with collect_warnings() as warnings:
        open_episode(
            save(tmp_path, scenario(CHASE, event(condition(after(0, "greaterThan"), "rising"))))
        ).run()
    assert warnings == []


def test_a_rising_edge_that_did_not_fire_is_reported_at_the_end(play):
    fast = condition(of("A", X.SpeedCondition(value=5, rule="greaterThan")), "rising")
    with pytest.warns(NavsimWarning, match="held from its first test on"):
        assert play(scenario(CHASE, event(fast))).times() == []


@pytest.mark.parametrize(
    ("priority", "first_ends", "second_starts"),
    [("parallel", 6, 2), ("override", 2, 2), ("overwrite", 2, 2), ("skip", 6, 6)],
)
def test_priorities(play, priority, first_ends, second_starts):
    events = (
        event(1, speed(30, "linear", "time", 5)),
        event(2, change_lane(1), name="second", priority=priority),
    )
    run = play(scenario(CHASE, *events))
    assert (run.times("e", "end"), run.times("second")) == ([first_ends], [second_starts])


def test_a_new_action_ends_the_one_on_its_axis_only(play):
    groups = (
        group(event(1, speed(30, "linear", "time", 5), change_lane(-1))),
        group(event(2, speed(5), name="other")),
    )
    run = play(scenario(CHASE, *groups))
    assert (run.times("e0", "end"), run.times("e1", "end")) == ([2], [4])


def test_an_interrupted_lane_change_leaves_the_entity_where_it_is(play):
    run = play(scenario(CHASE, act(group(event(0, change_lane(-1, "linear", value=4))), stop=1)))
    assert run.times("e", "stop") == [1]
    assert run.place()[1] == pytest.approx(-3)


def test_events_and_groups_repeat(play):
    back = event(
        condition(of("A", X.ReachPositionCondition(on_lane(40), tolerance=0.5)), "rising"),
        teleport(on_lane(0)),
        runs=3,
    )
    assert play(scenario(CHASE, back)).times() == [2, 4.05, 6.1]
    run = play(scenario(CHASE, group(event(condition(after(0), delay=1)), runs=2)))
    assert len(run.times()) == 2


@pytest.mark.parametrize(
    ("name", "kind", "state", "time_s"),
    [
        ("first", "event", "standbyState", 0),
        ("first", "event", "startTransition", 1),
        ("first", "event", "runningState", 1),
        ("first", "event", "endTransition", 3),
        ("first::first0", "action", "completeState", 3),
        ("one", "act", "endTransition", 3),
        ("first", "event", "stopTransition", NEVER),
    ],
)
def test_the_state_of_another_element(play, name, kind, state, time_s):
    acts = (
        act(group(event(1, speed(30, "linear", "time", 2), name="first")), name="one"),
        act(group(event(state_of(name, state, kind)))),
    )
    assert play(scenario(CHASE, *acts)).times() == ([] if time_s is NEVER else [time_s])


def test_variables_and_parameters_are_set_and_modified(play):
    declared = X.VariableDeclarations(X.VariableDeclaration(name="n", variableType="int", value=1))
    double = X.VariableAction(X.ModifyAction(X.Rule(X.MultiplyByValue(value=2))), variableRef="n")
    rename = X.ParameterAction(X.SetAction(value="done"), parameterRef="phase")
    events = (
        event(1, X.GlobalAction(double), name="double", runs=9),
        event(
            X.VariableCondition(variableRef="n", value=8, rule="equalTo"),
            X.GlobalAction(rename),
            name="eight",
        ),
        event(
            condition(
                X.ParameterCondition(parameterRef="phase", value="done", rule="equalTo"), delay=1
            )
        ),
    )
    run = play(scenario(CHASE, *events, head=parameters(phase="begun") + declared))
    assert (run.times("eight"), run.times()) == ([1.1], [2.1])


def test_values_can_be_set_from_outside(tmp_path):
    go = X.UserDefinedValueCondition(name="go", value="yes", rule="equalTo")
    episode = open_episode(save(tmp_path, scenario(CHASE, stop=go)))
    episode.step(20)
    episode.set({"go": "yes"})
    assert episode.run()["end_time_s"] == 1.05


def test_the_time_of_day_runs_if_it_is_animated(play):
    clock = X.Environment(X.TimeOfDay(animation=True, dateTime="2025-06-01T11:59:57"), name="day")
    noon = X.TimeOfDayCondition(dateTime="2025-06-01T12:00:00", rule="greaterOrEqual")
    assert play(
        scenario(CHASE, event(noon), first=X.GlobalAction(X.EnvironmentAction(clock)))
    ).times() == [3]


def test_signal_controllers_cycle_and_can_be_overruled(play):
    def phase(name, duration, state):
        return X.Phase(
            X.TrafficSignalState(trafficSignalId="west", state=state), name=name, duration=duration
        )

    controller = X.TrafficSignalController(
        phase("stop", 3, "on;off;off"), phase("go", 2, "off;off;on"), name="c"
    )
    jump = X.TrafficSignalControllerAction(trafficSignalControllerRef="c", phase="go")
    events = (
        event(condition(X.TrafficSignalCondition(name="west", state="green"), "rising"), runs=9),
        event(
            condition(
                X.TrafficSignalControllerCondition(trafficSignalControllerRef="c", phase="stop"),
                "rising",
            ),
            name="red",
            runs=9,
        ),
        event(6, X.GlobalAction(X.InfrastructureAction(X.TrafficSignalAction(jump))), name="jump"),
    )
    text = scenario({"A": at(50, 0, 1, "west")}, *events, signals=X.TrafficSignals(controller))
    run = play(text, maps.crossroads({"west": maps.light("west")}))
    assert (run.times(), run.times("red")) == ([3, 6.05], [5, 8])
    assert sorted(run.episode.signals()[0]) == sorted("rrr" + 9 * "O")


def test_a_selection_stands_for_its_members(play):
    cars = X.EntitySelection(X.Members(X.ByType(objectType="vehicle")), name="cars")
    run = play(
        scenario(
            CHASE, group(event(1, speed(3)), actors="cars"), entities={"cars": cars, "A": vehicle()}
        )
    )
    assert run.frames[-1]["speed_mps"].tolist() == [3, 3]


def test_appearance_is_recorded_and_takes_its_time(play):
    light = X.LightStateAction(
        X.LightType(X.VehicleLight(vehicleLightType="brakeLights")),
        X.LightState(mode="on"),
        transitionTime=2,
    )
    run = play(scenario(CHASE, event(1, X.PrivateAction(X.AppearanceAction(light)))))
    entries = [
        (e["time_s"], e["transition"])
        for e in run.report["timeline"]
        if e.get("action") == "LightStateAction"
    ]
    assert entries == [(1, "start"), (3, "end")]


def test_without_a_stop_trigger_it_ends_at_the_stated_cap(play):
    with pytest.warns(NavsimWarning, match="has no stop trigger, and was ended at 120 s"):
        summary = play(scenario(CHASE, stop=None), dt_s=0.5).report["summary"]
    assert (summary["end_time_s"], summary["ended_by"]) == (120, "time_cap")


@pytest.mark.parametrize("state", ["endTransition", "stopTransition", "completeState"])
def test_an_act_that_is_stopped_has_ended_too(play, state):
    acts = (
        act(group(event(99, name="never")), stop=1, name="one"),
        act(group(event(state_of("one", state, "act")))),
    )
    assert play(scenario(CHASE, *acts)).times() == [1]


@pytest.mark.parametrize("empty", ["", "<PrivateAction/>", "<GlobalAction/>"])
def test_an_empty_action_ends_at_once(play, empty):
    assert play(scenario(CHASE, event(1, empty))).times("e", "end") == [1]


def test_an_angle_to_a_trajectory_needs_one(play):
    def aligned(angle):
        test = X.AngleCondition(
            angleType="heading", angle=angle, angleTolerance=0.05, coordinateSystem="trajectory"
        )
        return event(of("A", test), name=f"at {angle}")

    line = X.Polyline(X.Vertex(world(40, -2, h=1.3)), X.Vertex(world(148, 166.2, h=1.3)))
    story = event(2, follow(line), name="turn"), aligned(0), aligned(0.3)
    run = play(scenario({"A": at(0, 20)}, *story, stop=5))
    assert (run.times("at 0"), run.times("at 0.3")) == ([], [2.05])


def test_a_timed_trajectory_in_init_replaces_a_speed_ramp(play):
    line = X.Polyline(X.Vertex(world(10, -2), time=0), X.Vertex(world(40, -2), time=3))
    timed = follow(line, X.Timing(domainAbsoluteRelative="relative", offset=0, scale=1))
    run = play(scenario({"A": at(10, 10) + speed(30, "linear", "rate", 1) + timed}, stop=6))
    assert run.track()["speed_mps"] == pytest.approx(10)
    assert run.place() == pytest.approx((70, -2))


@pytest.mark.parametrize("lane", [-2, 2])
@pytest.mark.parametrize("system", ["road", "lane"])
def test_free_space_on_a_bend_is_between_the_bumpers(play, system, lane):
    radius_m, sign = 40 - 3 * lane, -lane // 2
    # The bumpers are 4 m ahead of one reference point and 1 m behind the other.
    turn = 30 / 40 - math.atan(4 / radius_m) - math.atan(1 / radius_m)
    gap_m = turn * (40 if system == "road" else radius_m)

    def within(margin_m):
        test = X.RelativeDistanceCondition(
            entityRef="B", value=gap_m + margin_m, rule="lessThan", freespace=True,
            relativeDistanceType="longitudinal", coordinateSystem=system,
        )  # fmt: skip
        return event(of("A", test), name=str(margin_m))

    init = {"A": at(100, 0, lane), "B": at(100 + 30 * sign, 0, lane)}
    run = play(scenario(init, within(0.05), within(-0.05), stop=1), maps.ring(40))
    assert (run.times("0.05"), run.times("-0.05")) == ([0], [])
