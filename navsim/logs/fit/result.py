"""What a fit found, and the vehicle file and the picture that it writes."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from navcore.arrays import Floats
from navcore.io.output.files import PathLike, atomic_write, write_text
from navcore.io.output.json_values import json_ready
from plant.vehicle import PRESETS, Vehicle, VehicleLike


@dataclass(frozen=True)
class Estimate:
    """Of one parameter. For a curve, the numbers are its highest value."""

    value: float
    prior: float
    uncertainty: float
    """One standard deviation, as a share of the value; for a payload, of the whole mass."""
    determined: bool
    """Whether the logs say more about it than the prior does."""
    at_bound: bool


@dataclass(frozen=True)
class TripFit:
    name: str
    distance_km: float
    measured_kj: float
    described_kj: float
    """By the vehicle as it was given."""
    fitted_kj: float
    held_out_kj: float | None
    """By a fit to the other trips."""


@dataclass(frozen=True, eq=False)
class FitResult:
    given: Vehicle = field(repr=False)
    changes: dict[str, Any] = field(repr=False)
    """What makes the fitted vehicle of the given one, by dotted key."""
    estimates: dict[str, Estimate]
    confounded: list[tuple[str, str]]
    """The pairs of parameters that the logs could not tell apart."""
    trips: list[TripFit] = field(repr=False)
    kept_share: float = 1.0
    """Of the change that the trips ask for. It is below 1 where all of that would predict held-out
    trips worse than the given vehicle does; at 0 the vehicle is as it was given."""

    @property
    def vehicle(self) -> Vehicle:
        return self.given.with_values(self.changes, self.given.name)

    @property
    def parameters(self) -> dict[str, float]:
        return {key: estimate.value for key, estimate in self.estimates.items()}

    @property
    def median_error(self) -> float | None:
        """Of the held-out trips' totals, as a share; None for a single total."""
        return self._median_error("held_out_kj")

    @property
    def median_error_before(self) -> float | None:
        """Likewise, of the vehicle as it was given."""
        return self._median_error("described_kj")

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        return json_ready(
            {
                "vehicle": self.given.name,
                "parameters": self.parameters,
                "median_error": self.median_error,
                "median_error_before": self.median_error_before,
                "kept_share": self.kept_share,
                "median_error_fitted": self._median_error("fitted_kj"),
                "estimates": {key: asdict(each) for key, each in self.estimates.items()},
                "undetermined": [k for k, each in self.estimates.items() if not each.determined],
                "confounded": [list(pair) for pair in self.confounded],
                "trips": [self._trip_summary(trip) for trip in self.trips],
            }
        )

    def save(self, path: PathLike, extends: VehicleLike | None = None) -> None:
        """Write a vehicle file. It extends that preset or file, or else holds the whole vehicle."""
        if extends is None or isinstance(extends, Vehicle):
            keys = self.vehicle.model_dump(mode="json", exclude_defaults=True)
        else:
            keys = {"extends": _as_named_from(Path(path), str(extends))}
            for key, value in self.changes.items():
                section, _, name = key.rpartition(".")
                (keys.setdefault(section, {}) if section else keys)[name] = value
        error = "" if self.median_error is None else f" Held out: {self.median_error:.1%} off."
        text = yaml.safe_dump(keys, sort_keys=False, default_flow_style=None, allow_unicode=True)
        write_text(path, f"# Written by navsim fit.{error}\n{text}")

    def plot(self, path: PathLike) -> None:
        """Draw each trip's predicted consumption against the measured one, as a PNG."""
        from matplotlib.figure import Figure

        unit, label = ("fuel_l", "L") if self.given.engine else ("energy_kwh", "kWh")
        per_100km = 100 / np.array([trip.distance_km or np.nan for trip in self.trips])

        def rates(name: str) -> np.ndarray:
            energy_kj = np.array([getattr(trip, name) for trip in self.trips])
            return self.given.amounts(energy_kj)[unit] * per_100km

        after = "fitted_kj" if self.median_error is None else "held_out_kj"
        figure = Figure((6, 6), layout="constrained")
        axes = figure.subplots()
        for name, look in (("described_kj", "0.6"), (after, "tab:blue")):
            what = name.removesuffix("_kj").replace("_", " ")
            caption = f"{what}: median error {self._median_error(name):.1%}"
            axes.scatter(rates("measured_kj"), rates(name), 22, look, label=caption)
        ends = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
        axes.plot(ends, ends, "k", linewidth=0.8, zorder=0)
        axes.set(xlabel=f"measured, {label}/100 km", ylabel=f"predicted, {label}/100 km")
        axes.set(xlim=ends, ylim=ends)
        axes.set_title(self.given.name, parse_math=False)
        axes.legend(loc="upper left")
        with atomic_write(path) as scratch:
            figure.savefig(scratch, format="png", dpi=130)

    def _trip_summary(self, trip: TripFit) -> dict[str, Any]:
        amounts = self.given.amounts(trip.measured_kj)
        measured = {f"measured_{name}": amount for name, amount in amounts.items()}
        return {**asdict(trip), **measured, "error": _error(trip, "held_out_kj")}

    def _median_error(self, name: str) -> float | None:
        pairs = np.array([(getattr(trip, name), trip.measured_kj) for trip in self.trips], float)
        return median_error(*pairs.T)


def median_error(predicted_kj: Floats, measured_kj: Floats) -> float | None:
    """As a share, over the trips that have a prediction and used anything."""
    counts = ~np.isnan(predicted_kj) & (measured_kj != 0)
    errors = abs(predicted_kj[counts] / measured_kj[counts] - 1)
    return float(np.median(errors)) if len(errors) else None


def _error(trip: TripFit, name: str) -> float | None:
    predicted_kj = getattr(trip, name)
    if predicted_kj is None or trip.measured_kj == 0:
        return None
    return (predicted_kj - trip.measured_kj) / abs(trip.measured_kj)


def _as_named_from(path: Path, vehicle: str) -> str:
    if vehicle.strip().lower() in PRESETS:
        return vehicle.strip().lower()
    return Path(os.path.relpath(Path(vehicle).resolve(), path.parent.resolve())).as_posix()
