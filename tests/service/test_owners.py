"""Tokens: where they may go, and what each one's owner can see."""

from contextlib import ExitStack

import grpc
import pytest

from navcore import InputError, NotFoundError
from planners import Trip
from planners.caching import index_cache
from service import Client, Query, Server
from service.grpc.generated import episodes_pb2, episodes_pb2_grpc
from service.grpc.server.security import Tokens
from service.grpc.server.services import routing

TOKENS = {
    "north": "north-token-for-tests",
    "north again": "north-token-for-next-year",
    "south": "south-token-for-tests",
    "unnamed": "a token of version one",
    "also unnamed": "plain-token-for-tests",
}
TOKEN_FILE = """\
north-token-for-tests owner=north
north-token-for-next-year\towner = north
south-token-for-tests   owner=south@example.org
a token of version one
plain-token-for-tests
"""


@pytest.fixture
def guarded(tmp_path):
    (tmp_path / "tokens").write_text(TOKEN_FILE)
    with Server(token_file=tmp_path / "tokens") as server:
        yield server


@pytest.fixture
def clients(guarded):
    with ExitStack() as stack:
        yield {n: stack.enter_context(Client(guarded.address, token=t)) for n, t in TOKENS.items()}


def refusal(call, item_id):
    with pytest.raises(NotFoundError) as error:
        call(item_id)
    return error.value.reason, str(error.value).replace(item_id, "ID")


@pytest.mark.parametrize(
    ("owner", "same", "stranger"),
    [
        ("north", "north again", "south"),
        ("unnamed", "also unnamed", "north"),
        ("south", "south", "unnamed"),
    ],
)
def test_what_another_owner_has_looks_like_nothing(
    guarded, clients, site, tmp_path, owner, same, stranger
):
    mine, theirs = clients[owner], clients[stranger]
    mine.open_map(site / "hill.tif")
    live = mine.create_episode(site / "episode.yaml", record_interval_s=1)
    live.step(2)
    live.reset()
    stored = mine.list_stored()
    assert [item.kind for item in stored] == ["map", "bundle", "recording"]
    assert (theirs.list_stored(), theirs.list_episodes()) == ([], [])
    for item in stored:
        for call in (
            theirs.get_map,
            theirs.delete_stored,
            lambda i: theirs.fetch_recording(i, tmp_path / "r"),
        ):
            assert refusal(call, item.id) == refusal(call, "0" * 64)

    with grpc.insecure_channel(guarded.address) as channel:
        metadata = [("authorization", f"Bearer {TOKENS[stranger]}")]
        for service in ("Episodes", "LiveEpisodes"):
            stub = getattr(episodes_pb2_grpc, f"{service}Stub")(channel)
            for method in episodes_pb2.DESCRIPTOR.services_by_name[service].methods:
                ids = {"episode_id": live.id, "bundle_id": stored[1].id, "recipe": {"entry": "e"}}
                ids = {k: v for k, v in ids.items() if k in method.input_type.fields_by_name}
                if ids:
                    request = getattr(episodes_pb2, method.input_type.name)(**ids)
                    with pytest.raises(grpc.RpcError) as error:
                        list(getattr(stub, method.name)(request, metadata=metadata))
                    assert error.value.code() == grpc.StatusCode.NOT_FOUND, method.name
    borrowed = mine.get_episode(live.id)
    borrowed.caller = theirs._caller
    with pytest.raises(NotFoundError):
        borrowed.control([])

    assert clients[same].list_stored() == stored
    assert clients[same].get_episode(live.id).status().state == "paused"


def test_two_owners_of_one_map_share_neither_its_file_nor_its_memory(clients, site, monkeypatch):
    opened, real = [], routing.open_map
    monkeypatch.setattr(routing, "open_map", lambda spec: opened.append(spec) or real(spec))
    north, south = (clients[name].open_map(site / "hill.tif") for name in ("north", "south"))
    assert (north.id, len(opened)) == (south.id, 2)
    clients["north"].delete_stored(north.id)
    with pytest.raises(NotFoundError):
        north.describe(Query())
    assert south.describe(Query())["height_max_m"] > 5


def test_owners_share_no_route_index(clients, site, tmp_path, monkeypatch):
    monkeypatch.setattr(index_cache, "cache_folder", lambda name: tmp_path / name)
    trip = Trip((500_020, 4_000_080), (500_180, 4_000_080))
    for name in ("north", "south", "north again"):
        clients[name].open_map(site / "hill.tif").route(Query(prepare=True, grid_path=True), trip)
    assert len(list(tmp_path.glob("routes/*"))) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("short owner=a-long-enough-name", "at least 16"),
        ("second-token-for-tests owner=../items", "owner's name"),
        ("second-token-for-tests owner=", "owner's name"),
        ("second-token-for-tests owner=North", "two ways"),
        ("first-token-for-tests", "another owner"),
    ],
)
def test_a_doubtful_token_file_is_refused_without_showing_a_token(tmp_path, line, cause):
    (tmp_path / "tokens").write_text(f"first-token-for-tests owner=north\n{line}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}") as error:
        Tokens(tmp_path / "tokens")
    assert "token-for-tests" not in str(error.value)


class ChannelAsked(Exception):
    pass


@pytest.fixture
def no_channels(monkeypatch):
    """No connection is attempted: asking for a channel raises."""

    def refuse(*arguments):
        raise ChannelAsked

    monkeypatch.setattr(grpc, "insecure_channel", refuse)
    monkeypatch.setattr(grpc, "secure_channel", refuse)


@pytest.mark.parametrize(
    "address",
    ["fleet.invalid:1", "fleet.invalid", "localhost.invalid:1", "ipv4:127.0.0.1:1,192.0.2.1:1"],
)
def test_a_token_goes_to_another_machine_only_encrypted_or_if_told(no_channels, address):
    with pytest.raises(InputError, match="unencrypted"):
        Client(address, token="secret")
    for allowed in ({"token": "secret", "insecure": True}, {"token": "secret", "tls": True}, {}):
        with pytest.raises(ChannelAsked):
            Client(address, **allowed)


@pytest.mark.parametrize("address", ["localhost:1", "[::1]:1", "dns:///localhost:1", "unix:/a"])
def test_a_token_may_stay_on_this_machine_unencrypted(no_channels, address):
    with pytest.raises(ChannelAsked):
        Client(address, token="secret")


def test_the_command_sends_no_token_unencrypted(no_channels, navsim, site, monkeypatch):
    monkeypatch.setenv("NAVSIM_TOKEN", "secret")
    arguments = "terrain", site / "hill.tif", "--server", "fleet.invalid:1"
    assert "--insecure" in navsim(*arguments, status=2).output
    with pytest.raises(ChannelAsked):
        navsim(*arguments, "--insecure")
