"""What one request closes beyond its `AccessTerms`: by its load, its hour and its own wish."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from navcore.arrays import Bools, Ints, Records
from navcore.cache import Cache
from navcore.errors import InputError, suggest
from planners.requests.options import RouteOptions
from planners.road.access.areas import merged, surface_patches, touched_spans, whole_edges
from planners.road.access.names import RoadNames
from planners.road.access.terms import AccessTerms, Rulebook, Verdicts, period_of, traits_of
from planners.road.graph.turns import TurnGraph
from planners.road.spans import EdgeSpan, Patch
from plant.vehicle import Vehicle
from roadnet.graph import LaneGraph
from roadnet.rules import Access
from roadnet.streets import is_motorway, via_chains
from roadnet.tables import EdgeKind, Structure, Turn

if TYPE_CHECKING:
    from terrain.frames.frame import Frame
    from terrain.surfaces.layers import SurfaceArea

KINDS = ("toll", "ferry", "motorway", "unpaved")
"""Of road, that a request may avoid."""
_KEPT_BYTES = 32 << 20
_LEAST_BYTES = 4096
_NO_TURNS = np.empty(0, np.int64)


class Closures(NamedTuple):
    key: Hashable
    spans: Records
    """The `EdgeSpan`s that are closed. A trip may still begin or end on the rest of their edges."""
    edges: Ints
    """Those that may not be driven from end to end, in order."""
    turns: Ints
    """In order."""

    @classmethod
    def of(cls, key: Hashable, spans: Records, turns: Ints = _NO_TURNS) -> "Closures":
        return cls(key, spans, np.unique(spans["edge"]), turns)

    @property
    def is_empty(self) -> bool:
        return not (len(self.edges) or len(self.turns))


NOTHING_CLOSED = Closures.of((), EdgeSpan.zeros(0))


class RoadAccess:
    """Belongs to one map. `no_go` holds shapely geometries; all shapes are in `frame`'s map."""

    def __init__(
        self, graph: LaneGraph, frame: "Frame", areas: "Sequence[SurfaceArea]", no_go: Sequence[Any]
    ) -> None:
        self.graph = graph
        patches = surface_patches(graph, areas, frame) if areas else Patch.zeros(0)
        barred = patches[patches["speed_mps"] == 0][["edge", "start", "end"]].astype(EdgeSpan.dtype)
        self._no_go = merged([barred, *(touched_spans(graph, shape, frame) for shape in no_go)])
        self.rulebook = Rulebook(graph, patches[patches["speed_mps"] != 0])
        self._names = RoadNames(graph)
        self._kept: Cache[Closures] = Cache(_KEPT_BYTES, _weight_bytes)

    def closures(
        self, terms: AccessTerms, turns: TurnGraph, vehicle: Vehicle, options: RouteOptions
    ) -> Closures:
        """`turns` were built for `terms`. Each cause is worked out once, and kept."""
        laden = self.rulebook.verdicts(traits_of(vehicle), period_of(options))
        causes: dict[Hashable, Callable[[Hashable], Closures]] = {
            laden.key: partial(self._by_signs, terms, turns, laden),
            "shapes": partial(self._by_shapes, turns),
            **{
                ("avoid", text): partial(self._avoided, terms, turns, text)
                for text in options.avoid
            },
        }
        keys = [(terms.access_key, cause) for cause in causes]
        parts = [self._kept.get(key, partial(causes[key[1]], key)) for key in keys]
        parts = [part for part in parts if not part.is_empty]
        if len(parts) < 2:
            return parts[0] if parts else NOTHING_CLOSED
        key = tuple(part.key for part in parts)
        return self._kept.get(key, partial(_joined, key, parts))

    def _by_signs(
        self, terms: AccessTerms, turns: TurnGraph, laden: Verdicts, key: Hashable
    ) -> Closures:
        return self._with_rules(turns, (laden.access == Access.CLOSED) & ~terms.is_closed, key)

    def _with_rules(self, turns: TurnGraph, is_closed: Bools, key: Hashable) -> Closures:
        """The edges and junctions whose rules are marked."""
        if not is_closed.any():
            return NOTHING_CLOSED
        graph, link = self.graph, turns.turn_link
        is_barred = is_closed[graph.junctions["rule"]][graph.links["junction"][link]]
        barred = np.flatnonzero(is_barred & (graph.links["turn"][link] != Turn.U_TURN))
        return Closures.of(key, whole_edges(np.flatnonzero(is_closed[graph.edges["rule"]])), barred)

    def _by_shapes(self, turns: TurnGraph, key: Hashable) -> Closures:
        graph, spans = self.graph, self._no_go
        is_road = graph.edges["kind"][spans["edge"]] == EdgeKind.NORMAL
        if is_road.all():
            return Closures.of(key, spans)
        owner, via = via_chains(graph, turns.turn_link)
        barred = owner[np.isin(graph.lanes["edge"][via], spans["edge"][~is_road])]
        return Closures.of(key, spans[is_road], np.unique(barred))

    def _avoided(self, terms: AccessTerms, turns: TurnGraph, text: str, key: Hashable) -> Closures:
        graph, kind = self.graph, _kind(text)
        if kind == "toll":
            return self._with_rules(
                turns, self.rulebook.column("toll") & terms.vehicle_class != 0, key
            )
        if kind == "unpaved":
            edges = np.flatnonzero(self._is_unpaved)
        elif kind == "ferry":
            edges = np.flatnonzero(graph.edges["structure"] == Structure.FERRY)
        elif kind == "motorway":
            edges = np.flatnonzero(graph.edge_types.mapped(is_motorway))
        elif not len(edges := np.unique(self._names.edges(text))):
            if "," in text:  # a list, and not a name with a comma in it
                parts = [part.strip() for part in text.split(",") if part.strip()]
                return _joined(key, [self._avoided(terms, turns, part, key) for part in parts])
            raise InputError(
                f"{graph.source}: avoid: no road has the name, number or id '{text[:80]}'; "
                f"{suggest(text, [*KINDS, *self._names.known()])}"
            )
        return Closures(key, whole_edges(edges), edges, _NO_TURNS)

    @cached_property
    def _is_unpaved(self) -> Bools:
        """Of a network without surfaces, as SUMO's, the tracks."""
        graph = self.graph
        if graph.format == "osm":
            return self.rulebook.column("is_unpaved")[graph.edges["rule"]]
        return graph.edge_types.mapped(lambda kind: "highway.track" in kind)


def _kind(text: str) -> str:
    text = text.strip().lower().replace("ferries", "ferry").removesuffix("s")
    return text if text in KINDS else ""


def _joined(key: Hashable, parts: Sequence[Closures]) -> Closures:
    turns = np.unique(np.concatenate([_NO_TURNS, *(part.turns for part in parts)]))
    return Closures.of(key, merged([part.spans for part in parts]), turns)


def _weight_bytes(closures: Closures) -> int:
    return _LEAST_BYTES + closures.spans.nbytes + closures.edges.nbytes + closures.turns.nbytes
