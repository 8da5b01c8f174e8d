"""A client built from the released `.proto` files must keep working."""

from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).parent / "fixtures/navsim-v1.binpb"


@pytest.fixture
def current(tmp_path):
    sources = sorted(map(str, (ROOT / "proto").rglob("*.proto")))
    output = f"--descriptor_set_out={tmp_path / 'now.binpb'}"
    assert protoc.main(["protoc", f"-I{ROOT / 'proto'}", output, *sources]) == 0
    return FileDescriptorSet.FromString((tmp_path / "now.binpb").read_bytes())


def promises(files):
    """All that a client relies on, in binary or in JSON. Only adding to it is compatible."""
    for file in files.file:
        for service in file.service:
            for m in service.method:
                streams = m.client_streaming, m.server_streaming
                yield file.package, service.name, m.name, m.input_type, m.output_type, *streams
        yield from type_promises(file.package, file.message_type, file.enum_type)


def type_promises(scope, messages, enums):
    for enum in enums:
        yield from ((scope, enum.name, value.name, value.number) for value in enum.value)
    for message in messages:
        name = f"{scope}.{message.name}"
        for f in message.field:
            group = message.oneof_decl[f.oneof_index].name if f.HasField("oneof_index") else None
            yield name, f.name, f.number, f.type, f.type_name, f.label, group
        yield from type_promises(name, message.nested_type, message.enum_type)


def broken(files):
    released = FileDescriptorSet.FromString(RELEASED.read_bytes())
    return set(promises(released)) - set(promises(files))


def test_the_protocol_keeps_all_that_was_released(current):
    assert not broken(current)


def test_a_changed_field_or_method_would_be_noticed(current):
    routing = next(file for file in current.file if file.name.endswith("routing.proto"))
    routing.message_type[0].field.add(name="added", number=99)
    assert not broken(current)
    routing.message_type[0].field[0].number = 98
    routing.service[0].method[0].client_streaming = False
    assert len(broken(current)) == 2
