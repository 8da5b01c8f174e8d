import runpy
from pathlib import Path

import pytest

from navsim import Recording

EXAMPLE = Path(__file__).parents[3] / "examples/stability_control.py"


def test_stability_control_keeps_the_sedan_in_the_lane_that_it_leaves_without(tmp_path):
    room_m = runpy.run_path(str(EXAMPLE))["compare"](tmp_path)
    print("room to the lane's edge:", {name: f"{m:.2f} m" for name, m in room_m.items()})
    assert room_m["without"] < -0.4
    assert room_m["with"] > 0.1
    table = Recording(tmp_path / "with.navrec").table()
    assert (table["fl_grip"].min(), table["fl_grip"][-1]) == pytest.approx((0.2, 0.9))
    assert table["speed_mps"].min() > 12.5  # it does not get there by stopping
    on_ice = table["rl_grip"] < 0.3
    assert (
        table["rl_brake_torque_nm"][on_ice].mean() > 20 > table["rr_brake_torque_nm"][on_ice].max()
    )
