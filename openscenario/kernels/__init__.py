"""What a scenario does in every tick, compiled: testing conditions, running actions, moving."""
