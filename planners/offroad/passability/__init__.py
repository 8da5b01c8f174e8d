"""Where a vehicle may go: its limits on slopes, obstacles, soil, and the room that it needs."""
