"""Fleet vehicles: our own, on plants and energy routes, among the traffic."""
