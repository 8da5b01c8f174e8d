"""Crowds: fleets that follow their routes over terrain without touching."""
