import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from terrain import Terrain


@pytest.fixture(scope="session")
def hills():
    """Makes a seeded rough terrain, with a share of its cells void."""

    def make(seed, shape=(24, 31), cell_size=10.0, relief_m=3.0, voids=0.05, **place):
        random = np.random.default_rng(seed)
        heights = gaussian_filter(random.normal(size=shape), 1.5)
        heights *= relief_m / heights.std()
        heights[random.random(shape) < voids] = np.nan
        return Terrain.from_array(heights, cell_size, **place)

    return make


@pytest.fixture(scope="session")
def sketch():
    """Makes a level terrain from lines of text, in which # is a void."""

    def make(text, cell_size=10.0):
        cells = np.array([list(line) for line in text.split()])
        return Terrain.from_array(np.where(cells == "#", np.nan, 0.0), cell_size)

    return make
