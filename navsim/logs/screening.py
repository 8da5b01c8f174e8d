"""Leaves out the positions, speeds and heights of a log that contradict their neighbours."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from navcore.arrays import Bools, Floats
from navcore.errors import InputError, warn
from navsim.logs.fixes import HELD_UPDATES, distances_m, is_update, track_of
from navsim.logs.log import FASTEST_MPS, Log, even_times
from navsim.logs.pauses import gaps_m, is_pause
from navsim.logs.trace import odometer_m

SPEED_NOISE_MPS = 0.5
"""A speed this far below zero is a sensor at rest."""
HIGHEST_M = 9000.0
"""No road lies higher; receivers log such values, of either sign, when they have no height."""
OUTLIER_RUNS = (1, 3, 10, 29)

JUMP_M, JUMP_MPS, JUMP_OVER_USUAL = 50.0, 70.0, 3.0
MOST_JUMPS = 0.1
"""Positions that jump in a larger share of the steps are those of several vehicles."""
SWERVE_M, SWERVE_MPS2, SWERVE_NOISES = 20.0, 6.0, 8.0

SPIKE_MPS2, SPIKE_MPS, SPIKE_S = 6.0, 1.5, 5.0
"""A vehicle can brake harder than this, but not also speed up as hard, within so short a time."""
HARDEST_MPS2 = 12.0
LONE_MPS, LONE_OVER_NEIGHBOURS_MPS = 55.0, 25.0
"""However sparse the log, one such speed is a sensor's code for none: 255 km/h, say."""
LONGEST_DROPOUT_S = 5.0
"""Missing speeds and powers are interpolated over this long."""
FEWEST_ROWS = 10

STEP_M, STEP_FROM_ZERO_M, STEP_GRADE = 25.0, 5.0, 0.5
"""A height may change by the first, and by this grade over the distance since it last changed."""


def screened(log: Log, needs_positions: bool) -> Log:
    """With a usable speed in each row, if it has any. Positions are in degrees or metres."""
    if log.position is not None:
        try:
            log = _with_sound_positions(log)
        except InputError:
            if needs_positions or log.speed_mps is None:
                raise
            warn(f"{log.name}: most positions are missing or impossible, so none is used")
            log = replace(log, position=None)
    if log.position is not None and log.has_times:
        log = _broken_at_jumps(log, np.flatnonzero(np.isfinite(log.position[:, 0])))
    if log.speed_mps is not None:
        log = replace(log, speed_mps=_sound_speeds(log, log.speed_mps))
    if log.height_m is not None:
        log = replace(log, height_m=_sound_heights(log, log.height_m))
    return log


def _short_stretches(count: int, jumps_among: Callable[[np.ndarray], Bools]) -> Bools:
    """The rows between two jumps, or between one and an end, where they are few.

    The shortest go first, which joins up the sound rows that lie between two wrong ones.
    """
    kept = np.arange(count)
    for longest in OUTLIER_RUNS:
        stretch = np.cumsum(np.r_[False, jumps_among(kept)])
        if not stretch[-1]:
            break
        sizes = np.bincount(stretch)
        kept = kept[((sizes > longest) | (sizes >= sizes.max() / 2))[stretch]]
    return ~np.isin(np.arange(count), kept)


def _with_sound_positions(log: Log) -> Log:
    assert log.position is not None
    given = np.isfinite(log.position[:, 0] + log.position[:, 1])
    good = given.copy()
    if log.in_degrees:
        good &= (np.abs(log.position) <= (360, 90)).all(axis=1) & log.position.any(axis=1)
    on_earth = good.sum()
    for is_wrong in (_strays, _swerves, _frozen) if log.has_times else ():
        if good.sum() > 2:
            good[good] = ~is_wrong(log.rows(good))
    if good.sum() < max(2, on_earth / 2) or on_earth < (given & log.position.any(axis=1)).sum() / 2:
        raise InputError(
            f"{log.where(int(good.argmin()))}: most positions are missing or impossible; give "
            "longitude and latitude in decimal degrees, or x and y in metres"
        )
    log.count_faults(given & ~good, "an impossible position is left out")
    return replace(log, position=np.where(good[:, None], log.position, np.nan))


def _jumps(log: Log) -> Bools:
    """For each step between rows that all have positions: whether no vehicle could make it."""
    assert log.position is not None
    moved = is_update(log.position)
    position = log.position[moved]
    steps_m = distances_m(position[:-1], position[1:], log.in_degrees)
    speeds_mps = steps_m / np.diff(log.time_s[moved])
    usual_mps = np.percentile(speeds_mps, 90) if len(steps_m) else 0.0
    fastest_mps = np.clip(JUMP_OVER_USUAL * usual_mps, JUMP_MPS, FASTEST_MPS)
    jumps = np.zeros(len(moved) - 1, bool)
    jumps[moved[1:]] = (steps_m > JUMP_M) & (speeds_mps > fastest_mps)
    return jumps


def _strays(log: Log) -> Bools:
    assert log.position is not None
    moved = is_update(log.position)
    updates = log.rows(moved)
    wrong = _short_stretches(int(moved.sum()), lambda rows: _jumps(updates.rows(rows)))
    return wrong[np.cumsum(moved) - 1]


def _swerves(log: Log) -> Bools:
    """Single fixes further from the line between their neighbours than a vehicle can swerve."""
    assert log.position is not None
    moved = is_update(log.position)
    if moved.sum() < FEWEST_ROWS:
        return np.zeros(len(moved), bool)
    position, steps_s = log.position[moved], np.diff(log.time_s[moved])
    if log.in_degrees:
        position[:, 0] = np.unwrap(position[:, 0], period=360)
    share = (steps_s[:-1] / (steps_s[:-1] + steps_s[1:]))[:, None]
    on_line = position[:-2] + share * (position[2:] - position[:-2])
    off_m = np.pad(distances_m(on_line, position[1:-1], log.in_degrees), 1)
    possible_m = np.pad(SWERVE_MPS2 / 2 * steps_s[:-1] * steps_s[1:], 1)
    possible_m += SWERVE_M + SWERVE_NOISES * np.median(off_m)
    # A wrong fix also bends the lines of its neighbours, by about half as much.
    is_peak = (off_m > 1.5 * np.roll(off_m, 1)) & (off_m > 1.5 * np.roll(off_m, -1))
    return (is_peak & (off_m > possible_m))[np.cumsum(moved) - 1]


def _frozen(log: Log) -> Bools:
    """A receiver without a signal repeats its last fix, and then leaps to where the vehicle is."""
    assert log.position is not None
    moved = is_update(log.position)
    updates = np.flatnonzero(moved)
    if len(updates) < 3:
        return np.zeros(len(moved), bool)
    held_s = np.diff(log.time_s[updates])
    last_step_s = np.maximum(np.diff(log.time_s)[updates[1:] - 1], np.median(held_s))
    steps_m = distances_m(log.position[updates[:-1]], log.position[updates[1:]], log.in_degrees)
    is_leap = (held_s > HELD_UPDATES * np.median(held_s)) & (steps_m > JUMP_M)
    is_leap &= steps_m > JUMP_MPS * last_step_s
    return np.r_[is_leap, False][np.cumsum(moved) - 1] & ~moved


def _broken_at_jumps(log: Log, fixes: np.ndarray) -> Log:
    """A jump after which the log goes on from the new place is not driven."""
    landings = fixes[1:][_jumps(log.rows(fixes))]
    if len(landings) > max(2, MOST_JUMPS * len(fixes)):
        raise _of_several(log, landings[0], "positions")
    is_landing = np.isin(np.arange(len(log.time_s)), landings)
    is_landing[1:] &= ~is_pause(log)
    log.count_faults(is_landing, "a jump to another place is not driven")
    return log.with_breaks(is_landing[1:])


def _of_several(log: Log, row: int, what: str) -> InputError:
    return InputError(
        f"{log.where(row)}: the {what} jump to and fro, as if of several vehicles; "
        "name the column that tells them apart with --track-column, or check the times"
    )


def _sound_speeds(log: Log, speed_mps: Floats) -> Floats | None:
    impossible = (speed_mps < -SPEED_NOISE_MPS) | (speed_mps > FASTEST_MPS)
    wrong = impossible | np.isnan(speed_mps)
    if wrong.mean() > 0.5 and log.position is not None and impossible.mean() < 0.5:
        log.count_faults(wrong, "a speed is missing, so all are taken from the positions")
        return None
    if wrong.any() and (not log.is_recorded or impossible.mean() > 0.5 or (~wrong).sum() < 2):
        row = int((impossible if log.is_recorded and impossible.any() else wrong).argmax())
        cause = f"is {speed_mps[row]:.4g} m/s" if impossible[row] else "is missing"
        raise InputError(
            f"{log.where(row)}: the speed {cause}; "
            f"give one from 0 to {FASTEST_MPS:g} m/s, and check its unit"
        )
    if (~wrong).sum() >= FEWEST_ROWS:
        spikes = _spikes(log.time_s[~wrong], speed_mps[~wrong], log.is_recorded)
        if spikes.sum() > max(FEWEST_ROWS, 2 * MOST_JUMPS * len(spikes)):
            raise _of_several(log, np.flatnonzero(~wrong)[spikes.argmax()], "speeds")
        wrong[~wrong] = spikes
    if not wrong.any():
        return speed_mps.clip(0)
    log.count_faults(wrong, "a missing or impossible speed is replaced")
    filled = np.interp(log.time_s, log.time_s[~wrong], speed_mps[~wrong]).clip(0)
    return _with_long_dropouts_filled(replace(log, speed_mps=filled), wrong)


def _spikes(time_s: Floats, speed_mps: Floats, is_recorded: bool) -> Bools:
    """Brief runs that are entered and left more abruptly than a vehicle can manage both."""
    change_mps, steps_s = np.diff(speed_mps), np.diff(time_s).clip(1.0)
    is_hard = np.abs(change_mps) > SPIKE_MPS + HARDEST_MPS2 * steps_s
    is_abrupt = np.abs(change_mps) > SPIKE_MPS + SPIKE_MPS2 * steps_s
    edges = np.flatnonzero(is_abrupt if is_recorded else is_hard)
    spikes = np.zeros(len(time_s), bool)
    for entry, leave in pairwise(edges):
        is_brief = time_s[leave] - time_s[entry + 1] < SPIKE_S
        if is_brief and change_mps[entry] * change_mps[leave] < 0 and not spikes[entry]:
            spikes[entry + 1 : leave + 1] = True
    if is_recorded:
        spikes[0] |= is_hard[0] and not spikes[1]
        spikes[-1] |= is_hard[-1] and not spikes[-2]
        beside_mps = np.maximum(np.r_[0, speed_mps[:-1]], np.r_[speed_mps[1:], 0])
        spikes |= speed_mps > np.maximum(LONE_MPS, beside_mps + LONE_OVER_NEIGHBOURS_MPS)
    return spikes


def _with_long_dropouts_filled(log: Log, missing: Bools) -> Floats:
    """Where speeds are missing for long, the positions tell them better than their ends do."""
    assert log.speed_mps is not None
    run = np.cumsum(np.diff(missing, prepend=False))
    lasts_s = np.bincount(run, np.diff(log.time_s, prepend=log.time_s[0]))[run]
    is_long = missing & (lasts_s > LONGEST_DROPOUT_S)
    speed_mps = log.speed_mps.copy()
    outings = np.split(np.arange(len(run)), np.flatnonzero(is_pause(log)) + 1)
    for rows in (rows for rows in outings if is_long[rows].any()):
        if track := track_of(log.rows(rows)):
            rows, even_s = rows[is_long[rows]], even_times(track.time_s)
            speed_mps[rows] = np.interp(log.time_s[rows], even_s, track.speeds_mps(even_s))
    return speed_mps.clip(0, FASTEST_MPS)


def _sound_heights(log: Log, height_m: Floats) -> Floats:
    wrong = np.abs(height_m) > HIGHEST_M
    rows = np.flatnonzero(np.isfinite(height_m) & ~wrong)
    height_m = np.where(wrong, np.nan, height_m)
    if len(rows) >= FEWEST_ROWS:
        along_m = _along_m(log)
        outing = np.cumsum(np.r_[False, is_pause(log)])
        for part in np.split(rows, np.flatnonzero(np.diff(outing[rows])) + 1):
            if len(part) >= FEWEST_ROWS:
                wrong[part] = _wild_heights(along_m[part], height_m[part])
                _level_steps(log, height_m, along_m, part[~wrong[part]])
    log.count_faults(wrong, "an impossible height is left out")
    return np.where(wrong, np.nan, height_m)


def _along_m(log: Log) -> Floats:
    if log.speed_mps is not None:
        return odometer_m(log.time_s, log.speed_mps)
    return np.r_[0.0, np.cumsum(np.nan_to_num(gaps_m(log)))]


def _height_steps(along_m: Floats, height_m: Floats) -> Bools:
    changed = np.r_[True, np.diff(height_m) != 0]
    last_change = np.maximum.accumulate(np.where(changed, np.arange(len(changed)), 0))[:-1]
    # A slow receiver holds its height, but only for some seconds.
    since = np.maximum(last_change, np.arange(len(last_change)) - FEWEST_ROWS)
    return np.abs(np.diff(height_m)) > STEP_M + STEP_GRADE * (along_m[1:] - along_m[since])


def _wild_heights(along_m: Floats, height_m: Floats) -> Bools:
    """Runs of exactly 0 that end in a step, as before the first fix, and short runs of others."""
    is_zero = height_m == 0
    run = np.cumsum(np.diff(is_zero, prepend=False))
    is_step = np.abs(np.diff(height_m)) > STEP_FROM_ZERO_M + STEP_GRADE * np.diff(along_m)
    wrong = is_zero & np.isin(run, np.r_[run[:-1][is_step], run[1:][is_step]])
    along_m, height_m = along_m[~wrong], height_m[~wrong]
    if len(height_m) > 2:
        wrong[~wrong] = _short_stretches(
            len(height_m), lambda rows: _height_steps(along_m[rows], height_m[rows])
        )
    return wrong


def _level_steps(log: Log, height_m: Floats, along_m: Floats, rows: np.ndarray) -> None:
    """A step that lasts is the altimeter being set anew, not a cliff."""
    if len(rows) > 2 and (steps := _height_steps(along_m[rows], height_m[rows])).any():
        shifts_m = np.r_[0.0, np.cumsum(np.diff(height_m[rows]) * steps)]
        height_m[rows] -= shifts_m - np.median(shifts_m)
        first = f"{log.line_word} {log.lines[rows[1:][steps][0]]}"
        log.faults.add("a step in the heights is not climbed", first, int(steps.sum()))
