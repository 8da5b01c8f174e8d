"""Properties whose names nearly are ours, and features far from the map."""

import json

import numpy as np
import pytest
import shapely

from navcore import InputError
from navcore.errors import collect_warnings
from terrain import Terrain, read_areas
from terrain.surfaces.polygons import number_property

GRID = Terrain.from_array(np.zeros((60, 60)), 10, (500_000, 5_000_000), crs="EPSG:32632").grid
POINT = shapely.Point(9.004, 45.156)


@pytest.fixture
def read(tmp_path):
    def read_shapes(*shapes, **properties):
        features = [
            {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}
            for shape in shapes
        ]
        (tmp_path / "a.geojson").write_text(json.dumps({"features": features}))
        with collect_warnings() as warnings:
            return read_areas(tmp_path / "a.geojson", GRID), warnings

    return read_shapes


@pytest.mark.parametrize(
    "given",
    [
        {"radius_km": 0.08},
        {"Radius (ft)": 262.467},
        {"radius": "80 m"},
        {"radius_m": "0,08 km"},
        {"radius_m": None, "radiusMeters": 80},
    ],
)
def test_a_radius_in_any_clear_unit(read, given):
    (area,), warnings = read(POINT, **given)
    assert area.geometry.bounds == pytest.approx(read(POINT, radius_m=80)[0][0].geometry.bounds)
    assert warnings == []


def test_a_web_maps_radius_is_metres_and_that_is_said(read):
    areas, (warning,) = read(POINT, POINT, radius=80)
    assert areas[1].geometry.area == pytest.approx(np.pi * 80**2, rel=0.01)
    assert "'radius' is taken as metres" in warning
    with pytest.raises(InputError, match="not clear; call it radius_m"):
        read(POINT, radius=0.001)


def test_a_speed_limit_is_converted_or_refused_with_its_name(read):
    def limit(**given):
        return number_property(read(POINT, **given)[0][0], "speed_limit_mps", 0, 100)

    assert limit(speed_limit_kmh=36) == limit(speed_limit="36 km/h") == pytest.approx(10)
    assert (limit(speed_limit=0), limit(maxspeed="walk")) == (0, None)
    for given in ({"speed_limit": 30}, {"sped_limit_kmh": 30}):
        with pytest.raises(InputError, match=r"feature 1: .*speed_limit_mps"):
            limit(**given)


def test_features_beyond_the_projection_do_not_matter(read):
    near, far = shapely.box(9.003, 45.154, 9.004, 45.158), shapely.box(101, 2, 102, 3)
    expected = read(near)[0][0].geometry
    for shapes in ((near, far), (near | far,)):
        (area,), _ = read(*shapes)
        assert area.geometry.symmetric_difference(expected).area < 1e-3 * expected.area
    (everywhere,), _ = read(shapely.box(0, 2, 102, 60))
    assert everywhere.geometry.contains(shapely.box(*GRID.bounds))
    with pytest.raises(InputError, match="none of its features lies on the map"):
        read(far)
