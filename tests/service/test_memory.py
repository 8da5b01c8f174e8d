"""A server frees what it has finished with at once, without Python's cycle collector."""

import gc
import shutil
import weakref
from contextlib import suppress

import numpy as np
import pytest

from navcore import LimitError, NavsimError
from navcore.kernels.threads import set_threads
from navsim import loading
from navsim.maps.map import Map
from navsim.options import EpisodeOptions
from service import Client, Query, Server
from service.grpc.server.services import routing
from service.grpc.server.warming import SAMPLES
from terrain import Terrain
from tests.service.waiting import wait_until

KINDS = {
    "crowd": ("episode.yaml", {}, None),
    "traffic": ("traffic.sumocfg", {"values": {"fleet": "fleet.yaml"}}, None),
    "cosim": ("traffic.sumocfg", {}, "cosim"),
    "scenario": ("scenario.xosc", {}, None),
    "driven scenario": ("scenario.xosc", {"plant": "kinematic"}, None),
}


@pytest.fixture
def without_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


def left_in_cycles():
    """The classes of ours that only the collector would have freed. Options hold no arrays."""
    gc.set_debug(gc.DEBUG_SAVEALL)
    gc.collect()
    gc.set_debug(0)
    kinds = {type(thing) for thing in gc.garbage} - {EpisodeOptions}
    gc.garbage.clear()
    ours = ("navsim", "openscenario", "sumo_import", "planners", "plant", "terrain", "service")
    return sorted(f"{k.__module__}.{k.__name__}" for k in kinds if k.__module__.startswith(ours))


def use_an_episode(client, path, options, loader, folder):
    with client.create_episode(path, options, loader=loader, record_interval_s=1) as live:
        live.step(5)
        live.watch().poll()
        with suppress(NavsimError):
            live.command("no such command")
        live.reset()
        controller = live.control([])
        controller.act({})
    controller.close()
    outputs = {"recording": folder / "run.navrec"}
    client.run_episode(path, options, loader=loader, outputs=outputs).result()


@pytest.mark.filterwarnings("ignore::navcore.NavsimWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_closed_episode_is_freed(kind, server, client, site, tmp_path, request, monkeypatch):
    name, fields, loader = KINDS[kind]
    if loader:
        request.getfixturevalue("sumo_home")
    path = (site if kind == "crowd" else shutil.copytree(SAMPLES, tmp_path / "samples")) / name
    arguments = client, path, EpisodeOptions(duration_s=2, **fields), loader, tmp_path
    use_an_episode(*arguments)  # compiling and importing leave cycles of their own

    episodes, real = [], loading.open_episode

    def noting(*arguments, **keywords):
        episodes.append(weakref.ref(episode := real(*arguments, **keywords)))
        return episode

    monkeypatch.setattr(loading, "open_episode", noting)
    request.getfixturevalue("without_collector")
    use_an_episode(*arguments)
    wait_until(lambda: not server._admission.calls)
    assert left_in_cycles() == []
    assert len(episodes) >= 2
    wait_until(lambda: not any(episode() for episode in episodes))


def test_a_map_that_grows_pushes_others_out_of_the_cache(monkeypatch, without_collector):
    weights, maps, real = {}, [], routing.open_map

    def noting(spec):
        maps.append(weakref.ref(opened := real(spec)))
        return opened

    monkeypatch.setenv("NAVSIM_MAX_CACHED_MAP_BYTES", "100")
    monkeypatch.setattr(routing, "open_map", noting)
    monkeypatch.setattr(Map, "weight_bytes", lambda self: weights.get(id(self), 40))
    monkeypatch.setattr(Map, "describe", lambda self, query: weights.update({id(self): 70}) or {})
    with Server() as server, Client(server.address) as client:
        served = [client.open_map(Terrain.from_array(np.full((9, 9), z))) for z in (1.0, 2.0)]
        assert [bool(opened()) for opened in maps] == [True, True]
        served[1].describe(Query())
        assert [bool(opened()) for opened in maps] == [False, True]


def test_an_episodes_arrays_and_snapshots_count_against_the_limit(client, site, monkeypatch):
    set_threads(1)  # or else the number of search workspaces varies
    monkeypatch.setenv("NAVSIM_MAX_LIVE_EPISODE_BYTES", "1")
    with pytest.raises(LimitError, match="live episodes") as error:
        client.create_episode(site / "episode.yaml")
    weight_bytes = int(str(error.value).split()[2].replace(",", ""))
    assert weight_bytes > 200 * 200 * 4  # its heights alone
    monkeypatch.setenv("NAVSIM_MAX_LIVE_EPISODE_BYTES", str(weight_bytes + 1000))
    with client.create_episode(site / "episode.yaml") as live:
        with pytest.raises(LimitError, match="snapshots"):
            live.snapshot()
        assert live.step().tick == 1
