"""Writes a lane graph, with its heights, as a SUMO `.net.xml[.gz]`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.xml_files import Element, stream_xml
from roadnet.graph import LaneGraph
from roadnet.streets import middle_lanes
from roadnet.tables import EdgeKind
from sumo_import.network.conversion import Conversion
from sumo_import.network.elements import parse_shapes
from sumo_import.network.output import shape_text, xml_output

_NET_VERSION = "1.20"
_MIN_VERTEX_GAP_M = 2.0


def write_sumo_network(graph: LaneGraph, path: PathLike) -> None:
    """A network that came from SUMO is its own file again, with nothing changed but the heights.
    Any other is written without internal lanes, which `netconvert -s` adds."""
    attributes: dict[str, Any]
    if graph.format == "sumo":
        source = stream_xml(graph.source)
        attributes = {
            str(key): value for key, value in next(source).attrib.items() if "{" not in str(key)
        }
        elements = _with_heights(source, graph)
    else:
        attributes = {"version": _NET_VERSION} | ({"lefthand": "true"} if graph.left_hand else {})
        elements = Conversion(graph).elements()
    with xml_output(path, "net", attributes) as write:
        for element in elements:
            write(element)


def _with_heights(source: Iterator[Element], graph: LaneGraph) -> Iterator[Element]:
    middle = middle_lanes(graph)
    for element in source:
        try:
            if element.tag == "edge":
                edge = graph.edge_index[element.get("id", "")]
                for lane in element.iter("lane"):
                    lane.set(
                        "shape", shape_text(graph.lane_shape(graph.lane_index[lane.get("id", "")]))
                    )
                if graph.edges["kind"][edge] == EdgeKind.NORMAL and graph.has_heights:
                    _lift_centre_line(element, graph, edge, middle[edge])
            elif element.tag == "junction":
                z_m = graph.junctions["z_m"][graph.junction_index[element.get("id", "")]]
                element.set("z", f"{z_m:.3f}")
                if outline := element.get("shape"):
                    xy_m = _points(outline)[:, :2]
                    element.set("shape", shape_text(np.insert(xy_m, 2, z_m, axis=1)))
        except (KeyError, ValueError):
            raise InputError(
                f"{graph.source}, line {element.sourceline}: is damaged, or has changed since it "
                "was read; open it again"
            ) from None
        yield element


def _points(shape: str) -> Floats:
    return parse_shapes([" ".join(shape.split())])[0] if shape.strip() else np.zeros((0, 3))


def _lift_centre_line(element: Element, graph: LaneGraph, edge: int, lane: int) -> None:
    """netconvert and netedit rebuild lanes from the edge's own shape, so it needs heights too."""
    ends = graph.junctions[[graph.edges["from_junction"][edge], graph.edges["to_junction"][edge]]]
    line = _points(element.get("shape", "")) @ [1, 1j, 0]
    line = line if len(line) > 1 else ends["x_m"] + 1j * ends["y_m"]
    own_m = np.append(0.0, np.cumsum(np.abs(np.diff(line))))
    shape_m = graph.lane_shape(lane)
    places = shape_m @ [1, 1j, 0]
    lane_m = np.append(0.0, np.cumsum(np.abs(np.diff(places))))
    # The junctions have taken the rest of the line, in proportion to the gaps at its ends.
    gaps_m = np.abs(places[[0, -1]] - line[[0, -1]]) + 1e-9
    lane_m *= min(own_m[-1] / max(lane_m[-1], 1e-9), 1.0)
    lane_m += (own_m[-1] - lane_m[-1]) * gaps_m[0] / gaps_m.sum()
    apart = np.abs(lane_m[:, None] - own_m).min(axis=1) > _MIN_VERTEX_GAP_M
    along_m = np.sort(np.append(own_m, lane_m[apart]))
    heights_m = np.r_[ends["z_m"][0], shape_m[:, 2], ends["z_m"][1]]
    z_m = np.interp(along_m, np.r_[0.0, lane_m, own_m[-1]], heights_m)
    xy = np.interp(along_m, own_m, line)
    element.set("shape", shape_text(np.column_stack([xy.real, xy.imag, z_m])))
