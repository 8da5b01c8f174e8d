"""A fleet with stops, watched and commanded over gRPC."""

import numpy as np
import pytest

from navcore import InputError
from navcore.io.output.json_values import json_ready
from navsim import open_episode, replay

DAY = """
terrain: {site}/hill.tif
dt: 0.1
stations: [{{name: plug, at: [500080, 4000020], power_kw: 100}}]
fleet:
  - vehicle: {{extends: ev-van, charge: 0.5}}
    trips:
      - name: van
        count: 2
        from: [500020, 4000020]
        stops: [{{station: plug, dwell_s: 20, payload_kg: 300, latest_s: 25}}]
        to: [500180, 4000020]
"""


@pytest.fixture
def day(site, tmp_path):
    (tmp_path / "day.yaml").write_text(DAY.format(site=site))
    return tmp_path / "day.yaml"


def test_a_watcher_misses_no_event_and_sees_charge_and_load(client, day, tmp_path):
    local, live = open_episode(day), client.create_episode(day, record_interval_s=1)
    watch = live.watch()
    assert watch.poll().charge == pytest.approx([0.5])
    for episode in (local, live):
        episode.step(380)
        episode.command("add_stop", entity="van-2", at=[500140, 4000030], position=1, dwell_s=1)
    frame = watch.poll()
    assert frame.payload_kg.tolist() == [300, 0]
    assert frame.charge[0] > 0.5 > frame.charge[1]
    np.testing.assert_array_equal(frame.charge, local.current_frame().charge)
    assert live.vehicle_stats() == json_ready(local.vehicle_stats())
    assert live.leg_stats() == json_ready(local.leg_stats())
    assert live.vehicle_stats()["late_stops"] == [0, 1]

    for episode in (local, live):
        episode.command("remove_vehicle", entity="van-1")
    assert (watch.poll().tick, watch.events[-1].kind) == (380, "removed")
    live.step()
    assert watch.poll().states["id"].tolist() == [1]
    with pytest.raises(InputError, match="not in the scene"):
        live.command("remove_vehicle", entity="van-1")
    live.resume()
    list(watch)
    stats = local.run()
    assert watch.events == live.events() == local.events
    assert live.events(len(local.events) - 1) == local.events[-1:]
    kinds = {"departed", "queued", "arrived", "charging", "late", "removed", "finished"}
    assert {event.kind for event in watch.events} == kinds

    live.reset()
    watch.poll()
    assert [event.kind for event in watch.events] == ["departed"]
    live.close()
    client.fetch_recording(live.earlier_recording_ids[0], tmp_path / "day.navrec")
    assert replay(tmp_path / "day.navrec").hash == stats["hash"]


def test_a_served_run_streams_the_events_and_sends_the_legs(client, day, tmp_path):
    run = client.run_episode(day, frame_interval_s=10, outputs={"legs": tmp_path / "legs.csv"})
    local = open_episode(day)
    assert (run.result(), run.events) == (local.run(), local.events)
    assert len((tmp_path / "legs.csv").read_text().splitlines()) == 5
