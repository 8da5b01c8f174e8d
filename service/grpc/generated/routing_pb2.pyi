from service.grpc.generated import common_pb2 as _common_pb2
from service.grpc.generated import dispatch_pb2 as _dispatch_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Coordinates(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    COORDINATES_MAP: _ClassVar[Coordinates]
    COORDINATES_LONLAT: _ClassVar[Coordinates]
    COORDINATES_LATLON: _ClassVar[Coordinates]
COORDINATES_MAP: Coordinates
COORDINATES_LONLAT: Coordinates
COORDINATES_LATLON: Coordinates

class UploadMapRequest(_message.Message):
    __slots__ = ("spec", "file")
    SPEC_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    spec: MapSpec
    file: _common_pb2.FilePiece
    def __init__(self, spec: _Optional[_Union[MapSpec, _Mapping]] = ..., file: _Optional[_Union[_common_pb2.FilePiece, _Mapping]] = ...) -> None: ...

class MapSpec(_message.Message):
    __slots__ = ("paths", "dem", "terrain", "landcover", "landcover_table", "surfaces", "no_go", "tracks", "soil", "sea")
    PATHS_FIELD_NUMBER: _ClassVar[int]
    DEM_FIELD_NUMBER: _ClassVar[int]
    TERRAIN_FIELD_NUMBER: _ClassVar[int]
    LANDCOVER_FIELD_NUMBER: _ClassVar[int]
    LANDCOVER_TABLE_FIELD_NUMBER: _ClassVar[int]
    SURFACES_FIELD_NUMBER: _ClassVar[int]
    NO_GO_FIELD_NUMBER: _ClassVar[int]
    TRACKS_FIELD_NUMBER: _ClassVar[int]
    SOIL_FIELD_NUMBER: _ClassVar[int]
    SEA_FIELD_NUMBER: _ClassVar[int]
    paths: _containers.RepeatedScalarFieldContainer[str]
    dem: _containers.RepeatedScalarFieldContainer[str]
    terrain: _common_pb2.TerrainOptions
    landcover: str
    landcover_table: str
    surfaces: _containers.RepeatedScalarFieldContainer[str]
    no_go: _containers.RepeatedScalarFieldContainer[str]
    tracks: _containers.RepeatedScalarFieldContainer[str]
    soil: str
    sea: str
    def __init__(self, paths: _Optional[_Iterable[str]] = ..., dem: _Optional[_Iterable[str]] = ..., terrain: _Optional[_Union[_common_pb2.TerrainOptions, _Mapping]] = ..., landcover: _Optional[str] = ..., landcover_table: _Optional[str] = ..., surfaces: _Optional[_Iterable[str]] = ..., no_go: _Optional[_Iterable[str]] = ..., tracks: _Optional[_Iterable[str]] = ..., soil: _Optional[str] = ..., sea: _Optional[str] = ...) -> None: ...

class GetMapRequest(_message.Message):
    __slots__ = ("map_id",)
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    def __init__(self, map_id: _Optional[str] = ...) -> None: ...

class MapInfo(_message.Message):
    __slots__ = ("map_id", "frame", "grid", "roads_json")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    ROADS_JSON_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    frame: _common_pb2.Frame
    grid: Grid
    roads_json: str
    def __init__(self, map_id: _Optional[str] = ..., frame: _Optional[_Union[_common_pb2.Frame, _Mapping]] = ..., grid: _Optional[_Union[Grid, _Mapping]] = ..., roads_json: _Optional[str] = ...) -> None: ...

class Grid(_message.Message):
    __slots__ = ("rows", "cols", "transform", "frame")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    rows: int
    cols: int
    transform: _containers.RepeatedScalarFieldContainer[float]
    frame: _common_pb2.Frame
    def __init__(self, rows: _Optional[int] = ..., cols: _Optional[int] = ..., transform: _Optional[_Iterable[float]] = ..., frame: _Optional[_Union[_common_pb2.Frame, _Mapping]] = ...) -> None: ...

class Vehicle(_message.Message):
    __slots__ = ("preset", "description")
    PRESET_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    preset: str
    description: str
    def __init__(self, preset: _Optional[str] = ..., description: _Optional[str] = ...) -> None: ...

class RouteOptions(_message.Message):
    __slots__ = ("objective", "time_weight_kw", "limits", "grid_path", "coarse", "compare", "speed_mps", "c_rr", "payload_kg", "payload_share", "charge", "reserve", "grip", "tip_margin", "risk_weight", "clearance_m", "snap_m", "max_grade", "max_side_slope", "min_radius_m", "avoid", "depart", "turn_round", "temperature_c", "wind", "road_state", "battery_health", "preconditioned", "air_density_kgpm3", "driver", "alternatives")
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    TIME_WEIGHT_KW_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    GRID_PATH_FIELD_NUMBER: _ClassVar[int]
    COARSE_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    SPEED_MPS_FIELD_NUMBER: _ClassVar[int]
    C_RR_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_KG_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_SHARE_FIELD_NUMBER: _ClassVar[int]
    CHARGE_FIELD_NUMBER: _ClassVar[int]
    RESERVE_FIELD_NUMBER: _ClassVar[int]
    GRIP_FIELD_NUMBER: _ClassVar[int]
    TIP_MARGIN_FIELD_NUMBER: _ClassVar[int]
    RISK_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    CLEARANCE_M_FIELD_NUMBER: _ClassVar[int]
    SNAP_M_FIELD_NUMBER: _ClassVar[int]
    MAX_GRADE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_SLOPE_FIELD_NUMBER: _ClassVar[int]
    MIN_RADIUS_M_FIELD_NUMBER: _ClassVar[int]
    AVOID_FIELD_NUMBER: _ClassVar[int]
    DEPART_FIELD_NUMBER: _ClassVar[int]
    TURN_ROUND_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    WIND_FIELD_NUMBER: _ClassVar[int]
    ROAD_STATE_FIELD_NUMBER: _ClassVar[int]
    BATTERY_HEALTH_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONED_FIELD_NUMBER: _ClassVar[int]
    AIR_DENSITY_KGPM3_FIELD_NUMBER: _ClassVar[int]
    DRIVER_FIELD_NUMBER: _ClassVar[int]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    objective: str
    time_weight_kw: float
    limits: str
    grid_path: bool
    coarse: bool
    compare: bool
    speed_mps: float
    c_rr: float
    payload_kg: float
    payload_share: float
    charge: float
    reserve: float
    grip: float
    tip_margin: float
    risk_weight: float
    clearance_m: float
    snap_m: float
    max_grade: float
    max_side_slope: float
    min_radius_m: float
    avoid: _containers.RepeatedScalarFieldContainer[str]
    depart: str
    turn_round: bool
    temperature_c: float
    wind: _containers.RepeatedScalarFieldContainer[float]
    road_state: str
    battery_health: float
    preconditioned: bool
    air_density_kgpm3: float
    driver: str
    alternatives: int
    def __init__(self, objective: _Optional[str] = ..., time_weight_kw: _Optional[float] = ..., limits: _Optional[str] = ..., grid_path: _Optional[bool] = ..., coarse: _Optional[bool] = ..., compare: _Optional[bool] = ..., speed_mps: _Optional[float] = ..., c_rr: _Optional[float] = ..., payload_kg: _Optional[float] = ..., payload_share: _Optional[float] = ..., charge: _Optional[float] = ..., reserve: _Optional[float] = ..., grip: _Optional[float] = ..., tip_margin: _Optional[float] = ..., risk_weight: _Optional[float] = ..., clearance_m: _Optional[float] = ..., snap_m: _Optional[float] = ..., max_grade: _Optional[float] = ..., max_side_slope: _Optional[float] = ..., min_radius_m: _Optional[float] = ..., avoid: _Optional[_Iterable[str]] = ..., depart: _Optional[str] = ..., turn_round: _Optional[bool] = ..., temperature_c: _Optional[float] = ..., wind: _Optional[_Iterable[float]] = ..., road_state: _Optional[str] = ..., battery_health: _Optional[float] = ..., preconditioned: _Optional[bool] = ..., air_density_kgpm3: _Optional[float] = ..., driver: _Optional[str] = ..., alternatives: _Optional[int] = ...) -> None: ...

class TerrainQuery(_message.Message):
    __slots__ = ("map_id", "vehicle", "options", "prepare", "verify")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    PREPARE_FIELD_NUMBER: _ClassVar[int]
    VERIFY_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    vehicle: Vehicle
    options: RouteOptions
    prepare: bool
    verify: bool
    def __init__(self, map_id: _Optional[str] = ..., vehicle: _Optional[_Union[Vehicle, _Mapping]] = ..., options: _Optional[_Union[RouteOptions, _Mapping]] = ..., prepare: _Optional[bool] = ..., verify: _Optional[bool] = ...) -> None: ...

class TerrainSummary(_message.Message):
    __slots__ = ("rows", "cols", "cell_x_m", "cell_y_m", "crs", "bounds", "height_min_m", "height_max_m", "slope_median", "slope_p95", "slope_limit", "nodata_fraction", "infeasible_fraction")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    CELL_X_M_FIELD_NUMBER: _ClassVar[int]
    CELL_Y_M_FIELD_NUMBER: _ClassVar[int]
    CRS_FIELD_NUMBER: _ClassVar[int]
    BOUNDS_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_MIN_M_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_MAX_M_FIELD_NUMBER: _ClassVar[int]
    SLOPE_MEDIAN_FIELD_NUMBER: _ClassVar[int]
    SLOPE_P95_FIELD_NUMBER: _ClassVar[int]
    SLOPE_LIMIT_FIELD_NUMBER: _ClassVar[int]
    NODATA_FRACTION_FIELD_NUMBER: _ClassVar[int]
    INFEASIBLE_FRACTION_FIELD_NUMBER: _ClassVar[int]
    rows: int
    cols: int
    cell_x_m: float
    cell_y_m: float
    crs: str
    bounds: _containers.RepeatedScalarFieldContainer[float]
    height_min_m: float
    height_max_m: float
    slope_median: float
    slope_p95: float
    slope_limit: float
    nodata_fraction: float
    infeasible_fraction: float
    def __init__(self, rows: _Optional[int] = ..., cols: _Optional[int] = ..., cell_x_m: _Optional[float] = ..., cell_y_m: _Optional[float] = ..., crs: _Optional[str] = ..., bounds: _Optional[_Iterable[float]] = ..., height_min_m: _Optional[float] = ..., height_max_m: _Optional[float] = ..., slope_median: _Optional[float] = ..., slope_p95: _Optional[float] = ..., slope_limit: _Optional[float] = ..., nodata_fraction: _Optional[float] = ..., infeasible_fraction: _Optional[float] = ...) -> None: ...

class ReadPlanesRequest(_message.Message):
    __slots__ = ("query", "names")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    query: TerrainQuery
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, query: _Optional[_Union[TerrainQuery, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ...) -> None: ...

class PlaneRows(_message.Message):
    __slots__ = ("name", "first_row", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    first_row: int
    values: bytes
    def __init__(self, name: _Optional[str] = ..., first_row: _Optional[int] = ..., values: _Optional[bytes] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: float
    y: float
    def __init__(self, x: _Optional[float] = ..., y: _Optional[float] = ...) -> None: ...

class Trip(_message.Message):
    __slots__ = ("start", "goal", "vias", "start_heading_rad", "goal_heading_rad", "name", "coordinates", "vehicle", "payload_kg", "charge")
    START_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    VIAS_FIELD_NUMBER: _ClassVar[int]
    START_HEADING_RAD_FIELD_NUMBER: _ClassVar[int]
    GOAL_HEADING_RAD_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_KG_FIELD_NUMBER: _ClassVar[int]
    CHARGE_FIELD_NUMBER: _ClassVar[int]
    start: Point
    goal: Point
    vias: _containers.RepeatedCompositeFieldContainer[Point]
    start_heading_rad: float
    goal_heading_rad: float
    name: str
    coordinates: Coordinates
    vehicle: Vehicle
    payload_kg: float
    charge: float
    def __init__(self, start: _Optional[_Union[Point, _Mapping]] = ..., goal: _Optional[_Union[Point, _Mapping]] = ..., vias: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., start_heading_rad: _Optional[float] = ..., goal_heading_rad: _Optional[float] = ..., name: _Optional[str] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., vehicle: _Optional[_Union[Vehicle, _Mapping]] = ..., payload_kg: _Optional[float] = ..., charge: _Optional[float] = ...) -> None: ...

class Charger(_message.Message):
    __slots__ = ("point", "coordinates", "power_kw", "name", "ac")
    POINT_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    POWER_KW_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    AC_FIELD_NUMBER: _ClassVar[int]
    point: Point
    coordinates: Coordinates
    power_kw: float
    name: str
    ac: bool
    def __init__(self, point: _Optional[_Union[Point, _Mapping]] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., power_kw: _Optional[float] = ..., name: _Optional[str] = ..., ac: _Optional[bool] = ...) -> None: ...

class PlanRouteRequest(_message.Message):
    __slots__ = ("query", "trip", "drive", "omit_path", "with_geometry", "with_steps", "chargers")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    TRIP_FIELD_NUMBER: _ClassVar[int]
    DRIVE_FIELD_NUMBER: _ClassVar[int]
    OMIT_PATH_FIELD_NUMBER: _ClassVar[int]
    WITH_GEOMETRY_FIELD_NUMBER: _ClassVar[int]
    WITH_STEPS_FIELD_NUMBER: _ClassVar[int]
    CHARGERS_FIELD_NUMBER: _ClassVar[int]
    query: TerrainQuery
    trip: Trip
    drive: str
    omit_path: bool
    with_geometry: bool
    with_steps: bool
    chargers: _containers.RepeatedCompositeFieldContainer[Charger]
    def __init__(self, query: _Optional[_Union[TerrainQuery, _Mapping]] = ..., trip: _Optional[_Union[Trip, _Mapping]] = ..., drive: _Optional[str] = ..., omit_path: _Optional[bool] = ..., with_geometry: _Optional[bool] = ..., with_steps: _Optional[bool] = ..., chargers: _Optional[_Iterable[_Union[Charger, _Mapping]]] = ...) -> None: ...

class PlanRoutesRequest(_message.Message):
    __slots__ = ("query", "trips", "drive", "omit_path", "with_geometry", "with_steps", "chargers")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    DRIVE_FIELD_NUMBER: _ClassVar[int]
    OMIT_PATH_FIELD_NUMBER: _ClassVar[int]
    WITH_GEOMETRY_FIELD_NUMBER: _ClassVar[int]
    WITH_STEPS_FIELD_NUMBER: _ClassVar[int]
    CHARGERS_FIELD_NUMBER: _ClassVar[int]
    query: TerrainQuery
    trips: _containers.RepeatedCompositeFieldContainer[Trip]
    drive: str
    omit_path: bool
    with_geometry: bool
    with_steps: bool
    chargers: _containers.RepeatedCompositeFieldContainer[Charger]
    def __init__(self, query: _Optional[_Union[TerrainQuery, _Mapping]] = ..., trips: _Optional[_Iterable[_Union[Trip, _Mapping]]] = ..., drive: _Optional[str] = ..., omit_path: _Optional[bool] = ..., with_geometry: _Optional[bool] = ..., with_steps: _Optional[bool] = ..., chargers: _Optional[_Iterable[_Union[Charger, _Mapping]]] = ...) -> None: ...

class DrawnLine(_message.Message):
    __slots__ = ("x", "y", "name")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    name: str
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., name: _Optional[str] = ...) -> None: ...

class CheckLinesRequest(_message.Message):
    __slots__ = ("query", "lines", "drive")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    DRIVE_FIELD_NUMBER: _ClassVar[int]
    query: TerrainQuery
    lines: _containers.RepeatedCompositeFieldContainer[DrawnLine]
    drive: str
    def __init__(self, query: _Optional[_Union[TerrainQuery, _Mapping]] = ..., lines: _Optional[_Iterable[_Union[DrawnLine, _Mapping]]] = ..., drive: _Optional[str] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("cause", "from_m", "to_m", "x", "y", "reason", "value", "limit")
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    FROM_M_FIELD_NUMBER: _ClassVar[int]
    TO_M_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    cause: str
    from_m: float
    to_m: float
    x: float
    y: float
    reason: str
    value: float
    limit: float
    def __init__(self, cause: _Optional[str] = ..., from_m: _Optional[float] = ..., to_m: _Optional[float] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., reason: _Optional[str] = ..., value: _Optional[float] = ..., limit: _Optional[float] = ...) -> None: ...

class Route(_message.Message):
    __slots__ = ("status", "reason", "name", "cost", "length_m", "climb_m", "descent_m", "max_grade", "max_side_slope", "time_s", "energy_kj", "energy_kj_per_km", "recovered_kj", "lowest_charge", "final_charge", "start_snap_m", "goal_snap_m", "approximate", "notes", "ledger_kj", "shortest", "ways", "path", "driven_json", "reason_code", "via_distances_m", "legs", "steps", "vehicle", "payload_kg", "objective", "shortest_route", "alternatives", "geometry", "verified", "problems", "energy_kwh", "fuel_l", "co2_kg", "fuel", "fuel_j_per_l", "stops", "charging_s")
    class LedgerKjEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ShortestEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    STATUS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    CLIMB_M_FIELD_NUMBER: _ClassVar[int]
    DESCENT_M_FIELD_NUMBER: _ClassVar[int]
    MAX_GRADE_FIELD_NUMBER: _ClassVar[int]
    MAX_SIDE_SLOPE_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_PER_KM_FIELD_NUMBER: _ClassVar[int]
    RECOVERED_KJ_FIELD_NUMBER: _ClassVar[int]
    LOWEST_CHARGE_FIELD_NUMBER: _ClassVar[int]
    FINAL_CHARGE_FIELD_NUMBER: _ClassVar[int]
    START_SNAP_M_FIELD_NUMBER: _ClassVar[int]
    GOAL_SNAP_M_FIELD_NUMBER: _ClassVar[int]
    APPROXIMATE_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    LEDGER_KJ_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_FIELD_NUMBER: _ClassVar[int]
    WAYS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    DRIVEN_JSON_FIELD_NUMBER: _ClassVar[int]
    REASON_CODE_FIELD_NUMBER: _ClassVar[int]
    VIA_DISTANCES_M_FIELD_NUMBER: _ClassVar[int]
    LEGS_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_KG_FIELD_NUMBER: _ClassVar[int]
    OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_ROUTE_FIELD_NUMBER: _ClassVar[int]
    ALTERNATIVES_FIELD_NUMBER: _ClassVar[int]
    GEOMETRY_FIELD_NUMBER: _ClassVar[int]
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KWH_FIELD_NUMBER: _ClassVar[int]
    FUEL_L_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    FUEL_FIELD_NUMBER: _ClassVar[int]
    FUEL_J_PER_L_FIELD_NUMBER: _ClassVar[int]
    STOPS_FIELD_NUMBER: _ClassVar[int]
    CHARGING_S_FIELD_NUMBER: _ClassVar[int]
    status: str
    reason: str
    name: str
    cost: float
    length_m: float
    climb_m: float
    descent_m: float
    max_grade: float
    max_side_slope: float
    time_s: float
    energy_kj: float
    energy_kj_per_km: float
    recovered_kj: float
    lowest_charge: float
    final_charge: float
    start_snap_m: float
    goal_snap_m: float
    approximate: bool
    notes: _containers.RepeatedScalarFieldContainer[str]
    ledger_kj: _containers.ScalarMap[str, float]
    shortest: _containers.ScalarMap[str, float]
    ways: _containers.RepeatedScalarFieldContainer[str]
    path: Path
    driven_json: str
    reason_code: str
    via_distances_m: _containers.RepeatedScalarFieldContainer[float]
    legs: _containers.RepeatedCompositeFieldContainer[Leg]
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    vehicle: str
    payload_kg: float
    objective: str
    shortest_route: Route
    alternatives: _containers.RepeatedCompositeFieldContainer[Route]
    geometry: _containers.RepeatedScalarFieldContainer[float]
    verified: bool
    problems: _containers.RepeatedCompositeFieldContainer[Problem]
    energy_kwh: float
    fuel_l: float
    co2_kg: float
    fuel: str
    fuel_j_per_l: float
    stops: _containers.RepeatedCompositeFieldContainer[_dispatch_pb2.TourStop]
    charging_s: float
    def __init__(self, status: _Optional[str] = ..., reason: _Optional[str] = ..., name: _Optional[str] = ..., cost: _Optional[float] = ..., length_m: _Optional[float] = ..., climb_m: _Optional[float] = ..., descent_m: _Optional[float] = ..., max_grade: _Optional[float] = ..., max_side_slope: _Optional[float] = ..., time_s: _Optional[float] = ..., energy_kj: _Optional[float] = ..., energy_kj_per_km: _Optional[float] = ..., recovered_kj: _Optional[float] = ..., lowest_charge: _Optional[float] = ..., final_charge: _Optional[float] = ..., start_snap_m: _Optional[float] = ..., goal_snap_m: _Optional[float] = ..., approximate: _Optional[bool] = ..., notes: _Optional[_Iterable[str]] = ..., ledger_kj: _Optional[_Mapping[str, float]] = ..., shortest: _Optional[_Mapping[str, float]] = ..., ways: _Optional[_Iterable[str]] = ..., path: _Optional[_Union[Path, _Mapping]] = ..., driven_json: _Optional[str] = ..., reason_code: _Optional[str] = ..., via_distances_m: _Optional[_Iterable[float]] = ..., legs: _Optional[_Iterable[_Union[Leg, _Mapping]]] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., vehicle: _Optional[str] = ..., payload_kg: _Optional[float] = ..., objective: _Optional[str] = ..., shortest_route: _Optional[_Union[Route, _Mapping]] = ..., alternatives: _Optional[_Iterable[_Union[Route, _Mapping]]] = ..., geometry: _Optional[_Iterable[float]] = ..., verified: _Optional[bool] = ..., problems: _Optional[_Iterable[_Union[Problem, _Mapping]]] = ..., energy_kwh: _Optional[float] = ..., fuel_l: _Optional[float] = ..., co2_kg: _Optional[float] = ..., fuel: _Optional[str] = ..., fuel_j_per_l: _Optional[float] = ..., stops: _Optional[_Iterable[_Union[_dispatch_pb2.TourStop, _Mapping]]] = ..., charging_s: _Optional[float] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("name", "ref", "instruction", "length_m", "time_s", "energy_kj", "from_m", "leg", "x", "y", "type", "modifier", "exit", "mode", "bearing_before_deg", "bearing_after_deg", "energy_kwh", "fuel_l", "co2_kg")
    NAME_FIELD_NUMBER: _ClassVar[int]
    REF_FIELD_NUMBER: _ClassVar[int]
    INSTRUCTION_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    FROM_M_FIELD_NUMBER: _ClassVar[int]
    LEG_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    MODIFIER_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    BEARING_BEFORE_DEG_FIELD_NUMBER: _ClassVar[int]
    BEARING_AFTER_DEG_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KWH_FIELD_NUMBER: _ClassVar[int]
    FUEL_L_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    name: str
    ref: str
    instruction: str
    length_m: float
    time_s: float
    energy_kj: float
    from_m: float
    leg: int
    x: float
    y: float
    type: str
    modifier: str
    exit: int
    mode: str
    bearing_before_deg: int
    bearing_after_deg: int
    energy_kwh: float
    fuel_l: float
    co2_kg: float
    def __init__(self, name: _Optional[str] = ..., ref: _Optional[str] = ..., instruction: _Optional[str] = ..., length_m: _Optional[float] = ..., time_s: _Optional[float] = ..., energy_kj: _Optional[float] = ..., from_m: _Optional[float] = ..., leg: _Optional[int] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., type: _Optional[str] = ..., modifier: _Optional[str] = ..., exit: _Optional[int] = ..., mode: _Optional[str] = ..., bearing_before_deg: _Optional[int] = ..., bearing_after_deg: _Optional[int] = ..., energy_kwh: _Optional[float] = ..., fuel_l: _Optional[float] = ..., co2_kg: _Optional[float] = ...) -> None: ...

class Leg(_message.Message):
    __slots__ = ("energy_kwh", "fuel_l", "co2_kg", "length_m", "time_s", "energy_kj")
    ENERGY_KWH_FIELD_NUMBER: _ClassVar[int]
    FUEL_L_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    energy_kwh: float
    fuel_l: float
    co2_kg: float
    length_m: float
    time_s: float
    energy_kj: float
    def __init__(self, energy_kwh: _Optional[float] = ..., fuel_l: _Optional[float] = ..., co2_kg: _Optional[float] = ..., length_m: _Optional[float] = ..., time_s: _Optional[float] = ..., energy_kj: _Optional[float] = ...) -> None: ...

class Path(_message.Message):
    __slots__ = ("x", "y", "x_m", "y_m", "z_m", "heading_rad", "curvature_per_m", "distance_m", "speed_mps", "time_s", "energy_kj", "charge", "side_slope", "on_road")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    X_M_FIELD_NUMBER: _ClassVar[int]
    Y_M_FIELD_NUMBER: _ClassVar[int]
    Z_M_FIELD_NUMBER: _ClassVar[int]
    HEADING_RAD_FIELD_NUMBER: _ClassVar[int]
    CURVATURE_PER_M_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    SPEED_MPS_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    CHARGE_FIELD_NUMBER: _ClassVar[int]
    SIDE_SLOPE_FIELD_NUMBER: _ClassVar[int]
    ON_ROAD_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    x_m: _containers.RepeatedScalarFieldContainer[float]
    y_m: _containers.RepeatedScalarFieldContainer[float]
    z_m: _containers.RepeatedScalarFieldContainer[float]
    heading_rad: _containers.RepeatedScalarFieldContainer[float]
    curvature_per_m: _containers.RepeatedScalarFieldContainer[float]
    distance_m: _containers.RepeatedScalarFieldContainer[float]
    speed_mps: _containers.RepeatedScalarFieldContainer[float]
    time_s: _containers.RepeatedScalarFieldContainer[float]
    energy_kj: _containers.RepeatedScalarFieldContainer[float]
    charge: _containers.RepeatedScalarFieldContainer[float]
    side_slope: _containers.RepeatedScalarFieldContainer[float]
    on_road: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., x_m: _Optional[_Iterable[float]] = ..., y_m: _Optional[_Iterable[float]] = ..., z_m: _Optional[_Iterable[float]] = ..., heading_rad: _Optional[_Iterable[float]] = ..., curvature_per_m: _Optional[_Iterable[float]] = ..., distance_m: _Optional[_Iterable[float]] = ..., speed_mps: _Optional[_Iterable[float]] = ..., time_s: _Optional[_Iterable[float]] = ..., energy_kj: _Optional[_Iterable[float]] = ..., charge: _Optional[_Iterable[float]] = ..., side_slope: _Optional[_Iterable[float]] = ..., on_road: _Optional[_Iterable[bool]] = ...) -> None: ...

class MatrixRequest(_message.Message):
    __slots__ = ("query", "origins", "destinations", "coordinates", "metrics", "payloads_kg")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    ORIGINS_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_KG_FIELD_NUMBER: _ClassVar[int]
    query: TerrainQuery
    origins: _containers.RepeatedCompositeFieldContainer[Point]
    destinations: _containers.RepeatedCompositeFieldContainer[Point]
    coordinates: Coordinates
    metrics: _containers.RepeatedScalarFieldContainer[str]
    payloads_kg: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, query: _Optional[_Union[TerrainQuery, _Mapping]] = ..., origins: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., destinations: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., metrics: _Optional[_Iterable[str]] = ..., payloads_kg: _Optional[_Iterable[float]] = ...) -> None: ...

class MatrixRow(_message.Message):
    __slots__ = ("cost", "unit", "problems", "time_s", "energy_kj", "length_m", "payloads", "energy_kwh", "fuel_l", "co2_kg")
    COST_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    PAYLOADS_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KWH_FIELD_NUMBER: _ClassVar[int]
    FUEL_L_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    cost: _containers.RepeatedScalarFieldContainer[float]
    unit: str
    problems: _containers.RepeatedScalarFieldContainer[str]
    time_s: _containers.RepeatedScalarFieldContainer[float]
    energy_kj: _containers.RepeatedScalarFieldContainer[float]
    length_m: _containers.RepeatedScalarFieldContainer[float]
    payloads: _containers.RepeatedCompositeFieldContainer[PayloadRow]
    energy_kwh: _containers.RepeatedScalarFieldContainer[float]
    fuel_l: _containers.RepeatedScalarFieldContainer[float]
    co2_kg: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, cost: _Optional[_Iterable[float]] = ..., unit: _Optional[str] = ..., problems: _Optional[_Iterable[str]] = ..., time_s: _Optional[_Iterable[float]] = ..., energy_kj: _Optional[_Iterable[float]] = ..., length_m: _Optional[_Iterable[float]] = ..., payloads: _Optional[_Iterable[_Union[PayloadRow, _Mapping]]] = ..., energy_kwh: _Optional[_Iterable[float]] = ..., fuel_l: _Optional[_Iterable[float]] = ..., co2_kg: _Optional[_Iterable[float]] = ...) -> None: ...

class PayloadRow(_message.Message):
    __slots__ = ("payload_kg", "energy_kj")
    PAYLOAD_KG_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    payload_kg: float
    energy_kj: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, payload_kg: _Optional[float] = ..., energy_kj: _Optional[_Iterable[float]] = ...) -> None: ...

class ReachRequest(_message.Message):
    __slots__ = ("query", "origin", "coordinates", "budget", "round_trip")
    QUERY_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    ROUND_TRIP_FIELD_NUMBER: _ClassVar[int]
    query: TerrainQuery
    origin: Point
    coordinates: Coordinates
    budget: float
    round_trip: bool
    def __init__(self, query: _Optional[_Union[TerrainQuery, _Mapping]] = ..., origin: _Optional[_Union[Point, _Mapping]] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., budget: _Optional[float] = ..., round_trip: _Optional[bool] = ...) -> None: ...

class ReachPart(_message.Message):
    __slots__ = ("area", "cost")
    AREA_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    area: ReachArea
    cost: PlaneRows
    def __init__(self, area: _Optional[_Union[ReachArea, _Mapping]] = ..., cost: _Optional[_Union[PlaneRows, _Mapping]] = ...) -> None: ...

class ReachArea(_message.Message):
    __slots__ = ("origin", "budget", "unit", "area_wkb", "lines_wkb", "grid", "area_km2", "road_km")
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    AREA_WKB_FIELD_NUMBER: _ClassVar[int]
    LINES_WKB_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    AREA_KM2_FIELD_NUMBER: _ClassVar[int]
    ROAD_KM_FIELD_NUMBER: _ClassVar[int]
    origin: Point
    budget: float
    unit: str
    area_wkb: bytes
    lines_wkb: bytes
    grid: Grid
    area_km2: float
    road_km: float
    def __init__(self, origin: _Optional[_Union[Point, _Mapping]] = ..., budget: _Optional[float] = ..., unit: _Optional[str] = ..., area_wkb: _Optional[bytes] = ..., lines_wkb: _Optional[bytes] = ..., grid: _Optional[_Union[Grid, _Mapping]] = ..., area_km2: _Optional[float] = ..., road_km: _Optional[float] = ...) -> None: ...

class MatchRequest(_message.Message):
    __slots__ = ("map_id", "x", "y", "time_s", "coordinates", "resumes", "noise_m")
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    COORDINATES_FIELD_NUMBER: _ClassVar[int]
    RESUMES_FIELD_NUMBER: _ClassVar[int]
    NOISE_M_FIELD_NUMBER: _ClassVar[int]
    map_id: str
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    time_s: _containers.RepeatedScalarFieldContainer[float]
    coordinates: Coordinates
    resumes: _containers.RepeatedScalarFieldContainer[int]
    noise_m: float
    def __init__(self, map_id: _Optional[str] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., time_s: _Optional[_Iterable[float]] = ..., coordinates: _Optional[_Union[Coordinates, str]] = ..., resumes: _Optional[_Iterable[int]] = ..., noise_m: _Optional[float] = ...) -> None: ...

class Match(_message.Message):
    __slots__ = ("length_m", "climb_m", "descent_m", "ways", "interruptions", "noise_m", "fix_distances_m", "x", "y", "z_m", "distance_m", "on_road", "resumes")
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    CLIMB_M_FIELD_NUMBER: _ClassVar[int]
    DESCENT_M_FIELD_NUMBER: _ClassVar[int]
    WAYS_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTIONS_FIELD_NUMBER: _ClassVar[int]
    NOISE_M_FIELD_NUMBER: _ClassVar[int]
    FIX_DISTANCES_M_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_M_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    ON_ROAD_FIELD_NUMBER: _ClassVar[int]
    RESUMES_FIELD_NUMBER: _ClassVar[int]
    length_m: float
    climb_m: float
    descent_m: float
    ways: _containers.RepeatedScalarFieldContainer[str]
    interruptions: _containers.RepeatedCompositeFieldContainer[Interruption]
    noise_m: float
    fix_distances_m: _containers.RepeatedScalarFieldContainer[float]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    z_m: _containers.RepeatedScalarFieldContainer[float]
    distance_m: _containers.RepeatedScalarFieldContainer[float]
    on_road: _containers.RepeatedScalarFieldContainer[bool]
    resumes: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, length_m: _Optional[float] = ..., climb_m: _Optional[float] = ..., descent_m: _Optional[float] = ..., ways: _Optional[_Iterable[str]] = ..., interruptions: _Optional[_Iterable[_Union[Interruption, _Mapping]]] = ..., noise_m: _Optional[float] = ..., fix_distances_m: _Optional[_Iterable[float]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., z_m: _Optional[_Iterable[float]] = ..., distance_m: _Optional[_Iterable[float]] = ..., on_road: _Optional[_Iterable[bool]] = ..., resumes: _Optional[_Iterable[bool]] = ...) -> None: ...

class Interruption(_message.Message):
    __slots__ = ("cause", "start_s", "end_s", "start_m", "length_m")
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    START_S_FIELD_NUMBER: _ClassVar[int]
    END_S_FIELD_NUMBER: _ClassVar[int]
    START_M_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    cause: str
    start_s: float
    end_s: float
    start_m: float
    length_m: float
    def __init__(self, cause: _Optional[str] = ..., start_s: _Optional[float] = ..., end_s: _Optional[float] = ..., start_m: _Optional[float] = ..., length_m: _Optional[float] = ...) -> None: ...
