"""Adaptive cruise control of a platoon over a hill, as an outside client in lock-step.

    python examples/platoon.py [HOST:PORT]

Without an address it starts a server of its own. The road lies 100 km from the origin, where
single precision would make the gaps jump in steps of 8 mm.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import yaml

from navsim import Observation, Order
from service import Client, Server
from terrain import Terrain, write_terrain

ORIGIN_M = 100_000.0
LANE_Y_M = ORIGIN_M + 40
NAMES = ["lead", "second", "third", "fourth"]
CRUISE_MPS = 14.0
STANDING_GAP_M, HEADWAY_S = 4.0, 1.2


def write_episode(folder: Path) -> Path:
    east_m = np.arange(0.0, 1500.0, 2.0)
    hill_m = 15 * np.exp(-(((east_m - 500) / 130) ** 2))
    terrain = Terrain.from_array(np.tile(hill_m, (40, 1)), 2.0, (ORIGIN_M, ORIGIN_M))
    write_terrain(terrain, folder / "hill.tif")
    trips = [
        {
            "name": name,
            "from": [ORIGIN_M + 80 - 11 * place, LANE_Y_M],
            "to": [ORIGIN_M + 1450, LANE_Y_M],
        }
        for place, name in enumerate(NAMES)
    ]
    episode = {
        "terrain": {"file": "hill.tif", "crs": "local"},
        "duration": 60,
        "fleet": [{"vehicle": "ev-van", "plant": "planar", "direct": True, "trips": trips}],
    }
    (folder / "platoon.yaml").write_text(yaml.safe_dump(episode))
    return folder / "platoon.yaml"


def gap_error_m(seen: Observation) -> tuple[float, float] | None:
    """How much too wide the gap to the vehicle ahead is, and how fast it opens."""
    for other in seen.neighbours:
        if other.ahead_m > 0 and abs(other.left_m) < 2:
            wanted_m = STANDING_GAP_M + HEADWAY_S * seen.speed_mps
            return other.gap_m - wanted_m, other.speed_mps - seen.speed_mps
    return None


def cruise_control(seen: Observation) -> Order:
    if error := gap_error_m(seen):
        accel_mps2 = 0.35 * error[0] + 0.85 * error[1]
    else:  # the leader eases off ahead of a climb, and lets it roll ahead of a descent
        accel_mps2 = min(1.0, 0.4 * (CRUISE_MPS - 20 * seen.slope_ahead[2] - seen.speed_mps))
    steer_rad = -0.02 * (seen.y_m - LANE_Y_M) - 0.4 * seen.heading_rad
    return Order(steer_rad=steer_rad, accel_mps2=max(-5.0, min(accel_mps2, 2.0)))


def drive(client: Client) -> tuple[list[list[Observation]], dict]:
    """Every tick's observations, in the order of `NAMES`, and the episode's statistics."""
    with tempfile.TemporaryDirectory() as folder:
        live = client.create_episode(write_episode(Path(folder)))
    log = []
    with live, live.control(NAMES) as link:
        while not link.feedback.done:
            seen = link.feedback.observations
            log.append([seen[name] for name in NAMES])
            link.act({name: cruise_control(own) for name, own in seen.items()})
        return log, live.stats()


def main() -> None:
    with ExitStack() as stack:
        address = sys.argv[1] if len(sys.argv) > 1 else stack.enter_context(Server()).address
        log, stats = drive(stack.enter_context(Client(address)))
    for place, name in enumerate(NAMES[1:], start=1):
        worst_m = max(abs(gap_error_m(tick[place])[0]) for tick in log[len(log) // 4 :])
        print(f"{name}: the gap stayed within {worst_m:.2f} m of the one wanted")
    print(f"{stats['collisions']} collisions, {stats['energy_kj_per_km']:.0f} kJ/km")


if __name__ == "__main__":
    main()
