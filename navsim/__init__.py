"""The world that ticks: crowds, traffic, episodes and recordings."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.control.instruments import Instruments
    from navsim.control.observations import Neighbour, Observation, Sensors
    from navsim.control.orders import Order
    from navsim.control.plugins import attach_controller
    from navsim.cycles.driving import CycleResult, drive_trace
    from navsim.cycles.options import Conditions, TraceOptions
    from navsim.cycles.reading import read_trace
    from navsim.cycles.trace import Trace
    from navsim.entities import Entity, EpisodeFrame
    from navsim.episode import Episode, Scene, Snapshot
    from navsim.loading import open_episode
    from navsim.options import EpisodeOptions
    from navsim.outputs import write_stats
    from navsim.pictures.options import RenderOptions
    from navsim.pictures.rendering import Rendered, render
    from navsim.recording.reader import Recording
    from navsim.recording.recorder import Recorder
    from navsim.recording.replaying import Replay, replay
    from navsim.studies.plan import Plan
    from navsim.studies.results import StudyResults
    from navsim.studies.running import plan_study, run_study

__all__ = [
    "Conditions",
    "CycleResult",
    "Entity",
    "Episode",
    "EpisodeFrame",
    "EpisodeOptions",
    "Instruments",
    "Neighbour",
    "Observation",
    "Order",
    "Plan",
    "Recorder",
    "Recording",
    "RenderOptions",
    "Rendered",
    "Replay",
    "Scene",
    "Sensors",
    "Snapshot",
    "StudyResults",
    "Trace",
    "TraceOptions",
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
        "control.observations": ["Neighbour", "Observation", "Sensors"],
        "control.orders": ["Order"],
        "control.plugins": ["attach_controller"],
        "cycles.driving": ["CycleResult", "drive_trace"],
        "cycles.options": ["Conditions", "TraceOptions"],
        "cycles.reading": ["read_trace"],
        "cycles.trace": ["Trace"],
        "entities": ["Entity", "EpisodeFrame"],
        "episode": ["Episode", "Scene", "Snapshot"],
        "loading": ["open_episode"],
        "options": ["EpisodeOptions"],
        "outputs": ["write_stats"],
        "pictures.options": ["RenderOptions"],
        "pictures.rendering": ["Rendered", "render"],
        "recording.reader": ["Recording"],
        "recording.recorder": ["Recorder"],
        "recording.replaying": ["Replay", "replay"],
        "studies.plan": ["Plan"],
        "studies.results": ["StudyResults"],
        "studies.running": ["plan_study", "run_study"],
    },
)
