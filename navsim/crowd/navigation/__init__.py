"""Gives the vehicles of a crowd their routes, before they set off and while under way."""
