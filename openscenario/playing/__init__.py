"""Plays a scenario that has been read: the storyboard, signals, drivers and safety figures."""
