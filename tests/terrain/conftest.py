import numpy as np
import pytest
import rasterio
from affine import Affine

UTM_10M = Affine(10, 0, 500_000, 0, -10, 4_000_000)


@pytest.fixture
def write_raster(tmp_path):
    """Writes [rows, cols] or [bands, rows, cols]; `tags` are attributes such as `scales`."""

    def write(cells, name="dem.tif", transform=UTM_10M, crs="EPSG:32611", tags=None, **profile):
        bands = np.asarray(cells).reshape(-1, *np.shape(cells)[-2:])
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        count, height, width = bands.shape
        profile = {"driver": "GTiff", "transform": transform, "crs": crs, **profile}
        with rasterio.open(
            path, "w", count=count, height=height, width=width, dtype=bands.dtype, **profile
        ) as out:
            out.write(bands)
            for key, value in (tags or {}).items():
                setattr(out, key, value)
        return path

    return write
