import json
import re
from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine

from navcore.errors import InputError
from navsim.crowd.setup.episode_file import all_knobs
from navsim.crowd.setup.knobs import CrowdSettings
from navsim.loading import open_episode

SMALLEST = """
terrain: hills.tif
seed: 1
dt: 0.05
duration: 900
fleet:
  - vehicle: hmmwv
    plant: kinematic
    trips: trips.csv
"""
WEST, SOUTH = 500_000, 5_000_000


@pytest.fixture
def opened(tmp_path):
    heights = np.tile(np.sin(np.arange(200) / 20), (100, 1)).astype(np.float32)
    place = {"crs": "EPSG:32633", "transform": Affine(1, 0, WEST, 0, -1, SOUTH + 100)}
    with rasterio.open(
        tmp_path / "hills.tif", "w", "GTiff", 200, 100, 1, dtype="float32", **place
    ) as file:
        file.write(heights, 1)
    (tmp_path / "trips.csv").write_text(
        "from_x,from_y,to_x,to_y\n500020,5000020,500180,5000020\n500020,5000080,500180,5000080\n"
    )

    def open_text(text=SMALLEST, **options):
        (tmp_path / "episode.yaml").write_text(text)
        return open_episode(tmp_path / "episode.yaml", **options)

    return open_text


def test_the_smallest_file(opened):
    episode = opened()
    assert {path.name for path in episode.source.files.values()} == {
        "episode.yaml",
        "hills.tif",
        "trips.csv",
    }
    assert episode.scene().terrain.grid.shape == (100, 200)
    stats = episode.run()
    assert (stats["vehicles"], stats["arrived"], stats["collisions"]) == (2, 2, 0)
    assert episode.vehicle_stats()["to_y"] == pytest.approx([SOUTH + 20, SOUTH + 80])


def test_the_example():
    stats = open_episode(Path(__file__).parents[3] / "examples" / "episode.yaml").run()
    assert (stats["arrived"], stats["collisions"], stats["infeasible_ticks"]) == (8, 0, 0)


def test_options_reach_the_whole_file(opened):
    values = {
        "fleet.0.vehicle": "ev-van",
        "fleet.0.route.objective": "distance",
        "vehicle.driving.cruise_speed_mps": "3",
        "terrain.tip_margin": "0.5",
        "terrain.window": f"[{WEST}, {SOUTH}, {WEST + 190}, {SOUTH + 100}]",
    }
    episode = opened(values=values, plant="Full", dt_s=0.1, duration_s=8)
    assert episode.run()["ticks"] == 80
    assert {(entity.kind, entity.plant) for entity in episode.entities} == {("ev-van", "full")}
    assert episode.state()["speed_mps"] == pytest.approx(3, abs=0.1)
    assert (episode.settings.terrain.tip_margin, episode.terrain.grid.shape) == (0.5, (100, 190))


def test_a_table_gives_names_departures_and_stops(opened, tmp_path):
    (tmp_path / "trips.csv").write_text(
        "Name;From X;From Y;via1_x;via1_y;To X;To Y;Depart (s);Dwell (s)\n"
        "van;500020;5000020;500100;5000020;500180;5000020;2,0;5\n"
        "van;500020;5000080;;;500180;5000080;;\n"
    )
    episode = opened(SMALLEST + "    depart_s: 4\n")
    episode.run()
    table = episode.vehicle_stats()
    assert table["name"] == ["van", "van (2)"]
    assert (table["start_s"].tolist(), table["stops"].tolist()) == ([2, 4], [1, 0])


def test_obstacles_surface_and_net_come_from_files(opened, tmp_path):
    def features(x, **properties):
        point = {"type": "Point", "coordinates": [WEST + x, SOUTH + 20]}
        feature = {
            "type": "Feature",
            "geometry": point,
            "properties": {"radius_m": 6, **properties},
        }
        return json.dumps({"type": "FeatureCollection", "features": [feature]})

    (tmp_path / "rock.geojson").write_text(features(120, from_s=2))
    (tmp_path / "ford.geojson").write_text(features(20, speed_limit_mps=1))
    (tmp_path / "net.yaml").write_text(
        "version: 1\nfeatures: [grade_cost]\n"
        "layers: [{weights: [[0], [0], [0]], biases: [0, 0, 2]}]"
    )
    more = "obstacles: rock.geojson\nsurface: {areas: ford.geojson}\nnet: net.yaml\n"
    episode = opened(SMALLEST + more)
    episode.step(200)
    assert episode.state()["speed_mps"] == pytest.approx([0.5, 4], rel=0.1)
    assert len(episode.scene().obstacles) == 1
    stats = episode.run()
    assert (stats["arrived"], stats["replans"], stats["collisions"]) == (2, 1, 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "plant: kinematic",
            "plnt: full",
            r"line 8: fleet\.0\.plnt: unknown key; did you mean 'plant'",
        ),
        ("plant: kinematic", "plant: hover", r"line 8: fleet\.0\.plant"),
        ("dt: 0.05", "dt: 0", "line 4: dt"),
        ("seed: 1", "version: 2", "line 3: version"),
        ("hills.tif", "gone.tif", r"episode\.yaml: .*gone\.tif"),
        ("vehicle: hmmwv", "vehicle: humvee", r"fleet\.0: vehicle 'humvee' is neither"),
        ("trips: trips.csv", "dwell_s: 1", "either 'trips' or 'random'"),
        ("trips: trips.csv", "random: {count: 1000000000}", "NAVSIM_MAX_CROWD_VEHICLES"),
        ("trips: trips.csv", "random: {count: 2, to: [5, 5]}", "off the map"),
        ("trips: trips.csv", "random: {count: 2, area: [0, 0, 9, 9]}", "no cell of the area"),
        ("trips: trips.csv", "random: {count: 2, least_distance_m: 900}", "900 m apart"),
        ("seed: 1", "vehicle: {curb_mass: 3}", "did you mean 'curb_mass_kg'"),
        ("seed: 1", "obstacles: [{points: [[500050, 5000050]], from_s: 5, until_s: 2}]", "later"),
    ],
)
def test_bad_files_are_refused_by_name(opened, old, new, message):
    with pytest.raises(InputError, match=message):
        opened(SMALLEST.replace(old, new)).reset()


def test_an_unknown_key_is_refused_on_loading(opened):
    with pytest.raises(InputError, match="did you mean 'grade_gain'"):
        opened(values={"navigator.grade_gian": 1})


def test_every_knob_is_listed_once_and_described():
    rows = all_knobs()
    keys = [row.key for row in rows]
    assert len(keys) == len(set(keys))
    assert {row.key for row in CrowdSettings.knobs()} - set(keys) == {"vehicle"}
    assert {"vehicle.driving.cruise_speed_mps", "fleet.N.trips.N.stops.N.at"} <= set(keys)
    assert [row.key for row in rows if not re.search(r"\w.*\.$", row.description)] == []
