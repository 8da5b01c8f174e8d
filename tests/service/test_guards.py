"""What a server refuses, and that it goes on afterwards."""

import datetime
import ipaddress
import threading
import urllib.request

import grpc
import pytest
import rasterio.shutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc_health.v1 import health_pb2, health_pb2_grpc

from navcore import InputError, LimitError
from navcore.jobs import current_job
from navcore.kernels.threads import map_items
from navsim.maps.map import Map
from planners import Trip
from service import Client, Query, Server, ServerError
from service.grpc.generated import episodes_pb2, episodes_pb2_grpc, routing_pb2, routing_pb2_grpc
from service.grpc.generated.common_pb2 import FilePiece
from tests.service.http.asking import get

TOKEN = "a-token-for-tests-only"
TRIP = Trip((500_020, 4_000_080), (500_180, 4_000_080))
ENTITY_BOMB = b'<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">]><net>&b;</net>'
HUGE_HEADER = b"ncols 1000000\nnrows 1000000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3\n"


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as channel:
        yield channel


@pytest.fixture(scope="module")
def credentials(tmp_path_factory):
    folder, key = tmp_path_factory.mktemp("tls"), ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=navsim"), datetime.datetime.now(datetime.UTC)
    day, loopback = datetime.timedelta(days=1), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([loopback]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "cert.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    (folder / "tokens").write_text(f"# fleet office\nan-older-token-for-tests\n{TOKEN}\n")
    names = {"tls_cert": "cert.pem", "tls_key": "key.pem", "token_file": "tokens"}
    return {option: folder / name for option, name in names.items()}


def status_of(call):
    with pytest.raises(grpc.RpcError) as error:
        call()
    return error.value.code().name, error.value.details()


def test_http_has_the_same_tokens_tls_and_metrics(credentials, site, tmp_path):
    (tmp_path / "maps.yaml").write_text(f"hill: {site / 'hill.tif'}")
    with Server(maps=tmp_path / "maps.yaml", http_port=0, metrics_port=0, **credentials) as server:
        url, trusted = server.http_url, str(credentials["tls_cert"])
        assert url.startswith("https://")
        for token, code in (
            (TOKEN, "NoSegment"),
            (TOKEN + "s", "Unauthorized"),
            ("", "Unauthorized"),
        ):
            headers = {"Authorization": f"Bearer {token}".strip()}
            answer = get(f"{url}/nearest/v1/hmmwv/0,0", headers=headers, verify=trusted).json()
            assert answer["code"] == code
        assert get(f"{url}/healthz", verify=trusted).json() == {"code": "Starting"}
        metrics = get(f"http://{server.metrics_address}/metrics").text
    assert 'navsim_calls_total{code="INVALID_ARGUMENT",method="http_nearest"} 1.0' in metrics
    assert 'navsim_calls_total{code="UNAUTHENTICATED",method="http_nearest"} 2.0' in metrics


def test_without_the_token_every_call_but_health_is_unauthenticated(credentials):
    with Server(**credentials) as server:
        trusted = grpc.ssl_channel_credentials(credentials["tls_cert"].read_bytes())
        with grpc.secure_channel(server.address, trusted) as channel:
            health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
            pool, names = routing_pb2.DESCRIPTOR.pool, server.service_names
            methods = [
                f"/{name}/{method.name}"
                for name in (*names, "grpc.reflection.v1alpha.ServerReflection")
                for method in pool.FindServiceByName(name).methods
            ]
            assert len(methods) > 25
            for method in methods:
                call = channel.stream_stream(method)(iter([b""]))
                assert status_of(call.__next__)[0] == "UNAUTHENTICATED"
        with Client(server.address, token=TOKEN, tls=credentials["tls_cert"]) as client:
            assert client.list_stored() == []
        for wrong in ({"token": TOKEN[:-1], "tls": credentials["tls_cert"]}, {"token": TOKEN}):
            with Client(server.address, **wrong) as client, pytest.raises(ServerError):
                client.list_stored()


@pytest.mark.parametrize("given", [(), ("token_file",), ("tls_cert", "tls_key")])
def test_another_address_needs_tls_and_tokens(credentials, given, monkeypatch):
    monkeypatch.setattr(Server, "_bind", lambda self: pytest.fail("it went on to listen"))
    with pytest.raises(InputError, match="--insecure"):
        Server(host="0.0.0.0", **{name: credentials[name] for name in given})


def test_hostile_uploads_are_refused_and_nothing_is_kept(client, channel, site, tmp_path):
    rasterio.shutil.copy(site / "hill.tif", tmp_path / "hill.vrt", driver="VRT")
    stub, before = routing_pb2_grpc.RoutingStub(channel), client.list_stored()
    raster, vrt = (site / "hill.tif").read_bytes(), (tmp_path / "hill.vrt").read_bytes()
    for spec, name, data, code, cause in [
        ({}, "hill.vrt", vrt, "INVALID_ARGUMENT", "not a raster"),
        ({}, "hill.tif", vrt, "INVALID_ARGUMENT", "not a raster"),
        ({}, "../hill.tif", raster, "INVALID_ARGUMENT", "inside the bundle"),
        ({}, str(tmp_path / "hill.tif"), raster, "INVALID_ARGUMENT", "inside the bundle"),
        ({"paths": [str(site / "hill.tif")]}, "a.tif", raster, "INVALID_ARGUMENT", "outside"),
        ({"paths": ["/vsimem/a.tif"]}, "a.tif", raster, "INVALID_ARGUMENT", "outside"),
        ({}, "bomb.net.xml", ENTITY_BOMB, "INVALID_ARGUMENT", "entities"),
        ({}, "huge.asc", HUGE_HEADER, "RESOURCE_EXHAUSTED", "cells"),
    ]:
        parts = [{"spec": spec}, {"file": {"name": name, "data": data}}]
        requests = (routing_pb2.UploadMapRequest(**part) for part in parts)
        status, message = status_of(stub.UploadMap.future(requests).result)
        assert (status, cause in message) == (code, True), message
    assert client.list_stored() == before
    assert client.open_map(site / "hill.tif").route(Query(), TRIP).ok


@pytest.mark.parametrize("folder", [None, "home"])
def test_an_episode_cannot_name_the_servers_files(channel, site, folder):
    stub = episodes_pb2_grpc.EpisodesStub(channel)
    for terrain in (site / "hill.tif", f"{'../' * 30}{site}/hill.tif"):
        text = (site / "episode.yaml").read_text().replace("hill.tif", str(terrain))
        files = {"e.yaml": text.encode(), "trips.csv": (site / "trips.csv").read_bytes()}
        bundle = stub.UploadBundle(FilePiece(name=name, data=data) for name, data in files.items())
        recipe = {"entry": "e.yaml", "working_folder": folder}
        request = episodes_pb2.RunEpisodeRequest(bundle_id=bundle.bundle_id, recipe=recipe)
        assert status_of(stub.RunEpisode(request).__next__)[0] in ("INVALID_ARGUMENT", "NOT_FOUND")


def test_a_vehicle_cannot_name_the_servers_files(client, channel, site, tmp_path):
    (tmp_path / "van.yaml").write_text("extends: ev-van\n")
    map_ = client.open_map(site / "hill.tif")
    for vehicle in (
        {"preset": str(tmp_path / "van.yaml")},
        {"description": f"extends: {tmp_path}/van.yaml"},
    ):
        request = routing_pb2.TerrainQuery(map_id=map_.id, vehicle=vehicle)
        call = routing_pb2_grpc.RoutingStub(channel).DescribeTerrain.future(request)
        assert status_of(call.result)[0] == "INVALID_ARGUMENT"


def test_an_upload_past_the_limit_is_refused(channel, monkeypatch):
    monkeypatch.setenv("NAVSIM_MAX_BUNDLE_BYTES", "1000")
    pieces = (FilePiece(name="big", data=bytes(600)) for _ in range(3))
    call = episodes_pb2_grpc.EpisodesStub(channel).UploadBundle.future(pieces)
    assert status_of(call.result)[0] == "RESOURCE_EXHAUSTED"


def test_a_full_queue_refuses_and_a_deadline_frees_it(server, client, channel, site, monkeypatch):
    started, stopped = threading.Event(), threading.Event()

    def endless(_):
        started.set()
        while not stopped.wait(0.01):
            if current_job().flag[0]:
                stopped.set()

    map_ = client.open_map(site / "hill.tif")
    monkeypatch.setenv("NAVSIM_MAX_QUEUED", "1")
    monkeypatch.setattr(Map, "describe", lambda *arguments: map_items(endless, [0]))
    request = routing_pb2.TerrainQuery(map_id=map_.id)
    call = routing_pb2_grpc.RoutingStub(channel).DescribeTerrain.future(request, timeout=2)
    assert started.wait(30)
    with pytest.raises(LimitError, match="busy"):
        map_.route(Query(), TRIP)
    health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert status_of(call.result)[0] == "DEADLINE_EXCEEDED"
    assert stopped.wait(30)


def test_metrics_count_calls_by_status():
    with Server(metrics_port=0) as server, Client(server.address) as client:
        with pytest.raises(InputError):
            client.get_map("none")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        text = direct.open(f"http://{server.metrics_address}/metrics").read().decode()
    assert 'navsim_calls_total{code="NOT_FOUND",method="GetMap"} 1.0' in text
    assert "navsim_live_episodes 0.0" in text
