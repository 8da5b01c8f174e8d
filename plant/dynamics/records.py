"""The fixed and the changing data of the dynamic plants. Body axes: x ahead, y left, z up."""

from typing import Annotated, NamedTuple

from navcore.arrays import Float32s, Floats, Record, Records
from plant.records import WHEELS
from plant.tyres.magic_formula import MagicFormula
from plant.vehicle.suspension.geometry import TRAVEL_POINTS

GENERIC, MEASURED, LUGRE = range(3)
"""The laws of a tyre's friction. A measured one is from a `.tir` file."""


class Corner(Record):
    """One wheel's fixed numbers. On the bicycle, a corner is a whole axle."""

    x_m: float  # from the centre of gravity
    y_m: float
    plane: int  # its column in `Fleet.planes`
    steered: bool
    driven: float  # 1 or 0
    brake_n: float  # at the rim
    rim_mass_kg: float  # spin inertia / radius²
    static_n: float  # load at rest on level ground

    # The most that the tyre gives is grip · load · (peak_base - peak_fade_per_n · load).
    peak_base: float
    peak_fade_per_n: float
    stiffness_x: float  # force over load, per unit of slip
    stiffness_y: float
    side_weight: float  # side force and slip count this much against that peak
    trail_m: float  # at the static load; 0 without an aligning moment
    camber_rad: float  # at rest; NaN where it is not modelled

    transfer_share: float  # load gained for each newton of side force, on `planar`
    spring_npm: float
    damper_nspm: float
    anti_roll_npm: float
    preload_n: float


class Chassis(Record):
    """The fixed numbers of one vehicle type on one kind of plant."""

    wheels: int
    corners: Annotated[Records, Corner, WHEELS]
    substep_s: float
    inertia_kgm2: Annotated[Floats, 3]  # of the whole vehicle, about x, y and z
    radius_m: float
    relaxation_m: float  # the shorter, where a tyre has two
    tyre_damping_s: float  # the carcass's damping over its stiffness, at rest
    anti_lock: bool
    detail: int  # a row of `Dynamics.details`, or -1

    # `full` only
    unsprung_kg: float
    sprung_roll_kgm2: float
    heave_pitch: Annotated[Floats, 3]  # the inverse of their mass matrix: zz, zy, yy
    travel_m: float
    stop_npm: float
    tyre_npm: float
    tyre_nspm: float
    underside_x_m: Annotated[Floats, 9]  # from the centre of gravity, from tail to nose
    underside_z_m: Annotated[Floats, 9]
    sliding_lift_m: Annotated[Floats, 9]  # how far a ramp may lift each of these


class AxleCurves(Record):
    """A left wheel's geometry, at even steps of travel from stop to stop."""

    is_given: bool
    slip_per_lean: float  # camber stiffness over cornering stiffness
    camber_rad: Annotated[Floats, TRAVEL_POINTS]
    toe_rad: Annotated[Floats, TRAVEL_POINTS]
    scrub_m: Annotated[Floats, TRAVEL_POINTS]  # of the contact point, outwards
    scrub_slope: Annotated[Floats, TRAVEL_POINTS]  # for each metre of travel


class Detail(Record):
    """The fixed numbers of the models that a vehicle type has only if it asks for them."""

    law: int
    formula: MagicFormula
    has_trail_curve: bool  # in `formula`
    belt_x_m: float  # relaxation lengths at the static load; 0 without a belt
    belt_y_m: float

    # As in `plant.vehicle.tyre_models.LuGre`
    patch_m: float
    static_ratio: float
    sliding_share: float
    stribeck_mps: float
    stribeck_exponent: float
    damping_spm: float
    viscous_spm: float

    axles: Annotated[Records, AxleCurves, 2]  # front and rear; `full` only


class Wheel(Record):
    # Lasting state
    rim_mps: float  # spin times radius
    slip_mps: float  # rim speed less ground speed
    slip_x: float  # the carcass's deflection over the relaxation length
    slip_y: float
    travel_m: float  # up from rest
    travel_mps: float
    force_x_n: float  # along the wheel, on the ground
    force_y_n: float

    # Passed between the stages of a substep
    cos_steer: float
    sin_steer: float
    ground_z_m: float
    slope: float  # of the ground along the heading; not on `full`
    grip: float
    rolling: float
    load_n: float
    along_mps: float  # of the contact point over the ground
    across_mps: float
    peak_n: float
    spare_n: float  # what the side force leaves of `peak_n`
    drive_n: float
    brake_n: float  # with `regen_n`
    regen_n: float
    felt_x: float  # the slip, with the damping of its change
    felt_y: float
    slip_per_mps: float  # what slip speed adds to `slip_x` in this substep
    gain_nspm: float  # and to `force_x_n`
    use: float  # combined slip over its peak
    squeeze_m: float  # of the tyre, vertically
    normal: Annotated[Floats, 3]  # of the ground, in body axes
    ahead: Annotated[Floats, 3]  # along the wheel on the ground, likewise
    left: Annotated[Floats, 3]

    # Changed only by a `Detail`
    scrub_m: float  # how far the links have moved the contact point to the left
    scrub_slope: float  # for each metre of travel
    camber_rad: float  # from the ground's normal, with the top outwards
    camber_slip: float  # the slip that gives the same force as its lean
    aligning_nm: float


class Body(Record):
    """One vehicle's state on a dynamic plant."""

    position_m: Annotated[Floats, 3]  # of the centre of gravity, in the world
    velocity_mps: Annotated[Floats, 3]  # in the world on `full`; otherwise in body axes
    spin_rps: Annotated[Floats, 3]  # in body axes
    attitude: Annotated[Floats, 4]  # a quaternion, w first; `full` only
    heading_rad: float  # the other plants only
    steer_rad: float
    speed_mps: float

    slope_along: float  # of the plane through the wheels' ground points
    slope_left: float
    g_along_mps2: float
    g_cross_mps2: float
    g_normal_mps2: float
    bumps_n: float  # how the ground's normals at the wheels push back, beyond that plane's
    tyre_x_n: float  # the tyres' total, in body axes
    tyre_y_n: float
    aligning_nm: float  # likewise
    accel_mps2: Annotated[Floats, 3]  # in the world; `full` only

    tracked_mps: float  # the speed that the acceleration command has asked for so far
    force_n: float  # asked of the wheels in the chosen direction; negative brakes
    holding_n: float  # brake force that only resists rolling the wrong way
    split_share: float  # what the better front wheel may use of its extra grip, on split grip
    gear: int
    shift_in_s: float
    probe_in_s: float  # until the underside is next tested against the ground; `full` only

    held_j: float  # kinetic and elastic energy at the last booking
    wheels: Annotated[Records, Wheel, WHEELS]


class Dynamics(NamedTuple):
    """What the dynamic plants keep beside a `Fleet`."""

    chassis: Records
    """`Chassis` [vehicle type, plant kind]."""
    bodies: Records
    """`Body`, by slot."""
    sound_ledgers: Records
    """Each ledger before the current step, to go back to if the step diverges."""
    roughness_m: Float32s
    """A tile of heights from `roughness_tile`; it has no rows on smooth ground."""
    details: Records | None
    """`Detail` of the types that have one. With None, the code of those models is not compiled."""
