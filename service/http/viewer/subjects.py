"""Makes the viewer's subject from a map, a recording or a live episode."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from navcore.io.output.files import PathLike
from navsim.episode import Episode, Scene
from navsim.maps.map import Map, Query
from navsim.markings import outlines
from navsim.recording.reader import Recording
from plant.vehicle.files import PRESETS
from roadnet.osm.places import NamedPlace, read_places
from service.http.viewer.episodes.feeds import Feed, LocalFeed, RemoteFeed
from service.http.viewer.episodes.live import LiveTimeline
from service.http.viewer.episodes.timelines import RecordedTimeline, Timeline
from service.live.runner import Runner
from terrain.frames.frame import Frame

if TYPE_CHECKING:
    from service.grpc.client.live import LiveEpisode
    from service.grpc.client.maps import RemoteMap


@dataclass(frozen=True)
class Subject:
    """What is shown: an episode if it has a `timeline`, or else a map to plan routes on."""

    title: str
    frame: Frame
    scene: Scene
    map: Map
    """In this process."""
    query: Query
    places: Sequence[NamedPlace] = ()
    timeline: Timeline | None = None
    remote: "Callable[[Sequence[str]], RemoteMap] | None" = None
    """If a server plans: its copy of the map, with these further files of no-go shapes."""
    arguments: tuple[str, ...] = ()
    """What `navsim route` needs for this map and query, but for what the page chooses."""
    vehicle_flag: str = ""
    """What names the query's vehicle there, if not its name."""


def map_subject(title: str, map_: Map, query: Query | None = None) -> Subject:
    shapes = outlines(map_.frame, (area.geometry for area in map_.obstacles))
    scene = Scene(map_.terrain, map_.roads, obstacles=shapes)
    return Subject(title, map_.frame, scene, map_, query or Query(), _places(scene))


def recording_subject(path: PathLike, query: Query | None = None) -> Subject:
    recording = Recording(path)
    timeline = RecordedTimeline(recording)
    with recording.open_scene() as scene:
        subject = _subject(Path(path).name, recording.frame, scene, timeline, query)
        return replace(subject, places=_places(scene))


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
    with feed.open_scene() as scene:
        places = _places(scene)
    with closing(LiveTimeline(feed)) as timeline:
        yield replace(_subject(title, feed.frame, scene, timeline, query), places=places)


def _subject(
    title: str, frame: Frame, scene: Scene, timeline: Timeline, query: Query | None
) -> Subject:
    """Unless a vehicle is named, the planes are those of the commonest preset in the episode."""
    kinds = Counter(entity.kind for entity in timeline.entities if entity.kind in PRESETS)
    if query is None:
        query = Query(kinds.most_common(1)[0][0]) if kinds else Query()
    return Subject(title, frame, scene, Map(scene.terrain), query, timeline=timeline)


def _places(scene: Scene) -> list[NamedPlace]:
    return read_places(scene.roads.source) if scene.roads and scene.roads.format == "osm" else []
