"""Reads a road's <lanes>: sections, and the borders of each lane as functions of s."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.xml_files import Element, mark_used, place
from roadnet.opendrive import cubics
from roadnet.opendrive.model import END, Lane, LaneSection
from roadnet.opendrive.reading.attributes import (
    by_tag,
    children,
    number,
    profile,
    speed_mps,
    whole,
    word,
)

_SIDES = {"left": 1, "right": -1}
_SHORTEST_CUT_M = 1.0
_LINK_TAGS = ("predecessor", "successor")


def read_sections(road: Element, length_m: float, left_hand: bool) -> list[LaneSection]:
    elements = sorted(
        children(road, "lanes", "laneSection"), key=lambda each: number(each, "s", 0.0)
    )
    if not elements:
        raise InputError(f"{place(road)}: has no <laneSection>; add its lanes")
    offsets = children(road, "lanes", "laneOffset")
    centre = profile(offsets)
    if offsets and min(number(each, "s", 0.0) for each in offsets) > 0:
        centre[0, 1] = 0.0  # no offset holds before the first
    starts = [0.0] + [min(max(number(each, "s", 0.0), 0.0), length_m) for each in elements[1:]]
    sections: list[LaneSection] = []
    for element, start_m, end_m in zip(elements, starts, [*starts[1:], length_m], strict=True):
        section = LaneSection(start_m, end_m, {})
        for side, sign in _SIDES.items():
            if word(element, "singleSide") == "true" and sections and element.find(side) is None:
                _carry_over(sections[-1], section, sign)
            else:
                _read_side(children(element, side, "lane"), section, sign, centre, left_hand)
        if not section.lanes:  # a pose needs a lane to refer to, if only one without width
            section.lanes[-1] = Lane(-1, "none", centre, centre, with_s=not left_hand)
        sections.append(section)
    return sections


def cut(sections: list[LaneSection], stations_m: list[float]) -> list[LaneSection]:
    """Begin a new section at each station, such as where a tunnel or a speed limit does, and
    wherever a lane's speed, material or access changes. Each lane gets the values of its piece."""
    pieces = []
    changes_m = (s for each in sections for lane in each.lanes.values() for s, _, _ in lane.changes)
    stations_m = sorted({*stations_m, *changes_m})
    for section in sections:
        first, stop = (bisect_left(stations_m, s) for s in (section.start_m, section.end_m))
        for s_m in stations_m[first:stop]:
            if section.start_m + _SHORTEST_CUT_M < s_m < section.end_m - _SHORTEST_CUT_M:
                rest = LaneSection(s_m, section.end_m, {})
                for sign in _SIDES.values():
                    _carry_over(section, rest, sign)
                section.end_m = s_m
                pieces.append(section)
                section = rest
        pieces.append(section)
    values: dict[int, dict[str, Any]] = defaultdict(dict)
    applied: dict[int, int] = defaultdict(int)
    for piece in pieces:
        for lane in piece.lanes.values():
            # The pieces of one lane share its list of changes, which is gone through once.
            key, middle_m = id(lane.changes), (piece.start_m + piece.end_m) / 2
            due = bisect_right(lane.changes, middle_m, key=itemgetter(0))
            values[key].update(change[1:] for change in lane.changes[applied[key] : due])
            applied[key] = due
            vars(lane).update(values[key])
    return pieces


def _carry_over(previous: LaneSection, section: LaneSection, sign: int) -> None:
    """Continue the lanes of one side unchanged."""
    for lane in previous.lanes.values():
        if lane.id * sign > 0:
            section.lanes[lane.id] = replace(lane, links=([lane.id], list(lane.links[END])))
            lane.links[END][:] = [lane.id]


def _read_side(
    elements: list[Element], section: LaneSection, sign: int, centre: Floats, left_hand: bool
) -> None:
    inner = centre
    numbered = [(whole(element, "id"), element) for element in elements]
    for lane_id, element in sorted(numbered, key=lambda pair: abs(pair[0])):
        if lane_id * sign <= 0 or lane_id in section.lanes:
            raise InputError(
                f"{place(element)}: lane {lane_id} is repeated or on the wrong side; "
                "number left lanes 1, 2, ... and right lanes -1, -2, ..."
            )
        kind, direction = word(element, "type", "none"), word(element, "direction")
        parts = by_tag(element)
        links = by_tag(each for link in parts["link"] for each in mark_used(link))
        before, after = ([whole(each, "id") for each in links[tag]] for tag in _LINK_TAGS)
        section.lanes[lane_id] = Lane(
            lane_id,
            kind,
            inner,
            outer := _outer_border(parts, section, sign, inner, centre),
            with_s=((sign < 0) != left_hand) != (direction == "reversed"),
            two_way=kind == "bidirectional" or direction == "both",
            inner_height=_heights(parts["height"], "inner", section.start_m),
            outer_height=_heights(parts["height"], "outer", section.start_m),
            links=(before, after),
            changes=_changes(parts, section.start_m),
        )
        inner = outer


def _changes(parts: dict[str, list[Element]], start_m: float) -> list[tuple[float, str, Any]]:
    """A speed, a material or a set of access rules holds from its sOffset to the next."""
    changes: list[tuple[float, str, Any]] = []
    for tag, name, read in (
        ("speed", "speed_limit_mps", speed_mps),
        ("material", "friction", lambda stated: number(stated[0], "friction", 0.0) or None),
        ("access", "access", lambda stated: [r for each in stated for r in _access_rules(each)]),
    ):
        by_offset, before = defaultdict(list), None
        for element in parts[tag]:
            by_offset[number(element, "sOffset", 0.0)].append(element)
        for offset_m in sorted(by_offset):
            if (value := read(by_offset[offset_m])) != before:
                changes.append((start_m + offset_m, name, before := value))
    return sorted(changes, key=itemgetter(0))


def _outer_border(
    parts: dict[str, list[Element]], section: LaneSection, sign: int, inner: Floats, centre: Floats
) -> Floats:
    # Widths win where a lane has both. A border is a t, and so carries its own sign.
    stated = profile(parts["width"] or parts["border"], "sOffset", section.start_m)
    base, factor = (centre, 1) if parts["border"] and not parts["width"] else (inner, sign)
    return cubics.added(base, stated, factor, section.start_m, section.end_m)


def _heights(heights: list[Element], border: str, start_m: float) -> Floats:
    steps = sorted(
        [start_m + number(height, "sOffset", 0.0), number(height, border, 0.0), 0.0, 0.0, 0.0]
        for height in heights
    )
    if not steps or steps[0][0] > start_m:
        steps.insert(0, [start_m, 0.0, 0.0, 0.0, 0.0])
    return np.array(steps)


def _access_rules(access: Element) -> list[tuple[bool, str]]:
    allows = word(access, "rule") == "allow"
    listed = [word(each, "type") for each in access.findall("restriction")]
    return [(allows, user) for user in (word(access, "restriction"), *listed) if user]
