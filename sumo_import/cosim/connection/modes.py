"""The options of a running SUMO that change what TraCI reports, or when a run ends."""

from typing import NamedTuple

import traci.constants as tc

from sumo_import.cosim.connection import wire
from sumo_import.cosim.connection.session import Session
from sumo_import.cosim.connection.staging import KEEPING
from sumo_import.demand.attributes import parse_flag
from sumo_import.network.programs import parse_time

_ASKED = (
    "mesosim", "step-method.ballistic", "time-to-teleport.remove",
    "collision.action", "max-num-teleports", KEEPING,
)  # fmt: skip


class Modes(NamedTuple):
    is_mesoscopic: bool
    is_ballistic: bool
    """A step is driven at its mean speed, and not at the speed of its end."""
    removes_stuck: bool
    removes_collided: bool
    most_teleports: int
    """The run ends with one more; negative for no limit."""
    keeps_leavers: bool


def ask_modes(session: Session) -> Modes:
    """SUMO is asked, as it may have been given them on its command line."""
    questions = [wire.get(tc.CMD_GET_SIM_VARIABLE, tc.VAR_OPTION, name) for name in _ASKED]
    meso, ballistic, removes, action, most, kept = session.values(questions, may_fail=True)
    return Modes(
        parse_flag(meso or "false"),
        parse_flag(ballistic or "false"),
        parse_flag(removes or "false"),
        action == "remove",
        int(most or -1),
        parse_time(kept or "-1") > 0,
    )
