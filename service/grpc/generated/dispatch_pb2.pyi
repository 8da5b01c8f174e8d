from service.grpc.generated import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PlanDayRequest(_message.Message):
    __slots__ = ("bundle_id", "entry", "map_id", "values_json", "search", "omit_tracks")
    BUNDLE_ID_FIELD_NUMBER: _ClassVar[int]
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    MAP_ID_FIELD_NUMBER: _ClassVar[int]
    VALUES_JSON_FIELD_NUMBER: _ClassVar[int]
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    OMIT_TRACKS_FIELD_NUMBER: _ClassVar[int]
    bundle_id: str
    entry: str
    map_id: str
    values_json: str
    search: SearchOptions
    omit_tracks: bool
    def __init__(self, bundle_id: _Optional[str] = ..., entry: _Optional[str] = ..., map_id: _Optional[str] = ..., values_json: _Optional[str] = ..., search: _Optional[_Union[SearchOptions, _Mapping]] = ..., omit_tracks: _Optional[bool] = ...) -> None: ...

class SearchOptions(_message.Message):
    __slots__ = ("time_limit_s", "iterations", "seed", "compare")
    TIME_LIMIT_S_FIELD_NUMBER: _ClassVar[int]
    ITERATIONS_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    COMPARE_FIELD_NUMBER: _ClassVar[int]
    time_limit_s: float
    iterations: int
    seed: int
    compare: bool
    def __init__(self, time_limit_s: _Optional[float] = ..., iterations: _Optional[int] = ..., seed: _Optional[int] = ..., compare: _Optional[bool] = ...) -> None: ...

class SearchId(_message.Message):
    __slots__ = ("search_id",)
    SEARCH_ID_FIELD_NUMBER: _ClassVar[int]
    search_id: str
    def __init__(self, search_id: _Optional[str] = ...) -> None: ...

class DayEvent(_message.Message):
    __slots__ = ("start", "progress", "tour", "result")
    START_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    TOUR_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    start: SearchId
    progress: DayProgress
    tour: DayTour
    result: DayResult
    def __init__(self, start: _Optional[_Union[SearchId, _Mapping]] = ..., progress: _Optional[_Union[DayProgress, _Mapping]] = ..., tour: _Optional[_Union[DayTour, _Mapping]] = ..., result: _Optional[_Union[DayResult, _Mapping]] = ...) -> None: ...

class DayProgress(_message.Message):
    __slots__ = ("label", "done", "total")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    label: str
    done: float
    total: float
    def __init__(self, label: _Optional[str] = ..., done: _Optional[float] = ..., total: _Optional[float] = ...) -> None: ...

class DayTour(_message.Message):
    __slots__ = ("name", "group", "length_m", "time_s", "energy_kj", "standing_kj", "lowest_charge", "energy_kwh", "fuel_l", "grid_kwh", "cost", "co2_kg", "stops", "breaks", "track")
    NAME_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    STANDING_KJ_FIELD_NUMBER: _ClassVar[int]
    LOWEST_CHARGE_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KWH_FIELD_NUMBER: _ClassVar[int]
    FUEL_L_FIELD_NUMBER: _ClassVar[int]
    GRID_KWH_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    CO2_KG_FIELD_NUMBER: _ClassVar[int]
    STOPS_FIELD_NUMBER: _ClassVar[int]
    BREAKS_FIELD_NUMBER: _ClassVar[int]
    TRACK_FIELD_NUMBER: _ClassVar[int]
    name: str
    group: int
    length_m: float
    time_s: float
    energy_kj: float
    standing_kj: float
    lowest_charge: float
    energy_kwh: float
    fuel_l: float
    grid_kwh: float
    cost: float
    co2_kg: float
    stops: _containers.RepeatedCompositeFieldContainer[TourStop]
    breaks: _containers.RepeatedCompositeFieldContainer[TakenBreak]
    track: TourTrack
    def __init__(self, name: _Optional[str] = ..., group: _Optional[int] = ..., length_m: _Optional[float] = ..., time_s: _Optional[float] = ..., energy_kj: _Optional[float] = ..., standing_kj: _Optional[float] = ..., lowest_charge: _Optional[float] = ..., energy_kwh: _Optional[float] = ..., fuel_l: _Optional[float] = ..., grid_kwh: _Optional[float] = ..., cost: _Optional[float] = ..., co2_kg: _Optional[float] = ..., stops: _Optional[_Iterable[_Union[TourStop, _Mapping]]] = ..., breaks: _Optional[_Iterable[_Union[TakenBreak, _Mapping]]] = ..., track: _Optional[_Union[TourTrack, _Mapping]] = ...) -> None: ...

class TourStop(_message.Message):
    __slots__ = ("kind", "name", "x", "y", "arrive_s", "start_s", "finish_s", "depart_s", "load_kg", "arrive_charge", "depart_charge", "length_m", "energy_kj", "lowest_charge", "snap_m", "charged_kwh", "earliest_s", "latest_s", "notes", "turning_s", "turning_kj")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    ARRIVE_S_FIELD_NUMBER: _ClassVar[int]
    START_S_FIELD_NUMBER: _ClassVar[int]
    FINISH_S_FIELD_NUMBER: _ClassVar[int]
    DEPART_S_FIELD_NUMBER: _ClassVar[int]
    LOAD_KG_FIELD_NUMBER: _ClassVar[int]
    ARRIVE_CHARGE_FIELD_NUMBER: _ClassVar[int]
    DEPART_CHARGE_FIELD_NUMBER: _ClassVar[int]
    LENGTH_M_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KJ_FIELD_NUMBER: _ClassVar[int]
    LOWEST_CHARGE_FIELD_NUMBER: _ClassVar[int]
    SNAP_M_FIELD_NUMBER: _ClassVar[int]
    CHARGED_KWH_FIELD_NUMBER: _ClassVar[int]
    EARLIEST_S_FIELD_NUMBER: _ClassVar[int]
    LATEST_S_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    TURNING_S_FIELD_NUMBER: _ClassVar[int]
    TURNING_KJ_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    x: float
    y: float
    arrive_s: float
    start_s: float
    finish_s: float
    depart_s: float
    load_kg: float
    arrive_charge: float
    depart_charge: float
    length_m: float
    energy_kj: float
    lowest_charge: float
    snap_m: float
    charged_kwh: float
    earliest_s: float
    latest_s: float
    notes: _containers.RepeatedScalarFieldContainer[str]
    turning_s: float
    turning_kj: float
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., arrive_s: _Optional[float] = ..., start_s: _Optional[float] = ..., finish_s: _Optional[float] = ..., depart_s: _Optional[float] = ..., load_kg: _Optional[float] = ..., arrive_charge: _Optional[float] = ..., depart_charge: _Optional[float] = ..., length_m: _Optional[float] = ..., energy_kj: _Optional[float] = ..., lowest_charge: _Optional[float] = ..., snap_m: _Optional[float] = ..., charged_kwh: _Optional[float] = ..., earliest_s: _Optional[float] = ..., latest_s: _Optional[float] = ..., notes: _Optional[_Iterable[str]] = ..., turning_s: _Optional[float] = ..., turning_kj: _Optional[float] = ...) -> None: ...

class TakenBreak(_message.Message):
    __slots__ = ("stop", "start_s", "finish_s")
    STOP_FIELD_NUMBER: _ClassVar[int]
    START_S_FIELD_NUMBER: _ClassVar[int]
    FINISH_S_FIELD_NUMBER: _ClassVar[int]
    stop: int
    start_s: float
    finish_s: float
    def __init__(self, stop: _Optional[int] = ..., start_s: _Optional[float] = ..., finish_s: _Optional[float] = ...) -> None: ...

class TourTrack(_message.Message):
    __slots__ = ("x_m", "y_m", "z_m", "time_s", "charge", "stop")
    X_M_FIELD_NUMBER: _ClassVar[int]
    Y_M_FIELD_NUMBER: _ClassVar[int]
    Z_M_FIELD_NUMBER: _ClassVar[int]
    TIME_S_FIELD_NUMBER: _ClassVar[int]
    CHARGE_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    x_m: _containers.RepeatedScalarFieldContainer[float]
    y_m: _containers.RepeatedScalarFieldContainer[float]
    z_m: _containers.RepeatedScalarFieldContainer[float]
    time_s: _containers.RepeatedScalarFieldContainer[float]
    charge: _containers.RepeatedScalarFieldContainer[float]
    stop: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, x_m: _Optional[_Iterable[float]] = ..., y_m: _Optional[_Iterable[float]] = ..., z_m: _Optional[_Iterable[float]] = ..., time_s: _Optional[_Iterable[float]] = ..., charge: _Optional[_Iterable[float]] = ..., stop: _Optional[_Iterable[int]] = ...) -> None: ...

class DayResult(_message.Message):
    __slots__ = ("frame", "totals", "unassigned", "overnight", "shortest", "interrupted")
    class TotalsEntry(_message.Message):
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
    FRAME_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    UNASSIGNED_FIELD_NUMBER: _ClassVar[int]
    OVERNIGHT_FIELD_NUMBER: _ClassVar[int]
    SHORTEST_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    frame: _common_pb2.Frame
    totals: _containers.ScalarMap[str, float]
    unassigned: _containers.RepeatedCompositeFieldContainer[LeftJob]
    overnight: _containers.RepeatedCompositeFieldContainer[NightCharge]
    shortest: _containers.ScalarMap[str, float]
    interrupted: bool
    def __init__(self, frame: _Optional[_Union[_common_pb2.Frame, _Mapping]] = ..., totals: _Optional[_Mapping[str, float]] = ..., unassigned: _Optional[_Iterable[_Union[LeftJob, _Mapping]]] = ..., overnight: _Optional[_Iterable[_Union[NightCharge, _Mapping]]] = ..., shortest: _Optional[_Mapping[str, float]] = ..., interrupted: _Optional[bool] = ...) -> None: ...

class LeftJob(_message.Message):
    __slots__ = ("name", "cause", "reason")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    name: str
    cause: str
    reason: str
    def __init__(self, name: _Optional[str] = ..., cause: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class NightCharge(_message.Message):
    __slots__ = ("vehicle", "depot", "start_s", "finish_s", "power_kw", "energy_kwh")
    VEHICLE_FIELD_NUMBER: _ClassVar[int]
    DEPOT_FIELD_NUMBER: _ClassVar[int]
    START_S_FIELD_NUMBER: _ClassVar[int]
    FINISH_S_FIELD_NUMBER: _ClassVar[int]
    POWER_KW_FIELD_NUMBER: _ClassVar[int]
    ENERGY_KWH_FIELD_NUMBER: _ClassVar[int]
    vehicle: str
    depot: str
    start_s: float
    finish_s: float
    power_kw: float
    energy_kwh: float
    def __init__(self, vehicle: _Optional[str] = ..., depot: _Optional[str] = ..., start_s: _Optional[float] = ..., finish_s: _Optional[float] = ..., power_kw: _Optional[float] = ..., energy_kwh: _Optional[float] = ...) -> None: ...
