import importlib.util
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from navcore.kernels.threads import set_threads

# Seeded, and without a deadline: the first example may have to compile a kernel.
settings.register_profile(
    "navsim",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("thorough", settings.get_profile("navsim"), max_examples=600)
settings.load_profile("navsim")
# Hypothesis also draws literals from whichever of our modules happen to be imported, which would
# make a test's examples depend on the tests that ran before it.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def shared_data():
    """The folder of third-party reference data."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("NAVSIM_TEST_DATA", default))
    if not folder.is_dir():
        pytest.skip(f"no reference data in {folder}; set NAVSIM_TEST_DATA")
    return folder


@pytest.fixture(scope="session")
def sumo_home():
    """Where the `sumo` extra is installed. Importing it would repoint PROJ's data."""
    spec = importlib.util.find_spec("sumo")
    if spec is None:
        stop = pytest.fail if os.environ.get("NAVSIM_REQUIRE_SUMO") else pytest.skip
        stop("SUMO is not installed; install the 'sumo' extra")
    return Path(spec.origin).parent


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job inherits an ignored Ctrl-C, and some tests send one."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def default_threads():
    yield
    set_threads(None)
