from service.grpc.generated import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class ListStoredRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class StoredId(_message.Message):
    __slots__ = ("id",)
    ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    def __init__(self, id: _Optional[str] = ...) -> None: ...

class StoredItem(_message.Message):
    __slots__ = ("id", "kind", "name", "size_bytes", "stored_at_s", "incomplete", "episode_id")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_BYTES_FIELD_NUMBER: _ClassVar[int]
    STORED_AT_S_FIELD_NUMBER: _ClassVar[int]
    INCOMPLETE_FIELD_NUMBER: _ClassVar[int]
    EPISODE_ID_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    name: str
    size_bytes: int
    stored_at_s: float
    incomplete: bool
    episode_id: str
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ..., name: _Optional[str] = ..., size_bytes: _Optional[int] = ..., stored_at_s: _Optional[float] = ..., incomplete: _Optional[bool] = ..., episode_id: _Optional[str] = ...) -> None: ...
