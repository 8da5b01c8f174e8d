from service.grpc.generated import routing_pb2 as _routing_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SpeedTrace(_message.Message):
    __slots__ = ("name", "time_s", "speed_mps", "grade", "paused", "ambient_c", "height_m", "heading_rad")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    SPEED_MPS_FIELD_NUMBER: _ClassVar[int]
    GRADE_FIELD_NUMBER: _ClassVar[int]
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    AMBIENT_C_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_M_FIELD_NUMBER: _ClassVar[int]
    HEADING_RAD_FIELD_NUMBER: _ClassVar[int]
    name: str
    time_s: _containers.RepeatedScalarFieldContainer[float]
    speed_mps: _containers.RepeatedScalarFieldContainer[float]
    grade: _containers.RepeatedScalarFieldContainer[float]
    paused: _containers.RepeatedScalarFieldContainer[bool]
    ambient_c: _containers.RepeatedScalarFieldContainer[float]
    height_m: _containers.RepeatedScalarFieldContainer[float]
    heading_rad: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., time_s: _Optional[_Iterable[float]] = ..., speed_mps: _Optional[_Iterable[float]] = ..., grade: _Optional[_Iterable[float]] = ..., paused: _Optional[_Iterable[bool]] = ..., ambient_c: _Optional[_Iterable[float]] = ..., height_m: _Optional[_Iterable[float]] = ..., heading_rad: _Optional[_Iterable[float]] = ...) -> None: ...

class MeasuredTrip(_message.Message):
    __slots__ = ("trace", "used", "rows", "unit", "payload_kg")
    TRACE_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_KG_FIELD_NUMBER: _ClassVar[int]
    trace: SpeedTrace
    used: _containers.RepeatedScalarFieldContainer[float]
    rows: _containers.RepeatedScalarFieldContainer[int]
    unit: str
    payload_kg: float
    def __init__(self, trace: _Optional[_Union[SpeedTrace, _Mapping]] = ..., used: _Optional[_Iterable[float]] = ..., rows: _Optional[_Iterable[int]] = ..., unit: _Optional[str] = ..., payload_kg: _Optional[float] = ...) -> None: ...

class FitConditions(_message.Message):
    __slots__ = ("payload_kg", "temperature_c", "wind", "road_state", "battery_health", "preconditioned", "air_density_kgpm3")
    PAYLOAD_KG_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    WIND_FIELD_NUMBER: _ClassVar[int]
    ROAD_STATE_FIELD_NUMBER: _ClassVar[int]
    BATTERY_HEALTH_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONED_FIELD_NUMBER: _ClassVar[int]
    AIR_DENSITY_KGPM3_FIELD_NUMBER: _ClassVar[int]
    payload_kg: float
    temperature_c: float
    wind: _containers.RepeatedScalarFieldContainer[float]
    road_state: str
    battery_health: float
    preconditioned: bool
    air_density_kgpm3: float
    def __init__(self, payload_kg: _Optional[float] = ..., temperature_c: _Optional[float] = ..., wind: _Optional[_Iterable[float]] = ..., road_state: _Optional[str] = ..., battery_health: _Optional[float] = ..., preconditioned: _Optional[bool] = ..., air_density_kgpm3: _Optional[float] = ...) -> None: ...

class FitRequest(_message.Message):
    __slots__ = ("vehicle", "trips", "conditions")
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    vehicle: _routing_pb2.Vehicle
    trips: _containers.RepeatedCompositeFieldContainer[MeasuredTrip]
    conditions: FitConditions
    def __init__(self, vehicle: _Optional[_Union[_routing_pb2.Vehicle, _Mapping]] = ..., trips: _Optional[_Iterable[_Union[MeasuredTrip, _Mapping]]] = ..., conditions: _Optional[_Union[FitConditions, _Mapping]] = ...) -> None: ...

class Estimate(_message.Message):
    __slots__ = ("key", "value", "prior", "uncertainty", "determined", "at_bound")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    UNCERTAINTY_FIELD_NUMBER: _ClassVar[int]
    DETERMINED_FIELD_NUMBER: _ClassVar[int]
    AT_BOUND_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: float
    prior: float
    uncertainty: float
    determined: bool
    at_bound: bool
    def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ..., prior: _Optional[float] = ..., uncertainty: _Optional[float] = ..., determined: _Optional[bool] = ..., at_bound: _Optional[bool] = ...) -> None: ...

class ConfoundedPair(_message.Message):
    __slots__ = ("first", "second")
    FIRST_FIELD_NUMBER: _ClassVar[int]
    SECOND_FIELD_NUMBER: _ClassVar[int]
    first: str
    second: str
    def __init__(self, first: _Optional[str] = ..., second: _Optional[str] = ...) -> None: ...

class TripFit(_message.Message):
    __slots__ = ("name", "distance_km", "measured_kj", "described_kj", "fitted_kj", "held_out_kj")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_KM_FIELD_NUMBER: _ClassVar[int]
    MEASURED_KJ_FIELD_NUMBER: _ClassVar[int]
    DESCRIBED_KJ_FIELD_NUMBER: _ClassVar[int]
    FITTED_KJ_FIELD_NUMBER: _ClassVar[int]
    HELD_OUT_KJ_FIELD_NUMBER: _ClassVar[int]
    name: str
    distance_km: float
    measured_kj: float
    described_kj: float
    fitted_kj: float
    held_out_kj: float
    def __init__(self, name: _Optional[str] = ..., distance_km: _Optional[float] = ..., measured_kj: _Optional[float] = ..., described_kj: _Optional[float] = ..., fitted_kj: _Optional[float] = ..., held_out_kj: _Optional[float] = ...) -> None: ...

class FitReply(_message.Message):
    __slots__ = ("vehicle", "changes_json", "estimates", "confounded", "trips", "median_error", "median_error_before", "kept_share")
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    CHANGES_JSON_FIELD_NUMBER: _ClassVar[int]
    ESTIMATES_FIELD_NUMBER: _ClassVar[int]
    CONFOUNDED_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_ERROR_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_ERROR_BEFORE_FIELD_NUMBER: _ClassVar[int]
    KEPT_SHARE_FIELD_NUMBER: _ClassVar[int]
    vehicle: _routing_pb2.Vehicle
    changes_json: str
    estimates: _containers.RepeatedCompositeFieldContainer[Estimate]
    confounded: _containers.RepeatedCompositeFieldContainer[ConfoundedPair]
    trips: _containers.RepeatedCompositeFieldContainer[TripFit]
    median_error: float
    median_error_before: float
    kept_share: float
    def __init__(self, vehicle: _Optional[_Union[_routing_pb2.Vehicle, _Mapping]] = ..., changes_json: _Optional[str] = ..., estimates: _Optional[_Iterable[_Union[Estimate, _Mapping]]] = ..., confounded: _Optional[_Iterable[_Union[ConfoundedPair, _Mapping]]] = ..., trips: _Optional[_Iterable[_Union[TripFit, _Mapping]]] = ..., median_error: _Optional[float] = ..., median_error_before: _Optional[float] = ..., kept_share: _Optional[float] = ...) -> None: ...

class TraceConditions(_message.Message):
    __slots__ = ("grip", "temperature_c", "wind", "road_state", "battery_health", "preconditioned", "air_density_kgpm3", "tolerance_mps")
    GRIP_FIELD_NUMBER: _ClassVar[int]
    TEMPERATURE_C_FIELD_NUMBER: _ClassVar[int]
    WIND_FIELD_NUMBER: _ClassVar[int]
    ROAD_STATE_FIELD_NUMBER: _ClassVar[int]
    BATTERY_HEALTH_FIELD_NUMBER: _ClassVar[int]
    PRECONDITIONED_FIELD_NUMBER: _ClassVar[int]
    AIR_DENSITY_KGPM3_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_MPS_FIELD_NUMBER: _ClassVar[int]
    grip: float
    temperature_c: float
    wind: _containers.RepeatedScalarFieldContainer[float]
    road_state: str
    battery_health: float
    preconditioned: bool
    air_density_kgpm3: float
    tolerance_mps: float
    def __init__(self, grip: _Optional[float] = ..., temperature_c: _Optional[float] = ..., wind: _Optional[_Iterable[float]] = ..., road_state: _Optional[str] = ..., battery_health: _Optional[float] = ..., preconditioned: _Optional[bool] = ..., air_density_kgpm3: _Optional[float] = ..., tolerance_mps: _Optional[float] = ...) -> None: ...

class DriveTraceRequest(_message.Message):
    __slots__ = ("vehicle", "trace", "conditions")
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    TRACE_FIELD_NUMBER: _ClassVar[int]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    vehicle: _routing_pb2.Vehicle
    trace: SpeedTrace
    conditions: TraceConditions
    def __init__(self, vehicle: _Optional[_Union[_routing_pb2.Vehicle, _Mapping]] = ..., trace: _Optional[_Union[SpeedTrace, _Mapping]] = ..., conditions: _Optional[_Union[TraceConditions, _Mapping]] = ...) -> None: ...

class TraceMiss(_message.Message):
    __slots__ = ("start_s", "end_s", "start_km", "cause", "wanted_mps", "reached_mps")
    START_S_FIELD_NUMBER: _ClassVar[int]
    END_S_FIELD_NUMBER: _ClassVar[int]
    START_KM_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    WANTED_MPS_FIELD_NUMBER: _ClassVar[int]
    REACHED_MPS_FIELD_NUMBER: _ClassVar[int]
    start_s: float
    end_s: float
    start_km: float
    cause: str
    wanted_mps: float
    reached_mps: float
    def __init__(self, start_s: _Optional[float] = ..., end_s: _Optional[float] = ..., start_km: _Optional[float] = ..., cause: _Optional[str] = ..., wanted_mps: _Optional[float] = ..., reached_mps: _Optional[float] = ...) -> None: ...

class DriveTraceReply(_message.Message):
    __slots__ = ("summary_json", "vehicle", "misses", "distance_m", "height_m", "energy_j", "stored_j", "reached_mps")
    SUMMARY_JSON_FIELD_NUMBER: _ClassVar[int]
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    MISSES_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_M_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_M_FIELD_NUMBER: _ClassVar[int]
    ENERGY_J_FIELD_NUMBER: _ClassVar[int]
    STORED_J_FIELD_NUMBER: _ClassVar[int]
    REACHED_MPS_FIELD_NUMBER: _ClassVar[int]
    summary_json: str
    vehicle: _routing_pb2.Vehicle
    misses: _containers.RepeatedCompositeFieldContainer[TraceMiss]
    distance_m: _containers.RepeatedScalarFieldContainer[float]
    height_m: _containers.RepeatedScalarFieldContainer[float]
    energy_j: _containers.RepeatedScalarFieldContainer[float]
    stored_j: _containers.RepeatedScalarFieldContainer[float]
    reached_mps: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, summary_json: _Optional[str] = ..., vehicle: _Optional[_Union[_routing_pb2.Vehicle, _Mapping]] = ..., misses: _Optional[_Iterable[_Union[TraceMiss, _Mapping]]] = ..., distance_m: _Optional[_Iterable[float]] = ..., height_m: _Optional[_Iterable[float]] = ..., energy_j: _Optional[_Iterable[float]] = ..., stored_j: _Optional[_Iterable[float]] = ..., reached_mps: _Optional[_Iterable[float]] = ...) -> None: ...
