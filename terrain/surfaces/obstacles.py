"""Steps, drops, ditches and humps: the cells on which a vehicle would ground or stall.

This is an interference test, as in the obstacle module of the NATO Reference Mobility Model. The
vehicle's side view stands with its wheels on the raster's own heights, at every cell and along
sixteen bearings. Where ground reaches into its underside, the sharpest bend below it is marked.
"""

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from navcore.arrays import Bools, Bytes, Float32s, Ints, Record, Records
from navcore.kernels.jit import inline, kernel, stage
from navcore.kernels.threads import map_items
from terrain.heights import Terrain
from terrain.sampling import bilinear

CLEAR, WHEELS, BELLY, NOSE, TAIL = range(5)
"""What an obstacle stops."""
BEARINGS = 16
SAGGED_SHARE = 0.4
"""Ground is skipped as even only on slopes where pitching takes less of any clearance than this."""
TILE_ROWS, TILE_COLS, BLOCK_CELLS = 16, 64, 1 << 19


class Clearances(NamedTuple):
    """What a vehicle gets over."""

    wheelbase_m: float
    wheel_radius_m: float
    underside: tuple[tuple[float, float], ...]
    """From tail to nose: how far ahead of the rear axle, and how high above level ground."""
    step_m: float
    ditch_m: float
    """The widest that the wheels bridge."""
    face_slope: float
    """Steeper ground is the face of a step."""
    sagging: tuple[float, float]
    """How far the body sinks at the rear axle and at the front one, for each metre that this axle
    stands below the other. It rises likewise at the upper one."""

    def lever(self, ahead_m: float) -> float:
        """How much of the front wheels' height, against the rear ones', a point of the body takes.
        The springs count only at the nose and tail, as the belly hardly moves with pitch."""
        share, (rear, front) = ahead_m / self.wheelbase_m, self.sagging
        return share if 0 <= share <= 1 else share + share * front - (1 - share) * rear

    def resolved_by(self, terrain: Terrain) -> bool:
        """Cells as long as the wheelbase show no obstacles: their creases are the raster's own."""
        return min(terrain.grid.cell_size_m) < self.wheelbase_m


class Probe(Record):
    """One test of a cell on one bearing. It fails if the weighted sum of the cell's heights above
    the ground round two wheels is over 1. Offsets are from that cell."""

    taps: Annotated[Ints, 8]  # into the flattened block: the four cells round each wheel
    weights: Annotated[Float32s, 8]
    stops: int
    per_row: float  # of one cell's length along the bearing
    per_col: float
    # In such lengths: from where to where the wheels and the cell lie, and the whole vehicle.
    first: int
    last: int
    tail: int
    nose: int


class RowBand(NamedTuple):
    """Some rows of a raster, with a margin all round. Heights are NaN beyond the raster."""

    heights_m: Float32s
    wheels_m: Float32s
    """Where a wheel stands."""
    flat_heights_m: Float32s
    flat_wheels_m: Float32s
    closed: Bools
    marks: Bytes
    margin: int


def mark_obstacles(
    heights_m: Float32s, sizes_m: tuple[float, float], clearances: Clearances, closed: Bools
) -> Bytes:
    """For each cell CLEAR, or what it stops. `sizes_m` are the cells' two sides.

    A vehicle never touches a cell that is `closed` or marked, so what it would meet while doing so
    marks nothing. The worst is marked first: a ditch is, and the road beside it stays open.
    """
    rows, cols = heights_m.shape
    tail_m, nose_m = clearances.underside[0][0], clearances.underside[-1][0]
    reach_m = max(nose_m - tail_m, clearances.step_m / clearances.face_slope)
    margin = min(math.ceil(reach_m / min(sizes_m)), max(rows, cols)) + 3
    probes = _probes(clearances, sizes_m, margin, cols + 2 * margin)
    harmless = _harmless_rises_m(clearances, sizes_m)
    block_rows = max(BLOCK_CELLS // cols, 4 * margin)

    def marked(first: int) -> tuple[Ints, Bytes]:
        top, bottom = max(first - margin, 0), min(first + block_rows + margin, rows)
        inner = min(block_rows, rows - first)
        pad = (top - first + margin, first + inner + margin - bottom), (margin, margin)
        heights = heights_m[top:bottom]
        wheels = bridged(heights, sizes_m, clearances)
        heights, wheels = (np.pad(z, pad, constant_values=np.nan) for z in (heights, wheels))
        marks = np.zeros(heights.shape, np.uint8)
        shut, used = np.pad(closed[top:bottom], pad), np.zeros(heights.size, np.float32)
        block = RowBand(heights, wheels, heights.ravel(), wheels.ravel(), shut, marks, margin)
        _rate_cells(block, probes, *harmless, used)
        failing = np.flatnonzero(used > 1)
        _mark_cells(block, probes, failing[np.argsort(-used[failing], kind="stable")])
        at_rows, at_cols = np.nonzero(marks)
        return (at_rows + first - margin) * cols + at_cols - margin, marks[at_rows, at_cols]

    marks = np.zeros(heights_m.shape, np.uint8)
    for cells, stops in map_items(marked, range(0, rows, block_rows)):
        np.maximum.at(marks.ravel(), cells, stops)
    return marks


def bridged(heights_m: Float32s, sizes_m: tuple[float, float], clearances: Clearances) -> Float32s:
    """The heights with slots and holes filled up to where a wheel sinks in them, by morphological
    closings with discs. One that is wider than `ditch_m` stays as deep as it is."""
    radius_m, wheels_m = clearances.wheel_radius_m, heights_m
    for widest_m in (clearances.ditch_m / 2, clearances.ditch_m):
        counts = [max(int(widest_m / size_m + 1e-6), 1) for size_m in sizes_m]
        if max(counts) == 1:
            continue
        from scipy.ndimage import grey_closing

        down, across = np.ix_(*((np.arange(n) - (n - 1) / 2) / (n / 2) for n in counts))
        closing = grey_closing(heights_m, footprint=down**2 + across**2 <= 1)
        half_m = min(max(np.multiply(counts, sizes_m)), widest_m) / 2
        sunk_m = radius_m - math.sqrt(max(radius_m**2 - half_m**2, 0.0))
        wheels_m = np.maximum(wheels_m, closing - np.float32(sunk_m))
    return wheels_m


def rolled_heights(terrain: Terrain, clearances: Clearances) -> Float32s:
    """The heights averaged over a tyre's diameter: the slope that a wheel must be driven up. On
    cells finer than that, a kerb's own face would count as a cliff."""
    heights_m, sizes_m = terrain.filled_heights_m, terrain.grid.cell_size_m
    heights_m = bridged(heights_m, sizes_m, clearances)
    for axis, size_m in enumerate(sizes_m):
        if (radius := clearances.wheel_radius_m / size_m) > 0.5:
            from scipy.ndimage import convolve1d

            reach = math.ceil(radius - 0.5)
            covered = np.minimum(radius + 0.5 - abs(np.arange(-reach, reach + 1)), 1.0)
            heights_m = convolve1d(heights_m, covered / covered.sum(), axis, mode="nearest")
    return heights_m


class _Test(NamedTuple):
    """Distances are ahead of the cell that is tested."""

    stops: int
    allowed_m: float
    wheels_m: tuple[float, float]
    weights: tuple[float, float]
    """Of the wheels' ground in the height from which `allowed_m` counts."""
    body_m: tuple[float, float]
    """From where to where the vehicle is sure to stand."""


def _tests(clearances: Clearances) -> Iterator[_Test]:
    wheelbase_m, outline = clearances.wheelbase_m, clearances.underside
    run_m = clearances.step_m / clearances.face_slope
    yield _Test(WHEELS, clearances.step_m, (-run_m, 0.0), (1.0, 0.0), (-run_m, 0.0))
    tail_m, nose_m = outline[0][0], outline[-1][0]
    # The rear half of the belly stands for the front half too, on the opposite bearing.
    overhang_m = min(-tail_m, nose_m - wheelbase_m)
    points = (
        (TAIL, outline[0], tail_m, nose_m),
        (NOSE, outline[-1], tail_m, nose_m),
        *(
            (BELLY, p, -overhang_m, wheelbase_m + overhang_m)
            for p in outline[1 : len(outline) // 2 + 1]
        ),
    )
    for stops, (ahead_m, height_m), from_m, to_m in points:
        wheels_m, share = (-ahead_m, wheelbase_m - ahead_m), clearances.lever(ahead_m)
        yield _Test(
            stops, height_m, wheels_m, (1 - share, share), (from_m - ahead_m, to_m - ahead_m)
        )


def _probes(
    clearances: Clearances, sizes_m: tuple[float, float], margin: int, width: int
) -> Records:
    """For a block that has `width` columns, its margins included."""
    bearings, cell_m = np.linspace(0, math.tau, BEARINGS, endpoint=False), min(sizes_m)
    per_m = np.array([np.sin(bearings) / sizes_m[0], np.cos(bearings) / sizes_m[1]])
    found = []
    for test in _tests(clearances):
        if max(map(abs, test.body_m)) / cell_m > margin - 3:  # the raster is smaller than that
            continue
        cells = np.round(per_m[..., None, None] * test.wheels_m, 9)  # [2, bearings, 1, wheels]
        (row, col), (down, across) = np.divmod(cells, 1)
        below, beside = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])[..., None]
        shares = np.where(below, down, 1 - down) * np.where(beside, across, 1 - across)
        probes = Probe.zeros(BEARINGS)
        probes["taps"] = ((row + below) * width + col + beside).reshape(-1, 8)
        probes["weights"] = (shares * test.weights).reshape(-1, 8) / test.allowed_m
        probes["taps"][probes["weights"] == 0] = 0  # or a NaN beside the raster would count
        probes["per_row"], probes["per_col"] = per_m * cell_m
        spans_m = min(*test.wheels_m, 0.0), max(*test.wheels_m, 0.0), *test.body_m
        for name, ahead_m in zip(("first", "last", "tail", "nose"), spans_m, strict=True):
            probes[name] = round(ahead_m / cell_m)
        probes["stops"] = test.stops
        found += list(probes)
    return np.array(found, Probe.dtype)


def _harmless_rises_m(clearances: Clearances, sizes_m: tuple[float, float]) -> tuple[float, float]:
    """Where the first and the second differences of the heights are all below these, no probe can
    fail. Ground with a bend of b strays from a chord by at most b·s·t/2, at s and t from its ends.
    """
    cell_m, wheelbase_m = min(sizes_m), clearances.wheelbase_m
    ahead_m, heights_m = np.transpose(clearances.underside)
    sags_m = abs(wheelbase_m * np.array([*map(clearances.lever, ahead_m)]) - ahead_m)  # by grade
    slope = min(clearances.face_slope, SAGGED_SHARE / max((sags_m / heights_m).max(), 1e-9))
    spans_m2 = abs(ahead_m * (wheelbase_m - ahead_m)) / 2 + max(sizes_m) ** 2
    bend_per_m = float(((heights_m - slope * sags_m) / spans_m2).min())
    return slope * cell_m / math.sqrt(2), bend_per_m * cell_m**2 / 2


@kernel
def _rate_cells(
    block: RowBand, probes: Records, rise_m: float, bend_m: float, used: Float32s
) -> None:
    """The largest share of a probe's allowance that each cell of the flattened block takes."""
    margin, (rows, width) = block.margin, block.marks.shape
    for top in range(margin, rows - margin, TILE_ROWS):
        bottom = min(top + TILE_ROWS, rows - margin)
        for left in range(margin, width - margin, TILE_COLS):
            right = min(left + TILE_COLS, width - margin)
            if not _is_even(block, top, bottom, left, right, rise_m, bend_m):
                for row in range(top, bottom):
                    for probe in probes:
                        _rate_run(block, probe, row * width + left, right - left, used)


@stage
def _is_even(
    block: RowBand, top: int, bottom: int, left: int, right: int, rise_m: float, bend_m: float
) -> bool:
    reach = block.margin - 2
    count = right - left + 2 * reach
    for row in range(top - reach, bottom + reach):
        above = block.heights_m[row - 1, left - reach :]
        level = block.heights_m[row, left - reach - 1 :]
        below = block.heights_m[row + 1, left - reach :]
        uneven = 0
        for i in range(count):
            down, across = below[i] - level[i + 1], level[i + 2] - level[i + 1]
            uneven += (abs(down) > rise_m) | (abs(across) > rise_m)
            uneven += abs(down - level[i + 1] + above[i]) > bend_m
            uneven += abs(across - level[i + 1] + level[i]) > bend_m
            uneven += abs(below[i + 1] - below[i] - across) > bend_m
        if uneven:
            return False
    return True


@inline
def _rate_run(block: RowBand, probe: Probe, start: int, count: int, used: Float32s) -> None:
    """Along a row. Unsigned indices and a local copy of the probe let it vectorise."""
    t, w, first = probe.taps, probe.weights, np.uint64(start)
    at = (
        np.uint64(start + t[0]), np.uint64(start + t[1]), np.uint64(start + t[2]),
        np.uint64(start + t[3]), np.uint64(start + t[4]), np.uint64(start + t[5]),
        np.uint64(start + t[6]), np.uint64(start + t[7]),
    )  # fmt: skip
    weights = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
    heights, wheels = block.flat_heights_m, block.flat_wheels_m
    for i in range(np.uint64(count)):
        share = np.float32(0.0)
        for tap in range(8):
            share += weights[tap] * (heights[first + i] - wheels[at[tap] + i])
        used[first + i] = share if share > used[first + i] else used[first + i]


@kernel
def _mark_cells(block: RowBand, probes: Records, cells: Ints) -> None:
    """For the cells that fail some probe, the worst first."""
    heights, wheels = block.flat_heights_m, block.flat_wheels_m
    for cell in cells:
        row, col = divmod(cell, block.marks.shape[1])
        for probe in probes:
            if block.closed[row, col] or block.marks[row, col]:
                break
            share = 0.0
            for tap in range(8):
                share += probe.weights[tap] * (heights[cell] - wheels[cell + probe.taps[tap]])
            if share > 1.0 and _is_open(block, probe, row, col):
                block.marks[_sharpest(block, probe, row, col)] = probe.stops


@inline
def _cell_along(probe: Probe, row: int, col: int, step: int) -> tuple[int, int]:
    return round(row + step * probe.per_row), round(col + step * probe.per_col)


@inline
def _is_open(block: RowBand, probe: Probe, row: int, col: int) -> bool:
    """Whether a vehicle could stand there."""
    for step in range(probe.tail, probe.nose + 1):
        cell = _cell_along(probe, row, col, step)
        if block.closed[cell] or block.marks[cell]:
            return False
    return True


@inline
def _sharpest(block: RowBand, probe: Probe, row: int, col: int) -> tuple[int, int]:
    """The cell with the sharpest bend, among the wheels and the point that hits."""
    sharpest_m, found = -1.0, 0
    before_m = _height_along(block, probe, row, col, probe.first - 1)
    here_m = _height_along(block, probe, row, col, probe.first)
    for step in range(probe.first, probe.last + 1):
        after_m = _height_along(block, probe, row, col, step + 1)
        if abs(before_m - 2.0 * here_m + after_m) > sharpest_m:
            sharpest_m, found = abs(before_m - 2.0 * here_m + after_m), step
        before_m, here_m = here_m, after_m
    return _cell_along(probe, row, col, found)


@inline
def _height_along(block: RowBand, probe: Probe, row: int, col: int, step: int) -> float:
    return bilinear(block.wheels_m, row + step * probe.per_row, col + step * probe.per_col)[0]
