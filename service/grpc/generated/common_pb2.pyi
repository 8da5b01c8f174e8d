from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class FilePiece(_message.Message):
    __slots__ = ("name", "data")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    name: str
    data: bytes
    def __init__(self, name: _Optional[str] = ..., data: _Optional[bytes] = ...) -> None: ...

class TerrainOptions(_message.Message):
    __slots__ = ("z_unit", "crs", "window", "cell_size_m")
    Z_UNIT_FIELD_NUMBER: _ClassVar[int]
    CRS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    CELL_SIZE_M_FIELD_NUMBER: _ClassVar[int]
    z_unit: str
    crs: str
    window: _containers.RepeatedScalarFieldContainer[float]
    cell_size_m: float
    def __init__(self, z_unit: _Optional[str] = ..., crs: _Optional[str] = ..., window: _Optional[_Iterable[float]] = ..., cell_size_m: _Optional[float] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("crs", "offset", "map_x", "map_y", "nominal", "distortion", "centre_m")
    CRS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    MAP_X_FIELD_NUMBER: _ClassVar[int]
    MAP_Y_FIELD_NUMBER: _ClassVar[int]
    NOMINAL_FIELD_NUMBER: _ClassVar[int]
    DISTORTION_FIELD_NUMBER: _ClassVar[int]
    CENTRE_M_FIELD_NUMBER: _ClassVar[int]
    crs: str
    offset: _containers.RepeatedScalarFieldContainer[float]
    map_x: _containers.RepeatedScalarFieldContainer[float]
    map_y: _containers.RepeatedScalarFieldContainer[float]
    nominal: bool
    distortion: float
    centre_m: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, crs: _Optional[str] = ..., offset: _Optional[_Iterable[float]] = ..., map_x: _Optional[_Iterable[float]] = ..., map_y: _Optional[_Iterable[float]] = ..., nominal: _Optional[bool] = ..., distortion: _Optional[float] = ..., centre_m: _Optional[_Iterable[float]] = ...) -> None: ...
