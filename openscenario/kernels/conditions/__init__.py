"""Whether a trigger fires, and the measures that its conditions ask for."""
