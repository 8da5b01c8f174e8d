"""The fixed and the changing data of the dynamic plants. Body axes: x ahead, y left, z up."""

from typing import Annotated, NamedTuple

from navcore.arrays import Float32s, Floats, Record, Records
from plant.records import WHEELS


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
    relaxation_m: float
    tyre_damping_s: float  # the carcass's damping over its stiffness, at rest
    anti_lock: bool
    measured_tyre: int  # a row of `Dynamics.tyres`, or -1 for the generic tyre

    # `full` only
    unsprung_kg: float
    sprung_roll_kgm2: float
    heave_pitch: Annotated[Floats, 3]  # the inverse of their mass matrix: zz, zy, yy
    travel_m: float
    stop_npm: float
    tyre_npm: float
    tyre_nspm: float
    radius_m: float
    underside_x_m: Annotated[Floats, 9]  # from the centre of gravity, from tail to nose
    underside_z_m: Annotated[Floats, 9]
    sliding_lift_m: Annotated[Floats, 9]  # how far a ramp may lift each of these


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
    secant_n: float  # `force_x_n` over `felt_x`
    use: float  # combined slip over its peak
    squeeze_m: float  # of the tyre, vertically
    normal: Annotated[Floats, 3]  # of the ground, in body axes
    ahead: Annotated[Floats, 3]  # along the wheel on the ground, likewise
    left: Annotated[Floats, 3]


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

    tracked_mps: float  # the speed that the acceleration command has asked for so far
    force_n: float  # asked of the wheels in the chosen direction; negative brakes
    holding_n: float  # brake force that only resists rolling the wrong way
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
    tyres: Records | None
    """`MagicFormula` of the tyres read from files. With None, their code is not compiled."""
