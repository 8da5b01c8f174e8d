"""Sweeps and landmarks speed a search up, and must change no path."""

import numpy as np
import pytest
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import CancelledError
from navcore.jobs import Job
from planners.offroad.search import graph as graph_module
from planners.offroad.search import landmarks, workspaces
from planners.offroad.search.graph import NO_HARD_MOVES, CellGraph
from planners.offroad.search.kernels.sweeping import swept_costs
from planners.offroad.search.masks import open_moves
from planners.offroad.search.rates import GRADES, Rates
from planners.offroad.search.records import FAR
from terrain import Terrain

CURVES = {
    "distance": np.ones_like(GRADES),
    "climb": 1 + 60 * np.maximum(GRADES, 0),
    "regenerating": np.maximum.reduce([1 + 70 * GRADES, 0.8 + 53 * GRADES, -9 + 0 * GRADES]),
    "stalling": np.hypot(1, GRADES) + 40 * np.clip(GRADES - 0.2, 0, 0.3),
}
IN_DEGREES = {"transform": Affine(0.01, 0, 10, 0, -0.005, 70), "crs": "EPSG:4326"}


def random_graph(hills, seed, curve, relief_m, is_plain=False):
    """With voids, one-way moves, hard moves, and kinds of ground in no order of cost."""
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(16, 75, size=2))
    terrain = hills(seed, shape, (7.0, 13.0), relief_m, voids=random.choice([0, 0.02, 0.2]))
    if seed % 4 == 1:
        terrain = Terrain.from_array(40 * terrain.heights_m, **IN_DEGREES)
    moves, kinds = open_moves(~np.isnan(terrain.heights_m)), np.zeros(shape, np.uint8)
    per_metre, hard = CURVES[curve][None], NO_HARD_MOVES
    if not is_plain:
        bits = random.integers(256, size=(6, *shape), dtype=np.uint8)
        moves, hard = moves & (bits[0] | bits[1] | bits[2]), bits[3] & bits[4] & bits[5]
        kinds = random.choice(4, shape, p=[0.7, 0.1, 0.1, 0.1]).astype(np.uint8)
        per_metre = per_metre + random.uniform(0, 3, (4, 1))
    return CellGraph(terrain.heights_m, terrain.grid.steps, moves, kinds, Rates(per_metre), hard)


def some_cells(graph, seed, count):
    cells = np.argwhere(graph.moves)
    return list(map(tuple, np.random.default_rng(seed).choice(cells, count).tolist()))


def listed(path):
    return path and np.array(path).tolist()


@given(
    st.integers(0, 10_000),
    st.sampled_from([*CURVES]),
    st.sampled_from([0.0, 0.3, 4.0, 60.0]),
    st.booleans(),
    st.sampled_from([256, 1 << 16]),
)
def test_no_heuristic_changes_a_path(hills, seed, curve, relief_m, is_plain, pool_words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(workspaces, "FIRST_POOL_WORDS", pool_words)
        graph = random_graph(hills, seed, curve, relief_m, is_plain)
        cells = some_cells(graph, seed, 40)
        asked = [(cells[i], cells[i + 1], cells[8:] if i % 2 else ()) for i in range(6)]
        asked.append((cells[0], cells[0], ()))
        plain = [listed(graph.path(*question)) for question in asked]
        patch.setattr(CellGraph, "_is_worth_sweeping", lambda *_: True)
        assert [listed(graph.path(*question)) for question in asked] == plain
        graph.landmarks = landmarks.build(graph)
        assert [listed(graph.path(*question)) for question in asked] == plain


@pytest.fixture
def sweeps(monkeypatch):
    """What each sweep gave, and its query."""
    made = []

    def noting(swept_graph, query, start, goal):
        made.append((*swept_costs(swept_graph, query, start, goal), query))
        return made[-1][:2]

    monkeypatch.setattr(graph_module, "swept_costs", noting)
    return made


def test_far_ends_among_hills_leave_the_exact_search_a_narrow_band(hills, sweeps):
    terrain = hills(2, (120, 400), voids=0.002)
    moves = open_moves(~np.isnan(terrain.heights_m))
    rates, kinds = Rates(CURVES["climb"][None]), np.zeros_like(moves)
    graph = CellGraph(terrain.heights_m, terrain.grid.steps, moves, kinds, rates)
    start, goal = (10, 10), (100, 390)
    cost = graph.cost(graph.path(start, goal))
    [(swept, _, query)] = sweeps
    assert 0.999 * cost < (int(swept[start]) + FAR) * query["quantum"] <= cost
    assert query["expanded"] < 0.05 * moves.size

    graph.path(start, (100, 100))
    level = CellGraph(np.zeros_like(graph.heights_m), graph.steps, moves, kinds, rates)
    assert level.path(start, goal)
    assert len(sweeps) == 1  # neither near ends nor costs that A* bounds well are worth it


def test_sweeps_and_searches_from_both_ends_stop_when_cancelled(hills, sweeps, monkeypatch):
    monkeypatch.setattr(CellGraph, "_is_worth_sweeping", lambda *_: True)
    graph, job = random_graph(hills, 0, "climb", 4.0, is_plain=True), Job()
    ends = some_cells(graph, 0, 2)
    index = landmarks.build(graph)
    job.cancel()
    for marks in (None, index):
        graph.landmarks = marks
        with job.active(), pytest.raises(CancelledError):
            graph.path(*ends)
    assert np.count_nonzero(sweeps[0][0]) == 1
