"""Switches fixed and actuated signals, and copies their lights to the passages."""

import math
from typing import NamedTuple

from navcore.arrays import Bytes, Int32, Int32s, Record, Records
from navcore.kernels.linked_jit import inline, kernel
from navsim.traffic.rules.driving import is_red, is_yellow
from navsim.traffic.rules.records import NONE, TOLERANCE_S


class SignalController(Record):
    """One signal of the graph."""

    since_s: float
    """When its phase began."""
    held_until_s: float
    """When lights that are set from outside will next change, if that is known."""
    max_gap_s: float
    """An actuated green lasts while vehicles come closer together than this."""
    phase: Int32
    """In `Signals.phases`; NONE without a program."""
    first_light: Int32
    light_count: Int32
    first_passage: Int32
    passage_count: Int32
    is_delay_based: bool
    """Its green lasts while delayed vehicles have yet to pass, or nobody else is waiting."""
    is_held: bool
    """Its lights are set from outside."""
    is_changed: bool
    """Its lights have yet to be copied to the passages."""


class SignalPhase(Record):
    """One phase of a program."""

    min_s: float
    max_s: float
    first_letter: Int32
    first_next: Int32
    next_count: Int32
    first_detector: Int32
    detector_count: Int32
    rival_count: Int32
    """The detectors of lanes that have to wait, listed after those that prolong it."""


class Signals(NamedTuple):
    controllers: Records
    phases: Records
    """`SignalPhase`"""
    letters: Bytes
    """The lights of all phases."""
    shown: Bytes
    """The lights of all controllers now."""
    rows: Int32s
    """Lists of passages, next phases and detector lanes, which the `first_` fields point into."""


@kernel
def switch_signals(signals: Signals, tracks: Records, time_s: float, dt_s: float) -> None:
    for controller in signals.controllers:
        if controller.phase != NONE and not controller.is_held:
            _run_program(signals, tracks, controller, time_s, dt_s)
        if controller.is_changed:
            _show(signals, tracks, controller)


@inline
def _run_program(
    signals: Signals, tracks: Records, controller: SignalController, time_s: float, dt_s: float
) -> None:
    for _ in range(len(signals.phases)):  # a bound, in case phases of no length form a loop
        phase = signals.phases[controller.phase]
        elapsed_s = time_s - controller.since_s + TOLERANCE_S
        if elapsed_s < phase.min_s:
            return
        # Detectors know of the last tick only.
        if elapsed_s < phase.max_s and _is_wanted(signals, tracks, controller, time_s - dt_s):
            return
        controller.since_s = (
            time_s if phase.min_s < phase.max_s else controller.since_s + phase.min_s
        )
        controller.phase, controller.is_changed = _next_phase(signals, tracks, phase), True


@inline
def _is_wanted(
    signals: Signals, tracks: Records, controller: SignalController, seen_s: float
) -> bool:
    phase = signals.phases[controller.phase]
    if not controller.is_delay_based:
        return seen_s - _last_detection_s(signals, tracks, phase) < controller.max_gap_s
    first_rival, seen_s = phase.first_detector + phase.detector_count, seen_s - TOLERANCE_S
    for row in range(phase.first_detector, first_rival):
        if tracks[signals.rows[row]].delayed_s >= seen_s:
            return True
    for row in range(first_rival, first_rival + phase.rival_count):
        if tracks[signals.rows[row]].detected_s >= seen_s:
            return False
    return True


@inline
def _last_detection_s(signals: Signals, tracks: Records, phase: SignalPhase) -> float:
    latest_s = -math.inf
    for row in range(phase.first_detector, phase.first_detector + phase.detector_count):
        latest_s = max(latest_s, tracks[signals.rows[row]].detected_s)
    return latest_s


@inline
def _next_phase(signals: Signals, tracks: Records, phase: SignalPhase) -> int:
    """Of several, the one that leads to the green that was asked for last."""
    best, best_s = signals.rows[phase.first_next], -math.inf
    if phase.next_count == 1:
        return best
    for row in range(phase.first_next, phase.first_next + phase.next_count):
        green = signals.phases[signals.rows[row]]
        for _ in range(len(signals.phases)):
            if green.min_s < green.max_s:
                break
            green = signals.phases[signals.rows[green.first_next]]
        asked_s = _last_detection_s(signals, tracks, green)
        if asked_s > best_s:
            best, best_s = signals.rows[row], asked_s
    return best


@inline
def _show(signals: Signals, tracks: Records, controller: SignalController) -> None:
    controller.is_changed = False
    ends_s, following = controller.held_until_s, 0
    if not controller.is_held:
        phase = signals.phases[controller.phase]
        for light in range(controller.light_count):
            letter = signals.letters[phase.first_letter + light]
            signals.shown[controller.first_light + light] = letter
        ends_s = controller.since_s + phase.max_s
        following = signals.phases[signals.rows[phase.first_next]].first_letter
    for row in range(controller.first_passage, controller.first_passage + controller.passage_count):
        passage = tracks[signals.rows[row]]
        passage.light = signals.shown[controller.first_light + passage.signal_index]
        if controller.is_held:
            turns_red = is_yellow(passage.light)
        else:
            turns_red = is_red(signals.letters[following + passage.signal_index])
        passage.red_at_s = ends_s if turns_red else math.inf
