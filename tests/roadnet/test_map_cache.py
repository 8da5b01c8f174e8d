import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from navcore import InputError, LimitError, NavsimWarning
from navcore.errors import collect_warnings
from navcore.io import digests
from navcore.io.inputs import confined_to, track_inputs
from navcore.jobs import Job
from navsim.maps.opening import open_map
from roadnet import formats
from sumo_import import open_network
from terrain import Terrain, write_terrain
from tests.roadnet.towns import osm_text

TEE = Path(__file__).parents[1] / "sumo_import" / "network" / "data" / "tee.net.xml"
ROADS = osm_text("A B C", {"AB": {"maxspeed": "50"}, "BC": {"name": "Été"}})


def write_dem(path, height_m):
    heights_m = np.full((20, 20), height_m)
    write_terrain(Terrain.from_array(heights_m, 0.001, (9.99, 44.99), crs="EPSG:4326"), path)


@pytest.fixture(autouse=True)
def imports(tmp_path, monkeypatch):
    """The networks that were really read, in a folder with `a.osm` and `a.tif`."""
    monkeypatch.setenv("NAVSIM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    Path("a.osm").write_text(ROADS, encoding="utf-8")
    write_dem("a.tif", 100.0)
    read, names = formats._read, []
    monkeypatch.setattr(formats, "_read", lambda *given: names.append(given[0]) or read(*given))
    return names


def test_a_hit_is_the_same_map_and_names_the_same_inputs(imports, monkeypatch):
    with track_inputs() as first_files:
        first = open_map("a.osm", dem="a.tif")
    monkeypatch.setattr("terrain.raster.source._opened", None)
    with track_inputs() as files:
        again = open_map("a.osm", dem="a.tif")
    assert imports == ["a.osm"]
    assert files == first_files
    assert {path.name for path in files.values()} == {"a.osm", "a.tif"}
    assert again.roads.digest == first.roads.digest
    assert again.roads.edge_names == ["", "", "Été", "Été"]
    assert again.roads.points["z_m"] == pytest.approx(100)
    assert again.terrain.heights_at(10.0, 45.0) == 100


def test_a_copy_is_a_hit_under_its_own_name(imports):
    Path("a.osm").write_text(ROADS.replace('"50"', '"brisk"'), encoding="utf-8")
    Path("other").mkdir()
    shutil.copy("a.osm", "other/b.osm")
    shutil.copy("a.tif", "other/a.tif")
    for roads, dem in (("a.osm", "a.tif"), ("other/b.osm", "other/a.tif")):
        with pytest.warns(NavsimWarning, match=f"^{roads}: .*maxspeed=brisk"):
            graph = open_network(roads, dem)
        assert (graph.source, graph.height_report.source) == (roads, dem)
    assert imports == ["a.osm"]


@pytest.mark.parametrize("is_large", [False, True])
def test_an_edit_that_keeps_the_size_and_the_time_is_seen(monkeypatch, is_large):
    monkeypatch.setattr(digests, "_ALWAYS_HASHED_BYTES", 0 if is_large else 1 << 20)
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    before, status = open_network("a.osm", "a.tif"), Path("a.osm").stat()
    Path("a.osm").write_text(ROADS.replace('"50"', '"36"'), encoding="utf-8")
    os.utime("a.osm", ns=(status.st_atime_ns, status.st_mtime_ns))
    after = open_network("a.osm", "a.tif")
    assert after.lanes["speed_mps"][0] == pytest.approx(10)
    assert after.digest != before.digest
    write_dem("a.tif", 200.0)
    assert open_network("a.osm", "a.tif").points["z_m"] == pytest.approx(200)


def test_a_large_file_is_hashed_once(monkeypatch):
    monkeypatch.setattr(digests, "_ALWAYS_HASHED_BYTES", 0)
    monkeypatch.setattr(digests, "_SETTLED_NS", 0)
    digest = open_network("a.osm", "a.tif").digest
    monkeypatch.setattr(digests, "_hashed", None)
    assert open_network("a.osm", "a.tif").digest == digest


def test_new_side_files_tiles_and_settings_are_seen():
    def height_m(dem, **fields):
        return open_map("a.osm", dem=dem, **fields).roads.points["z_m"].mean()

    assert height_m("a.tif") == pytest.approx(100)
    assert height_m("a.tif", terrain={"z_unit": "ft"}) == pytest.approx(30.48)
    band = '<PAMRasterBand band="1"><Scale>2</Scale><Offset>0</Offset></PAMRasterBand>'
    Path("a.tif.aux.xml").write_text(f"<PAMDataset>{band}</PAMDataset>")
    assert height_m("a.tif") == pytest.approx(200)
    write_dem("tiles/b.tif", 300.0)
    assert height_m("tiles") == pytest.approx(300)
    write_dem("tiles/a.tif", 301.0)
    assert height_m("tiles") == pytest.approx(301)


def test_a_second_process_imports_no_reader():
    open_map("a.osm", dem="a.tif")
    code = "import sys, service; service.open_map('a.osm', dem='a.tif'); print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "roadnet.graph" in (modules := said.stdout.split())
    assert not {"osmium", "rasterio", "scipy.sparse", "tzfpy"} & set(modules)


def test_a_lower_limit_binds_a_stored_map(monkeypatch):
    open_network("a.osm")
    monkeypatch.setenv("NAVSIM_MAX_OSM_ROAD_NODES", "2")
    with pytest.raises(LimitError, match="nodes on roads"):
        open_network("a.osm")


def test_a_received_map_is_not_stored(tmp_path):
    with confined_to(tmp_path):
        open_network("a.osm", "a.tif")
    assert not (tmp_path / "cache" / "maps").exists()


def test_a_sumo_network_keeps_its_ids_and_programs(imports):
    with collect_warnings():
        built, stored = formats._read(TEE, (), 0.0), [open_network(TEE) for _ in range(2)][1]
    assert len(imports) == 2
    assert (stored.lane_ids, stored.signals) == (built.lane_ids, built.signals)


def test_a_stray_shape_point_is_refused_by_its_lane():
    text = TEE.read_text()
    start = text.index(" ", text.index(' shape="', text.index('<lane id="WC_0"')) + 1)
    Path("stray.net.xml").write_text(f"{text[:start]} 9000000,40,10{text[start:]}")
    with pytest.raises(InputError, match=r"line \d+: lane 'WC_0' has a stray point at 9000000,40"):
        open_network("stray.net.xml")


def test_an_import_reports_its_progress():
    labels = []
    with Job(lambda label, *_: labels.append(label.split()[0])).active():
        open_network("a.osm", "a.tif")
    assert {"Unpacking", "Reading", "Laying", "Joining", "Draping"} <= set(labels)
