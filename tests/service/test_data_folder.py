"""Which folders a server takes, what it removes from them, and their versions."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from navcore import InputError, LimitError
from navsim import Recording
from service import Client, Query, Server
from service.storage import usage
from service.storage.store import Store

FIXTURES = Path(__file__).parent / "fixtures"


def content(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write(path, data=b"mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def age(folder):
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))


def upload(store, data):
    with store.scratch() as folder:
        item_id = store.receive([("file", data)], folder)
        store.space("").commit(folder, "bundle", item_id)
    return item_id


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("incoming/survey/points.csv", b"x,y"),
        (".profile", b""),
        ("format.json", b'{"version": 1, "indent": 4}'),
        ("format.json", b"[1]"),
    ],
)
def test_a_folder_that_holds_other_things_is_refused_untouched(tmp_path, name, data):
    write(tmp_path / name, data)
    age(tmp_path)
    before = content(tmp_path)
    with pytest.raises(InputError, match="not a navsim data folder"):
        Server(data_dir=tmp_path)
    assert content(tmp_path) == before


def test_a_fresh_volume_is_taken_and_a_file_is_not(tmp_path):
    (tmp_path / "lost+found").mkdir()
    assert upload(Store(tmp_path), b"1")
    with pytest.raises(InputError, match="cannot be a data folder"):
        Store(tmp_path / "format.json")


def test_a_server_killed_at_its_first_write_can_start_again(tmp_path):
    script = "import os, sys; from navcore.io.output.files import atomic_write\n"
    script += "with atomic_write(sys.argv[1]) as scratch: scratch.touch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "format.json"], check=True)
    assert len(list(tmp_path.iterdir())) == 2
    assert upload(Store(tmp_path), b"1")


def test_a_newer_data_folder_is_refused(tmp_path):
    (tmp_path / "format.json").write_text('{"version": 3}')
    with pytest.raises(InputError, match="upgrade navsim"):
        Server(data_dir=tmp_path)


def test_a_start_removes_nothing_of_the_users_or_of_a_living_server(site, tmp_path):
    data = tmp_path / "data"
    with Server(data_dir=data) as server, Client(server.address) as client:
        live = client.create_episode(site / "episode.yaml", record_interval_s=1)
        live.step(10)
        for name in (
            "incoming/survey/a",
            "incoming/tmpab12cd34/a",
            "incoming/navsim-a/a",
            "items/a/b",
        ):
            write(data / name)
        with Store(data).scratch() as scratch:
            write(scratch / "half")
            age(data)
            before = content(data)
            with Server(data_dir=data) as second, Client(second.address) as other:
                assert [item.kind for item in other.list_stored()] == ["bundle"]
            assert content(data) == before
        live.close()
        client.fetch_recording(live.recording_id, tmp_path / "run.navrec")
    assert Recording(tmp_path / "run.navrec").stats["ticks"] == 10


def test_a_data_folder_of_version_1_opens_whole(tmp_path):
    data = shutil.copytree(FIXTURES / "data-v1", tmp_path / "data")
    before = content(data / "items")
    with Server(data_dir=data) as server, Client(server.address) as client:
        assert not any(item.incomplete for item in client.list_stored())
        ids = {item.kind: item.id for item in client.list_stored()}
        assert client.get_map(ids["map"]).describe(Query())["slope_median"] == pytest.approx(0.05)
        client.fetch_recording(ids["recording"], tmp_path / "run.navrec")
        assert Recording(tmp_path / "run.navrec").stats["ticks"] == 40
        [entry] = (data / "items" / ids["bundle"]).rglob("episode.yaml")
        assert client.run_episode(entry).result()["ticks"] == 40
    assert before.items() <= content(data / "items").items()
    assert json.loads((data / "format.json").read_text()) == {"version": 2}


def test_the_migration_finds_incomplete_recordings_and_removes_nothing(tmp_path):
    data = shutil.copytree(FIXTURES / "data-v1", tmp_path / "data")
    [stored] = data.rglob("*.navrec")
    whole = stored.read_bytes()
    stored.write_bytes(whole[:-10])
    write(data / "incoming/tmpab12cd34/episode.navrec", whole[:-20])
    write(data / "incoming/tmpef56gh78/episode.navrec", whole[:100])
    write(data / "thesis.tex")
    age(data)
    before = content(data / "incoming")
    for _ in range(2):
        items = [item for item in Store(data).space("").items() if item.kind == "recording"]
        found = [(item.incomplete, len(whole) - item.size_bytes) for item in items]
        assert found == [(True, 10), (True, 20)]
    assert before.items() <= content(data / "incoming").items()


def test_a_data_folder_of_version_2_opens_whole(tmp_path):
    store = Store(shutil.copytree(FIXTURES / "data-v2", tmp_path / "data"))
    shared = store.space("")
    assert [item.kind for item in shared.items()] == ["bundle", "recording", "recording"]
    for item, ticks in zip(shared.items()[1:], (5, 10), strict=True):
        recording = Recording(shared.find("recording", item.id) / "files/episode.navrec")
        assert (recording.last_tick, recording.complete) == (ticks, not item.incomplete)
    (tmp_path / "tokens").write_text("a-token-for-tests-only owner=depot")
    with (
        Server(data_dir=store.root, token_file=tmp_path / "tokens") as server,
        Client(server.address, token="a-token-for-tests-only") as client,
    ):
        [item] = client.list_stored()
        assert client.get_map(item.id).describe(Query())["slope_median"] == pytest.approx(0.05)


def test_uploads_read_each_stored_item_once_at_most(tmp_path, monkeypatch):
    read, real = [], usage.read_item
    monkeypatch.setattr(usage, "read_item", lambda folder: read.append(folder) or real(folder))
    monkeypatch.setattr(usage, "RECOUNT_S", 0)
    store = Store(tmp_path)
    for number in range(20):
        upload(store, bytes([number]))
    assert len(read) == len(set(read)) == 19


def test_the_limit_counts_uploads_under_way_and_other_servers(tmp_path, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_STORED_BYTES", "100")
    one, two = Store(tmp_path), Store(tmp_path)
    first = upload(one, bytes(60))
    with pytest.raises(LimitError, match="110 bytes"):
        upload(two, bytes(50))
    one.space("").delete(first)
    with two.scratch() as folder:
        two.receive([("file", bytes(70))], folder)
        with pytest.raises(LimitError, match="120 bytes"):
            upload(two, bytes(50))
    assert upload(two, bytes(100))


def test_serve_prints_its_address_as_json(tmp_path):
    command = [sys.executable, "-m", "service", "serve", "--json", "--port", "0", "--data-dir"]
    with subprocess.Popen([*command, tmp_path], stdout=subprocess.PIPE) as process:
        try:
            with Client(json.loads(process.stdout.readline())["address"]) as client:
                assert client.list_stored() == []
        finally:
            process.kill()
