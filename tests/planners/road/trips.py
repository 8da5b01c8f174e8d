"""Seeded trips on any network."""

import networkx
import numpy as np

from planners import Trip


def random_places(router, count, seed=0):
    """Edges that all reach each other, a share of each one's length, and the points there."""
    graph, random = router.graph, np.random.default_rng(seed)
    core = max(networkx.strongly_connected_components(router.to_networkx()), key=len)
    edges = random.choice(sorted(graph.edge_index[id] for id in core if isinstance(id, str)), count)
    lanes, shares = router.turns.edge_lane[edges], random.uniform(0.1, 0.9, count)
    poses = graph.poses(lanes, shares * graph.lanes["length_m"][lanes])
    return edges, shares, np.column_stack(graph.frame.to_map(poses[:, 0], poses[:, 1]))


def random_trips(router, count, seed=0):
    points = random_places(router, 2 * count, seed)[2].reshape(count, 2, 2).tolist()
    return [Trip(tuple(start), tuple(goal)) for start, goal in points]
