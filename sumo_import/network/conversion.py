"""The elements of a SUMO network, for a lane graph that came from another format."""

from collections.abc import Iterator

import numpy as np

from navcore.arrays import Floats, Ints
from navcore.io.xml_files import Element
from roadnet.classes import ALL_CLASSES, class_names
from roadnet.graph import LaneGraph
from roadnet.signals import Signal
from roadnet.streets import entry_links
from roadnet.tables import NONE, EdgeKind, JunctionKind, Structure
from sumo_import.network.location import NO_PROJECTION, utm_projection
from sumo_import.network.output import element, shape_text, sumo_ids
from terrain.frames.geodesy import parse_crs

_WITHOUT_REQUESTS = (JunctionKind.DEAD_END, JunctionKind.UNREGULATED)
_MAX_LINKS = 256
"""In one of SUMO's junctions."""


def edge_names(graph: LaneGraph) -> list[str]:
    """The edges' ids in the network as it is written."""
    return list(graph.edge_ids) if graph.format == "sumo" else sumo_ids(graph.edge_ids)


class Conversion:
    def __init__(self, graph: LaneGraph) -> None:
        self.graph = graph
        self.edge_ids, self.junction_ids = edge_names(graph), sumo_ids(graph.junction_ids)
        self.signal_ids = sumo_ids([signal.id for signal in graph.signals])
        self.lane_ids = [
            f"{self.edge_ids[edge]}_{index}"
            for edge, index in graph.lanes[["edge", "index"]].tolist()
        ]
        self.roads = np.flatnonzero(graph.edges["kind"] == EdgeKind.NORMAL)
        self.links = entry_links(graph)
        frame, points = graph.frame, graph.points
        self.crs, self.offset = frame.crs, np.array(frame.offset)
        if frame.in_degrees:
            lon, lat = frame.to_lonlat(points["x_m"].mean(), points["y_m"].mean())
            self.crs = utm_projection((float(lon) + 180) % 360 - 180, south=bool(lat < 0))
            self.offset = -np.floor(self._in_file(points).min(axis=0)[:2])
        self.xyz_m, self.centres_m = self._in_file(points), self._in_file(graph.junctions)

    def _in_file(self, places: np.ndarray) -> Floats:
        frame = self.graph.frame
        x, y = frame.to_map(places["x_m"], places["y_m"])
        if self.crs and self.crs != frame.crs:
            x, y = frame.map_to_crs(x, y, self.crs)
            x, y = x + self.offset[0], y + self.offset[1]
        return np.column_stack([x, y, places["z_m"]])

    def elements(self) -> Iterator[Element]:
        graph = self.graph
        yield self._location()
        yield from map(self._edge, self.roads.tolist())
        for id, signal in zip(self.signal_ids, graph.signals, strict=True):
            yield from _programs(id, signal)
        yield from self._junctions()
        yield from map(self._connection, self.links)
        yield from self._roundabouts()

    def _location(self) -> Element:
        def boundary(x: Floats, y: Floats, digits: int) -> str:
            return ",".join(f"{value:.{digits}f}" for value in (x.min(), y.min(), x.max(), y.max()))

        frame, (x, y, _) = self.graph.frame, self.xyz_m.T
        projection, original = NO_PROJECTION, (x, y)
        if self.crs and frame.is_on_earth:
            projection = self.crs if self.crs.startswith("+") else parse_crs(self.crs).to_string()
            original = frame.to_lonlat(self.graph.points["x_m"], self.graph.points["y_m"])
        attributes = {
            "netOffset": f"{self.offset[0]:.3f},{self.offset[1]:.3f}",
            "convBoundary": boundary(x, y, 2),
            "origBoundary": boundary(*original, 6),
            "projParameter": projection,
        }
        return element("location", attributes)

    def _shape_m(self, lane: int) -> Floats:
        row = self.graph.lanes[lane]
        return self.xyz_m[row["first_point"] :][: row["point_count"]]

    def _edge(self, edge: int) -> Element:
        graph, row = self.graph, self.graph.edges[edge]
        children = [self._lane(lane) for lane in graph.edge_lanes(edge)]
        if row["structure"] != Structure.GROUND:
            children.append(
                element("param", {"key": Structure(row["structure"]).name.lower(), "value": "yes"})
            )
        attributes = {
            "id": self.edge_ids[edge],
            "from": self.junction_ids[row["from_junction"]],
            "to": self.junction_ids[row["to_junction"]],
            "name": graph.edge_names[edge],
            "priority": row["priority"],
            "type": graph.edge_types[edge],
        }
        return element("edge", attributes, *children)

    def _lane(self, lane: int) -> Element:
        row = self.graph.lanes[lane]
        attributes = {
            "id": self.lane_ids[lane],
            "index": row["index"],
            **_permissions(row["allowed"]),
            "speed": row["speed_mps"],
            "length": row["length_m"],
            "width": row["width_m"],
            "shape": shape_text(self._shape_m(lane)),
        }
        return element("lane", attributes)

    def _junctions(self) -> Iterator[Element]:
        graph = self.graph
        lanes = np.flatnonzero(graph.lane_kinds == EdgeKind.NORMAL)
        incoming = _grouped(
            lanes, graph.edges["to_junction"][graph.lanes["edge"][lanes]], len(graph.junctions)
        )
        links = _grouped(self.links, graph.links["junction"][self.links], len(graph.junctions))
        used = np.union1d(
            graph.edges["from_junction"][self.roads], graph.edges["to_junction"][self.roads]
        )
        for junction in used:
            kind = JunctionKind(graph.junctions["kind"][junction])
            if not 0 < len(links[junction]) <= _MAX_LINKS:
                kind = JunctionKind.UNREGULATED if len(links[junction]) else JunctionKind.DEAD_END
            elif kind == JunctionKind.DEAD_END:
                kind = JunctionKind.PRIORITY
            attributes = {
                "id": self.junction_ids[junction],
                "type": kind.name.lower(),
                **dict(zip("xyz", self.centres_m[junction], strict=True)),
                "incLanes": " ".join(self.lane_ids[lane] for lane in incoming[junction]),
                "intLanes": "",
                "shape": shape_text(self.centres_m[[junction]]),
            }
            requests = () if kind in _WITHOUT_REQUESTS else self._requests(links[junction])
            yield element("junction", attributes, *requests)

    def _requests(self, links: Ints) -> Iterator[Element]:
        for index, row in enumerate(self.graph.links[links]):
            conflicts = self.graph.conflicts[row["first_conflict"] :][: row["conflict_count"]]
            others = (
                {*conflicts["link"][conflicts[flag]].tolist()} for flag in ("yields", "crosses")
            )
            response, foes = (
                "".join("01"[link in marked] for link in links[::-1].tolist()) for marked in others
            )
            yield element("request", {"index": index, "response": response, "foes": foes})

    def _connection(self, link: int) -> Element:
        graph, row = self.graph, self.graph.links[link]
        source, target = graph.lanes[row["from_lane"]], graph.lanes[row["to_lane"]]
        attributes = {
            "from": self.edge_ids[source["edge"]],
            "to": self.edge_ids[target["edge"]],
            "fromLane": source["index"],
            "toLane": target["index"],
        }
        if row["allowed"] != source["allowed"] & target["allowed"]:
            attributes |= _permissions(row["allowed"])
        if via := graph.via_lanes(link):
            attributes["shape"] = shape_text(np.vstack([self._shape_m(lane) for lane in via]))
        if row["signal"] != NONE and graph.signals[row["signal"]].program:
            attributes |= {"tl": self.signal_ids[row["signal"]], "linkIndex": row["signal_index"]}
        return element(
            "connection", attributes | {"dir": chr(row["turn"]), "state": chr(row["state"])}
        )

    def _roundabouts(self) -> Iterator[Element]:
        import networkx

        edges, rings = self.graph.edges, networkx.MultiGraph()
        for edge in np.flatnonzero(edges["roundabout"]):
            rings.add_edge(
                int(edges["from_junction"][edge]), int(edges["to_junction"][edge]), int(edge)
            )
        for ring in networkx.connected_components(rings):
            nodes = " ".join(self.junction_ids[junction] for junction in sorted(ring))
            members = sorted(edge for *_, edge in rings.edges(ring, keys=True))
            yield element(
                "roundabout", {"nodes": nodes, "edges": " ".join(self.edge_ids[e] for e in members)}
            )


def _programs(id: str, signal: Signal) -> Iterator[Element]:
    for program in signal.programs:
        phases = (
            element("phase", {"duration": float(phase.duration_s), "state": phase.state})
            for phase in program.phases
        )
        attributes = {
            "id": id,
            "type": "static",
            "programID": program.id,
            "offset": float(program.offset_s),
        }
        yield element("tlLogic", attributes, *phases)


def _permissions(allowed: int) -> dict[str, str]:
    if allowed in (0, ALL_CLASSES):
        return {} if allowed else {"disallow": "all"}
    return {"allow": " ".join(class_names(allowed))}


def _grouped(items: Ints, group: Ints, groups: int) -> list[Ints]:
    order = np.argsort(group, kind="stable")
    return np.split(items[order], np.searchsorted(group[order], np.arange(1, groups)))
