"""Many clients at once, against a server in a process of its own."""

import random
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from navcore import LimitError
from navsim import open_episode
from navsim.options import EpisodeOptions
from planners import Trip
from service import Client, Query, open_map
from terrain import Terrain

SHORT = EpisodeOptions(duration_s=3)
TRIPS = [Trip((500_020, 4_000_020 + y), (500_180, 4_000_130 - y)) for y in range(0, 110, 10)]
QUERIES = [Query(), Query("ev-van"), Query(objective="time")]


class Workload:
    """Each kind of work checks its answer against the one from this process."""

    def __init__(self, site):
        self.map, self.episode = site / "hill.tif", site / "episode.yaml"
        self.routes = [open_map(self.map).routes(query, TRIPS) for query in QUERIES]
        self.stats = open_episode(self.episode, SHORT).run()

    def route(self, client, chance):
        query, trip = chance.randrange(len(QUERIES)), chance.randrange(len(TRIPS))
        served = client.open_map(self.map).route(QUERIES[query], TRIPS[trip])
        assert served.summary() == self.routes[query][trip].summary()

    def upload(self, client, chance):
        heights = np.random.default_rng(chance.getrandbits(60)).random((200, 200), np.float32)
        map_ = client.open_map(Terrain.from_array(heights))
        assert np.array_equal(map_.read_planes(QUERIES[0], ["height"])["height"], heights)
        if chance.random() < 0.5:
            client.delete_stored(map_.id)

    def run(self, client, chance):
        assert client.run_episode(self.episode, SHORT, frame_interval_s=0.5).result() == self.stats

    def live(self, client, chance):
        with client.create_episode(self.episode, SHORT, record_interval_s=1) as live:
            live.resume()
            deque(live.watch(), 0)
            assert live.stats() == self.stats

    def mix(self, address, clients, seconds):
        def one_client(seed):
            chance, done, until = random.Random(seed), Counter(), time.monotonic() + seconds
            with Client(address) as client:
                while time.monotonic() < until or len(done) < 4:
                    work = chance.choice([self.route] * 3 + [self.upload, self.run, self.live])
                    try:
                        work(client, chance)
                        done[work.__name__] += 1
                    except LimitError:
                        done["refused"] += 1
            return done

        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(one_client, range(clients)), Counter())


def test_a_few_clients_get_the_answers_of_one(server, site):
    done = Workload(site).mix(server.address, clients=4, seconds=1)
    assert set(done) == {"route", "upload", "run", "live"}


@pytest.mark.validate
def test_thirty_two_clients_for_a_minute(serve, site, tmp_path):
    workload, memory_mb, finished = Workload(site), [], threading.Event()
    with serve("--data-dir", tmp_path, NAVSIM_MAX_CACHED_MAP_BYTES="1e9") as process:
        while '"serving"' not in process.stderr.readline():
            pass
        threading.Thread(target=deque, args=(process.stderr, 0), daemon=True).start()

        def sample():
            while not finished.wait(0.5):
                memory_mb.append(psutil.Process(process.pid).memory_info().rss / 1e6)

        threading.Thread(target=sample, daemon=True).start()
        try:
            done = workload.mix(process.address, clients=32, seconds=60)
        finally:
            finished.set()
    quarters = [round(part.max()) for part in np.array_split(np.array(memory_mb), 4)]
    print(f"\n{dict(done)}; the server's peak memory by quarter: {quarters} MB")
    assert quarters[3] < 1.05 * quarters[2]
