"""Small maps, drawn as text: each letter is a node, and each character cell is 100 m square."""

import os
import subprocess
from xml.sax.saxutils import quoteattr

import numpy as np
import pyproj

from roadnet.building.builder import GraphBuilder
from terrain import Frame, Terrain

CELL_M = 100.0
_GEOD = pyproj.Geod(ellps="WGS84")
_CORNER = (10.0, 45.0)


def nodes_of(picture):
    """By letter: metres east and north of the picture's south-west corner."""
    rows = picture.strip("\n").rstrip().splitlines()
    indent = min(len(row) - len(row.lstrip()) for row in rows if row.strip())
    return {
        letter: np.array([column - indent, len(rows) - 1 - row]) * CELL_M
        for row, text in enumerate(rows)
        for column, letter in enumerate(text)
        if letter.isalpha()
    }


def town(picture, streets, height=None, speed_mps=14.0):
    """A lane graph in plain metres, with both directions on the centre line.

    "AB" is a two-way street, and "A>B" a one-way one; a dict gives each keywords for its edges.
    Vehicles may turn round only at dead ends. `height` is a function of x and y.
    """
    nodes, builder, lanes = nodes_of(picture), GraphBuilder("town", "osm"), {}
    streets = streets if isinstance(streets, dict) else {s: {} for s in streets.split()}
    height = height or (lambda x, y: 0 * x)
    for letter, (x, y) in nodes.items():
        builder.add_junction(letter, x, y, float(height(x, y)))
    for street, details in streets.items():
        details = dict(details)
        speed = details.pop("speed_mps", speed_mps)
        for a, b in [street[::2]] if ">" in street else [street, street[::-1]]:
            xy = np.linspace(nodes[a], nodes[b], 1 + round(np.hypot(*(nodes[b] - nodes[a])) / 10))
            builder.add_edge(a + b, a, b, **details)
            lanes[a, b] = builder.add_lane(f"{a}{b}_0", np.c_[xy, height(*xy.T)], speed)
    for (a, b), lane in lanes.items():
        onward = [c for start, c in lanes if start == b]
        for c in [c for c in onward if c != a] or onward:
            builder.add_link(lane, lanes[b, c])
    return builder.build(Frame())


def ground(height, west=-200.0, south=-200.0, size_m=1600.0, cell_m=10.0):
    centres = (np.arange(round(size_m / cell_m)) + 0.5) * cell_m
    x, y = np.meshgrid(west + centres, (south + centres)[::-1])
    return Terrain.from_array(height(x, y), cell_m, (west, south))


def lonlat(xy_m):
    lon, lat, _ = _GEOD.fwd(*_CORNER, np.degrees(np.arctan2(*xy_m)), np.hypot(*xy_m))
    return round(lon, 7), round(lat, 7)


def osm_text(picture, ways, nodes=None, relations=()):
    """`ways` maps letters to tags; ways are numbered from 1, and nodes by their letters' codes.

    A relation is its members, such as {"from": 1, "via": "B", "to": 2}, and its tags.
    """

    def tags(pairs):
        return "".join(f"<tag k={quoteattr(k)} v={quoteattr(v)}/>" for k, v in pairs.items())

    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6">']
    for letter, xy_m in sorted(nodes_of(picture).items()):
        lon, lat = lonlat(xy_m)
        own = tags((nodes or {}).get(letter, {}))
        lines.append(f'<node id="{ord(letter)}" lon="{lon}" lat="{lat}">{own}</node>')
    for number, (letters, own) in enumerate(ways.items(), start=1):
        refs = "".join(f'<nd ref="{ord(letter)}"/>' for letter in letters)
        lines.append(f'<way id="{number}">{refs}{tags({"highway": "residential", **own})}</way>')
    for number, (members, own) in enumerate(relations, start=1):
        parts = "".join(
            f'<member type="node" ref="{ord(ref)}" role="{role}"/>'
            if isinstance(ref, str)
            else f'<member type="way" ref="{ref}" role="{role}"/>'
            for role, ref in members.items()
        )
        own = tags({"type": "restriction", **own})
        lines.append(f'<relation id="{number}">{parts}{own}</relation>')
    return "\n".join([*lines, "</osm>\n"])


def run_sumo_tool(sumo_home, tool, *arguments):
    """What the tool printed. It must succeed without a word of error."""
    done = subprocess.run(
        [sumo_home / "bin" / tool, *map(str, arguments), "--xml-validation", "never"],
        capture_output=True,
        text=True,
        timeout=500,
        env={**os.environ, "SUMO_HOME": str(sumo_home)},
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "Error" not in done.stderr
    return done.stdout + done.stderr
