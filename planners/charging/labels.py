"""What can happen to a label, and when one beats another.

A label leaves open how much was charged at the last charger, so a later pass or window can still
settle it. This is the charging function propagation of Baum, Dibbelt, Gemsa, Wagner and Zündorf
(2019), with time windows: time that would be spent waiting is spent at that charger.
"""

from navcore.arrays import Records
from navcore.kernels.jit import inline, stage
from planners.charging.lookup import driving_cost, leg_cost
from planners.charging.records import TINY, ChargeCurve, ChargeLabel, LegValues, VehicleModel


@inline
def segment_above(curve: ChargeCurve, charge_kj: float) -> int:
    """The corner that ends the piece which runs up from this charge."""
    corner = 1
    while corner < curve.count - 1 and curve.charge_kj[corner] <= charge_kj + TINY:
        corner += 1
    return corner


@inline
def seconds_per_kj(curve: ChargeCurve, corner: int) -> float:
    span_kj = curve.charge_kj[corner] - curve.charge_kj[corner - 1]
    return (curve.time_s[corner] - curve.time_s[corner - 1]) / span_kj


@stage
def time_from_empty(curve: ChargeCurve, charge_kj: float) -> float:
    corner = segment_above(curve, charge_kj)
    beyond_kj = charge_kj - curve.charge_kj[corner - 1]
    return curve.time_s[corner - 1] + beyond_kj * seconds_per_kj(curve, corner)


@stage
def _charge_after(curve: ChargeCurve, time_s: float) -> float:
    corner = 1
    while corner < curve.count - 1 and curve.time_s[corner] < time_s:
        corner += 1
    beyond_s = time_s - curve.time_s[corner - 1]
    return curve.charge_kj[corner - 1] + beyond_s / seconds_per_kj(curve, corner)


@inline
def charge_longer(label: ChargeLabel, curves: Records, charge_kj: float) -> None:
    """Stay at the last charger until this much is left here, or as much as can be."""
    more_kj = min(charge_kj, label.high_kj) - label.low_kj
    if more_kj > 0:
        label.low_kj += more_kj
        label.left_kj += more_kj
        left_s = time_from_empty(curves[label.curve], label.left_kj)
        label.time_s += left_s - label.left_s
        label.left_s = left_s


@inline
def cap(label: ChargeLabel, charge_kj: float) -> None:
    label.high_kj = min(label.high_kj, charge_kj)
    label.low_kj = min(label.low_kj, charge_kj)


@inline
def drive(label: ChargeLabel, curves: Records, vehicle: VehicleModel, leg: LegValues) -> bool:
    time_s, _, energy_kj, dip_kj, rise_kj = leg
    floor_kj, ceiling_kj = vehicle.reserve_kj + dip_kj, vehicle.capacity_kj - rise_kj
    if floor_kj > min(label.high_kj, ceiling_kj) + TINY:
        return False
    charge_longer(label, curves, floor_kj)
    cap(label, ceiling_kj)
    label.low_kj -= energy_kj
    label.high_kj -= energy_kj
    label.time_s += time_s
    label.cost += driving_cost(vehicle, leg)
    label.spent += leg_cost(vehicle, leg)
    return True


@stage
def meet_window(label: ChargeLabel, curves: Records, earliest_s: float, latest_s: float) -> bool:
    start_s = max(label.time_s, earliest_s)
    if start_s > latest_s + TINY:
        return False
    latest_s = max(latest_s - label.spare_s, start_s)
    if label.high_kj > label.low_kj:
        curve, used_kj = curves[label.curve], label.left_kj - label.low_kj
        most_kj = _charge_after(curve, label.left_s + latest_s - label.time_s) - used_kj
        label.high_kj = max(label.low_kj, min(label.high_kj, most_kj))
        if start_s > label.time_s:
            free_kj = _charge_after(curve, label.left_s + start_s - label.time_s) - used_kj
            charge_longer(label, curves, free_kj)
    elif label.slack_s > 0:
        delay_s = min(label.slack_s, start_s - label.time_s)
        label.time_s += delay_s
        label.depart_s += delay_s
        label.slack_s = min(label.slack_s - delay_s, latest_s - start_s)
    stand(label, start_s - label.time_s)
    return True


@inline
def stand(label: ChargeLabel, duration_s: float) -> None:
    """The next leg sees to the reserve."""
    label.time_s += duration_s
    label.low_kj -= label.standing_kw * duration_s
    label.high_kj -= label.standing_kw * duration_s


@inline
def beats(one: ChargeLabel, other: ChargeLabel, curves: Records, per_s: float) -> bool:
    """Whether `one` is no worse for any charge. With a `per_s`, cost can make up for time."""
    if one.high_kj < other.high_kj - TINY or one.breaks < other.breaks:
        return False
    saving = other.cost - one.cost
    if per_s == 0 and saving < -1e-9:
        return False
    lead_s = TINY + (saving / per_s if per_s > 0 else 0.0)
    if one.time_s > other.time_s + lead_s:
        return False
    return one.low_kj >= other.high_kj - TINY or _never_later(one, other, curves, lead_s)


@stage
def _never_later(one: ChargeLabel, other: ChargeLabel, curves: Records, lead_s: float) -> bool:
    """Both times are piecewise linear in the charge, so their corners decide."""
    charge_kj = max(one.low_kj, other.low_kj)
    while time_with(one, curves, charge_kj) <= time_with(other, curves, charge_kj) + lead_s:
        if charge_kj >= other.high_kj:
            return True
        charge_kj = min(next_corner(one, curves, charge_kj), next_corner(other, curves, charge_kj))
        charge_kj = min(charge_kj, other.high_kj)
    return False


@inline
def time_with(label: ChargeLabel, curves: Records, charge_kj: float) -> float:
    if charge_kj <= label.low_kj:
        return label.time_s
    left_kj = label.left_kj + charge_kj - label.low_kj
    return label.time_s + time_from_empty(curves[label.curve], left_kj) - label.left_s


@inline
def next_corner(label: ChargeLabel, curves: Records, charge_kj: float) -> float:
    """The next charge here at which the last charger changes its power."""
    used_kj = label.left_kj - label.low_kj
    return corner_above(curves[label.curve], charge_kj + used_kj) - used_kj


@inline
def corner_above(curve: ChargeCurve, charge_kj: float) -> float:
    corner = segment_above(curve, charge_kj)
    return curve.charge_kj[corner] if corner < curve.count - 1 else float("inf")
