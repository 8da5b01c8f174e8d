"""The world that ticks: crowds, traffic, episodes and recordings."""
