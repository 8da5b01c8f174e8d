"""The fields of a vehicle's description, and the limits that follow from it."""

import math
from typing import Any, Literal

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.knobs import Settings, knob
from plant.constants import GRAVITY_MPS2, OFF_ROAD_GRIP, RPM, TIP_MARGIN
from plant.energy.fuels import JOULES_PER_KWH, Carrier, Fuel
from plant.environment import Environment
from plant.vehicle.parts import (
    Battery,
    Brakes,
    Climate,
    Driveline,
    Driving,
    Engine,
    Motor,
    Suspension,
    Tyres,
)
from plant.vehicle.road_load import RoadLoad
from plant.vehicle.stability import LiftSlopes, Stance, lift_slopes
from plant.vehicle.suspension.geometry import Geometry, axle_curves

BRAKING_RESERVE = 0.03
"""The braking, as a share of the load, that must be left on the steepest descent."""
STEEPEST_GRADE = 10.0
RETARDER_ABOVE_KG = 5000.0
"""Above this, fully laden, a vehicle is taken to need a retarder. The largest vans stay below."""
OFF_HIGHWAY_KG = 60_000.0
RETARDER_SHARE, OFF_HIGHWAY_RETARDER_SHARE = 0.6, 1.2
"""Of peak power. Estimates: an engine brake, and a mining truck's oil-cooled or electric one."""
TRACTION_PASSES = 4
LEAST_DRIVING_MPS2 = 0.05
CORNERING_LIFT_SHARE = 0.7
"""Of the steady sideways acceleration that lifts a wheel; a quick turn overshoots that."""
LIFT_MARGIN = 0.85
"""Of the slope that lifts a wheel. Driven across a plane, `full` tips from 0.9 of it upwards."""

RoadClass = Literal[
    "passenger", "private", "taxi", "evehicle", "delivery", "truck", "trailer", "bus", "coach",
    "emergency", "authority", "army", "motorcycle", "moped", "bicycle",
]  # fmt: skip


class VehicleFields(Settings):
    """Use `Vehicle`, which fills in the defaults and checks the fields against each other."""

    version: Literal[1] = knob(1, "", "The version of this format.")
    extends: str | None = knob(None, "", "A preset or a file that gives every value left out.")
    name: str = knob("vehicle", "", "A name for reports.", max_length=100)
    road_class: RoadClass = knob(..., "", "The SUMO vehicle class, which decides lane access.")
    off_road: bool = knob(False, "", "Whether road routes may use tracks and unmade ways.")
    fuel: Fuel | None = knob(None, "", "It picks an engine's defaults: petrol, or diesel over 5 t.")

    curb_mass_kg: float = knob(..., "kg", "Mass without payload.", ge=0.5, le=2e5)
    gross_mass_kg: float | None = knob(None, "kg", "The most it may weigh.", ge=0.5, le=4e5)
    payload_kg: float = knob(0.0, "kg", "Load carried.", ge=0, le=2e5)
    payload_height_m: float = knob(..., "m", "Height of the payload's centre.", ge=0.01, le=8)
    payload_to_front_axle_m: float = knob(..., "m", "How far back the payload is.", ge=0, le=30)
    charge: float = knob(0.9, "", "How full the battery or tank is at the start.", ge=0, le=1)

    length_m: float = knob(..., "m", "Overall length.", ge=0.1, le=30)
    width_m: float = knob(..., "m", "Overall width.", ge=0.05, le=10)
    height_m: float = knob(..., "m", "Overall height.", ge=0.02, le=10)
    wheelbase_m: float = knob(..., "m", "Between the axles.", ge=0.1, le=15)
    axles: int = knob(2, "", "For posted axle loads: all but one share the rear load.", ge=2, le=12)
    track_m: float = knob(..., "m", "Between left and right tyre centres.", ge=0.05, le=8)
    rear_overhang_m: float = knob(..., "m", "From the rear axle to the tail.", ge=0, le=15)
    cg_height_m: float = knob(..., "m", "Centre of gravity at curb mass.", ge=0.01, le=5)
    cg_to_front_axle_m: float = knob(..., "m", "How far back that centre is.", ge=0.01, le=15)
    roll_inertia_kgm2: float = knob(..., "kg m²", "At curb mass.", gt=0, le=1e9)
    pitch_inertia_kgm2: float = knob(..., "kg m²", "At curb mass.", gt=0, le=1e9)
    yaw_inertia_kgm2: float = knob(..., "kg m²", "At curb mass.", gt=0, le=1e9)

    ground_clearance_m: float = knob(..., "m", "Under the body, with any load.", ge=0.002, le=3)
    approach_angle_deg: float = knob(..., "°", "From the front tyres to the nose.", ge=1, le=90)
    departure_angle_deg: float = knob(..., "°", "From the rear tyres to the tail.", ge=1, le=90)
    breakover_angle_deg: float = knob(
        ..., "°", "The sharpest change of slope on a crest that the belly clears.", ge=1, le=120
    )
    max_step_m: float = knob(..., "m", "The highest step that it takes.", ge=0.002, le=3)
    max_ditch_m: float = knob(..., "m", "The widest ditch that its wheels bridge.", ge=0.002, le=5)

    max_speed_mps: float = knob(..., "m/s", "Top speed.", ge=0.1, le=120)
    max_steer_rad: float = knob(0.6, "rad", "Lock, as a bicycle's front wheel.", ge=0.05, le=1.2)
    max_steer_rate_rps: float = knob(1.0, "rad/s", "How fast the wheels steer.", ge=0.05, le=100)

    drag_coefficient: float = knob(0.35, "", "Aerodynamic drag coefficient.", ge=0, le=3)
    frontal_area_m2: float = knob(..., "m²", "Frontal area.", ge=0.001, le=60)
    rolling_coefficient: float = knob(
        ..., "", "C_rr on firm, dry ground at 20 °C.", ge=0.0005, le=0.5
    )
    rolling_n_per_mps: float = knob(
        0.0, "N s/m", "Resistance that goes with speed (a coast-down's B).", ge=-50, le=1000
    )
    road_load: RoadLoad | None = knob(None, "", "A coast-down, which sets rolling and drag.")
    accessories_w: float = knob(..., "W", "Drawn all the time.", ge=0, le=1e6)

    driving: Driving
    tyres: Tyres
    suspension: Suspension
    brakes: Brakes
    driveline: Driveline
    engine: Engine | None = None
    motor: Motor | None = None
    battery: Battery | None = None
    climate: Climate
    environment: Environment = Environment()

    @property
    def is_electric(self) -> bool:
        return self.motor is not None

    @property
    def power_w(self) -> float:
        source = self.engine or self.motor
        assert source is not None
        return source.power_w

    @property
    def capacity_j(self) -> float:
        """The energy in a full tank, or in a full battery of this health and temperature."""
        if self.engine:
            return self.engine.tank_l * self.engine.fuel_j_per_l
        assert self.battery is not None
        environment = self.environment
        share = (environment.battery_health or 1.0) * environment.battery_share("capacity")
        return share * self.battery.capacity_kwh * JOULES_PER_KWH

    @property
    def rolling(self) -> float:
        """C_rr on firm ground, in the vehicle's environment."""
        return self.environment.rolling(self.rolling_coefficient)

    @property
    def carrier(self) -> Carrier:
        return Carrier(str(self.fuel), self.engine.fuel_j_per_l) if self.engine else Carrier()

    def amounts(self, energy_kj: Any) -> dict[str, Any]:
        """That energy as `energy_kwh`, `co2_kg` and, for an engine, `fuel_l`."""
        return self.carrier.amounts(energy_kj)

    def fuel_l(self, energy_kj: float) -> float:
        """The fuel that holds this energy; NaN for an electric vehicle."""
        return self.amounts(energy_kj).get("fuel_l", math.nan)

    @property
    def mass_kg(self) -> float:
        """With the payload."""
        return self.curb_mass_kg + self.payload_kg

    @property
    def weight_n(self) -> float:
        return self.mass_kg * GRAVITY_MPS2

    @property
    def laden_cg_height_m(self) -> float:
        return self._laden(self.cg_height_m, self.payload_height_m)

    @property
    def rear_load_share(self) -> float:
        """The share of the laden weight on the rear axle, on level ground."""
        return self._laden(self.cg_to_front_axle_m, self.payload_to_front_axle_m) / self.wheelbase_m

    @property
    def wheel_loads_n(self) -> tuple[float, float]:
        """On a front wheel and on a rear one, at rest on level ground."""
        rear_n = self.rear_load_share * self.weight_n / 2
        return self.weight_n / 2 - rear_n, rear_n

    @property
    def cornering_stiffnesses(self) -> tuple[float, float]:
        """The front and the rear axle's side force over its load, for each radian of slip."""
        tyres = self.tyres
        if tyres.coefficients:
            from plant.tyres.tyre import Tyre  # it loads Numba

            front, rear = (Tyre(tyres.coefficients).stiffnesses(n)[1] for n in self.wheel_loads_n)
            return front, rear
        return tyres.cornering_stiffness, tyres.cornering_stiffness * tyres.rear_stiffness_ratio

    @property
    def understeer_deg_per_g(self) -> float:
        """By the linear single-track formula, without trail or suspension geometry."""
        front, rear = self.cornering_stiffnesses
        return math.degrees(1 / front - 1 / rear)

    def suspension_curves(self, axle: Literal["front", "rear"]) -> dict[str, Floats]:
        """`camber_deg`, `toe_deg`, `roll_centre_m` and `scrub_m` by `travel_m`, as columns."""
        if axle not in ("front", "rear"):
            raise InputError(f"the axle is '{axle}'; give front or rear")
        geometry = getattr(self.suspension, f"{axle}_geometry") or Geometry()
        curves = axle_curves(geometry, self.suspension.travel_m, self.track_m, self.tyres.radius_m)
        return {name: column.copy() for name, column in curves._asdict().items()}

    def _laden(self, curb_m: float, payload_m: float) -> float:
        return curb_m + (payload_m - curb_m) * self.payload_kg / self.mass_kg

    @property
    def centre_ahead_m(self) -> float:
        """From the rear axle, by which vehicles are placed, to the middle of the body."""
        return self.length_m / 2 - self.rear_overhang_m

    @property
    def radius_m(self) -> float:
        """Of the circle about the middle of the body that holds all of it."""
        return math.hypot(self.length_m, self.width_m) / 2

    @property
    def turning_radius_m(self) -> float:
        """Of the rear axle's centre, at full lock."""
        return self.wheelbase_m / math.tan(self.max_steer_rad)

    @property
    def static_stability_factor(self) -> float:
        return self.track_m / (2 * self.laden_cg_height_m)

    @property
    def lift_slopes(self) -> LiftSlopes:
        """The slopes at which it lifts a wheel, with its load and on its springs and tyres."""
        load = self.weight_n, self.rear_load_share, self.laden_cg_height_m
        stance = Stance(*load, self.wheelbase_m, self.track_m)
        return lift_slopes(stance, self.suspension, self.tyres)

    @property
    def held_driving(self) -> Driving:
        """`driving`, lowered where it would lift a wheel: in a bend, when braking, or when
        setting off up the steepest climb."""
        lift, given = self.lift_slopes, self.driving
        most_g = {
            "max_accel_mps2": lift.climb - self.max_climb_grade(),
            "max_decel_mps2": LIFT_MARGIN * lift.descent,
            "max_lateral_mps2": CORNERING_LIFT_SHARE * lift.side,
        }
        held = {name: max(GRAVITY_MPS2 * g, LEAST_DRIVING_MPS2) for name, g in most_g.items()}
        return given.model_copy(update={n: min(getattr(given, n), v) for n, v in held.items()})

    @property
    def launch_force_n(self) -> float:
        """What first gear pulls at rest, the converter's stall ratio included."""
        if self.engine:
            stall_nm = float(self.engine.torque_nm(self.engine.stall_rpm * RPM))
            torque_nm = stall_nm * self.engine.stall_ratio
        else:
            assert self.motor is not None
            torque_nm = self.motor.torque_nm
        line = self.driveline
        return torque_nm * line.gears[0] * line.final_drive * line.efficiency / self.tyres.radius_m

    @property
    def brake_force_n(self) -> float:
        return 2 * (self.brakes.front_torque_nm + self.brakes.rear_torque_nm) / self.tyres.radius_m

    @property
    def retarder_w(self) -> float | None:
        """None for a light vehicle without one, whose friction brakes hold it on any descent."""
        laden_kg = self.gross_mass_kg or self.mass_kg
        if self.brakes.retarder_w is not None or laden_kg <= RETARDER_ABOVE_KG:
            return self.brakes.retarder_w
        share = OFF_HIGHWAY_RETARDER_SHARE if laden_kg > OFF_HIGHWAY_KG else RETARDER_SHARE
        return share * self.power_w

    @property
    def driven_load(self) -> tuple[float, float]:
        """The driven wheels' share of the weight, and the load they gain per newton of pull."""
        shift = self.laden_cg_height_m / self.wheelbase_m
        rear = self.rear_load_share
        return {"front": (1 - rear, -shift), "rear": (rear, shift), "all": (1.0, 0.0)}[
            self.driveline.drive
        ]

    def climb_limits(self, grip: float, rolling: float) -> dict[str, float]:
        """The steepest climb, as rise over run, by what sets it."""
        return {
            "grip": self._most_traction(grip, rolling) - rolling,
            "pull": steepest_held(self.launch_force_n / self.weight_n, rolling),
            "rearing": LIFT_MARGIN * self.lift_slopes.climb,
        }

    def max_climb_grade(self, grip: float = OFF_ROAD_GRIP, rolling: float | None = None) -> float:
        """The least of its `climb_limits`."""
        rolling = self.rolling if rolling is None else rolling
        return max(0.0, min(self.climb_limits(grip, rolling).values()))

    def _most_traction(self, grip: float, rolling: float) -> float:
        """Over the load on all wheels. A driven axle grips less for the load that it gains."""
        (share, shift), kept = self.driven_load, grip
        for _ in range(TRACTION_PASSES):
            pull = kept * min(1.0, share / max(1 - kept * shift, 1e-9))
            load = (1 + shift * pull / share) / math.hypot(1, pull - rolling)
            kept = grip * (1 - self.tyres.load_sensitivity * min(max(load - 1, 0.0), 1.0))
        return pull

    def descent_limits(self, grip: float, rolling: float) -> dict[str, float]:
        """The steepest descent, likewise."""
        spare = BRAKING_RESERVE - rolling
        return {
            "grip": grip - max(spare, BRAKING_RESERVE / 2),
            "brakes": steepest_held(self.brake_force_n / self.weight_n, spare),
            "pitching over": LIFT_MARGIN * self.lift_slopes.descent,
        }

    def max_descent_grade(self, grip: float = OFF_ROAD_GRIP, rolling: float | None = None) -> float:
        """The steepest descent on which the tyres and the brakes can still slow it."""
        rolling = self.rolling if rolling is None else rolling
        return max(0.0, min(self.descent_limits(grip, rolling).values()))

    def max_grade(self, grip: float = OFF_ROAD_GRIP, rolling: float | None = None) -> float:
        """The steepest grade that it can take both up and down."""
        return min(self.max_climb_grade(grip, rolling), self.max_descent_grade(grip, rolling))

    def tip_limit(self, tip_margin: float = TIP_MARGIN) -> float:
        """The steepest side slope allowed, as rise over run."""
        return min(tip_margin * self.static_stability_factor, LIFT_MARGIN * self.lift_slopes.side)

    def slope_limit(self, grip: float = OFF_ROAD_GRIP, tip_margin: float = TIP_MARGIN) -> float:
        """The steepest slope that it can take facing any way."""
        return min(self.max_grade(grip), self.tip_limit(tip_margin))


def steepest_held(force_share: float, resistance: float) -> float:
    """The grade tan θ at which sin θ + resistance · cos θ equals `force_share`."""
    sine = min(force_share / math.hypot(1, resistance), 1.0)
    return math.tan(min(math.asin(sine) - math.atan(resistance), math.atan(STEEPEST_GRADE)))
