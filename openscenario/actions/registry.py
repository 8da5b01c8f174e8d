"""Which class plays which element. Any other action is refused by name."""

from typing import Any

from openscenario.actions import entities, lateral, longitudinal, routing, surroundings
from openscenario.actions.base import Action
from openscenario.reading.nodes import Node
from openscenario.reading.script import Script

_TREE: dict[str, Any] = {
    "PrivateAction": {
        "TeleportAction": routing.Teleport,
        "LongitudinalAction": {
            "SpeedAction": longitudinal.ChangeSpeed,
            "SpeedProfileAction": longitudinal.FollowSpeedProfile,
            "LongitudinalDistanceAction": longitudinal.KeepDistance,
        },
        "LateralAction": {
            "LaneChangeAction": lateral.ChangeLane,
            "LaneOffsetAction": lateral.ShiftInLane,
            "LateralDistanceAction": lateral.KeepLateralDistance,
        },
        "RoutingAction": {
            "AssignRouteAction": routing.AssignRoute,
            "AcquirePositionAction": routing.AcquirePosition,
            "FollowTrajectoryAction": routing.FollowTrajectory,
            "RandomRouteAction": routing.RandomRoute,
        },
        "SynchronizeAction": longitudinal.Synchronize,
        "ControllerAction": entities.Control,
        "ActivateControllerAction": entities.Control,
        "TrailerAction": entities.Hitch,
        "AppearanceAction": surroundings.Recorded,
        "VisibilityAction": surroundings.Recorded,
    },
    "GlobalAction": {
        "EntityAction": entities.AddOrDelete,
        "EnvironmentAction": surroundings.SetEnvironment,
        "InfrastructureAction": surroundings.SetSignal,
        "ParameterAction": surroundings.SetValue,
        "VariableAction": surroundings.SetValue,
        "SetMonitorAction": surroundings.Recorded,
    },
    "UserDefinedAction": surroundings.Recorded,
}
ACTION_KINDS = tuple(_TREE)


def read_action(node: Node, script: Script) -> Action:
    """`node` has one of the `ACTION_KINDS` as its tag."""
    branch = _TREE[node.tag]
    while isinstance(branch, dict):
        if traffic := node.find("TrafficAction"):
            kind = next((child.tag for child in traffic.element), traffic.tag)
            raise traffic.error(
                f"<{kind}> is not supported, and leaving it out would change the scenario; "
                "declare the vehicles as entities, or use a SUMO network with background traffic"
            )
        node = node.one(*branch)
        branch = branch[node.tag]
    return branch(node, script)
