"""Tells the cells that a step or a ditch blocks from those that are blocked for other reasons."""

from planners.offroad.access import Access
from planners.offroad.search.graph import Place
from terrain.obstacle_shapes import Obstacle, obstacle_near


def obstacle_at(access: Access, place: Place, onward: tuple[float, float]) -> Obstacle | None:
    """What blocks a cell for a vehicle that moves by `onward` rows and columns, if it is one.

    A high step also makes the cells round it too steep, and is still what a driver would name.
    """
    limit = access.limits["cell"][access.strictest_classes[place]]
    is_no_go = access.obstacles is not None and access.obstacles[place]
    if not (access.clearances and access.blocked[place]) or is_no_go or limit < 0:
        return None
    obstacle = obstacle_near(access.terrain, access.clearances, place, onward)
    slope = access.planes.slope_at(place)  # NaN on a void
    is_named = obstacle and (slope <= limit or (slope > limit and obstacle.is_abrupt))
    return obstacle if is_named else None
