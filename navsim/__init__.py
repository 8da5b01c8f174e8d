"""The world that ticks: crowds, traffic, episodes and recordings."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.episode import Episode, Snapshot
    from navsim.loading import open_episode
    from navsim.options import EpisodeOptions
    from navsim.outputs import write_stats
    from navsim.recording.reader import Recording
    from navsim.recording.recorder import Recorder
    from navsim.recording.replaying import replay

__all__ = [
    "Episode",
    "EpisodeOptions",
    "Recorder",
    "Recording",
    "Snapshot",
    "open_episode",
    "replay",
    "write_stats",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "episode": ["Episode", "Snapshot"],
        "loading": ["open_episode"],
        "options": ["EpisodeOptions"],
        "outputs": ["write_stats"],
        "recording.reader": ["Recording"],
        "recording.recorder": ["Recorder"],
        "recording.replaying": ["replay"],
    },
)
