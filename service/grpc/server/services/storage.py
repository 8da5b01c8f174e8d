"""The Storage service."""

from collections.abc import Iterator
from dataclasses import asdict

from navcore.io.bundles import pieces_of
from service.grpc.generated import storage_pb2 as pb
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server.calls import current_call
from service.storage.items import RECORDING_FILE, recording_path
from service.storage.store import Space, Store


class StorageService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def ListStored(self, request: pb.ListStoredRequest) -> Iterator[pb.StoredItem]:
        for item in self._space.items():
            yield pb.StoredItem(**asdict(item))

    def DeleteStored(self, request: pb.StoredId) -> pb.StoredItem:
        return pb.StoredItem(**asdict(self._space.delete(request.id)))

    def FetchRecording(self, request: pb.StoredId) -> Iterator[FilePiece]:
        path = recording_path(self._space.find("recording", request.id))
        for name, data in pieces_of({RECORDING_FILE: path}):
            yield FilePiece(name=name, data=data)

    @property
    def _space(self) -> Space:
        return self._store.space(current_call().owner)
