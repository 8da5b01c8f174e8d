"""Maps and routes, and the world that ticks: crowds, traffic, episodes and recordings."""

from typing import TYPE_CHECKING

from navcore.imports import lazy_exports

if TYPE_CHECKING:
    from navsim.control.observations import Neighbour, Observation, Sensors
    from navsim.control.orders import Order
    from navsim.control.outside_plants import attach_plant
    from navsim.control.plugins import attach_controller, attach_fmu_controller
    from navsim.days.long_trips import ChargedRoute, route_with_charging
    from navsim.days.output.folder import save_plan
    from navsim.days.plan import DayPlan, DayTour, TourStop
    from navsim.days.planning import dispatch
    from navsim.days.reading.day import Day, read_day
    from navsim.entities import Entity, EpisodeFrame
    from navsim.episode import Episode, Scene, Snapshot
    from navsim.events import Event
    from navsim.frames import LiveFrame
    from navsim.loading import open_episode
    from navsim.logs.cycle.driving import CycleResult, drive_trace
    from navsim.logs.fit.fitting import fit_vehicle
    from navsim.logs.fit.reading import read_measured_trips
    from navsim.logs.fit.result import FitResult
    from navsim.logs.fit.trips import MeasuredTrip
    from navsim.logs.reading import match_log, read_trace
    from navsim.logs.trace import Trace
    from navsim.manoeuvres.running import ManoeuvreResult, run_manoeuvre
    from navsim.maps.map import Map, Query
    from navsim.maps.opening import open_map
    from navsim.maps.spec import MapSpec
    from navsim.pictures.rendering import Rendered, render
    from navsim.recording.reader import Recording
    from navsim.recording.recorder import Recorder
    from navsim.recording.replaying import Replay, replay
    from navsim.studies.plan import Plan
    from navsim.studies.results import StudyResults
    from navsim.studies.running import plan_study, run_study
    from planners.matching.fixes import Fixes
    from planners.matching.match import Match
    from planners.requests.drawn_lines import DrawnLine
    from planners.requests.trips import Trip, read_trips
    from planners.route import Route
    from plant.environment import Environment
    from plant.vehicle import load_vehicle

__all__ = [
    "ChargedRoute",
    "CycleResult",
    "Day",
    "DayPlan",
    "DayTour",
    "DrawnLine",
    "Entity",
    "Environment",
    "Episode",
    "EpisodeFrame",
    "Event",
    "FitResult",
    "Fixes",
    "LiveFrame",
    "ManoeuvreResult",
    "Map",
    "MapSpec",
    "Match",
    "MeasuredTrip",
    "Neighbour",
    "Observation",
    "Order",
    "Plan",
    "Query",
    "Recorder",
    "Recording",
    "Rendered",
    "Replay",
    "Route",
    "Scene",
    "Sensors",
    "Snapshot",
    "StudyResults",
    "TourStop",
    "Trace",
    "Trip",
    "attach_controller",
    "attach_fmu_controller",
    "attach_plant",
    "dispatch",
    "drive_trace",
    "fit_vehicle",
    "load_vehicle",
    "match_log",
    "open_episode",
    "open_map",
    "plan_study",
    "read_day",
    "read_measured_trips",
    "read_trace",
    "read_trips",
    "render",
    "replay",
    "route_with_charging",
    "run_manoeuvre",
    "run_study",
    "save_plan",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(globals())
