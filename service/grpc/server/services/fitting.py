"""The Fitting service."""

from navcore.errors import InputError
from plant.vehicle import Vehicle
from service.grpc.generated import fitting_pb2 as pb
from service.grpc.server.calls import heavy
from service.grpc.wire.common import given_fields
from service.grpc.wire.routing import MAX_QUERY_BYTES, read_vehicle


class FittingService:
    @heavy
    def FitVehicle(self, request: pb.FitRequest) -> pb.FitReply:
        # SciPy's optimisers would add to the start of every server.
        from navsim.logs.fit.fitting import fit_vehicle
        from service.grpc.wire.fitting import fit_message, read_trip

        vehicle = _vehicle_of(request)
        trips = [read_trip(trip) for trip in request.trips]
        return fit_message(fit_vehicle(trips, vehicle, **given_fields(request.conditions)))

    @heavy
    def DriveTrace(self, request: pb.DriveTraceRequest) -> pb.DriveTraceReply:
        from navsim.logs.cycle.driving import drive_trace
        from service.grpc.wire.fitting import cycle_message, read_speed_trace

        vehicle, trace = _vehicle_of(request), read_speed_trace(request.trace)
        return cycle_message(drive_trace(trace, vehicle, **given_fields(request.conditions)))


def _vehicle_of(request: pb.FitRequest | pb.DriveTraceRequest) -> Vehicle:
    MAX_QUERY_BYTES.check(request.vehicle.ByteSize(), "the vehicle")
    if not request.vehicle.WhichOneof("source"):
        raise InputError("the request has no vehicle; give a preset or a description")
    return read_vehicle(request.vehicle.preset, request.vehicle.description)
