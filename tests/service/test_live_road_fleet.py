"""A fleet on roads, watched and commanded over gRPC."""

import shutil

import pytest

from navcore import InputError
from navcore.io.output.json_values import json_ready
from navsim import open_episode, replay
from tests.navsim.traffic.town import TOWN

DAY = """
roads: town.net.xml
demand: cars.rou.xml
begin: 3600
stations: [{name: plug, at: [200, -1.6], power_kw: 100}]
fleet:
  - vehicle: {extends: ev-van, charge: 0.5}
    interval_s: 4
    trips:
      - name: van
        count: 3
        from: [120, -1.6]
        stops:
          - {station: plug, dwell_s: 20, payload_kg: 300, latest_s: 25}
          - {name: mill, at: [400, -1.6], dwell_s: 600}
        to: [620, -1.6]
"""
CARS = '<flow id="f" from="farm-mill" to="school-harbour" begin="3630" end="3900" period="20"/>'


@pytest.fixture
def day(tmp_path):
    shutil.copy(TOWN / "town.net.xml", tmp_path)
    (tmp_path / "cars.rou.xml").write_text(f"<routes>{CARS}</routes>")
    (tmp_path / "day.yaml").write_text(DAY)
    return tmp_path / "day.yaml"


def test_commands_and_events_are_those_of_a_local_run(client, day, tmp_path):
    local, live = open_episode(day), client.create_episode(day, record_interval_s=1)
    watch = live.watch()
    for episode in (local, live):
        episode.step(28)
        episode.command("cancel_stop", entity="van-1", stop="mill")
        episode.command(
            "add_stop", entity="van-2", at=[380, 195], position=1, name="shop", dwell_s=5
        )
        episode.command("cancel_stop", entity="van-2", stop="mill")
        episode.command("close_road", road="mill-school", until_s=500)
        episode.step(14)
    frame = watch.poll()
    assert frame.payload_kg[:3].tolist() == [300, 0, 0]
    assert frame.charge[1] > 0.5 > frame.charge[2]
    assert live.vehicle_stats() == json_ready(local.vehicle_stats())
    with pytest.raises(InputError, match="no road has the name"):
        live.command("close_road", road="nowhere")
    with pytest.raises(InputError, match="not a fleet vehicle"):
        live.command("remove_vehicle", entity="f.0")

    for episode in (local, live):
        episode.command("remove_vehicle", entity="van-3")
    live.resume()
    list(watch)
    stats, legs = local.run(), live.leg_stats()
    assert legs == json_ready(local.leg_stats())
    assert legs["stop"] == ["plug", "goal", "plug", "shop", "goal", "plug"]
    assert legs["length_m"][1] > 750  # round the closed road
    assert (stats["arrived"], stats["collisions"]) == (2, 0)
    assert watch.events == live.events() == local.events
    kinds = {"departed", "queued", "arrived", "charging", "late", "removed", "finished"}
    assert {event.kind for event in watch.events} == kinds
    live.close()
    client.fetch_recording(live.recording_id, tmp_path / "day.navrec")
    assert replay(tmp_path / "day.navrec").hash == stats["hash"]


def test_a_vehicle_without_a_way_is_reported(client, day):
    day.write_text(DAY.replace("interval_s: 4", "interval_s: 4\n    route: {snap_m: 20}"))
    live = client.create_episode(day)
    live.command("close_road", road="school-harbour")
    live.command("remove_vehicle", entity="van-2")
    live.step(900)
    stuck = [event for event in live.events() if event.kind == "stuck"]
    assert [(event.vehicle, event.place) for event in stuck] == [
        ("van-1", "goal"),
        ("van-3", "goal"),
    ]
    assert "no route to 'goal'" in live.vehicle_stats()["reason"][0]
