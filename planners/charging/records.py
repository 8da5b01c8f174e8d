"""What the kernels of charging read and write. Energies are in kJ, and charges too."""

from typing import Annotated, NamedTuple

from navcore.arrays import Bytes, Float32s, Floats, Int32s, Record, Records

NEVER_S = 1e9
"""Stands for no deadline, as infinity cannot be multiplied by a power of zero."""
TINY = 1e-6
"""Of a second or a kJ: what rounding may take a sum past its bound."""
NONE = -1
SHORTLIST, SHORTLISTS = 8, 131_071
"""The chargers on one shortlist, and the shortlists in their cache: a prime."""
STOP, CHARGE, REST_BEFORE, REST_AFTER, REST_CHARGING = range(5)
"""Kinds of step. A rest is before or after a stop's service, or begins while plugged in."""

LegValues = tuple[float, float, float, float, float]
"""Time, length, energy, dip and rise, as in `Leg`."""


class LegRecord(Record):
    time_s: float
    length_m: float
    energy_kj: float
    dip_kj: float
    rise_kj: float


class Window(Record):
    earliest_s: float
    latest_s: float
    duration_s: float


class VehicleModel(Record):
    group: int
    first_cell: int
    """Where its legs begin in `ChargingWorkspace.table`."""
    places: int
    cell_size: int
    load_count: int
    loads_kg: Annotated[Floats, 4]
    per_span: Annotated[Floats, 4]
    """One over the step to the next load."""
    capacity_kj: float
    start_kj: float
    """After the warm-up."""
    standing_kw: float
    reserve_kj: float
    spare_s: float
    """Neither a later start nor a longer charge brings it closer than this to a window's end."""
    top_kw: float
    """The most that any charger gives it; zero if none does."""
    per_s: float
    """Of the whole tour, as if it stood all the time."""
    per_driven_s: float
    per_m: float
    per_kj: float
    break_count: int
    breaks: Annotated[Records, Window, 5]
    """One more than it has, which is never due."""
    resting_kj: Annotated[Floats, 5]
    """An allowance for standing through the breaks that remain, once so many are taken."""


class PricedLeg(Record):
    key: int
    load_kg: float
    leg: LegRecord


class ChargeCurve(Record):
    """The corners of a charge curve: the time from empty to each charge."""

    count: int
    top_kw: float
    charge_kj: Annotated[Floats, 25]
    time_s: Annotated[Floats, 25]


class ChargingSite(Record):
    place: int
    setup_s: float
    plugs: int
    """Zero if they have no limit."""
    first_slot: int
    slot_count: int


class Slot(Record):
    """A span in which a station has a free plug."""

    opens_s: float
    closes_s: float


class FixedStop(Record):
    """A stop of the fixed order. Its bounds hold as service begins, were no charger visited."""

    place: int
    window: Window
    load_kg: float
    onward: LegRecord
    wait_s: float
    need_kj: float
    need_after_kj: float
    """On arriving and on leaving, a charge that is enough to finish; infinite if none is."""
    start_by_s: float
    shortfall_by_kj: float
    """A bound on `top_kw * time - charge`, which neither waiting nor charging can lower."""
    remaining_cost: float
    """Of the legs and the service from here on."""
    detour: float
    """About the least that it costs to pass a charger on the next leg."""
    charging: bool
    """Chargers are tried on the next leg."""


class ChargeLabel(Record):
    """Ways to be somewhere, which differ only in how long the last charge lasts.

    With `low_kj` the vehicle can be here at `time_s`. Each further kJ up to `high_kj` takes what
    it takes on `curve`, from `left_kj`, the charge on leaving the last charger.
    """

    time_s: float
    low_kj: float
    high_kj: float
    left_kj: float
    left_s: float
    """The curve's time at `left_kj`."""
    cost: float
    """So far, without that of time."""
    spent: float
    """So far, with the time of legs and service. The budget bounds it."""
    curve: int
    standing_kw: float
    depart_s: float
    slack_s: float
    """Until the first charge, how much later the tour could begin instead of waiting."""
    spare_s: float
    breaks: int
    event: int
    hop: int
    """The charger at which it is, or NONE."""
    next_at_hop: int
    reach_kj: float
    """`high_kj` at the last stop."""
    beaten: bool


class Halt(Record):
    """A charge or a rest, at `stop` or on the way from it."""

    kind: int
    stop: int
    index: int
    """Of the station or the break."""
    parent: int
    charge_kj: float
    """In the trail, what the charger before was left with; once traced, what this one is."""
    slot: Slot
    start_s: float
    finish_s: float


class Hop(Record):
    """A charger between the two stops in hand."""

    station: int
    curve: int
    inward: LegRecord
    onward: LegRecord
    need_kj: float
    cost: float
    first_label: int


class Shortlist(Record):
    key: int
    detour: float
    count: int
    stations: Annotated[Int32s, SHORTLIST]


class TimetableRow(Record):
    """A line of the timetable."""

    kind: int
    index: int
    """Of the waypoint or the event."""
    window: Window
    load_kg: float
    inward: LegRecord
    arrive_kj: float
    depart_kj: float
    lowest_kj: float
    """At this place."""
    spilt_kj: float
    """What a full battery could not recover on the way here."""
    arrive_s: float
    start_s: float


class Control(Record):
    exact: bool
    """Try every charger and keep every label, or else set `overflowed`."""
    overflowed: bool
    full_charges: bool
    untimed: bool
    """The tour has no window, break or queue, so time counts only by its cost."""
    direct: bool
    """The tour needs neither a charge nor a break."""
    must_charge: bool
    plain: bool
    """Its time costs nothing and no battery spills, so if direct it needs no timetable."""
    end_kj: float
    """The least charge at the end."""
    final_kj: float
    ready_s: float
    """The departure for which the events were chosen."""
    depart_s: float
    busy_cost: float
    """The least cost, were there no wait and no detour."""
    budget: float
    time_margin: float
    margin_kj_per_m: float
    """Added to legs that were not priced, once some are."""
    queued: int
    arrived: int
    trail_size: int
    event_count: int
    step_count: int


class ChargingWorkspace(NamedTuple):
    table: Float32s
    """Every `Legs.table`, flattened."""
    priced: Records
    """`PricedLeg`, by key."""
    stations: Records
    slots: Records
    curves: Records
    curve_of: Int32s
    """[groups, stations]"""
    waypoints: Records
    hops: Records
    shortlists: Records
    """A direct-mapped cache."""
    queue: Records
    """Labels at the stop in hand, and at chargers on the way from it."""
    arrivals: Records
    """Labels at the next stop."""
    drafts: Records
    """Labels in the making."""
    trail: Records
    """The events of all labels, as a tree."""
    events: Records
    """Those of the best label, in order."""
    steps: Records
    control: Records
    cancelled: Bytes
