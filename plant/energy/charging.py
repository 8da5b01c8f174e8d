"""How fast a battery takes charge: the limit that bounds recovery, lowered by its charge curve."""

import numpy as np

from plant.vehicle import Vehicle
from plant.vehicle.parts import curve_at

_SAMPLES = 1000


def charging_steps(vehicle: Vehicle, most_steps: int) -> tuple[tuple[float, float], ...]:
    """Pairs of a charge and the kW that the battery takes up to there, at its temperature.

    The power falls by the same share from step to step, and each step takes as long as the curve
    does. There are none for a tank, or for a battery that is too cold to charge.
    """
    battery = vehicle.battery
    if battery is None or not vehicle.is_electric:
        return ()
    most_kw = battery.max_charge_w * vehicle.environment.battery_share("charge") / 1000
    if not most_kw:
        return ()
    shares = curve_at(battery.charge_curve, (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
    fall = np.log(shares[0] / shares)
    step = np.ceil((most_steps - 1) * (fall / (fall[-1] or 1.0)))
    ends = [*(np.flatnonzero(np.diff(step)) + 1).tolist(), _SAMPLES]
    parts = np.split(shares, ends[:-1])
    return tuple(
        (end / _SAMPLES, most_kw / float(np.mean(1 / part)))
        for end, part in zip(ends, parts, strict=True)
    )
