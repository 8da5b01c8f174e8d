"""GeoPackage, Shapefile and KML give the areas that GeoJSON gives, and lead to nothing else."""

import contextlib
import random
import socket
import sqlite3
import sys
import zipfile

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from navcore.errors import InputError, LimitError, MissingExtraError, collect_warnings
from navcore.io.inputs import confined_to, track_inputs
from terrain import Terrain, read_areas, read_surface

raw = pytest.importorskip("pyogrio.raw")

WEST, SOUTH = 500_000, 5_100_000
TERRAIN = Terrain.from_array(np.zeros((20, 20)), 10.0, (WEST, SOUTH), crs="EPSG:32633")
POND = shapely.box(WEST + 20, SOUTH + 20, WEST + 90, SOUTH + 90) - shapely.box(
    WEST + 40, SOUTH + 40, WEST + 50, SOUTH + 50
)
MAST = shapely.Point(WEST + 150, SOUTH + 150)


def moved(geometry, crs):
    change = Transformer.from_crs(32633, crs, always_xy=True).transform
    return shapely.transform(geometry, change, interleaved=False)


def write(path, geometries, crs="EPSG:32633", layer=None, **fields):
    wkb = shapely.to_wkb([moved(geometry, crs) for geometry in geometries])
    columns = [np.array(values) for values in fields.values()]
    kind = geometries[0].geom_type
    raw.write(path, wkb, columns, list(fields), layer=layer, geometry_type=kind, crs=crs)
    return path


def zipped(path, files, folder=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.write(file, folder + file.name)
    return path


def change(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def coordinates(geometry):
    positions = shapely.get_coordinates(moved(geometry, 4326))
    return f"<coordinates>{' '.join(f'{x}, {y},0' for x, y in positions)}</coordinates>"


def kml(path, extra=""):
    outer, inner = (coordinates(ring) for ring in shapely.get_rings(POND))
    path.write_text(
        f'<kml xmlns="http://earth.google.com/kml/2.1"><Document>{extra}<Folder><Placemark>'
        f"<name>pond</name><Polygon><outerBoundaryIs><LinearRing>{outer}</LinearRing>"
        f"</outerBoundaryIs><innerBoundaryIs><LinearRing>{inner}</LinearRing></innerBoundaryIs>"
        "</Polygon></Placemark></Folder><Folder><Placemark><ExtendedData><SchemaData>"
        '<SimpleData name="radius_m">20</SimpleData></SchemaData><Data name="owner"><value>us'
        f"</value></Data></ExtendedData><Point>{coordinates(MAST)}</Point></Placemark></Folder>"
        "</Document></kml>"
    )
    return path


def read(path):
    with collect_warnings() as warnings:
        return [area.geometry for area in read_areas(path, TERRAIN.grid)], "\n".join(warnings)


def assert_pond_and_mast(geometries):
    for found, drawn in zip(geometries, (POND, MAST.buffer(20)), strict=False):
        assert (found ^ drawn).area < 1
    assert len(geometries) == 2


@pytest.mark.parametrize("crs", ["EPSG:32633", "EPSG:4326", "EPSG:3857", "EPSG:3035"])
@pytest.mark.parametrize("suffix", [".shp", ".gpkg"])
def test_any_coordinate_system(tmp_path, suffix, crs):
    path = write(tmp_path / f"a{suffix}", [POND], crs)
    [pond], warnings = read(path)
    assert ((pond ^ POND).area < 1, warnings) == (True, "")


def test_layers_have_their_own_systems_and_unused_fields_are_named(tmp_path):
    path = write(tmp_path / "a.gpkg", [POND], "EPSG:3857", "ponds", radius_m=[np.nan], depth=[2])
    write(path, [MAST], "EPSG:4326", "masts", Radius_m=[20])
    geometries, warnings = read(path.rename(tmp_path / "site!s.zip?.gpkg"))
    assert_pond_and_mast(geometries)
    assert "layer 'ponds', layer 'masts'" in warnings
    assert warnings.endswith("does not use: depth")


def test_a_zip_of_shapefiles(tmp_path):
    write(tmp_path / "a.shp", [POND], "EPSG:3035")
    write(tmp_path / "b.shp", [MAST], radius_m=[20.0])
    (tmp_path / "._a.shp").write_text("macOS")
    assert_pond_and_mast(read(zipped(tmp_path / "s.zip", sorted(tmp_path.iterdir()), "../in/"))[0])


def test_kml_and_kmz(tmp_path):
    path = kml(tmp_path / "doc.kml")
    for file in (path, zipped(tmp_path / "a.kmz", [path])):
        geometries, warnings = read(file)
        assert_pond_and_mast(geometries)
        assert warnings.endswith("does not use: owner")


def test_a_gps_track_in_kml_is_a_line(tmp_path):
    line = shapely.LineString([(WEST + 10, SOUTH + 10), (WEST + 110, SOUTH + 10)])
    track = "".join(f"<gx:coord>{x} {y} 9</gx:coord>" for x, y in moved(line, 4326).coords)
    (path := tmp_path / "t.kml").write_text(
        '<kml xmlns:gx="http://www.google.com/kml/ext/2.2"><Placemark><name>none</name></Placemark>'
        f"<Placemark><gx:MultiTrack><gx:Track>{track}</gx:Track></gx:MultiTrack></Placemark></kml>"
    )
    [found], warnings = read(path)
    assert found.length == pytest.approx(100, abs=0.01)
    assert "feature 1 ('none'): has no geometry" in warnings


def test_a_shapefiles_short_field_names_count(tmp_path):
    path = write(tmp_path / "mud.shp", [POND], rolling_co=[0.25], speed_kmh=[7.2])
    with collect_warnings() as warnings:
        mud = read_surface(TERRAIN, areas=path).classes[-1]
    assert (mud["rolling_coefficient"], mud["speed_limit_mps"], warnings) == (0.25, 2, [])
    path = write(tmp_path / "cut.shp", [POND], speed_limi=[30])
    with pytest.raises(InputError, match="cut the unit off 'speed_limi'"):
        read_surface(TERRAIN, areas=path)


def test_side_files_are_inputs_in_either_case_and_no_others_are(tmp_path):
    write(tmp_path / "a.shp", [POND], "EPSG:3857")
    for file in list(tmp_path.iterdir()):
        file.rename(file.with_name(file.name.upper()))
    wanted = set(tmp_path.iterdir())
    (tmp_path / "A.txt").write_text("notes")
    with track_inputs() as files:
        assert read(tmp_path / "A.SHP")[0][0].area == pytest.approx(POND.area)
    assert set(files.values()) == wanted


def test_without_a_system_the_maps_own_is_taken(tmp_path):
    shapefile, package = (write(tmp_path / name, [POND]) for name in ("a.shp", "a.gpkg"))
    (tmp_path / "a.prj").unlink()
    assert read(shapefile)[0][0].equals(POND)
    for undefined in (0, -1):
        tables = "gpkg_contents", "gpkg_geometry_columns"
        change(package, "".join(f"UPDATE {t} SET srs_id = {undefined};" for t in tables))
        assert read(package)[0][0].equals(POND)


def test_edits_that_a_gis_has_not_merged_yet_are_read(tmp_path):
    path = write(tmp_path / "a.gpkg", [MAST], radius_m=[1.0])
    change(path, "".join(f"DROP TRIGGER {name};" for name in triggers(path)))
    with contextlib.closing(sqlite3.connect(path)) as gis:
        gis.executescript("PRAGMA journal_mode = WAL; UPDATE a SET radius_m = 20;")
        assert read(path)[0][0].area == pytest.approx(400 * np.pi, rel=0.01)


def triggers(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return [
            n for (n,) in database.execute("SELECT name FROM sqlite_master WHERE type='trigger'")
        ]


@pytest.mark.parametrize("suffix", [".shp", ".shx", ".dbf"])
def test_a_part_that_is_cut_short_or_missing_is_refused(tmp_path, suffix):
    path = write(tmp_path / "a.shp", [MAST] * 3, radius_m=[20.0] * 3)
    part = path.with_suffix(suffix)
    part.write_bytes(part.read_bytes()[:-8])
    with pytest.raises(InputError, match=r"a\.shp: "):
        read(path)
    part.unlink()
    with pytest.raises(InputError, match=suffix):
        read(path)


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.dbf", "a.kml", "a.zip"])
def test_damaged_files_are_read_or_refused_and_nothing_else(tmp_path, name):
    write(tmp_path / "a.shp", [POND], radius_m=[1.0])
    zipped(tmp_path / "a.zip", list(tmp_path.iterdir()))
    write(tmp_path / "a.gpkg", [POND]), kml(tmp_path / "a.kml")
    path, generator, refused = tmp_path / name, random.Random(name), 0
    whole = path.read_bytes()
    for _ in range(20):
        at = generator.randrange(min(len(whole), 5000))
        path.write_bytes(whole[:at] + generator.randbytes(4) + whole[at + 4 :])
        try:
            read(tmp_path / name.replace("dbf", "shp"))
        except InputError as error:
            refused += str(error).startswith(str(tmp_path / "a."))
    assert refused


@pytest.mark.parametrize(("limit", "value"), [("BYTES", 999), ("FEATURES", 2), ("LAYERS", 1)])
def test_limits(tmp_path, monkeypatch, limit, value):
    path = write(write(tmp_path / "a.gpkg", [MAST] * 2, layer="a"), [POND], layer="b")
    monkeypatch.setenv(f"NAVSIM_MAX_VECTOR_{limit}", str(value))
    for file in (path, zipped(tmp_path / "a.zip", [path])):
        with pytest.raises(LimitError, match=limit):
            read(file)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyogrio", None)
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[gis\]"'):
        read(kml(tmp_path / "a.kml"))


@pytest.fixture
def upload(tmp_path):
    """A folder of received files, with a file beside it that they must not reach."""
    write(tmp_path / "private.shp", [POND])
    (tmp_path / "upload").mkdir()
    with confined_to(tmp_path / "upload"):
        yield tmp_path / "upload"


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.kml"])
def test_a_virtual_layer_under_another_name_is_refused(upload, name):
    write(upload / "a.shp", [MAST])
    (upload / name).write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="private"><SrcDataSource>{upload.parent}/private.shp'
        "</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    assert len(raw.read(upload / name)[2]) == 1  # GDAL by itself follows it
    for file in (name, zipped(upload / "a.zip", list(upload.iterdir()))):
        with pytest.raises(InputError, match="is not"):
            read(file)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE VIRTUAL TABLE a USING VirtualOGR(''{}/private.shp'')", "is no table"),
        ("CREATE VIEW a AS SELECT 1 AS fid, NULL AS geom", "is no table"),
        ("CREATE TABLE a (fid INTEGER PRIMARY KEY, geom POINT, b AS (hex(fid)))", "computed"),
    ],
)
def test_a_geopackage_runs_no_program(upload, sql, message):
    sql, kind = sql.format(upload.parent), "view" if "VIEW" in sql else "table"
    page = "rootpage" if "CREATE TABLE" in sql else 0
    change(
        write(upload / "a.gpkg", [MAST]),
        f"PRAGMA writable_schema = ON; UPDATE sqlite_master SET sql = '{sql}', type = '{kind}', "
        f"rootpage = {page} WHERE name = 'a'",
    )
    with pytest.raises(InputError, match=message):
        read("a.gpkg")


def test_a_coordinate_system_names_no_file_and_a_side_file_is_no_link(upload):
    naming = f"+proj=longlat +nadgrids={upload.parent}/private.shp"
    change(
        write(upload / "a.gpkg", [MAST]), f"UPDATE gpkg_spatial_ref_sys SET definition='{naming}'"
    )
    write(upload / "a.shp", [MAST]).with_suffix(".prj").write_text(naming)
    for name in ("a.gpkg", "a.shp"):
        with pytest.raises(InputError, match="may name a file"):
            read(name)
    (upload / "a.prj").unlink()
    (upload / "a.prj").symlink_to(upload.parent / "private.prj")
    with pytest.raises(InputError, match="outside the bundle"):
        read("a.shp")


def test_links_in_kml_are_named_and_not_followed(upload):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        address = f"http://127.0.0.1:{ours.getsockname()[1]}/a.kml"
        links = f"<NetworkLink><Link><href>{address}</href></Link></NetworkLink>"
        geometries, warnings = read(kml(upload / "a.kml", f"{links}<styleUrl>{address}</styleUrl>"))
        ours.setblocking(False)
        with pytest.raises(BlockingIOError):
            ours.accept()
    assert_pond_and_mast(geometries)
    assert "not used: <NetworkLink>" in warnings
