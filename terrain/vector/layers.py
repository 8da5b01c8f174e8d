"""Reads GeoPackage, Shapefile and KML through pyogrio.

GDAL picks its driver by a file's content, and some content leads it to other files or to the
network. So each copy is first shown to be of its format, and is cleared of all but plain data.
"""

import re
import sqlite3
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from navcore.errors import InputError, errors_within, warn
from navcore.imports import require_extra
from navcore.io.output.files import PathLike, explaining_write_errors
from navcore.io.usage import printable
from navcore.limits import Limit
from terrain.frames.geodesy import WGS84, check_names_no_file, parse_crs
from terrain.vector.kml import reduce_to_geometries
from terrain.vector.unpacking import MAX_LAYERS, Copy, unpacked

MAX_FEATURES = Limit("vector_features", 1_000_000, "features in a GeoPackage, Shapefile or KML")
_SHAPEFILE_CODE, _SQLITE_HEADER = b"\0\0\x27\x0a", b"SQLite format 3\0"
_SRS = "gpkg_spatial_ref_sys"

Row = tuple[Any, dict[str, Any]]
"""A geometry, as well-known binary or GeoJSON, and its properties."""


class Layer(NamedTuple):
    where: str
    crs: str | None
    rows: list[Row]
    is_shapefile: bool = False


def read_layers(path: PathLike) -> list[Layer]:
    require_extra("pyogrio", "gis", f"Reading {path}")
    readers = {".shp": _shapefile, ".gpkg": _geopackage, ".kml": _kml}
    layers: list[Layer] = []
    with (
        explaining_write_errors(tempfile.gettempdir()),
        tempfile.TemporaryDirectory(prefix="navsim-") as folder,
    ):
        for copy in unpacked(path, Path(folder)):
            with _explaining_errors(copy):
                for layer in readers[copy.path.suffix](copy):
                    layers.append(layer)
                    MAX_LAYERS.check(len(layers), path, "keep only those that are needed")
                    MAX_FEATURES.check(sum(len(one.rows) for one in layers), path, "clip it")
    if len(layers) > 1:
        names = ", ".join(layer.where.removeprefix(f"{path}, ") for layer in layers)
        warn(f"{path}: all of its {len(layers)} layers are used: {printable(names, 300)}")
    return layers


@contextmanager
def _explaining_errors(copy: Copy) -> Iterator[None]:
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pyogrio")  # of heights and versions
            yield
    except (DataSourceError, DataLayerError, sqlite3.Error, UnicodeError) as error:
        cause = printable(str(error).replace(str(copy.path.with_suffix("")), "*"), 200)
        raise InputError(f"{copy.where}: cannot be read ({cause}); export it again") from None


def _read(path: Path, layer: str | None = None) -> tuple[str | None, list[Row]]:
    from pyogrio.raw import read

    most = MAX_FEATURES.value + 1
    meta, _, geometries, columns = read(
        path, layer=layer, force_2d=True, max_features=most, datetime_as_string=True
    )
    if geometries is None:
        return None, []
    names, values = meta["fields"].tolist(), [_values(column) for column in columns]
    rows = zip(geometries, *values, strict=True)
    return meta["crs"], [(wkb, dict(zip(names, row, strict=True))) for wkb, *row in rows]


def _values(column: Any) -> list[Any]:
    """An empty number comes as NaN."""
    return [None if isinstance(v, float) and v != v else v for v in column.tolist()]


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(28)


def _shapefile(copy: Copy) -> Iterator[Layer]:
    where, path = copy
    for suffix, content in ((".shp", "shapes"), (".shx", "index"), (".dbf", "fields")):
        part = path.with_suffix(suffix)
        if not part.exists():
            raise InputError(f"{where}: lacks its {content}, the {suffix} file; put that beside it")
        if suffix == ".dbf":
            continue
        start = _start_of(part)
        if not start.startswith(_SHAPEFILE_CODE):
            raise InputError(f"{where}: its {suffix} file is not a Shapefile's; export it again")
        if part.stat().st_size < 2 * int.from_bytes(start[24:]):  # GDAL would skip the rest
            raise InputError(f"{where}: its {suffix} file is cut short; copy it again")
    crs, projection = None, path.with_suffix(".prj")
    if projection.exists():
        text = projection.read_text("utf-8-sig", "replace").strip()
        with errors_within(f"{where}: its .prj file"):
            crs = parse_crs(text).to_wkt() if text else None
        projection.unlink()
    yield Layer(where, crs, _read(path)[1], is_shapefile=True)


def _geopackage(copy: Copy) -> Iterator[Layer]:
    if not _start_of(copy.path).startswith(_SQLITE_HEADER):
        raise InputError(f"{copy.where}: is not a GeoPackage; export it again")
    with closing(sqlite3.connect(copy.path, isolation_level=None)) as database:
        database.execute("PRAGMA trusted_schema = OFF")
        _keep_only_tables(database)
    with closing(sqlite3.connect(copy.path)) as database, errors_within(copy.where):
        names = _feature_tables(database)
    for name in names:
        crs, rows = _read(copy.path, name)
        is_undefined = crs is None or re.match(r'\w+\["undefined', crs, re.IGNORECASE)
        yield Layer(f"{copy.where}, layer '{printable(name)}'", None if is_undefined else crs, rows)


def _keep_only_tables(database: sqlite3.Connection) -> None:
    """Views, triggers and virtual tables are programs, and GDAL lets some of them open files."""
    database.execute("PRAGMA writable_schema = ON")
    database.execute(
        "DELETE FROM sqlite_master WHERE sql IS NOT NULL AND NOT (sql LIKE 'CREATE TABLE %' "
        "OR sql LIKE 'CREATE INDEX %' OR sql LIKE 'CREATE UNIQUE INDEX %')"
    )


def _feature_tables(database: sqlite3.Connection) -> list[str]:
    tables = {name.lower() for (name,) in database.execute("SELECT name FROM sqlite_master")}
    computed = "SELECT m.name FROM sqlite_master m, pragma_table_xinfo(m.name) WHERE hidden = 2"
    if found := database.execute(computed).fetchone():
        raise InputError(
            f"'{printable(found[0])}' has computed columns; export it as a plain layer"
        )
    for row in database.execute(f"SELECT * FROM {_SRS}"):
        for value in row:
            check_names_no_file(str(value))
    listed = database.execute("SELECT table_name FROM gpkg_contents WHERE data_type = 'features'")
    names = [str(name) for (name,) in listed]
    if view := next((name for name in names if name.lower() not in tables), None):
        raise InputError(f"the layer '{printable(view)}' is no table; export it as a plain layer")
    return names


def _kml(copy: Copy) -> Iterator[Layer]:
    properties = reduce_to_geometries(*copy)
    MAX_FEATURES.check(len(properties), copy.where, "clip it")
    rows = _read(copy.path)[1] if properties else []
    geometries = {given["Name"]: wkb for wkb, given in rows}
    yield Layer(copy.where, WGS84, [(geometries.get(str(n)), p) for n, p in enumerate(properties)])
