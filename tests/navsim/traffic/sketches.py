"""Small networks written as a few nodes and edges, and run both here and in SUMO."""

import subprocess

import numpy as np
from lxml import etree

from navsim import open_episode
from sumo_import.cosim.connection.link import find_sumo

SIGNAL, PRIORITY = 'type="traffic_light"', 'type="priority"'


def run_tool(name, *arguments):
    sumo, environment = find_sumo(None)
    command = [sumo.removesuffix("sumo") + name, "-X", "never", *map(str, arguments)]
    subprocess.run(command, env=environment, check=True, capture_output=True)


def draw(folder, nodes, edges, more="", connections=""):
    """Nodes are (x, y, attributes) by a letter each, and edges attributes by their two letters."""
    written = (
        f'<node id="{name}" x="{x}" y="{y}" {" ".join(rest)}/>'
        for name, (x, y, *rest) in nodes.items()
    )
    (folder / "n.xml").write_text(f"<nodes>{''.join(written)}</nodes>")
    written = (f'<edge id="{e}" from="{e[0]}" to="{e[1]}" {rest}/>' for e, rest in edges.items())
    (folder / "e.xml").write_text(f"<edges>{''.join(written)}{more}</edges>")
    (folder / "x.xml").write_text(f"<connections>{connections}</connections>")
    files = [part for kind in "nex" for part in (f"-{kind}", folder / f"{kind}.xml")]
    run_tool("netconvert", *files, "--no-turnarounds", "-o", folder / "sketch.net.xml")


def crossroads(folder, kind, lanes=1):
    """Four arms, named by the compass, that meet at C. The west and the east have priority."""
    nodes = {"C": (0, 0, kind), "W": (-150, 0), "E": (150, 0), "N": (0, 150), "S": (0, -150)}
    edges = {
        edge: f'numLanes="{lanes}" priority="{1 + (arm in "WE" and "left" not in kind)}"'
        for arm in "WENS"
        for edge in (f"{arm}C", f"C{arm}")
    }
    draw(folder, nodes, edges)


def streams(rates, end_s):
    """Trips at random times, the same for both simulations, from vehicles an hour by "AB CD"."""
    random, due = np.random.default_rng(1), []
    for ends, rate in rates.items():
        times_s = random.exponential(3600 / rate, 2 * rate).cumsum()
        due += [(round(time_s), *ends.split()) for time_s in times_s[times_s < end_s]]
    return "".join(
        f'<trip id="{start}.{number}" from="{start}" to="{goal}" depart="{time_s}" '
        'departLane="best" departSpeed="max"/>'
        for number, (time_s, start, goal) in enumerate(sorted(due))
    )


def configure(folder, demand, end_s, options=None):
    (folder / "sketch.rou.xml").write_text(f"<routes>{demand}</routes>")
    values = {"net-file": "sketch.net.xml", "route-files": "sketch.rou.xml", "end": end_s}
    written = "".join(f'<{k} value="{v}"/>' for k, v in (values | (options or {})).items())
    (folder / "sketch.sumocfg").write_text(f"<configuration>{written}</configuration>")
    return folder / "sketch.sumocfg"


def sumos_trips(config, seed=1, *options):
    """By name, the duration and the length of each trip that arrived."""
    output = config.with_name("tripinfo.xml")
    run_tool("sumo", "-c", config, "--seed", seed, "--tripinfo-output", output, *options)
    return {
        info.get("id"): (float(info.get("duration")), float(info.get("routeLength")))
        for info in etree.parse(output).iter("tripinfo")
    }


def own_trips(config, seed=1):
    episode = open_episode(config, seed=seed)
    stats, table = episode.run(), episode.vehicle_stats()
    assert (stats["collisions"], stats["red_light_violations"]) == (0, 0)
    rows = zip(
        table["name"], table["arrived"], table["duration_s"], table["distance_m"], strict=True
    )
    return {name: (duration_s, length_m) for name, arrived, duration_s, length_m in rows if arrived}
