import json
import struct

import numpy as np
import pytest

from tests.navsim.pictures.parade import Parade, ramp, record


@pytest.fixture(scope="session")
def parade(tmp_path_factory):
    episode = Parade(["a", "<img src=x onerror=alert(1)>"], [20, 8], ramp())
    return record(episode, tmp_path_factory.mktemp("parade") / "<b>parade.navrec")


@pytest.fixture
def unpack():
    """Reads a packet as the page does."""

    def read(packet):
        start = 4 + struct.unpack_from("<I", packet)[0]

        def revive(value):
            if "$array" not in value:
                return value
            kind, offset, count = value["$array"]
            assert (start + offset) % 4 == 0
            return np.frombuffer(packet, f"<{kind}", count, start + offset)

        return json.loads(packet[4:start], object_hook=revive)

    return read
