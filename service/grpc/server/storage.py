"""The Storage service."""

from collections.abc import Iterator
from dataclasses import asdict

from navcore.io.bundles import pieces_of
from service.grpc.generated import storage_pb2 as pb
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.server.store import RECORDING_FILE, Store


class StorageService:
    def __init__(self, store: Store) -> None:
        self._store = store

    def ListStored(self, request: pb.ListStoredRequest) -> Iterator[pb.StoredItem]:
        for item in self._store.items():
            yield pb.StoredItem(**asdict(item))

    def DeleteStored(self, request: pb.StoredId) -> pb.StoredItem:
        return pb.StoredItem(**asdict(self._store.delete(request.id)))

    def FetchRecording(self, request: pb.StoredId) -> Iterator[FilePiece]:
        path = self._store.find("recording", request.id) / "files" / RECORDING_FILE
        for name, data in pieces_of({RECORDING_FILE: path}):
            yield FilePiece(name=name, data=data)
