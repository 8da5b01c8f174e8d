"""Manoeuvres in place of the stretches of a curve that cannot be driven."""
