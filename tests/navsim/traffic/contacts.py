"""Counts contacts from an episode's frames alone, with shapely."""

import numpy as np
import shapely


def touching_pairs(episode):
    """Names of the fleet vehicles and the others whose boxes overlap now, on one level."""
    states = episode.state()
    entities = [episode.entities[id] for id in states["id"].tolist()]
    ours = np.flatnonzero([entity.plant not in ("traffic", "sumo") for entity in entities])
    if not len(ours):
        return set()
    length_m, width_m = np.array([(entity.length_m, entity.width_m) for entity in entities]).T
    local = length_m[:, None] * [0, 0, -1, -1] + 0.5j * width_m[:, None] * [1, -1, -1, 1]
    fronts = states["x_m"] + 1j * states["y_m"]
    corners = fronts[:, None] + local * np.exp(1j * states["heading_rad"])[:, None]
    boxes = shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))
    own, other = shapely.STRtree(boxes).query(boxes[ours], "intersects")
    return {
        tuple(sorted((entities[a].name, entities[b].name)))
        for a, b in zip(ours[own].tolist(), other.tolist(), strict=True)
        if a != b and abs(states["z_m"][a] - states["z_m"][b]) <= 3
    }


def run_watched(episode):
    """The results, and every pair that ever touched."""
    pairs = set()
    return episode.run([lambda episode: pairs.update(touching_pairs(episode))]), pairs
