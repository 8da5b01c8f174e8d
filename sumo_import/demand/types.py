"""Reads `<vType>` and `<vTypeDistribution>`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from navcore.io.xml_files import Element
from navsim.traffic.demand import Mix, Spread, VehicleType
from plant.vehicle import Vehicle, load_vehicle
from roadnet.classes import CLASS_BITS, class_names
from sumo_import.demand.attributes import (
    HasAttributes,
    named,
    number,
    params_of,
    parse_float,
    required,
    skip,
    weights_of,
)
from sumo_import.demand.classes import defaults_of, vehicle_for

VEHICLE_PARAM = "navsim.vehicle"
DEFAULT_TYPE = "DEFAULT_VEHTYPE"
_BUILT_IN = {
    DEFAULT_TYPE: "passenger",
    "DEFAULT_BIKETYPE": "bicycle",
    "DEFAULT_TAXITYPE": "taxi",
    "DEFAULT_RAILTYPE": "rail",
    "DEFAULT_PEDTYPE": "pedestrian",
}
_IDM_MODELS = ("IDM", "IDMM", "EIDM")
_WITHOUT_DAWDLING = (*_IDM_MODELS, "ACC", "CACC", "CC", "Rail", "Wiedemann", "W99")
_ELECTRIC = re.compile(r"(Energy|MMPEVEM).*|.*_BEV.*", re.IGNORECASE)
_DISTRIBUTION = re.compile(r"\s*normc?\((.*)\)\s*")
_TINY = 1e-3


class _Layers(NamedTuple):
    """A type's attributes: the first of the layers to have one decides."""

    own: Element
    layers: list[HasAttributes]

    def get(self, key: str, default: Any = None) -> Any:
        values = [layer.get(key) for layer in self.layers]  # all, so that none counts as unused
        return next((value for value in values if value is not None), default)


class Types:
    """`options` are those of the .sumocfg, and `vehicles` those chosen by type or by class."""

    def __init__(self, options: Mapping[str, str], vehicles: Mapping[str, Vehicle]) -> None:
        self._options, self._vehicles = options, vehicles
        self._mixes: dict[str, Mix[VehicleType]] = {}
        self._elements: dict[str, _Layers] = {}
        self.used_vehicles: set[str] = set()

    def get(self, name: str) -> Mix[VehicleType]:
        if name in _BUILT_IN and name not in self._mixes:
            self.add_type(etree.Element("vType", id=name), Path())
        return named(self._mixes, name, "vehicle type")

    def vehicles(self) -> dict[str, Vehicle]:
        """By type: what gives its power and energy."""
        return {name: self._mixes[name].items[0].vehicle for name in self._elements}

    def add_type(self, element: Element, folder: Path) -> str:
        name = required(element, "id")
        if name in self._mixes and name not in _BUILT_IN:
            raise ValueError("a type of that id is already defined")
        layers = self._inherited(element)
        self._mixes[name] = Mix((self._read(name, layers, folder),))
        self._elements[name] = layers
        return name

    def add_distribution(self, element: Element, folder: Path) -> None:
        names = element.get("vTypes", "").split()
        for name in names:
            self.get(name)
        names += [self.add_type(child, folder) for child in element.iterchildren("vType")]
        chances = [
            number(self._elements[name], "probability", 1.0, 0) if name in self._elements else 1.0
            for name in names
        ]
        members = [
            (kind, weight * share / sum(self._mixes[name].weights))
            for name, weight in zip(names, weights_of(element, chances), strict=True)
            for kind, share in zip(*self._mixes[name], strict=True)
            if weight * share > 0
        ]
        self._mixes[required(element, "id")] = Mix(*zip(*members, strict=True))

    def _inherited(self, element: Element) -> _Layers:
        """With the attributes of the type that it refers to, and of an old-style model element."""
        layers: list[HasAttributes] = [element]
        for child in element:
            if (model := str(child.tag).removeprefix("carFollowing-")) != child.tag:
                layers = [{"carFollowModel": model}, *layers, child]
        if reference := element.get("refId"):
            layers.append(named(self._elements, reference, "vehicle type"))
        return _Layers(element, layers)

    def _read(self, name: str, element: _Layers, folder: Path) -> VehicleType:
        written = element.get("vClass", _BUILT_IN.get(name, "passenger")).strip()
        if written not in CLASS_BITS or written == "all":
            raise ValueError(f"its vClass '{written[:40]}' is none that SUMO knows")
        class_name = next(iter(class_names(CLASS_BITS[written])), written)
        usual = defaults_of(class_name)
        model = element.get("carFollowModel", self._options.get("default.carfollowmodel", "Krauss"))
        if not model.startswith("Krauss") and model not in _IDM_MODELS:
            skip(element.own, f"types with carFollowModel '{model[:40]}', driven as Krauss")
        decel_mps2 = number(element, "decel", usual.decel_mps2, _TINY)
        emergency = self._options.get("default.emergencydecel", "default")
        emergency_mps2 = {"default": usual.emergency_mps2, "decel": decel_mps2}.get(emergency)
        dawdle = 0.0 if model in _WITHOUT_DAWDLING else number(element, "sigma", usual.dawdle, 0, 1)
        is_calm = element.get("impatience") == "off"
        return VehicleType(
            name=name,
            vehicle=self._vehicle(name, class_name, element, folder),
            vehicle_class=CLASS_BITS[written],
            length_m=number(element, "length", usual.length_m, _TINY, 1e4),
            width_m=number(element, "width", usual.width_m, _TINY, 1e3),
            height_m=number(element, "height", usual.height_m, 0),
            min_gap_m=number(element, "minGap", usual.min_gap_m, 0, 1e4),
            accel_mps2=max(number(element, "accel", usual.accel_mps2, 0), _TINY),
            decel_mps2=decel_mps2,
            emergency_mps2=number(element, "emergencyDecel", emergency_mps2 or float(emergency), 0),
            max_speed_mps=number(element, "maxSpeed", usual.max_speed_mps, _TINY),
            desired_speed_mps=self._desired_speed(element, usual.desired_speed_mps),
            speed_factor=self._speed_factor(element, usual.speed_deviation),
            headway_s=number(element, "tau", 1.0, 0, 1e3),
            dawdle=dawdle,
            intelligent=model in _IDM_MODELS,
            time_gap_s=number(element, "jmTimegapMinor", 1.0, 0),
            impatience=-1e9 if is_calm else number(element, "impatience", 0.0),
            strategic=max(number(element, "lcStrategic", 1.0), 0.0),
            speed_gain=max(number(element, "lcSpeedGain", 1.0), 0.0),
            keep_kerbside=max(number(element, "lcKeepRight", 1.0), 0.0),
            assertive=number(element, "lcAssertive", 1.0, 0),
        )

    @staticmethod
    def _desired_speed(element: _Layers, usual_mps: float) -> float:
        """Before `desiredMaxSpeed` existed, a bicycle's `maxSpeed` meant just that."""
        if usual_mps < float("inf"):
            usual_mps = number(element, "maxSpeed", usual_mps, _TINY)
        return number(element, "desiredMaxSpeed", usual_mps, _TINY)

    def _speed_factor(self, element: _Layers, usual_deviation: float) -> Spread:
        deviation = parse_float(self._options.get("default.speeddev", "-1"))
        spread = Spread(1.0, deviation if deviation >= 0 else usual_deviation)
        if match := _DISTRIBUTION.fullmatch(element.get("speedFactor", "")):
            values = [parse_float(part) for part in match[1].split(",")]
            if len(values) not in (2, 4):
                raise ValueError("its speedFactor is not norm(mean,dev) or normc(mean,dev,min,max)")
            spread = (
                Spread(*values) if len(values) == 4 else Spread(values[0], values[1], _TINY, 1e3)
            )
        else:
            mean = number(element, "speedFactor", 1.0, _TINY)
            spread = spread._replace(
                mean=mean, low=min(spread.low, mean), high=max(spread.high, mean)
            )
        if spread.mean <= 0 or spread.low > spread.high:
            raise ValueError("its speedFactor needs a mean above 0, and a min below its max")
        deviation = number(element, "speedDev", spread.deviation, 0)
        return spread._replace(deviation=deviation, low=max(spread.low, _TINY))

    def _vehicle(self, name: str, class_name: str, element: _Layers, folder: Path) -> Vehicle:
        params = params_of(element.own)
        for key in (name, class_name):
            if key in self._vehicles:
                self.used_vehicles.add(key)
                return self._vehicles[key]
        if VEHICLE_PARAM in params:
            return load_vehicle(params[VEHICLE_PARAM], folder)
        is_electric = bool(_ELECTRIC.fullmatch(element.get("emissionClass", "")))
        is_electric |= params.get("has.battery.device") == "true"
        mass_kg = number(element, "mass", parse_float(params.get("vehicleMass", "0")), 0)
        return vehicle_for(class_name, is_electric, mass_kg or None)
