"""The world that ticks: crowds, traffic, episodes and recordings."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.control.instruments import Instruments
    from navsim.control.observations import Observation, Sensors
    from navsim.control.orders import Order
    from navsim.control.plugins import attach_controller
    from navsim.cycles.driving import drive_trace
    from navsim.cycles.reading import read_trace
    from navsim.cycles.trace import Trace
    from navsim.episode import Episode, Snapshot
    from navsim.loading import open_episode
    from navsim.options import EpisodeOptions
    from navsim.outputs import write_stats
    from navsim.pictures import render
    from navsim.recording.reader import Recording
    from navsim.recording.recorder import Recorder
    from navsim.recording.replaying import replay
    from navsim.studies.running import plan_study, run_study

__all__ = [
    "Episode",
    "EpisodeOptions",
    "Instruments",
    "Observation",
    "Order",
    "Recorder",
    "Recording",
    "Sensors",
    "Snapshot",
    "Trace",
    "attach_controller",
    "drive_trace",
    "open_episode",
    "plan_study",
    "read_trace",
    "render",
    "replay",
    "run_study",
    "write_stats",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "control.instruments": ["Instruments"],
        "control.observations": ["Observation", "Sensors"],
        "control.orders": ["Order"],
        "control.plugins": ["attach_controller"],
        "cycles.driving": ["drive_trace"],
        "cycles.reading": ["read_trace"],
        "cycles.trace": ["Trace"],
        "episode": ["Episode", "Snapshot"],
        "loading": ["open_episode"],
        "options": ["EpisodeOptions"],
        "outputs": ["write_stats"],
        "pictures": ["render"],
        "studies.running": ["plan_study", "run_study"],
        "recording.reader": ["Recording"],
        "recording.recorder": ["Recorder"],
        "recording.replaying": ["replay"],
    },
)
