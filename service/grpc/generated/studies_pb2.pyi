from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class PerformRunsRequest(_message.Message):
    __slots__ = ("bundle_id", "folder", "base_json", "runs", "timeout_s", "sources")
    BUNDLE_ID_FIELD_NUMBER: _ClassVar[int]
    FOLDER_FIELD_NUMBER: _ClassVar[int]
    BASE_JSON_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_S_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    bundle_id: str
    folder: str
    base_json: str
    runs: _containers.RepeatedCompositeFieldContainer[StudyRun]
    timeout_s: float
    sources: str
    def __init__(self, bundle_id: _Optional[str] = ..., folder: _Optional[str] = ..., base_json: _Optional[str] = ..., runs: _Optional[_Iterable[_Union[StudyRun, _Mapping]]] = ..., timeout_s: _Optional[float] = ..., sources: _Optional[str] = ...) -> None: ...

class StudyRun(_message.Message):
    __slots__ = ("settings_json", "seed", "wants_tracks")
    SETTINGS_JSON_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    WANTS_TRACKS_FIELD_NUMBER: _ClassVar[int]
    settings_json: str
    seed: int
    wants_tracks: bool
    def __init__(self, settings_json: _Optional[str] = ..., seed: _Optional[int] = ..., wants_tracks: _Optional[bool] = ...) -> None: ...

class PerformRunsReply(_message.Message):
    __slots__ = ("outcomes_json",)
    OUTCOMES_JSON_FIELD_NUMBER: _ClassVar[int]
    outcomes_json: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, outcomes_json: _Optional[_Iterable[str]] = ...) -> None: ...
