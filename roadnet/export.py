"""Hands a lane graph to other tools: networkx, GeoJSON and a picture."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.io.output.files import PathLike
from roadnet.classes import ALL_CLASSES, IGNORING, class_names
from roadnet.graph import LaneGraph
from roadnet.streets import middle_lanes
from roadnet.tables import EdgeKind, Structure

if TYPE_CHECKING:
    from terrain.heights import Terrain

_STEEPEST_COLOUR_GRADE = 0.2


def road_lines(graph: LaneGraph) -> list[Floats]:
    """Each road's x, y, z in the world frame."""
    lanes = middle_lanes(graph)[graph.edges["kind"] == EdgeKind.NORMAL]
    return [graph.lane_shape(lane) for lane in lanes]


def to_networkx(graph: LaneGraph, vehicle_class: int = IGNORING) -> Any:
    """A `MultiDiGraph` of junctions, and of the roads that admit a class, keyed by their ids.

    It has no turn rules; `RoadRouter.to_networkx` gives the graph of turns, with costs.
    """
    import networkx

    result = networkx.MultiDiGraph(crs=graph.frame.crs)
    edges = np.unique(graph.lanes["edge"][graph.usable_lanes(vehicle_class)])
    ends = np.column_stack([graph.edges["from_junction"], graph.edges["to_junction"]])[edges]
    x, y = graph.frame.to_map(graph.junctions["x_m"], graph.junctions["y_m"])
    for row in np.unique(ends):
        place = {"x": float(x[row]), "y": float(y[row]), "z": float(graph.junctions["z_m"][row])}
        result.add_node(graph.junction_ids[row], **place)
    for (start, end), properties in zip(ends, _properties(graph, edges), strict=True):
        result.add_edge(
            graph.junction_ids[start], graph.junction_ids[end], properties["id"], **properties
        )
    return result


def write_roads_geojson(path: PathLike, graph: LaneGraph) -> None:
    """One line per road and direction, with heights, limits and grades."""
    from terrain.frames.geojson import write_geojson

    def line(shape_m: Floats) -> dict[str, Any]:
        shape_m[:, 0], shape_m[:, 1] = graph.frame.to_map(shape_m[:, 0], shape_m[:, 1])
        return {"type": "LineString", "coordinates": shape_m}

    properties = _properties(graph, np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL))
    write_geojson(path, graph.frame, zip(map(line, road_lines(graph)), properties, strict=True))


def draw_roads(path: PathLike, graph: LaneGraph, terrain: "Terrain | None" = None) -> None:
    """A PNG of the roads, coloured by grade, on the terrain's relief."""
    from matplotlib.collections import LineCollection
    from matplotlib.colors import Normalize
    from matplotlib.figure import Figure

    from terrain.relief import draw_relief, frame_axes, save_figure

    points = graph.points
    lane = np.repeat(np.arange(len(graph.lanes)), graph.lanes["point_count"])
    start = np.flatnonzero((lane[:-1] == lane[1:]) & graph.usable_lanes(internal=True)[lane[:-1]])
    start = start[np.argsort(np.abs(points["grade"][start]))]
    xy = np.column_stack(graph.frame.to_map(points["x_m"], points["y_m"]))
    margin = np.ptp(xy, axis=0).max() * 0.03 or 1.0
    (west, south), (east, north) = xy.min(axis=0) - margin, xy.max(axis=0) + margin

    figure = Figure(figsize=(10, 9), layout="constrained")
    axes = figure.subplots()
    if terrain is not None:
        from roadnet.heights.placement import in_road_frame

        draw_relief(axes, in_road_frame(terrain, graph), (west, south, east, north), graph.frame)
    scale = Normalize(0, 100 * _STEEPEST_COLOUR_GRADE)
    lines = LineCollection(
        list(np.stack([xy[start], xy[start + 1]], axis=1)),
        cmap="plasma",
        norm=scale,
        linewidths=1.0,
    )
    lines.set_array(100 * np.abs(points["grade"][start]))
    axes.add_collection(lines)
    frame_axes(axes, graph.frame, (west, south, east, north))
    if graph.has_heights:
        figure.colorbar(lines, label="grade (%)", extend="max", shrink=0.6)
    save_figure(figure, path)


def _properties(graph: LaneGraph, edges: Ints) -> Iterator[dict[str, Any]]:
    middle = middle_lanes(graph)
    for edge in edges.tolist():
        row, lane = graph.edges[edge], graph.lanes[middle[edge]]
        lanes = graph.lanes[row["first_lane"] :][: row["lane_count"]]
        points = graph.points[lane["first_point"] :][: lane["point_count"]]
        rises_m, allowed = np.diff(points["z_m"]), int(np.bitwise_or.reduce(lanes["allowed"]))
        yield {
            "id": graph.edge_ids[edge],
            "name": graph.edge_names[edge],
            "type": graph.edge_types[edge],
            "lanes": len(lanes),
            "allow": "all" if allowed == ALL_CLASSES else " ".join(class_names(allowed)),
            "structure": Structure(row["structure"]).name.lower(),
            "speed_mps": float(lanes["speed_mps"].max()),
            "length_m": float(lane["length_m"]),
            "climb_m": float(rises_m.clip(min=0).sum()),
            "descent_m": float((-rises_m).clip(min=0).sum()),
            "max_grade": float(np.abs(points["grade"]).max()),
        }
