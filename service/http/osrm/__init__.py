"""OSRM's HTTP protocol, over the map facade."""
