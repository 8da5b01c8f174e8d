"""Co-simulation with a real SUMO, over TraCI."""
