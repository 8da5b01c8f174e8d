"""Makes the viewer's subject from a map, a recording or a live episode."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from navcore.arrays import Floats
from navcore.io.files import PathLike
from navsim.episode import Episode, Scene
from navsim.maps.map import Map, Query
from navsim.recording.reader import Recording
from plant.vehicle.files import PRESETS
from service.http.viewer.feeds import Feed, LocalFeed, RemoteFeed
from service.http.viewer.live import LiveTimeline
from service.http.viewer.timelines import RecordedTimeline, Timeline
from service.http.viewer.view import Planner, Subject
from service.live.runner import Runner
from terrain.frame import Frame

if TYPE_CHECKING:
    from service.grpc.client.live import LiveEpisode


def map_subject(
    title: str, map_: Map, query: Query | None = None, planner: Planner | None = None
) -> Subject:
    """`map_` is drawn; it also answers for routes and planes, unless a `planner` does."""
    scene = Scene(map_.terrain, map_.roads, obstacles=_outlines(map_))
    return Subject(title, map_.frame, scene, planner or map_, query or Query())


def recording_subject(path: PathLike, query: Query | None = None) -> Subject:
    recording = Recording(path)
    timeline = RecordedTimeline(recording)
    return _subject(Path(path).name, recording.frame, recording.scene(), timeline, query)


@contextmanager
def episode_subject(title: str, episode: Episode, query: Query | None = None) -> Iterator[Subject]:
    """Runs the episode in this process, paused at first, and closes it after the block."""
    runner = Runner(episode)
    try:
        with _live_subject(title, LocalFeed(runner), query) as subject:
            yield subject
    finally:
        runner.abandon()


def served_subject(
    title: str, episode: "LiveEpisode", query: Query | None = None
) -> AbstractContextManager[Subject]:
    """An episode on a server, which goes on there after the block."""
    return _live_subject(title, RemoteFeed(episode), query)


@contextmanager
def _live_subject(title: str, feed: Feed, query: Query | None) -> Iterator[Subject]:
    scene = feed.scene()
    with closing(LiveTimeline(feed)) as timeline:
        yield _subject(title, feed.frame, scene, timeline, query)


def _subject(
    title: str, frame: Frame, scene: Scene, timeline: Timeline, query: Query | None
) -> Subject:
    """Unless a vehicle is named, the planes are those of the commonest preset in the episode."""
    kinds = Counter(entity.kind for entity in timeline.entities if entity.kind in PRESETS)
    if query is None:
        query = Query(kinds.most_common(1)[0][0]) if kinds else Query()
    return Subject(title, frame, scene, Map(scene.terrain), query, timeline)


def _outlines(map_: Map) -> list[Floats]:
    """Of the no-go shapes, in the world frame."""
    import shapely

    shapes = shapely.get_parts([area.geometry for area in map_.obstacles])
    lines = [*shapely.get_rings(shapes), *shapes[shapely.get_dimensions(shapes) == 1]]
    return [np.column_stack(map_.frame.to_world(*shapely.get_coordinates(x).T)) for x in lines]
