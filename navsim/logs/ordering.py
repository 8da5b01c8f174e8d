"""Puts a file's rows and tracks into the order of one vehicle's time."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from navcore.arrays import Bools, Floats, Ints
from navcore.errors import InputError, suggest
from navcore.io.usage import printable
from navsim.logs.log import Log, concatenated
from navsim.logs.pauses import PAUSE_S, PAUSE_STEPS, usual_step_s
from navsim.logs.readers.clock import HOUR_S

STRAY_ROWS = 3
"""So many rows in the wrong place have a wrong time; more are a block that was stored late."""
STRAY_SHARE = 0.1
UNSET_CLOCK_S = 365 * 86400.0
"""Until its first fix, a receiver's clock says 1970, 1980 or the like."""
BETWEEN_TRIPS_S = 12 * 3600.0
"""Taken to lie between trips that each count their own time: long enough to cool off."""
SEAMLESS_STEPS = 3


def chosen_tracks(tracks: Sequence[Log], wanted: str | None) -> list[Log]:
    """Those of the `wanted` vehicle or name; without one all, if they are one vehicle's."""
    vehicles = list(dict.fromkeys(log.track.vehicle for log in tracks))
    if wanted is not None:
        key = wanted.strip().casefold()
        for name_of in (lambda t: t.vehicle, str, lambda t: t.name):
            if found := [log for log in tracks if name_of(log.track).casefold() == key]:
                return chosen_tracks(found, None)
        names = dict.fromkeys(filter(None, [*vehicles, *(str(log.track) for log in tracks)]))
        remedy = printable(suggest(wanted, names), 400) if names else "leave out --track"
        raise InputError(f"{tracks[0].name}: has no track '{printable(wanted)}'; {remedy}")
    if len(vehicles) > 1:
        raise InputError(
            f"{tracks[0].name}: holds {len(vehicles)} vehicles ({_listed(vehicles)}); "
            f"choose one, as in --track '{printable(max(vehicles[:2], key=bool))}'"
        )
    return list(tracks)


def joined(tracks: Sequence[Log]) -> Log:
    """One after the other, with rising times. The gaps between them are not driven."""
    first = tracks[0]
    if not first.has_times:
        log = concatenated(tracks)
        return replace(log, time_s=np.arange(len(log.time_s), dtype=float))
    parts = [part for track in tracks if len((part := _in_order(track)).time_s)]
    if sum(len(part.time_s) for part in parts) < 2:
        raise InputError(f"{first.name}: has fewer than two times; a trace needs two or more rows")
    log = concatenated(_by_clock(parts) if first.has_clock else _end_to_end(parts))
    log = _without_repeats(replace(log, outing=_outings(log, parts)))
    if len(log.time_s) < 2:
        raise InputError(f"{first.name}: has fewer than two times; a trace needs two or more rows")
    return replace(log, time_s=log.time_s - log.time_s[0]) if log.has_clock else log


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(printable, names[:8])) + ", ..." * (len(names) > 8)


def _by_clock(parts: list[Log]) -> list[Log]:
    parts.sort(key=lambda part: part.time_s[0])
    for before, after in pairwise(parts):
        if after.time_s[0] < before.time_s[-1]:
            raise InputError(
                f"{before.name}: its tracks {_listed([str(before.track), str(after.track)])} "
                "overlap in time, so they are not one trip; choose one with --track"
            )
    return parts


def _end_to_end(parts: list[Log]) -> list[Log]:
    for index in range(1, len(parts)):
        end_s, time_s = parts[index - 1].time_s[-1], parts[index].time_s
        if time_s[0] < end_s:
            parts[index] = replace(
                parts[index], time_s=time_s - time_s[0] + end_s + BETWEEN_TRIPS_S
            )
    return parts


def _outings(log: Log, parts: list[Log]) -> Ints:
    """A short interruption within a track is a lost signal. Tracks join only without a gap."""
    steps_s, usual_s = np.diff(log.time_s), usual_step_s(log)
    is_break = np.zeros(len(steps_s), bool)
    if log.outing is not None:
        is_break = (np.diff(log.outing) != 0) & (steps_s > max(PAUSE_S, SEAMLESS_STEPS * usual_s))
    ends = np.cumsum([len(part.time_s) for part in parts])[:-1] - 1
    is_break[ends] = steps_s[ends] > min(SEAMLESS_STEPS * usual_s, PAUSE_STEPS * PAUSE_S)
    return np.cumsum(np.r_[False, is_break])


def _in_order(log: Log) -> Log:
    """Times that never fall."""
    if (blank := np.isnan(log.time_s)).any():
        if not log.is_recorded:
            raise InputError(f"{log.where(int(blank.argmax()))}: the time is missing; give one")
        log.count_faults(blank, "a row without a time is left out")
        log = log.rows(~blank)
    steps_s = np.diff(log.time_s)
    if (steps_s < 0).any():
        if not log.is_recorded:
            raise InputError(
                f"{log.where(int(np.argmax(steps_s < 0)) + 1)}: the time goes backwards; "
                "sort the rows by time, and keep one trip in a file"
            )
        if (steps_s < 0).sum() > (steps_s > 0).sum():  # portals list the newest first
            log = log.rows(slice(None, None, -1))
        log = _rising(_without(log, _strays(log.time_s)))
    return _without(log, _unset(log.time_s)) if log.has_clock and len(log.time_s) else log


def _without(log: Log, wrong: Bools) -> Log:
    log.count_faults(wrong, "a row whose time is out of order is left out")
    return log.rows(~wrong)


def _strays(time_s: Floats) -> Bools:
    """Short runs of rows that some longest rising subsequence does without."""
    ending, beginning = _rising_lengths(time_s), _rising_lengths(-time_s[::-1])[::-1]
    is_on_one = ending + beginning - 1 == ending.max()
    is_off = ~is_on_one | (np.bincount(ending, is_on_one)[ending] > 1)
    if is_off.sum() > max(STRAY_ROWS, STRAY_SHARE * len(time_s)):  # the rows are in no order
        return np.zeros(len(time_s), bool)
    run = np.cumsum(np.diff(is_off, prepend=False))
    return is_off & (np.bincount(run)[run] <= STRAY_ROWS)


def _rising_lengths(values: Floats) -> Ints:
    """Of the longest subsequence that never falls and ends at each value (patience sorting)."""
    ends: list[float] = []
    lengths = []
    for value in values.tolist():
        place = bisect_right(ends, value)
        ends[place : place + 1] = [value]
        lengths.append(place + 1)
    return np.array(lengths)


def _rising(log: Log) -> Log:
    steps_s, usual_s = np.diff(log.time_s), usual_step_s(log)
    is_back = steps_s < 0
    if is_back.mean() > STRAY_SHARE and not log.has_clock and is_back.sum() > 1:
        raise InputError(
            f"{log.where(int(is_back.argmax()) + 1)}: the time often goes backwards; sort the rows "
            "by time, or name the column that tells trips apart with --track-column"
        )
    if log.has_clock:
        ends_summer = (is_back.sum() == 1) & (np.abs(steps_s + HOUR_S - usual_s) < usual_s)
        shifts_s = HOUR_S * (is_back & ends_summer)
    else:  # the logger was started again
        shifts_s = (BETWEEN_TRIPS_S - steps_s) * is_back
        log = log.with_breaks(is_back)
    log = replace(log, time_s=log.time_s + np.r_[0.0, np.cumsum(shifts_s)])
    return log.rows(np.argsort(log.time_s, kind="stable"))


def _unset(time_s: Floats) -> Bools:
    era = np.cumsum(np.diff(time_s, prepend=time_s[0]) > UNSET_CLOCK_S)
    sizes = np.bincount(era)
    return (sizes[era] < STRAY_SHARE * sizes.max()) & np.isin(era, (0, era[-1]))


def _without_repeats(log: Log) -> Log:
    repeated = np.diff(log.time_s, prepend=-np.inf) == 0
    if log.speed_mps is not None and not log.is_recorded:
        jumps = repeated & (np.diff(log.speed_mps, prepend=0) != 0)
        if jumps.any():
            raise InputError(
                f"{log.where(int(jumps.argmax()))}: the time repeats with another speed; "
                "keep one row, or write the times with more digits"
            )
    log.count_faults(repeated, "a row that repeats the time before it is left out")
    return log.rows(~repeated)
