"""A connection to a navsim server."""

import dataclasses
import itertools
import os
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import to_json

from navcore.errors import NotFoundError
from navcore.io.bundles import MAX_BYTES, content_digest, pieces_of
from navcore.io.output.files import PathLike, check_output
from navsim.days.options import SearchOptions
from navsim.loading import episode_source
from navsim.logs.options import Conditions, FitConditions
from navsim.maps.spec import MapSource, MapSpec
from navsim.options import EpisodeOptions
from plant.vehicle import VehicleLike, load_vehicle
from service.grpc.client.calls import Caller
from service.grpc.client.live import LiveEpisode
from service.grpc.client.maps import RemoteMap
from service.grpc.client.paths import fetch_paths_in_use
from service.grpc.client.runs import RemoteRun
from service.grpc.generated import (
    dispatch_pb2,
    episodes_pb2,
    episodes_pb2_grpc,
    fitting_pb2,
    fitting_pb2_grpc,
    routing_pb2,
    routing_pb2_grpc,
    storage_pb2,
    storage_pb2_grpc,
)
from service.grpc.generated.common_pb2 import FilePiece
from service.grpc.wire.common import settings_message
from service.grpc.wire.episodes import recipe_message
from service.storage.items import StoredItem
from terrain.heights import Terrain
from terrain.options import NO_CRS

if TYPE_CHECKING:
    from navsim.days.plan import DayPlan
    from navsim.days.reading.day import Day
    from navsim.logs.cycle.driving import CycleResult
    from navsim.logs.fit.fitting import Trips
    from navsim.logs.fit.result import FitResult
    from navsim.logs.trace import Trace
    from navsim.studies.results import StudyResults


class Client:
    """Errors and warnings are those that the same work gives in this process.

    `timeout_s` is the deadline of each call, at which the server stops working on it. `token` is
    by default `NAVSIM_TOKEN`. `tls` is True for the system's authorities, or a PEM file to trust.
    Without it a token goes to another machine only if `insecure`.
    """

    def __init__(
        self,
        address: str,
        timeout_s: float | None = None,
        *,
        token: str | None = None,
        tls: bool | PathLike = False,
        insecure: bool = False,
    ) -> None:
        token = (token or os.environ.get("NAVSIM_TOKEN", "")).strip()
        self._caller = Caller(address, timeout_s, token, tls, insecure)
        self._routing = routing_pb2_grpc.RoutingStub(self._caller.channel)
        self._episodes = episodes_pb2_grpc.EpisodesStub(self._caller.channel)
        self._live = episodes_pb2_grpc.LiveEpisodesStub(self._caller.channel)
        self._storage = storage_pb2_grpc.StorageStub(self._caller.channel)

    def open_map(self, source: MapSource | Terrain, **fields: Any) -> RemoteMap:
        """As `service.open_map`, or from a `Terrain`. Uploads it unless the server has it."""
        if isinstance(source, Terrain):
            return self._open_terrain(source, fields)
        spec, files = MapSpec.of(source, **fields).bundled()
        try:
            return self.get_map(spec.map_id(_digest(files)))
        except NotFoundError:
            message = routing_pb2.UploadMapRequest
            requests = itertools.chain(
                [message(spec=settings_message(spec, routing_pb2.MapSpec))],
                (message(file=FilePiece(name=name, data=data)) for name, data in pieces_of(files)),
            )
            info = self._caller.unary(self._routing.UploadMap, requests)
            return RemoteMap(self._caller, self._routing, info)

    def get_map(self, map_id: str) -> RemoteMap:
        info = self._caller.unary(self._routing.GetMap, routing_pb2.GetMapRequest(map_id=map_id))
        return RemoteMap(self._caller, self._routing, info)

    def run_episode(
        self,
        path: PathLike,
        options: EpisodeOptions | None = None,
        *,
        loader: str | None = None,
        frame_interval_s: float | None = None,
        outputs: Mapping[str, PathLike] | None = None,
        record_interval_s: float | None = None,
        record_dynamics: bool = False,
        **changes: Any,
    ) -> RemoteRun:
        """Upload an episode with all that it names, for the server to run.

        `outputs` are as for `navsim.outputs.writing_outputs`, and are written on this machine.
        Other keywords, such as `plant` and `values`, are those of `navsim.open_episode`.
        """
        source = episode_source(path, options, loader, **changes)
        paths = {name: Path(output) for name, output in (outputs or {}).items()}
        for output in paths.values():
            check_output(output, inputs=source.files.values())
        request = episodes_pb2.RunEpisodeRequest(
            bundle_id=self._upload_bundle(source.files),
            recipe=recipe_message(source.recipe),
            frame_interval_s=frame_interval_s,
            outputs={name: _plain_suffix(output) for name, output in paths.items()},
            record_interval_s=record_interval_s,
            record_dynamics=record_dynamics,
        )
        return RemoteRun(self._caller.stream(self._episodes.RunEpisode, request), paths)

    def create_episode(
        self,
        path: PathLike,
        options: EpisodeOptions | None = None,
        *,
        loader: str | None = None,
        record_interval_s: float | None = None,
        record_dynamics: bool = False,
        **changes: Any,
    ) -> LiveEpisode:
        """Open a live episode, paused at tick 0. With an interval or dynamics, it is recorded."""
        source = episode_source(path, options, loader, **changes)
        request = episodes_pb2.CreateEpisodeRequest(
            bundle_id=self._upload_bundle(source.files),
            recipe=recipe_message(source.recipe),
            record_interval_s=record_interval_s,
            record_dynamics=record_dynamics,
        )
        return LiveEpisode(self._caller, self._caller.unary(self._live.CreateEpisode, request))

    def get_episode(self, episode_id: str) -> LiveEpisode:
        request = episodes_pb2.EpisodeId(episode_id=episode_id)
        return LiveEpisode(self._caller, self._caller.unary(self._live.GetEpisode, request))

    def list_episodes(self) -> list[LiveEpisode]:
        found = self._caller.unary(self._live.ListEpisodes, episodes_pb2.ListEpisodesRequest())
        return [LiveEpisode(self._caller, status) for status in found.episodes]

    def fit_vehicle(self, trips: "Trips", vehicle: VehicleLike, **conditions: Any) -> "FitResult":
        """As `navsim.fit_vehicle`. Logs are read here, and their positions are not sent."""
        from navsim.logs.fit.fitting import measured_trips
        from service.grpc.wire.fitting import read_fit, trip_message

        given, asked = load_vehicle(vehicle), FitConditions.checked(conditions, "fit")
        request = fitting_pb2.FitRequest(
            vehicle=routing_pb2.Vehicle(description=given.model_dump_json()),
            trips=map(trip_message, measured_trips(trips)),
            conditions=settings_message(asked, fitting_pb2.FitConditions),
        )
        stub = fitting_pb2_grpc.FittingStub(self._caller.channel)
        return read_fit(self._caller.unary(stub.FitVehicle, request), given)

    def drive_trace(
        self,
        trace: "Trace",
        vehicle: VehicleLike,
        conditions: Conditions | None = None,
        **changes: Any,
    ) -> "CycleResult":
        """As `navsim.drive_trace`. The trace's positions are not sent."""
        from service.grpc.wire.fitting import read_cycle, trace_message

        asked = (conditions or Conditions()).with_values(changes, "drive_trace")
        request = fitting_pb2.DriveTraceRequest(
            vehicle=routing_pb2.Vehicle(description=load_vehicle(vehicle).model_dump_json()),
            trace=trace_message(trace),
            conditions=settings_message(asked, fitting_pb2.TraceConditions),
        )
        stub = fitting_pb2_grpc.FittingStub(self._caller.channel)
        return read_cycle(self._caller.unary(stub.DriveTrace, request), trace)

    def run_study(
        self,
        path: PathLike,
        out: PathLike | None = None,
        *,
        resume: bool = False,
        overwrite: bool = False,
        timeout_s: float | None = None,
    ) -> "StudyResults":
        """As `navsim.run_study`. The server makes the runs, and the results are written here."""
        from navsim.studies.running import conduct_study
        from service.grpc.client.studies import run_on_server

        server = nullcontext(partial(run_on_server, self._caller, self._upload_bundle))
        return conduct_study(path, out, server, None, resume, overwrite, timeout_s)

    def dispatch(
        self, day: "Day | PathLike", *, values: Mapping[str, Any] | None = None, **search: Any
    ) -> "DayPlan":
        """As `navsim.dispatch`. The plan is there by `timeout_s`, if need be the best so far."""
        from navsim.days.reading.day import as_day, day_bundle
        from service.grpc.client.days import planned_day

        options, day = SearchOptions.checked(search, "dispatch"), as_day(day, values)
        files = day_bundle(day)
        changes = files.relocation.rewritten_values(dict(day.values), day.path.parent)
        request = dispatch_pb2.PlanDayRequest(
            bundle_id=self._upload_bundle(files),
            entry=files.relocation.name_of(day.path),
            map_id=self.open_map(day.map_spec).id,
            values_json=to_json(changes).decode(),
            search=settings_message(options, dispatch_pb2.SearchOptions),
        )
        return planned_day(self._caller, request, day)

    def list_stored(self) -> list[StoredItem]:
        """The maps, bundles and recordings in the server's data folder, oldest first."""
        items = self._caller.stream(self._storage.ListStored, storage_pb2.ListStoredRequest())
        return [
            StoredItem(*(getattr(i, field.name) for field in dataclasses.fields(StoredItem)))
            for i in items
        ]

    def delete_stored(self, item_id: str) -> None:
        self._caller.unary(self._storage.DeleteStored, storage_pb2.StoredId(id=item_id))

    def fetch_recording(self, recording_id: str, path: PathLike) -> None:
        request = storage_pb2.StoredId(id=recording_id)
        self._caller.download(self._storage.FetchRecording, request, path)

    def close(self) -> None:
        fetch_paths_in_use(self._caller)
        self._caller.channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open_terrain(self, terrain: Terrain, fields: dict[str, Any]) -> RemoteMap:
        from terrain.coast import sea_of
        from terrain.raster.writer import write_terrain

        if sea_of(terrain) is not None:  # a plain GeoTIFF does not say which product it was
            fields = {"sea": "closed", **fields}
        with tempfile.TemporaryDirectory() as folder:
            write_terrain(terrain, path := Path(folder, "terrain.tif"))
            return self.open_map(path, terrain={"crs": terrain.frame.crs or NO_CRS}, **fields)

    def _upload_bundle(self, files: Mapping[str, Path]) -> str:
        request = episodes_pb2.GetBundleRequest(bundle_id=_digest(files))
        try:
            return str(self._caller.unary(self._episodes.GetBundle, request).bundle_id)
        except NotFoundError:
            pieces = (FilePiece(name=name, data=data) for name, data in pieces_of(files))
            return str(self._caller.unary(self._episodes.UploadBundle, pieces).bundle_id)


def _digest(files: Mapping[str, Path]) -> str:
    MAX_BYTES.check(sum(path.stat().st_size for path in files.values()), "the upload")
    return content_digest(pieces_of(files))


def _plain_suffix(path: Path) -> str:
    return path.suffix if path.suffix[1:].isalnum() and len(path.suffix) < 16 else ""
