"""A station's bays, which are given out first come, first served."""


class Bays:
    def __init__(self, count: int) -> None:
        self.holders: list[int | None] = [None] * count
        self.queue: list[int] = []
        """Those who have asked for a bay and have none, in order."""

    def request(self, vehicle: int) -> int | None:
        """The vehicle's bay, if it has one by now. Asking again changes nothing."""
        if vehicle not in self.holders and vehicle not in self.queue:
            self.queue.append(vehicle)
            self._admit()
        return self.holders.index(vehicle) if vehicle in self.holders else None

    def seize(self, vehicle: int, bay: int) -> None:
        """It stands in this bay. Whoever had been given it is the next to get one."""
        if (holder := self.holders[bay]) != vehicle:
            self.holders = [None if other == vehicle else other for other in self.holders]
            self.holders[bay] = vehicle
            self.queue = [other for other in self.queue if other != vehicle]
            if holder is not None:
                self.queue.insert(0, holder)
            self._admit()

    def release(self, vehicle: int) -> None:
        """It leaves its bay, or the queue."""
        self.holders = [None if holder == vehicle else holder for holder in self.holders]
        self.queue = [other for other in self.queue if other != vehicle]
        self._admit()

    def _admit(self) -> None:
        while self.queue and None in self.holders:
            self.holders[self.holders.index(None)] = self.queue.pop(0)
