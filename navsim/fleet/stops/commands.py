"""The commands that change a running vehicle's stops, on any kind of map."""

from collections.abc import Sequence
from dataclasses import replace

from navcore.errors import InputError, suggest
from navcore.knobs import knob
from navsim.fleet.schema import Stop
from navsim.fleet.stops.visits import MAX_VISITS, Stations, Visit, check_visits, visit_of
from planners.requests.trips import Coordinates
from plant.vehicle import Vehicle


class NewStop(Stop):
    """The arguments of the command `add_stop`."""

    position: int = knob(0, "", "How many of the stops ahead are served before it.", ge=0)
    coordinates: Coordinates = knob("map", "", "How `at` is written.")

    def visit(self, stations: Stations, vehicle: Vehicle) -> Visit:
        """Its point is written in `coordinates`."""
        visit = visit_of(self, "added stop", 0.0, stations, self.coordinates)
        check_visits(vehicle, [visit])
        return visit


def with_stop(ahead: Sequence[Visit], visit: Visit, position: int) -> list[Visit]:
    """The goal stays last."""
    stops = sum(not other.is_goal for other in ahead)
    if position > stops:
        raise InputError(f"add_stop: position is {position}; give one from 0 to {stops}")
    MAX_VISITS.check(stops + 1, "add_stop")
    return [*ahead[:position], visit, *ahead[position:]]


def without_stop(ahead: Sequence[Visit], name: str | None) -> list[Visit]:
    """Without the next visit of that name, or the next of all. Its vias are still driven."""
    names = [visit.name for visit in ahead if not visit.is_goal]
    if not names:
        raise InputError("cancel_stop: the vehicle has no stop ahead; use remove_vehicle to end it")
    if name is not None and name not in names:
        raise InputError(f"cancel_stop: no stop '{name}' is ahead; {suggest(str(name), names)}")
    place = 0 if name is None else names.index(name)
    left = [*ahead[:place], *ahead[place + 1 :]]
    if place < len(left) and (vias := ahead[place].vias):
        left[place] = replace(left[place], vias=vias + left[place].vias)
    return left
