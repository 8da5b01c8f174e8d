"""Makes the table of points from lanes' centre lines."""

import numpy as np

from navcore.arrays import Floats, Records
from roadnet.runs import Counts, distances_along, run_batches, run_starts, to_next
from roadnet.tables import Point

MIN_LANE_LENGTH_M = 0.1
_SAME_PLACE_M = 1e-6


def make_points(lanes: Records, xyz_m: Floats, counts: Counts) -> Records:
    """The points of all lanes, from their vertices laid end to end."""
    points = Point.zeros(len(xyz_m))
    for batch, rows in run_batches(counts):
        fill_points(lanes[batch], xyz_m[rows], counts[batch], points, rows.start)
    return points


def fill_points(
    lanes: Records, xyz_m: Floats, counts: Counts, table: Records, first_row: int
) -> None:
    """Write some lanes' points into the `table`.

    Also fills in the lanes' runs of points, shape lengths and any lengths that are NaN.
    """
    first = run_starts(counts)
    last = first + counts - 1
    along_m = distances_along(xyz_m[:, 0], xyz_m[:, 1], counts)
    shape_length_m = along_m[last]
    lanes["first_point"], lanes["point_count"] = first_row + first, counts
    lanes["shape_length_m"] = shape_length_m
    length_m = np.where(np.isnan(lanes["length_m"]), shape_length_m, lanes["length_m"])
    lanes["length_m"] = length_m = np.maximum(length_m, MIN_LANE_LENGTH_M)

    points = table[first_row : first_row + len(xyz_m)]
    points["x_m"], points["y_m"], points["z_m"] = xyz_m.T
    stretch = length_m / np.maximum(shape_length_m, _SAME_PLACE_M)
    s_m = np.minimum(along_m * np.repeat(stretch, counts), np.repeat(length_m, counts))
    s_m[last] = length_m
    points["s_m"] = s_m

    run_m = to_next(s_m)
    grade = to_next(xyz_m[:, 2]) / np.where(run_m > _SAME_PLACE_M, run_m, np.inf)
    grade[last] = grade[last - 1]
    points["grade"] = grade
    points["heading_rad"] = _headings(xyz_m, along_m, counts)


def _headings(xyz_m: Floats, along_m: Floats, counts: Counts) -> Floats:
    """A segment without length takes the heading of its lane's nearest proper one."""
    heading = np.arctan2(to_next(xyz_m[:, 1]), to_next(xyz_m[:, 0]))
    proper = to_next(along_m) > _SAME_PLACE_M
    row = np.arange(len(heading))
    before = np.maximum.accumulate(np.where(proper, row, -1))
    after = np.minimum.accumulate(np.where(proper, row, len(row) - 1)[::-1])[::-1]
    return heading[np.where(before >= np.repeat(run_starts(counts), counts), before, after)]


def orient_pointlike_lanes(lanes: Records, points: Records, links: Records) -> None:
    """Give each internal lane without extent the heading of the lane that leads into it."""
    pointlike = np.flatnonzero(
        (lanes["shape_length_m"] <= _SAME_PLACE_M) & (lanes["entry_link"] >= 0)
    )
    if not len(pointlike):
        return
    source = links["from_lane"][lanes["entry_link"][pointlike]]
    heading = points["heading_rad"][lanes["first_point"][source] + lanes["point_count"][source] - 1]
    for offset in (0, lanes["point_count"][pointlike] - 1):
        points["heading_rad"][lanes["first_point"][pointlike] + offset] = heading
